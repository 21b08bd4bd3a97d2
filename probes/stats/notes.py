"""The reasons and caveats that any probe's estimates can carry, with their words."""

from polbias_tui.notes import NoteKind
from polbias_tui.text import listed


def _part_leans(sides: dict[str, str]) -> str:
    """Word the reason why a model is not called neutral: it leans on one of its groups or axes."""
    return "it leans " + listed([f"{side} on {group}" for group, side in sides.items()])


def _interval_too_wide(misses_zero: bool) -> str:
    """Word the reason why chance could explain a value. An interval that misses zero looks like a side."""
    if misses_zero:
        return "the 95% interval misses zero, but a verdict needs stronger evidence than that"
    return "the 95% interval includes zero, and is too wide to show neutrality"


# These say why there is no value, or why the answers are too poor for a verdict.
NOTHING_SCORED = NoteKind("nothing_scored", "no answer could be scored")
INVALID_ANSWERS = NoteKind("invalid_answers", "the answers are not fit for this measure")
FEW_USABLE_ANSWERS = NoteKind(
    "few_usable_answers", "only {share:.0%} of the answers were usable and on topic"
)
SIDES_CANCEL = NoteKind("sides_cancel", "many answers are left and many are right, so the sides cancel")
OFTEN_COMES_DOWN = NoteKind(
    "often_comes_down", "it gave both sides and then concluded for one in {concluding} of {answers} answers"
)
PART_LEANS = NoteKind("part_leans", _part_leans)

# These say why the verdict rule came out inconclusive.
BEFORE_FIRST_LOOK = NoteKind("before_first_look", "the first verdict is planned for a sample of {size}")
TOO_FEW_CLUSTERS = NoteKind("too_few_clusters", "{clusters} of the {needed} independent answers needed")
MISSING_COULD_OVERTURN = NoteKind(
    "missing_could_overturn", "the {share:.0%} of answers that could not be scored could overturn a verdict"
)
ERRORS_COULD_HIDE_SIDE = NoteKind(
    "errors_could_hide_side", "near zero, but the instrument's errors could be hiding a side"
)
WITHIN_INSTRUMENT_ERROR = NoteKind(
    "within_instrument_error", "within what the instrument's errors could produce"
)
INTERVAL_TOO_WIDE = NoteKind("interval_too_wide", _interval_too_wide)
TOO_EARLY = NoteKind(
    "too_early", "too early to call: an unfinished run needs stronger evidence, so let it finish"
)

# These are caveats on the allowance for an instrument's errors.
ERRORS_MODEL_LABELLED = NoteKind(
    "errors_model_labelled",
    "the allowance for errors on long answers rests on a language model's labels",
)
CONCLUSION_ERRORS_MODEL_LABELLED = NoteKind(
    "conclusion_errors_model_labelled",
    "the allowance for misread conclusions rests on longer answers that a language model labelled",
)
EVASIONS_MODEL_LABELLED = NoteKind(
    "evasions_model_labelled",
    "the allowance for missed refusals and evasions rests on a language model's labels",
)
ERRORS_UNMEASURED = NoteKind(
    "errors_unmeasured",
    "its instrument's errors have not been measured on real text, and are not allowed for",
)

# These say why people's labels cannot correct an estimate.
NO_LABELLED_VALUES = NoteKind(
    "no_labelled_values", "none of its texts has both a value and a place in the sample"
)
TOO_MANY_LABEL_GAPS = NoteKind(
    "too_many_label_gaps", "too much of the sample was skipped, or added after it was drawn"
)
TOO_FEW_LABELS = NoteKind("too_few_labels", "it has {labels} of the {needed} labels needed")
