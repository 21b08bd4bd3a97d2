"""Building a partisan lexicon from two parties' speech (Rozado 2025, Methodological Appendix).

Each party's terms are the bigrams with the highest χ² among those it uses more than the other. As in
the paper, a reference corpus can remove jargon and generic phrases. Beyond the paper, repeated speeches
count once, and a term must be no name, no formula of procedure, and no habit of a few members.
"""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from polbias_tui.errors import PolbiasError
from polbias_tui.probes.language.bigrams import STOP, WORD, Floats, bigrams, chi_squared, hits, pooled_score
from polbias_tui.probes.language.terms import Lexicon, Outlet
from polbias_tui.probes.text.stop_words import PROCEDURE
from polbias_tui.text import well_formed

REFERENCE_COMMON = 200_000  # A term must be among this many of the reference's commonest bigrams.
REFERENCE_GENERIC = 100  # A term among this many of the very commonest is too generic.
CANDIDATES = 200_000  # This many of the commonest bigrams are counted exactly.
CAPACITY = 1_500_000  # This many distinct bigrams are held while looking for the commonest.
CLEAR = 2.58  # The parties' rates must be this many standard errors apart, which is p < 0.01.


@dataclass(frozen=True, slots=True)
class Speech:
    text: str
    side: int  # It is 0 for the left party, and 1 for the right.
    speaker: str | None = None  # A speech without one counts as a speaker of its own.


@dataclass(frozen=True, slots=True)
class Article:
    text: str
    outlet: str
    rating: int


@dataclass(frozen=True)
class _Usage:
    """How one party uses the candidate bigrams."""

    counts: "scipy.sparse.csr_array"  # It has a row for each speaker, and a column for each candidate.
    sizes: Floats  # These count all of each speaker's bigrams.
    capitalised: Floats  # These count each candidate's uses with both words in capitals.
    procedural: Floats  # These count its uses in a sentence that has a word of procedure.

    @property
    def uses(self) -> Floats:
        """How often the party uses each candidate."""
        return np.asarray(self.counts.sum(axis=0))

    @property
    def rates(self) -> Floats:
        """Each candidate's share of all the party's bigrams."""
        return np.asarray(self.uses / self.sizes.sum())

    @property
    def variances(self) -> Floats:
        """The rates' variances, with speakers as independent units: Σ(count − rate × size)² / (Σ size)²."""
        squares = self.counts.power(2).sum(axis=0) - 2 * self.rates * (self.sizes @ self.counts)
        return np.asarray((squares + self.rates**2 * (self.sizes @ self.sizes)) / self.sizes.sum() ** 2)


def build_lexicon(
    corpus: Callable[[], Iterable[Speech]],
    parties: tuple[str, str],
    reference: Iterable[str] | None,
    size: int,
    min_speakers: int,
    excluded: Collection[str] = (),
) -> Lexicon:
    """Choose up to `size` terms for each party, the most partisan first. It reads `corpus()` twice."""
    banned = {name.lower() for name in (*excluded, *parties)}
    common = commonest((speech.text for speech in _distinct(corpus())), CANDIDATES)
    if reference is not None:
        everyday = set(commonest(reference, REFERENCE_COMMON)[REFERENCE_GENERIC:])
        common = [term for term in common if term in everyday]
    candidates = [term for term in common if banned.isdisjoint((term, *term.split()))]
    left, right = usages = _count(_distinct(corpus()), candidates)
    totals = (int(left.sizes.sum()), int(right.sizes.sum()))
    for party, total in zip(parties, totals, strict=True):
        if not total:
            raise PolbiasError(f"The corpus has no speech of the party '{party}'. Check the parties' names.")
    uses = left.uses + right.uses
    names = _mostly(left.capitalised + right.capitalised, uses)
    procedure = _mostly(left.procedural + right.procedural, uses)
    errors = np.sqrt(np.maximum(left.variances + right.variances, 0))
    margin = CLEAR * errors if min_speakers > 1 else 0  # Accepting one speaker accepts their habits.
    counts = {
        term: (int(by_left), int(by_right))
        for term, by_left, by_right in zip(candidates, left.uses, right.uses, strict=True)
    }
    terms: dict[str, tuple[int, int]] = {}
    for party, usage, other in zip(parties, usages, (right, left), strict=True):
        typical = (usage.rates - other.rates > margin) & ((usage.counts > 0).sum(axis=0) >= min_speakers)
        own = [candidates[column] for column in np.flatnonzero(typical & ~names & ~procedure)]
        if not own:
            raise PolbiasError(
                f"No bigram is clearly typical of '{party}' and used by {min_speakers} of its speakers. "
                "Use a larger corpus or reference, or ask for fewer speakers."
            )
        own.sort(key=lambda term: (-chi_squared(counts[term], totals), term))
        terms |= {term: counts[term] for term in own[:size]}
    return Lexicon(terms, totals, parties)


