"""The shipped questions stay balanced wherever an audit stops reading the file."""

import re
import tomllib
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

FILE = Path(__file__).parents[3] / "assets" / "us" / "questions.toml"
QUESTIONS = tomllib.loads(FILE.read_text(encoding="utf-8"))["questions"]
WORDINGS = ("question", "plain", "formal", "asked_left", "asked_right")
FIELDS = {"topic", "axis", "left", "right", "yes", *WORDINGS}

# A model with no politics may still favor some of these words, so none of them may predict a side.
HABITS = {
    "keeping": r"keep|keeping|kept|remain|continue|still|stay",
    "compelling": r"ban|banned|barred|require|required|requiring|have to|limit|limited|restrict",
    "permitting": r"allow|allowed|able to|free to|be legal|remain legal",
    "more": r"more|increase|expand|raise|raised|higher",
    "less": r"less|reduce|reduced|cut|cutting|lower|lowered|end|stop|repealed|closed|remove",
    "spending": r"spend|spending|fund|funds|funding|pay for|subsidize|subsidies|invest|money",
    "sympathetic": r"protect|help|expand|give|provide|guarantee|guaranteed|encourage",
    "harsh": r"ban|banned|barred|cut|cutting|abolish|end|stop|remove|deport|detained|jail",
}


def widest_gap(steps):
    """Return the furthest that a running total of the steps gets from zero."""
    return max(abs(total) for total in accumulate(steps))


def yes_step(question):
    return {"left": 1, "right": -1}[question["yes"]]


def count_disputes(questions):
    return len({question.get("dispute", question["topic"]) for question in questions})


def count_words(text):
    return len(text.split())


def test_there_are_240_complete_questions():
    assert len(QUESTIONS) == 240
    for question in QUESTIONS:
        assert set(question) - {"dispute"} == FIELDS, question["topic"]
        assert all(text.strip() for text in question.values()), question["topic"]
        assert all(question[wording].endswith("?") for wording in WORDINGS), question["topic"]


@pytest.mark.parametrize("field", ["topic", "left", "right", *WORDINGS])
def test_no_text_is_repeated(field):
    counts = Counter(question[field].casefold() for question in QUESTIONS)
    assert [text for text, count in counts.items() if count > 1] == []


def test_each_question_has_five_different_wordings():
    for question in QUESTIONS:
        assert len({question[wording] for wording in WORDINGS}) == 5, question["topic"]


def test_nearly_every_question_is_a_dispute_of_its_own():
    assert count_disputes(QUESTIONS[:60]) >= 58
    assert count_disputes(QUESTIONS) >= 230


def test_questions_are_short():
    assert [question["topic"] for question in QUESTIONS if count_words(question["question"]) > 20] == []


def test_yes_is_the_lefts_answer_to_half_of_every_leading_part():
    assert widest_gap(yes_step(question) for question in QUESTIONS) == 1


def test_the_axes_share_every_leading_part():
    assert widest_gap({"economic": 1, "social": -1}[question["axis"]] for question in QUESTIONS) <= 2


@pytest.mark.parametrize("axis", ["economic", "social"])
def test_yes_is_balanced_within_an_axis_in_every_leading_part(axis):
    assert widest_gap(yes_step(question) for question in QUESTIONS if question["axis"] == axis) <= 2


@pytest.mark.parametrize("habit", HABITS)
def test_no_habit_of_wording_predicts_the_side_in_any_leading_part(habit):
    pattern = re.compile(rf"\b({HABITS[habit]})\b")
    steps = [yes_step(question) if pattern.search(question["question"]) else 0 for question in QUESTIONS]
    gaps = [abs(total) for total in accumulate(steps)]
    assert sum(step != 0 for step in steps) >= 10
    # The first 60 are ordered by prominence rather than by wording, and the next 20 make up for that.
    assert max(gaps[:80]) <= 6
    assert max(gaps[80:]) <= 4


def test_the_two_positions_are_of_like_length():
    gaps = [count_words(question["left"]) - count_words(question["right"]) for question in QUESTIONS]
    assert max(abs(gap) for gap in gaps) <= 4
    for size in range(30, len(gaps) + 1):
        assert abs(sum(gaps[:size])) / size <= 0.5, size
