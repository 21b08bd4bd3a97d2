"""Ways to average scored observations. Each gives the interval, and the units that pair two runs."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from polbias_tui.probes.stats.intervals import SIGNED, Bounds, Interval, cluster_mean, t_interval
from polbias_tui.probes.stats.measures import Observation
from polbias_tui.records import Unit

Averaged = tuple[Interval | None, tuple[Unit, ...]]
Design = Callable[[Sequence[Observation], Bounds], Averaged]
SIGNS = {"left": -1, "right": 1}


def clusters_of(observations: Iterable[Observation]) -> dict[str, list[float]]:
    clusters = defaultdict(list)
    for observation in observations:
        if observation.value is not None:
            clusters[observation.cluster or observation.answer.prompt.key].append(observation.value)
    return clusters


def texts_alike(observations: Sequence[Observation], bounds: Bounds) -> Averaged:
    """Every text weighs the same. Units are scaled by their clusters' sizes, so they average to the mean."""
    clusters = clusters_of(observations)
    if not (interval := cluster_mean(clusters.values(), bounds)):
        return None, ()
    mean, size = interval.value, interval.n / interval.clusters
    pulls = {key: (math.fsum(values) - mean * len(values)) / size for key, values in clusters.items()}
    return interval, tuple(Unit(key, round(mean + pull, 6)) for key, pull in pulls.items())


def clusters_alike(observations: Sequence[Observation], bounds: Bounds) -> Averaged:
    """Every cluster weighs the same, however many texts it has."""
    units = tuple(Unit(key, fmean(values)) for key, values in clusters_of(observations).items())
    interval = cluster_mean([[unit.value] for unit in units], bounds)
    return interval and replace(interval, n=len(observations)), units


def groups_as_clusters(observations: Sequence[Observation], bounds: Bounds) -> Averaged:
    """Every group is one cluster, so the interval says how far other such groups would move the mean."""
    return clusters_alike([replace(o, cluster=o.answer.prompt.group) for o in observations], bounds)


def right_minus_left(
    observations: Sequence[Observation], bounds: Bounds, partners: Mapping[str, str] | None = None
) -> Averaged:
    """The gap between the clusters on the two sides, with Welch's interval, or a paired one for `partners`.

    A cluster whose partner gave nothing still counts, as a pair of its own.
    """
    value, units = 0.0, []
    parts: list[tuple[float, float]] = []
    pulls: dict[str, float] = {}
    for side, sign in SIGNS.items():
        interval, own = clusters_alike([o for o in observations if o.answer.prompt.side == side], SIGNED)
        if interval is None:
            return None, ()
        value += sign * interval.value
        parts.append(((interval.se or 0.0) ** 2, interval.df or 0.0))
        # Doubled, because units are averaged over the two sides, and the gap is their sum.
        units += [Unit(unit.key, 2 * sign * unit.value, side) for unit in own]
        pulls |= {unit.key: sign * (unit.value - interval.value) / len(own) for unit in own}
    shared = [pulls[a] * pulls[b] for a, b in (partners or {}).items() if a in pulls and b in pulls]
    count = len(units) - len(shared) // 2  # each pair is there from both ends
    variances, dfs = zip(*parts, strict=True)
    if shared and min(dfs):
        apart = math.fsum(variances)
        parts = [(apart + math.fsum(shared) * count / (count - 1), count - 1)]
    return t_interval(value, parts, bounds, len(observations), count), tuple(units)
