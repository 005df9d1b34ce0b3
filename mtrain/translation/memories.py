"""Opening translation memories: the user's corpora, and the one that a model brings with it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtrain.batches.corpus_cache import FORMAT_VERSION
from mtrain.corpus.folders import text_files
from mtrain.corpus.reading import corpus_digest, read_rows
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.formats.registry import by_ending
from mtrain.formats.rows import SettingNeeded
from mtrain.languages import LanguagePair
from mtrain.memory.opening import open_memory, open_own_memory
from mtrain.memory.store import TranslationMemory, as_line

log = logging.getLogger(__name__)

NO_SETTINGS = "--memory takes only a path, so save the file in a form that needs no setting."


def open_memories(
    corpora: Sequence[Path], spec: ModelSpec, with_own: bool
) -> tuple[TranslationMemory, ...]:
    """The user's memories come first, so they win over the model's own."""
    found = [open_corpus(each, spec.card.languages) for each in corpora]
    if with_own and (digest := spec.card.memory_sha256):
        found.append(open_own_memory(spec.models[0].folder, digest, spec.card.languages))
    return tuple(found)


def open_corpus(path: Path, languages: LanguagePair) -> TranslationMemory:
    def lines() -> Iterator[bytes]:
        problems = Counter[str | None]()
        for row in read_rows(path, "memory", languages):
            problems[row.problem or (None if row.is_usable else "empty")] += 1
            if row.is_usable:
                yield as_line(row)
        if not problems[None]:
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in problems.items())
            log.warning(f"--memory: {path} has no approved pair ({left_out or 'it is empty'}).")
        elif count := problems["malformed"]:
            log.warning(f"--memory: {count:,} malformed rows of {path} are left out.")

    try:
        # Another version may read other pairs from the same files.
        digest = f"{FORMAT_VERSION} {corpus_digest(path, 'memory', languages)}"
        formats = map(by_ending, text_files(path, languages))
        is_aligned = any(each and each.paired_by == "alignment" for each in formats)
        return open_memory(digest, lines, path, LanguagePair(*languages), is_aligned=is_aligned)
    except SettingNeeded as error:
        raise InputError(error.problem, NO_SETTINGS, "--memory") from None
    except InputError as error:
        raise error.at("--memory") from None
