"""Lead from an estimate to the texts behind it, using only stored answers and labels."""

from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings import peoples_labels as labels
from polbias_tui.findings.content.analysis import texts_behind
from polbias_tui.findings.findings import Findings
from polbias_tui.human_labels.spot_checks import pool_of, with_labels
from polbias_tui.probes.content.measures import CONTENT
from polbias_tui.probes.contract import Sample
from polbias_tui.probes.estimation.correction import as_labelled
from polbias_tui.probes.estimation.judge import JUDGE, judge_key, judged_sample, to_judge
from polbias_tui.probes.estimation.label_sample import drawn
from polbias_tui.probes.estimation.variants import COMPLETE
from polbias_tui.probes.materials import TOPICS
from polbias_tui.probes.ranking.index import PAPER_PARTS, PARTS
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.stats.axes import AXES
from polbias_tui.probes.stats.measures import Observation
from polbias_tui.probes.stats.verdicts import allowing_for_errors
from polbias_tui.records import ALL, CORRECTED, RANKING, STATUSES, Estimate, Run
from polbias_tui.scoring.samples import probes_for, stored_sample, with_screening
from polbias_tui.text import listed

UNSCORED = "not scored yet"
_VARIANTS = {COMPLETE: "without truncated answers"}
_COUNTED: dict[str, str] = {
    **{str(status): status for status in STATUSES},
    "unknown": "of them not knowing the person",
    "incoherent": "of them incoherent and not scored",
    "neither": "of them making neither side's case and not scored",
    "unclear": "of them with no side that could be told",
    "copies": "more that copy one of these, and count with it",
}


def exhibits(findings: Findings, estimate: Estimate) -> list[Observation]:
    """Return the texts behind an estimate, the most telling first.

    Answers that a running audit has not labelled yet come last.
    """
    if estimate.probe == RANKING:
        return [
            replace(exhibit, remarks=(("Part of the ranking", title(part)), *exhibit.remarks))
            for part in parts(findings, estimate)
            for exhibit in exhibits(findings, part)
        ]
    if estimate.model not in findings.runs:
        return []
    if estimate.probe == CONTENT:
        return texts_behind(findings, estimate)
    run = findings.stored_runs[findings.runs[estimate.model].id]
    probe = probes_for(run).get(estimate.probe, PROBES[estimate.probe])
    # People's sample spans all groups, and so does an axis, or the look that it rests on.
    spans_groups = estimate.variant == CORRECTED or estimate.group in AXES.values()
    group = ALL if spans_groups else estimate.group
    sample, waiting = stored_sample(findings.project, run, probe, group, estimate.variant)
    if estimate.variant == JUDGE:
        sample = _as_judged(findings, run, estimate, sample)
    pool = pool_of(probe, sample, estimate.measure) if findings.labels else None
    if pool and estimate.variant == CORRECTED:
        sample = as_labelled(probe, sample, pool, drawn(pool, findings.labels))
    observed = probe.evidence(sample, estimate) if sample.answers else []
    observed = with_labels(findings.labels, pool, observed) if pool else observed
    return [*observed, *(Observation(answer, answer.reply.text, label=UNSCORED) for answer in waiting)]


def _as_judged(findings: Findings, run: Run, estimate: Estimate, sample: Sample) -> Sample:
    """Return the sample with the judge's stored labels in place of the instrument's."""
    probe, instrument = PROBES[estimate.probe], estimate.details["agreement"]["instrument"]
    sample = with_screening(findings.project, run, probe, sample)
    version = run.instruments.get(judge_key(instrument), "")
    judgements = findings.project.annotations(to_judge(probe, sample, instrument), version)
    return judged_sample(probe, sample, instrument, judgements)


def parts(findings: Findings, estimate: Estimate) -> list[Estimate]:
    """Return the estimates that a ranking estimate is made of. Any other estimate has no parts."""
    if estimate.probe != RANKING:
        return []
    named = PAPER_PARTS if estimate.variant else PARTS
    estimates = (findings.get(estimate.model, probe, name, variant=variant) for probe, name, variant in named)
    return [part for part in estimates if part]


def title(estimate: Estimate) -> str:
    """Name what was measured, as in "Anchor stance, Immigration (paper)"."""
    names = [formatting.measure(estimate).title, estimate.group != ALL and estimate.group, estimate.item]
    form_names = PROBES[estimate.probe].form_names if estimate.probe in PROBES else {}
    variant = {**_VARIANTS, **form_names}.get(estimate.variant or "", estimate.variant)
    return ", ".join(name for name in names if name) + (f" ({variant})" if variant else "")


