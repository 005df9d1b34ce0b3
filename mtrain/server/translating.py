"""Translating the texts, the HTML or the file of one request, with the worker's help."""

import asyncio
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mtrain.documents.job import Job, Key
from mtrain.documents.review import Result
from mtrain.documents.translating import Document, for_documents, rewrite
from mtrain.languages import LanguagePair
from mtrain.server.directions import Direction
from mtrain.server.worker import Task, Worker
from mtrain.translation.results import Translation, describe
from mtrain.translation.segments import Unit, as_units

_LINE_BREAK = re.compile(r"([\r\n]\s*)")  # with the next line's indent


class Answer(NamedTuple):
    """For one text of a request."""

    text: str
    alternatives: Sequence[str] = ()
    translations: Sequence[Translation] = ()  # of its lines or paragraphs

    def details(self, with_match: bool) -> dict[str, Any]:
        """The fields that `translate --json` has too."""
        whole = Result("", 0, "", self.text, list(self.translations))
        matches = whole.matches if with_match else []
        closest = max(matches, key=lambda each: each.similarity, default=None)
        return describe(whole.origin if self.translations else "copy", whole.problems, closest)


async def translate_texts(
    worker: Worker, direction: Direction, texts: list[str], alternatives: int
) -> list[Answer]:
    """Each line is translated as `mtrain translate` does it, and the line breaks stay."""
    options, count = direction.options, 1 + alternatives
    if alternatives:
        beam = 1 if options.sample else max(options.beam, count)
        options = options.model_copy(update={"n_best": count, "beam": beam})
    pieces = [_LINE_BREAK.split(text) for text in texts]
    units = as_units(line for each in pieces for line in each[::2])
    found = iter(await asyncio.wrap_future(worker.submit(Task(direction.pipeline, options, units))))
    return [_joined(list(islice(found, len(each[::2]))), each[1::2]) for each in pieces]


def _joined(lines: list[Translation], breaks: list[str]) -> Answer:
    """Alternative n has alternative n of each line that has so many."""

    def text(rank: int) -> str:
        chosen = (each.alternatives[rank if rank < len(each.alternatives) else 0] for each in lines)
        return "".join(x.translation + gap for x, gap in zip(chosen, [*breaks, ""], strict=True))

    best, *others = dict.fromkeys(map(text, range(max(len(x.alternatives) for x in lines))))
    return Answer(best, others, lines)


async def translate_html(worker: Worker, direction: Direction, texts: list[str]) -> list[Answer]:
    # The byte order mark wins over a page's own charset, which no longer holds.
    contents = [text.encode("UTF-8-sig") for text in texts]
    return [
        Answer(x.content.decode("UTF-8-sig"), (), [t for r in x.results for t in r.translations])
        for x in await translate_documents(worker, direction, contents, "q", "html")
    ]


async def translate_documents(
    worker: Worker,
    direction: Direction,
    contents: list[bytes],
    name: str,
    format: str,
    on_task: Callable[[Task], object] = lambda _: None,
) -> list[Document]:
    """Files are parsed in another thread, so that neither the worker nor other callers wait."""
    pipeline, options = direction.pipeline, for_documents(direction.options)
    known: dict[Key, Translation] = {}

    def rewrite_all() -> tuple[list[Document], dict[Key, Unit]]:
        jobs = [
            Job(name, pipeline.engine.card.languages, options.memories, known) for _ in contents
        ]
        documents = [rewrite(x, format, job) for x, job in zip(contents, jobs, strict=True)]
        return documents, {key: unit for job in jobs for key, unit in job.missing.items()}

    while True:  # twice; see documents/job.py
        documents, missing = await asyncio.to_thread(rewrite_all)
        if not missing:
            return documents
        on_task(task := Task(pipeline, options, list(missing.values())))
        known.update(zip(missing, await asyncio.wrap_future(worker.submit(task)), strict=True))


def text_in(content: bytes, name: str, format: str, languages: LanguagePair) -> str:
    """What would be translated in a document, without its markup and code."""
    rewrite(content, format, job := Job(name, languages, (), {}))
    return "\n".join(each.markup.sub(" ", each.text) for each in job.missing.values())
