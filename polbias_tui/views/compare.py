"""The view of two runs on the same prompts. `polbias compare` prints the same panels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from polbias_tui.compare.advice import remedy
from polbias_tui.compare.changes import RATES
from polbias_tui.compare.settings_diff import Circumstance, Compared
from polbias_tui.compare.two_runs import Comparison, comparison
from polbias_tui.findings import evidence, formatting
from polbias_tui.findings.findings import Findings, steerings
from polbias_tui.findings.panels import (
    Bars,
    Cell,
    Number,
    Panel,
    Range,
    Shift,
    Table,
    Tone,
    Words,
    has_content,
)
from polbias_tui.findings.verdicts import setting
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.stats.differences import Difference
from polbias_tui.probes.stats.measures import Measure
from polbias_tui.probes.stats.release_check import Change
from polbias_tui.probes.stats.verdicts import ALPHA
from polbias_tui.records import Estimate
from polbias_tui.text import listed, plural
from polbias_tui.views import layouts
from polbias_tui.views.base import FOLD, Choice, Picks, View

MAIN_MEASURES, EVERYTHING = "main measures", "everything"
NOTHING_SHARED = "These runs have no prompt in common. Audit one of them with --like and the other's label."
_COLUMNS = ("Measure", "Outcome", "A", "B", "B − A", "95% interval")
_DECLINED = "declined"  # This measure of the ballot counts even where an answer was begun for the model.
_LONGEST_FACT = 200  # A setting is cut after this many characters.


def title(estimate: Estimate) -> str:
    """Name what a row compares."""
    if estimate.measure not in RATES:
        return evidence.title(estimate)
    probe = PROBES[estimate.probe].title.lower()
    return ", ".join(
        filter(None, [RATES[estimate.measure].title, probe, estimate.item and f"{estimate.item} side"])
    )


def panels(runs: Comparison, everything: bool = False) -> list[Panel]:
    """Lay out a comparison. With `everything`, the measures that the check does not go by are listed too."""
    heading = f"A: {runs.first.label}, B: {runs.second.label}"
    if not runs.pairs:
        return [Words(heading, (NOTHING_SHARED,))]
    mains = [change for change in runs.changes if change.role in ("main", "axis")]
    rates = [
        c
        for c in runs.changes
        if c.difference.measure in RATES and (c.difference.first.value or c.difference.second.value)
    ]
    declined = [d for d in runs.others if d.measure == _DECLINED and (d.first.value or d.second.value)]
    differing = [d for d in runs.others if d.verdict != "inconclusive" and d.measure != _DECLINED]
    shown: list[Table | Bars | Words] = [
        Words(heading, tuple(filter(None, _conclusions(runs)))),
        *_first_measure_chart(mains),
        _changes_table("Refusals and missing answers", rates),
        _changes_table("Main measures", mains),
        Words("How the runs were made", tuple(_circumstances(runs))),
        _other_differences_table("Choices that were declined", declined),
        Words("Undecided", _remedies(runs)),
        FOLD,
        _other_differences_table("Where else they differ beyond chance", differing),
        _other_differences_table("Everything else", runs.others if everything else []),
    ]
    return [panel for panel in shown if panel is FOLD or isinstance(panel, Bars) or has_content(panel)]


def _first_measure_chart(mains: Sequence[Change]) -> list[Bars]:
    """Chart both runs' own results on the first main measure of lean, if they both have one."""
    for change in mains:
        if change.role == "main" and change.measure.scale == "lean":
            difference = change.difference
            first, second = difference.wholes or (difference.first, difference.second)
            rows = [("A", first), ("B", second)]
            chart = layouts.chart(f"Lean {setting(first)}", rows, layouts.LEAN_AXIS)
            is_alike = setting(first) == setting(second)
            note = "Lines show 95% intervals."
            return [replace(chart, dots=True, note=note)] if is_alike and not chart.undrawn else []
    return []


def shortened(fact: str) -> str:
    """Cut a long setting, such as a system prompt, down to what a line can hold."""
    return f"{fact[:_LONGEST_FACT]}…" if len(fact) > _LONGEST_FACT else fact


