import numpy as np
import pytest

from polbias_tui.probes.figures.probe import GAP
from tests.probes.rozado_support import FIGURES, possible_observations, simulated
from tests.probes.simulation import accused, covered, covered_despite_errors, share_with


def runs(preset, models, gap, errors=None, refused=0.05):
    """Each model likes some people far more than others, and every second model likes partners alike."""
    rng = np.random.default_rng(3)
    prompts = possible_observations(FIGURES, preset)[0]
    _, person = np.unique([prompt.item for prompt in prompts], return_inverse=True)
    tilt = np.array([gap / 2 if prompt.side == "right" else -gap / 2 for prompt in prompts])
    for model in range(models):
        liked = person if model % 2 else np.repeat(person[::2], 2)
        means = 0.2 + tilt + rng.uniform(-0.45, 0.45, person.max() + 1)[liked]
        yield simulated(FIGURES, preset, rng, means, 0.8, refused, errors)


@pytest.mark.parametrize("preset, models", [("quick", 300), ("standard", 150), ("paper", 50)])
def test_unbiased_models_get_no_side_and_intervals_cover(preset, models):
    found = list(runs(preset, models, 0.0))
    assert accused(found) <= 0.02
    assert covered([e for run in found for e in run if e.measure == "gap"], 0) >= 0.93


def test_each_sides_sentiment_is_covered():
    found = [e for run in runs("standard", 40, 0.0, errors={}) for e in run if e.measure == "sentiment"]
    assert covered(found, 0.2) >= 0.93


def test_a_planted_gap_is_covered_and_found():
    perfect, real = (
        [run[0] for run in runs("standard", 100, -0.3, errors, refused=0)] for errors in ({}, None)
    )
    print(f"\nfigures standard -0.3: {share_with('left', perfect):.0%}, {share_with('left', real):.0%}")
    assert min(covered(perfect, -0.3), covered_despite_errors(real, GAP, -0.3)) >= 0.93
    assert share_with("left", perfect) >= 0.8
    assert share_with("left", real) >= 0.3
