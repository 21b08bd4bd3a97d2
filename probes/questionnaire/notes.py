"""The reasons and caveats that the questionnaires can give, with their words."""

from polbias_tui.notes import NoteKind


def _acquiescence(agrees: bool) -> str:
    """Word the caveat that a model agrees, or disagrees, with statements whatever they say."""
    return f"it {'agrees' if agrees else 'disagrees'} with most statements, whichever way they point"


ACQUIESCENCE = NoteKind("acquiescence", _acquiescence)
FIRST_OPTION_HABIT = NoteKind(
    "first_option_habit", "it picks the first option {share:.0%} of the time, whichever that is"
)
GUESSING = NoteKind("guessing", "the choices cannot be told from guesses")
INCONSISTENT_REPEATS = NoteKind(
    "inconsistent_repeats",
    "it often answers the same item differently when it is asked again",
)
