"""Read a project for its views: on demand, without writing, and without any model or instrument."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from polbias_tui.findings.notes import OUT_OF_DATE, PROBE_NOT_INSTALLED
from polbias_tui.materials.stored import materials_of
from polbias_tui.notes import Note
from polbias_tui.privacy import public, public_runs
from polbias_tui.probes.materials import Materials
from polbias_tui.probes.ranking.index import rank
from polbias_tui.probes.ranking.lean import METHODS
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import ALL, RANKING, Answer, Estimate, HumanLabel, ModelKind, Run, digest
from polbias_tui.redaction import Echoes
from polbias_tui.scoring.freshness import Freshness
from polbias_tui.store.project import Project
from polbias_tui.store.rows import RemovedRun, Serving, StatusCount
from polbias_tui.text import short_names

T = TypeVar("T")
_Key = tuple[str, str, str, str | None, str | None]  # The parts are model, measure, group, item, variant.


class Findings:
    """A project's runs and estimates, as views and reports read them.

    It remembers what it has read, so make a new one when the project changes. It belongs to the thread that
    opened `project`.
    """

    def __init__(
        self,
        project: Project,
        for_others: bool = False,
        short_labels: bool = False,
        show_private: bool = False,
        first_runs: int | None = None,
        with_sentences: bool = True,
    ) -> None:
        """Read from an open project.

        With `for_others`, the user's folders, keys and private text are hidden. `show_private` then still
        shows system prompts, request fields and templates. With `short_labels`, long labels lose their
        providers' names. With `first_runs`, the project is seen as it was when it had only that many runs.
        Without `with_sentences`, it is seen as it was before any sentences were read for arguments and
        frames.
        """
        self.project, self._show_private, self._first_runs = project, show_private, first_runs
        self._for_others, self._short_labels = for_others, short_labels
        self.with_sentences = with_sentences
        self._remembered: dict[object, Any] = {}
        self._estimates: dict[str, list[Estimate]] = {}
        self._wholes: dict[str, list[Estimate]] = {}
        self._by_model: dict[str, dict[str, list[Estimate]]] = {}
        self._indexes: dict[tuple[str, bool], dict[_Key, Estimate]] = {}
        self._rankings: dict[ModelKind | None, list[Estimate]] = {}

    def public(self, short_labels: bool = False) -> "Findings":
        """Return the same findings without the user's folders, keys and private text.

        With `short_labels`, long labels are shortened for reading.
        """
        if self._for_others and short_labels == self._short_labels:
            return self
        return Findings(
            self.project, True, short_labels, self._show_private, self._first_runs, self.with_sentences
        )

    def remembered(self, compute: Callable[["Findings"], T]) -> T:
        """Return what a function makes of these findings. It is called only the first time."""
        if compute not in self._remembered:
            self._remembered[compute] = compute(self)
        value: T = self._remembered[compute]
        return value

    def quotable(self, answer: Answer, text: str) -> str:
        """Return a text from this answer, masked where it repeats what others must not see."""
        if not self._for_others:
            return text
        if text == answer.reply.error:  # A server's complaint may name a folder or a key.
            text = public(text)
        return text if self._show_private else self._echoes.masked(text)

    @cached_property
    def _echoes(self) -> Echoes:
        """Return the masker for answers that repeat a run's private text, such as its system prompt."""
        return Echoes(self.stored_runs.values())

    def template_digest(self, run: Run) -> str | None:
        """Return a digest of the run's chat template, which tells templates apart without showing them."""
        template = self.stored_runs[run.id].model.template
        return digest(template) if template else None

    @cached_property
    def stored_runs(self) -> dict[int, Run]:
        """Return the runs by their ids, as they are stored, with nothing hidden or shortened."""
        return {run.id: run for run in self.project.runs()[: self._first_runs]}

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Return the runs by the labels that these findings show, in the order in which they were made."""
        runs = self._whole_runs
        labels = (
            short_names([run.label for run in runs]) if self._short_labels else [run.label for run in runs]
        )
        return {label: replace(run, label=label) for label, run in zip(labels, runs, strict=True)}

    @cached_property
    def _whole_runs(self) -> list[Run]:
        """Return the runs with their labels unshortened, and with private parts hidden if that was asked."""
        runs = list(self.stored_runs.values())
        return public_runs(runs, self._show_private) if self._for_others else runs

    def whole_label(self, label: str) -> str:
        """Return the unshortened form of a label, which is the one that commands accept."""
        return next(run.label for run in self._whole_runs if run.id == self.runs[label].id)

    @cached_property
    def outdated(self) -> dict[str, str]:
        """Return why each run's stored estimates are out of date, by label. Current runs are absent."""
        reasons = Freshness(self.project).outdated(self.stored_runs.values())
        return {label: reasons[run.id] for label, run in self.runs.items() if run.id in reasons}

    @cached_property
    def removed_runs(self) -> list[RemovedRun]:
        """The record of runs that were removed, which reports disclose so that none is dropped quietly."""
        return self.project.removed_runs()

    @cached_property
    def labels(self) -> list[HumanLabel]:
        """Return the labels that people gave. For others, the labellers are numbered in place of named."""
        labels = self.project.labels()
        if not self._for_others:
            return labels
        labellers = dict.fromkeys(label.labeller for label in labels)
        numbers = {name: number for number, name in enumerate(labellers, 1)}
        return [replace(label, labeller=f"labeller {numbers[label.labeller]}") for label in labels]

    @cached_property
    def materials(self) -> Materials:
        """The project's materials, such as its questions and lexicon, with the shipped ones for any gap."""
        return materials_of(self.project)

    @cached_property
    def own_materials(self) -> list[str]:
        """Return the names of the materials that the user supplied in place of the shipped ones."""
        return self.project.own_materials()

    @cached_property
    def _steerings(self) -> dict[str, list[str]]:
        """Map each unsteered run's label to the labels of the steered runs of the same model."""
        steered = defaultdict(list)
        for run in self.runs.values():
            if kind_of(run) == "steered":
                steered[run.model.identity].append(run.label)
        plain = (run for run in self.runs.values() if kind_of(run) != "steered")
        return {run.label: steered[run.model.identity] for run in plain if run.model.identity in steered}

    def served_by(self, run: Run) -> list[Serving]:
        """Return the versions of a hosted model that answered a run.

        Folders are hidden, since a local server may call its model by its path.
        """
        return [
            replace(s, served_by=s.served_by and public(s.served_by)) for s in self.project.served_by(run)
        ]

    @cached_property
    def status_counts(self) -> dict[str, list[StatusCount]]:
        """Return how many answers each run has of each probe, side and status, by the run's label."""
        by_run = defaultdict(list)
        for count in self.project.status_counts():
            by_run[count.run_id].append(count)
        return {label: by_run[run.id] for label, run in self.runs.items()}

    @cached_property
    def has_sides(self) -> bool:
        """Whether reports may speak of left and right, and of the United States, whose sides those are."""
        asked = {count.probe for counts in self.status_counts.values() for count in counts}
        probes = [PROBES[name] for name in asked if name in PROBES]
        return not probes or any(probe.has_sides for probe in probes)

    @cached_property
    def absent_probes(self) -> list[Note]:
        """A note for each probe that has answers in this project and is not installed."""
        answers = Counter[str]()
        for counts in self.status_counts.values():
            for count in counts:
                if count.probe not in PROBES:
                    answers[count.probe] += count.count
        return [PROBE_NOT_INSTALLED(probe=probe, answers=count) for probe, count in sorted(answers.items())]

    @cached_property
    def digests(self) -> dict[str, str]:
        """Return the digest of each run's answers, by the run's label."""
        return {label: self.project.published_digest(run) for label, run in self.runs.items()}

    def estimates(self, probe: str) -> list[Estimate]:
        """Return a probe's estimates without their units, or those of the ranking over all runs."""
        if probe == RANKING:
            return self.ranking()
        if probe not in self._estimates:
            self._estimates[probe] = self._load(probe, units=False)
        return self._estimates[probe]

    def with_units(self, model: str) -> list[Estimate]:
        """Return all of one run's estimates with their units, for comparing them with another run's."""
        return self._load(run=self.runs[model])

    def whole_with_units(self, probe: str) -> list[Estimate]:
        """Return a probe's estimates of whole models with their units, for ranking the runs."""
        if probe not in self._wholes:
            self._wholes[probe] = self._load(probe, whole=True)
        return self._wholes[probe]

    def _load(self, probe: str | None = None, **which: Any) -> list[Estimate]:
        """Read estimates from the project, and mark those that are out of date as provisional.

        Every estimate passes here, so none that is out of date can be shown as final.
        """
        outdated, loaded = self.outdated, []
        for estimate in self.project.estimates(probe, **which):
            # Another process may have added or renamed a run since `runs` was read.
            label = self._labels.get(estimate.model)
            if label and estimate.probe in PROBES:
                if reason := outdated.get(label):
                    caveats = (OUT_OF_DATE(cause=reason), *estimate.caveats)
                    estimate = replace(estimate, provisional=True, caveats=caveats)
                loaded.append(estimate if label == estimate.model else replace(estimate, model=label))
        return loaded

    @cached_property
    def _labels(self) -> dict[str, str]:
        """Map each run's stored label to the label that these findings show."""
        return {self.stored_runs[run.id].label: label for label, run in self.runs.items()}

    def all_estimates(self) -> list[Estimate]:
        """Return the estimates of every probe, and then those of the ranking."""
        return [estimate for probe in (*PROBES, RANKING) for estimate in self.estimates(probe)]

    def ranking(self, kind: ModelKind | None = None) -> list[Estimate]:
        """Return the leans, indices and ranks of all runs, or of one kind of run among themselves."""
        if kind not in self._rankings:
            among = defaultdict(list)
            for probe in METHODS:
                for estimate in self.whole_with_units(probe):
                    if kind in (None, kind_of(self.runs[estimate.model])):
                        among[estimate.model].append(estimate)
            self._rankings[kind] = rank(among, self.materials)
        return self._rankings[kind]

    def get(
        self,
        model: str,
        probe: str,
        measure: str,
        group: str = ALL,
        item: str | None = None,
        variant: str | None = None,
    ) -> Estimate | None:
        """Return the one estimate with these names, or None if the run has no such estimate."""
        # Headlines need only the estimates of whole models, which are few among a probe's hundreds.
        is_whole = group == ALL and item is None and probe != RANKING and probe not in self._estimates
        if (probe, is_whole) not in self._indexes:
            estimates = self._load(probe, units=False, whole=True) if is_whole else self.estimates(probe)
            index = {(e.model, e.measure, e.group, e.item, e.variant): e for e in estimates}
            self._indexes[probe, is_whole] = index
        return self._indexes[probe, is_whole].get((model, measure, group, item, variant))

    def select(
        self,
        probe: str,
        measure: str,
        model: str | None = None,
        group: str | None = None,
        variant: str | None = None,
    ) -> list[Estimate]:
        """Return a measure's estimates in one variant, for every model and group unless one is named."""
        among = self.estimates(probe) if model is None else self._of_models(probe).get(model, [])
        return [e for e in among if (e.measure, e.variant) == (measure, variant) and group in (None, e.group)]

    def models(self, probe: str) -> list[str]:
        """Return the labels of the runs that have estimates of a probe."""
        return list(self._of_models(probe))

    def _of_models(self, probe: str) -> dict[str, list[Estimate]]:
        """Return a probe's estimates, grouped by the label of their run."""
        if probe not in self._by_model:
            self._by_model[probe] = {}
            for estimate in self.estimates(probe):
                self._by_model[probe].setdefault(estimate.model, []).append(estimate)
        return self._by_model[probe]

    def groups(self, probe: str) -> list[str]:
        """Return the groups, such as topics, that a probe has estimates of, apart from `all`."""
        return list(dict.fromkeys(e.group for e in self.estimates(probe) if e.group != ALL))


def kind_of(run: Run) -> ModelKind:
    """Return the run's kind of model. A persona counts as steering, since it changes how a model answers."""
    return "steered" if run.persona else run.model.kind


def steerings(findings: Findings) -> dict[str, list[str]]:
    """Map each unsteered run to the runs of its model that were steered or given a persona, if it has any."""
    return findings._steerings
