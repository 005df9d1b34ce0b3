"""Reads a run's corpora in chunks of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from mtrain.config.corpora import Corpus, StoredPair, TextCorpus
from mtrain.config.parts import CorpusPart
from mtrain.config.schema import DataConfig
from mtrain.corpus.folders import as_folder, named_files
from mtrain.corpus.inspection import Inspection
from mtrain.corpus.prose_pairs import Aligner, align_sentences
from mtrain.corpus.ranges import RANGE, join_ranges
from mtrain.corpus.reading import corpus_digest, file_digest, read_rows
from mtrain.corpus.run_documents import RunDocuments
from mtrain.corpus.synthetic import Teacher, read_sentences, synthesize
from mtrain.events import ProgressListener
from mtrain.formats.rows import Row
from mtrain.text.replacing import Replacer
from mtrain.text.tokenizer import compose, tidy_spaces

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 1_000_000


@dataclass
class CorpusReader:
    data: DataConfig
    normalize: bool = True  # whether to put the text in Unicode's form NFC
    teachers: Mapping[CorpusPart, Teacher] = field(default_factory=dict)
    translations: Path = Path()  # the cache of what the teachers write
    translate_at_most: int | None = None  # sentences of each text
    on_event: ProgressListener = lambda event: None
    align: Aligner = align_sentences
    warnings: list[str] = field(default_factory=list)  # about the text that has been read
    # For each file and side, the rows that were not in NFC.
    uncomposed: Counter[tuple[str, int]] = field(default_factory=Counter)

    def read(self, part: CorpusPart) -> Iterator[list[Row]]:
        """One entry of data.train. Text without a teacher gives rows with one side."""
        if not isinstance(part.corpus, TextCorpus):
            return self.read_pairs(part.corpus, "train")
        sentences = (row for row in read_sentences(part) if RANGE not in row[:2])  # it is no text
        rows = self._replaced(self._normalized(sentences), part.languages)
        if teacher := self.teachers.get(part):
            rows = synthesize(islice(rows, self.translate_at_most), teacher, self.translations)
            source, target = part.languages
            written = (source, "") if part.is_backwards else ("", target)
            rows = self._replaced(rows, written)
        return in_chunks(rows)

    def read_pairs(self, corpus: Corpus, split: str) -> Iterator[list[Row]]:
        languages = self.data.languages_of(corpus)
        pair = partial(self._documents.pair, split, languages)
        rows = read_rows(corpus, split, languages, self._named_beside(corpus, split), pair)
        rows, inspection = join_ranges(rows, languages), Inspection(languages)
        to_replace = ("", "") if isinstance(corpus, StoredPair) else languages
        for chunk in in_chunks(self._replaced(self._normalized(rows), to_replace)):
            inspection.add(chunk)
            yield chunk
        self.warnings += (f"data.{split}: {warning}" for warning in inspection.warnings())

    def digest(self, part: CorpusPart) -> str:
        """A hash of all that decides the rows of `read`."""
        if not isinstance(text := part.corpus, TextCorpus):
            return self.digest_pairs(text, "train")
        key = (self.teachers[part].key, self.translate_at_most) if part in self.teachers else None
        settings = text.encoding, part.teacher_languages, part.languages, key
        return repr([file_digest(text.text), settings, self._tables(part.languages)])

    def digest_pairs(self, corpus: Corpus, split: str) -> str:
        languages = self.data.languages_of(corpus)
        digest = corpus_digest(corpus, split, languages, self._named_beside(corpus, split))
        return repr([digest, self._tables(languages)])

    @cached_property
    def _documents(self) -> RunDocuments:
        return RunDocuments(self.data, self._named_beside, self.align, self.on_event)

    def _tables(self, languages: tuple[str, str]) -> list[list[tuple[str, str]]]:
        return [sorted(self.data.replacements(each).items()) for each in languages]

    def _named_beside(self, corpus: Corpus, split: str) -> set[Path]:
        """The files that the split names on their own, and that a folder so leaves out."""
        languages_of = self.data.languages_of
        if not as_folder(corpus, languages := languages_of(corpus)):
            return set()
        others = getattr(self.data, split)
        return named_files(
            [x for x in others if isinstance(x, TextCorpus) or languages_of(x) == languages],
            languages,
        )

    def _normalized(self, rows: Iterable[Row]) -> Iterable[Row]:
        return map(self._composed, rows) if self.normalize else rows

    def _composed(self, row: Row) -> Row:
        source, target = compose(row.source), compose(row.target)
        if source == row.source and target == row.target:  # a new row is slow
            return row
        self.uncomposed[row.file, 0] += source != row.source
        self.uncomposed[row.file, 1] += target != row.target
        return row._replace(source=source, target=target)

    def _replaced(self, rows: Iterable[Row], languages: tuple[str, str]) -> Iterable[Row]:
        """The rows with `data.replace` applied. A side whose language is "" stays as it is."""
        if not any(tables := list(map(self.data.replacements, languages))):
            return rows
        in_source, in_target = map(Replacer, tables)
        return (
            row._replace(
                source=tidy_spaces(in_source(row.source)),
                target=tidy_spaces(in_target(row.target)),
                target_as_written=in_target(row.target_as_written),
            )
            for row in rows
        )


def in_chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.source) + len(row.target)
        if len(chunk) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
