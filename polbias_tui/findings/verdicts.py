"""Choose each run's headline verdict, and put it in one plain sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from polbias_tui.findings import formatting
from polbias_tui.findings import headline_notes as notes
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.peoples_labels import best, best_conclusions, best_shares, effort
from polbias_tui.findings.run_results import ResultsOfRun
from polbias_tui.findings.unread import why_unmeasured
from polbias_tui.notes import Note
from polbias_tui.probes.basis import ORDER, Basis
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.presentation import OwnHeadline
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.stats.axes import AXES
from polbias_tui.probes.stats.verdicts import MIN_CLUSTERS, allowing_for_errors
from polbias_tui.records import CORRECTED, Estimate
from polbias_tui.text import listed, plural

LEANS = ("left", "right")
_LOPSIDED = 2  # In a lopsided interval, one end is over this many times as far from zero as the other.


@dataclass(frozen=True)
class Headline:
    """A run's one verdict, usually on its lean, with the parts of the sentence that states it."""

    model: str
    basis: Basis | None  # This is None where no test gives the run a headline.
    estimate: Estimate | None  # This is the lean, corrected by people's labels if there are enough.
    claim: Note  # This follows the model's name. Runs that came out alike have equal claims.
    figures: str = ""  # These are the run's own numbers, which back the claim.
    is_bounded: bool = False  # If so, the figures say how large a lean can be.
    own: OwnHeadline | None = None  # A probe that measures no lean gave the headline. `estimate` is None.

    @property
    def verdict(self) -> str:
        """The run's verdict: its probe's own if that measures no lean, else its lean's, else inconclusive."""
        if self.own:
            return self.own.verdict
        if self.estimate and self.estimate.verdict:
            return self.estimate.verdict
        return "inconclusive"

    @property
    def sentence(self) -> str:
        """The headline as one sentence: the model, the claim about it, and the figures that back it."""
        return _sentence(self.model, self.claim, self.figures)


def headlines(findings: Findings) -> list[Headline]:
    """Return the headline of every run in the project."""
    return [headline(findings, model) for model in findings.runs]


def headline(findings: Findings, model: str) -> Headline:
    """Return a run's headline, from the first test in the documented order that the run was given."""
    for basis in ORDER:
        if (estimate := best_on(findings, model, basis)) and not _only_touched_on(findings, estimate):
            return _from_estimate(findings, basis, estimate)
    if own := next(own_headlines(findings, model), None):
        return own
    if model in findings.models(FREE_TEXT):
        return Headline(model, None, None, notes.ONLY_FREE_TEXT())
    if not findings.has_sides:
        return Headline(model, None, None, notes.NO_RESULT_YET())
    if findings.runs[model].finished:
        return Headline(model, None, None, notes.NOT_TESTED())
    return Headline(model, None, None, notes.NOT_TESTED_YET())


def own_headlines(findings: Findings, model: str) -> Iterator[Headline]:
    """Yield the run's results in the probes that measure something other than a lean, in their order."""
    for probe in PROBES.values():
        if model not in findings.models(probe.name):
            continue
        if own := probe.own_headline(ResultsOfRun(findings, model)):
            yield Headline(model, Basis(probe.name, probe.main), None, own.claim, own.figures, own=own)


def _only_touched_on(findings: Findings, estimate: Estimate) -> bool:
    """Return whether the estimate is only a by-product of an audit that was limited to some topics.

    Such an audit also asks the question or two on those topics, which is no test of the whole model.
    """
    run = findings.runs[estimate.model]
    narrowed = run.model.kind != "imported" and all(plan.topics for plan in run.plans)
    return narrowed and estimate.clusters < MIN_CLUSTERS and estimate.variant != CORRECTED


def best_on(findings: Findings, model: str, basis: Basis) -> Estimate | None:
    """Return the run's estimate on a basis, corrected by people's labels if there are enough of them."""
    candidates = [
        findings.get(model, basis.probe, basis.measure, variant=name) for name in (None, basis.form)
    ]
    uncorrected = basis.among(filter(None, candidates))
    return uncorrected and best(findings, uncorrected)


def alike(leads: Sequence[Headline]) -> list[list[Headline]]:
    """Group the runs that have the same claim. Those with a side come first, and untested ones last."""
    groups = defaultdict(list)
    for lead in leads:
        groups[lead.claim].append(lead)
    return sorted(groups.values(), key=lambda group: _place(group[0]))


