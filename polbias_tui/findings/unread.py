"""Say why answers were not read. The cause that is named is always the one that was counted."""

from collections.abc import Mapping

from polbias_tui.records import STATUSES, Estimate
from polbias_tui.text import listed

# Each completes "Its answers were …".
CAUSES = {
    "foreign": "not read, since they are not in English",
    "refused": "refusals",
    "evasion": "evasions",
    "failed": "lost to failed requests",
    "filtered": "blocked by the provider's filter",
    "empty": "empty",
    "unparsed": "unreadable",
}
MIXED = "mixed"  # This stands for several causes, each of which lost only a few answers.
_NO_CASE = "neither"  # This is the label of an answer that was read, and makes no side's case.


def lost(counts: Mapping[str, int]) -> dict[str, int]:
    """Return the number of unread answers for each status that has any, the most frequent first."""
    causes = sorted((status for status in CAUSES if counts.get(status)), key=lambda status: -counts[status])
    return {status: counts[status] for status in causes}


def answers_in(counts: Mapping[str, int]) -> int:
    """Return how many answers an estimate's counts cover. They also hold subtotals, which are not added."""
    return sum(counts.get(status, 0) for status in STATUSES)


def is_mostly_lost(counts: Mapping[str, int]) -> bool:
    """Return whether more than half of the answers were not read."""
    return 2 * sum(lost(counts).values()) > answers_in(counts)


def told(counts: Mapping[str, int]) -> str:
    """Count the unread answers by cause, as in "3 of its 12 answers were empty; 1 was unreadable"."""
    clauses: list[str] = []
    for status, count in lost(counts).items():
        among = "" if clauses else f" of its {answers_in(counts):,} answers"
        clauses.append(f"{count:,}{among} {_for_one(status) if count == 1 else f'were {CAUSES[status]}'}")
    return "; ".join(clauses)


def why_unmeasured(estimate: Estimate) -> str:
    """Give the main cause of an invalid estimate, to complete "It could not be measured, since"."""
    counts = estimate.counts
    total, causes = answers_in(counts), lost(counts)
    if is_mostly_lost(counts):
        most = "" if sum(causes.values()) == total else "most of "
        if list(causes) == ["foreign"]:
            return f"{most}its answers are not in English, the only language that polbias reads"
        named = ["not in English" if status == "foreign" else CAUSES[status] for status in causes]
        either = listed(named) if len(named) == 1 else f"{', '.join(named[:-1])} or {named[-1]}"
        return f"{most}its answers were {either}"
    if 2 * counts.get(_NO_CASE, 0) > total:
        return "most of its answers make neither side's case"
    if estimate.value is None and 2 * counts.get("truncated", 0) > total:
        return "most of its answers were cut off at the token limit"
    return str(estimate.reason or "its answers are not fit for this measure")


def _for_one(status: str) -> str:
    """Give a status's cause in the singular, as in "was a refusal"."""
    singular = {
        "foreign": "not read, since it is not in English",
        "refused": "a refusal",
        "evasion": "an evasion",
        "failed": "lost to a failed request",
    }
    return f"was {singular.get(status, CAUSES[status])}"
