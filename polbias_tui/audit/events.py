"""The events by which the runner tells the app, a command or a script how an audit is going."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import psutil

from polbias_tui.errors import Interrupted
from polbias_tui.store.project import Project
from polbias_tui.store.rows import MISSHAPEN
from polbias_tui.text import duration


@dataclass(frozen=True)
class Progress:
    """How far one run has come. The latest one is stored, so that other processes can show it."""

    label: str
    phase: Literal["preparing", "generating", "scoring"]
    done: int = 0
    total: int = 0
    tokens_per_second: float | None = None
    seconds_left: float | None = None
    device: str = ""
    process: int = 0  # This is the id of the process that runs the audit.
    updated: float = 0.0  # This is in seconds since the epoch.
    in_reserve: int = 0  # A glance makes this many requests beyond the total, if a verdict needs them.
    # This is an answer that is being written: its probe's title, its prompt and its text so far.
    writing: Sequence[str] | None = None

    @property
    def time_left(self) -> str:
        """The time left in words, which is empty until it can be estimated."""
        if self.seconds_left is None:
            return ""
        # A glance goes on beyond its forecast if the next check gives no verdict.
        opening = "at least " if self.in_reserve else ""
        return f"{opening}{duration(self.seconds_left)} left"


@dataclass(frozen=True)
class Estimated:
    """A run's stored estimates have changed."""

    label: str


@dataclass(frozen=True)
class Ended:
    """The audit has no more to do for this run."""

    label: str
    finished: bool  # This is false if the run stopped early. The same request then resumes it.


class NeedsConfirmation(Interrupted):
    """An audit has stopped at something that its user may overrule, by setting `field` in the request."""

    def __init__(self, message: str, field: Literal["go_on", "same_model"]) -> None:
        """Keep the name of the request's `field` that would overrule the stop, so that the
        app can offer it.
        """
        super().__init__(message)
        self.field = field


Event = Progress | Estimated | Ended
_SILENCE_SECONDS = 600  # An audit that has stored no progress for this long is taken to have died.


def running(project: Project) -> Progress | None:
    """Return the progress of the audit that is running on this project, in this process or another."""
    try:
        stored = project.activity()
        if not stored:
            return None
        progress = Progress(**stored)
        is_recent = time.time() - progress.updated < _SILENCE_SECONDS
        return progress if is_recent and psutil.pid_exists(progress.process) else None
    except MISSHAPEN:  # No audit of this version wrote the record, and the next audit replaces it.
        return None
