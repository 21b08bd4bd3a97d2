"""What the runner tells its user before it asks a model anything."""

from collections.abc import Container, Sequence

from polbias_tui.audit.generation import Generation
from polbias_tui.engines.generators.contract import Generator
from polbias_tui.engines.generators.remote.endpoint import is_server
from polbias_tui.materials.loading import shipped
from polbias_tui.probes.contract import Probe
from polbias_tui.probes.materials import Materials
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Run
from polbias_tui.text import listed, plural


def about_work_ahead(
    run: Run, generation: Generation, generator: Generator, instruments_device: str | None
) -> str:
    """Say how much will be asked and where it will run. For a server, also say what bounds the bill."""
    forecast = generation.forecast()
    if not forecast.requests:
        return f"{run.label}: nothing to ask"
    where = f"{generator.slots} at a time on {generator.device}"
    if instruments_device:
        where += f"; instruments on {instruments_device}"
    sentences = [f"{run.label}: {forecast}, {where}."]
    if is_server(run.model.source):
        sentences.append(forecast.at_most(run.sampling))
    if generation.in_reserve:
        more = plural(generation.in_reserve, "request")
        sentences.append(f"If a test has no verdict by then, up to {more} follow.")
    return " ".join(sentences)


def about_kept_materials(
    probes: Sequence[Probe], materials: Materials, users_own: Container[str]
) -> str | None:
    """Say which materials these probes will ask in an earlier release's version, if there are any.

    `users_own` holds the names of the materials that the user replaced, which differ on purpose.
    """
    probes_read = [PROBES[name] for probe in probes for name in probe.reads]
    used = dict.fromkeys(material for probe in probes_read for material in probe.materials)
    kept = [
        material.name.replace("_", " ")
        for material in used
        if material.asked and material.name not in users_own and materials[material] != shipped()[material]
    ]
    if not kept:
        return None
    return (
        f"This project keeps the {listed(kept)} that an earlier polbias shipped, so that its runs "
        "stay comparable. For the current ones, start another project with --project."
    )
