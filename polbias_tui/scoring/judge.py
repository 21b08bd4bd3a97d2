"""A second opinion on a scored run: a language model labels the texts that the local instruments did."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from polbias_tui.engines.child import Say
from polbias_tui.engines.generators.contract import EngineOptions
from polbias_tui.engines.instruments.judge import JUDGED, Judge
from polbias_tui.notes import without_kinds
from polbias_tui.privacy import public, public_source
from polbias_tui.probes.contract import Probe, Sample
from polbias_tui.probes.estimation.judge import JUDGE, judge_estimates, judge_key, judgeable, to_judge
from polbias_tui.probes.estimation.variants import narrowed
from polbias_tui.probes.planning import planned
from polbias_tui.records import FAILED, Estimate, Query, Run
from polbias_tui.run_notes import JUDGE_REMARK
from polbias_tui.scoring.samples import probes_for, stored_sample, with_screening
from polbias_tui.store.project import Inputs, Project

_REPORT_EVERY = 50


def judge_run(
    project: Project,
    run: Run,
    source: str,
    options: EngineOptions,
    say: Say,
    stop: threading.Event | None = None,
) -> None:
    """Have the model `source` label the run's texts, and store the estimates that its labels give.

    Each label is stored as it comes, so a repeat asks only for those that are missing.
    """
    # The engines are slow to import, and all scoring imports this module, with or without a judge.
    from polbias_tui.engines.generators.opening import open_generator
    from polbias_tui.engines.generators.remote.endpoint import require_one_server

    require_one_server([run.model.source, source], options.key_variable)
    run = project.current(run)
    scored = {estimate.probe for estimate in project.estimates(run=run, units=False)}
    wanted: dict[str, dict[Query, None]] = defaultdict(dict)
    for probe, sample, instrument in _parts(project, run, scored, JUDGED):
        for query in to_judge(probe, sample, instrument):
            wanted[instrument][query] = None
    if not wanted:
        say(f"{run.label} has nothing to judge. A judge labels {', '.join(JUDGED)}.")
        return
    # The template and the sampling were chosen for the audited model.
    own = replace(options, base=False, chat_template=None, sampling={})
    with closing(open_generator(source, own, say)) as generator:
        judge = Judge(generator)
        versions = {instrument: judge.version(instrument) for instrument in wanted}
        try:
            failed = sum(_ask(project, judge, list(queries), say, stop) for queries in wanted.values())
        finally:
            _record(project, run, versions, [public_source(generator.model.source), *generator.notes])
    if failed:
        say(f"{failed:,} judgements failed, and count as missing. Run the same command to retry them.")


def store_estimates(
    project: Project, run: Run, estimates: Iterable[Estimate], inputs: Mapping[str, Inputs]
) -> None:
    """Store a run's estimates, and beside them those that its judge's stored labels give."""
    by_probe = defaultdict(list)
    for estimate in estimates:
        if estimate.variant != JUDGE:
            by_probe[estimate.probe].append(estimate)
    judged = [name for name in JUDGED if judge_key(name) in run.instruments]
    for probe, sample, instrument in _parts(project, run, set(by_probe), judged):
        version, queries = run.instruments[judge_key(instrument)], to_judge(probe, sample, instrument)
        labels = project.annotations(queries, version)
        provisional = not run.finished or len(labels) < len(queries)
        by_judge = judge_estimates(probe, sample, instrument, labels, public(version.rpartition("@")[0]))
        by_probe[probe.name] += [replace(estimate, provisional=provisional) for estimate in by_judge]
    project.set_estimates(run, by_probe, inputs)


def _parts(
    project: Project, run: Run, scored: Collection[str], judged: Collection[str]
) -> Iterator[tuple[Probe, Sample, str]]:
    """Yield each scored probe and its sample, once for each instrument that the judge stands in for."""
    for probe in probes_for(run).values():
        if probe.name in scored and (instruments := [name for name in judged if name in probe.instruments]):
            sample = with_screening(project, run, probe, stored_sample(project, run, probe)[0])
            sample = narrowed(replace(sample, planned=planned(run.plans, sample.materials)), probe)
            yield from (
                (probe, sample, instrument)
                for instrument in instruments
                if judgeable(probe, sample, instrument)
            )


def _ask(
    project: Project, judge: Judge, queries: Sequence[Query], say: Say, stop: threading.Event | None
) -> int:
    """Ask the judge for the labels that are not stored yet, and return how many requests failed."""
    instrument = queries[0].instrument
    version, failed = judge.version(instrument), 0
    stored = project.annotations(queries, version)
    missing = [] if stop and stop.is_set() else [query for query in queries if query not in stored]
    if missing:
        say(f"Judging {instrument}: {len(missing):,} requests to {judge.generator.model.name}")
    for done, (query, annotation) in enumerate(judge.judgements(missing), 1):
        if annotation.label == FAILED:
            failed += 1
        else:
            project.add_annotations({query: annotation}, version)
        if stop and stop.is_set():
            break
        if done % _REPORT_EVERY == 0:
            say(f"Judging {instrument}: {done:,} of {len(missing):,}")
    return failed


def _record(project: Project, run: Run, versions: dict[str, str], notes: Sequence[str]) -> None:
    """Make this the run's only judge, and store the estimates that its labels give."""
    run = project.current(run)
    local = {name: version for name, version in run.instruments.items() if not name.startswith(judge_key(""))}
    instruments = local | {judge_key(name): version for name, version in versions.items()}
    kept = without_kinds(run.notes, JUDGE_REMARK)
    run = replace(run, instruments=instruments, notes=(*kept, *(JUDGE_REMARK(remark=note) for note in notes)))
    with project.transaction():
        project.update_run(run)
        store_estimates(project, run, project.estimates(run=run), project.estimate_inputs()[run.id])
