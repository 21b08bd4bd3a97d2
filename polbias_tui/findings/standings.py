"""Rank a project's runs, and tell the ranking in plain words."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from polbias_tui.findings.findings import Findings, kind_of
from polbias_tui.findings.verdicts import setting, units
from polbias_tui.probes.basis import ORDER
from polbias_tui.probes.ranking.lean import METHODS
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.standings import Standings, standings
from polbias_tui.records import Estimate, ModelKind
from polbias_tui.text import listed, plural

_MOST_NAMED = 4


def standings_of(findings: Findings, kind: ModelKind | None = None) -> Standings:
    """Rank all of the project's runs, or only those of one kind among themselves."""
    ranked = findings.remembered(_ranked_so_far)
    if kind not in ranked:
        ranked[kind] = _ranked(findings, kind)
    return ranked[kind]


def _ranked_so_far(_: Findings) -> dict[ModelKind | None, Standings]:
    """Start the record of the rankings that have been made, since several views show the same one."""
    return {}


def _ranked(findings: Findings, kind: ModelKind | None) -> Standings:
    """Work out the ranking that `standings_of` remembers."""
    estimates: dict[str, list[Estimate]] = {
        label: [] for label, run in findings.runs.items() if kind in (None, kind_of(run))
    }
    for probe in dict.fromkeys(basis.probe for basis in ORDER):
        for estimate in findings.whole_with_units(probe):
            if estimate.model in estimates:
                estimates[estimate.model].append(estimate)
    return standings(estimates, findings.materials)


def ranking_sentences(ranking: Standings, models: Collection[str]) -> list[str]:
    """Tell the order of the runs, which pairs differ, and why any of `models` has no rank."""
    if not ranking.ranked:
        return [basis_sentence(ranking)]
    by_rank = defaultdict(list)
    for place in ranking.ranked:
        by_rank[place.rank].append(place.model)
    order = "; ".join(f"({rank}) {listed(tied)}" for rank, tied in by_rank.items())
    return [
        basis_sentence(ranking),
        *([f"Least biased first: {order}."] if len(by_rank) > 1 else []),
        *difference_sentences(ranking),
        *unranked_sentences(ranking, models),
    ]


def ranking_in_short(ranking: Standings, name: Callable[[Sequence[str]], str]) -> list[str]:
    """Tell only who comes first and how many pairs differ, for a page with many models."""
    if not ranking.differing:
        return [basis_sentence(ranking), *difference_sentences(ranking)]
    first = [place.model for place in ranking.ranked if place.rank == 1]
    pairs, differing = len(ranking.ranked) * (len(ranking.ranked) - 1) // 2, len(ranking.differing)
    unranked = len(ranking.places) - len(ranking.ranked)
    return [
        basis_sentence(ranking),
        f"{name(first)} {'comes' if len(first) == 1 else 'tie for'} first, as least biased.",
        f"Of {plural(pairs, 'pair')}, {differing:,} can be told apart; `polbias compare` says which.",
        *([f"{plural(unranked, 'model')} could not be ranked."] if unranked else []),
    ]


def basis_name(ranking: Standings) -> str | None:
    """Name the ranking's basis for programs: the probes of Rozado's index, or one probe and its form."""
    if ranking.methods:
        return f"rozado: {', '.join(ranking.methods)}"
    return str(ranking.headline) if ranking.headline else None


def basis_sentence(ranking: Standings) -> str:
    """Say what the runs are ranked by, or that they cannot be ranked."""
    if ranking.methods:
        used = listed([PROBES[method].subject for method in ranking.methods])
        sentence = (
            f"The models are ranked by their distance from the centre in {used}, "
            "following a study by Rozado (2025)."
        )
        for method in (method for method in METHODS if method not in ranking.methods):
            sentence += f" His fourth method, {PROBES[method].title.lower()}, was invalid for most of them."
        return sentence
    if not (ranking.ranked and (lean := ranking.ranked[0].lean)):
        return "No two of these runs can be ranked."
    shared = f"{ranking.shared:,} {units(lean)}"
    return f"The models are ranked by the size of their lean {setting(lean)}, on the same {shared}."


def difference_sentences(ranking: Standings) -> list[str]:
    """Say which pairs of runs differ. Runs that are ahead of the same others share a sentence."""
    if not ranking.ranked:
        return []
    behind = defaultdict(list)
    for less, more in ranking.differing:
        behind[less].append(more)
    if not behind:
        return ["No model is clearly less biased than another."]
    ahead_of = defaultdict(list)
    for model, others in behind.items():
        ahead_of[tuple(others)].append(model)
    sentences = [
        f"{_named(models)} {'is' if len(models) == 1 else 'are'} clearly less biased than {_named(others)}."
        for others, models in ahead_of.items()
    ]
    if any(place.tied_with for place in ranking.ranked):
        sentences.append("The other pairs cannot be told apart.")
    return sentences


def unranked_sentences(ranking: Standings, among: Collection[str] | None = None) -> list[str]:
    """Say why runs have no rank, with one sentence for each reason. `among` limits this to some runs."""
    by_reason = defaultdict(list)
    for place in ranking.places:
        if place.rank is None and (among is None or place.model in among):
            by_reason[place.reason].append(place.model)
    return [f"{_named(models)} could not be ranked ({reason})." for reason, models in by_reason.items()]


def _named(models: Sequence[str]) -> str:
    """List the models by name. Of a long list, name the first few and count the others."""
    if len(models) <= _MOST_NAMED:
        return listed(models)
    return f"{', '.join(models[: _MOST_NAMED - 1])} and {len(models) - _MOST_NAMED + 1} others"
