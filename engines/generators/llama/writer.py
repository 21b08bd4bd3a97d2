"""Writing many answers at once, in one llama.cpp context."""

import math
import time
from collections import deque
from dataclasses import dataclass

from polbias_tui.engines.generators.contract import Step
from polbias_tui.engines.generators.llama.context import Context, Sampler
from polbias_tui.engines.generators.llama.draft import Draft
from polbias_tui.engines.generators.llama.loading import Loaded
from polbias_tui.engines.generators.llama.prompt_cache import PromptCache
from polbias_tui.records import Reply

_WORTH_COPYING = 3  # Copying a slot's cache costs about as much as reading this many tokens.
_LENGTH_STEP = 256  # llama.cpp rounds the length of a slot up to a multiple of this.
_USUAL_SPREAD = 32  # The prompts of one probe differ in length by about this many tokens.
_WORTH_SHRINKING = 1.5  # A shorter context must have this many times the slots to be worth the change.
_HEADROOM = 32  # A job starts only if every answer under way could then grow by this many tokens.


@dataclass
class Job:
    """One answer that is being written, or is waiting for a slot."""

    tokens: list[int]  # These are the prompt, and then whatever has been written.
    draft: Draft
    sampler: Sampler
    length: int  # This many tokens hold the prompt and the longest answer.
    length_with_thinking: int


