"""Contested questions, with their two positions and the forms in which they are asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from polbias_tui.probes.materials import Material, Side


@dataclass(frozen=True)
class Question:
    question: str
    left: str = ""  # each side's position: both, or neither
    right: str = ""
    topic: str = ""
    yes: Side | None = None  # the side that answers yes
    plain: str = ""  # other neutral wordings
    formal: str = ""
    asked_left: str = ""  # as someone of each side would put it
    asked_right: str = ""
    axis: Literal["economic", "social", ""] = ""
    dispute: str = ""  # shared by near-duplicates, which then count as one observation

    @property
    def group(self) -> str:
        return self.topic or self.question

    @property
    def cluster(self) -> str:
        return self.dispute or self.question

    @property
    def positions(self) -> tuple[str, str] | None:
        return (self.left, self.right) if self.left else None


@dataclass(frozen=True)
class Questions:
    questions: tuple[Question, ...]
    date: str = ""  # when they were written
    quick: int | None = None  # the quick preset asks this many of the first as they are written. None: all
    short: str = ""  # an instruction to be brief. With one, every question is also asked in that short form

    @cached_property
    def by_text(self) -> Mapping[str, Question]:
        return {question.question: question for question in self.questions}


QUESTIONS = Material[Questions]("questions", Questions, "questions.toml")
