"""Opening translation memories: the user's corpora, and the one that a model brings with it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtrain.batches.corpus_cache import FORMAT_VERSION
from mtrain.config.corpora import FilePair
from mtrain.corpus.folders import text_files
from mtrain.corpus.partners import with_partner
from mtrain.corpus.reading import corpus_digest, read_rows
from mtrain.documents.labels import label_of_line
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.formats.registry import by_ending
from mtrain.formats.rows import Row, SettingNeeded
from mtrain.languages import LanguagePair
from mtrain.memory.opening import open_memory, open_own_memory
from mtrain.memory.store import MemoryEntry, TranslationMemory

log = logging.getLogger(__name__)

NO_SETTINGS = "--memory takes only a path, so save the file in a form that needs no setting."
REPORTED = ("malformed", "fuzzy", "unconfirmed")  # rows that a user may expect to count

_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


def open_memories(
    corpora: Sequence[Path], spec: ModelSpec, with_own: bool
) -> tuple[TranslationMemory, ...]:
    """In the order in which they win: the user's last one first, and the model's own at the end."""
    found = [open_corpus(each, spec.card.languages) for each in corpora][::-1]
    if with_own and (digest := spec.card.memory_sha256):
        found.append(open_own_memory(spec.models[0].folder, digest, spec.card.languages))
    return tuple(found)


def open_corpus(path: Path, languages: LanguagePair) -> TranslationMemory:
    """A file or a folder of one language, such as de.json, is read with its partner."""
    try:
        try:
            return _open(path, path, languages)
        except InputError:
            pair = with_partner(path, languages)
            if not (
                pair and text_files(both := FilePair(source=pair[0], target=pair[1]), languages)
            ):
                raise
            return _open(both, path, languages)
    except SettingNeeded as error:
        raise InputError(error.problem, NO_SETTINGS, "--memory") from None
    except InputError as error:
        raise error.at("--memory") from None


def _open(corpus: Path | FilePair, path: Path, languages: LanguagePair) -> TranslationMemory:
    def lines() -> Iterator[bytes | str]:
        problems, file = Counter[str | None](), ""
        for row in read_rows(corpus, "memory", languages):
            problems[row.problem or (None if row.is_usable else "empty")] += 1
            if row.is_usable:
                if row.file != file:
                    yield (file := row.file)
                yield from (entry.as_line() for entry in entries_of(row))
        if not problems[None]:
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in problems.items())
            log.warning(f"--memory: {path} has no approved pair ({left_out or 'it is empty'}).")
        elif left_out := ", ".join(f"{problems[x]:,} {x}" for x in REPORTED if problems[x]):
            log.warning(f"--memory: some rows of {path} are left out: {left_out}.")

    # Another version may read other pairs from the same files, and their names decide conflicts.
    digest, files = corpus_digest(corpus, "memory", languages), text_files(corpus, languages)
    digest = f"{FORMAT_VERSION} {digest} {list(map(str, files))}"
    is_aligned = any(x and x.paired_by == "alignment" for x in map(by_ending, files))
    return open_memory(digest, lines, path, LanguagePair(*languages), is_aligned=is_aligned)


def entries_of(row: Row) -> Iterator[MemoryEntry]:
    """The pair itself, and each other form in which a document would ask for it."""
    whole = row.source_as_written or row.source, row.target_as_written or row.target
    yield MemoryEntry(*whole, row.context, row.is_specific)
    if row.tagged:
        yield MemoryEntry(*row.tagged, row.context, row.is_specific)
    source, target = row.tagged or whole
    if "<" in source:
        sources, targets = _LINE_BREAK.split(source), _LINE_BREAK.split(target)
        for one, other in (
            zip(sources, targets, strict=True) if len(sources) == len(targets) > 1 else ()
        ):
            if one.strip() and other.strip():
                yield MemoryEntry(one.strip(), other.strip(), row.context, row.is_specific)
    if label := label_of_line(source):  # outside this label, its words need a review
        bare, mark = label.bare(target), label.accelerator[0]
        bare = bare.replace(mark, "") if target.count(mark) == source.count(mark) == 1 else bare
        yield MemoryEntry(label.plain, bare, context=source, is_specific=True)
