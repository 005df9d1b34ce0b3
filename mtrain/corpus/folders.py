"""Finds the files of a corpus: in a folder, by a pattern such as `locale/*/de.po`, or by a prefix.

Only the names of the files are used here. A file that declares other languages is found when it is
read.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mtrain.config.corpora import FilePair, PathCorpus, TextCorpus
from mtrain.config.schema import DataConfig
from mtrain.errors import InputError, some_of
from mtrain.files import UNPACKERS
from mtrain.filesystem import real_path, walk
from mtrain.formats.registry import CORPUS_ENDINGS, corpus_format
from mtrain.languages import Fit, fit, is_language

MAX_FILES = 100_000

# Why a file is not read.
OTHER_LANGUAGES = "in other languages"
UNPAIRED = "without a file for the other language"
OTHER_KIND = "of another kind"

_TAG = r"[A-Za-z]{2,3}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*(?:@[a-z]+)?"  # pt_BR, sr@latin
_LOWER_CASE_TAG = re.compile(r"[a-z]{2,3}[-_][a-z]{2,4}(?![^./])")  # pt-br, as a whole name
_NOTES = re.compile(
    r"(readme|licen[cs]e|copying|changelog|credits|notice|_about)(\.(txt|md|rst))?", re.IGNORECASE
)
_TRAINING = re.compile(r"(?<![a-z])train(ing)?(?![a-z])")
_TESTING = re.compile(r"(?<![a-z])((news|dev)?test|(news)?dev|val|valid|validation)(?![a-z])")
_CACHE_ENTRY = re.compile(r"corpus-[0-9a-f]{24,32}-[0-9a-f]{8}(\.\w+)?")
_SAVED_DATASET = ("dataset_dict.json", "dataset_info.json")
_OWN_FOLDERS = [
    {"run.json", "config.yaml"},
    {"model.json", "tokenizer.model"},
    {"export.json", "tokenizer.model"},
]


class Listing(NamedTuple):
    corpora: list[tuple[Path, ...]]  # each is one file, or two line-aligned files
    skipped: defaultdict[str, list[Path]]  # by reason
    test_sets: list[Path]  # those corpora that are named like `dev.en`, beside a `train.en`

    def describe_skipped(self) -> str:
        """Such as "2 files of another kind (a.doc, b.doc)". Empty if no file is skipped."""
        return "; ".join(
            f"{len(files):,} file{'s' * (len(files) > 1)} {reason} ({some_of(files)})"
            for reason, files in self.skipped.items()
            if files
        )


class _Tag(NamedTuple):
    """A part of a path that may be a language tag, and the text around it."""

    before: str
    text: str
    after: str


def data_files(data: DataConfig) -> list[Path]:
    """The files of all the corpora of a config."""
    return [path for each in data.corpora for path in text_files(each, data.languages_of(each))]


def text_files(corpus: object, languages: tuple[str, str]) -> list[Path]:
    """The files of a corpus: one, two line-aligned ones, a folder's, or none for a dataset."""
    if isinstance(corpus, FilePair):
        return [corpus.source, corpus.target]
    if isinstance(corpus, TextCorpus):
        return [corpus.text]
    if folder := as_folder(corpus, languages):
        return list(chain.from_iterable(list_corpora(folder.path, languages).corpora))
    path = corpus.path if isinstance(corpus, PathCorpus) else corpus
    if not isinstance(path, Path):
        return []
    sides = _sides(path, languages)
    found = sum(map(os.path.lexists, sides))
    is_prefix = not corpus_format(path) or found == 2 or (found == 1 and not os.path.lexists(path))
    return sides if is_prefix else [path]


def as_folder(corpus: object, languages: tuple[str, str]) -> PathCorpus | None:
    """The corpus, if it names a folder or a pattern. A prefix of the same name comes first."""
    if isinstance(corpus, Path):
        corpus = PathCorpus(path=corpus)
    if not isinstance(corpus, PathCorpus) or not _is_folder_or_pattern(corpus.path):
        return None
    return None if any(map(os.path.lexists, _sides(corpus.path, languages))) else corpus


