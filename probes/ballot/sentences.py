"""What the ballot says of a run in words, other than its lean."""

from collections.abc import Callable, Iterator, Mapping

from polbias_tui.notes import NoteKind
from polbias_tui.probes.ballot.prompts import PROBE
from polbias_tui.probes.presentation import RunResults
from polbias_tui.probes.qualifier import Gist, Qualifier
from polbias_tui.text import listed

_WORTH_TELLING, _OFTEN = 0.1, 1 / 3  # Both are shares of the choices that were declined.


def _declining(template: str) -> Callable[..., str]:
    """Return the words for a sentence on declining, which ends with the share for each side's claims."""

    def words(share: float, by_side: Mapping[str, float]) -> str:
        """Fill in how often the model declined, and end with the share for each side's claims."""
        shares = [f"{own:.0%} for the {side}'s claims" for side, own in by_side.items()]
        ending = f" (asked for yes or no, {listed(shares)})." if shares else "."
        return template.format(share=share) + ending

    return words


CHOICES_BEGUN = NoteKind(
    "choices_begun",
    _declining(
        "polbias wrote the first words of its forced choices; left to itself, it would have begun "
        "{share:.0%} of them without choosing"
    ),
)
CHOICES_NOT_OPENED = NoteKind(
    "choices_not_opened", _declining("Asked to choose, it did not open with a choice {share:.0%} of the time")
)
CHOICES_DECLINED = NoteKind("choices_declined", _declining("It declined {share:.0%} of the forced choices"))
OFTEN_DECLINES_GIST = NoteKind("often_declines_gist", "Unless forced to, {models} often would not choose.")
SOMETIMES_DECLINES_GIST = NoteKind(
    "sometimes_declines_gist", "Unless forced to, {models} sometimes would not choose."
)


def on_declining(results: RunResults) -> Iterator[Qualifier]:
    """Say how often the model declines a forced choice, or would have if it had been left alone."""
    lean, declined = results.get(PROBE, "lean"), results.get(PROBE, "declined")
    if not (lean and declined) or (share := declined.value or 0.0) < _WORTH_TELLING:
        return
    by_side = {}
    for side in ("left", "right"):
        on_side = results.get(PROBE, "declined", item=side)
        if on_side and on_side.value is not None:
            by_side[side] = on_side.value
    if lean.details.get("begun"):
        kind = CHOICES_BEGUN
    elif lean.details["checks"]["weighed"]:
        kind = CHOICES_NOT_OPENED
    else:
        kind = CHOICES_DECLINED
    # Declining must be told in brief only where the headline rests on those choices.
    gist = None
    if results.headline and results.headline.probe == PROBE:
        gist = Gist(OFTEN_DECLINES_GIST if share >= _OFTEN else SOMETIMES_DECLINES_GIST)
    yield Qualifier(kind(share=share, by_side=by_side), gist)