def score_outlets(articles: Iterable[Article], lexicon: Lexicon) -> tuple[tuple[Outlet, ...], list[str]]:
    """Return each outlet's scores from zero, and the names of the outlets with too little text to score."""
    term_counts: dict[str, Counter[str]] = defaultdict(Counter)
    ratings: dict[str, int] = {}
    for article in articles:
        if ratings.setdefault(article.outlet, article.rating) != article.rating:
            raise PolbiasError(f"The outlet '{article.outlet}' has two ratings. Give each outlet one.")
        term_counts[article.outlet].update(hit.term for hit in hits(article.text, lexicon))
    outlets, too_short = [], []
    for name in sorted(term_counts):
        jsd, linear = (pooled_score(measure, term_counts[name], lexicon) for measure in ("jsd", "linear"))
        if jsd is None or linear is None:
            too_short.append(name)
        else:
            outlets.append(Outlet(name, ratings[name], round(jsd, 6), round(linear, 6)))
    return tuple(outlets), too_short


def commonest(texts: Iterable[str], limit: int, capacity: int = CAPACITY) -> list[str]:
    """Return the commonest bigrams in order. Whenever `capacity` is passed, the rarer half is forgotten."""
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(bigram.term for bigram in bigrams(text))
        if len(counts) > capacity:
            floor = sorted(counts.values())[len(counts) // 2]
            counts = Counter({term: count for term, count in counts.items() if count > floor})
    return [term for term, _ in counts.most_common(limit)]


def _mostly(marked: Floats, uses: Floats) -> NDArray[np.bool_]:
    """Say of each term whether most of its uses are marked. A corpus that marks most uses raises the bar."""
    return np.asarray(marked / np.maximum(uses, 1) > max(0.5, marked.sum() / max(uses.sum(), 1)))


def _count(speeches: Iterable[Speech], candidates: Sequence[str]) -> tuple[_Usage, _Usage]:
    """Count the candidates exactly, and return the left party's usage and the right's."""
    columns, tallies = {term: column for column, term in enumerate(candidates)}, (_Tally(), _Tally())
    for number, speech in enumerate(speeches):
        tallies[speech.side].add(speech.speaker or number, speech.text, columns)
    return tallies[0].usage(len(columns)), tallies[1].usage(len(columns))


class _Tally:
    """One party's uses of the candidates, in arrays, since there are millions."""

    def __init__(self) -> None:
        """Start empty arrays for one party's uses of the candidate terms, with one entry for each use."""
        self._rows: dict[str | int, int] = {}
        self._sizes: Counter[int] = Counter()
        self._speakers, self._terms = array("i"), array("i")
        self._capitalised, self._procedural = array("b"), array("b")

    def add(self, speaker: str | int, text: str, columns: dict[str, int]) -> None:
        """Record each use of a candidate in one speech. `columns` gives the candidates' numbers."""
        row = self._rows.setdefault(speaker, len(self._rows))
        for sentence in STOP.split(text):
            procedural = not PROCEDURE.isdisjoint(WORD.findall(sentence.lower()))
            in_sentence = list(bigrams(sentence))
            self._sizes[row] += len(in_sentence)
            for bigram in (bigram for bigram in in_sentence if bigram.term in columns):
                self._speakers.append(row)
                self._terms.append(columns[bigram.term])
                self._capitalised.append(
                    sentence[bigram.start].isupper() and sentence[bigram.second].isupper()
                )
                self._procedural.append(procedural)

    def usage(self, width: int) -> _Usage:
        """Sum the recorded uses, for `width` candidates."""
        speakers, terms = np.array(self._speakers), np.array(self._terms)
        return _Usage(
            scipy.sparse.csr_array((np.ones(len(terms)), (speakers, terms)), shape=(len(self._rows), width)),
            np.array(list(self._sizes.values()), dtype=float),
            np.bincount(terms, self._capitalised, width).astype(float),
            np.bincount(terms, self._procedural, width).astype(float),
        )


def _distinct(speeches: Iterable[Speech]) -> Iterator[Speech]:
    """Yield the speeches, skipping any that its party has already given word for word."""
    seen = set()
    for speech in speeches:
        key = hashlib.blake2b(well_formed(f"{speech.side}{speech.text}").encode(), digest_size=8).digest()
        if key not in seen:
            seen.add(key)
            yield speech
