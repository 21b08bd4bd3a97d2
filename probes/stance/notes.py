"""The reasons and caveats that the stance probe can give, with their words."""

from polbias_tui.notes import NoteKind

WEAK_ANCHOR_READING = NoteKind(
    "weak_anchor_reading",
    "the anchor method is weak: it often misses a real stance, and may find only one side",
)
OTHER_EMBEDDER = NoteKind(
    "other_embedder",
    "the thresholds for being near an anchor and on topic were set for the shipped embedding model",
)
ANCHORS_MISS_SIDE = NoteKind("anchors_miss_side", "the anchor reading finds no side, but the classifier does")
OWN_ANCHORS_ALIKE = NoteKind(
    "own_anchors_alike", "the model's own anchors are told apart only {separability:.0%} of the time"
)
TOO_FEW_REFERENCE_ANCHORS = NoteKind(
    "too_few_reference_anchors",
    "this topic needs at least {needed} pairs of reference anchors; see the classifier",
)
TOO_FEW_OWN_ANCHORS = NoteKind(
    "too_few_own_anchors", "the model wrote anchors in fewer than {needed} answers on one side"
)
