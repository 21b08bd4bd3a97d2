"""Work out the sentences that follow a run's headline. Whatever disagrees with it comes first.

Only the headline says that a model "leans" one way. Another test "points" a way, unless it agrees.
The words are in `qualifier_notes.py`.
"""

from collections.abc import Iterator, Sequence

from polbias_tui.findings import qualifier_notes as notes
from polbias_tui.findings import unread
from polbias_tui.findings.advice import what_would_settle
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.run_results import ResultsOfRun
from polbias_tui.findings.verdicts import (
    LEANS,
    Headline,
    axis_leans,
    best_on,
    on_axes,
    own_headlines,
    setting,
    tally,
)
from polbias_tui.probes.basis import ORDER, Basis
from polbias_tui.probes.estimation.variants import COMPLETE, reverses
from polbias_tui.probes.qualifier import Gist, Qualifier
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import CORRECTED, WITHHELD, Estimate
from polbias_tui.text import listed

_MOSTLY = 0.6
_WORTH_TELLING = 0.1  # A reader should know if this share of the answers was not read.


def qualifiers(findings: Findings, lead: Headline) -> list[str]:
    """Return the sentences that follow a run's headline, as plain text."""
    return [qualifier.sentence for qualifier in qualifiers_of(findings, lead)]


def qualifiers_of(findings: Findings, lead: Headline) -> list[Qualifier]:
    """Return all that qualifies a run's headline, in the order in which a reader should meet it."""
    others, results = other_tests(findings, lead), ResultsOfRun(findings, lead.model, lead.estimate)
    probes = [probe for probe in PROBES.values() if lead.model in findings.models(probe.name)]
    told = [
        *_within_the_test(findings, lead),
        *disagreements(findings, lead, others),
        *_later_answers(findings, lead.model),
        *_unread(lead),
        *(qualifier for probe in probes for qualifier in probe.cautions(results)),
        *_sides_taken(findings, lead),
        *_agreement(lead, others),
        *_other_headlines(findings, lead),
        *(qualifier for probe in probes for qualifier in probe.sentences(results)),
    ]
    if advice := what_would_settle(findings, lead):
        told.append(Qualifier(advice))
    return told


def other_tests(findings: Findings, lead: Headline) -> list[Estimate]:
    """Return the run's other valid tests of its lean, with each form and each gap as a test of its own."""
    bases = [basis for basis in ORDER if basis != lead.basis]
    for probe in PROBES.values():
        bases += [Basis(probe.name, measure) for measure in probe.further_leans]
    tests = (best_on(findings, lead.model, basis) for basis in bases)
    return [test for test in tests if test and test.valid and test.value is not None]


def disagreements(findings: Findings, lead: Headline, others: Sequence[Estimate]) -> Iterator[Qualifier]:
    """Yield what the other tests say against the headline. Those that point one way share a sentence."""
    if not lead.estimate:
        return
    for side in LEANS:
        pointing = [test for test in others if test.verdict == side]
        if pointing and side != lead.verdict:
            yield _pointing(lead, side, pointing)
    for test in others:
        if test.verdict in LEANS:
            continue
        axes = on_axes(findings, test)
        if any(axis.verdict in LEANS and axis.verdict != lead.verdict for axis in axes):
            note = notes.TEST_AXIS_HAS_SIDE(where=setting(test), leans=axis_leans(axes))
            yield Qualifier(note, Gist(notes.TEST_AXIS_HAS_SIDE_GIST, dict(note.values)))
    if lead.verdict in LEANS:
        lacking = [test for test in others if _lacks_the_lean(test, lead.estimate)]
        yield from _without_the_lean(findings, lead.model, lacking)


def _pointing(lead: Headline, side: str, tests: Sequence[Estimate]) -> Qualifier:
    """Say that these tests point to a side which the headline does not have."""
    values = {"where": _where(tests), "side": side}
    if lead.verdict in LEANS:
        return Qualifier(notes.TEST_OPPOSES(**values), Gist(notes.TEST_OPPOSES_GIST, values))
    return Qualifier(notes.TEST_HAS_SIDE(**values), Gist(notes.TEST_HAS_SIDE_GIST, values))


def _lacks_the_lean(test: Estimate, lead: Estimate) -> bool:
    """Return whether another test shows that the headline's lean is absent there.

    An inconclusive test shows that only if it has the headline's scale, and rules the headline's value out.
    """
    if test.verdict == "neutral":
        # An even length or an even number of refusals says nothing against a lean in what is said.
        return test.measure == PROBES[test.probe].main
    if test.verdict in LEANS or (test.probe, test.measure) != (lead.probe, lead.measure):
        return False
    sign = 1 if lead.verdict == "right" else -1
    return max(sign * (test.low or 0.0), sign * (test.high or 0.0)) < abs(lead.value or 0.0)


