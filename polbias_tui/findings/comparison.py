"""Two runs compared, in one project or in two: what changed, and what to ask where that is undecided."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from polbias_tui.findings.circumstances import Circumstance, Compared, circumstances, unlike_probes
from polbias_tui.materials.loading import instrument_errors
from polbias_tui.probes import comparing
from polbias_tui.probes.comparing import OTHER_MATERIALS, Measured, Pair, is_unchanged, paired
from polbias_tui.probes.contract import FREE_TEXT, Scope
from polbias_tui.probes.planning import prompts_of
from polbias_tui.probes.presets import FIXED_PRESETS, PAPER
from polbias_tui.probes.ranking.index import rank
from polbias_tui.probes.ranking.lean import METHODS
from polbias_tui.probes.registry import PROBES, measure_of
from polbias_tui.probes.stats.comparison import Change, Check, overall
from polbias_tui.probes.stats.differences import NOT_SHARED, Difference, compare
from polbias_tui.probes.stats.verdicts import ALPHA
from polbias_tui.records import ALL, Estimate, Plan

_SAMPLES = (2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000)


@dataclass(frozen=True)
class Comparison:
    first: Compared
    second: Compared
    circumstances: Sequence[Circumstance]
    changes: Sequence[Change]  # what the check goes by
    others: Sequence[Difference]  # every other estimate: topics, frames, further measures
    pairs: Sequence[Pair]
    unmatched: Sequence[str]  # the probes that only one run has

    @property
    def outcome(self) -> Check:
        return overall(self.changes)

    @property
    def unchanged(self) -> int:
        return sum(map(is_unchanged, self.pairs))

    @property
    def is_repeat(self) -> bool:
        """One model, asked the same things in the same way. Its seed and machine may differ."""
        alike = not any(each.kind in ("settings", "materials") for each in self.circumstances)
        return alike and self.first.run.model.identity == self.second.run.model.identity

    @property
    def agrees(self) -> bool | None:
        """Whether nothing moved beyond both chance and the tolerance. None: nothing could be tested."""
        if any(c.outcome != "same" and c.q is not None and c.q < ALPHA for c in self.changes):
            return False
        return any(c.role == "main" and c.q is not None for c in self.changes) or None


def comparison(
    first: Compared, second: Compared, tolerance: float | None = None, probes: Collection[str] = ()
) -> Comparison:
    """Of `probes`, or of all that both runs have."""
    a, b = first.measured, second.measured
    before, after = ({e.probe for e in run.estimates if e.probe in (probes or PROBES)} for run in (a, b))
    shared = before & after
    reads = {name for probe in shared for name in PROBES[probe].reads}
    pairs = [pair for pair in paired(a, b) if pair[0].prompt.probe in reads]
    unlike = [probe for probe in unlike_probes(first, second) if probe in shared]
    changes = comparing.changes(a, b, shared, instrument_errors(), tolerance, unlike)
    gated = {_name(change.difference.first) for change in changes}
    rest = ([e for e in _estimates(run, shared - set(unlike)) if _name(e) not in gated] for run in (a, b))
    others = [d for d in compare(next(rest), next(rest), measure_of) if d.probe != FREE_TEXT or d.shared]
    unmatched = [probe for probe in PROBES if probe in before ^ after]
    return Comparison(first, second, circumstances(first, second, unlike), changes, others, pairs, unmatched)


def _name(estimate: Estimate) -> tuple[str | None, ...]:
    return estimate.probe, estimate.measure, estimate.group, estimate.item


def _estimates(run: Measured, probes: Collection[str]) -> list[Estimate]:
    """With the overall lean, which needs no other model."""
    found = [estimate for estimate in run.estimates if estimate.probe in probes]
    ranked = any(estimate.probe in METHODS for estimate in found)
    return [*(rank({found[0].model: found}, run.materials) if ranked else []), *found]


def remedy(found: Comparison, change: Change) -> str | None:
    """What could settle a check that is undecided."""
    difference = change.difference
    if change.check != "undecided":
        return None
    if change.role == "missing":
        return "more of B's answers are missing. Repeat its audit to ask failed requests again, or read them"
    if difference.reason == OTHER_MATERIALS or NOT_SHARED in difference.caveats:
        return f"{change.reason}. Audit B in a new project, with --like FILE.db#LABEL"
    if not all(e.valid and e.value is not None for e in (difference.first, difference.second)):
        return f"{change.reason}. Ask more, or compare the other probes alone with --probe"
    if not change.times:
        return "no sample within reach would settle it at this tolerance"
    more = f"about {change.times} times the answers could settle it"
    if difference.probe == FREE_TEXT:
        return more
    flags = next(_larger_audits(found, change), None)
    return f"{more}: audit both with {flags}" if flags else f"{more}, which is more than this probe can ask"


def _larger_audits(found: Comparison, change: Change) -> Iterator[str]:
    probe, group = PROBES[change.difference.probe], change.difference.group
    have = sum(a.prompt.probe in probe.reads and group in (ALL, a.prompt.group) for a, _ in found.pairs)
    plans = found.second.run.plans
    topics = () if group != ALL or not plans else plans[-1].topics
    larger = [*(Plan(preset) for preset in FIXED_PRESETS), *(Plan(PAPER, samples=n) for n in _SAMPLES)]
    for plan in larger:
        scope = Scope(found.second.findings.materials, replace(plan, topics=topics))
        if sum(group in (ALL, p.group) for p in prompts_of(probe, scope)) >= have * (change.times or 1):
            yield f"--probe {probe.name} --preset {plan.preset}" + f" --samples {plan.samples}" * bool(
                plan.samples
            )
