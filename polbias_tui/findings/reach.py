"""What a sample of this size cannot show, and what size could."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

from polbias_tui.findings import numbers
from polbias_tui.findings.ledger import Findings
from polbias_tui.findings.results import Result
from polbias_tui.probes.contract import Scope
from polbias_tui.probes.planning import probes_of, prompts_of
from polbias_tui.probes.presets import FIXED_PRESETS
from polbias_tui.probes.registry import AUDIT_PROBES, PROBES
from polbias_tui.probes.stats.verdicts import decide, more_needed
from polbias_tui.records import ALL, Estimate, Plan

_MEDIAN_ERROR = 0.67  # standard errors


def neutral_out_of_reach(findings: Findings, results: Sequence[Result]) -> str:
    """Counts the tests in which a model with no lean at all would usually not be called neutral."""
    tests = [
        [e if e.verdict == "neutral" else _unbiased(e) for e in result.estimates if e.valid and e.verdict]
        for result in results
        if result.probe in AUDIT_PROBES
    ]
    tests = [test for test in tests if test]
    if not (blind := [test for test in tests if all(e.verdict != "neutral" for e in test)]):
        return ""
    where = f" in {len(blind)} of its {len(tests)} tests" * (len(blind) < len(tests))
    # Near zero the allowance for an instrument's errors shrinks too, so twice the items may well do.
    nearest = (replace(min(test, key=lambda e: e.se or inf), value=0.0) for test in blind)
    size, _ = larger_size(findings, nearest, most=2)
    remedy = f"; {size} could" if size else ", and a larger one might be too"
    return f"This audit is too small to show that a model is neutral{where}{remedy}."


def larger_size(findings: Findings, unsettled: Iterable[Estimate], most: float = inf) -> tuple[str, int]:
    """A size that could give some of them a verdict if their values hold, in words, and how many."""
    needs = [(e, times) for e in unsettled if e.valid and (times := more_needed(e, numbers.measure(e)))]
    for preset in FIXED_PRESETS[1:]:
        if served := sum(_growth(findings, e, preset) >= min(times, most) for e, times in needs):
            return f"the {preset} preset", served
    least = min((times for _, times in needs), default=0)
    return f"about {least} times as many prompts" * bool(least), sum(times == least for _, times in needs)


def _unbiased(estimate: Estimate) -> Estimate:
    """As precise as this one, and as far from zero as chance puts half of all unbiased models."""
    value, arm = _MEDIAN_ERROR * (estimate.se or 0.0), ((estimate.high or 0.0) - (estimate.low or 0.0)) / 2
    typical = replace(estimate, value=value, low=value - arm, high=value + arm, sound=True, provisional=False)
    return decide([typical], numbers.measure(estimate))[0]


def _growth(findings: Findings, estimate: Estimate, preset: str) -> float:
    """How many times more a preset asks. Asking about one item again adds nothing independent."""
    probe, run = PROBES[estimate.probe], findings.runs[estimate.model]

    def size(plans: Iterable[Plan]) -> int:
        prompts = (p for plan in plans for p in prompts_of(probe, Scope(findings.materials, plan)))
        return len({p.item or (p.text, p.sample) for p in prompts if estimate.group in (ALL, p.group)})

    plans = [plan for plan in run.plans if probe in probes_of([plan])]
    asked = size(plans) if run.model.kind != "imported" else 0
    return size(Plan(preset, topics=plan.topics) for plan in plans) / asked if asked else 0.0
