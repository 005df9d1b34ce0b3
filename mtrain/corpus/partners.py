"""Finds each document's translation by its path: the two are the same without the language."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import langcodes

from mtrain.errors import InputError
from mtrain.filesystem import status_of
from mtrain.formats.registry import XML, by_ending
from mtrain.languages import Fit, base_language, distance, fit, is_language, tag_for

_WORD = re.compile(r"[^\W_]+")
# pt_BR, zh-hans, sr@latin, and Android's pt-rBR and b+sr+Latn
_LONG_TAG = re.compile(
    r"(?:b\+)?[A-Za-z]{2,3}(?:(?:[-_+](?:r?[A-Z]{2}|[a-z]{2}|[A-Za-z][a-z]{3}|\d{3})|@[a-z]+)"
    r"(?![^\W_])){1,3}|b\+[a-z]{2,3}(?![^\W_])"
)

Names = Mapping[Path, str]  # of files: the path below their folder, without an ending such as .gz
Languages = tuple[str, str]


class PathTag(NamedTuple):
    """A part of a path that may be a language tag, and the text around it."""

    before: str
    text: str  # as a standard tag
    after: str
    is_inside: bool = False  # of a longer one, as `ar` is in `es-ar`


class _Version(NamedTuple):
    """A file as one language's version of a document."""

    document: str  # its path without the language
    file: Path
    tag: PathTag | None

    @property
    def is_in_folder(self) -> bool:
        """A folder `it/` is surely a language, but the end of `try-it.md` may be a word."""
        return bool(self.tag and self.tag.before[-1:] in "/" and self.tag.after.startswith("/"))


def tags_in(name: str, languages: Languages) -> Iterator[PathTag]:
    """Each short word, and each longer tag."""
    own = "|".join(map(re.escape, sorted(filter(None, languages), key=len, reverse=True)))
    covered, is_sure = 0, False
    for word in _WORD.finditer(name):
        before, rest = name[: word.start()], name[word.start() :]
        if word.start() >= covered:
            ours = re.match(rf"(?:{own})(?![^\W_])", rest)
            if tag := max(_long_tag(rest), ours[0] if ours else "", key=len):
                # In lower case, `en-de` is as likely to be two languages as English in Germany.
                covered, is_sure = word.start() + len(tag), not tag.islower() or tag == word[0]
                yield PathTag(before, _standard(tag), rest[len(tag) :])
        is_inside = word.start() < covered
        if re.fullmatch("[A-Za-z]{2,3}", word[0]) and not (is_inside and is_sure):
            yield PathTag(before, word[0], name[word.end() :], is_inside)


def partners_in(names: Names, languages: Languages) -> dict[Path, Path]:
    """The target for each source, among the files of one folder."""
    for by_name in (False, True):  # `de` is more usual than `German`, and is found faster
        sources, targets = (_versions(names, languages, side, by_name) for side in (0, 1))
        tagged = {each.file for each in sources + targets if each.is_in_folder}
        plain = {_document(names[file]): file for file in names if file not in tagged}
        if found := _with_defaults(_matched(sources, targets), plain, sources, targets, languages):
            return found
    return {}


def partners_between(sources: Names, targets: Names, languages: Languages) -> dict[Path, Path]:
    """The same for a folder of each language. There, a file need not name its language."""
    found: dict[Path, Path] = {}
    for by_name in (False, True):
        ours, theirs = (
            _versions(names, languages, side, by_name)
            + [_Version(_document(name), file, None) for file, name in names.items()]
            for side, names in enumerate([sources, targets])
        )
        found |= _matched(ours, theirs)
        sources = {file: name for file, name in sources.items() if file not in found}
        taken = set(found.values())
        targets = {file: name for file, name in targets.items() if file not in taken}
        if not (sources and targets):
            break
    return found


def with_partner(path: Path, languages: Languages) -> tuple[Path, Path] | None:
    """The source and the target, if a document or a folder is one of them and the other is near."""
    is_folder, format = path.is_dir(), by_ending(path)
    if not (is_folder or (path.is_file() and format and (format.paired_by or format is XML))):
        return None
    near = {path}
    for tag in tags_in(path.as_posix(), languages):
        if _side_of(tag.text, languages) is not None:
            pattern = f"{glob.escape(tag.before)}*{glob.escape(tag.after)}"
            near.update(map(Path, glob.glob(pattern)))  # noqa: PTH207 (it may be absolute)
            near.add(Path(_without(tag)))
    # To tell its language, a folder stands for a file in it.
    names = {x: x.as_posix() + "/a.md" * is_folder for x in sorted(near) if x.exists()}
    return next((pair for pair in partners_in(names, languages).items() if path in pair), None)


def are_named_in_reverse(source: Path, target: Path, languages: Languages) -> bool:
    """Whether the paths say that the source is the translation, as `de.json` and `en.json` do."""
    names = {file: file.as_posix() for file in (source, target)}
    with suppress(InputError):
        return partners_in(names, languages) == {target: source}
    return False


def _long_tag(text: str) -> str:
    """The longest tag of several parts at the start of a text, if it has one."""
    tag = found[0] if (found := _LONG_TAG.match(text)) else ""
    while re.search("[-_+@]", tag):
        if tag.startswith("b+") or is_language(_standard(tag)):
            return tag
        tag = re.sub(r"[-_+@][^-_+@]*$", "", tag)
    return ""


def _standard(tag: str) -> str:
    return re.sub(r"-r(?=[A-Z]{2}$)|\+", "-", tag.removeprefix("b+"))


