"""Translating documents with a model: one file, or all the files of a folder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from mtrain.documents.job import Document, Job, Key, Watch
from mtrain.documents.limits import read_whole
from mtrain.documents.review import TextResult
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import file_bytes, write_bytes
from mtrain.filesystem import Access
from mtrain.formats.structures import refuse_binary
from mtrain.languages import LanguagePair
from mtrain.memory.store import TranslationMemory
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


class Original(NamedTuple):
    """A file before translating."""

    content: bytes
    name: str
    format: str


_Started = tuple[PlannedFile, Original, Document | None]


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
    needed = ("keep_placeholders", "split_sentences", "rates_words_only")
    return options.model_copy(update=dict.fromkeys(needed, True))


class TwoPasses:
    """Rewrites documents, and remembers the translations of their texts. See documents/job.py.

    The caller brings the model, as a server must wait for it in its own way:

        while not (document := passes.rewrite(original)):
            units = passes.take_missing()
            passes.learn(units, translate(units))
    """

    def __init__(self, languages: LanguagePair, memories: Sequence[TranslationMemory]) -> None:
        self._languages, self._memories = languages, memories
        self._known: dict[Key, Translation] = {}
        self.missing: dict[Key, int] = {}

    def rewrite(self, original: Original, watch: Watch | None = None) -> Document | None:
        """None if some of its texts are not known yet. They are added to the `missing` ones."""
        job = Job(original.name, self._languages, self._memories, self._known, watch=watch)
        document = job.run(original.content, original.format)
        self.missing |= job.missing
        return None if job.missing else document

    def take_missing(self) -> list[Unit]:
        missing, self.missing = self.missing, {}
        return [Unit(key.text, line, key.markup, key.context) for key, line in missing.items()]

    def learn(self, units: Sequence[Unit], translations: Sequence[Translation]) -> None:
        keys = (Key(each.text, each.markup, each.context) for each in units)
        self._known.update(zip(keys, translations, strict=True))


class DocumentTranslator:
    """Loads the model when a file first needs it, and translates a repeated text only once."""

    def __init__(
        self,
        spec: ModelSpec,
        load: Callable[[], Pipeline],
        options: PipelineOptions,
        on_event: ProgressListener = lambda _: None,
    ) -> None:
        self._load, self._on_event, self._options = load, on_event, for_documents(options)
        self._passes = TwoPasses(spec.card.languages, options.memories)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._load()

    def translate(self, content: bytes, name: str, format: str) -> Document:
        return self._finish(Original(content, name, format))

    def translate_file(self, path: Path, format: str) -> Document:
        return self._finish(_read(path, format))

    def translate_folder(self, plan: FolderPlan) -> FolderResult:
        """A file that fails does not stop the others."""
        done = FolderResult(list(plan.failures))
        if count := len(plan.left_out):
            log.warning(
                f"Files of no known format, left out: {count:,} ({plan.describe_left_out()})"
            )
        if plan.files:
            _ = self._pipeline  # a bad model fails only once
        for number, (file, original, document) in enumerate(self._in_groups(plan.files, done)):
            self._on_event(StageEvent("Translating", number, len(plan.files), "files"))
            with done.noting_failure():
                document = self._finish(original, f"{file.source}: ", document)
                make_folder(file.target.parent, plan)
                write_document(file.target, document, file.access, plan.overwrite)
                done.written.append(file.target)
                done.results += document.results
        return done

    def _in_groups(self, files: list[PlannedFile], done: FolderResult) -> Iterator[_Started]:
        """Each file, once its texts are known. It has a document if they were known already."""
        group, size = list[_Started](), 0
        for file in files:
            with done.noting_failure():
                original = _read(file.source, file.format)
                group.append((file, original, self._passes.rewrite(original)))
                size += len(original.content)
            is_full = len(self._passes.missing) >= TEXTS_AT_ONCE or size >= BYTES_AT_ONCE
            if is_full or file is files[-1]:
                with suppress(InputError):  # it comes again, for the one file that causes it
                    self._learn(f"{file.source}: ")
                yield from group
                group, size = [], 0

    def _finish(
        self, original: Original, prefix: str = "", document: Document | None = None
    ) -> Document:
        """`prefix` starts each warning and each line of progress."""
        while not (document := document or self._passes.rewrite(original)):
            self._learn(prefix)
        _warn(document, prefix)
        return document

    def _learn(self, prefix: str) -> None:
        units = self._passes.take_missing()
        found = self._pipeline.translate_with_progress(
            units, self._options, f"{prefix}Translating", self._on_event
        )
        self._passes.learn(units, found)


def write_document(path: Path, document: Document, access: Access, overwrite: bool) -> None:
    if not overwrite:
        refuse_existing([path])  # it may have appeared since the plan was made
    write_bytes(path, document.content, access)


def _read(path: Path, format: str) -> Original:
    if format == "lines" and path.is_file():
        refuse_binary(path)
    return Original(read_whole(file_bytes(path), str(path), format), str(path), format)


def _warn(document: Document, prefix: str) -> None:
    units = [Unit(each.source, each.line) for each in document.results for _ in each.translations]
    found = [x for each in document.results for x in each.translations]
    warn_about(cast(list[Translation], found), units, prefix)  # as `learn` got them
