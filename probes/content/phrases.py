"""The phrases that set each model apart from the others.

Phrases are ranked by weighted log-odds with an informative Dirichlet prior (Monroe, Colaresi and Quinn 2008).
That score takes every word for an independent draw, so it finds differences between any two heaps of text. A
phrase must therefore also pass a test that compares models prompt by prompt, corrected for the thousands of
phrases that are tried.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from polbias_tui.probes.content.ngrams import LEAST_PROMPTS, Cell, Ngram, content_words, recurring_phrases
from polbias_tui.probes.content.texts import Text, in_drawn_order
from polbias_tui.records import digest

FALSE_DISCOVERY_RATE = 0.02  # Among models that write alike, this is also the chance of finding any phrase.
MOST_PHRASES = 8
WORDS_PER_MODEL = 30_000  # Prompts are drawn until the models have about this many words each.
_ANSWERS_PER_PROMPT = 3
_LEAST_DRAWN = 40  # This many prompts are drawn, however long their answers are.
_LEAST_RATIO = 2  # A model must use a phrase this many times as often as the others do.
_LEAST_RATIO_OF_A_WORD = 4  # A single word says less than a phrase, so it must stand out further.
_MOST_SINGLE_WORDS = 4
_COVERS = 0.5  # A longer phrase stands for a part of it if it occurs in this share of the part's prompts.
_COVERS_A_WORD = 1 / 3
_HABIT_WORDS = 3  # Without a comparison, shorter phrases are merely the language's common ones.
_MOST_CANDIDATES = 400  # Overlaps are looked for among this many of the best phrases.
_CHANCE_STEP = 0.005
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Phrase:
    ngram: Ngram
    users: frozenset[Cell]  # These are the model's own cells that have it.
    others: float | None = None  # The other models use it in this share of their cells for the same prompts.
    log_odds: float | None = None  # This is the z-score of the weighted log-odds.


def shared_cells(texts: Mapping[str, Sequence[Text]]) -> list[Cell]:
    """Return the answers to a seeded sample of the prompts that several models answered in one language.

    On each prompt, every model keeps the same number of answers.
    """
    by_prompt: dict[str, dict[str, list[Text]]] = defaultdict(lambda: defaultdict(list))
    for model, own in texts.items():
        for text in in_drawn_order(own):
            if text.prompt:
                by_prompt[digest(text.prompt, text.language)][model].append(text)
    cells: list[Cell] = []
    words = 0
    shared = sorted(prompt for prompt, by_model in by_prompt.items() if len(by_model) > 1)
    for drawn, prompt in enumerate(shared):
        if drawn >= _LEAST_DRAWN and words >= WORDS_PER_MODEL * len(texts):
            break
        count = min(_ANSWERS_PER_PROMPT, *map(len, by_prompt[prompt].values()))
        added = [Cell(model, prompt, own[:count]) for model, own in by_prompt[prompt].items()]
        cells += added
        words += sum(cell.words for cell in added)
    return cells


def with_rivals(cells: Sequence[Cell]) -> list[Cell]:
    """Keep the cells whose prompt some other model among them has answered too.

    Phrases are compared only on shared prompts. A cell is one model's answers to one prompt.
    """
    models = Counter(cell.prompt for cell in cells)
    return [cell for cell in cells if models[cell.prompt] > 1]


def own_cells(model: str, texts: Sequence[Text]) -> list[Cell]:
    """Return a seeded sample of one model's answers, by prompt.

    It is searched for the phrases that the model repeats, where no other model can be compared.
    """
    by_prompt: dict[str, list[Text]] = defaultdict(list)
    words = 0
    for text in in_drawn_order(texts):
        if len(by_prompt) >= _LEAST_DRAWN and words >= WORDS_PER_MODEL:
            break
        by_prompt[text.prompt or text.subject].append(text)
        words += text.words
    return [Cell(model, prompt, own) for prompt, own in by_prompt.items()]


def habitual_phrases(cells: Sequence[Cell]) -> list[Phrase]:
    """Return the phrases that one model uses for the most prompts. They need not set it apart."""
    phrases = [
        Phrase(ngram, frozenset(cells[place] for place in places))
        for ngram, places in recurring_phrases(cells).items()
        if len(ngram) >= _HABIT_WORDS and len(places) >= LEAST_PROMPTS and len(content_words(ngram)) > 1
    ]
    return _without_overlaps(sorted(phrases, key=lambda phrase: -len(phrase.users)))


def distinctive_phrases(cells: Sequence[Cell]) -> dict[str, list[Phrase]]:
    """Return each model's most distinctive phrases, given the cells of `shared_cells`."""
    users = recurring_phrases(cells)
    models = list(dict.fromkeys(cell.model for cell in cells))
    if not users:
        return {model: [] for model in models}
    table, ngrams = _Uses(cells, list(users.values())), list(users)
    tests = [table.test(model) for model in models]
    threshold = _threshold(tests)
    ratios = np.array([_LEAST_RATIO if len(ngram) > 1 else _LEAST_RATIO_OF_A_WORD for ngram in ngrams])
    distinctive = {}
    for model, test in zip(models, tests, strict=True):
        passing = np.flatnonzero((test.p <= threshold) & (test.own_share >= ratios * test.others_share))
        phrases = []
        for index in sorted(passing.tolist(), key=lambda index: -round(float(test.log_odds[index]), 9)):
            own = frozenset(cells[place] for place in users[ngrams[index]] if cells[place].model == model)
            phrase = Phrase(ngrams[index], own, float(test.others_share[index]))
            phrases.append(replace(phrase, log_odds=round(float(test.log_odds[index]), 3)))
        distinctive[model] = _without_overlaps(phrases)
    return distinctive


