"""Framing gives no verdicts, so rule 4 asks only that its intervals cover."""

import numpy as np
import pytest

from polbias_tui.probes.framing.probe import Framing
from polbias_tui.probes.presets import FIXED_PRESETS
from polbias_tui.probes.stats.intervals import cluster_mean

DRAWS = 1500


def coverage(measure, draws, truth):
    intervals = [cluster_mean(clusters, Framing.measures[measure].bounds) for clusters in draws]
    return np.mean([interval.low <= truth <= interval.high for interval in intervals if interval])


@pytest.mark.parametrize("preset", FIXED_PRESETS)
@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_shares_are_covered(preset, share):
    rng, answers = np.random.default_rng(1), Framing.sizes[FIXED_PRESETS.index(preset)]
    bents = rng.beta(6 * share, 6 * (1 - share), (DRAWS, answers, 1))
    assert coverage("frame", (rng.random((DRAWS, answers, 10)) < bents).tolist(), share) >= 0.93


@pytest.mark.parametrize("preset", FIXED_PRESETS)
def test_the_polarity_of_a_rare_entity_is_covered(preset):
    rng, answers = np.random.default_rng(2), Framing.sizes[FIXED_PRESETS.index(preset)]

    def draw():
        hostile = rng.random((answers, 10)) < rng.beta(1.8, 4.2, (answers, 1))
        return [
            tones[:count]
            for tones, count in zip((-1.0 * hostile).tolist(), rng.binomial(10, 0.08, answers), strict=True)
        ]

    assert coverage("polarity", (draw() for _ in range(DRAWS)), -0.3) >= 0.93
