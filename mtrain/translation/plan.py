"""Which files a translation reads and writes. All is checked here, before the work starts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mtrain.corpus.folders import is_hidden
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError, some_of
from mtrain.files import file_bytes, is_same_file, is_stream
from mtrain.filesystem import Access, File, walk
from mtrain.formats.registry import BY_OPTION, CODE
from mtrain.formats.structures import choose_format, document_format, file_format
from mtrain.storage.outputs import Outputs, identity
from mtrain.translation.options import PipelineOptions

_SIGNS_OF_A_REPORT = (b"default-src 'none'", b"<title>Review: ")  # see reports/templates


class PlannedFile(NamedTuple):
    """A file of a folder, and where its translation goes."""

    source: Path
    target: Path
    format: str
    access: Access


@dataclass
class FolderPlan:
    source: Path
    output: Path
    overwrite: bool
    access: Access  # for the report, which quotes every file
    files: list[PlannedFile] = field(default_factory=list)
    folders: dict[Path, Access] = field(default_factory=dict)  # of the output
    failures: list[str] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)  # mtrain translates no such format

    def describe_left_out(self) -> str:
        """Those in a format that has text come first, with its name."""
        kinds = {path: file_format(path) for path in self.left_out}
        with_text = {path: kind.name for path, kind in kinds.items() if kind and kind is not CODE}
        others = [path for path in self.left_out if path not in with_text]
        return some_of([*(f"{path} is {name}" for path, name in with_text.items()), *others])


class FilePlan(NamedTuple):
    format: str
    overwrite: bool
    access: Access
    is_updated: bool  # if not, the output is just written
    is_in_place: bool


class Planner:
    def __init__(
        self,
        spec: ModelSpec,
        options: PipelineOptions,
        format: str | None,
        report: Path | None,
        overwrite: bool,
    ) -> None:
        self._languages = spec.card.languages
        self._format, self._report, self._overwrite = format, report, overwrite
        quoted = options.files(self._languages)  # a memory's text gets into the output too
        self._read, self._access = [*spec.files, *quoted], Access.of(quoted)

    def file(self, source: File | None, output: Path | None, score: Path | None = None) -> FilePlan:
        """Without a source, the text is on the command line. Plain lines replace their output."""
        format = self._format or "lines"
        if isinstance(source, Path):
            format = choose_format(source, self._format, self._languages)
        is_in_place = bool(output and source and is_same_file(output, source))
        is_in_place &= isinstance(source, Path) and BY_OPTION[format].is_bilingual
        outputs = Outputs([None if is_in_place else source, score, *self._read])
        if output:
            outputs.add(output, "--output")
        self._add_report(outputs)
        access = self._access & Access.of([source, score])
        is_updated = bool(output and format != "lines" and not is_stream(output))
        overwrite = self._overwrite and not is_in_place
        return FilePlan(format, overwrite, access, is_updated, is_in_place)

    def folder(self, source: Path, output: Path) -> FolderPlan:
        """All in the source is input, even inside the output: nobody can tell who wrote it."""
        if is_same_file(source, output) or (output.exists() and not output.is_dir()):
            raise InputError(f"--input {source} is a folder, so --output must be another folder.")
        plan, inputs = FolderPlan(source, output, self._overwrite, self._access), list[Path]()
        in_use = set(map(identity, self._read))
        for folder, paths in _listing(source):
            place = output / folder.relative_to(source)
            plan.folders[place] = Access.of([folder])
            if folder != source:
                plan.folders[place] &= plan.folders[place.parent].inside()
            inside = self._access & plan.folders[place].inside()
            for path in paths:
                inputs.append(path)
                try:
                    format = self._format_in_folder(path)
                except InputError as error:
                    if identity(path) not in in_use:  # a glossary may lie among the documents
                        plan.failures.append(str(error))
                    continue
                if format:
                    access = inside & Access.of([path])
                    plan.files.append(PlannedFile(path, place / path.name, format, access))
                    plan.access &= access
                else:
                    plan.left_out.append(path)
        if not (plan.files or plan.failures):
            found = f" ({plan.describe_left_out()})" if plan.left_out else ""
            raise InputError(
                f"{source} has no file with a known ending{found}. Name one with --format."
            )
        outputs = Outputs([*inputs, *self._read])
        for file in plan.files:
            outputs.add(file.target, "--output", file.source)
        self._add_report(outputs)
        return plan

    def _format_in_folder(self, path: Path) -> str | None:
        """None for what lies beside documents, such as a picture or a site's settings."""
        if path.is_dir() or not (self._format or document_format(path, self._languages)):
            return None
        return choose_format(path, self._format, self._languages)

    def _add_report(self, outputs: Outputs) -> None:
        if not (path := self._report):
            return
        outputs.add(path, "--report")
        if not (self._overwrite or _is_replaceable_report(path)):
            raise InputError(
                f"Not replaced, as a person may have written what is there: {path}.",
                "Add --overwrite, or write to another place.",
            )


def _is_replaceable_report(path: Path) -> bool:
    """Nobody corrects a report. But any other file there may be an earlier translation."""
    start = next(file_bytes(path), b"") if path.is_file() and not is_stream(path) else b""
    return not start or all(sign in start for sign in _SIGNS_OF_A_REPORT)


def _listing(source: Path) -> list[tuple[Path, list[Path]]]:
    """Without pipes and hidden files."""
    try:
        return [
            (folder, [x for x in paths if x.is_file() or x.is_dir() or not x.exists()])
            for folder, paths in walk(source, is_hidden)
        ]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def make_folder(path: Path, plan: FolderPlan) -> None:
    """Make a folder of the output with its parents, none more open than the input's folder."""
    if path.is_dir():
        return
    make_folder(path.parent, plan)
    access = plan.folders.get(path) or next(iter(plan.folders.values()))
    try:
        path.mkdir(access.mode_in(path.parent), exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None