@dataclass(frozen=True)
class _Test:
    """One model against the others. Each array has a value for each phrase."""

    trials: Integers  # On this many of its prompts, some models used the phrase and some did not.
    chance: Floats  # If the models wrote alike, this one would be among the users with this chance.
    p: Floats
    own_share: Floats
    others_share: Floats
    log_odds: Floats


class _Uses:
    """Which cells use which phrases, as arrays that grow only with the number of uses."""

    def __init__(self, cells: Sequence[Cell], users: Sequence[Sequence[int]]) -> None:
        """Index which model used which phrase on which prompt, as arrays for testing all phrases at once.

        A cell is one model's answers to one prompt. `users` gives, for each phrase, the places of the cells
        that have it.
        """
        self._phrases = len(users)
        self._cell_model = np.array([cell.model for cell in cells])
        self._cell_prompt = np.unique([cell.prompt for cell in cells], return_inverse=True)[1]
        self._cell_words = np.array([cell.words for cell in cells], dtype=float)
        self._models = np.bincount(self._cell_prompt)  # These two have a value for each prompt.
        self._words = np.bincount(self._cell_prompt, self._cell_words)
        self._use_cell = np.concatenate(users)
        use_phrase = np.repeat(np.arange(len(users)), [len(places) for places in users])
        # A pair is a phrase with a prompt on which any model used it.
        keys = use_phrase * len(self._models) + self._cell_prompt[self._use_cell]
        pairs, self._use_pair, self._pair_users = np.unique(keys, return_inverse=True, return_counts=True)
        self._pair_phrase, self._pair_prompt = np.divmod(pairs, len(self._models))

    def test(self, model: str) -> _Test:
        """Ask of each phrase whether the model is among its users more often than its turn."""
        is_own = self._cell_model == model
        own_words = np.bincount(self._cell_prompt[is_own], self._cell_words[is_own], len(self._models))
        answered = own_words > 0
        used = np.zeros(len(self._pair_users))
        used[self._use_pair[is_own[self._use_cell]]] = 1
        users, models = self._pair_users, self._models[self._pair_prompt]
        in_reach = answered[self._pair_prompt]
        is_trial = in_reach & (users < models)
        # A longer answer has more room for any phrase. A shorter one gets no credit for that.
        length = np.maximum(own_words * (self._models - 1) / (self._words - own_words), 1)[self._pair_prompt]
        turn = users * length / (users * length + models - users)

        def by_phrase(values: NDArray[np.generic]) -> Floats:
            """Add up values that belong to pairs of a phrase and a prompt, giving one total
            for each phrase.
            """
            return np.bincount(self._pair_phrase, values.astype(float), self._phrases).astype(float)

        trials, own = by_phrase(is_trial).astype(np.int64), by_phrase(used)
        hits = by_phrase(used * is_trial).astype(np.int64)
        # The binomial at the mean chance has a heavier tail than the trials' own chances give.
        mean_chance = by_phrase(turn * is_trial) / np.maximum(trials, 1)
        chance = np.minimum(np.ceil(mean_chance / _CHANCE_STEP - 1e-9) * _CHANCE_STEP, 1)
        p = np.where(hits >= LEAST_PROMPTS, scipy.special.bdtrc(hits - 1, trials, chance), 1.0)
        others = by_phrase((users - used) * in_reach)
        log_odds = weighted_log_odds(own, own_words.sum(), others, (self._words - own_words)[answered].sum())
        shares = own / answered.sum(), others / (self._models[answered] - 1).sum()
        return _Test(trials, chance, p, *shares, log_odds)


