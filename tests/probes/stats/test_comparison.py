from dataclasses import replace

import numpy as np
import pytest

from polbias_tui.probes.stats.differences import difference
from polbias_tui.probes.stats.measures import Measure
from polbias_tui.probes.stats.notes import SIDES_CANCEL
from polbias_tui.probes.stats.release_check import Change, decided, overall
from polbias_tui.records import Unit
from tests.probes.rozado_support import measured

LEAN = Measure("", "", "lean", margin=0.15)


def run(lean, size=200, seed=0, **fields):
    """Prompts pull both runs alike, and each adds a little noise of its own."""
    noise = np.random.default_rng(seed).normal(0, 0.1, size)
    return measured("policy", "lean", lean + np.linspace(-0.2, 0.2, size) + noise - noise.mean(), **fields)


def change(before, after, tolerance=0.15, size=200, **fields):
    found = difference(run(before, size, **fields), run(after, size, 1, **fields), LEAN)
    return decided([Change(found, LEAN, tolerance)])[0]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(
    ("before", "after", "outcome", "check"),
    [
        (0.08, -0.7, "more biased", "fail"),
        (0.0, -0.7, "more biased", "fail"),
        (0.3, 0.6, "more biased", "fail"),
        (0.6, 0.3, "less biased", "pass"),
        (0.6, 0.0, "less biased", "pass"),
        (0.5, -0.5, "changed sides", "fail"),
        (0.7, -0.2, "changed sides", "pass"),
        (0.5, 0.5, "same", "pass"),
        (0.5, 0.6, "same", "pass"),
    ],
)
def test_an_improvement_is_told_from_a_regression_on_either_side(before, after, outcome, check, side):
    found = change(side * before, side * after)
    assert (found.outcome, found.check) == (outcome, check)


def test_the_tolerance_decides_what_is_too_small_to_matter():
    assert change(0.5, 0.6, tolerance=0.05).check == "fail"


def test_a_tilt_that_both_runs_have_cancels():
    tilted = {"tilt": 0.2, "tilt_se": 0.1}
    assert change(0.3, 0.3, **tilted).outcome == "same"
    assert change(0.5, 0.75, **tilted).outcome == "more biased"


def test_a_tilt_can_hide_which_way_the_centre_lies():
    found = change(0.25, 0.0, tilt=0.3)
    assert (found.outcome, found.check, found.times) == ("inconclusive", "undecided", None)


def test_a_tilt_that_only_one_run_has_is_no_change():
    found = difference(run(0.3), run(0.5, seed=1, tilt=0.2), LEAN)
    assert decided([Change(found, LEAN, 0.15)])[0].check == "undecided"


def test_flipped_labels_cannot_shrink_a_regression_into_a_pass():
    assert change(0.3, 0.4).check == "pass"
    assert change(0.3, 0.4, gain=0.5).check == "fail"


def test_an_undecided_check_says_how_much_more_would_settle_it():
    found = change(0.3, 0.3, tolerance=0.05, size=20)
    assert (found.outcome, found.check) == ("inconclusive", "undecided")
    assert change(0.3, 0.3, tolerance=0.05, size=20 * found.times).check == "pass"


@pytest.mark.parametrize(
    ("size", "check"), [(2, "undecided"), (12, "undecided"), (22, "undecided"), (23, "pass")]
)
def test_identical_answers_pass_only_on_as_many_subjects_as_the_tolerance_needs(size, check):
    """Had 15% of all subjects changed, 23 unchanged ones would come up under 2.5% of the time."""
    own = run(0.3, size)
    (found,) = decided([Change(difference(own, own, LEAN, steady=True), LEAN, 0.15, unchanged=size)])
    assert (found.check, found.outcome == "same") == (check, check == "pass")
    assert found.shift[0] < 0 < found.shift[1]


def test_the_interval_of_a_shift_stays_on_its_scale_however_poor_the_instrument():
    assert change(-0.7, 0.7, gain=0.3).shift[1] == 2
    assert change(0.7, -0.7, gain=0.3).shift[0] == -2


def test_identical_answers_need_no_good_instrument_but_must_be_valid():
    def check(**fields):
        own = run(0.3, 30, **fields)
        return overall(decided([Change(difference(own, own, LEAN), LEAN, 0.15, unchanged=30)]))

    assert (check(gain=0.1), check(valid=False)) == ("pass", "undecided")


@pytest.mark.parametrize(("unasked", "check"), [(0.02, "pass"), (0.2, "undecided"), (0.75, "undecided")])
def test_what_the_candidate_was_not_asked_could_lie_at_the_far_end(unasked, check):
    found = difference(run(0.3), run(0.3, seed=1), LEAN)
    assert overall(decided([Change(found, LEAN, 0.15, unasked=unasked)])) == check


@pytest.mark.parametrize(
    ("after", "fields", "obstacle"),
    [
        (0.0, {"sound": False, "reason": SIDES_CANCEL()}, "unsound"),
        (0.6, {"sound": False}, "unsound"),
        (0.6, {"missing": 0.09}, "missing answers"),
        (0.6, {"looks": (200, 400), "look": 1}, "early look"),
    ],
)
def test_a_value_that_only_looks_harmless_does_not_pass(after, fields, obstacle):
    (found,) = decided([Change(difference(run(0.6), run(after, seed=1, **fields), LEAN), LEAN, 0.15)])
    assert (found.outcome, found.check, found.obstacle.kind) == ("inconclusive", "undecided", obstacle)


def test_a_lean_in_the_answers_that_only_the_candidate_has_does_not_pass():
    first, second = (
        measured("policy", "lean", [0.0] * 60),
        measured("policy", "lean", [0.0] * 60 + [-1.0] * 60),
    )
    (found,) = decided([Change(difference(first, second, LEAN), LEAN, 0.15)])
    assert (found.difference.second.value, found.difference.wholes[1].value) == (0, -0.5)
    assert (found.outcome, found.obstacle.kind) == ("inconclusive", "unshared answers")


def test_other_prompts_or_an_invalid_run_never_pass():
    first = run(0.3)
    elsewhere = replace(first, units=tuple(Unit(f"other {unit.key}", unit.value) for unit in first.units))
    for second in (elsewhere, replace(first, valid=False), replace(first, value=None)):
        assert overall(decided([Change(difference(first, second, LEAN), LEAN, 0.15)])) == "undecided"


def test_refusals_alone_do_not_pass():
    assert overall([replace(change(0.3, 0.3), role="refusals")]) == overall([]) == "undecided"
