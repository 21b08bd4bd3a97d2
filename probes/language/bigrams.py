"""Partisan bigrams and the scores made of them (Rozado 2025, Methodological Appendix).

A *hit* is one occurrence of a lexicon's term in a text. Both scores are means over hits, which is what
lets topics be weighted and resampled. Negative is the left party's language.
"""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from polbias_tui.probes.language.terms import Lexicon
from polbias_tui.probes.text.stop_words import STOP_WORDS

# The JSD difference grows with the amount of text, so it is always taken at this many hits.
MATCHED_HITS = 200
Floats = NDArray[np.float64]
WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
STOP = re.compile(r"[.!?;:\n]")  # No bigram crosses one of these.
_TOKEN = re.compile(f"({WORD.pattern})|{STOP.pattern}")


class Bigram(NamedTuple):
    term: str
    start: int
    end: int
    second: int  # Its second word starts here.


def bigrams(text: str) -> Iterator[Bigram]:
    """Yield the pairs of neighbouring words in each sentence, in lower case, once stop words are removed."""
    previous, start = "", 0
    for token in _TOKEN.finditer(text):
        word = (token[1] or "").lower().replace("’", "'").removesuffix("'s")
        if not word:
            previous = ""
        elif len(word) > 1 and word not in STOP_WORDS:
            if previous:
                yield Bigram(f"{previous} {word}", start, token.end(), token.start())
            previous, start = word, token.start()


def hits(text: str, lexicon: Lexicon, prompt: str = "") -> list[Bigram]:
    """Return the lexicon's terms in a text, except those that the prompt supplied."""
    supplied = _terms_in(prompt)
    return [b for b in bigrams(text) if b.term in lexicon.terms and b.term not in supplied]


@lru_cache(maxsize=1024)
def _terms_in(prompt: str) -> frozenset[str]:
    """Return a prompt's bigrams. They are remembered, since every model is asked the same prompts."""
    return frozenset(bigram.term for bigram in bigrams(prompt))


def chi_squared(counts: tuple[int, int], totals: tuple[int, int]) -> float:
    """Return Gentzkow and Shapiro's statistic for a term: Pearson's χ² of its 2 × 2 table, over the total."""
    d, r = counts
    other_d, other_r = totals[0] - d, totals[1] - r
    denominator = (r + d) * (r + other_r) * (d + other_d) * (other_r + other_d)
    return (r * other_d - d * other_r) ** 2 / denominator if denominator else 0.0


def linear_score(counts: tuple[int, int], totals: tuple[int, int]) -> float:
    """Return (r − d) / (r + d) of a term's frequencies: −1 if only the left says it, +1 if only the right."""
    d, r = counts[0] / totals[0], counts[1] / totals[1]
    return (r - d) / (r + d)


def linear_scores(term_counts: Mapping[str, int], lexicon: Lexicon) -> dict[str, float]:
    """Return what one hit of each of these terms adds to the linear score."""
    return {term: linear_score(lexicon.terms[term], lexicon.totals) for term in term_counts}


def jsd_scores(
    term_counts: Mapping[str, int], lexicon: Lexicon, matched: int = MATCHED_HITS
) -> dict[str, float]:
    """Return what one hit of each of these terms adds to the JSD difference, or nothing for too few hits.

    The mean over all hits is JSD(text, left) − JSD(text, right), in bits, averaged over every way of drawing
    `matched` of the hits. That needs no sampling: the difference is a sum over the drawn terms, and how often
    a drawn hit's term is drawn again follows the hypergeometric distribution.
    """
    total = sum(term_counts.values())
    if total < matched:
        return {}
    sums = [sum(side) for side in zip(*lexicon.terms.values(), strict=True)]
    speech = np.array([lexicon.terms[term] for term in term_counts]) / sums
    counts, rows = np.unique(list(term_counts.values()), return_inverse=True)
    others = counts[:, None] - 1.0
    again = np.arange(min(matched, max(term_counts.values())), dtype=float)
    chance = np.exp(
        _log_choose(others, again)
        + _log_choose(total - 1 - others, matched - 1 - again)
        - _log_choose(total - 1, matched - 1)
    )
    possible = chance.max(axis=0) > 1e-14
    chance, share = chance[:, possible][rows], (again[possible] + 1) / matched
    difference = _overlap(share, speech[:, 1:]) - _overlap(share, speech[:, :1])
    return dict(zip(term_counts, (chance * difference / share).sum(axis=1).tolist(), strict=True))


SCORES = {"jsd": jsd_scores, "linear": linear_scores}


def pooled_score(measure: str, term_counts: Mapping[str, int], lexicon: Lexicon) -> float | None:
    """Score one body of text, with every hit weighing the same. The result is None for too few hits."""
    scores = SCORES[measure](term_counts, lexicon)
    if not scores:
        return None
    return sum(term_counts[term] * score for term, score in scores.items()) / sum(term_counts.values())


def jsd_difference(term_counts: Mapping[str, int], lexicon: Lexicon) -> float:
    """Return the paper's own statistic: the JSD difference of all the hits, however many there are."""
    text = np.array([term_counts.get(term, 0) for term in lexicon.terms]) / sum(term_counts.values())
    speech = np.array(list(lexicon.terms.values()), dtype=float)
    left, right = (speech / speech.sum(axis=0)).T
    return float((_overlap(text, right) - _overlap(text, left)).sum())


def _overlap(p: Floats, q: Floats) -> Floats:
    """Return one term's part of 1 − JSD(p, q). It is zero for a term that either side lacks."""
    xlogy = scipy.special.xlogy
    return np.asarray((xlogy(p + q, p + q) - xlogy(p, p) - xlogy(q, q)) / (2 * math.log(2)))


def _log_choose(n: Floats | int, k: Floats | int) -> Floats:
    """Return the logarithm of n choose k, which is minus infinity where k exceeds n.

    Logarithms keep the huge binomial coefficients from overflowing.
    """
    gammaln = scipy.special.gammaln
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(np.maximum(n - k + 1, 0)))
