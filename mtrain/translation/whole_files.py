"""Translating documents with a model: one file, or all the files of a folder."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from mtrain.corpus.folders import text_files
from mtrain.corpus.slot_pairs import align_layouts
from mtrain.documents.job import Document, Key, Original, Watch
from mtrain.documents.limits import read_whole
from mtrain.documents.review import TextResult
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import file_bytes, write_bytes
from mtrain.filesystem import Access
from mtrain.formats.registry import STRING_CATALOG
from mtrain.formats.structures import refuse_binary
from mtrain.languages import LanguagePair, standard_tag
from mtrain.memory.store import TranslationMemory
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import FilePlan, FolderPlan, PlannedFile, make_folder
from mtrain.translation.segments import Unit
from mtrain.translation.translations import Translation, name_lines, warn_about
from mtrain.updating.fingerprints import digest
from mtrain.updating.state import States
from mtrain.updating.summary import Summary
from mtrain.updating.update import Settings, Update

log = logging.getLogger(__name__)

# Small files wait for each other, up to one of these limits, so that their texts share batches.
TEXTS_AT_ONCE = 512
BYTES_AT_ONCE = 4_000_000


_Started = tuple[PlannedFile, Update, Original | None, Document | None]


@dataclass
class Outcome:
    """Of translating into a file or a folder."""

    results: list[TextResult] = field(default_factory=list)  # of the texts that were translated
    summary: Summary = field(default_factory=Summary)
    remark: str = ""
    failures: list[str] = field(default_factory=list)
    finished: int = 0  # files
    written: int = 0  # those of them that have changed

    def to_replace(self, report: Path | None) -> Path | None:
        """If all outputs were up to date, the report of the run that wrote them stays."""
        is_idle = self.finished and not (self.written or self.results)
        return None if is_idle and report and report.is_file() else report

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures.append(str(error))

    def raise_failures(self) -> None:
        if self.failures:
            count = f"{len(self.failures):,} of {len(self.failures) + self.finished:,}"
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
        job = original.job(original.name, self._languages, self._memories, self._known, watch=watch)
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
        self._languages = spec.card.languages
        self._aligner = partial(align_layouts, languages=self._languages)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._load()

    def translate(self, content: bytes, name: str, format: str) -> Document:
        return self._finish(Original(content, name, format))

    def translate_into(self, original: Original, output: Path, plan: FilePlan) -> Outcome:
        if not plan.is_updated:
            document = self._finish(original)
            write_bytes(output, document.content, plan.access)
            return Outcome(
                document.results, Summary(Counter(new=len(document.results))), document.remark
            )
        done = Outcome()
        with States(plan.access, afresh=plan.overwrite) as states:
            settings = self._settings(plan.overwrite)._replace(is_in_place=plan.is_in_place)
            state = None if plan.is_in_place else states.of(output)
            # In the other formats, the tool that merges a new source marks what has changed.
            if plan.is_in_place and original.format == STRING_CATALOG.option:
                state = states.of_language(output, settings.languages.target)
            update = Update(original, output, state, settings)
            Update.align([update], self._aligner)
            self._complete(update, update.plan(), None, plan.access, done)
        done.summary.warn()
        return done

    def translate_folder(self, plan: FolderPlan) -> Outcome:
        """A file that fails does not stop the others."""
        done = Outcome(failures=list(plan.failures))
        if count := len(plan.left_out):
            log.warning(
                f"Files of no known format, left out: {count:,} ({plan.describe_left_out()})"
            )
        with States(plan.access, plan.output, afresh=plan.overwrite) as states:
            started = self._in_groups(self._updates(plan, states, done), done)
            for number, (file, update, work, document) in enumerate(started):
                self._on_event(StageEvent("Translating", number, len(plan.files), "files"))
                with done.noting_failure():
                    prepare = partial(make_folder, file.target.parent, plan)
                    self._complete(update, work, document, file.access, done, prepare)
            if states.of_folder:
                done.summary.add_orphans(states.of_folder, plan.source, plan.output)
        done.summary.warn()
        done.remark = f"Files written to {plan.output}: {done.written:,}"
        return done

    def _settings(self, overwrite: bool) -> Settings:
        options, languages = self._options, self._languages
        files = [x for each in options.memory for x in text_files(each, languages)]
        memory = digest("".join(digest(x.read_bytes()) for x in files)) if files else ""
        memories = [each for each in options.memories if not each.is_own]
        tags = LanguagePair(*map(standard_tag, languages))
        return Settings(tags, memories, memory, options.min_quality, overwrite)

    def _updates(
        self, plan: FolderPlan, states: States, done: Outcome
    ) -> Iterator[tuple[PlannedFile, Update]]:
        """Some files at a time, as an alignment is better with more text."""
        group, size, settings = dict[PlannedFile, Update](), 0, self._settings(plan.overwrite)
        for file in plan.files:
            with done.noting_failure():
                original = read_original(file.source, file.format)
                group[file] = Update(original, file.target, states.of(file.target), settings)
                size += len(original.content)
            if size >= BYTES_AT_ONCE or file is plan.files[-1]:
                Update.align(list(group.values()), self._aligner)
                yield from group.items()
                group, size = {}, 0

    def _in_groups(
        self, updates: Iterator[tuple[PlannedFile, Update]], done: Outcome
    ) -> Iterator[_Started]:
        """Each file, once its texts are known. It has a document if they were known already."""
        while True:
            group, size, prefix = list[_Started](), 0, ""
            for file, update in updates:
                with done.noting_failure():
                    work, prefix = update.plan(), f"{file.source}: "
                    group.append((file, update, work, work and self._passes.rewrite(work)))
                    size += len(update.original.content)
                if len(self._passes.missing) >= TEXTS_AT_ONCE or size >= BYTES_AT_ONCE:
                    break
            if not group:
                return
            if self._passes.missing:
                _ = self._pipeline  # a bad model fails only once
                with suppress(InputError):  # it comes again, for the one file that causes it
                    self._learn(prefix)
            yield from group

    def _complete(
        self,
        update: Update,
        work: Original | None,
        document: Document | None,
        access: Access,
        done: Outcome,
        prepare: Callable[[], None] | None = None,
    ) -> None:
        """For a file of a folder, `prepare` makes the folder that it goes into."""
        if work:
            prefix = f"{work.name}: " if prepare else ""
            document = self._finish(work, prefix, document, update.source_line)
            if prepare:
                prepare()
        done.written += update.finish(document, access)
        done.finished += 1
        done.summary.add(update.target, update.entry, update.counts, update.state)
        if document:
            done.results += document.results
            done.remark = document.remark

    def _finish(
        self,
        original: Original,
        prefix: str = "",
        document: Document | None = None,
        source_line: Callable[[int], int] = lambda line: line,
    ) -> Document:
        """`prefix` starts each warning and each line of progress."""
        while not (document := document or self._passes.rewrite(original)):
            self._learn(prefix)
        results = [each._replace(line=source_line(each.line)) for each in document.results]
        document = document._replace(results=results, left=list(map(source_line, document.left)))
        _warn(document, prefix)
        return document

    def _learn(self, prefix: str) -> None:
        units = self._passes.take_missing()
        found = self._pipeline.translate_with_progress(
            units, self._options, f"{prefix}Translating", self._on_event
        )
        self._passes.learn(units, found)


def read_original(path: Path, format: str) -> Original:
    if format == "lines" and path.is_file():
        refuse_binary(path)
    return Original(read_whole(file_bytes(path), str(path), format), str(path), format)


def _warn(document: Document, prefix: str) -> None:
    units = [Unit(each.source, each.line) for each in document.results for _ in each.translations]
    found = [x for each in document.results for x in each.translations]
    warn_about(cast(list[Translation], found), units, prefix)  # as `learn` got them
    if document.left:
        log.warning(f"{prefix}{name_lines(document.left)}: some text may be code, so it is kept.")
