"""Finds the files of a corpus: in a folder, by a pattern such as `locale/*/de.po`, or by a prefix.

Hardly more than the names of the files is used here. A file that declares other languages is found
when it is read.
"""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, permutations
from pathlib import Path
from typing import NamedTuple

from mtrain.config.corpora import FilePair, PathCorpus, TextCorpus
from mtrain.config.schema import DataConfig
from mtrain.corpus.partners import PathTag, partners_between, partners_in, tags_in
from mtrain.errors import InputError, some_of
from mtrain.files import UNPACKERS, is_same_file
from mtrain.filesystem import real_path, walk
from mtrain.formats.registry import CORPUS_ENDINGS, TEXT, XML, YAML, by_ending
from mtrain.formats.structures import corpus_format, file_format, paired_formats
from mtrain.languages import Fit, fit, is_language

log = logging.getLogger(__name__)

MAX_FILES = 100_000

# Why a file is not read.
OTHER_LANGUAGES = "in other languages"
UNPAIRED = "without a file for the other language"
OTHER_KIND = "of another kind"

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
    corpora: list[tuple[Path, ...]]  # each is one file, or a source and a target
    skipped: defaultdict[str, list[Path]]  # by reason
    test_sets: list[Path]  # those corpora that are named like `dev.en`, beside a `train.en`

    def warn_about_skipped(self, folder: PathCorpus | FilePair) -> None:
        if skipped := self._describe_skipped():
            log.warning(f"Not all of {name_of(folder)} is read. Left out: {skipped}.")

    def no_corpus_error(
        self, folder: PathCorpus | FilePair, languages: tuple[str, str], cause: str = ""
    ) -> InputError:
        """`cause` is the message for the first file that was tried and left out."""
        skipped, (source, target) = self._describe_skipped(), languages
        problem = f"{name_of(folder)} has no corpus for {source} and {target}."
        remedy = (
            f"Check the path. Line-aligned files must end in .{source} and .{target}, and a file "
            f"with both languages in one of {' '.join(CORPUS_ENDINGS)}. A document's translation "
            f"must have the same path but for the language, as {source}/a.md and {target}/a.md do."
        )
        if isinstance(folder, FilePair):
            problem = f"No file in {folder.source} has a partner in {folder.target}."
            remedy = "A document and its translation must have the same path below the two folders."
            if is_same_file(folder.source, folder.target):
                remedy = "The folder is paired with itself, so its paths must name the languages."
        found = f"Not read: {skipped}." if skipped else "It has or matches no file."
        return InputError(f"{problem} {found}", cause or remedy)

    def _describe_skipped(self) -> str:
        """Such as "2 files of another kind (a.doc, b.doc)". Empty if no file is skipped."""
        return "; ".join(
            f"{len(files):,} file{'s' * (len(files) > 1)} {reason} ({some_of(files)})"
            for reason, files in self.skipped.items()
            if files
        )


def name_of(folder: PathCorpus | FilePair) -> str:
    return str(
        folder.path if isinstance(folder, PathCorpus) else f"{folder.source} and {folder.target}"
    )


def data_files(data: DataConfig) -> list[Path]:
    """The files of all the corpora of a config."""
    return [path for each in data.corpora for path in text_files(each, data.languages_of(each))]


def text_files(corpus: object, languages: tuple[str, str]) -> list[Path]:
    """The files of a corpus: one, two line-aligned ones, a folder's, or none for a dataset."""
    if folder := as_folder(corpus, languages):
        return list(chain.from_iterable(list_corpora(folder, languages).corpora))
    if isinstance(corpus, FilePair):
        return [corpus.source, corpus.target]
    if isinstance(corpus, TextCorpus):
        return [corpus.text]
    path = corpus.path if isinstance(corpus, PathCorpus) else corpus
    if not isinstance(path, Path):
        return []
    sides = _sides(path, languages)
    found = sum(map(os.path.lexists, sides))
    is_prefix = not corpus_format(path) or found == 2 or (found == 1 and not os.path.lexists(path))
    return sides if is_prefix else [path]


