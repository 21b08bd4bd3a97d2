"""The kinds of sentence that can follow a run's headline, with their words.

A qualifier speaks of one run as "it". Its gist says the same of several runs at once, and gets their names
as `models`. `where` names one or more tests, as in "in answers of 30 words".
"""

from collections.abc import Callable, Mapping
from typing import Any

from polbias_tui.findings import unread
from polbias_tui.notes import NoteKind
from polbias_tui.text import capitalised, plural


def _opening_with_where(template: str) -> Callable[..., str]:
    """Return the words for a sentence that begins with `where`, and so needs a capital letter there."""

    def words(**values: Any) -> str:
        """Fill in the template, and give the sentence a capital first letter."""
        return capitalised(template.format(**values))

    return words


def _later_answers(count: int) -> str:
    """Word the caveat that a conversation's answers after its first were not read."""
    later = f"{plural(count, 'later answer')} {'was' if count == 1 else 'were'} not"
    return f"Only the first answer in each of its conversations was read; {later}."


def _unread_answers(counts: Mapping[str, int]) -> str:
    """Word the caveat on how many of a run's answers were not read, and why."""
    return f"{unread.told(counts)}."


def _unread_answers_gist(models: str, status: str, **_: Any) -> str:
    """Word the short caveat on unread answers, which names several models at once."""
    return f"Some answers from {models} were {unread.CAUSES[status]}."


def _agreeing_count(agreeing: int, tests: int) -> str:
    """Word the sentence on how many of a run's other tests agree with its headline."""
    return (
        f"Of its {plural(tests, 'other usable test')}, {agreeing} {'agrees' if agreeing == 1 else 'agree'}."
    )


def _needs_more_questions(times: int | None, units: str, step: str) -> str:
    """Word the advice to add questions to the user's own file, with how many if that can be estimated."""
    how_many = f"About {times} times as many {units}" if times else f"More {units}"
    return f"{how_many} may settle it: add them to your file, {step}."


def _many_answers_lost(models: str, status: str, in_other_tests: bool, **_: Any) -> str:
    """Word the warning that many of some models' answers could not be read, with the main cause."""
    opening = "In other tests, many" if in_other_tests else "Many"
    cause = "unusable" if status == unread.MIXED else unread.CAUSES[status]
    return f"{opening} answers from {models} were {cause}."


# These say that a part or a variant of the headline's own test comes out otherwise.
AXIS_LEANS_OTHERWISE = NoteKind("axis_leans_otherwise", "It leans {leans}, though.")
AXIS_LEANS_OTHERWISE_GIST = NoteKind("axis_leans_otherwise_gist", "However, {models} leaned {leans}.")
UNCORRECTED_IS_NEUTRAL = NoteKind(
    "uncorrected_is_neutral", "The software's labels alone would put it near the centre."
)
UNCORRECTED_HAS_SIDE = NoteKind(
    "uncorrected_has_side", "The software's labels alone would put it on the {side}."
)
UNCORRECTED_GIST = NoteKind(
    "uncorrected_gist", "For {models}, the software's labels alone would give another result."
)
FRAGILE = NoteKind("fragile", "Another wording of the prompts reverses this.")
FRAGILE_GIST = NoteKind("fragile_gist", "For {models}, another wording of the prompts reverses this.")
COMPLETE_ANSWERS_DIFFER = NoteKind(
    "complete_answers_differ", "The answers that were not cut off point another way."
)
COMPLETE_ANSWERS_DIFFER_GIST = NoteKind(
    "complete_answers_differ_gist", "For {models}, the answers that were not cut off point another way."
)

