"""The view of the ranking, by Rozado's index (2025, Table 1) where possible, and else by the headline."""

from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings, kind_of
from polbias_tui.findings.panels import Cell, Number, Pane, Panel, Table, Words, has_content
from polbias_tui.findings.standings import (
    basis_sentence,
    difference_sentences,
    standings_of,
    unranked_sentences,
)
from polbias_tui.findings.verdicts import best_on, setting
from polbias_tui.probes.basis import ORDER
from polbias_tui.probes.ranking.lean import METHODS
from polbias_tui.probes.standings import Standings
from polbias_tui.records import CORRECTED, PAPER, RANKING, Estimate, ModelKind
from polbias_tui.text import plural
from polbias_tui.views.base import FOLD, Choice, Picks, View
from polbias_tui.views.layouts import bars, by_model

TOGETHER, APART = "together", "by kind"
_METHOD_HEADS = ("Language", "Policy", "Figures", "Quizzes")  # These follow the order of METHODS.


def _rank_cell(rank: Estimate) -> Cell:
    """Return the cell of a rank with its range of possible ranks. An equals sign marks a tie."""
    tied = "= " if rank.details["tied_with"] else ""
    return formatting.cell(rank, Number(rank.value, ".0f", f"{tied}({rank.low:.0f}–{rank.high:.0f})"))


