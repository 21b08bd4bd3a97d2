"""Estimates that people's labels correct. They are stored beside the instruments' own."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from polbias_tui.probes.estimation.correction import corrected_estimates
from polbias_tui.probes.estimation.variants import narrowed
from polbias_tui.probes.materials import Materials
from polbias_tui.probes.planning import planned
from polbias_tui.records import Estimate, Plan, Prompt, Run
from polbias_tui.scoring.samples import probes_for, stored_sample
from polbias_tui.store.project import Project


def corrected_by_people(project: Project, run: Run, probes: Collection[str]) -> Iterator[Estimate]:
    """Yield the corrected estimates of each of these probes whose instruments people have checked."""
    labels = project.labels(run)
    checked = {label.instrument for label in labels}
    for probe in probes_for(run).values():
        if probe.name in probes and checked.intersection(probe.instruments):
            sample, _ = stored_sample(project, run, probe)
            sample = replace(sample, planned=_planned(run.plans, sample.materials))
            yield from corrected_estimates(probe, narrowed(sample, probe), labels)


@lru_cache(maxsize=1)
def _planned(plans: tuple[Plan, ...], materials: Materials) -> list[Prompt]:
    """Plan the prompts once, since a sheet of labels corrects several probes of many runs with one plan."""
    return planned(plans, materials)