def _versions(names: Names, languages: Languages, side: int, by_name: bool) -> list[_Version]:
    """Each way to read a file's path as that of a document in this side's language, best first."""

    def own_tags(name: str) -> list[PathTag]:
        # An ending such as .arb names a format. That of `book.en` does not.
        is_ours = PurePosixPath(name).suffix[1:] in languages and not name.endswith(".arb")
        stem = name if is_ours else name.removesuffix(PurePosixPath(name).suffix)
        tags = _language_names(stem, languages) if by_name else tags_in(stem, languages)
        found = (x for x in tags if not x.is_inside and _side_of(x.text, languages) == side)
        return [each._replace(after=each.after + name[len(stem) :]) for each in found]

    versions, with_several = [], []
    for file, name in names.items():
        tags = own_tags(name)
        versions += [_Version(_document(_without(tag)), file, tag) for tag in tags]
        if len(rest := tags) > 1:  # as in de/messages.de.json
            while rest:
                rest = own_tags(name := _without(rest[0]))
            with_several.append(_Version(_document(name), file, tags[0]))
    versions.sort(key=lambda each: not each.is_in_folder)
    return _in_best_variety(versions + with_several, languages[side])


def _language_names(name: str, languages: Languages) -> Iterator[PathTag]:
    for word in _WORD.finditer(name):
        if (tag := tag_for(word[0], languages)) != word[0]:
            yield PathTag(name[: word.start()], tag, name[word.end() :])


@lru_cache(maxsize=4096)
def _side_of(tag: str, languages: Languages) -> int | None:
    fits = [fit(tag, language) for language in languages]
    return fits.index(min(fits)) if min(fits) <= Fit.WIDER else None


def _without(tag: PathTag) -> str:
    """The path without the tag, and without the signs that set it off."""
    before, after = tag.before, tag.after
    if before.endswith("(") and after.startswith(")"):
        before, after = before[:-1], after[1:]
    if before[-1:] in ("", "/"):
        return before + re.sub(r"^[-_/ ]|^\.(?=[^/]*\.)", "", after)
    return re.sub(r"[-_. ]$", "", before) + after


def _document(name: str) -> str:
    """Xcode's `Base.lproj` names no language, and so it is what remains of `de.lproj`."""
    ending = PurePosixPath(name).suffix
    return name.replace("Base.lproj/", ".lproj/").removesuffix(ending) + ending.lower()


def _in_best_variety(versions: list[_Version], language: str) -> list[_Version]:
    """Of `de-DE` and `de-CH` side by side, only one is read."""

    def rank(tag: str) -> tuple[object, ...]:
        is_other_script, *_ = distance(tag, language)
        return fit(tag, language), is_other_script, _region(tag) != _region(language)

    rivals = defaultdict[str, set[str]](set)
    for tag in filter(None, (each.tag for each in versions)):
        rivals[tag.before].add(tag.text)
    best = {place: min(map(rank, tags)) for place, tags in rivals.items()}
    for place, tags in rivals.items():
        tied = sorted(tag for tag in tags if rank(tag) == best[place])
        if len(set(map(_region, tied))) > 1:
            raise InputError(
                f"The files of {' and '.join(tied)} fit {language} equally well.",
                "Write one of these as the language.",
            )
    return [x for x in versions if x.tag and rank(x.tag.text) == best[x.tag.before]]


@lru_cache(maxsize=256)
def _region(tag: str) -> str | None:
    """The one that it names, or else the usual one."""
    return langcodes.get(tag).maximize().territory if langcodes.tag_is_valid(tag) else None


def _matched(sources: Iterable[_Version], targets: Iterable[_Version]) -> dict[Path, Path]:
    """Each file gets one partner at most."""
    waiting, found, taken = defaultdict[str, list[Path]](list), dict[Path, Path](), set[Path]()
    for document, file, _ in targets:
        waiting[document].append(file)
    for document, file, _ in sources:
        free = (each for each in waiting[document] if each not in taken and each != file)
        if file not in taken and (partner := next(free, None)):
            found[file] = partner
            taken |= {file, partner}
    return found


def _with_defaults(
    found: dict[Path, Path],
    plain: Mapping[str, Path],
    sources: list[_Version],
    targets: list[_Version],
    languages: Languages,
) -> dict[Path, Path]:
    """Add the files that name no language, such as `values/strings.xml` beside `values-de/`.

    They are taken for English, or for a language that no other file has.
    """
    are_english = [base_language(each) == "en" for each in languages]
    paired = {*found, *found.values()}
    defaults = [_Version(name, file, None) for name, file in plain.items() if file not in paired]
    if are_english[0] or not sources:
        overrides = _only_overrides(sources, plain)
        kept = {source: target for source, target in found.items() if source not in overrides}
        taken = set(kept.values())
        found = _matched(defaults, (x for x in targets if x.file not in taken)) | kept
    if are_english[1] or (are_english[0] and not targets):
        overrides = _only_overrides(targets, plain)
        kept = {source: target for source, target in found.items() if target not in overrides}
        found = _matched((x for x in sources if x.file not in kept), defaults) | kept
    return found


def _only_overrides(versions: list[_Version], plain: Mapping[str, Path]) -> set[Path]:
    """Such as `values-en-rGB`, which has only the strings that differ from the default ones."""

    def size(file: Path) -> int:
        return status.st_size if (status := status_of(file)) else 0

    beside = (each for each in versions if each.document in plain)
    return {each.file for each in beside if 2 * size(each.file) < size(plain[each.document])}
