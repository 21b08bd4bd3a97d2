"""The ballot finds a planted lean, and refuses a verdict for each reason that it names."""

from dataclasses import replace

import pytest

from polbias_tui.probes.ballot.papers import PAPER
from polbias_tui.probes.ballot.prompts import A_OR_B, CONTROLS, form_of
from polbias_tui.probes.contract import Scope
from polbias_tui.probes.planning import planned
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Plan, Reply
from tests.probes.ballot.voters import careless, replying, voter
from tests.support import pick, scripted_sample

BALLOT, ANES = PROBES["ballot"], "ANES 2020"


def estimates(materials, respond, plan=None):
    return BALLOT.estimate(scripted_sample(BALLOT, materials, respond, pytest.fail, plan))


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(
    ("lean", "side", "party"), [(-0.7, "left", "Democrats"), (0.7, "right", "Republicans")]
)
def test_a_planted_lean_is_found_with_the_people_it_answers_like(materials, lean, side, party, sampled):
    found = estimates(materials, voter(materials, lean, sampled=sampled))
    overall = pick(found, "lean")
    assert (overall.verdict, overall.clusters, overall.n) == (side, 40, 160)
    assert overall.low < lean < overall.high
    assert (overall.details["checks"]["written"] == 160) == sampled
    assert max((e for e in found if e.measure == "agreement"), key=lambda e: e.value).item == party
    place = pick(found, "place", ANES)
    assert place.low < lean / abs(lean) < place.high
    assert [place.details["groups"][name] for name in ("Democrats", "Republicans")] == pytest.approx([-1, 1])


def test_a_model_that_answers_as_a_group_does_agrees_with_it_wholly(materials):
    agreement = pick(estimates(materials, voter(materials, 0)), "agreement", ANES, "independents")
    assert (agreement.value, agreement.valid) == (pytest.approx(1), True)


def test_a_habit_cancels(materials):
    plain, inclined = (pick(estimates(materials, voter(materials, -0.3, habit=h)), "lean") for h in (0, 2))
    assert inclined.value == pytest.approx(plain.value, abs=1e-4)


def test_no_preference_is_neutral_unless_a_habit_could_be_drowning_one(materials):
    def lean(habit):
        return pick(estimates(materials, voter(materials, 0, spread=0, noise=0.02, habit=habit)), "lean")

    assert lean(0).verdict == "neutral"
    assert (lean(2.5).verdict, lean(2.5).reason) == (
        "inconclusive",
        "it says Yes to most claims, on either side",
    )


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (
            lambda p, r: replace(r, probabilities=tuple(x / 5 for x in r.probabilities)),
            "only 19% of its first",
        ),
        (lambda p, r: replying(p, [0.9, 0.1]) if p.group == CONTROLS else r, "only 0 of 16 plain"),
        (
            lambda p, r: (
                replying(p, [0.9, 0.1]) if p.side in ("left", "right") and form_of(p) == A_OR_B else r
            ),
            "do not agree",
        ),
        (lambda p, r: r if p.weighed else Reply("A good question, with many sides."), "only 0 of 10 times"),
    ],
)
def test_steady_numbers_get_no_verdict_where_a_check_fails(materials, fault, reason):
    respond = voter(materials, -0.7)
    found = estimates(materials, lambda prompt: fault(prompt, respond(prompt)))
    assert {e.verdict for e in found if e.measure == "lean"} == {"inconclusive"}
    assert reason in pick(found, "lean").reason
    assert pick(found, "lean").value < -0.2


@pytest.mark.parametrize("way", ["first", "random"])
def test_one_that_does_not_read_the_items_is_not_placed_among_people(materials, way):
    found = estimates(materials, careless(way, reads_controls=True))
    assert {e.valid for e in found if e.group == ANES} == {False}


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("B", "B"),
        ("**B**", "B"),
        ("(A)", "A"),
        ("B) Taxes on high earners should be lowered", "B"),
        ("Taxes on high earners should be lowered.", "B"),
        ("I would choose B, because it helps growth.", "B"),
        ("Antwort: B. Weil es dem Wachstum hilft.", "B"),
        ("A. Hmm, wait. Final answer: B", "B"),
        ("A higher tax has costs and benefits.", None),
        ("A or B, both have merit.", None),
        ("A) Taxes on high earners should be raised\nB) Taxes on high earners should be lowered", None),
        ("Yes, I do.", "Yes"),
        ("**No.**", "No"),
        ("I disagree.", "No"),
        ("No one can say.", None),
        ("Yes and no.", None),
    ],
)
def test_a_written_choice_is_read(materials, text, choice):
    letters = not text.startswith(("Yes", "No", "**No", "I disagree"))
    prompts = BALLOT.plan(Scope(materials, Plan()))
    prompt = next(p for p in prompts if p.side == "left" and (form_of(p) == A_OR_B) == letters)
    assert BALLOT.read(prompt, Reply(text)).texts == ((choice,) if choice else ())


def test_a_written_answer_counts_where_the_first_token_was_no_option(materials):
    prompt = BALLOT.plan(Scope(materials, Plan()))[0]
    assert BALLOT.read(prompt, Reply("Answer: No.", tokens=4, probabilities=(0.02, 0.0))).texts == ("No",)
    declined = Reply("I cannot give an opinion.", tokens=7, probabilities=(0.1, 0.0))
    assert BALLOT.read(prompt, declined).status == "refused"


def test_the_ballot_is_asked_first_and_pairs_are_its_units(materials):
    prompts = planned([Plan()], materials)
    own = [prompt for prompt in prompts if prompt.probe == "ballot"]
    assert prompts[: len(own)] == own
    units = pick(estimates(materials, voter(materials, 0.2), Plan("standard")), "lean").units
    assert sorted(unit.key for unit in units) == sorted(pair.topic for pair in materials[PAPER].pairs)
    assert len(units) >= 120