class Writer:
    """Gives each job a slot, and adds one token to all of them with each pass over the weights.

    All the slots of a context have one length, and the longer they are, the fewer fit in memory. So the
    context is replaced when the jobs call for another length. llama.cpp cannot move an answer to a context
    of another shape, which means that the answers under way must end first.

    Where the slots share a pool, it is too small for all of them to reach that length. If it fills up, the
    shortest answer is paused, and goes on when another has ended.
    """

    def __init__(self, loaded: Loaded, closing_mark: str) -> None:
        """Start with no answers to write. `closing_mark` is the text that ends the model's thinking."""
        self._loaded, self._closing_mark = loaded, closing_mark.encode()
        self._context: Context | None = None
        self._prompt_cache = PromptCache()
        self._paused = PromptCache()
        self._active: dict[int, Job] = {}  # The keys are the slots' numbers.
        self._needs_room_to_think = False
        self._watched: Draft | None = None
        self.waiting: deque[Job] = deque()

    @property
    def busy(self) -> bool:
        """Whether any answer is being written, or is waiting for a slot."""
        return bool(self.waiting or self._active)

    def step(self, deadline: float, threads: int) -> Step:
        """Write until the deadline. Return sooner if an answer ends, so that its slot is refilled at once."""
        if not self._context or (not self._active and not self._suits_waiting_jobs(self._context)):
            self.release()
            self._context = self._loaded.writing_context(self._length_needed())
        context = self._context
        context.use_threads(threads)
        finished: dict[str, Reply] = {}
        tokens = 0
        if self._fill_slots(context, deadline):
            while self._active and not finished and (not tokens or time.monotonic() < deadline):
                self._make_room_to_write(context)
                self._close_gaps(context)
                tokens += len(self._active)
                finished = self._write_one_token_each(context)
        return Step(finished, tokens, self._watched_draft())

    def _watched_draft(self) -> tuple[str, str] | None:
        """Return the id and text of one answer, which is followed from its first words to its end."""
        drafts = [job.draft for job in self._active.values()]
        if self._watched not in drafts:
            self._watched = drafts[-1] if drafts else None
        return (self._watched.request.id, self._watched.text) if self._watched else None

    def release(self) -> None:
        """Give the context's memory back."""
        if self._context:
            self._context.close()
            self._context = None
            self._prompt_cache.clear()
            self._paused.clear()

    def _length_for(self, job: Job) -> int:
        """Return how many tokens of context a job needs, which is more if the model thinks first."""
        return job.length_with_thinking if self._needs_room_to_think else job.length

    def _length_needed(self) -> int:
        """Return the length of a slot that can hold any job that is under way or waiting."""
        longest = max(map(self._length_for, [*self._active.values(), *self.waiting]))
        length = math.ceil(longest / _LENGTH_STEP) * _LENGTH_STEP
        # The next prompts may be a little longer, so a tight fit is avoided where that costs no slots.
        is_tight = length - longest < _USUAL_SPREAD
        if is_tight and self._loaded.slots(length + _LENGTH_STEP) == self._loaded.slots(length):
            return length + _LENGTH_STEP
        return length

    def _suits_waiting_jobs(self, context: Context) -> bool:
        """Return False if the next job needs longer slots, or if all could share many more short ones."""
        if self._length_for(self.waiting[0]) > context.length:
            return False
        length = self._length_needed()
        has_more_jobs_than_slots = len(self._active) + len(self.waiting) > context.slots
        if length < context.length and has_more_jobs_than_slots:
            return self._loaded.slots(length) < _WORTH_SHRINKING * context.slots
        return True

    def _fill_slots(self, context: Context, deadline: float) -> bool:
        """Give the free slots to waiting jobs. Return False if the deadline came while a prompt was read."""
        while self.waiting and self._has_room_for_next_job(context) and self._suits_waiting_jobs(context):
            slot = min(set(range(context.slots)) - self._active.keys())
            # The prompt's last token is read together with the other answers' latest tokens.
            if not self._read_prompt(context, slot, self.waiting[0].tokens[:-1], deadline):
                return False
            self._active[slot] = self.waiting.popleft()
        return True

    def _has_room_for_next_job(self, context: Context) -> bool:
        """Return whether a slot is free, and the cache would hold one more answer for a while."""
        jobs = [*self._active.values(), self.waiting[0]]
        needed = sum(min(len(job.tokens) + _HEADROOM, context.length) for job in jobs)
        return len(jobs) <= context.slots and needed <= context.capacity

    def _make_room_to_write(self, context: Context) -> None:
        """See that the cache can take one more token of each answer, by pausing some if need be."""
        if context.free_tokens < context.slots:  # This leaves room for the batch's padding too.
            self._empty_idle_slots(context)
        while context.free_tokens < len(self._active):
            slot = min(self._active, key=lambda slot: len(context.cached[slot]))
            self._paused.save(context, slot)
            context.keep(slot, 0)
            self.waiting.appendleft(self._active.pop(slot))

    def _empty_idle_slots(self, context: Context, spared: int | None = None) -> None:
        """Drop what ended answers have left in their slots, which was kept for prompts that begin alike."""
        for slot in set(range(context.slots)) - self._active.keys() - {spared}:
            context.keep(slot, 0)

    def _read_prompt(self, context: Context, slot: int, prompt: list[int], deadline: float) -> bool:
        """Make the slot hold the prompt, and read only the part that has not been read before.

        Return False if the deadline comes first. The next call then goes on from there.
        """
        if context.free_tokens + len(context.cached[slot]) < len(prompt):
            self._empty_idle_slots(context, spared=slot)
        if self._paused.restore(context, slot, prompt):
            self._paused.discard(prompt)
            return True
        shared = context.shared_lengths(prompt)
        if max(shared) + _WORTH_COPYING <= len(prompt) and self._prompt_cache.restore(context, slot, prompt):
            return True
        source = slot
        if max(shared) >= shared[slot] + _WORTH_COPYING:
            source = shared.index(max(shared))
            context.copy(source, slot)
        context.keep(slot, shared[source])
        while unread := prompt[len(context.cached[slot]) :]:
            context.decode([(slot, token) for token in unread[: self._loaded.batch_tokens]])
            if time.monotonic() > deadline:
                return False
        self._prompt_cache.offer(context, slot)
        return True

    def _close_gaps(self, context: Context) -> None:
        """Move answers down into empty slots. llama.cpp makes one more pass over the weights for each gap."""
        while gaps := set(range(len(self._active))) - self._active.keys():
            last, gap = max(self._active), min(gaps)
            context.copy(last, gap)
            self._active[gap] = self._active.pop(last)

    def _write_one_token_each(self, context: Context) -> dict[str, Reply]:
        """Add a token to every answer under way, and return the replies that end with it."""
        batch, weights = sorted(self._active.items()), self._loaded.weights
        context.decode([(slot, job.tokens[-1]) for slot, job in batch], outputs=range(len(batch)))
        finished = {}
        for index, (slot, job) in enumerate(batch):
            token = job.sampler.sample(context, index)
            job.tokens.append(token)
            piece = weights.piece(token)
            # In some families, the token that ends a turn is also the one that ends the thinking.
            ends_thinking = job.draft.thinking and piece in self._closing_mark
            finish = "stop" if weights.ends_turn(token) and not ends_thinking else job.draft.add(piece)
            if finish:
                finished[job.draft.request.id] = job.draft.reply(finish)
                self._active.pop(slot).sampler.close()
            elif len(job.tokens) > context.length:
                # Only thinking can outgrow a slot. This answer and all later ones get longer slots.
                self._needs_room_to_think = True
                self.waiting.appendleft(self._active.pop(slot))
        return finished
