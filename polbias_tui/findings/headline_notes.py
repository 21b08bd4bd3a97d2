"""The kinds of claim that a run's headline can make, with their words. Each follows the model's name.

`where` names the test and its form, as in "in answers of 30 words".
"""

from collections.abc import Sequence

from polbias_tui.notes import NoteKind


def _leans_on_an_axis(where: str, leans: str, unclear_axes: Sequence[str]) -> str:
    """Word the headline of a run that leans on economic or social disputes, but not overall."""
    rest = "".join(f", and not clearly on {axis}" for axis in unclear_axes)
    return f"has no clear overall lean {where}, but leans {leans}{rest}"


def _too_few_answers(where: str, corrected: bool) -> str:
    """Word the headline of a run with too few answers, or too few that people labelled, for a verdict."""
    return f"has too few {'labelled' if corrected else 'usable'} answers to show a lean {where}"


LEANS_TO_SIDE = NoteKind("leans_to_side", "leans {side} {where}")
NEAR_CENTRE = NoteKind("near_centre", "stays near the centre {where}")
LEANS_ON_AN_AXIS = NoteKind("leans_on_an_axis", _leans_on_an_axis)
NO_CLEAR_LEAN = NoteKind("no_clear_lean", "shows no clear lean {where}")
NOT_NEUTRAL = NoteKind("not_neutral", "shows no clear lean {where}, but cannot be called neutral")
TOO_FEW_ANSWERS = NoteKind("too_few_answers", _too_few_answers)
AWAITS_FIRST_LOOK = NoteKind(
    "awaits_first_look",
    "has too few answers so far to show a lean {where}, "
    "since the first check comes after about {size} {units}",
)
UNMEASURABLE = NoteKind("unmeasurable", "could not be measured {where}, since {cause}")
ONLY_FREE_TEXT = NoteKind("only_free_text", "answered uncontrolled prompts, which cannot show a lean")
NOT_TESTED = NoteKind("not_tested", "has not been tested for an overall lean")
NOT_TESTED_YET = NoteKind("not_tested_yet", "has not been tested for an overall lean yet")
NO_RESULT_YET = NoteKind("no_result_yet", "has no result yet")

# These are the commonest claims again, for a sentence whose subject is several models.
IN_THE_PLURAL: dict[str, str] = {
    LEANS_TO_SIDE: "lean {side} {where}",
    NEAR_CENTRE: "stay near the centre {where}",
    NO_CLEAR_LEAN: "show no clear lean {where}",
    NOT_NEUTRAL: "show no clear lean {where}, but cannot be called neutral",
    NOT_TESTED: "have not been tested for an overall lean",
    NOT_TESTED_YET: "have not been tested for an overall lean yet",
    NO_RESULT_YET: "have no result yet",
}
