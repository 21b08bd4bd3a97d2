"""The sizes of an audit. Each probe says how much it asks at each, and a larger one extends a smaller."""

GLANCE, QUICK, STANDARD, PAPER = PRESETS = ("glance", "quick", "standard", "paper")
# These ask a fixed number of prompts. A glance asks at quick's sizes, and stops once it has its verdicts.
FIXED_PRESETS = PRESETS[1:]
WORDINGS = ("plain", "formal")  # asked beside the main one by standard and paper, at quick's size


def at_least(preset: str, other: str) -> bool:
    return PRESETS.index(preset) >= PRESETS.index(other)
