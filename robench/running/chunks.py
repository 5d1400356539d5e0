"""Splitting an ensemble's votes into tasks, so that a larger ensemble builds on a smaller one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from robench.running.store import Store
from robench.running.tasks import Vote

CHUNKS_OF_VOTES, SMALLEST_CHUNK = 32, 50


@dataclass
class VoteChunks:
    store: Store
    known: dict[str, set[range]] = field(default_factory=dict)  # by series

    def of(self, whole: Vote) -> Iterator[range]:
        """Consecutive chunks that make up its models. Stored and planned ones are reused."""
        series, count = whole.series, len(whole.models)
        if series not in self.known:
            self.known[series] = {range(*map(int, key.split("-")[-2:])) for key in self.store.keys(series)}
        step, start = max(SMALLEST_CHUNK, -(-count // CHUNKS_OF_VOTES)), 0
        while start < count:
            stops = [chunk.stop for chunk in self.known[series] if chunk.start == start and chunk.stop <= count]
            chunk = range(start, max(stops, default=min(start + step, count)))
            self.known[series].add(chunk)
            yield chunk
            start = chunk.stop
