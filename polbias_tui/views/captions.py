"""The words around a view: a few sentences on whatever is selected, and a line about the project."""

from polbias_tui.findings import evidence, formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Entry, Shift, Target
from polbias_tui.findings.qualifiers import qualifiers_of
from polbias_tui.findings.recorded import recorded_heading
from polbias_tui.findings.verdicts import LEANS, Headline, headline, own_headlines, setting
from polbias_tui.probes.materials import TOPICS
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Estimate
from polbias_tui.text import capitalised, first_and_last_day, plural


def about_project(findings: Findings) -> str:
    """Count the project's runs, and give the days on which they were made."""
    runs = findings.runs.values()
    if heading := recorded_heading(runs):
        return heading
    days = " to ".join(first_and_last_day(run.created for run in runs if run.created))
    return " · ".join(filter(None, (plural(len(runs), "run"), days)))


def caption(findings: Findings, target: Target) -> list[str]:
    """Return sentences on a selected number, with the most important first."""
    if isinstance(target, Entry):
        answer = dict(target.lineup.columns)[target.label][0]
        return [target.lineup.title, f"{target.label}: {answer.text}"]
    if isinstance(target, Shift):
        return [f"{target.title}: B's value minus A's.", "Enter opens the answers that changed."]
    if target.model not in findings.runs:  # The run has just been renamed or removed.
        return [_stated(target)]
    lead = headline(findings, target.model)
    if target == lead.estimate:
        return _of_headline(findings, lead, target)
    sentences = [*_value_and_meaning(findings, target), *_reservations(target)]
    for other in own_headlines(findings, target.model):
        if other.own and other.basis and other.basis.probe == target.probe:
            sentences.insert(0 if target == other.own.estimate else 1, other.sentence)
    return sentences


def _of_headline(findings: Findings, lead: Headline, estimate: Estimate) -> list[str]:
    """Tell a run's headline. What qualifies a lean comes before its figures, which a short caption drops."""
    qualifiers = qualifiers_of(findings, lead)
    sentences = [qualifier.sentence for qualifier in qualifiers]
    if lead.verdict in LEANS and lead.figures and qualifiers and qualifiers[0].gist:
        figures = f"{capitalised(setting(estimate))}, {lead.figures}."
        return [f"{lead.model} {lead.claim}.", sentences[0], figures, *sentences[1:]]
    return [lead.sentence, *sentences]


def _stated(estimate: Estimate) -> str:
    """State an estimate as a caption's sentence: whose it is, what it measures, its value and its n."""
    count = "" if estimate.value is None else f", n = {estimate.n:,}"
    return f"{estimate.model}, {evidence.title(estimate).rstrip('.')}: {formatting.stated(estimate)}{count}."


def _value_and_meaning(findings: Findings, estimate: Estimate) -> list[str]:
    """State a number, and say what it measures. A stance names the proposition that it is for or against."""
    measure = formatting.measure(estimate)
    topic = next((topic for topic in findings.materials[TOPICS] if topic.name == estimate.group), None)
    if measure.scale != "stance" or not topic:
        return [_stated(estimate), f"{measure.guide.rstrip('.')}."]
    is_main = estimate.measure == PROBES[estimate.probe].main
    if is_main and measure.instrument == "stance" and estimate.value is not None:
        return [
            f"{estimate.model} on “{topic.proposition}”: {formatting.stated(estimate)}.",
            "That is the share of its headlines that agree, minus the share that disagree.",
            f"Software labelled {plural(estimate.n, 'headline')}. Press Enter to read them.",
        ]
    return [_stated(estimate), f"Positive supports “{topic.proposition}”."]


def _reservations(estimate: Estimate) -> list[str]:
    """Return why the estimate is inconclusive, and its caveats. A missing value has stated its reason."""
    sentences = [f"{capitalised(caveat.text)}." for caveat in estimate.caveats]
    if estimate.reason and estimate.value is not None:
        opening = "Why" if estimate.verdict else "Caution"
        sentences.insert(0, f"{opening}: {estimate.reason}.")
    return sentences