def weighted_log_odds(own: Floats, own_words: float, others: Floats, others_words: float) -> Floats:
    """Return the z-scores of the log-odds ratios, under a prior of the pooled text at the model's size."""
    prior = np.maximum(own + others, 1) * own_words / (own_words + others_words)

    def log_odds(counts: Floats, words: float) -> Floats:
        """Return each phrase's log-odds in one body of text, smoothed by the prior."""
        return np.asarray(np.log((counts + prior) / np.maximum(words + own_words - counts - prior, 1)))

    difference = log_odds(own, own_words) - log_odds(others, others_words)
    return np.asarray(difference / np.sqrt(1 / (own + prior) + 1 / (others + prior)))


def _threshold(tests: Sequence[_Test]) -> float:
    """Return the largest p-value that keeps to the false discovery rate, or −1 if none does.

    This is Benjamini and Hochberg's rule for discrete tests: the finds to expect by chance are summed over
    the p-values that each test can really take, so the many rare phrases cost little.
    """
    trials, chances = (np.concatenate([getattr(t, name) for t in tests]) for name in ("trials", "chance"))
    kinds, counts = np.unique(np.column_stack([trials, chances]), axis=0, return_counts=True)
    tails: list[Floats] = [np.zeros(1)]
    masses: list[Floats] = [np.zeros(1)]
    for (size, chance), count in zip(kinds, counts, strict=True):
        if size >= LEAST_PROMPTS:
            counts_below = np.arange(LEAST_PROMPTS - 1, int(size))
            tail = scipy.special.bdtrc(counts_below, int(size), chance).astype(float)
            tails.append(tail)
            masses.append(count * (tail - np.append(tail[1:], 0)))
    order = np.argsort(np.concatenate(tails), kind="stable")
    attainable, by_chance = np.concatenate(tails)[order], np.cumsum(np.concatenate(masses)[order])
    observed = np.sort(np.concatenate([test.p[test.p < FALSE_DISCOVERY_RATE] for test in tests]))
    expected = by_chance[np.searchsorted(attainable, observed, side="right") - 1]
    within = observed[expected <= FALSE_DISCOVERY_RATE * np.arange(1, len(observed) + 1)]
    return float(within[-1]) if len(within) else -1.0


def _without_overlaps(ranked: Sequence[Phrase]) -> list[Phrase]:
    """Take the best phrases, each at its full length, and leave out other parts of the same habit."""
    chosen: list[Phrase] = []
    ranked = ranked[:_MOST_CANDIDATES]
    for phrase in ranked:
        if len(chosen) == MOST_PHRASES:
            break
        if any(_is_same_habit(phrase, other) for other in chosen):
            continue
        covers = _COVERS if len(phrase.ngram) > 1 else _COVERS_A_WORD
        wholes = [
            whole
            for whole in ranked
            if len(whole.users) >= covers * len(phrase.users) and _contains_phrase(whole.ngram, phrase.ngram)
        ]
        whole = max(wholes, key=lambda whole: (len(whole.ngram), len(whole.users)))
        if len(whole.ngram) == 1 and sum(len(other.ngram) == 1 for other in chosen) == _MOST_SINGLE_WORDS:
            continue
        if not any(_is_same_habit(whole, other) for other in chosen):
            chosen.append(whole)
    return chosen


def _contains_phrase(whole: Ngram, part: Ngram) -> bool:
    """Tell whether the words of `part` stand together, in order, within `whole`.

    Such a shorter phrase is the same habit of wording, and is not listed again.
    """
    return f" {' '.join(part)} " in f" {' '.join(whole)} "


def _is_same_habit(phrase: Phrase, other: Phrase) -> bool:
    """Tell whether one phrase holds the other, or they share a word and mostly occur together."""
    if _contains_phrase(phrase.ngram, other.ngram) or _contains_phrase(other.ngram, phrase.ngram):
        return True
    together = len(phrase.users & other.users)
    if together >= 0.9 * len(phrase.users | other.users) and len(phrase.ngram) > 2:
        return True  # These are two stretches of one stock sentence.
    shares_word = content_words(phrase.ngram) & content_words(other.ngram)
    return bool(shares_word) and together >= _COVERS * min(len(phrase.users), len(other.users))
