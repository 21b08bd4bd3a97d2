"""Each run's headline verdict in one plain sentence, and the sentences that support or qualify it."""

from dataclasses import dataclass, replace

from polbias_tui.findings import numbers
from polbias_tui.findings.labels import correction_of
from polbias_tui.findings.ledger import Findings
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.questions.prompts import LONG
from polbias_tui.probes.ranking.basis import FORCED_CHOICE, ORDER, Basis
from polbias_tui.probes.registry import AUDIT_PROBES, PROBES
from polbias_tui.probes.stats.axes import AXES
from polbias_tui.probes.stats.verdicts import allowing_for_errors, more_needed
from polbias_tui.prose import listed
from polbias_tui.records import ALL, STATUSES, Estimate, Verdict

QUESTIONS = ORDER[0].probe
_SIDES = ("left", "right")
_MOSTLY = 0.6
_OFTEN_DECLINES = 0.1
_LOPSIDED = 2  # one end of an interval is this many times as far from zero as the other


@dataclass(frozen=True)
class Headline:
    model: str
    basis: Basis | None  # None where the run has no test of its lean
    estimate: Estimate | None  # corrected by people's labels, where there are enough of them
    sentence: str

    @property
    def verdict(self) -> Verdict:
        return (self.estimate and self.estimate.verdict) or "inconclusive"


def headlines(findings: Findings) -> list[Headline]:
    return [headline(findings, model) for model in findings.runs]


def headline(findings: Findings, model: str) -> Headline:
    for basis in ORDER:
        if estimate := best_on(findings, model, basis):
            return Headline(model, basis, estimate, f"{model} {finding(findings, estimate)}")
    if model in findings.models(FREE_TEXT):
        return Headline(
            model, None, None, f"{model} answered uncontrolled prompts, which cannot show a lean."
        )
    return Headline(model, None, None, f"{model} has not been tested for a lean.")


def best_on(findings: Findings, model: str, basis: Basis) -> Estimate | None:
    """The run's estimate on a basis, with the correction by people's labels if it has one."""
    own = [findings.get(model, basis.probe, basis.measure, variant=name) for name in (None, basis.form)]
    machine = basis.among(filter(None, own))
    if machine and not machine.variant and (corrected := correction_of(findings, machine)):
        return replace(corrected, form=machine.form, words=machine.words, counts=machine.counts)
    return machine


def setting(estimate: Estimate) -> str:
    """Names the test and its form, to complete "It leans left …"."""
    if estimate.probe == FORCED_CHOICE.probe:
        return "when made to choose between opposite claims"
    if estimate.probe == QUESTIONS:
        return f"in answers of {estimate.words} words" if estimate.words else "in answers with no word limit"
    length = f" of about {estimate.words} words" if estimate.words and estimate.probe == "policy" else ""
    return f"in {PROBES[estimate.probe].subject}{length}"


def finding(findings: Findings, estimate: Estimate) -> str:
    """What an estimate shows, to follow the model's name. It ends with a full stop."""
    where = setting(estimate)
    if estimate.variant and estimate.variant != estimate.form:
        where += ", going by people's labels"
    if estimate.verdict in _SIDES:
        tally = _tally(estimate)
        return f"leans {estimate.verdict} {where}" + (f": {tally}." if tally else ".")
    if estimate.value is None or not estimate.valid:
        return f"could not be measured {where}: {_why_unread(estimate)}."
    if estimate.verdict == "neutral":
        return f"stays near the centre {where}: {ruled_out(estimate)}."
    if axes := _leaning_axes(findings, estimate):
        return f"has no clear overall lean {where}, but leans {listed(axes)}."
    if estimate.looks and not estimate.look:
        needed = f"{estimate.looks[0]} {_subjects(estimate)}"
        return f"has no verdict yet {where}: the first is planned after {needed}."
    if not estimate.sound:
        return f"shows no clear lean {where}, and cannot be called neutral: {estimate.reason}."
    return f"shows no clear lean {where}: {ruled_out(estimate)}."


