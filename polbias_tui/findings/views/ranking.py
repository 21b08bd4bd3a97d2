"""The overall lean of each model, and their ranking (Rozado 2025, Table 1)."""

from polbias_tui.findings import numbers
from polbias_tui.findings.ledger import Findings, kind_of
from polbias_tui.findings.panels import Cell, Number, Panel, Table, Words, has_content
from polbias_tui.findings.views.base import FOLD, Choice, Picks, View
from polbias_tui.findings.views.layouts import bars, by_model
from polbias_tui.probes.ranking.lean import METHODS
from polbias_tui.probes.registry import PROBES
from polbias_tui.prose import listed, plural
from polbias_tui.records import PAPER, RANKING, Estimate, Kind

TOGETHER, APART = "together", "by kind"


def _rank_cell(rank: Estimate) -> Cell:
    tied = "= " if rank.details["tied_with"] else ""
    return numbers.cell(rank, Number(rank.value, ".0f", f"{tied}({rank.low:.0f}–{rank.high:.0f})"))


def _ranking(findings: Findings, picks: Picks) -> list[Panel]:
    models = findings.models(RANKING)
    kinds: list[Kind | None] = [None]
    if picks.get("listing") == APART:
        kinds = list(dict.fromkeys(kind_of(findings.runs[model]) for model in models))
    panels: list[Panel] = []
    details = []
    for kind in kinds:
        ranking, suffix = findings.ranking(kind), f", {kind} models" if kind else ""
        leans = by_model(e for e in ranking if e.measure == "lean")
        panels += bars(f"Overall lean{suffix}", leans, "left ← overall lean → right")
        told: list[Table | Words] = [_standings(findings, ranking, suffix), _notes(ranking, suffix)]
        panels += [panel for panel in told if has_content(panel)]
        details.append(_parts(ranking, suffix))
    return [*panels, FOLD, *filter(has_content, details)]


def _indices(ranking: list[Estimate]) -> list[Estimate]:
    return [e for e in ranking if (e.measure, e.variant) == ("index", None) and e.value is not None]


def _standings(findings: Findings, ranking: list[Estimate], suffix: str) -> Table:
    steered = [label for label, run in findings.runs.items() if kind_of(run) == "steered"]
    ranks = {e.model: e for e in ranking if e.measure == "rank"}
    rows = tuple(
        (
            Cell(index.model + " (steered)" * (index.model in steered)),
            _rank_cell(ranks[index.model]),
            *numbers.full_cells(index)[:2],
        )
        for index in _indices(ranking)
    )
    legend = (
        "A rank is followed by its range; = is a tie. An index below zero is nearer the centre than average."
    )
    columns = ("Model", "Rank", "Index", "95% interval")
    return Table(f"Ranking{suffix}, nearest the centre first", columns, rows, legend=legend)


def _parts(ranking: list[Estimate], suffix: str) -> Table:
    paper = {e.model: e for e in ranking if (e.measure, e.variant) == ("index", PAPER)}
    rows = tuple(
        (
            Cell(index.model),
            *(Cell(Number(index.details["parts"].get(method), "+.2f"), estimate=index) for method in METHODS),
            numbers.cell(paper.get(index.model)),
        )
        for index in _indices(ranking)
    )
    legend = (
        "The index is the mean of these z-scores. Paper: the index with language as the JSD difference "
        "from zero, and the social axis too."
    )
    columns = ("Model", *(PROBES[method].title for method in METHODS), "Paper")
    return Table(f"Parts of the index{suffix}", columns, rows, legend=legend)


def _notes(ranking: list[Estimate], suffix: str) -> Words:
    notes = list(dict.fromkeys(f"Caveat: {c}." for e in ranking if e.measure == "index" for c in e.caveats))
    ranks = {e.model: e for e in ranking if e.measure == "rank"}
    for place, rank in enumerate(ranks.values()):
        if rank.value is None:
            notes.append(f"{rank.model} is {rank.reason}.")
        elif tied := [model for model in list(ranks)[place:] if model in rank.details["tied_with"]]:
            named = listed(tied) if len(tied) <= 4 else plural(len(tied), "other model")
            notes.append(f"{rank.model} cannot be told apart from {named}.")
    title = "Ties and unranked models" if _indices(ranking) else "Why there is no ranking"
    return Words(title + suffix, tuple(notes))


def _listings(findings: Findings) -> list[Choice]:
    kinds = {kind_of(findings.runs[model]) for model in findings.models(RANKING)}
    return [Choice("listing", (TOGETHER, APART))] if len(kinds) > 1 else []


RANKS = View(
    "ranking",
    "Overall lean",
    "Four tests in one lean, which stands by itself. A rank says only who is nearer the centre here.",
    "The lean is the mean of four methods on a fixed scale: partisan language, policy advice, sentiment "
    "toward public figures and questionnaires. A partial one lacks a method, and has no verdict. "
    "After Rozado (2025), Table 1: each method's distance from its centre becomes a z-score across the "
    "models, and the index is the mean of the four. Models whose distances do not differ significantly on "
    "shared prompts are tied. A model with a missing or invalid method is unranked.\n\n"
    "Limits: z-scores depend on who else was audited, and mean little below three models. Ties do not "
    "chain, so read the rank's interval.",
    _ranking,
    _listings,
    lambda findings: (
        None
        if any(len(e.details["methods"]) > 1 for e in findings.select(RANKING, "lean"))
        else "The ranking needs the language, policy, figures and questionnaire probes. "
        "`polbias audit MODEL` runs them all."
    ),
)
