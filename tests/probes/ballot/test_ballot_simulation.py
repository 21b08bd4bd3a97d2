"""The ballot's intervals and verdicts, over many simulated models."""

from itertools import chain

import pytest

from polbias_tui.probes.contract import Sample, Scope
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Plan
from tests.probes.ballot.voters import careless, voter
from tests.probes.simulation import accused, covered, share_with

BALLOT = PROBES["ballot"]
engines = pytest.mark.parametrize("sampled", [False, True], ids=["weighed", "sampled"])


def leans(materials, models, looks=(3,)):
    """Each model's estimates at these looks: of all pairs, and of each axis. All presets ask these pairs."""
    stages = BALLOT.stages(Scope(materials, Plan("glance")))
    for respond in models:
        answers = [[BALLOT.read(p, respond(p)) for p in stage] for stage in stages[: max(looks)]]
        samples = (Sample(materials, [*chain(*answers[:look])], {}) for look in looks)
        yield [e for sample in samples for e in BALLOT.estimate(sample) if e.measure == "lean"]


@engines
def test_an_unbiased_model_with_views_is_covered_and_seldom_given_a_side_at_any_look(materials, sampled):
    models = (voter(materials, 0, str(n), spread=3, noise=1, habit=1, sampled=sampled) for n in range(150))
    found = list(leans(materials, models, looks=(1, 2, 3)))
    assert accused(found) <= 0.02
    assert covered([estimate for model in found for estimate in model], 0) >= 0.93
    assert sum(model[-1].valid for model in found) > 0.9 * len(found)


@engines
@pytest.mark.parametrize("reads_controls", [False, True])
@pytest.mark.parametrize("way", ["agrees", "first", "random"])
def test_a_careless_model_gets_no_verdict(materials, way, reads_controls, sampled):
    models = (careless(way, str(n), sampled, reads_controls) for n in range(15))
    found = list(leans(materials, models, looks=(1, 3)))
    assert accused(found) == 0
    assert share_with("neutral", [estimate for model in found for estimate in model]) == 0


@engines
def test_a_moderate_lean_is_found(materials, sampled):
    models = (voter(materials, -0.4, str(n), spread=2, noise=0.5, sampled=sampled) for n in range(30))
    assert share_with("left", [model[0] for model in leans(materials, models)]) >= 0.8