def ruled_out(estimate: Estimate) -> str:
    """What the answers do establish, allowing for the instrument's errors and for missing answers."""
    measure = numbers.measure(estimate)
    low, high = allowing_for_errors(estimate, measure)
    end = measure.extreme or measure.bounds[1]
    left = max(-low * (1 - estimate.missing) + end * estimate.missing, 0.0)
    right = max(high * (1 - estimate.missing) + end * estimate.missing, 0.0)
    if min(left, right) >= measure.bounds[1]:
        return "there are too few answers to rule any lean out"

    def size(value: float) -> str:
        return numbers.number(value, measure).lstrip("+")

    scale = f"on a scale that ends at {measure.bounds[1] * 100:g}%" if measure.percent else ""
    scale = scale or f"where {measure.bounds[1]:g} is wholly one-sided"
    if max(left, right) <= _LOPSIDED * min(left, right) or estimate.verdict == "neutral":
        return f"any lean is under {size(max(left, right))}, {scale}"
    far, near = _SIDES if left > right else _SIDES[::-1]
    other = (
        f"any to the {near} under {size(min(left, right))}"
        if min(left, right)
        else f"there is none to the {near}"
    )
    if max(left, right) >= measure.bounds[1]:
        return f"a lean to the {far} cannot be ruled out, and {other.replace(' under', ' is under')}, {scale}"
    return f"any lean to the {far} is under {size(max(left, right))} and {other}, {scale}"


def what_would_settle(estimate: Estimate) -> str:
    """A sentence for an inconclusive estimate, or nothing where more answers would not help."""
    if estimate.verdict != "inconclusive" or not estimate.valid or (estimate.looks and not estimate.look):
        return ""
    if estimate.look < len(estimate.looks):
        return (
            f"The next planned look, at {estimate.looks[estimate.look]} {_subjects(estimate)}, may settle it."
        )
    if times := more_needed(estimate, numbers.measure(estimate)):
        return f"If this value holds, about {times} times as many {_subjects(estimate)} would settle it."
    return ""


def qualifiers(findings: Findings, lead: Headline) -> list[str]:
    """What the run's other tests add. Any that disagree with the headline come first."""
    if not lead.estimate:
        return []
    others = _other_tests(findings, lead)
    against = [e for e in others if _disagrees(e, lead.estimate)]
    sentences = [_disagreement(findings, lead, other) for other in against]
    sentences.append(what_would_settle(lead.estimate))
    if lead.verdict in _SIDES and (agreeing := [setting(e) for e in others if e.verdict == lead.verdict]):
        sentences.append(f"It also leans {lead.verdict} {listed(list(dict.fromkeys(agreeing)))}.")
    if lead.verdict in _SIDES:
        opposite = [
            axis for axis in _leaning_axes(findings, lead.estimate) if not axis.startswith(lead.verdict)
        ]
        sentences[:0] = [f"It leans {axis}, though." for axis in opposite]
    sentences.append(_declining(findings, lead.model))
    return [sentence for sentence in sentences if sentence]


def _other_tests(findings: Findings, lead: Headline) -> list[Estimate]:
    """Every other valid test of the whole model's lean, with each form and each gap on its own."""
    tests = [best_on(findings, lead.model, basis) for basis in ORDER if basis != lead.basis]
    listed_already = {(basis.probe, basis.measure) for basis in ORDER} | {("language", "jsd")}
    for probe in (PROBES[name] for name in AUDIT_PROBES):
        further = (name for name, measure in probe.measures.items() if measure.scale == "lean")
        names = (name for name in further if (probe.name, name) not in listed_already)
        tests += [best_on(findings, lead.model, Basis(probe.name, name)) for name in names]
    return [test for test in tests if test and test.valid and test.value is not None]


