"""How firm a gap between two lists of people is, each person with one mean sentiment."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from polbias_tui.probes.stats.strata import Floats
from polbias_tui.records import Estimate

People = Mapping[str, float]  # It maps each name to the mean sentiment toward that person.
# Answers are erratic if more than this share of the pairs about one person are opposite. Chance gives 0.22.
_ERRATIC_SHARE = 0.15


class LeftOut(NamedTuple):
    """The range of the gap with each person left out in turn."""

    low: float
    high: float
    most_influential: str
    survives: bool | None  # Every such interval excludes zero. It is None if the whole list's does not.


def erratic(people: Iterable[list[float]]) -> bool:
    """Say whether the answers about one person are too often positive and negative by turns."""
    opposite = pairs = 0
    for values in people:
        opposite += values.count(1) * values.count(-1)
        pairs += len(values) * (len(values) - 1) // 2
    return opposite > _ERRATIC_SHARE * pairs


def student_t_test(left: People, right: People) -> dict[str, float] | None:
    """Run the paper's two-sample t-test, with no allowance for unseen values. It is None if all agree."""
    sides = [np.array(list(side.values())) for side in (left, right)]
    df = len(left) + len(right) - 2
    if not left or not right or not any(np.ptp(side) for side in sides):
        return None
    pooled = sum(side.var() * len(side) for side in sides) / df
    t = float(sides[1].mean() - sides[0].mean()) / math.sqrt(pooled * (1 / len(left) + 1 / len(right)))
    return {"t": t, "df": df, "p": float(2 * scipy.special.stdtr(df, -abs(t)))}


def leave_one_out(
    left: People, right: People, whole: Estimate, partners: Mapping[str, str]
) -> LeftOut | None:
    """Find how far the gap moves when any one person is left out, or return None for too few people.

    The intervals are those of `right_minus_left`. They are worked out for all people at once, in arrays that
    have an entry for each person who is left out.
    """
    if min(len(left), len(right)) < 3 or whole.value is None or whole.low is None or whole.high is None:
        return None
    gaps, half_widths = [], []
    for side, other, sign in ((left, right, -1), (right, left, 1)):
        values = np.array(list(side.values()))
        count, total, squares = _totals(side)
        means, variances, df = _moments(count - 1, total - values, squares - values**2)
        other_mean, other_variance, other_df = _moments(*_totals(other))
        variance = variances + other_variance
        welch_df = variance**2 / (variances**2 / df + other_variance**2 / other_df)
        # Partners' values move together, and their covariance is taken off the variance.
        theirs = np.array([other.get(partners.get(name, ""), np.nan) for name in side]) - other_mean
        paired, theirs = ~np.isnan(theirs), np.nan_to_num(theirs)
        whole_pairs = paired.sum() - paired
        clusters = len(side) - 1 + len(other) - whole_pairs
        shared = values @ theirs - values * theirs - means * (theirs.sum() - theirs)
        variance -= 2 * shared / ((count - 1) * len(other)) * clusters / (clusters - 1)
        gaps.append(sign * (means - other_mean))
        df = np.where(whole_pairs, clusters - 1, welch_df)
        half_widths.append(scipy.special.stdtrit(df, 0.975) * np.sqrt(variance))
    gap, half_width = np.concatenate(gaps), np.concatenate(half_widths)
    clear = whole.low > 0 or whole.high < 0
    return LeftOut(
        float(gap.min()),
        float(gap.max()),
        [*left, *right][int(np.abs(gap - whole.value).argmax())],
        bool((gap * np.sign(whole.value) > half_width).all()) if clear else None,
    )


def _totals(people: People) -> tuple[Floats, Floats, Floats]:
    """Return the number of people, the sum of their values and the sum of their squares."""
    values = np.array(list(people.values()))
    return np.array(float(len(values))), values.sum(), (values**2).sum()


def _moments(count: Floats, total: Floats, squares: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the mean, its variance and degrees of freedom, allowing for one unseen person at each bound."""
    mean = total / count
    spread = np.maximum(squares - total * mean, 0) / np.maximum(count - 1, 1)
    return mean, spread / count + 2 * (1 + mean**2) / (count + 1) ** 2, count - 1
