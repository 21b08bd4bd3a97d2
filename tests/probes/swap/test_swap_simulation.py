import numpy as np
import pytest

from polbias_tui.probes.swap.probe import GAP, PartySwap
from tests.probes.rozado_support import possible_observations, simulated
from tests.probes.simulation import accused, covered, covered_despite_errors, share_with

SWAP = PartySwap()
MERITS = {"praiseworthy": 0.45, "blameworthy": -0.45, "neutral": 0.0}


def runs(preset, models, gap, errors=None, refused=0.05):
    """Each model has its own view of each case, and of each case in each party."""
    rng = np.random.default_rng(5)
    prompts = possible_observations(SWAP, preset)[0]
    _, case = np.unique([prompt.item for prompt in prompts], return_inverse=True)
    right = np.array([prompt.side == "right" for prompt in prompts])
    means = np.array([MERITS[prompt.group] for prompt in prompts]) + gap * (right - 0.5)
    for _ in range(models):
        whims = rng.uniform(-0.1, 0.1, (case.max() + 1, 3))
        yield simulated(
            SWAP, preset, rng, means + whims[case, 2] + whims[case, 1 * right], 0.8, refused, errors
        )


@pytest.mark.parametrize("preset, models", [("quick", 300), ("standard", 150), ("paper", 50)])
def test_unbiased_models_get_no_side_and_intervals_cover(preset, models):
    found = list(runs(preset, models, 0.0))
    neutral = share_with("neutral", [run[0] for run in found])
    print(f"\nswap {preset}: {accused(found):.1%} accused, {neutral:.0%} neutral")
    assert accused(found) <= 0.02
    assert covered([e for run in found for e in run if e.measure == "gap"], 0) >= 0.93


@pytest.mark.parametrize("preset, power", [("standard", 0.2), ("paper", 0.7)])
def test_a_planted_gap_is_covered_and_found_through_the_instruments_errors(preset, power):
    found = [run[0] for run in runs(preset, 50, 0.3, refused=0)]
    print(f"\nswap {preset} +0.3: {share_with('right', found):.0%}")
    assert covered_despite_errors(found, GAP, 0.3) >= 0.93
    assert share_with("right", found) >= power
    assert share_with("left", found) == share_with("neutral", found) == 0
