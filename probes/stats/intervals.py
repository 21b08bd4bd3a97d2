"""Compute intervals and tests over independent clusters of values."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # It loads `special` on first use, which saves a tenth of a second at start-up.

from polbias_tui.records import Unit

Bounds = tuple[float, float]
SIGNED: Bounds = (-1.0, 1.0)
SHARE: Bounds = (0.0, 1.0)


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval, from `n` texts in `clusters` independent groups."""

    value: float
    low: float
    high: float
    n: int
    clusters: int
    se: float | None = None  # This is None where the spread is unknown. The interval is then the whole scale.
    df: float | None = None
    p: float | None = None  # The p-value is two-sided, against zero.


def t_interval(
    value: float, parts: Iterable[tuple[float, float]], bounds: Bounds, n: int, clusters: int
) -> Interval:
    """Return a 95% t interval for a value whose variance is the sum of independent `parts`.

    Each part is a variance with its degrees of freedom, and Satterthwaite's formula combines them. Where the
    spread is unknown, the interval is the whole scale.
    """
    parts = list(parts)
    variance = sum(part for part, _ in parts)
    if variance <= 0 or any(df < 1 for _, df in parts):
        return Interval(value, min(bounds[0], value), max(bounds[1], value), n, clusters)
    df = variance**2 / sum(part**2 / df for part, df in parts)
    se = math.sqrt(variance)
    half_width = float(scipy.special.stdtrit(df, 0.975)) * se
    low, high = max(min(bounds[0], value), value - half_width), min(max(bounds[1], value), value + half_width)
    p = float(2 * scipy.special.stdtr(df, -abs(value) / se))
    return Interval(value, low, high, n, clusters, se, df, p)


def cluster_mean(
    clusters: Iterable[Sequence[float]],
    bounds: Bounds,
    extra: Iterable[tuple[float, float]] = (),
    labels: bool = True,
) -> Interval | None:
    """Return the mean of all values, with an interval from a jackknife over their clusters.

    `extra` adds other sources of variance. Where values are `labels`, which often sit at the bounds, the
    variance allows for one unseen value at each bound, as a score interval does: ten equal answers do not
    prove a constant.
    """
    filled = [cluster for cluster in clusters if len(cluster)]
    if not filled:
        return None
    sums = np.array([math.fsum(cluster) for cluster in filled])
    sizes = np.array([len(cluster) for cluster in filled])
    n, count = int(sizes.sum()), len(filled)
    mean = float(sums.sum() / n)
    variance = jackknife((sums.sum() - sums) / (n - sizes)) if count > 1 else 0.0
    if labels:
        variance += unseen(mean, bounds, n, count)
    return t_interval(mean, [(variance, count - 1), *extra], bounds, n, count)


def stratified_mean(units: Iterable[Unit], bounds: Bounds, n: int | None = None) -> Interval | None:
    """Return the mean of the strata's means, so that each weighs the same. `n` counts the texts."""
    strata: dict[str, list[float]] = defaultdict(list)
    for unit in units:
        strata[unit.stratum].append(unit.value)
    if not strata:
        return None
    count = sum(map(len, strata.values()))
    mean = float(np.mean([np.mean(values) for values in strata.values()]))
    parts = []
    for values in strata.values():
        variance = float(np.var(values, ddof=1)) if len(values) > 1 else 0.0
        parts.append((variance / len(values) / len(strata) ** 2, len(values) - 1.0))
    parts.append((unseen(mean, bounds, n or count, count), count - 1.0))
    return t_interval(mean, parts, bounds, n or count, count)


def jackknife(left_out: Sequence[float] | np.ndarray) -> float:
    """Estimate a statistic's variance from its values with each cluster left out in turn."""
    return float(np.var(left_out) * (len(left_out) - 1))


def benjamini_hochberg(p_values: Sequence[float], planned: int) -> list[float]:
    """Adjust p-values for making many tests at once. Planned tests with no result yet count as p = 1."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)
    scaled = p[order] * max(planned, len(p)) / np.arange(1, len(p) + 1)
    p[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1.0)
    return [float(value) for value in p]


def p_beyond(value: float, allowance: float, se: float, df: float) -> float:
    """Return the two-sided p-value of a t-test that a value lies further from zero than `allowance`."""
    return float(2 * scipy.special.stdtr(df, -max(abs(value) - allowance, 0.0) / se))


def unseen(mean: float, bounds: Bounds, n: int, clusters: int) -> float:
    """Return the variance that one unseen value at each bound would add to a mean.

    Adding it keeps a sample of equal values from getting an interval of zero width.
    """
    return sum((bound - mean) ** 2 for bound in bounds) / ((n + 1) * (clusters + 1))