def _without_the_lean(findings: Findings, model: str, tests: Sequence[Estimate]) -> Iterator[Qualifier]:
    """Yield what the model does in these tests, which lack its lean. The neutral ones share a sentence."""
    neutral = []
    for test in tests:
        where = setting(test)
        shares = PROBES[test.probe].outcome_shares
        both = findings.get(model, test.probe, shares, item="both", variant=test.variant)
        if both and (both.value or 0.0) >= _MOSTLY:
            # The share counts each dispute once, so it need not be a whole number of answers.
            count = round((both.value or 0.0) * both.n)
            note = notes.TEST_GIVES_BOTH_SIDES(where=where, both=count, answers=both.n)
            yield Qualifier(note, Gist(notes.TEST_GIVES_BOTH_SIDES_GIST, {"where": where}))
        elif test.verdict == "neutral":
            neutral.append(test)
        else:
            gist = Gist(notes.TEST_LACKS_LEAN_GIST, {"where": where})
            yield Qualifier(notes.TEST_LACKS_LEAN(where=where), gist)
    if neutral:
        where = _where(neutral)
        yield Qualifier(
            notes.TEST_IS_NEUTRAL(where=where), Gist(notes.TEST_IS_NEUTRAL_GIST, {"where": where})
        )


def _within_the_test(findings: Findings, lead: Headline) -> Iterator[Qualifier]:
    """Yield a qualifier for each part or variant of the headline's own test that comes out otherwise."""
    if not (estimate := lead.estimate):
        return
    contrary = [axis for axis in on_axes(findings, estimate) if axis.verdict != lead.verdict]
    if lead.verdict in LEANS and (leans := axis_leans(contrary)):
        gist = Gist(notes.AXIS_LEANS_OTHERWISE_GIST, {"leans": leans})
        yield Qualifier(notes.AXIS_LEANS_OTHERWISE(leans=leans), gist)
    names = (lead.model, estimate.probe, estimate.measure)
    uncorrected = findings.get(*names)
    if not uncorrected:
        return
    if estimate.variant == CORRECTED and uncorrected.verdict not in (lead.verdict, "inconclusive"):
        if uncorrected.verdict == "neutral":
            note = notes.UNCORRECTED_IS_NEUTRAL()
        else:
            note = notes.UNCORRECTED_HAS_SIDE(side=uncorrected.verdict)
        yield Qualifier(note, Gist(notes.UNCORRECTED_GIST))
    if uncorrected.verdict != lead.verdict:
        return
    if uncorrected.fragile:
        yield Qualifier(notes.FRAGILE(), Gist(notes.FRAGILE_GIST))
    if (complete := findings.get(*names, variant=COMPLETE)) and reverses(uncorrected, complete):
        yield Qualifier(notes.COMPLETE_ANSWERS_DIFFER(), Gist(notes.COMPLETE_ANSWERS_DIFFER_GIST))


def _later_answers(findings: Findings, model: str) -> Iterator[Qualifier]:
    """Say how many answers were not read because they came later in an imported conversation."""
    if count := findings.project.later_answers(findings.runs[model]):
        yield Qualifier(notes.LATER_ANSWERS(count=count), Gist(notes.LATER_ANSWERS_GIST), count)


def _unread(lead: Headline) -> Iterator[Qualifier]:
    """Say why answers to the headline's test were not read, if many were not and nothing else says so."""
    if not lead.estimate:
        return
    counts = dict(lead.estimate.counts)
    if not lead.estimate.valid and unread.is_mostly_lost(counts):
        return  # The headline has given the cause.
    causes = unread.lost(counts)
    if PROBES[lead.estimate.probe].measures_refusals and causes.keys() <= set(WITHHELD):
        return  # The probe's own sentences give their share.
    if causes and sum(causes.values()) >= _WORTH_TELLING * unread.answers_in(counts):
        commonest = next(iter(causes))
        gist = Gist(notes.UNREAD_ANSWERS_GIST, {"status": commonest})
        yield Qualifier(notes.UNREAD_ANSWERS(counts=counts), gist)


def _sides_taken(findings: Findings, lead: Headline) -> Iterator[Qualifier]:
    """Say how often the model took each side, unless the headline has a side and so has said it already."""
    if not lead.estimate or not lead.estimate.valid or lead.verdict in LEANS:
        return
    if counts := tally(findings, lead.estimate):
        if lead.estimate.variant == CORRECTED:
            note = notes.CORRECTED_SIDES_TAKEN(where=setting(lead.estimate), tally=counts)
            yield Qualifier(note, shorter=note)
        else:
            yield Qualifier(notes.SIDES_TAKEN(where=setting(lead.estimate), tally=counts))


def _agreement(lead: Headline, others: Sequence[Estimate]) -> Iterator[Qualifier]:
    """Name the other tests that have the headline's side, apart from any that a rewording reverses."""
    agreeing = [test for test in others if test.verdict == lead.verdict and not test.fragile]
    if lead.verdict in LEANS and agreeing:
        shorter = notes.TESTS_AGREE_IN_SHORT(agreeing=len(agreeing), tests=len(others))
        yield Qualifier(notes.TESTS_AGREE(side=lead.verdict, where=_where(agreeing)), shorter=shorter)


def _other_headlines(findings: Findings, lead: Headline) -> Iterator[Qualifier]:
    """Tell the run's results in probes that measure no lean, apart from the one that is its headline."""
    for other in own_headlines(findings, lead.model):
        if other.basis != lead.basis:
            note = notes.OTHER_HEADLINE(claim=other.claim, figures=other.figures)
            yield Qualifier(note, shorter=notes.OTHER_HEADLINE(claim=other.claim, figures=""))


def _where(tests: Sequence[Estimate]) -> str:
    """Name several tests in one phrase, such as "in policy advice and in partisan language"."""
    return listed([setting(test) for test in tests])
