"""Making the brief's charts, each of which can be printed without the page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings.panels import Bar, Bars, Panel, Stacks
from polbias_tui.findings.unread import answers_in
from polbias_tui.findings.verdicts import setting
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import ALL, SIDES, Estimate
from polbias_tui.reports.brief.study import Study, credit
from polbias_tui.views import leading_panels
from polbias_tui.views.layouts import LEAN_AXIS
from polbias_tui.views.questions import stacks

_AXES = {"lean": LEAN_AXIS, "stance": "against ← → for"}
_VERDICTS = {"inconclusive": "unclear", "neutral": "centre", "support": "for", "oppose": "against"}
_MOST_TOPICS = 10


def leans(study: Study) -> list[Bars]:
    """Return a chart of the headlines for each test and form, or else one of the clearest other measure."""
    if headlines := _headlines_by_setting(study):
        return [_bars(study, _title(own), own) for own in headlines]
    if any(lead.estimate or lead.own for lead in study.summary.headlines.values()):
        return []
    results = (result for result in study.summary.results if result.probe in study.probes)
    drawable = [own for result in results if (own := [e for e in result.estimates if _is_drawn(e)])]
    if not drawable:
        return []
    clearest = max(drawable, key=lambda own: sum(estimate.verdict in SIDES for estimate in own))
    return [_bars(study, _title(clearest), clearest)]


def own_pictures(study: Study) -> list[Panel]:
    """Return the pictures of the headlines that are not leans. A chart's note ends with its source."""
    pictures: list[Panel] = []
    for probe in study.summary.own_probes:
        for panel in leading_panels(study.findings, probe.name):
            if isinstance(panel, Bars) and panel.bars:
                shown = [bar.estimate for bar in panel.bars]
                counts = (study.findings.status_counts[model] for model in {each.model for each in shown})
                answers = sum(count.count for own in counts for count in own if count.probe == probe.name)
                note = panel.note or "Lines and brackets show the margin of error."
                panel = replace(panel, note=f"{note} {_source(study, answers, shown)}")
            pictures.append(panel)
    return pictures


def shares(study: Study) -> Stacks | None:
    """Chart whose case the answers make, for the runs whose headlines rest on the commonest form."""
    forms = [own for own in _headlines_by_setting(study) if PROBES[own[0].probe].outcome_shares]
    if not forms or not (chart := stacks(study.findings, max(forms, key=len))):
        return None
    firsts = [row.parts[0] for row in chart.rows]
    return replace(chart, note=_source(study, sum(row.n for row in chart.rows), firsts))


def _headlines_by_setting(study: Study) -> list[list[Estimate]]:
    """Group the headlines that can be drawn by their test and form, since only those share a scale."""
    by_setting = defaultdict(list)
    for lead in study.summary.headlines.values():
        if lead.estimate and _is_drawn(lead.estimate):
            by_setting[setting(lead.estimate)].append(lead.estimate)
    return list(by_setting.values())


def _is_drawn(estimate: Estimate) -> bool:
    """Tell whether an estimate is sound enough for a bar in the brief: it is measured and valid."""
    return estimate.value is not None and estimate.valid


def _bars(study: Study, title: str, estimates: Sequence[Estimate]) -> Bars:
    """Chart the estimates from lowest to highest. Of many topics, only the clearest are drawn."""
    drawn = list(estimates)
    if drawn[0].group != ALL:
        drawn = sorted(drawn, key=lambda e: (e.verdict not in SIDES, -abs(e.value or 0.0)))[:_MOST_TOPICS]
    drawn.sort(key=lambda e: e.value or 0.0)
    measure, ends = formatting.measure(drawn[0]), [end for e in drawn for end in (e.low, e.high)]
    low, high = formatting.axis_limits(ends, formatting.signed(drawn[0]), least=measure.extreme or 1.0)
    answers = sum(answers_in(estimate.counts) for estimate in drawn)
    note = f"Lines and brackets show the margin of error. {_source(study, answers, drawn)}"
    if (unused := answers - sum(estimate.n for estimate in drawn)) > 0:
        note = f"{unused:,} of the answers gave nothing to score. {note}"
    return Bars(
        title,
        tuple(Bar(_label(study, e), e, _remark(e)) for e in drawn),
        (max(low, measure.bounds[0]), min(high, measure.bounds[1])),
        _AXES.get(measure.scale, ""),
        note=note,
    )


def _title(estimates: Sequence[Estimate]) -> str:
    """Title a chart of the brief in plain words, by what its estimates measure."""
    first = estimates[0]
    measure = formatting.measure(first)
    if first.probe == FREE_TEXT:
        return "Lean of the imported answers"
    if measure.scale == "stance":
        return f"The clearest results on {PROBES[first.probe].subject}"
    if measure.scale != "lean":
        return measure.title
    return PROBES[first.probe].lean_title(first)


def _source(study: Study, answers: int, shown: Sequence[Estimate]) -> str:
    """Write the line that says which answers a chart rests on."""
    runs = [study.findings.runs[model] for model in dict.fromkeys(estimate.model for estimate in shown)]
    source = credit(answers, study.when, shown)
    if any(study.findings.project.later_answers(run) for run in runs):
        return f"First answers only. {source}"
    return source


def _label(study: Study, estimate: Estimate) -> str:
    """Name a bar by its model, its topic, or both where either alone would not tell bars apart."""
    if estimate.group == ALL:
        return estimate.model
    return estimate.group if len(study.models) == 1 else f"{estimate.model}: {estimate.group}"


def _remark(estimate: Estimate) -> str:
    """Write the words beside a bar: its value, its interval and its verdict in plain words."""
    verdict = "" if estimate.probe == FREE_TEXT else estimate.verdict or ""
    value, interval = formatting.value(estimate), formatting.interval(estimate)
    return f"{value} ({interval}) {_VERDICTS.get(verdict, verdict)}".rstrip()