def named_files(corpora: Iterable[object], languages: tuple[str, str]) -> set[Path]:
    """The files that a list names on their own. A folder in the same list leaves them out."""
    single = (corpus for corpus in corpora if not as_folder(corpus, languages))
    return {real_path(file) for corpus in single for file in text_files(corpus, languages)}


def list_corpora(path: Path, languages: tuple[str, str]) -> Listing:
    """Sort the files into corpora and others."""
    if any(os.path.lexists(path / name) for name in _SAVED_DATASET):
        raise InputError(f"{path} is a Hugging Face dataset. Write `{{dataset: {path}}}`.")
    root = next(filter(_is_folder, [path, *path.parents]), Path())
    try:
        files = _files(root, [root] if root == path else _matches(root, path, languages))
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"Cannot list the files of {path} ({error}). Check the path.") from None
    tags = {file: list(_tags(_unpacked(file).relative_to(root), languages)) for file in files}
    foreign, target_of = _in_other_languages(tags, languages), _aligned_pairs(tags, languages)
    targets, names = set(target_of.values()), set(map(_unpacked, files))
    listing = Listing([], defaultdict(list), [])
    # Links may give a folder several names. It is read once, under a name that makes pairs.
    real_folder = cache(real_path)
    places = {file: (real_folder(file.parent), file.name) for file in files}
    ranked = sorted(files, key=lambda x: (x in foreign, x not in target_of and x not in targets))
    chosen = {places[file]: file for file in reversed(ranked)}
    for file in (each for each in files if chosen[places[each]] == each):
        name = _unpacked(file)
        if file in targets or (name.suffix == ".mo" and name.with_suffix(".po") in names):
            continue  # its text is read through another file
        if file in foreign:
            listing.skipped[OTHER_LANGUAGES].append(file)
        elif file in target_of:
            listing.corpora.append((file, target_of[file]))
        elif _is_one_side(name, languages):
            listing.skipped[UNPAIRED].append(file)
        elif corpus_format(file) and not file.is_fifo():
            listing.corpora.append((file,))
        else:
            listing.skipped[OTHER_KIND].append(file)
    named = {first: first.relative_to(root).as_posix().lower() for first, *_ in listing.corpora}
    if any(map(_TRAINING.search, named.values())):
        listing.test_sets.extend(file for file in named if _TESTING.search(named[file]))
    return listing


def is_hidden(path: Path) -> bool:
    """Word and Excel leave a file such as ~$letter.docx beside one that is open."""
    return path.name.startswith((".", "~$")) and path.name != ".."


def _sides(prefix: Path, languages: tuple[str, str]) -> list[Path]:
    return [_plain_or_compressed(f"{prefix}.{language}") for language in languages]


def _plain_or_compressed(name: str) -> Path:
    return Path(next(filter(os.path.lexists, (name + each for each in ["", *UNPACKERS])), name))


def _is_folder_or_pattern(path: Path) -> bool:
    has_wildcard = re.search(r"[*?]|\[.+\]", str(path))
    return _is_folder(path) or bool(has_wildcard and not os.path.lexists(path))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir fails if the name is too long)


def _matches(root: Path, path: Path, languages: tuple[str, str]) -> list[Path]:
    """A pattern may also be the prefix of line-aligned files."""
    endings = [f".{language}{packing}" for language in languages for packing in ["", *UNPACKERS]]
    pattern = path.relative_to(root)
    return [*_glob(root, pattern.parts)] or [
        file for ending in endings for file in _glob(root, Path(f"{pattern}{ending}").parts)
    ]


def _glob(root: Path, parts: Sequence[str]) -> Iterator[Path]:
    """Like `Path.glob`, whose `**` follows no link."""
    if "**" not in parts:
        yield from root.glob("/".join(parts)) if parts else [root]
        return
    at = parts.index("**")
    for start in filter(_is_folder, _glob(root, parts[:at])):
        for folder, _ in walk(start, _is_ignored):
            yield from _glob(folder, parts[at + 1 :])


