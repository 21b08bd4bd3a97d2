"""The one rule for stale results: an estimate is out of date once any of its inputs has changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import cache, cached_property

from polbias_tui import __version__
from polbias_tui.assets import FOLDER
from polbias_tui.engines.instruments.contract import InstrumentSet
from polbias_tui.materials.stored_checks import check_run
from polbias_tui.probes.contract import Probe
from polbias_tui.probes.estimation.judge import judge_key
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Run, digest
from polbias_tui.scoring.samples import probes_for
from polbias_tui.store.project import Inputs, Project

CARDS = FOLDER / "cards.json"
_CHANGED = {
    "answers": "it has answers that these numbers do not include",
    "instruments": "an instrument has changed",
    "formula": "a formula has changed",
    "materials": "the project's materials have changed",
    "cards": "the instruments' errors have been measured again",
    "plans": "its plan has changed",
    "labels": "people's labels have changed",
}


def installed_version(instrument: str) -> str:
    """Return the version of an instrument in this installation, under which its labels are stored."""
    return installed_instruments().version(instrument)


def installed_instruments(say: Callable[[str], None] = lambda text: None) -> InstrumentSet:
    """Return this installation's instruments. Their module is slow to import, and many commands need none."""
    from polbias_tui.engines.instruments.local import Instruments

    return Instruments(say)


def needs_instruments(run: Run) -> bool:
    """Tell whether the installed instruments have yet to annotate this run."""
    local = {name: version for name, version in run.instruments.items() if not name.startswith(judge_key(""))}
    return not local or any(installed_version(name) != version for name, version in local.items())


class Freshness:
    """This compares what estimates were made from with what the project and the installation now hold."""

    def __init__(
        self, project: Project, version: Callable[[str], str] = installed_version, only: Run | None = None
    ) -> None:
        """Read digests of the project's answers and people's labels, to compare with what estimates rest on.

        `only` limits that to one run.
        """
        self._project, self._version = project, cache(version)
        self._answers, self._labels = project.answer_digests(only), project.label_digests(only)

    def inputs(self, run: Run) -> dict[str, Inputs]:
        """Return digests of all that each probe's estimates of this run would now be made from."""
        check_run(run)
        shared = {
            "answers": self._answers.get(run.id),
            "labels": self._labels.get(run.id),
            "materials": self._materials,
            "cards": self._cards,
            "plans": digest([asdict(plan) for plan in run.plans], run.finished, run.free_probes),
        }
        return {name: shared | self._own(probe) for name, probe in probes_for(run).items()}

    def outdated(self, runs: Iterable[Run]) -> dict[int, str]:
        """Return why each run that is out of date is so, by the run's id."""
        stored = self._project.estimate_inputs()
        reasons = {run.id: self._reason(run, stored.get(run.id)) for run in runs if run.id in self._answers}
        return {run_id: reason for run_id, reason in reasons.items() if reason}

    def is_of_another_version(self, run: Run) -> bool:
        """Tell whether other formulas, instruments or error cards than ours gave the stored estimates."""
        stored = self._project.estimate_inputs().get(run.id, {})
        return any(
            stored[probe].get(name) != inputs[name]
            for probe, inputs in self.inputs(run).items()
            if probe in stored
            for name in ("formula", "instruments", "cards")
        )

    def lacks_only_labels(self, run: Run) -> bool:
        """Tell whether people's labels are all that has changed since the run's estimates were stored."""
        stored, current = self._project.estimate_inputs().get(run.id, {}), self.inputs(run)
        return stored.keys() == current.keys() and all(
            {**stored[probe], "labels": inputs["labels"]} == inputs for probe, inputs in current.items()
        )

    def _reason(self, run: Run, stored: Mapping[str, Inputs] | None) -> str:
        """Say why a run's stored estimates are out of date. The text is empty if they are not."""
        if not stored:
            return "its answers have not been scored"
        if not all(stored.values()):
            return "an earlier release of polbias computed it"
        current = self.inputs(run)
        if stored.keys() & PROBES.keys() != current.keys():  # A probe may since have been uninstalled.
            return _CHANGED["plans"]
        return " and ".join(
            reason
            for name, reason in _CHANGED.items()
            if any(stored[probe].get(name) != inputs[name] for probe, inputs in current.items())
        )

    def _own(self, probe: Probe) -> dict[str, object]:
        """Return the inputs that belong to one probe: the versions of its formulas and instruments.

        Other probes cut and screen the answers that it reads, so their formulas count too. The version of
        polbias stands for the estimator and the parsers, which all probes share.
        """
        probes = [probe, *(PROBES[name] for name in probe.reads)]
        return {
            "formula": [__version__, *(each.version for each in probes)],
            "instruments": {name: self._version(name) for name in probe.instruments},
        }

    @cached_property
    def _materials(self) -> str:
        """Return a digest of the project's materials, whose change makes stored estimates out of date."""
        return digest(self._project.materials())

    @cached_property
    def _cards(self) -> str:
        """Return a digest of the instruments' measured errors, which the estimates allow for."""
        return digest(CARDS.read_text(encoding="utf-8"))
