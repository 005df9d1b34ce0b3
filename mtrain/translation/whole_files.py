"""Translating documents with a model: one file, or all the files of a folder."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from mtrain.documents.job import Job, Key, Rewrite
from mtrain.documents.limits import read_whole
from mtrain.documents.review import TextResult
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import file_bytes, write_bytes
from mtrain.filesystem import Access
from mtrain.formats.registry import BY_OPTION, function
from mtrain.formats.structures import refuse_binary
from mtrain.storage.outputs import refuse_existing
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import FolderPlan, PlannedFile, make_folder
from mtrain.translation.segments import Unit
from mtrain.translation.translations import Translation, warn_about

log = logging.getLogger(__name__)

# Small files wait for each other, up to one of these limits, so that their texts share batches.
TEXTS_AT_ONCE = 512
BYTES_AT_ONCE = 4_000_000


class Document(NamedTuple):
    content: bytes
    results: list[TextResult]
    filled: int  # see `Job`
    remark: str


@dataclass
class FolderResult:
    failures: list[str]
    results: list[TextResult] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures.append(str(error))

    def raise_failures(self) -> None:
        if self.failures:
            count = f"{len(self.failures):,} of {len(self.failures) + len(self.written):,}"
            raise InputError("\n  ".join([f"{count} files are not translated:", *self.failures]))


def for_documents(options: PipelineOptions) -> PipelineOptions:
    return options.model_copy(update={"keep_placeholders": True, "split_sentences": True})


def rewrite(content: bytes, format: str, job: Job) -> Document:
    """The file with the translations that the job knows."""
    rewritten = cast(Rewrite, function(BY_OPTION[format].rewriter))(content, job)
    return Document(rewritten, job.results, job.filled, job.remark)


class DocumentTranslator:
    """Loads the model when a file first needs it, and translates a repeated text only once."""

    def __init__(
        self,
        spec: ModelSpec,
        load: Callable[[], Pipeline],
        options: PipelineOptions,
        on_event: ProgressListener = lambda _: None,
    ) -> None:
        self.languages, self._load, self._on_event = spec.card.languages, load, on_event
        self._options = for_documents(options)
        self._known: dict[Key, Translation] = {}

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._load()

    def translate(self, content: bytes, name: str, format: str, prefix: str = "") -> Document:
        """`prefix` starts each warning and each line of progress."""
        while True:  # twice; see job.py
            document, missing = self._rewrite(content, name, format)
            if not missing:
                _warn(document, prefix)
                return document
            del document  # it is as large as the file, and the model needs the memory
            self._learn(missing, prefix)

    def translate_file(self, path: Path, format: str) -> Document:
        return self.translate(_read(path, format), str(path), format)

    def translate_folder(self, plan: FolderPlan) -> FolderResult:
        """A file that fails does not stop the others."""
        done = FolderResult(list(plan.failures))
        if count := len(plan.left_out):
            log.warning(
                f"Files of no known format, left out: {count:,} ({plan.describe_left_out()})"
            )
        if plan.files:
            _ = self._pipeline  # a bad model fails only once
        for count, (file, content, document) in enumerate(self._in_groups(plan.files, done)):
            self._on_event(StageEvent("Translating", count, len(plan.files), "files"))
            with done.noting_failure():
                name = str(file.source)
                if document:
                    _warn(document, f"{name}: ")
                document = document or self.translate(content, name, file.format, f"{name}: ")
                make_folder(file.target.parent, plan)
                write_document(file.target, document, file.access, plan.overwrite)
                done.written.append(file.target)
                done.results += document.results
        return done

    def _in_groups(
        self, files: list[PlannedFile], done: FolderResult
    ) -> Iterator[tuple[PlannedFile, bytes, Document | None]]:
        """Each file, once its texts are known. It has a document if they were known already."""
        group, wanted, size = (
            list[tuple[PlannedFile, bytes, Document | None]](),
            dict[Key, Unit](),
            0,
        )
        for file in files:
            with done.noting_failure():
                content = _read(file.source, file.format)
                document, missing = self._rewrite(content, str(file.source), file.format)
                group.append((file, content, None if missing else document))
                wanted |= missing
                size += len(content)
            if len(wanted) >= TEXTS_AT_ONCE or size >= BYTES_AT_ONCE or file is files[-1]:
                with suppress(InputError):  # it comes again, for the one file that causes it
                    self._learn(wanted, f"{file.source}: ")
                yield from group
                group, wanted, size = [], {}, 0

    def _rewrite(
        self, content: bytes, name: str, format: str
    ) -> tuple[Document, Mapping[Key, Unit]]:
        job = Job(name, self.languages, self._options.memories, self._known)
        return rewrite(content, format, job), job.missing

    def _learn(self, missing: Mapping[Key, Unit], prefix: str) -> None:
        found = self._pipeline.translate_with_progress(
            list(missing.values()), self._options, f"{prefix}Translating", self._on_event
        )
        self._known.update(zip(missing, found, strict=True))


def write_document(path: Path, document: Document, access: Access, overwrite: bool) -> None:
    if not overwrite:
        refuse_existing([path])  # it may have appeared since the plan was made
    write_bytes(path, document.content, access)


def _read(path: Path, format: str) -> bytes:
    if format == "lines" and path.is_file():
        refuse_binary(path)
    return read_whole(file_bytes(path), str(path), format)


def _warn(document: Document, prefix: str) -> None:
    units = [Unit(each.source, each.line) for each in document.results for _ in each.translations]
    warn_about([x for each in document.results for x in each.translations], units, prefix)
