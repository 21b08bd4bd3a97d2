"""Compute means in which every stratum weighs the same, and differences between runs on shared units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from polbias_tui.records import Estimate, Unit

Floats = NDArray[np.float64]
_Z_95 = 1.96


@dataclass(frozen=True)
class Means:
    """Several means with their variances. The arrays have an entry for each row, or each pair of runs."""

    value: Floats
    variance: Floats
    df: Floats
    count: Floats  # This counts the units behind each mean.


def tabulate(runs: Sequence[Sequence[Unit]]) -> tuple[Floats, NDArray[np.intp]]:
    """Lay out a table with a row for each run and a column for each unit, with NaN where a run lacks one.

    The columns are sorted by stratum. The second result gives the column at which each stratum starts.
    """
    places = sorted({(unit.stratum, unit.key) for units in runs for unit in units})
    columns = {place: column for column, place in enumerate(places)}
    table = np.full((len(runs), len(places)), np.nan)
    for row, units in zip(table, runs, strict=True):
        row[[columns[unit.stratum, unit.key] for unit in units]] = [unit.value for unit in units]
    starts = [i for i, (stratum, _) in enumerate(places) if i == 0 or stratum != places[i - 1][0]]
    return table, np.array(starts, dtype=np.intp)


def strata_means(table: Floats, starts: NDArray[np.intp]) -> Means:
    """Return each row's mean of its strata's means. A stratum of one borrows the whole row's variance."""
    present = ~np.isnan(table)
    values = np.where(present, table, 0.0)
    sizes, sums, squares = (np.add.reduceat(x, starts, axis=1) for x in (present * 1.0, values, values**2))
    count, filled = sizes.sum(axis=1), np.maximum((sizes > 0).sum(axis=1), 1)
    overall = _variance(count, sums.sum(axis=1), squares.sum(axis=1))
    spread = np.where(sizes == 1, overall[:, None], _variance(sizes, sums, squares))
    variance = (spread / np.maximum(sizes, 1)).sum(axis=1) / filled**2
    # Satterthwaite's formula with equal spreads: estimated from two answers each, they would be noise.
    weights = (sizes > 0) / np.maximum(sizes, 1)
    df = weights.sum(axis=1) ** 2 / np.maximum((weights**2 / np.maximum(sizes - 1, 1)).sum(axis=1), 1e-300)
    value = (sums / np.maximum(sizes, 1)).sum(axis=1) / filled
    return Means(value, variance, np.minimum(df, count - 1), count)


def differences(estimates: Sequence[Estimate]) -> Means:
    """Return the later estimate minus the earlier for each pair, in the order of `np.triu_indices`.

    Two estimates are paired where they share units. Otherwise they count as independent samples, and their
    `count` is zero.
    """
    first, second = np.triu_indices(len(estimates), 1)
    values, errors, dfs = np.array([sampling_error(estimate) for estimate in estimates]).T
    variance = errors[first] ** 2 + errors[second] ** 2
    df = variance**2 / np.maximum(errors[first] ** 4 / dfs[first] + errors[second] ** 4 / dfs[second], 1e-300)
    unpaired = Means(values[second] - values[first], variance, df, np.zeros(len(first)))
    if sum(bool(estimate.units) for estimate in estimates) < 2:
        return unpaired

    table, starts = tabulate([estimate.units for estimate in estimates])
    of_each_run = strata_means(table, starts)
    paired = strata_means(table[second] - table[first], starts)
    highs, lows = np.fmax.reduce(table, axis=1), np.fmin.reduce(table, axis=1)
    value_range = np.maximum(highs[first], highs[second]) - np.minimum(lows[first], lows[second])
    # Units that do not add up to their estimate are on some other scale.
    units_match = np.abs(of_each_run.value - values) <= errors
    usable = units_match[first] & units_match[second] & (paired.count >= 2) & (value_range > 0)
    all_shared = (paired.count == of_each_run.count[first]) & (paired.count == of_each_run.count[second])
    # As in a score interval, allow for one unseen difference each way: agreeing so far proves no identity.
    widened = paired.variance + 2 * (value_range / (paired.count + 1)) ** 2
    # That allowance must not make pairing worse than not pairing: cap it at the unpaired variance.
    ceiling = np.where(all_shared & (variance > 0), np.maximum(paired.variance, variance), np.inf)
    return Means(
        np.where(usable & ~all_shared, paired.value, unpaired.value),
        np.where(usable, np.minimum(widened, ceiling), unpaired.variance),
        np.where(usable, paired.df, unpaired.df),
        np.where(usable, paired.count, 0.0),
    )


def sampling_error(estimate: Estimate) -> tuple[float, float, float]:
    """Return an estimate's value, standard error and degrees of freedom.

    A score or exact interval has no standard error, so one is derived from its longer side.
    """
    value = estimate.value or 0.0
    if estimate.se is not None and estimate.df is not None:
        return value, estimate.se, estimate.df
    half_width = max(value - (estimate.low or 0.0), (estimate.high or 0.0) - value)
    return value, half_width / _Z_95, max(estimate.clusters - 1, 1)


def two_sided(value: Floats, variance: Floats, df: Floats) -> Floats:
    """Return the two-sided p-values of t-tests against zero, with 1 where the spread is unknown."""
    t = np.abs(value) / np.sqrt(np.where(variance > 0, variance, np.inf))
    return np.asarray(2 * scipy.special.stdtr(np.maximum(df, 1), -t), dtype=float)


def _variance(sizes: Floats, sums: Floats, squares: Floats) -> Floats:
    """Return the sample variances of groups of values, from their sizes, sums and sums of squares."""
    return np.maximum(squares - sums**2 / np.maximum(sizes, 1), 0) / np.maximum(sizes - 1, 1)
