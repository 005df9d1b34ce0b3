"""Reads what --source, --reference and --hypothesis name: lines, a corpus, or WMT's markup."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from mtrain.config.corpora import DEMO_NOTICE, BuiltinCorpus, Corpus, PathCorpus
from mtrain.corpus.folders import text_files
from mtrain.corpus.reading import read_rows
from mtrain.errors import InputError
from mtrain.evaluation.wmt import WmtFile, is_wmt
from mtrain.files import format_suffix, stream_lines
from mtrain.formats.registry import CSV, SPREADSHEET, TEXT, TSV
from mtrain.formats.rows import Row, SettingNeeded, listed
from mtrain.formats.structures import (
    LINES_LOOKED_AT,
    SEPARATORS,
    check_plain_lines,
    corpus_format,
    is_table,
    not_plain_lines,
)
from mtrain.languages import ANY_LANGUAGE, Fit, fit

log = logging.getLogger(__name__)

LINES, CORPUS, MARKUP = "lines", "corpus", "markup"  # the kinds of input

Languages = tuple[str | None, str | None]

NOT_A_SEGMENT = ("malformed", "obsolete", "other_language")
_FIRST_ELEMENT = re.compile(r"\s*(?:<!--.*?-->\s*)*+<(\w+)\b.*?</\1>", re.DOTALL | re.IGNORECASE)


class SourceText(NamedTuple):
    """What identifies a segment of a corpus."""

    text: str
    repeat: int  # how many earlier rows have this source

    def __str__(self) -> str:
        return f'the source "{listed([self.text])}"'


@dataclass(frozen=True)
class Side:
    """The sources, the references or the translations that one input holds."""

    name: str
    texts: Mapping[Any, list[str]]  # by line number, SourceText or SegmentId; a list may be empty
    kind: str = LINES
    problems: Mapping[Any, str] = field(default_factory=dict)  # why a row is no pair
    note: str = ""  # on how it was read, for messages

    @property
    def label(self) -> str:
        return f"{self.name} ({self.note})" if self.note else self.name


class LineFile:
    has_both_sides = False

    def __init__(self, lines: list[str], path: Path) -> None:
        self.lines, self.name, self.files = lines, str(path), [path]

    def side(self, part: str, language: str | None) -> Side:
        return Side(self.name, {number: [line] for number, line in enumerate(self.lines)})


class MarkupFile:
    def __init__(self, text: str, path: Path) -> None:
        self._file, self.name, self.files = WmtFile(text, str(path)), str(path), [path]
        self.has_both_sides = {"src", "ref"} <= self._file.parts

    def side(self, part: str, language: str | None) -> Side:
        return Side(
            self.name, self._file.texts(part, language), MARKUP, note=f"WMT's {self._file.format}"
        )


class CorpusRows:
    has_both_sides = True

    def __init__(self, corpus: Corpus, languages: Languages) -> None:
        self.name = name_of(corpus)
        rows = _read_corpus(corpus, languages)
        # The reader has chosen the columns of a table that is named only by its path.
        format = corpus_format(corpus) if isinstance(corpus, Path) else None
        self.columns_are_guessed = bool(format and format.has_columns)
        starts_with_a_pair = any(row.line == 1 for row in rows[:1])
        self.lacks_header = format in (TEXT, TSV, CSV, SPREADSHEET) and starts_with_a_pair
        self.files = [Path(file) for file in {row.file for row in rows}]
        self.files += _files_of(corpus, languages)
        self._rows = dict(zip(source_keys(row.source for row in rows), rows, strict=True))

    def side(self, part: str, language: str | None) -> Side:
        def texts(row: Row) -> list[str]:
            if part == "ref":
                return [row.target] if row.is_usable else []
            if part == "hyp":  # machine translations are often marked as fuzzy or as drafts
                return [] if row.problem in NOT_A_SEGMENT else [row.target]
            return [row.source]

        problems = {key: row.problem for key, row in self._rows.items() if row.problem}
        return Side(self.name, {x: texts(row) for x, row in self._rows.items()}, CORPUS, problems)


Input = LineFile | MarkupFile | CorpusRows


def read_inputs(
    test_set: Sequence[Corpus], systems: Sequence[Corpus], languages: Languages
) -> dict[Corpus, Input]:
    """Read each once. `test_set` has the source and the references."""
    alone = test_set[0] if len(set(test_set)) == 1 else None
    given = list(dict.fromkeys([*test_set, *systems]))
    paths = [x for x in given if isinstance(x, Path) and not _is_corpus(x, x == alone, languages)]
    rows = list(zip_longest(*map(stream_lines, paths)))  # together: one program may fill two pipes
    found: dict[Corpus, Input] = {
        path: _text_file([row[i] for row in rows if row[i] is not None], path, languages)
        for i, path in enumerate(paths)
    }
    return {each: found.get(each) or CorpusRows(each, languages) for each in given}


def source_keys(sources: Iterable[str]) -> list[SourceText]:
    repeats: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [SourceText(text, next(repeats[text])) for text in sources]


def name_of(corpus: Corpus) -> str:
    if isinstance(corpus, Path):
        return str(corpus)
    written = dict(corpus)
    return str(next(written[x] for x in ("path", "target", "dataset", "builtin") if x in written))


def _is_corpus(path: Path, is_alone: bool, languages: Languages) -> bool:
    """The ending decides. But a table must look like one, since plain lines get any ending."""
    if not os.path.lexists(path):  # a prefix or a pattern
        return any(map(os.path.lexists, _files_of(path, languages)))
    if path.is_dir():
        return True
    ending = format_suffix(path)
    if not corpus_format(path) or ending[1:] in languages:  # .mo is also Moldavian
        return False
    if ending not in SEPARATORS:
        return True
    if not path.is_file() or (ending == ".txt" and not is_alone):
        return False  # a pipe can be read only once, and .txt is the usual ending of plain lines
    lines = list(islice(filter(str.strip, stream_lines(path)), LINES_LOOKED_AT))
    return is_table(lines, ending)


def _files_of(corpus: Corpus, languages: Languages) -> list[Path]:
    return text_files(corpus, (languages[0] or "en", languages[1] or ""))


def _text_file(lines: list[str], path: Path, languages: Languages) -> Input:
    text = "\n".join(lines)
    if is_wmt(text):
        return MarkupFile(text, path)
    element = _FIRST_ELEMENT.match(text)
    if element and "\n" in element[0].strip() and not text[element.end() :].strip():
        raise not_plain_lines(path, "XML or HTML")
    check_plain_lines(path, lines, languages)
    return LineFile(lines, path)


def _read_corpus(corpus: Corpus, languages: Languages) -> list[Row]:
    source, target = languages
    if not target:
        raise InputError(f"{name_of(corpus)} has two languages.", "Name one with --target-lang.")
    if isinstance(corpus, BuiltinCorpus):
        log.warning(DEMO_NOTICE)
    if source:
        return _rows(corpus, (source, target))
    error = InputError(
        f"{name_of(corpus)} stands for several files, which are chosen by their languages."
    )
    for guess in _source_guesses(corpus, target):
        try:
            return _rows(corpus, (guess, target))
        except InputError as failure:
            if guess == ANY_LANGUAGE and not _lacks_columns(corpus, failure):
                raise
            error = failure
    remedy = f"{error.remedy} The source's language can be given with --source-lang."
    raise InputError(error.problem, remedy.lstrip())


def _lacks_columns(corpus: Corpus, error: InputError) -> bool:
    """Whether the reader could not choose the two sides, which the source's language may settle."""
    are_given = getattr(corpus, "columns", None)
    return isinstance(error, SettingNeeded) and "columns" in error.settings and not are_given


def _source_guesses(corpus: Corpus, target: str) -> Iterator[str]:
    """The corpus's other language. Among several, or among file names, English is the usual one."""
    path = corpus.path if isinstance(corpus, PathCorpus) else corpus
    if not isinstance(path, Path) or (path.exists() and not path.is_dir()):
        yield ANY_LANGUAGE
    if fit("en", target) is Fit.NONE:
        yield "en"


def _rows(corpus: Corpus, languages: tuple[str, str]) -> list[Row]:
    try:
        return list(read_rows(corpus, "test", languages))
    except InputError as error:
        raise error.at("") from None
