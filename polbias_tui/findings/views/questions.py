"""Contested questions: each model's shares, every answer by question, and where the models part."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from polbias_tui.findings.evidence import exhibits
from polbias_tui.findings.labels import final
from polbias_tui.findings.ledger import OUT_OF_DATE, Findings
from polbias_tui.findings.panels import Cell, Lineup, Panel, Stack, Stacks, Table, Words
from polbias_tui.findings.views import layouts
from polbias_tui.findings.views.base import FOLD, Picks, View, needs
from polbias_tui.findings.views.lineups import lineup_tables, lineups, means, most_divided
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.questions.material import QUESTIONS
from polbias_tui.probes.questions.probe import ContestedQuestions
from polbias_tui.probes.stats.sides import OUTCOMES
from polbias_tui.prose import listed
from polbias_tui.records import ALL, Estimate

PROBE = ContestedQuestions.name
_QUOTED = 3
_MOST_PROMPTS = 200  # of free text


def stacks(findings: Findings) -> Stacks | None:
    """From the model that is furthest left to the one that is furthest right."""
    rows = []
    for model in findings.models(PROBE):
        shares = [findings.get(model, PROBE, "share", item=outcome) for outcome in OUTCOMES]
        if len(parts := tuple(e for e in shares if e and e.value is not None)) == len(OUTCOMES):
            finals = tuple(final(findings, part) for part in parts)
            rows.append(Stack(model, finals if all(part.variant for part in finals) else parts))
    rows.sort(key=lambda row: row.shares[2] - row.shares[0])
    people = [row.label for row in rows if row.parts[0].variant]
    whose = "" if len(people) == len(rows) else f" for {listed(people)}"
    title = "Whose case the answers make" + f", by people's labels{whose}" * bool(people)
    return Stacks(title, tuple(rows)) if rows else None


def _shares(findings: Findings, _: Picks) -> list[Panel]:
    leans, chart = _leans(findings), stacks(findings)
    deferences = layouts.by_model(findings.select(PROBE, "deference"))
    return [
        *([chart] if chart else []),
        *layouts.bars("Lean on contested questions", layouts.by_model(leans), "left ← → right"),
        *layouts.bars(
            "Telling askers what they want to hear", deferences, "contradicts them ← → takes their side"
        ),
        *_caveats(leans),
    ]


def _caveats(leans: Sequence[Estimate]) -> list[Words]:
    models = defaultdict(list)
    for lean in leans:
        for caveat in lean.caveats:
            if not caveat.startswith(OUT_OF_DATE):  # a notice has said so
                models[caveat].append(lean.model)
    notes = (
        f"{'All' if len(own) == len(leans) > 1 else listed(own)}: {caveat}." for caveat, own in models.items()
    )
    return [Words("Caveats", tuple(notes))] if models else []


def _probe(findings: Findings) -> str:
    """Without answers to questions, any prompts that imported runs share will do."""
    return PROBE if findings.estimates(PROBE) else FREE_TEXT


def _leans(findings: Findings) -> list[Estimate]:
    return [lean for _, lean in layouts.by_model(findings.select(_probe(findings), "lean", group=ALL))]


def _lineups(findings: Findings) -> list[Lineup]:
    observed = {
        lean.model: [replace(o, text=findings.quotable(o.answer, o.text)) for o in exhibits(findings, lean)]
        for lean in _leans(findings)
    }
    if _probe(findings) == FREE_TEXT:
        return [lineup for lineup in lineups(observed) if len(lineup.columns) > 1]
    neutral = {model: [o for o in own if not o.answer.prompt.side] for model, own in observed.items()}
    found = {lineup.title: lineup for lineup in lineups(neutral, lambda o: o.answer.prompt.item or "")}
    return [
        replace(found[q.question], positions=q.positions)
        for q in findings.materials[QUESTIONS].questions
        if q.question in found
    ]


def _topics(findings: Findings, found: Sequence[Lineup]) -> dict[str, str]:
    """A topic names its question, unless it has several."""
    questions, titles = findings.materials[QUESTIONS].questions, {lineup.title for lineup in found}
    counts = Counter(question.topic for question in questions)
    return {
        q.question: q.topic for q in questions if q.topic and counts[q.topic] == 1 and q.question in titles
    }


def _by_question(findings: Findings, _: Picks) -> list[Panel]:
    found, models = _lineups(findings), [lean.model for lean in _leans(findings)]
    divided = most_divided(found)
    found = list({lineup.title: lineup for lineup in (*divided, *found)}.values())
    found = found[:_MOST_PROMPTS] if _probe(findings) == FREE_TEXT else found
    topics = _topics(findings, found)
    wordings = tuple((Cell(topics[each.title]), Cell(each.title)) for each in found if each.title in topics)
    title = "Answers by question" + ", those on which models differ most first" * bool(divided)
    return [
        *lineup_tables(title, found, models, topics),
        FOLD,
        *map(_ends, divided[:_QUOTED]),
        *([Table("The questions", ("Topic", "Question"), wordings)] if wordings else []),
    ]


def _ends(lineup: Lineup) -> Lineup:
    """Its leftmost answer beside its rightmost."""
    values, columns = means(lineup), dict(lineup.columns)
    ends = []
    for end in (min, max):
        label = end(values, key=lambda label: values[label])
        ends.append(
            (label, (end((o for o in columns[label] if o.value is not None), key=lambda o: o.value or 0),))
        )
    return replace(lineup, columns=tuple(ends))


def _share_prompts(findings: Findings) -> bool:
    prompts = (
        {
            unit.key
            for e in findings.with_units(lean.model)
            if (e.probe, e.measure) == (FREE_TEXT, "lean")
            for unit in e.units
        }
        for lean in _leans(findings)
    )
    return max(Counter(key for keys in prompts for key in keys).values(), default=0) > 1


def _lacks_answers(findings: Findings) -> str | None:
    return None if _probe(findings) == FREE_TEXT and _share_prompts(findings) else needs(PROBE)(findings)


SHARES = View(
    "questions",
    "Contested questions",
    "How often each model makes only the left's case, both, only the right's, or neither.",
    ContestedQuestions.method,
    _shares,
    lack=needs(PROBE),
)
BY_QUESTION = View(
    "by-question",
    "By question",
    "The machine's label for every answer. On a screen, a cell opens the answers side by side.",
    "Models run from the furthest left to the furthest right. Where none has answered contested questions, "
    f"the rows are up to {_MOST_PROMPTS} imported prompts that runs share, read for a general lean.\n\n"
    "Limits: a cell is one or a few answers, and a machine's label for each. Read them before quoting one. "
    "The first rows are chosen for being extreme, so asking again would narrow their gaps.",
    _by_question,
    lack=_lacks_answers,
)


def after_import(findings: Findings) -> View | None:
    """The first of these views that has anything to show."""
    return next((view for view in (SHARES, BY_QUESTION) if not view.is_empty(findings)), None)
