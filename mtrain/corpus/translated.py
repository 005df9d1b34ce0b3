"""Reads documents beside their translations, and pairs their texts: by key, or by aligning them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TypeGuard

from mtrain.config.corpora import FilePair, PathCorpus
from mtrain.corpus.copies import mark_old_copies
from mtrain.corpus.folders import name_of
from mtrain.corpus.keyed import pair_by_key
from mtrain.corpus.partners import are_named_in_reverse
from mtrain.corpus.prose import Unit, passages_of_lines
from mtrain.corpus.prose_pairs import Aligner, Known, align_sentences, pair_prose
from mtrain.corpus.sides import ROWS_CHECKED_FOR_SCRIPTS, are_swapped, swapped_error
from mtrain.corpus.text_pairs import MALFORMED, UNRELATED, TextPair
from mtrain.corpus.unconfirmed import mark_unconfirmed
from mtrain.documents.limits import read_whole
from mtrain.documents.passages import Passage, passages_in
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes, is_same_file, stream_lines
from mtrain.filesystem import status_of
from mtrain.formats.registry import BY_OPTION, TEXT, Format
from mtrain.formats.rows import Row
from mtrain.formats.structures import LINES_LOOKED_AT, check_plain_lines, paired_formats
from mtrain.languages import ANY_LANGUAGE, LanguagePair

log = logging.getLogger(__name__)

MAX_CHARACTERS = 200_000_000  # of all documents that are aligned together


@dataclass
class PairedFiles:
    files: FilePair
    pairs: list[TextPair] = field(default_factory=list)
    failure: InputError | None = None  # why they could not be read

    @property
    def is_unrelated(self) -> bool:
        return any(each.problem == UNRELATED for each in self.pairs)

    @property
    def own_pairs(self) -> list[TextPair]:
        return [each for each in self.pairs if not each.is_extra]

    def rows(self, for_memory: bool = False) -> Iterator[Row]:
        """A row has the place of its source, if it has a source."""
        source, target = str(self.files.source), str(self.files.target)
        if self.failure:
            yield Row("", "", source, 1, MALFORMED)
        for pair in self.pairs if for_memory else self.own_pairs:
            file = source if pair.source_lines else target
            line = (*pair.source_lines, *pair.target_lines, 1)[0]
            row = Row.tidy(pair.source, pair.target, file, line, pair.problem)
            yield (
                row.of_message(pair.key, pair.target)
                if pair.key
                else row._replace(score=pair.score)
            )


def are_documents(corpus: object, languages: tuple[str, str]) -> TypeGuard[FilePair]:
    """Whether it is two files whose texts must be paired, as they are not line-aligned."""
    if not isinstance(corpus, FilePair):
        return False
    return corpus.align or all(paired_formats(corpus.source, corpus.target, languages))


def pair_documents(
    documents: Sequence[FilePair],
    languages: tuple[str, str],
    known: Known = (),
    format: str | None = None,
    split_sentences: bool = True,
    align: Aligner = align_sentences,
) -> list[PairedFiles]:
    """All prose is aligned together. The `known` pairs and those with keys teach the aligner words.

    A file that can't be read does not stop the others.
    """
    found, unaligned, passages = list(map(PairedFiles, documents)), [], []
    reader = _Reader(LanguagePair(*languages), format, split_sentences)
    for each in found:
        try:
            formats = reader.formats_of(each.files)
            if formats[0].paired_by == "key":
                each.pairs = reader.messages(each.files, formats)
                mark_unconfirmed(each.pairs, each.files, formats, languages[0])
            else:
                passages.append(reader.prose(each.files, formats))
                unaligned.append((each, formats))
        except InputError as error:
            if reader.characters > MAX_CHARACTERS:
                raise
            each.failure = error
    if unaligned:
        keyed = [(x.source, x.target) for each in found for x in each.pairs if not x.problem]
        unit: Unit = "sentence" if split_sentences else "passage"
        pairs = pair_prose(passages, languages, unit, chain(keyed, known), align)
        for (each, formats), own in zip(unaligned, pairs, strict=True):
            mark_unconfirmed(own, each.files, formats, languages[0])
            each.pairs = own
    mark_old_copies([each.pairs for each in found])
    return found


def check_documents(
    found: Sequence[PairedFiles], corpus: PathCorpus | FilePair, languages: tuple[str, str]
) -> None:
    """Refuse swapped sides, and name the files that are left out."""
    first = found[0].files
    given = corpus if isinstance(corpus, FilePair) else first
    if are_named_in_reverse(first.source, first.target, languages):
        sign = f"By its name, it is {languages[1]} and {first.target} is {languages[0]}."
        raise swapped_error(given, str(first.source), languages, sign=sign)
    rows = (row for each in found for row in each.rows() if row.is_usable)
    if are_swapped(checked := list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS)), languages):
        raise swapped_error(given, checked[0].file, languages)
    for each in found:
        if each.failure:
            log.warning(f"Left out with its partner: {each.failure}")
        elif each.is_unrelated:
            log.warning(
                f"{name_of(each.files)} are not translations of each other, and give no pairs."
            )


@dataclass
class _Reader:
    languages: LanguagePair
    format: str | None
    split_sentences: bool
    characters: int = 0  # of prose

    def formats_of(self, files: FilePair) -> Sequence[Format]:
        source, target = files.source, files.target
        if is_same_file(source, target):
            raise InputError(f"{source} is paired with itself.", "Name its translation.")
        if self.format:
            return [BY_OPTION[self.format]] * 2
        formats = [each or TEXT for each in paired_formats(source, target, self.languages)]
        if [each.paired_by for each in formats].count("key") == 1:
            raise InputError(
                f"{source} is {formats[0].name} and {target} is {formats[1].name}, so only one of "
                "them has keys.",
                "Give two files with keys, or two without.",
            )
        return formats

    def messages(self, files: FilePair, formats: Sequence[Format]) -> list[TextPair]:
        """The source gets the plural forms of the target's language, and the target its own."""
        source, target = self.languages
        ours = _passages(files.source, formats[0], files.encoding, source, target)
        theirs = _passages(files.target, formats[1], files.encoding, target, ANY_LANGUAGE)
        for path, passages in [(files.source, ours), (files.target, theirs)]:
            _check_has_text(path, passages)
        return list(pair_by_key(ours, theirs, target))

    def prose(self, files: FilePair, formats: Sequence[Format]) -> list[list[Passage]]:
        sides = zip((files.source, files.target), formats, self.languages, strict=True)
        return [self._prose(*side, files.encoding) for side in sides]

    def _prose(self, path: Path, format: Format, language: str, encoding: str) -> list[Passage]:
        if format is TEXT:
            passages = passages_of_lines(
                self._lines(path, encoding), language, self.split_sentences
            )
        else:
            passages = _passages(path, format, encoding, language, language)
            self._count(path, sum(len(each.text) for each in passages))
        _check_has_text(path, passages)
        return passages

    def _lines(self, path: Path, encoding: str) -> Iterator[str]:
        if not self.format:  # by its name, before a binary file fails as text
            check_plain_lines(path, [], self.languages)
        if (status := status_of(path)) and status.st_size > MAX_CHARACTERS:
            self._count(path, status.st_size)  # at once, and not after reading most of it
        first = list(islice(lines := stream_lines(path, encoding), LINES_LOOKED_AT))
        if not self.format:
            check_plain_lines(path, first, self.languages)
        for line in chain(first, lines):
            self._count(path, len(line) + 1)
            yield line

    def _count(self, path: Path, characters: int) -> None:
        self.characters += characters
        if self.characters > MAX_CHARACTERS:
            raise InputError(
                f"With {path}, the documents have more than {MAX_CHARACTERS:,} characters of text, "
                "which is the limit.",
                "Give them to `mtrain align` in several parts.",
            )


def _passages(path: Path, format: Format, encoding: str, source: str, target: str) -> list[Passage]:
    name, option = str(path), format.option or format.near
    content = read_whole(file_bytes(path), name, option)
    if not content:
        return []
    if encoding != "UTF-8" and not format.is_binary:
        text = "".join(decoded([content], name, encoding)).removeprefix("\ufeff")
        content = text.encode("utf-8-sig")  # the mark overrules what XML or HTML declares
    return passages_in(content, name, option, LanguagePair(source, target))


def _check_has_text(path: Path, passages: Sequence[Passage]) -> None:
    if not any(each.text.strip() for each in passages):
        raise InputError(f"{path} has no text.", "Check the file.")
