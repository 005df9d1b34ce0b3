"""Takes all the corpora of a run in chunks of rows, and then reports on their spelling."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from mtrain.config.corpora import Corpus, FilePair
from mtrain.config.parts import CorpusPart, PartKind, directions_of
from mtrain.corpus.chunks import CorpusReader
from mtrain.corpus.folders import as_folder, list_corpora, text_files
from mtrain.corpus.inspection import Sample, is_encoded_twice
from mtrain.corpus.spelling import forms, leftovers, variants
from mtrain.corpus.spelling.files import FileText, Line
from mtrain.corpus.spelling.findings import Finding, config_line, followed_by, settled, shown, some
from mtrain.corpus.translated import are_documents
from mtrain.formats.rows import Row
from mtrain.languages import is_same_code
from mtrain.text.normalize import clean_source

MAX_FILES = 50  # of one corpus; its further files, and its documents, count as one
MAX_WARNINGS = 5  # for one language; the report has the others
MAX_SHOWN_CHARACTERS = 60


class FileSpelling(BaseModel):
    name: str
    language: str
    split: str
    lines: int
    characters: str  # beyond the letters and digits of ASCII, the most common first


class Spelling(BaseModel):
    """The report. A warning is among the findings too."""

    files: list[FileSpelling] = []
    findings: list[str] = []
    warnings: list[str] = []
    replace_line: str = ""  # for the config, if that would help


class SpellingSurvey:
    """Reads as the `CorpusReader` does, and takes note of all that people have written."""

    def __init__(self, reader: CorpusReader) -> None:
        self._reader, self._data = reader, reader.data
        self._files: dict[tuple[str, str, int, str], FileText] = {}  # split, file, side, language

    def read(self, part: CorpusPart) -> Iterator[list[Row]]:
        sides = [0, 1] if part.kind is PartKind.REAL else [int(part.is_backwards)]
        return self._noting(self._reader.read(part), part.corpus, "train", part.languages, sides)

    def read_pairs(self, corpus: Corpus, split: str) -> Iterator[list[Row]]:
        chunks, languages = self._reader.read_pairs(corpus, split), self._data.languages_of(corpus)
        return self._noting(chunks, corpus, split, languages, [0, 1])

    def _noting(
        self,
        chunks: Iterable[list[Row]],
        corpus: object,
        split: str,
        languages: tuple[str, str],
        sides: Sequence[int],
    ) -> Iterator[list[Row]]:
        sample, counted_as = Sample(), dict[str, str]()
        names: tuple[Mapping[str, str], ...] = ()

        def text_in(file: str, side: int) -> FileText:
            if file not in counted_as:
                # One page is too short to compare with another: it lacks letters by chance.
                files = FilePair(source=Path(file), target=Path(names[1].get(file, file)))
                is_page = len(names[1]) > 1 and are_documents(files, languages)
                counted_as[file] = "" if is_page or len(counted_as) >= MAX_FILES else file
            key = counted_as[file]
            if (full_key := (split, key, side, languages[side])) not in self._files:
                name = names[side].get(file, file) + ("" if key else " and later files")
                self._files[full_key] = FileText(name, languages[side], split)
            return self._files[full_key]

        for chunk in chunks:
            names = names or ({}, _target_files(corpus, languages))  # once the corpus can be read
            usable = [row for row in chunk if not row.problem]
            sample.add(usable)
            for file, group in groupby(usable, lambda row: row.file):
                *texts, _, numbers = list(zip(*group, strict=True))[:4]
                for side in sides:
                    text_in(file, side).add(texts[side], names[side].get(file, file), numbers)
            yield chunk
        for file in counted_as:
            for side in sides:
                text_in(file, side).uncomposed += self._reader.uncomposed.pop((file, side), 0)
        for row in sample.rows:
            pair = row.source, row.target
            for side in (each for each in sides if pair[each]):
                place = f"{names[side].get(row.file, row.file)}, line {row.line}"
                opposite = pair[1 - side] if len(sides) > 1 else ""
                text_in(row.file, side).sample.append(Line(pair[side], opposite, place))

    def report(self) -> Spelling:
        files = sorted(self._files.values(), key=lambda file: file.split != "train")
        findings, tables = dict[str, list[Finding]](), dict[str, dict[str, str]]()
        for language in dict.fromkeys(file.language for file in files):
            own = [file for file in files if file.language == language]
            findings[language] = self._judged(_findings(own, self._reader.normalize), language)
            found = ChainMap(*(dict(x.replacements) for x in findings[language] if x.is_harmful))
            counts = sum((file.characters.counts for file in own), Counter())
            if table := settled(found, counts):
                tables[language] = followed_by(self._data.replacements(language), table)
        # One line for everything, since a config can have the key only once.
        others = {
            code: table
            for code, table in self._data.replace.items()
            if not any(is_same_code(code, each) for each in tables)
        }
        line = config_line(others | tables) if tables else ""
        advice = f" For one spelling, write under data: `{line}`" if line else ""
        return Spelling(
            files=list(map(_summary, files)),
            findings=[f"{key}: {x.text}" for key, own in findings.items() for x in own],
            warnings=[
                f"the spelling of {language}: {each.text}{advice * bool(each.replacements)}"
                for language, own in findings.items()
                for each in own[:MAX_WARNINGS]
                if each.is_harmful
            ],
            replace_line=line,
        )

    def _judged(self, findings: Iterable[Finding], language: str) -> list[Finding]:
        """The harmful ones come first. What mtrain evens out in a source does no harm.

        Nothing is warned of twice: text that is encoded twice has a warning of its own.
        """
        is_target = any(language == each.target for each in directions_of(self._data))
        judged, covered, misread = [], set[frozenset[str]](), dict[FileText, bool]()
        for finding in findings:
            if finding.is_harmful:
                for file in (each for each in finding.files if each not in misread):
                    misread[file] = is_encoded_twice([x.text for x in file.sample], language)
                if any(misread[file] for file in finding.files):
                    continue
            if pairs := finding.replacements.items():
                is_cleaned = not is_target and all(
                    clean_source(x) == clean_source(y) for x, y in pairs
                )
                if is_cleaned or covered.issuperset(map(frozenset, pairs)):
                    finding = finding._replace(is_harmful=False)
                covered.update(map(frozenset, pairs))
            judged.append(finding)
        return sorted(judged, key=lambda each: not each.is_harmful)


def _findings(files: Sequence[FileText], is_composed: bool) -> Iterator[Finding]:
    """Of one language's files."""
    for file in files:
        yield from leftovers.row_numbers(file)
        yield from leftovers.leftovers(file)
        yield from forms.look_alikes(file)
        yield from variants.within_file(file)
        yield from forms.uncomposed(file, is_composed)
    yield from variants.between_files(files)
    yield from forms.several_forms(files)
    yield from variants.unseen_in_training(files)


def _summary(file: FileText) -> FileSpelling:
    common = (x for x, _ in file.characters.counts.most_common())
    unusual = (shown(x) for x in common if x != " " and not (x.isascii() and x.isalnum()))
    return FileSpelling(
        name=file.name,
        language=file.language,
        split=file.split,
        lines=file.lines,
        characters=some(unusual, " ", MAX_SHOWN_CHARACTERS),
    )


def _target_files(corpus: object, languages: tuple[str, str]) -> dict[str, str]:
    """A row names the file of its source. This gives the file of its target."""
    folder = as_folder(corpus, languages)
    groups = list_corpora(folder, languages).corpora if folder else [text_files(corpus, languages)]
    return {str(group[0]): str(group[-1]) for group in groups if group}
