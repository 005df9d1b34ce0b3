"""Translating documents with a model: one file, or all the files of a folder."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from mtrain.documents.formats import format_of, function_of, read_whole, refuse_binary
from mtrain.documents.job import Job, Key, Rewrite
from mtrain.documents.review import Result
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import file_bytes, write_bytes
from mtrain.filesystem import real_path
from mtrain.storage.outputs import check_output
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import Translation, warn_about
from mtrain.translation.segments import Unit


class Document(NamedTuple):
    content: bytes
    results: list[Result]
    filled: int  # see `Job`
    remark: str


@dataclass
class Folder:
    results: list[Result] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)  # they have no known format

    def raise_failures(self) -> None:
        if self.failures:
            count = f"{len(self.failures):,} of {len(self.failures) + len(self.written):,}"
            raise InputError("\n  ".join([f"{count} files are not translated:", *self.failures]))


def for_documents(options: PipelineOptions) -> PipelineOptions:
    return options.model_copy(update={"keep_placeholders": True, "split_sentences": True})


def rewrite(content: bytes, format: str, job: Job) -> Document:
    """The file with the translations that the job knows."""
    rewritten = cast(Rewrite, function_of(format))(content, job)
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
        self._read = [*spec.files, *options.files(self.languages)]
        self._options = for_documents(options)
        self._known: dict[Key, Translation] = {}

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._load()

    def translate(self, content: bytes, name: str, format: str, prefix: str = "") -> Document:
        """`prefix` starts each warning and each line of progress."""
        while True:  # twice; see job.py
            job = Job(name, self.languages, self._options.memories, self._known)
            document = rewrite(content, format, job)
            if not job.missing:
                break
            found = self._pipeline.translate_with_progress(
                list(job.missing.values()), self._options, f"{prefix}Translating", self._on_event
            )
            # Without their tokens, the translations of a large folder take little memory.
            self._known.update(zip(job.missing, (replace(x, parts=[]) for x in found), strict=True))
        units = [Unit(each.source, each.line) for each in job.results for _ in each.translations]
        warn_about([x for each in job.results for x in each.translations], units, prefix)
        return document

    def translate_file(self, path: Path, format: str, prefix: str = "") -> Document:
        if format == "lines" and path.is_file():
            refuse_binary(path)
        content = read_whole(file_bytes(path), str(path), format)
        return self.translate(content, str(path), format, prefix)

    def translate_to(self, source: Path, output: Path, format: str) -> Document:
        self.check_output(output, source)
        document = self.translate_file(source, format)
        write_bytes(output, document.content)
        return document

    def check_output(self, path: Path, source: Path, flag: str = "--output") -> None:
        check_output(path, [source, *self._read], flag)

    def translate_folder(
        self, source: Path, output: Path, format: str | None, report: Path | None = None
    ) -> Folder:
        """A file that fails does not stop the others. With a format, all files are read in it."""
        if real_path(source) == real_path(output) or (output.exists() and not output.is_dir()):
            raise InputError(f"--input {source} is a folder, so --output must be another folder.")
        paths, done = list(_files_in(source, but=output)), Folder()
        inputs, _ = set(map(real_path, paths)), self._pipeline  # a bad model fails only once
        if report and real_path(report) in inputs:
            raise InputError(f"--report {report} is a file of the input. Name another file.")
        for count, path in enumerate(paths):
            self._on_event(StageEvent("Translating", count, len(paths), "files"))
            target = output / path.relative_to(source)
            try:
                if not (own_format := format or format_of(path)):
                    done.left_out.append(path)
                    continue
                if real_path(target) in inputs:
                    raise InputError(f"{path}: its translation would replace the input {target}.")
                document = self.translate_file(path, own_format, f"{path}: ")
                _make_folder(target.parent)
                self.check_output(target, path)
                write_bytes(target, document.content)
            except InputError as error:
                done.failures.append(str(error))
            else:
                done.written.append(target)
                done.results += document.results
        if not (done.written or done.failures):
            raise InputError(f"{source} has no file with a known ending. Name one with --format.")
        return done


def _files_in(folder: Path, but: Path) -> Iterator[Path]:
    """In order of their names, without hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        visible = (name for name in folders if not name.startswith("."))
        folders[:] = sorted(x for x in visible if real_path(Path(parent, x)) != real_path(but))
        # Word leaves a file such as ~$letter.docx beside one that is open.
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None
