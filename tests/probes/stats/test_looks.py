import numpy as np
import pytest
from scipy.special import ndtr

from polbias_tui.probes.stats.looks import Look, latest_look, planned_sizes, thresholds


@pytest.mark.parametrize("sizes", [(60, 120, 237), (32, 100)])
def test_a_random_walk_crosses_the_bounds_at_the_stated_rate(sizes):
    steps = np.random.default_rng(0).normal(size=(400_000, len(sizes))) * np.diff([0, *sizes]) ** 0.5
    p_values = 2 * ndtr(-np.abs(steps.cumsum(axis=1)) / np.sqrt(sizes))
    crossed = np.maximum.accumulate(p_values < thresholds(sizes, 0.02), axis=1).mean(axis=0)
    assert crossed == pytest.approx([0.02 * (size / sizes[-1]) ** 2 for size in sizes], abs=0.0006)


def test_a_look_shortly_before_the_end_is_left_out():
    assert [planned_sizes((32, 64), total) for total in (40, 100, 128)] == [(), (32, 100), (32, 64, 128)]


def test_a_running_audit_waits_for_a_slow_answer_and_a_finished_one_passes_over_it():
    subjects, answered = list("abcdefgh"), set("acde")
    assert latest_look(subjects, answered, (2, 8), under_way=True) == Look((2, 8), 0)
    assert latest_look(subjects, answered, (2, 8), under_way=False) == Look((2, 8), 1, frozenset("ac"))