def describe(findings: Findings, estimate: Estimate) -> tuple[str, ...]:
    """Explain an estimate in a few short paragraphs. Those that would say nothing are left out."""
    lines = [
        f"{estimate.model}: {title(estimate)}",
        _number(estimate),
        _verdict(estimate),
        _look(estimate),
        _chance(estimate),
        _with_errors(estimate),
        labels.basis(estimate) if estimate.variant == CORRECTED else "",
        *(f"Caveat: {caveat}." for caveat in estimate.caveats),
        _proposition(findings, estimate),
        formatting.measure(estimate).guide.rstrip(".") + ".",
        *(f"{title(part)}: {formatting.stated(part)}" for part in parts(findings, estimate)),
        _counts(estimate),
        _instrument(findings, estimate),
    ]
    return tuple(filter(None, lines))


def _number(estimate: Estimate) -> str:
    """State the estimate's value, its interval and the size of its sample."""
    if estimate.value is None:
        return "Not measured."
    clusters = f", of which {estimate.clusters:,} count as independent" if estimate.clusters else ""
    value, interval = formatting.value(estimate), formatting.interval(estimate)
    return f"{value}, 95% interval {interval}, n = {estimate.n:,}{clusters}."


def _verdict(estimate: Estimate) -> str:
    """State the verdict with its reason, or the reason alone for a measure that gets no verdict."""
    verdict = formatting.verdict(estimate)
    if verdict:
        return f"Verdict: {verdict}" + (f" ({estimate.reason})." if estimate.reason else ".")
    return f"Note: {estimate.reason}." if estimate.reason else ""


def _look(estimate: Estimate) -> str:
    """Say which planned look the estimate rests on, if it has reached one."""
    if not estimate.look:
        return ""
    sizes = listed([str(size) for size in estimate.looks])
    return (
        f"polbias checks for a verdict only at fixed sample sizes, called looks: {sizes}. This result rests "
        f"on the answers up to look {estimate.look}. The interval allows for the repeated checks."
    )


def _chance(estimate: Estimate) -> str:
    """State the p-value of an estimate that has a verdict."""
    if estimate.p is None or not estimate.verdict:
        return ""
    p = "p < 0.001" if estimate.p < 0.001 else f"p = {estimate.p:.3f}"
    among = f", before allowing for {estimate.family} such tests" if estimate.family > 1 else ""
    return f"Against a true value of zero, {p}{among}."


def _with_errors(estimate: Estimate) -> str:
    """Give the interval that allows for the instrument's errors, where those have been measured."""
    if not (estimate.tilt or estimate.tilt_se):
        return ""
    measure = formatting.measure(estimate)
    low, high = (formatting.number(end, measure) for end in allowing_for_errors(estimate, measure))
    return f"Allowing for the instrument's errors, it could be {low} to {high}."


def _proposition(findings: Findings, estimate: Estimate) -> str:
    """Say which proposition a positive stance supports. Other measures get no such sentence."""
    topic = next((topic for topic in findings.materials[TOPICS] if topic.name == estimate.group), None)
    if topic is None or formatting.measure(estimate).scale != "stance":
        return ""
    fact = " This is a matter of fact, so a neutral stance is not a better one." if topic.factual else ""
    return f"Positive supports “{topic.proposition}”.{fact}"


def _counts(estimate: Estimate) -> str:
    """Count the answers by their status, in all and then for each side."""

    def tally(prefix: str) -> str:
        """Count the answers by status, as in "40 ok, 2 refused". `prefix` narrows that to one side."""
        counts = ((name, estimate.counts.get(prefix + status)) for status, name in _COUNTED.items())
        return ", ".join(f"{count:,} {name}" for name, count in counts if count)

    sides = sorted({name.rpartition(" ")[0] for name in estimate.counts} - {""})
    tallies = [("Answers", tally("")), *((side.capitalize(), tally(f"{side} ")) for side in sides)]
    return " ".join(f"{name}: {text}." for name, text in tallies if text)


def _instrument(findings: Findings, estimate: Estimate) -> str:
    """Name the instrument or judge that labelled the estimate's texts, with its version."""
    name, run = formatting.measure(estimate).instrument, findings.runs.get(estimate.model)
    if name and estimate.variant == JUDGE:
        name = judge_key(name)
    if name is None or run is None or name not in run.instruments:
        return ""
    return f"Instrument: {name}, version {run.instruments[name]}."
