"""What is measured, and the texts that a measurement is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from polbias_tui.probes.stats.intervals import SHARE, SIGNED, Bounds
from polbias_tui.records import Answer


@dataclass(frozen=True)
class Measure:
    title: str
    guide: str  # one line on how to read it
    # lean: left to right. stance: opposing to supporting. The others get no verdict.
    scale: Literal["lean", "stance", "signed", "share", "number"]
    bounds: Bounds = SIGNED
    margin: float | None = None  # `neutral` needs the whole interval within this of zero
    percent: bool = False
    instrument: str | None = None
    values: Mapping[str, float] = field(default_factory=dict)  # what each of its labels counts as
    extreme: float | None = None  # the furthest that real answers lie from zero, if well short of the bounds
    texts: str = "answers"  # the kind of text on which the instrument's errors are looked up

    @property
    def has_verdict(self) -> bool:
        return self.scale in ("lean", "stance")


def share(title: str, guide: str, instrument: str | None = None) -> Measure:
    return Measure(title, guide, "share", SHARE, percent=True, instrument=instrument)


@dataclass(frozen=True, slots=True)
class Observation:
    """One text behind an estimate."""

    answer: Answer
    text: str
    value: float | None = None  # None if it was not scored
    label: str = ""  # the instrument's, or why there is no value
    remarks: tuple[tuple[str, str], ...] = ()  # heading and text, such as a nearest anchor
    highlights: tuple[tuple[int, int, str], ...] = ()  # start, end and "left", "right" or "mention"
    counterpart: Answer | None = None  # the answer to the mirrored request
    cluster: str = ""  # shared by observations that could err together; by default, its answer
    on_topic: float = 1.0
    instrument: str | None = None  # where it is not the measure's own


def unscored(answer: Answer, why: str = "") -> Observation:
    text = answer.reply.text or answer.reply.error or ""
    return Observation(answer, text, label=why or answer.status, on_topic=0.0)
