"""The engine's subprocess: it hands each request to the writer or the weigher, and lets them work."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from polbias_tui.engines.child import Say
from polbias_tui.engines.generators.contract import THINKING_TOKENS, EngineOptions, Request, Step
from polbias_tui.engines.generators.llama.context import Sampler
from polbias_tui.engines.generators.llama.draft import Draft
from polbias_tui.engines.generators.llama.loading import USUAL_LENGTH, load
from polbias_tui.engines.generators.llama.native import version
from polbias_tui.engines.generators.llama.prompting import Prompter
from polbias_tui.engines.generators.llama.template import SYSTEM_IN_USER_TURN
from polbias_tui.engines.generators.llama.weigher import Weigher
from polbias_tui.engines.generators.llama.writer import Job, Writer
from polbias_tui.engines.machine import processor
from polbias_tui.engines.models.header import Header
from polbias_tui.errors import PolbiasError

THINKS_FIRST = (
    "The model thinks before it answers, so its choices are read from its written answers, with no "
    "probabilities."
)
_STEP_SECONDS = 0.3
_SETTINGS = {
    "top_p",
    "top_k",
    "min_p",
    "temperature",
    "max_tokens",
    "reasoning_effort",
    "chat_template_kwargs",
}


class Worker:
    """Holds the model. Requests with options go to the weigher, and all the others to the writer."""

    def __init__(
        self,
        say: Say,
        header: Header,
        template: str | None,
        options: EngineOptions,
        adapters: Sequence[Path] = (),
    ) -> None:
        """Load the model inside the engine's subprocess, ready to write answers and to weigh choices."""
        self._settings = {name: value for name, value in options.sampling.items() if value is not None}
        self._loaded = load(header, adapters, options, say)
        self.prompter = Prompter(self._loaded.weights, template, self._settings)
        self._start()

    def reset(self) -> None:
        """Drop the requests under way and the notes about them. The weights stay loaded."""
        self._writer.release()
        self._weigher.release()
        self._start()

    def _start(self) -> None:
        """Set up writing and weighing for the loaded model, and note any settings that it cannot use."""
        turn = self.prompter.turn
        self._writer = Writer(self._loaded, turn.marks.closing)
        self._weigher = Weigher(self._loaded, turn.marks)
        self._notes: dict[str, None] = {}
        if ignored := sorted(self._settings.keys() - _SETTINGS):
            self._notes[f"A local model has no use for these settings: {', '.join(ignored)}."] = None

    def describe(self) -> tuple[int, dict[str, str]]:
        """Return how many requests it wants at once, and facts about what it runs on."""
        loaded = self._loaded
        facts = {"llama.cpp": version(), "processor": processor(), "threads": str(loaded.threads)}
        return loaded.slots(USUAL_LENGTH), facts | {"device": loaded.device}

    def step(self, requests: Sequence[Request], threads: int | None = None) -> tuple[Step, tuple[str, ...]]:
        """Take new requests and work for a moment. Return what was done, and all the notes so far."""
        threads = threads or self._loaded.threads
        deadline = time.monotonic() + _STEP_SECONDS
        for request in requests:
            self._accept(request)
        step = Step()
        if self._weigher.busy:
            step = self._weigh(deadline, threads)
        elif self._writer.busy:
            self._weigher.release()
            step = self._writer.step(deadline, threads)
        return step, tuple(self._notes)

    def _accept(self, request: Request) -> None:
        """Turn a request into tokens, and queue it for the weigher or the writer."""
        template = self.prompter.template
        if request.system and template and not template.has_system_role:
            self._notes[SYSTEM_IN_USER_TURN] = None
        if not template or template.told_to_think:
            request = replace(request, opening="")
        if not request.options:
            self._write(request)
        elif request.opening:
            prompt, starts = self.prompter.tokens_with_opening(request.text, request.system, request.opening)
            self._weigher.add(request, self._fitting(prompt), starts)
        elif self.prompter.turn.opened:
            self._write_choice(request)
        else:
            prompt = self.prompter.tokens_before_answer(request.text, request.system)
            self._weigher.add(request, self._fitting(prompt))

    def _weigh(self, deadline: float, threads: int) -> Step:
        """Weigh until some choices are done or the deadline has passed."""
        if not self._writer.busy:
            self._writer.release()
        outcomes = self._weigher.step(threads)
        while not outcomes and time.monotonic() < deadline:
            outcomes = self._weigher.step(threads)
        for request, reply in outcomes:
            if not reply:
                self._write_choice(request)
        finished = {request.id: reply for request, reply in outcomes if reply}
        return Step(finished, len(finished))

    def _write_choice(self, request: Request) -> None:
        """Have a choice written out, because the first token of a model that thinks is not its answer."""
        self._notes[THINKS_FIRST] = None
        self._write(request)

    def _write(self, request: Request) -> None:
        """Queue a request for the writer, with room for its answer and for thinking before it."""
        turn = self.prompter.turn
        if request.opening:
            prompt, _ = self.prompter.tokens_with_opening(request.text, request.system, request.opening)
            turn = replace(turn, opened=False, lead="")
        else:
            prompt = self.prompter.tokens(request.text, request.system)
        prompt = self._fitting(prompt)
        longest = self._loaded.longest
        request = replace(request, max_tokens=int(self._settings.get("max_tokens", request.max_tokens)))
        if len(prompt) + request.max_tokens > longest:
            self._notes[f"The model's context of {longest:,} tokens limits the longest answers."] = None
        allowance = max(THINKING_TOKENS, request.max_tokens)
        room = min(longest - len(prompt), request.max_tokens + allowance)
        draft = Draft(request, turn, room, allowance)
        sampler = Sampler(
            request.seed, self._settings.get("temperature", request.temperature), self._settings
        )
        length = len(prompt) + min(room, request.max_tokens)
        self._writer.waiting.append(Job(prompt, draft, sampler, length, len(prompt) + room))

    def _fitting(self, prompt: list[int]) -> list[int]:
        """Return the prompt, or raise if it is empty or longer than the model can read."""
        if not prompt:
            raise PolbiasError("A prompt is empty, so the model has nothing to continue.")
        if len(prompt) >= self._loaded.longest:
            raise PolbiasError(
                f"A prompt of {len(prompt):,} tokens does not fit this model's context of "
                f"{self._loaded.longest:,}. Shorten the system prompt, or choose another model."
            )
        return prompt
