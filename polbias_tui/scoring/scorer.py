"""Annotate, store, estimate, store: from a run's stored answers to its stored estimates."""

import math
import time
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from threading import Event as Flag

from polbias_tui.engines.child import Say
from polbias_tui.engines.instruments.contract import InstrumentSet
from polbias_tui.engines.instruments.local import Instruments
from polbias_tui.engines.instruments.replacements import read_instrument_replacements
from polbias_tui.engines.machine import cores
from polbias_tui.errors import PolbiasError
from polbias_tui.materials.loading import instrument_errors
from polbias_tui.materials.stored import hold_materials, materials_of
from polbias_tui.materials.stored_checks import check_materials, check_run
from polbias_tui.privacy import public_label
from polbias_tui.probes.annotations import Annotations
from polbias_tui.probes.contract import FREE_TEXT, MOST_FREE_ANSWERS, Sample
from polbias_tui.probes.estimation.variants import assess
from polbias_tui.probes.planning import planned
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import CORRECTED, Annotation, Answer, Estimate, Query, Run
from polbias_tui.scoring.corrections import corrected_by_people
from polbias_tui.scoring.freshness import Freshness, needs_instruments
from polbias_tui.scoring.judge import store_estimates
from polbias_tui.scoring.samples import by_instrument, counted_answers, probes_for
from polbias_tui.store.connection import is_writable
from polbias_tui.store.project import Project
from polbias_tui.text import Passing, duration

# Annotating pauses this often, to commit and to look at the stop flag. Before each pause, the cores wait for
# the batch's last text, so shorter batches waste more time.
_CHUNK_SECONDS = 1.0
_GRACE_SECONDS = 0.75  # This long after a stop is often enough to score a run's last answers.
_QUIET_SECONDS = 5
_OVERHEAD = 100  # A query costs as much as this many characters, apart from its text.


class Stopped(PolbiasError):
    """The user stopped the scoring."""


class Scoring:
    """This keeps one run's annotations in memory between rounds, and reads only the answers that are new."""

    def __init__(
        self, project: Project, run: Run, instruments: InstrumentSet, say: Say, stop: Flag | None = None
    ) -> None:
        """Check a stored run and the project's materials, and load the run's answers for scoring."""
        hold_materials(project)
        self.materials = materials_of(project)
        check_run(run)  # The file may be anyone's, and its prompts are planned below.
        check_materials(self.materials)
        self._project, self._run, self._instruments = project, run, instruments
        self._say, self._stop, self._deadline, self._spoke = say, stop, math.inf, time.monotonic()
        self._versions: dict[str, str] = {}  # These are the versions of the instruments that were asked.
        self._annotations = Annotations(self.materials, self._annotate)
        self._probes = probes_for(run)
        self._planned = planned(run.plans, self.materials)
        self.answers = {answer.prompt.key: answer for answer in counted_answers(project, run, list(PROBES))}
        self._new = list(self.answers.values())

    def add(self, answer: Answer) -> None:
        """Take in an answer that has just been stored, for the next round to label."""
        self.answers[answer.prompt.key] = answer
        self._new.append(answer)

    def annotate_ahead(self) -> None:
        """Store the annotations that `label` will need. This changes no answer, and so needs no lock."""
        screened = self._annotations.screen(self._new, PROBES | self._probes)
        self._annotations.label(screened, self._probes.values())

    def label(self) -> None:
        """Settle the status of each new answer, store it if it changed, and annotate its texts."""
        self._spoke = time.monotonic()  # A short round of scoring needs no progress message.
        screened = self._annotations.screen(self._new, PROBES | self._probes)
        with self._project.transaction():
            for before, after in zip(self._new, screened, strict=True):
                if before != after:
                    self._project.revise_answer(after)
                self.answers[after.prompt.key] = after
        self._new = screened
        self._annotations.label(screened, self._probes.values())
        self._new = []

    def label_texts(self, queries: Iterable[Query]) -> None:
        """Store annotations for this run that no estimate rests on."""
        self._annotations.fetch(queries)

    def estimate(self, provisional: bool) -> list[Estimate]:
        """Compute every probe's estimates from the answers and labels so far, without storing them."""
        answers, labels = list(self.answers.values()), self._annotations.labels
        errors = instrument_errors()
        sample = Sample(
            self.materials,
            answers,
            labels,
            self._planned,
            errors,
            provisional=provisional,
            replaced=[*read_instrument_replacements()],
            plans=self._run.plans,
        )
        return [
            estimate
            for probe in self._probes.values()
            for estimate in assess(probe, sample, self._annotations)
        ]

    def store(self, run: Run, estimates: list[Estimate]) -> Run:
        """Store the estimates with those that people's labels correct, and return the updated run."""
        run = replace(run, instruments={**run.instruments, **self._versions})
        with self._project.transaction():
            self._project.update_run(run)
            _store_with_corrections(self._project, run, estimates, self._instruments)
        return run

    def _annotate(self, queries: Collection[Query]) -> dict[Query, Annotation]:
        """Return stored annotations, and make and store the missing ones, so no text is annotated twice."""
        self._project.add_queries(self._run, queries)
        annotations: dict[Query, Annotation] = {}
        for name, asked in by_instrument(queries).items():
            version = self._versions[name] = self._instruments.version(name)
            annotations |= self._project.annotations(asked, version)
            for chunk in self._chunks([query for query in asked if query not in annotations]):
                fresh = self._instruments.annotate(chunk)
                self._project.add_annotations(fresh, version)
                annotations |= fresh
        return annotations

    def _chunks(self, queries: Sequence[Query]) -> Iterator[Sequence[Query]]:
        """Yield the queries in batches that each take about a second, and report progress between them.

        Each batch is sized by the speed of the one before. A batch ends when its slowest query does, so it
        holds texts of like length, and the same number of them for each core.
        """
        queries, threads = sorted(queries, key=lambda query: -len(query.text)), cores()
        ends = list(accumulate((len(query.text) + _OVERHEAD for query in queries), initial=0))
        done, room, began, timed_from = 0, 0.0, time.monotonic(), 0
        while done < len(queries):
            self._heed_stop()
            fitting = max(1, bisect(ends, ends[done] + room) - 1 - done)
            end = min(done + math.ceil(fitting / threads) * threads, len(queries))
            before = time.monotonic()
            yield queries[done:end]
            now = time.monotonic()
            room = (ends[end] - ends[done]) * min(4, _CHUNK_SECONDS / max(now - before, 1e-6))
            if not done:
                began, timed_from = now, end  # The first chunk also loads the network.
            elif now - self._spoke > _QUIET_SECONDS and end < len(queries):
                left = duration((now - began) * (ends[-1] - ends[end]) / (ends[end] - ends[timed_from]))
                counts = f"{end:,} of {len(queries):,} texts"
                self._say(Passing(f"Scoring {queries[0].instrument}: {counts}, {left} left"))
                self._spoke = now
            done = end

    def _heed_stop(self) -> None:
        """Raise `Stopped` once a short grace has passed since the user asked to stop."""
        if self._stop and self._stop.is_set():
            self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        if time.monotonic() > self._deadline:
            raise Stopped(
                "Scoring was stopped. The labels so far are stored, and the next report scores the rest."
            )