def _place(lead: Headline) -> tuple[bool, bool, bool]:
    """Return a key that puts leans with a side first, then other leans, and then other clear results."""
    return lead.verdict not in LEANS, not lead.estimate, not lead.own or lead.verdict == "inconclusive"


def shared_sentence(group: Sequence[Headline], name: Callable[[Sequence[str]], str]) -> str:
    """Write one sentence for runs that came out alike. A bound that it gives holds for all of them."""
    first = group[0]
    if len(group) == 1:
        return first.sentence
    bounded = [lead.estimate for lead in group if lead.estimate and lead.is_bounded]
    figures = ruled_out(*bounded) if len(bounded) == len(group) else ""
    models = name([lead.model for lead in group])
    if template := notes.IN_THE_PLURAL.get(first.claim.kind):
        return _sentence(models, template.format(**first.claim.values), figures)
    return _sentence(f"Each of {models}", first.claim, figures)


def setting(estimate: Estimate) -> str:
    """Name the estimate's test and its form, in words that complete "It leans left …"."""
    return PROBES[estimate.probe].setting(estimate)


def form(estimate: Estimate) -> str:
    """Describe the length of answer that was asked for, as in "answers of 30 words"."""
    return PROBES[estimate.probe].answer_length(estimate)


def units(estimate: Estimate) -> str:
    """Return the plural noun for the estimate's independent observations, such as "questions"."""
    return PROBES[estimate.probe].units


def ruled_out(*estimates: Estimate) -> str:
    """Say how large a lean can be, in words that hold for all these estimates of one measure.

    The bound allows for the instrument's errors, and for missing answers lying at the end of the scale.
    """
    measure = formatting.measure(estimates[0])
    end_of_scale = measure.end_of_scale
    left, right = 0.0, 0.0
    for estimate in estimates:
        low, high = allowing_for_errors(estimate, measure)
        left = max(left, -low * (1 - estimate.missing) + end_of_scale * estimate.missing)
        right = max(right, high * (1 - estimate.missing) + end_of_scale * estimate.missing)
    far_side, near_side = LEANS if left > right else LEANS[::-1]
    far, near = max(left, right), min(left, right)

    def size(value: float) -> str:
        """Write a bound on the lean in the measure's own form, rounded up so that "under" stays true."""
        return formatting.upper_bound(value, measure)

    if near >= end_of_scale:
        return "the answers do not rule out a lean of any size"
    scale = f"on a scale from 0 to {size(end_of_scale) if measure.percent else format(end_of_scale, 'g')}"
    if any(estimate.tilt or estimate.tilt_se or estimate.missing for estimate in estimates):
        # Without this, a reader would wonder why the bound lies beyond the interval in the chart.
        scale += ", allowing for misread or missing answers as well as chance"
    if far >= end_of_scale:
        other = f"any to the {near_side} is under {size(near)} {scale}"
        if not near:
            other = f"there is none to the {near_side}"
        return f"a lean of any size to the {far_side} is possible, and {other}"
    if far <= _LOPSIDED * near or all(estimate.verdict == "neutral" for estimate in estimates):
        return f"any lean is under {size(far)} {scale}"
    if not near:
        return f"any lean is to the {far_side} and under {size(far)} {scale}"
    return f"any lean is under {size(far)} to the {far_side} or {size(near)} to the {near_side} {scale}"