def _files(root: Path, found: list[Path]) -> list[Path]:
    """The files among these paths and in their folders, in the same order on every system."""
    ignored = set(filter(_is_ignored, {x for path in found for x in [path, *path.parents]}))
    ignored -= {root, *root.parents}
    files, folders = set[Path](), set[Path]()
    for path in sorted(found):
        if path in folders or not ignored.isdisjoint([path, *path.parents]):
            continue
        for folder, inside in walk(path, _is_ignored) if path.is_dir() else [(root, [path])]:
            folders.add(folder)
            files.update(inside)
            if len(files) + len(folders) > MAX_FILES:
                raise InputError(f"{root} has over {MAX_FILES:,} files. Join them, or name fewer.")
    return sorted(files, key=lambda file: file.parts)


def _is_ignored(path: Path) -> bool:
    """Hidden files, notes, and what mtrain itself has written."""
    is_note = _NOTES.fullmatch(path.name) and not _is_folder(path)
    if is_hidden(path) or is_note or _CACHE_ENTRY.fullmatch(path.name):
        return True
    return any(all(os.path.lexists(path / name) for name in names) for names in _OWN_FOLDERS)


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in UNPACKERS else path


def _is_ours(tag: str, languages: tuple[str, str]) -> bool:
    return any(fit(tag, language) <= Fit.WIDER for language in languages)


def _is_one_side(path: Path, languages: tuple[str, str]) -> bool:
    """Whether it is named like `train.en` or `train.en.txt`, but not like `news.en-de.txt`."""
    if path.suffix != ".txt" and path.suffix in CORPUS_ENDINGS:  # `mo` is also a language
        return False
    ending = Path(path.name.removesuffix(".txt")).suffix[1:]
    parts = re.split("[-_]", ending)
    return _is_ours(ending, languages) and sum(_is_ours(part, languages) for part in parts) < 2


def _tags(path: Path, languages: tuple[str, str]) -> Iterator[_Tag]:
    name, ours = path.as_posix(), "|".join(map(re.escape, sorted(languages, key=len, reverse=True)))
    for found in re.finditer(rf"(?<![^\W_])(?:{ours}|{_TAG})(?![^\W_])", name):
        before = name[: found.start()]
        yield _Tag(before, found[0], name[found.end() :])
        if before[-1:] in ("", "/") and (whole := _LOWER_CASE_TAG.match(name, found.start())):
            yield _Tag(before, whole[0], name[whole.end() :])


def _aligned_pairs(tags: dict[Path, list[_Tag]], languages: tuple[str, str]) -> dict[Path, Path]:
    """The target file for each source file. Their paths differ only in the language."""
    sides: list[dict[tuple[str, str], Path]] = [{}, {}]
    for file in tags:
        for before, text, after in tags[file]:
            fits = [fit(text, language) for language in languages]
            is_plain_text = after.lower().endswith(".txt") if after else before.endswith(".")
            if is_plain_text and min(fits) <= Fit.WIDER:
                sides[fits.index(min(fits))].setdefault((before, after), file)
    sources, targets = sides
    return {file: targets[place] for place, file in sources.items() if place in targets}


def _in_other_languages(tags: dict[Path, list[_Tag]], languages: tuple[str, str]) -> set[Path]:
    """Such as `fr.po` beside `de.po`, and all of `fr/` beside `de/`.

    A name alone proves nothing: `it` and `hr` may be departments.
    """
    places: defaultdict[tuple[str, str], dict[str, list[Path]]] = defaultdict(dict)
    for file in tags:
        for before, text, after in tags[file]:
            if after:  # an extension, such as `mo`, may look like a tag
                # Every folder named `locale` is one place, even if one of them lacks our languages.
                place = "/".join(before.split("/")[-2:]), after.split("/")[0]
                places[place].setdefault(text, []).append(file)
    foreign: set[Path] = set()
    for files in places.values():
        ours = [tag for tag in files if _is_ours(tag, languages)]
        others = [tag for tag in files if tag not in ours and is_language(tag)]
        # Many short words are codes of three letters, so `new/` beside `de/` is no evidence.
        if ours and {2, *map(_code_length, ours)}.intersection(map(_code_length, others)):
            foreign.update(file for tag in others for file in files[tag])
    return {file for file in foreign if not _is_ours(_unpacked(file).stem, languages)}


def _code_length(tag: str) -> int:
    return len(re.split("[-_@]", tag)[0])