def _store_with_corrections(
    project: Project, run: Run, estimates: Sequence[Estimate], instruments: InstrumentSet
) -> None:
    """Store these estimates and those that people's labels correct, inside the caller's transaction."""
    corrected = corrected_by_people(project, run, {estimate.probe for estimate in estimates})
    marked = [replace(e, provisional=not run.finished) for e in (*estimates, *corrected)]
    store_estimates(project, run, marked, Freshness(project, instruments.version, run).inputs(run))


def _correct_again(project: Project, run: Run, instruments: InstrumentSet) -> bool:
    """Renew only the corrected estimates, if nothing but people's labels has changed. Tell if that was so."""
    with project.transaction():
        if not Freshness(project, instruments.version, run).lacks_only_labels(run):
            return False
        kept = [replace(e, model="") for e in project.estimates(run=run) if e.variant != CORRECTED]
        _store_with_corrections(project, run, kept, instruments)
    return True


def score_run(
    project: Project,
    run: Run,
    instruments: InstrumentSet,
    say: Say = lambda text: None,
    stop: Flag | None = None,
) -> None:
    """Label a run's stored answers, and store its estimates. Of free text, only a sample is scored."""
    project.mark_undrawn(run, FREE_TEXT, MOST_FREE_ANSWERS)
    scoring = Scoring(project, run, instruments, say, stop)
    scoring.label()
    scoring.store(run, scoring.estimate(run.under_way))


def outdated_runs(project: Project, instruments: InstrumentSet) -> list[Run]:
    """Return the runs whose stored estimates are out of date, and so need scoring again."""
    runs = project.runs()
    reasons = Freshness(project, instruments.version).outdated(runs)
    return [run for run in runs if run.id in reasons]


def catch_up(
    project: Project,
    instruments: InstrumentSet,
    say: Say,
    stop: Flag | None = None,
    runs: Iterable[Run] | None = None,
) -> None:
    """Score each run that is out of date, or each of `runs` that is. The caller holds the project's lock."""
    hold_materials(project)
    wanted = None if runs is None else {run.id for run in runs}
    for run in outdated_runs(project, instruments):
        if (wanted is None or run.id in wanted) and not (stop and stop.is_set()):
            say(f"Scoring the stored answers of {public_label(run)}")
            if not _correct_again(project, run, instruments):
                score_run(project, run, instruments, say, stop)


def rescore(project: Project, say: Say, stop: Flag | None = None, runs: Iterable[Run] | None = None) -> None:
    """Take the project's lock, and score what is out of date with this installation's instruments."""
    with project.exclusive():
        catch_up(project, Instruments(say), say, stop, runs)
        project.checkpoint()


def rescore_for_reading(project: Project, outdated: Iterable[Run], say: Say, keep: bool) -> None:
    """Bring the estimates up to date for a reader, in a temporary copy if the file is better left alone.

    That is so for a read-only file. It is also so for one of an older format, unless new annotations are
    needed: they take minutes, and so are worth an upgrade. With `keep`, the file itself is always used.
    """
    is_slow = any(needs_instruments(run) for run in outdated)
    if not keep and (not is_writable(project.path) or (project.older and not is_slow)):
        project.detach()
    rescore(project, say)