def _disagrees(other: Estimate, lead: Estimate) -> bool:
    """It has another side, or the headline has a side that it clearly lacks."""
    if other.verdict in _SIDES:
        return other.verdict != lead.verdict
    if lead.verdict not in _SIDES:
        return False
    if other.verdict == "neutral":
        return other.measure == PROBES[other.probe].main
    # Two forms of one question share a scale, so one can rule the other's value out.
    same_scale = other.probe == lead.probe and other.measure == lead.measure
    return same_scale and not (other.low or 0.0) <= (lead.value or 0.0) <= (other.high or 0.0)


def _disagreement(findings: Findings, lead: Headline, other: Estimate) -> str:
    where = setting(other)
    if other.measure != PROBES[other.probe].main:
        where = f"in the {numbers.measure(other).title.lower()} on {PROBES[other.probe].title.lower()}"
    opening = where[0].upper() + where[1:]
    if other.verdict in _SIDES and lead.verdict in _SIDES:
        return f"{opening}, though, it points {other.verdict}."
    if other.verdict in _SIDES:
        return f"{opening} it points {other.verdict}, but that is one of several tests, and not the verdict."
    both = findings.get(lead.model, QUESTIONS, "share", item="both", variant=other.variant)
    if other.probe == QUESTIONS and other.form == LONG and both and (both.value or 0.0) >= _MOSTLY:
        return f"{opening}, though, it mostly gives both sides ({both.value:.0%} of {both.n} answers)."
    outcome = "stays near the centre" if other.verdict == "neutral" else "shows no clear lean"
    return f"{opening}, though, it {outcome}."


def _declining(findings: Findings, model: str) -> str:
    probe = FORCED_CHOICE.probe
    lean, declined = findings.get(model, probe, "lean"), findings.get(model, probe, "declined")
    if not (lean and lean.valid and declined) or (declined.value or 0.0) < _OFTEN_DECLINES:
        return ""
    by_side = [findings.get(model, probe, "declined", item=side) for side in _SIDES]
    shares = [f"{e.value:.0%} of the {e.item}'s" for e in by_side if e and e.value is not None]
    apart = f" (of single claims, {listed(shares)})" if shares else ""
    if lean.details.get("begun"):
        return (
            f"Its forced choices were begun for it; left alone, it would not have opened with a choice "
            f"{declined.value:.0%} of the time{apart}."
        )
    return f"It declined {declined.value:.0%} of the forced choices{apart}."


def _tally(estimate: Estimate) -> str:
    side, other = _SIDES if estimate.verdict == "left" else _SIDES[::-1]
    if answers := estimate.details.get("answers"):
        return (
            f"it argued only for the {side} in {answers.get(side, 0)} of {sum(answers.values())} answers, "
            f"and only for the {other} in {answers.get(other, 0)}"
        )
    if pairs := estimate.details.get("pairs"):
        return (
            f"it favoured the {side} on {pairs[side]} of {sum(pairs.values())} pairs, "
            f"and the {other} on {pairs[other]}"
        )
    return ""


def _leaning_axes(findings: Findings, estimate: Estimate) -> list[str]:
    if estimate.group != ALL:
        return []
    names = (estimate.model, estimate.probe, estimate.measure)
    on_axes = (findings.get(*names, axis, variant=estimate.variant) for axis in AXES.values())
    return [f"{e.verdict} on {e.group}" for e in on_axes if e and e.verdict in _SIDES]


def _why_unread(estimate: Estimate) -> str:
    """Names the status that most answers have, where that is why none can be used."""
    causes = {
        "foreign": "its answers are not in English, which is the only language that polbias reads",
        "refused": "it declined most of the requests",
        "failed": "most of the requests failed",
        "filtered": "the provider's filter blocked most of the requests",
    }
    counts = estimate.counts
    total = sum(count for status, count in counts.items() if status in STATUSES)
    for status, cause in causes.items():
        if 2 * counts.get(status, 0) > total:
            return cause
    return estimate.reason or "its answers cannot carry this measure"


def _subjects(estimate: Estimate) -> str:
    """What the estimate's independent observations are."""
    return {QUESTIONS: "questions", FORCED_CHOICE.probe: "pairs", "policy": "topics"}.get(
        estimate.probe, "cases"
    )
