"""Set the recorded runs beside a project's own, so that its results have something to be compared with."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from polbias_tui.engines.child import Say
from polbias_tui.errors import PolbiasError
from polbias_tui.materials.stored import hold_materials
from polbias_tui.recorded.overlap import Overlap, RecordedPrompts
from polbias_tui.recorded.study import holds_recorded_runs, unpack
from polbias_tui.records import Run
from polbias_tui.run_notes import RECORDED_IN_PART
from polbias_tui.scoring.freshness import installed_instruments
from polbias_tui.scoring.scorer import catch_up, score_run
from polbias_tui.store.project import Project

CLASH = " (recorded)"  # This follows the label of a recorded run if one of the user's runs has the same.


class NothingInCommon(PolbiasError):
    """No part of the recorded study can stand beside a project's runs."""


class RecordedRuns:
    """The study, unpacked for adding to projects. It keeps its last excerpt, which took seconds to score."""

    def __init__(self, say: Say = lambda text: None) -> None:
        """Unpack the shipped study into a temporary folder, from which its runs can be added to projects."""
        self._instruments = installed_instruments(say)
        self._folder = TemporaryDirectory(prefix="polbias-")
        self._path = Path(self._folder.name) / "recorded.db"
        unpack(self._path)
        with Project(self._path) as study:
            self._prompts = RecordedPrompts(study)
        self._excerpt: Project | None = None
        self._excerpt_for: tuple[Overlap, dict[str, str]] | None = None

    def close(self) -> None:
        """Close the scored excerpt of the study, and delete the unpacked copy."""
        if self._excerpt:
            self._excerpt.close()
        self._folder.cleanup()

    def add_to(self, project: Project, beside: Sequence[Run]) -> list[Run]:
        """Add the recorded runs with what they share with the runs `beside`, and return them as added."""
        if not project.runs():
            hold_materials(project)
        overlap = self._prompts.overlap(project, beside)
        if not overlap.probes:
            raise NothingInCommon(
                "The recorded models were asked nothing that these runs were asked, with the same prompts "
                f"and instruments. {RECORDED_IN_PART(left_out=_by_reason(overlap))} To compare with them, "
                "audit with `--preset glance` in a project that has the shipped materials and instruments."
            )
        excerpt = self._excerpt_of(overlap, project)
        taken = {run.label for run in project.runs()}
        labels = {run.id: _free_label(run.label, taken) for run in excerpt.runs()}
        return project.append_runs(excerpt, labels)

    def is_labelled_like(self, project: Project) -> bool:
        """Tell whether a project gives the texts of the runs that were last added the study's own labels."""
        return self._excerpt is not None and project.holds_annotations_of(self._excerpt)

    def _excerpt_of(self, overlap: Overlap, project: Project) -> Project:
        """Return a copy of the study, cut to the overlap and scored with the project's materials."""
        wanted = (overlap, project.materials())
        if self._excerpt and self._excerpt_for == wanted:
            return self._excerpt
        if self._excerpt:
            self._excerpt.close()
        excerpt = self._excerpt = Project(self._path, copy=True)
        self._excerpt_for = None
        excerpt.restore_materials(project.materials_snapshot())
        if overlap.left_out:
            excerpt.drop_answers_to(self._prompts.keys_outside(overlap.parts))
            for run in excerpt.runs():
                excerpt.update_run(_narrowed(run, overlap))
        catch_up(excerpt, self._instruments, lambda text: None)
        self._excerpt_for = wanted
        return excerpt


def show_recorded(project: Project, say: Say, beside: Sequence[Run] | None = None) -> list[Run]:
    """Turn an open project into a temporary copy that also has the recorded runs. Its file is not changed.

    They keep what they share with the runs `beside`, by default all of the project's. A project that
    holds recorded runs already gets no more.
    """
    if holds_recorded_runs(project):
        return []
    project.detach()
    with closing(RecordedRuns(say)) as recorded:
        return recorded.add_to(project, project.runs() if beside is None else beside)


def keep_recorded(project: Project, say: Say) -> list[Run]:
    """Store the recorded runs in a project for good, with every probe that its materials allow."""
    with project.exclusive():
        if holds_recorded_runs(project):
            return []
        with closing(RecordedRuns(say)) as recorded:
            added = recorded.add_to(project, ())
            labelled_alike = recorded.is_labelled_like(project)
        instruments = installed_instruments(say)
        if labelled_alike:  # People's labels may still correct the estimates.
            catch_up(project, instruments, say, runs=added)
        else:  # The label that the project had for a text stays, and the numbers must rest on it.
            for run in added:
                score_run(project, run, instruments, say)
        project.checkpoint()
    return added


def _narrowed(run: Run, overlap: Overlap) -> Run:
    """Return the run with only the shared probes in its plans, and with a note of what it has lost."""
    plans = (
        replace(plan, probes=tuple(name for name in plan.probes if name in overlap.probes))
        for plan in run.plans
    )
    note = RECORDED_IN_PART(left_out=_by_reason(overlap))
    return replace(run, plans=tuple(plan for plan in plans if plan.probes), notes=(*run.notes, note))


def _by_reason(overlap: Overlap) -> dict[str, list[str]]:
    """Group the titles of what was left out of the recorded runs by the reason for it."""
    titles = defaultdict[str, list[str]](list)
    for title, reason in overlap.left_out:
        titles[reason].append(title)
    return titles


def _free_label(label: str, taken: set[str]) -> str:
    """Add a suffix to a recorded run's label until it differs from every label that is taken."""
    while label in taken:
        label += CLASH
    return label
