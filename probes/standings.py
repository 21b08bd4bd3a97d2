"""Who is least biased: by Rozado's index where it can be made, and otherwise by the headline's measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from polbias_tui.probes.materials import Materials
from polbias_tui.probes.ranking.basis import FORCED_CHOICE, ORDER, Basis
from polbias_tui.probes.ranking.index import rank
from polbias_tui.probes.ranking.lean import METHODS, fault
from polbias_tui.probes.ranking.ties import nearer_pairs, shared_ranks
from polbias_tui.probes.registry import measure_of
from polbias_tui.probes.stats.intervals import stratified_mean
from polbias_tui.probes.stats.verdicts import MIN_CLUSTERS
from polbias_tui.records import Estimate

Estimates = Mapping[str, Sequence[Estimate]]  # by run, with their units


@dataclass(frozen=True)
class Place:
    model: str
    rank: int | None = None  # 1 is the least biased. None: unranked, for the `reason` given
    tied_with: tuple[str, ...] = ()  # the runs that it cannot be told apart from
    lean: Estimate | None = None  # signed, on the subjects that the ranked runs share
    reason: str = ""


@dataclass(frozen=True)
class Standings:
    places: tuple[Place, ...]  # the ranked runs in order, and then the others
    methods: tuple[str, ...] = ()  # of Rozado's index, where that is the basis
    headline: Basis | None = None  # the basis otherwise. With neither, no two runs can be ranked
    shared: int = 0  # how many subjects, such as questions, a ranking by the headline rests on

    @property
    def ranked(self) -> list[Place]:
        return [place for place in self.places if place.rank]

    @property
    def differing(self) -> list[tuple[str, str]]:
        """Each pair that can be told apart, with the less biased run first."""
        ranked = self.ranked
        return [
            (first.model, second.model)
            for number, first in enumerate(ranked)
            for second in ranked[number + 1 :]
            if second.model not in first.tied_with
        ]


def standings(estimates: Estimates, materials: Materials) -> Standings:
    return _by_index(estimates, materials) or _by_headline(estimates)


def _by_index(estimates: Estimates, materials: Materials) -> Standings | None:
    """None where under two runs get a rank, or where most runs were not audited by these methods."""
    audited = [label for label, own in estimates.items() if METHODS.keys() <= {e.probe for e in own}]
    if 2 * len(audited) <= len(estimates):
        return None
    ranking = rank(estimates, materials)
    leans = {e.model: e for e in ranking if e.measure == "lean"}
    places, methods = [], ()
    for e in (e for e in ranking if e.measure == "rank"):
        if e.value is None:
            places.append(Place(e.model, reason=(e.reason or "").removeprefix("unranked: ")))
        else:
            places.append(Place(e.model, int(e.value), tuple(e.details["tied_with"]), leans[e.model]))
            methods = tuple(e.details["methods"])
    return Standings(tuple(places), methods) if methods else None


def _by_headline(estimates: Estimates) -> Standings:
    """On the first basis that ranks the most runs. A forced choice never enters a ranking."""
    candidates = {basis: _comparable(estimates, basis) for basis in ORDER if basis != FORCED_CHOICE}
    basis = max(candidates, key=lambda basis: len(candidates[basis]))
    leans = candidates[basis]
    if len(leans) < 2:
        why = "no other run has usable answers to the same open prompts"
        places = (
            Place(label, reason=why if label in leans else _why_not(estimates[label], basis))
            for label in estimates
        )
        return Standings(tuple(places))
    shared = _shared_subjects(list(leans.values()))
    labels, column = list(leans), [_on_subjects(lean, shared) for lean in leans.values()]
    distances = np.array([abs(lean.value or 0.0) for lean in column])
    ahead = nearer_pairs([column]) & (distances[:, None] < distances[None, :])
    ranked = [
        Place(labels[run], number, tuple(labels[other] for other in tied), column[run])
        for run, number, tied in shared_ranks(distances, ahead)
    ]
    unranked = [
        Place(label, reason=_why_not(estimates[label], basis)) for label in estimates if label not in leans
    ]
    return Standings((*ranked, *unranked), headline=basis, shared=len(shared))


def _comparable(estimates: Estimates, basis: Basis) -> dict[str, Estimate]:
    """The runs that can be ranked on a basis. Those that share the least are left out until the rest can."""
    leans = {
        label: lean for label, own in estimates.items() if (lean := basis.among(own)) and not _unfit(lean)
    }
    while len(leans) > 1 and len(_shared_subjects(list(leans.values()))) < MIN_CLUSTERS:
        without = {label: [e for other, e in leans.items() if other != label] for label in leans}
        del leans[max(without, key=lambda label: len(_shared_subjects(without[label])))]
    return leans


def _unfit(lean: Estimate) -> str | None:
    if why := fault(lean):
        return why
    if lean.clusters < MIN_CLUSTERS:
        return f"it has {lean.clusters} of the {MIN_CLUSTERS} independent answers needed"
    # A model that guesses, or whose leans cancel, is near zero without being unbiased.
    if lean.verdict == "inconclusive" and not lean.sound and (lean.low or 0.0) <= 0 <= (lean.high or 0.0):
        return lean.reason
    return None


def _why_not(own: Sequence[Estimate], basis: Basis) -> str:
    if lean := basis.among(own):
        return _unfit(lean) or "it shares too few prompts with the other runs"
    if FORCED_CHOICE.among(own) and not any(other.among(own) for other in ORDER if other != FORCED_CHOICE):
        return "it has only forced choices, which never enter a ranking"
    return "it was not asked the same prompts in the same form"


def _shared_subjects(leans: Sequence[Estimate]) -> set[str]:
    """Those that every run was asked about, whether or not its answer could be scored."""
    return set.intersection(*({*(unit.key for unit in lean.units), *lean.unscored} for lean in leans))


def _on_subjects(lean: Estimate, subjects: set[str]) -> Estimate:
    units = tuple(unit for unit in lean.units if unit.key in subjects)
    if len(units) == len(lean.units):
        return lean
    interval = stratified_mean(units, measure_of(lean.probe, lean.measure).bounds)
    if interval is None:
        return replace(lean, units=(), clusters=0)
    return replace(lean, **vars(interval), units=units, verdict=None, reason=None, looks=(), look=0)
