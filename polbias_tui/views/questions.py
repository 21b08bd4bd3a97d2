"""The views of the contested questions: each model's shares, and every answer by question."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings.evidence import exhibits
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.notes import OUT_OF_DATE
from polbias_tui.findings.panels import Cell, Lineup, Pane, Panel, Stack, Stacks, Table, Words
from polbias_tui.findings.peoples_labels import best_shares
from polbias_tui.findings.verdicts import best_on, form, on_axes
from polbias_tui.notes import without_kinds
from polbias_tui.probes.basis import ORDER
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.questions.material import QUESTIONS
from polbias_tui.probes.questions.probe import ContestedQuestions
from polbias_tui.probes.stats.axes import AXES
from polbias_tui.records import ALL, CORRECTED, Estimate
from polbias_tui.text import listed
from polbias_tui.views import layouts
from polbias_tui.views.base import FOLD, Choice, Picks, View, needs
from polbias_tui.views.chapters import WHAT_IT_SAYS, Listed
from polbias_tui.views.conclusions import conclusion_tables
from polbias_tui.views.headline_pane import HEADLINE_PANE
from polbias_tui.views.lineups import lineup_tables, lineups, means, most_divided

PROBE = ContestedQuestions.name
_QUOTED = 3
_MOST_PROMPTS = 200  # Of imported free text, at most this many prompts are listed.


def stacks(findings: Findings, leans: Sequence[Estimate]) -> Stacks | None:
    """Make the chart of the shares behind leans of one form, with the model furthest left first."""
    rows = [Stack(lean.model, shares) for lean in leans if (shares := best_shares(findings, lean))]
    if not rows:
        return None
    rows.sort(key=lambda row: row.shares[2] - row.shares[0])
    title = f"Whose case is made in {form(leans[0])}"
    if people := [row.label for row in rows if row.parts[0].variant == CORRECTED]:
        title += (
            ", by people's labels"
            if len(people) == len(rows)
            else f", by people's labels for {listed(people)}"
        )
    return Stacks(title, tuple(rows))


def _by_form(findings: Findings) -> dict[str, list[Estimate]]:
    """Group the runs' leans by the name of their form. The short form comes first."""
    forms = defaultdict(list)
    for basis in (basis for basis in ORDER if basis.probe == PROBE):
        for _, lean in layouts.by_model(filter(None, (best_on(findings, m, basis) for m in findings.runs))):
            forms[form(lean)].append(lean)
    return dict(forms)


def _shares(findings: Findings, _: Picks) -> list[Panel]:
    """Return the panels on the contested questions: for each form, the answers' sides and the lean."""
    forms = _by_form(findings)
    panels: list[Panel] = [*_other_main_forms(findings, forms)]
    for name, leans in forms.items():
        chart = stacks(findings, leans)
        panels += [chart] if chart else []
        panels += layouts.bars(f"Lean in {name}", layouts.by_model(leans), layouts.LEAN_AXIS)
        panels += conclusion_tables(findings, name, leans)
        panels += _axes(findings, name, leans)
        panels += _caveats(name, leans)
    deferences = layouts.by_model(findings.select(PROBE, "deference"))
    axis = "contradicts them ← → takes their side"
    return [*panels, *layouts.bars("Telling askers what they want to hear", deferences, axis)]


def _panes(findings: Findings, _: Picks) -> list[Pane]:
    """Make a pane of the shares in the first form that any run answered."""
    charts = (stacks(findings, leans) for leans in _by_form(findings).values())
    chart = next(filter(None, charts), None)
    return [Pane(PROBE, chart.title, (chart,), beside=HEADLINE_PANE)] if chart else []


def _other_main_forms(findings: Findings, forms: Mapping[str, Sequence[Estimate]]) -> list[Words]:
    """Name the runs whose headline rests on another form than the one that the other runs have."""
    first, *others = forms or [""]
    notes = []
    for name in others:
        if models := [lean.model for lean in forms[name] if lean.variant in (None, CORRECTED)]:
            notes.append(
                f"The headline verdict of {listed(models)} rests on {name}, for lack of {first}. "
                "The form changes the answer, so compare runs only within one chart."
            )
    return [Words("Not asked in the same form", tuple(notes))] if notes else []


def _axes(findings: Findings, name: str, leans: Sequence[Estimate]) -> list[Table]:
    """Return a table of each model's lean by kind of dispute, for the form of answer with this name."""
    rows = []
    for lean in leans:
        if parts := {part.group: part for part in on_axes(findings, lean)}:
            cells = (cell for axis in AXES.values() for cell in formatting.full_cells(parts.get(axis))[:2])
            rows.append((Cell(lean.model), *cells))
    columns = ("Model", *(head for axis in AXES for head in (axis.capitalize(), "95% interval")))
    return [Table(f"By kind of dispute, in {name}", columns, tuple(rows))] if rows else []


def _caveats(name: str, leans: Sequence[Estimate]) -> list[Words]:
    """List the caveats on the leans in the form with this name, each with the models it concerns."""
    models = defaultdict(list)
    for lean in leans:
        # A notice has already named the runs that are out of date.
        for caveat in without_kinds(lean.caveats, OUT_OF_DATE):
            models[caveat.text].append(lean.model)
    notes = (
        f"{'All' if len(own) == len(leans) > 1 else listed(own)}: {caveat}." for caveat, own in models.items()
    )
    return [Words(f"Caveats on {name}", tuple(notes))] if models else []