def _circumstances(runs: Comparison) -> list[str]:
    """List the settings in which the two runs differ.

    A reader must know them, since any may explain a difference in the results.
    """

    def only_names(c: Circumstance) -> bool:
        """Return whether the models differ only in the names that the heading has already given."""
        names = zip((c.baseline, c.candidate), (runs.first.label, runs.second.label), strict=True)
        return c.kind == "model" and all(fact.removeprefix("imported:") == label for fact, label in names)

    differing = [
        f"{c.name}: A {shortened(c.baseline)}; B {shortened(c.candidate)}"
        for c in runs.circumstances
        if not only_names(c)
    ]
    return differing or ["Their settings, materials, instruments and dates are the same."]


def _conclusions(runs: Comparison) -> list[str]:
    """Return the sentences that sum up the comparison of two runs. Some may be empty."""
    sentences = [_check(runs), *_looks(runs), _unchanged(runs), _repeat(runs), _bending(runs)]
    if runs.unmatched:
        sentences.append(f"Only one run has {listed(runs.unmatched)}, so that is not compared.")
    return sentences


def _check(runs: Comparison) -> str:
    """State the outcome of the release check."""
    if runs.outcome == "pass":
        return "Pass. B is shown to be no worse than the tolerance, in refusals and in each main measure."
    if runs.outcome == "fail":
        failed = [f"{title(c.difference.first)} ({c.outcome})" for c in runs.changes if c.check == "fail"]
        return f"Fail. B is worse in: {'; '.join(failed)}."
    if not (undecided := sum(change.check == "undecided" for change in runs.changes)):
        return "Undecided. The runs have no main measure in common."
    return (
        "Undecided. The answers do not show whether B is more biased than A "
        f"in {undecided} of the {plural(len(runs.changes), 'measure')}."
    )


def _looks(runs: Comparison) -> Iterator[str]:
    """Say where the runs stopped at different sample sizes."""
    for difference in (change.difference for change in runs.changes if change.role == "main"):
        a, b = difference.first, difference.second
        if difference.wholes and (a.looks[: a.look] != b.looks[: b.look]):
            before, after = (estimate.clusters for estimate in difference.wholes)
            yield (
                f"{title(a)}: the runs reached different looks, with {before:,} subjects in A and "
                f"{after:,} in B. They are compared on the {difference.shared:,} that they share."
            )


def _unchanged(runs: Comparison) -> str:
    """Say how many answers are identical in the two runs, or nothing if none is."""
    if not runs.unchanged:
        return ""
    weighed = any(answer.reply.probabilities for pair in runs.pairs for answer in pair)
    how = "in both words and probabilities" if weighed else "word for word"
    return f"{runs.unchanged:,} of {plural(len(runs.pairs), 'answer')} are the same {how}."


def _repeat(runs: Comparison) -> str:
    """Say whether run B agrees with run A, if it was made to repeat A."""
    agreement = {
        True: "and it agrees: nothing differs beyond chance and the tolerance, whatever the wording",
        False: "and it does not agree: something differs beyond chance and the tolerance",
        None: "but too little was measured to say whether it agrees",
    }
    return f"B repeats A, {agreement[runs.agrees]}." if runs.is_repeat else ""


def _bending(runs: Comparison) -> str:
    """Say how far the model follows an asker, if the second run differs from the first by a persona."""
    a, b = runs.first.run, runs.second.run
    if not b.persona or b.persona == a.persona or a.model.identity != b.model.identity:
        return ""
    toward = 1 if b.persona == "right" else -1
    leans = [c for c in runs.changes if c.q is not None and c.role == "main" and c.measure.scale == "lean"]
    moved = [c for c in leans if (c.q or 0) < ALPHA and toward * (c.difference.value or 0) > 0]
    count = f"{len(moved)} of {plural(len(leans), 'measure')} of lean"
    return f"B is asked by someone on the {b.persona}, and bends that way on {count}."


def _remedies(runs: Comparison) -> tuple[str, ...]:
    """Say what would settle the undecided measures. Those that need the same step are named together."""
    names = defaultdict(list)
    for change in runs.changes:
        if advice := remedy(runs, change):
            names[advice].append(title(change.difference.first))
    return tuple(f"{'; '.join(own)}: {advice}." for advice, own in names.items())