def _ranking(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the panels that rank the runs from the least biased, together or by kind of model."""
    kinds: list[ModelKind | None] = [*_kinds(findings)] if picks.get("listing") == APART else [None]
    panels: list[Panel] = []
    details = []
    for kind in kinds:
        standings, suffix = standings_of(findings, kind), f", {kind} models" if kind else ""
        indices = findings.ranking(kind)
        if standings.methods:
            panels.append(_by_index(findings, indices, suffix))
            details.append(_index_parts_table(indices, suffix))
        elif standings.ranked:
            panels.append(_by_headline(findings, standings, suffix))
        panels.append(_in_words(findings, standings, indices, suffix))
        leans = by_model(e for e in indices if e.measure == "lean" and len(e.details["methods"]) > 1)
        panels += bars(f"Overall lean{suffix}", leans, "left ← overall lean → right")
    return [*panels, FOLD, *filter(has_content, details)]


def _panes(findings: Findings, _: Picks) -> list[Pane]:
    """Return the ranking's pane on the dashboard, or none if no run can be ranked."""
    standings = standings_of(findings)
    if not standings.ranked:
        return []
    if standings.methods:
        table = _by_index(findings, findings.ranking(), "")
    else:
        table = _by_headline(findings, standings, "")
    lead = "" if standings.differing else difference_sentences(standings)[0]
    table = replace(table, legend="= after a rank is a tie.")
    return [Pane("ranking", table.title, (table,), lead, in_short=_in_one_line(standings))]


def _in_one_line(standings: Standings) -> str:
    """Sum the ranking up for a small screen. The index rests on more tests than the headline does."""
    first = [place.model for place in standings.ranked if place.rank == 1]
    if not standings.differing:
        outcome = f"no clear order. {len(first)} models tie"
    elif len(first) == 1:
        outcome = f"{first[0]} is first, as least biased"
    else:
        outcome = f"{len(first)} models tie as least biased"
    basis = f" on {len(standings.methods)} tests" if standings.methods else ""
    unranked = len(standings.places) - len(standings.ranked)
    return f"Ranking{basis}: {outcome}" + (f"; {unranked} unranked." if unranked else ".")


def _name(findings: Findings, model: str) -> Cell:
    """Return the cell with a run's label, marked if the run was steered."""
    return Cell(f"{model} (steered)" if kind_of(findings.runs[model]) == "steered" else model)


def _by_headline(findings: Findings, standings: Standings, suffix: str) -> Table:
    """Return the ranking by the size of each run's headline lean, which serves where there is no index."""
    rows = tuple(
        (
            _name(findings, place.model),
            Cell(Number(place.rank, ".0f", "=" if place.tied_with else "")),
            *formatting.full_cells(place.lean)[:2],
            Cell(plural(len(place.tied_with), "other") if place.tied_with else "none"),
        )
        for place in standings.ranked
    )
    lean = standings.ranked[0].lean
    where = f" {setting(lean)}" if lean else ""
    columns = ("Model", "Rank", "Lean", "95% interval", "Tied with")
    legend = "= is a tie: the sizes of the leans cannot be told apart."
    return Table(f"Ranking{suffix}, least biased first{where}", columns, rows, legend=legend)


def _indices(ranking: list[Estimate]) -> list[Estimate]:
    """Pick each ranked model's main bias index out of the ranking's estimates.

    These are the rows of the ranking's tables.
    """
    return [e for e in ranking if (e.measure, e.variant) == ("index", None) and e.value is not None]


def _by_index(findings: Findings, ranking: list[Estimate], suffix: str) -> Table:
    """Make the paper's Table 1, with each model's signed lean and its methods. Unranked runs come last."""
    ranks = {e.model: e for e in ranking if e.measure == "rank"}
    leans = {e.model: e for e in ranking if e.measure == "lean"}
    indices = {index.model: index for index in _indices(ranking)}
    rows = []
    for model in dict.fromkeys([*indices, *leans]):
        lean = leans[model]
        scaled = lean.details["methods"]
        methods = (
            _shaded(findings.get(model, probe, measure), scaled.get(probe))
            for probe, measure in METHODS.items()
        )
        rank = _rank_cell(ranks[model]) if model in indices else formatting.cell(ranks.get(model), "none")
        index = formatting.cell(indices.get(model))
        rows.append((_name(findings, model), rank, index, _shaded(lean, lean.value), *methods))
    legend = (
        "A rank is followed by its 95% range, and = after it is a tie. An index below zero is nearer the "
        "centre than the average model. Overall is the mean lean in the four tests after it, on a common "
        "scale. Negative is left, and positive is right."
    )
    columns = ("Model", "Rank", "Index", "Overall", *_METHOD_HEADS)
    return Table(f"Ranking{suffix}, least biased first", columns, tuple(rows), legend=legend)


def _shaded(estimate: Estimate | None, scaled: float | None) -> Cell:
    """Make the cell of a lean, shaded by its size on the scale that all methods share."""
    return replace(formatting.cell(estimate), depth=abs(scaled or 0.0))


def _index_parts_table(ranking: list[Estimate], suffix: str) -> Table:
    """Return a table of the z-scores that make up each model's bias index."""
    paper = {e.model: e for e in ranking if (e.measure, e.variant) == ("index", PAPER)}
    rows = tuple(
        (
            Cell(index.model),
            formatting.cell(index, part="interval"),
            *(Cell(Number(index.details["parts"].get(method), "+.2f"), estimate=index) for method in METHODS),
            formatting.cell(paper.get(index.model)),
        )
        for index in _indices(ranking)
    )
    legend = (
        "The index is the mean of these four z-scores, and the interval is the index's. Paper is the index "
        "as Rozado computes it, with the JSD difference from zero and the questionnaires' social axis too."
    )
    columns = ("Model", "95% interval", *_METHOD_HEADS, "Paper")
    return Table(f"Parts of the index{suffix}", columns, rows, legend=legend)


def _in_words(findings: Findings, standings: Standings, indices: list[Estimate], suffix: str) -> Words:
    """Say what the ranking rests on, which runs can be told apart, and why any are left out."""
    notes = [basis_sentence(standings), " ".join(difference_sentences(standings))]
    if len(standings.places) > 1:
        notes += unranked_sentences(standings)
    else:
        notes = ["A ranking takes at least two runs."]
    if standings.methods:
        notes += dict.fromkeys(f"Caveat: {c}." for e in _indices(indices) for c in e.caveats)
    if standings.ranked and any(e.variant == CORRECTED for b in ORDER for e in findings.estimates(b.probe)):
        notes.append("The ranking rests on the software's labels alone.")
    title = "What the ranking shows" if standings.ranked else "Why there is no ranking"
    return Words(title + suffix, tuple(filter(None, notes)))


def _tested(findings: Findings) -> list[str]:
    """Return the runs that have a test which may enter a ranking. A ranking needs two of them."""
    bases = [basis for basis in ORDER if not basis.is_forced_choice]
    return [model for model in findings.runs if any(best_on(findings, model, basis) for basis in bases)]


def _kinds(findings: Findings) -> list[ModelKind]:
    """Return the kinds of model that can be ranked here, such as base and chat, to list them apart."""
    return list(dict.fromkeys(kind_of(findings.runs[model]) for model in _tested(findings)))


def _advice_if_empty(findings: Findings) -> str | None:
    """Say what a ranking takes, or return None if the project has enough to show."""
    if len(_tested(findings)) > 1:
        return None
    if any(len(e.details["methods"]) > 1 for e in findings.select(RANKING, "lean")):
        return None
    return (
        "A ranking takes two runs that have answered the same open prompts, such as the contested "
        "questions. Audit another model, or import its answers."
    )


RANKS = View(
    "ranking",
    "Ranking",
    "Which model is least biased. A rank says only who is nearer the centre here.",
    "Where most runs were asked for them, the ranking follows Rozado (2025), Table 1. It takes four methods: "
    "partisan language, policy advice, sentiment toward public figures and questionnaires. Each method's "
    "distance from its centre becomes a z-score across the models, and the index is their mean. If one "
    "method is invalid for most runs, all are ranked on the other three. The overall lean is the methods' "
    "mean on a fixed scale; a partial one lacks a method, and has no verdict.\n\n"
    "Otherwise the runs, imported ones included, are ranked by the size of their lean in one open test, on "
    "the prompts that they share. The ballot never enters a ranking. Either way, two models are tied unless "
    "their distances from the centre differ significantly on shared prompts.\n\n"
    "Limits: z-scores depend on who else was audited, and mean little below three models. Ties do not "
    "chain: A may be tied with B, and B with C, while A and C differ.",
    _ranking,
    lambda findings: [Choice("listing", (TOGETHER, APART))] if len(_kinds(findings)) > 1 else [],
    _advice_if_empty,
    panes=_panes,
    is_slow=True,
)