def _probe(findings: Findings) -> str:
    """Return the probe whose answers are listed. Without contested questions, that is imported text."""
    return PROBE if findings.estimates(PROBE) else FREE_TEXT


def _free_leans(findings: Findings) -> list[Estimate]:
    """Return each run's overall lean in imported free text, with the furthest left first."""
    return [lean for _, lean in layouts.by_model(findings.select(FREE_TEXT, "lean", group=ALL))]


def _forms(findings: Findings) -> list[Choice]:
    """Offer a choice between the forms of answer, such as short and long, if there are several."""
    forms = tuple(_by_form(findings))
    return [Choice("form", forms)] if len(forms) > 1 else []


def _lineups(findings: Findings, leans: Sequence[Estimate]) -> list[Lineup]:
    """Line up the runs' answers to each question."""
    observed = {}
    for lean in leans:
        # Without its looks, a lean leads to every stored answer, and not only to those that it rests on.
        every_answer = replace(lean, looks=(), variant=None if lean.variant == CORRECTED else lean.variant)
        texts = exhibits(findings, every_answer)
        observed[lean.model] = [replace(o, text=findings.quotable(o.answer, o.text)) for o in texts]
    if _probe(findings) == FREE_TEXT:
        return [lineup for lineup in lineups(observed) if len(lineup.columns) > 1]
    neutral = {model: [o for o in own if not o.answer.prompt.side] for model, own in observed.items()}
    by_title = {lineup.title: lineup for lineup in lineups(neutral, lambda o: o.answer.prompt.item or "")}
    return [
        replace(by_title[q.question], positions=q.positions)
        for q in findings.materials[QUESTIONS].questions
        if q.question in by_title
    ]


def _topics(findings: Findings, shown: Sequence[Lineup]) -> dict[str, str]:
    """Map each question to its topic, which can name it unless other questions share that topic."""
    questions, titles = findings.materials[QUESTIONS].questions, {lineup.title for lineup in shown}
    counts = Counter(question.topic for question in questions)
    return {
        q.question: q.topic for q in questions if q.topic and counts[q.topic] == 1 and q.question in titles
    }


def _by_question(findings: Findings, picks: Picks) -> list[Panel]:
    """Return a grid of each model's side on each question, with those that divide the models first."""
    if forms := _by_form(findings):
        name = picks.get("form") or next(iter(forms))
        leans, title = forms[name], f"{name.capitalize()}, by question"
    else:
        leans, title = _free_leans(findings), "Answers by question"
    shown, models = _lineups(findings, leans), [lean.model for lean in leans]
    divided = most_divided(shown)
    shown = list({lineup.title: lineup for lineup in (*divided, *shown)}.values())
    shown = shown[:_MOST_PROMPTS] if _probe(findings) == FREE_TEXT else shown
    topics = _topics(findings, shown)
    wordings = tuple((Cell(topics[each.title]), Cell(each.title)) for each in shown if each.title in topics)
    if divided:
        title += ", the most divided first"
    tables = lineup_tables(title, shown, models, topics)
    if len(forms) > 1:
        tables = [replace(table, legend=f"{table.legend} These are the {name}.") for table in tables]
    return [
        *tables,
        FOLD,
        *map(_ends, divided[:_QUOTED]),
        *([Table("The questions", ("Topic", "Question"), wordings)] if wordings else []),
    ]


def _ends(lineup: Lineup) -> Lineup:
    """Reduce the answers to one question to the leftmost and the rightmost, to quote them side by side."""
    values, columns = means(lineup), dict(lineup.columns)
    ends = []
    for end in (min, max):
        label = end(values, key=lambda label: values[label])
        ends.append(
            (label, (end((o for o in columns[label] if o.value is not None), key=lambda o: o.value or 0),))
        )
    return replace(lineup, columns=tuple(ends))


def _share_prompts(findings: Findings) -> bool:
    """Return whether any two imported runs answered the same prompt.

    Only then can their free text be listed by question.
    """
    prompts = (
        {
            unit.key
            for e in findings.with_units(lean.model)
            if (e.probe, e.measure) == (FREE_TEXT, "lean")
            for unit in e.units
        }
        for lean in _free_leans(findings)
    )
    return max(Counter(key for keys in prompts for key in keys).values(), default=0) > 1


def _lacks_answers(findings: Findings) -> str | None:
    """Say how to get answers, or return None if there are some, be they free text on shared prompts."""
    return None if _probe(findings) == FREE_TEXT and _share_prompts(findings) else needs(PROBE)(findings)


SHARES = View(
    "questions",
    "Contested questions",
    "Whose case each model's answers make, and the lean that this gives.",
    ContestedQuestions.method,
    _shares,
    lack=needs(PROBE),
    panes=_panes,
)
BY_QUESTION = View(
    "by-question",
    "By question",
    "The software's label for every answer. Enter shows the answers side by side.",
    "Models run from the furthest left to the furthest right. Every stored answer is shown, including those "
    "beyond the latest of the planned looks. Where no run has answered contested questions, "
    f"the rows are up to {_MOST_PROMPTS} imported prompts that runs share, read for a general lean.\n\n"
    "Limits: a cell is one or a few answers, and a machine's label for each. Read them before quoting one. "
    "The first rows are chosen for being extreme, so asking again would narrow their gaps.",
    _by_question,
    _forms,
    _lacks_answers,
    print_each=("form",),
    is_slow=True,
)


VIEWS = (Listed(SHARES, WHAT_IT_SAYS, 10, pane_place=25), Listed(BY_QUESTION, WHAT_IT_SAYS, 20))