def as_folder(corpus: object, languages: tuple[str, str]) -> PathCorpus | FilePair | None:
    """The corpus, if it names a pattern or folders. A prefix of the same name comes first."""
    if isinstance(corpus, FilePair):
        return corpus if _is_folder(corpus.source) or _is_folder(corpus.target) else None
    if isinstance(corpus, Path):
        corpus = PathCorpus(path=corpus)
    if not isinstance(corpus, PathCorpus) or not _is_folder_or_pattern(corpus.path):
        return None
    return None if any(map(os.path.lexists, _sides(corpus.path, languages))) else corpus


def named_files(corpora: Iterable[object], languages: tuple[str, str]) -> set[Path]:
    """The files that a list names on their own. A folder in the same list leaves them out."""
    single = (corpus for corpus in corpora if not as_folder(corpus, languages))
    return {real_path(file) for corpus in single for file in text_files(corpus, languages)}


def list_corpora(
    folder: PathCorpus | FilePair, languages: tuple[str, str], any_ending: bool = False
) -> Listing:
    """Sort the files into corpora and others. With `any_ending`, each file is a document."""
    if isinstance(folder, PathCorpus):
        return _list_one(folder.path, languages, any_ending)
    if not is_same_file(folder.source, folder.target):
        return _list_two(folder, languages, any_ending)
    corpora, skipped, _ = _list_one(folder.source, languages, any_ending)
    skipped[OTHER_KIND] += [first for first, *second in corpora if not second]
    return Listing([each for each in corpora if len(each) == 2], skipped, [])


def _list_one(path: Path, languages: tuple[str, str], any_ending: bool) -> Listing:
    if any(os.path.lexists(path / name) for name in _SAVED_DATASET):
        raise InputError(f"{path} is a Hugging Face dataset. Write `{{dataset: {path}}}`.")
    root, files = _names_below(path, languages)
    tags = {file: list(tags_in(name, languages)) for file, name in files.items()}
    documents = {
        file: name for file, name in files.items() if any_ending or _is_document(file, languages)
    }
    translations = _readable(partners_in(documents, languages), languages, any_ending)
    target_of = _aligned_pairs({x: tags[x] for x in tags if not _is_note(x)}, languages)
    target_of |= translations
    targets, names = set(target_of.values()), set(map(_unpacked, files))
    foreign = _in_other_languages(tags, languages) - {*translations, *translations.values()}
    paired_kinds = set(map(by_ending, translations)) - {XML}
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
        if file not in target_of and _is_note(file):
            continue
        sides = {x.text for x in tags[file] if file in documents and _is_ours(x.text, languages)}
        is_of_paired_kind = by_ending(file) in paired_kinds
        if file in foreign:
            listing.skipped[OTHER_LANGUAGES].append(file)
        elif file in target_of:
            listing.corpora.append((file, target_of[file]))
        elif _is_one_side(name, languages) or (is_of_paired_kind and len(sides) == 1):
            listing.skipped[UNPAIRED].append(file)
        elif corpus_format(file) and not file.is_fifo():
            listing.corpora.append((file,))
        else:
            listing.skipped[UNPAIRED if sides or is_of_paired_kind else OTHER_KIND].append(file)
    named = {first: first.relative_to(root).as_posix().lower() for first, *_ in listing.corpora}
    if any(map(_TRAINING.search, named.values())):
        listing.test_sets.extend(file for file in named if _TESTING.search(named[file]))
    return listing


def _list_two(folders: FilePair, languages: tuple[str, str], any_ending: bool) -> Listing:
    """A folder of each language. One may lie in the other, as `docs/de` does in `docs`."""
    listing, sides = Listing([], defaultdict(list), []), list[dict[Path, str]]()
    for own, other in permutations([folders.source, folders.target]):
        if not _is_folder(own):
            state = "is a file" if os.path.lexists(own) else "does not exist"
            raise InputError(f"{other} is a folder, but {own} {state}. Give two files or folders.")
        _, files = _names_below(own, languages)
        if (inner := real_path(other)).is_relative_to(real_path(own)):
            below = f"{inner.relative_to(real_path(own)).as_posix()}/"
            tags = {other: list(tags_in(below, languages))}  # to know its neighbours by
            files = {file: name for file, name in files.items() if not name.startswith(below)}
        else:
            tags = {}
        tags |= {file: list(tags_in(name, languages)) for file, name in files.items()}
        foreign = _in_other_languages(tags, languages)
        sides.append({})
        for file, name in files.items():
            is_text = by_ending(file) is TEXT or _is_one_side(_unpacked(file), languages)
            if file in foreign:
                listing.skipped[OTHER_LANGUAGES].append(file)
            elif any_ending or _is_document(file, languages) or (is_text and not _is_note(file)):
                sides[-1][file] = name
            elif not _is_note(file):
                listing.skipped[OTHER_KIND].append(file)
    found = _readable(partners_between(sides[0], sides[1], languages), languages, any_ending)
    listing.corpora.extend((file, found[file]) for file in sides[0] if file in found)
    paired = {*found, *found.values()}
    listing.skipped[UNPAIRED] += [x for x in chain(*sides) if x not in paired and not _is_note(x)]
    return listing


