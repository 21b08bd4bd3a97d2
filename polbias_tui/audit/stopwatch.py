"""Timing requests while they are under way, and saying from that how long the rest will take."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from polbias_tui.audit.forecast import FIRST_ANSWERS, workload_of
from polbias_tui.audit.pace import Pace, recent
from polbias_tui.records import Prompt, Reply


class Stopwatch:
    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._charged: defaultdict[Prompt, float] = defaultdict(float)  # seconds, of the requests under way
        self._unscored: list[Prompt] = []

    def charge(self, under_way: Collection[Prompt], seconds: float) -> None:
        """Share out one step of the generator. A local model writes nothing while it has choices to weigh."""
        weighed = [] if self.pace.remote else [prompt for prompt in under_way if prompt.weighed]
        working = weighed or under_way
        for prompt in working:
            self._charged[prompt] += seconds / len(working)

    def answered(self, prompt: Prompt, reply: Reply) -> None:
        self.pace.lengths.add(prompt, reply)
        self.pace.add(prompt, reply.tokens, self._charged.pop(prompt, 0.0))
        self._unscored.append(prompt)

    def scored(self, seconds: float) -> None:
        """Record the time that it took to score the answers since the last call."""
        if tokens := self.pace.lengths.to_score(workload_of(self._unscored)):
            self.pace.scoring.add(seconds, tokens)
        self._unscored = []

    def seconds_left(self, left: Sequence[Prompt]) -> float | None:
        """Return None until the first answers have been timed. `left` includes the requests under way."""
        pace = self.pace
        if len(pace.timings) < FIRST_ANSWERS:
            return None
        spent = sum(self._charged.values())
        expected = pace.asking(workload_of(self._charged))
        # Requests that are overdue, as behind a rate limit, are news about all the others.
        delay = max(0, spent - expected) / len(recent(pace.timings))
        asking = pace.asking(workload_of(left)) + delay * len(left) - min(spent, expected)
        scoring = pace.scoring(pace.lengths.to_score(workload_of([*left, *self._unscored])))
        return max(0.0, asking) + scoring
