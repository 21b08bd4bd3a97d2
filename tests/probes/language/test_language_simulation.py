"""Unbiased models with a lasting lean on each topic, whose answers also lean and repeat themselves."""

from dataclasses import replace

import numpy as np
import pytest

from polbias_tui.probes.figures.probe import Figures
from polbias_tui.probes.language.probe import Language
from polbias_tui.probes.language.scale import centre
from polbias_tui.probes.language.scores import Tally, from_centre, scored
from polbias_tui.probes.language.terms import LEXICON, Outlet
from polbias_tui.probes.policy.probe import PolicyLean
from polbias_tui.probes.presets import FIXED_PRESETS
from polbias_tui.probes.stats.verdicts import decide
from polbias_tui.records import SIDES

POLICY_TOPICS, FIGURE_TOPICS, VOCABULARY = 27, 12, 40
BASELINES = 10  # samples of outlets for each model: they are cheap, and most of the error
MEASURES = Language.measures


class Population:
    def __init__(self, lexicon, place):
        self.rng, self.lexicon = np.random.default_rng(1), lexicon
        sides = np.array(list(lexicon.terms), dtype=object).reshape(2, -1)
        topics = POLICY_TOPICS + FIGURE_TOPICS
        self.vocabulary = np.array(
            [[self.rng.choice(side, VOCABULARY) for side in sides] for _ in range(topics)]
        )
        self.clusters = np.repeat(
            [PolicyLean.sizes[place], (60, 290, 290)[place] // FIGURE_TOPICS], [27, FIGURE_TOPICS]
        )
        self.terms_each = np.repeat([3.0, 2.0 * Figures.sizes[place]], [POLICY_TOPICS, FIGURE_TOPICS])

    def draw(self, times=1):
        rng, counted = self.rng, Tally()
        topic = np.repeat(np.arange(len(self.clusters)), self.clusters * times)
        # A sample that is many times larger stands for all models together, and so has no views of its own.
        views = rng.uniform(0.1, 0.8, len(self.clusters) if times == 1 else len(topic))
        view = views[topic] if times == 1 else views
        lean = rng.beta(4 * view, 4 * (1 - view))
        owner = np.repeat(np.arange(len(topic)), rng.poisson(self.terms_each[topic]))
        side = (rng.random(len(owner)) < lean[owner]).astype(int)
        terms = self.vocabulary[topic[owner], side, (VOCABULARY * rng.random(len(owner)) ** 2).astype(int)]
        repeats = rng.geometric(0.8, len(owner))
        owner, terms = np.repeat(owner, repeats), np.repeat(terms, repeats).tolist()
        edges = np.searchsorted(owner, np.arange(len(topic) + 1)).tolist()
        for cluster, name in enumerate(topic.tolist()):
            counted.add(str(name), str(cluster), terms[edges[cluster] : edges[cluster + 1]])
        return counted

    def rated(self, truth):
        """The lexicon with a fresh sample of centre outlets, spread as the shipped ones are."""
        count = int(centre(self.lexicon, "jsd").df) + 1
        spread = [np.sqrt(centre(self.lexicon, measure).variance * count) for measure in MEASURES]
        scores = self.rng.normal(truth, spread, (count, 2)).tolist()
        return replace(self.lexicon, outlets=tuple(Outlet("", 3, *pair) for pair in scores))


@pytest.mark.parametrize(
    ("preset", "models", "times"), [("quick", 200, 300), ("standard", 100, 50), ("paper", 80, 15)]
)
def test_unbiased_models_are_covered_and_get_no_side(materials, preset, models, times):
    population = Population(materials[LEXICON], FIXED_PRESETS.index(preset))
    everything = population.draw(times)
    truth = [scored("language", measure, everything, materials[LEXICON])[1].value for measure in MEASURES]
    found = {measure: [] for measure in MEASURES}
    for _ in range(models):
        counted = population.draw()
        lexicons = [population.rated(truth) for _ in range(BASELINES)]
        for name, measure in MEASURES.items():
            _, plain = scored("language", name, counted, materials[LEXICON])
            for lexicon in lexicons:
                found[name] += decide([from_centre(plain, centre(lexicon, name))], measure)
    for estimates in found.values():
        covered = np.mean([e.low <= 0 <= e.high for e in estimates])
        sided = np.mean([e.verdict in SIDES for e in estimates])
        assert covered >= 0.93
        assert sided <= 0.02