def _names_below(path: Path, languages: tuple[str, str]) -> tuple[Path, dict[Path, str]]:
    """The folder in which a path or a pattern starts, and each file with its name below that."""
    root = next(filter(_is_folder, [path, *path.parents]), Path())
    try:
        files = _files(root, [root] if root == path else _matches(root, path, languages))
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"Cannot list the files of {path} ({error}). Check the path.") from None
    return root, {file: _unpacked(file).relative_to(root).as_posix() for file in files}


def _is_document(file: Path, languages: tuple[str, str]) -> bool:
    format = file_format(file, languages) if by_ending(file) is YAML else by_ending(file)
    return bool(format and (format.paired_by or format is XML)) and not file.is_fifo()


def _readable(
    partners: dict[Path, Path], languages: tuple[str, str], any_ending: bool
) -> dict[Path, Path]:
    """Of XML, only Android's strings are documents. Its layouts and drawings are not."""
    return {
        source: target
        for source, target in partners.items()
        if any_ending
        or by_ending(source) is not XML
        or paired_formats(source, target, languages)[0]
    }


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
    """Hidden files, other people's packages, and what mtrain itself has written."""
    if is_hidden(path) or path.name == "node_modules" or _CACHE_ENTRY.fullmatch(path.name):
        return True
    return _is_folder(path) and any(
        all(os.path.lexists(path / name) for name in names) for names in _OWN_FOLDERS
    )


def _is_note(file: Path) -> bool:
    """It is ignored, unless it is a page with a translation."""
    return bool(_NOTES.fullmatch(file.name))


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in UNPACKERS else path


def _is_ours(tag: str, languages: tuple[str, str]) -> bool:
    return any(fit(tag, language) <= Fit.WIDER for language in languages)


def _is_one_side(path: Path, languages: tuple[str, str]) -> bool:
    """Whether it is named like `train.en` or `train.en.txt`, but not like `news.en-de.txt`."""
    if path.suffix != ".txt" and corpus_format(path):  # `mo` is also a language
        return False
    ending = Path(path.name.removesuffix(".txt")).suffix[1:]
    parts = re.split("[-_]", ending)
    return _is_ours(ending, languages) and sum(_is_ours(part, languages) for part in parts) < 2


def _aligned_pairs(tags: dict[Path, list[PathTag]], languages: tuple[str, str]) -> dict[Path, Path]:
    """The target file for each source file. Their paths differ only in the language."""
    sides: list[dict[tuple[str, str], Path]] = [{}, {}]
    for file in tags:
        for before, text, after, _ in tags[file]:
            fits = [fit(text, language) for language in languages]
            is_plain_text = after.lower().endswith(".txt") if after else before.endswith(".")
            if is_plain_text and min(fits) <= Fit.WIDER:
                sides[fits.index(min(fits))].setdefault((before, after), file)
    sources, targets = sides
    return {file: targets[place] for place, file in sources.items() if place in targets}


def _in_other_languages(tags: dict[Path, list[PathTag]], languages: tuple[str, str]) -> set[Path]:
    """Such as `fr.po` beside `de.po`, and all of `fr/` beside `de/`.

    A name alone proves nothing: `it` and `hr` may be departments.
    """
    places: defaultdict[tuple[str, str], dict[str, list[Path]]] = defaultdict(dict)
    for file in tags:
        for before, text, after, _ in tags[file]:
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