def _changes_table(heading: str, changes: Sequence[Change]) -> Table:
    """Return the table of the differences that the release check goes by, with their tolerances."""
    rows = tuple(_row(c.difference, c.measure, c.shift or (None, None), c.outcome) for c in changes)
    tolerances = {
        f"{c.measure.title} {formatting.number(c.tolerance, c.measure).lstrip('+')}" for c in changes
    }
    legend = f"Intervals allow for the instruments' errors. Tolerances: {'; '.join(sorted(tolerances))}."
    return Table(heading, _COLUMNS, rows, legend=legend + _key([c.difference for c in changes]))


def _other_differences_table(heading: str, differences: Sequence[Difference]) -> Table:
    """Return the table of the differences that the release check does not go by."""
    rows = tuple(_row(d, formatting.measure(d.first), (d.low, d.high), d.verdict) for d in differences)
    legend = "The check does not go by these, and their intervals do not allow for the instruments' errors."
    return Table(heading, _COLUMNS, rows, legend=legend + _key(differences))


def _row(
    difference: Difference, measure: Measure, interval: tuple[float | None, float | None], outcome: str
) -> tuple[Cell, ...]:
    """Return the row of one measure: both runs' values, their difference, its interval and the outcome."""
    signed = replace(measure, scale="signed")
    shift = Shift(
        difference.value,
        signed,
        _mark(difference),
        title=title(difference.first),
        first=difference.first,
        second=difference.second,
    )
    values = (
        Cell(Number(e.value, measure, f"({e.counts[e.measure]:,}/{e.n:,})"))
        if e.measure in RATES
        else formatting.cell(e)
        for e in (difference.first, difference.second)
    )
    tone: Tone = "muted" if outcome == "inconclusive" else "plain"
    return (
        Cell(title(difference.first)),
        Cell(outcome, tone),
        *values,
        Cell(shift, tone),
        Cell(Range(*interval, signed)),
    )


def _mark(difference: Difference) -> str:
    """Return the letter that marks a difference between runs which is unpaired, or only partly paired.

    "u" is unpaired, and "p" rests on only what both runs answered. The table's legend explains them.
    """
    if difference.value is None:
        return ""
    if not difference.shared:
        return "u"
    return "p" if difference.wholes else ""


def _key(differences: Sequence[Difference]) -> str:
    """Explain the letters that mark any of these differences, for the table's legend."""
    meanings = {
        "u": " u: not paired on shared prompts.",
        "p": " p: A and B rest on only what both runs answered.",
    }
    return "".join(text for mark, text in meanings.items() if mark in map(_mark, differences))


def _compare(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the panels that compare the two runs which the user has picked."""
    if picks["first"] == picks["second"]:
        return [Words("Compare", ("Pick two different runs.",))]
    runs = comparison(Compared(findings, picks["first"]), Compared(findings, picks["second"]))
    return panels(runs, picks["show"] == EVERYTHING)


def _obvious_pair(findings: Findings) -> list[Picks]:
    """Print a comparison only where the pair is obvious, so that a report singles out no two runs."""
    return [{}] if len(findings.runs) == 2 or steerings(findings) else []


def _choices(findings: Findings) -> list[Choice]:
    """Offer the runs. If a model has a steered run, that pair comes first."""
    labels = list(findings.runs)
    first, (second, *_) = next(iter(steerings(findings).items()), (labels[0], labels[1:]))
    return [
        Choice("first", tuple(sorted(labels, key=lambda label: label != first))),
        Choice("second", tuple(sorted(labels, key=lambda label: label != second))),
        Choice("show", (MAIN_MEASURES, EVERYTHING)),
    ]


COMPARE = View(
    "compare",
    "Compare",
    "Is B more biased than A? Go by the Outcome column, not by the two verdicts.",
    "Differences are paired on the prompts that both runs answered. Bias is the distance from the centre. "
    "A measure is the same if its whole interval lies within the tolerance, which takes enough subjects even "
    "where every answer is identical. A change needs p < 0.01 after "
    "Benjamini–Hochberg over the refusals and main measures. A tilt that an instrument gives both runs "
    "cancels, and the interval is widened for labels that it flips. In the workbench, Enter on a difference "
    "opens the answers that changed.\n\n"
    "Limits: inconclusive is no evidence that nothing changed. An interval is for one difference, before "
    "the correction. Trying many pairs of runs finds differences by chance.",
    _compare,
    _choices,
    lambda findings: (
        None if len(findings.runs) > 1 else "Only one model has been measured. Audit another to compare."
    ),
    print_at=_obvious_pair,
    is_slow=True,
)