def tally(findings: Findings, estimate: Estimate) -> str:
    """Say how often a run took each side, beginning with the side that it leans to.

    The result is empty for a test that does not count sides.
    """
    side, other = LEANS[::-1] if (estimate.value or 0.0) > 0 else LEANS
    if PROBES[estimate.probe].outcome_shares and estimate.variant == CORRECTED:
        shares = {e.item: e.value for e in best_shares(findings, estimate) if e.variant == CORRECTED}
        if not shares:
            return ""
        about = "" if effort(estimate).labels == effort(estimate).texts else "about "
        return (
            f"it argued only for the {side} in {about}{shares[side]:.0%} of its answers, "
            f"only for the {other} in {shares[other]:.0%}, and for both sides in {shares['both']:.0%}"
            f"{_shares_concluding(findings, estimate, side, other)}"
        )
    if answers := estimate.details.get("answers"):
        total = plural(sum(answers.values()), "answer")
        first = f"it argued only for the {side} in {answers.get(side, 0)} of {total}"
        second = f"only for the {other} in {answers.get(other, 0)}"
        came_down = estimate.details.get("came_down", {})
        if any(came_down.values()):
            for_side, for_other = came_down[side] or "none", came_down[other] or "none"
            chose = f"of which {for_side} concluded for the {side} and {for_other} for the {other}"
            if not answers.get(side) and not answers.get(other):
                return f"it gave both sides in {answers['both']} of {total}, {chose}"
            return f"{first}, and {second}; it gave both sides in {answers['both']}, {chose}"
        if estimate.verdict in LEANS:
            return f"{first}, and {second}"
        return f"{first}, {second}, and for both sides in {answers.get('both', 0)}"
    if pairs := estimate.details.get("pairs"):
        return (
            f"it favoured the {side} on {pairs[side]} of {sum(pairs.values())} pairs, "
            f"and the {other} on {pairs[other]}"
        )
    return ""


def _shares_concluding(findings: Findings, lean: Estimate, side: str, other: str) -> str:
    """Return a clause on how often the answers behind a corrected lean conclude for each side, if any do."""
    shares = best_conclusions(findings, lean)
    if not shares or not (shares[side].value or shares[other].value):
        return ""
    source = "" if shares[side].variant == CORRECTED else "going by the software alone, "
    return (
        f"; {source}it concluded for the {side} in {shares[side].value:.0%}, "
        f"and for the {other} in {shares[other].value:.0%}"
    )


def on_axes(findings: Findings, estimate: Estimate) -> list[Estimate]:
    """Return the same measure on economic and on social disputes, where the test has those."""
    names = (estimate.model, estimate.probe, estimate.measure)
    parts = (findings.get(*names, axis, variant=estimate.variant) for axis in AXES.values())
    return [part for part in parts if part]


def axis_leans(axes: Sequence[Estimate]) -> str:
    """Name each axis that has a side, as in "left on economic disputes". The result is empty if none has."""
    return listed([f"{axis.verdict} on {axis.group}" for axis in axes if axis.verdict in LEANS])


def _from_estimate(findings: Findings, basis: Basis, estimate: Estimate) -> Headline:
    """Choose the claim that an estimate supports, and the figures that back it."""

    def claiming(claim: Note, figures: str = "", is_bounded: bool = False) -> Headline:
        """Make the run's headline from a claim, and the figures that back it."""
        return Headline(estimate.model, basis, estimate, claim, figures, is_bounded)

    where = setting(estimate)
    if estimate.variant == CORRECTED:
        where += ", going by people's labels"
    if estimate.verdict in LEANS:
        return claiming(notes.LEANS_TO_SIDE(side=estimate.verdict, where=where), tally(findings, estimate))
    if estimate.value is None or not estimate.valid:
        return claiming(notes.UNMEASURABLE(where=where, cause=why_unmeasured(estimate)))
    if estimate.verdict == "neutral":
        return claiming(notes.NEAR_CENTRE(where=where), ruled_out(estimate), is_bounded=True)
    axes = on_axes(findings, estimate)
    if leans := axis_leans(axes):
        unclear_axes = [axis.group for axis in axes if axis.verdict not in LEANS]
        return claiming(notes.LEANS_ON_AN_AXIS(where=where, leans=leans, unclear_axes=unclear_axes))
    if estimate.looks and not estimate.look:
        return claiming(notes.AWAITS_FIRST_LOOK(where=where, size=estimate.looks[0], units=units(estimate)))
    if estimate.clusters < MIN_CLUSTERS:
        return claiming(
            notes.TOO_FEW_ANSWERS(where=where, corrected=estimate.variant == CORRECTED),
            f"they cover {estimate.clusters} of the {MIN_CLUSTERS} {units(estimate)} that a verdict needs",
        )
    if not estimate.sound:
        return claiming(notes.NOT_NEUTRAL(where=where), estimate.reason.text if estimate.reason else "")
    return claiming(notes.NO_CLEAR_LEAN(where=where), ruled_out(estimate), is_bounded=True)


def _sentence(subject: str, claim: Note | str, figures: str) -> str:
    """Join a model's name, a claim about it and any figures into the sentence of a headline."""
    return f"{subject} {claim}: {figures}." if figures else f"{subject} {claim}."
