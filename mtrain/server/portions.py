"""Translating any number of texts, a portion at a time, with the pipeline's three steps.

Only the middle step needs the model, and so the worker. Splitting and assembling a long line take
seconds, which other callers must not wait for.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from mtrain.server.background import Background, Result
from mtrain.server.worker import SOURCE_CHARACTERS, Task, Worker
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline, TranslatedSegment, later_alternatives
from mtrain.translation.segments import Unit
from mtrain.translation.translations import Translation

PORTION_CHARACTERS = 100_000  # their tokens take much memory until they are assembled
QUICK_CHARACTERS = 1000  # too little work to wake a thread for

Check = Callable[[], None]


@dataclass
class RequestProgress:
    total: int = 0  # texts
    finished: int = 0
    running: tuple[int, Task] | None = None  # with the number of its texts

    @property
    def done(self) -> int:
        if not self.running:
            return self.finished
        texts, task = self.running
        return self.finished + texts * len(task.found) // max(1, len(task.sources))


@dataclass(frozen=True)
class Portions:
    """For one request."""

    worker: Worker
    background: Background
    pipeline: Pipeline
    options: PipelineOptions
    progress: RequestProgress

    async def translate(self, units: Sequence[Unit]) -> list[Translation]:
        self.progress.total += len(units)
        found: dict[int, Translation] = {}
        for portion in _portions_of(units):
            translations = await self._translate([units[index] for index in portion])
            found.update(zip(portion, translations, strict=True))
            self.progress.finished += len(portion)
            self.progress.running = None
        return [found[index] for index in range(len(units))]

    async def _translate(self, units: list[Unit]) -> list[Translation]:
        pipeline, options = self.pipeline, self.options
        split = await self._each(units, lambda n, check: pipeline.split(units[n], options, check))
        sources = [source for each in split for source in each.sources]
        counts = [len(each.sources) for each in split]
        places = [(x.line, n) for x, count in zip(units, counts, strict=True) for n in range(count)]
        task = Task(pipeline, options, sources, places)
        self.progress.running = len(units), task
        translated = await asyncio.wrap_future(self.worker.submit(task))
        done = iter(translated)
        own = [list(islice(done, count)) for count in counts]

        def assemble(n: int, check: Check) -> Translation:
            def of(segments: list[TranslatedSegment]) -> Translation:
                check()
                whole = pipeline.assemble(units[n], split[n], segments, options, task.checker)
                return replace(whole, parts=[])  # without the tokens

            return replace(of(own[n]), others=list(map(of, later_alternatives(own[n], options))))

        return await self._each(units, assemble)

    async def _each(
        self, units: list[Unit], function: Callable[[int, Check], Result]
    ) -> list[Result]:
        """What the function gives for each unit's index."""

        def step(checkpoint: Check) -> list[Result]:
            results = []
            for index in range(len(units)):
                checkpoint()
                results.append(function(index, checkpoint))
            return results

        if sum(map(_size_of, units)) <= QUICK_CHARACTERS:
            return step(lambda: None)
        return await self.background.run(step)


def _portions_of(units: Sequence[Unit]) -> Iterator[list[int]]:
    """Their indexes. Texts of like length come together, as they make the best batches."""
    portion, size = list[int](), 0
    for index in sorted(range(len(units)), key=lambda index: len(units[index].text)):
        portion.append(index)
        if (size := size + _size_of(units[index])) >= PORTION_CHARACTERS:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def _size_of(unit: Unit) -> int:
    return len(unit.text) + SOURCE_CHARACTERS