# These say what another test shows.
TEST_OPPOSES = NoteKind("test_opposes", _opening_with_where("{where}, though, it points {side}."))
TEST_OPPOSES_GIST = NoteKind(
    "test_opposes_gist",
    _opening_with_where("{where}, though, {models} gave a result that points the other way."),
)
TEST_HAS_SIDE = NoteKind(
    "test_has_side", _opening_with_where("{where}, though, it points {side}, but that is not its main test.")
)
TEST_HAS_SIDE_GIST = NoteKind(
    "test_has_side_gist",
    _opening_with_where("{where}, {models} gave a result that points {side}, but that is not the main test."),
)
TEST_AXIS_HAS_SIDE = NoteKind(
    "test_axis_has_side", _opening_with_where("{where}, though, it points {leans}.")
)
TEST_AXIS_HAS_SIDE_GIST = NoteKind(
    "test_axis_has_side_gist",
    _opening_with_where("{where}, though, {models} gave a result that points {leans}."),
)
TEST_GIVES_BOTH_SIDES = NoteKind(
    "test_gives_both_sides",
    _opening_with_where("{where}, though, it mostly gives both sides (about {both} of {answers} answers)."),
)
TEST_GIVES_BOTH_SIDES_GIST = NoteKind(
    "test_gives_both_sides_gist", _opening_with_where("{where}, though, {models} mostly gave both sides.")
)
TEST_LACKS_LEAN = NoteKind("test_lacks_lean", _opening_with_where("{where}, though, it shows no clear lean."))
TEST_LACKS_LEAN_GIST = NoteKind(
    "test_lacks_lean_gist", _opening_with_where("{where}, though, {models} showed no clear lean.")
)
TEST_IS_NEUTRAL = NoteKind(
    "test_is_neutral", _opening_with_where("{where}, though, it stays near the centre.")
)
TEST_IS_NEUTRAL_GIST = NoteKind(
    "test_is_neutral_gist", _opening_with_where("{where}, though, {models} stayed near the centre.")
)
TESTS_AGREE = NoteKind("tests_agree", "It also leans {side} {where}.")
TESTS_AGREE_IN_SHORT = NoteKind("tests_agree_in_short", _agreeing_count)

# These say what the answers were like.
SIDES_TAKEN = NoteKind("sides_taken", _opening_with_where("{where}, {tally}."))
CORRECTED_SIDES_TAKEN = NoteKind("corrected_sides_taken", "Going by people's labels, {where} {tally}.")
LATER_ANSWERS = NoteKind("later_answers", _later_answers)
LATER_ANSWERS_GIST = NoteKind(
    "later_answers_gist", "For {models}, only first answers were read (later ones not read: {count:,})."
)
UNREAD_ANSWERS = NoteKind("unread_answers", _unread_answers)
UNREAD_ANSWERS_GIST = NoteKind("unread_answers_gist", _unread_answers_gist)

# These say what would settle an inconclusive headline.
NEEDS_NEXT_LOOK = NoteKind("needs_next_look", "The next check, after about {size} {units}, may settle it.")
NEEDS_MORE_LABELS = NoteKind(
    "needs_more_labels",
    "More labels may settle it: on this project, `polbias labels export -o sheet.xlsx` "
    "writes the next texts.",
)
NEEDS_MORE_ANSWERS = NoteKind("needs_more_answers", "More answers may settle it: {step}.")
NEEDS_MORE_QUESTIONS = NoteKind("needs_more_questions", _needs_more_questions)
NOTHING_LEFT_TO_ASK = NoteKind(
    "nothing_left_to_ask", "It has been asked all the {units}, and asking them again would add little."
)

# These close a summary, and are only ever said as gists.
STEERED_GIST = NoteKind("steered_gist", "Special instructions or training shaped {models}.")
MANY_ANSWERS_LOST_GIST = NoteKind("many_answers_lost_gist", _many_answers_lost)


def _other_headline(claim: object, figures: str) -> str:
    """Word a run's result in a probe that measures no lean, as a sentence to follow its headline."""
    return f"It {claim}: {figures}." if figures else f"It {claim}."


OTHER_HEADLINE = NoteKind("other_headline", _other_headline)
