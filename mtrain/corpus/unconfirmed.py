"""Finds the pairs of an output of mtrain that no person stands for, by its state file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mtrain.config.corpora import FilePair
from mtrain.corpus.text_pairs import UNCONFIRMED, TextPair
from mtrain.documents.limits import read_whole
from mtrain.files import file_bytes
from mtrain.formats.registry import BY_OPTION, Format
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.updating.changes import is_persons, records_of_output
from mtrain.updating.slots import Cutter, Layout, Slot
from mtrain.updating.state import entry_for


def mark_unconfirmed(
    pairs: list[TextPair], files: FilePair, formats: Sequence[Format], source_language: str
) -> None:
    """Mark the model's texts, and those that translate an earlier source."""
    slots = list(_unconfirmed(files, formats, source_language))
    keys = {question.context for each in slots for question in each.questions}
    lines = {line for each in slots for line in range(each.line, each.last_line + 1)}
    for place, pair in enumerate(pairs):
        is_among = pair.key in keys if pair.key else not lines.isdisjoint(pair.target_lines)
        if is_among and not pair.problem:
            pairs[place] = pair._replace(problem=UNCONFIRMED)


def _unconfirmed(
    files: FilePair, formats: Sequence[Format], source_language: str
) -> Iterator[Slot]:
    if not (entry := entry_for(files.target)):
        return
    option = formats[1].option or "lines"
    cutter = Cutter(BY_OPTION[option], LanguagePair(*entry.languages))

    def cut(path: Path) -> Layout:
        content = read_whole(file_bytes(path), str(path), option)
        return cutter.cut(content, str(path), is_output=path == files.target)

    sources = {each.source for each in entry.records}
    # The corpus may pair the output with another language than the one that it was made from.
    if formats[0] == formats[1] and fit(entry.languages[0], source_language) is not Fit.NONE:
        sources = {"", *(each.source_print for each in cut(files.source).slots)}
    outdated = {(each.key, each.output) for each in entry.outdated}
    for slot, number in records_of_output(cut(files.target), entry.records):
        record = entry.records[number]
        is_current = record.source in sources and (slot.key, slot.print) not in outdated
        if not (is_current and (is_persons(slot, record) or record.memory)):
            yield slot
