"""What mtrain needs to know about a language, however its code is spelt."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from itertools import product
from string import ascii_lowercase

import langcodes

MAX_TAG_CHARACTERS = 64

_CHINESE = {"zh", "yue", "wuu", "lzh"}
_WRITTEN_WITHOUT_SPACES = {"zh", "ja"}
_SAME_AS = {"nb": "no"}  # files label Bokmål either way
_LEGACY_SCRIPTS = {"@latin": "-Latn", "@cyrillic": "-Cyrl", "-chs": "-Hans", "-cht": "-Hant"}
_MORE_NAMES = {
    "zh": ["mandarin", "mandarin chinese", "汉语", "漢語"],
    "zh-Hans": ["simplified chinese", "chinese (simplified)", "简体中文"],
    "zh-Hant": ["traditional chinese", "chinese (traditional)", "繁體中文", "繁体中文"],
    "en": ["英文"],
}
# Scripts whose letters Unicode names otherwise than after the script.
_LETTER_NAMES = {
    "Hans": {"CJK"},
    "Hant": {"CJK"},
    "Hani": {"CJK"},
    "Jpan": {"CJK", "HIRAGANA", "KATAKANA"},
    "Kore": {"HANGUL"},
    "Beng": {"BENGALI"},
    "Orya": {"ORIYA"},
}


class Fit(IntEnum):
    """How well a tag in a file fits the language that is wanted. Lower is better."""

    EXACT = 0
    NARROWER = 1  # de-AT for de
    WIDER = 2  # de for de-AT
    SIBLING = 3  # de-CH for de-AT
    NONE = 4  # another language, or another script: zh-TW for zh-Hans


def base_language(code: str) -> str:
    """`zh` for `zh-CN`, `zh_Hans`, `cmn` or `ZH`. A name that is no language tag stays itself."""
    try:
        language = langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:
        language = code
    return "zh" if language in _CHINESE else language.lower()


def english_name(code: str) -> str | None:
    """`German` for `de-AT`, and None for a code that names no language."""
    language = base_language(code)
    return langcodes.get(language).language_name() if langcodes.tag_is_valid(language) else None


def sentence_separator(code: str) -> str:
    """What stands between two sentences of the language."""
    return "" if base_language(code) in _WRITTEN_WITHOUT_SPACES else " "


def scripts_of(code: str) -> set[str]:
    """The first words of the Unicode names of a language's letters: {"CYRILLIC"} for `ru`."""
    language = _parse(code)
    if language is None or not langcodes.tag_is_valid(base_language(code)):
        return set()
    likely = language.maximize()
    return _LETTER_NAMES.get(likely.script or "") or {likely.script_name().split()[0].upper()}


def tag_for(label: str, languages: tuple[str, str]) -> str:
    """`de` for `German`, `Deutsch` or its name in one of `languages`. Anything else stays."""
    names, label = _tags_by_name(languages), label.strip()
    return names.get(label.lower()) or names.get(label.lower().split("(")[0].strip(), label)


@cache
def _tags_by_name(languages: tuple[str, str]) -> dict[str, str]:
    wanted = [code for code in map(base_language, languages) if langcodes.tag_is_valid(code)]
    two_letters = filter(langcodes.tag_is_valid, map("".join, product(ascii_lowercase, repeat=2)))
    tags = {
        langcodes.get(code).language_name(spoken).lower(): base_language(code)
        for code, spoken in product([*two_letters, *wanted], [*wanted, "en"])
    }
    return tags | {name: tag for tag, names in _MORE_NAMES.items() for name in names}


def best_tags(
    tags: Iterable[str], languages: tuple[str, str], worst: Fit = Fit.WIDER
) -> tuple[list[str], list[str]]:
    """The tags that fit each language best. Several mean that variants of it fit equally well."""
    fits = {tag: [fit(tag, language) for language in languages] for tag in tags}

    def best(side: int) -> list[str]:
        near = {tag: both[side] for tag, both in fits.items() if both[side] == min(*both, worst)}
        nearest = min(near.values(), default=worst)
        return [tag for tag in near if near[tag] == nearest]

    sources = best(0)
    taken = set(sources)
    return sources, [tag for tag in best(1) if tag not in taken]


@lru_cache(maxsize=4096)
def fit(tag: str, wanted: str) -> Fit:
    if tag.lower().replace("_", "-") == wanted.lower().replace("_", "-"):
        return Fit.EXACT
    found, sought = _parse(tag), _parse(wanted)
    if found is None or sought is None or _family(found) != _family(sought):
        return Fit.NONE
    if found == sought:
        return Fit.EXACT
    scripts = _implied_script(found), _implied_script(sought)
    regions = found.territory, sought.territory
    if all(scripts) and scripts[0] != scripts[1]:
        return Fit.NONE
    is_dialect = found.language != sought.language and _family(found) == "zh"  # yue, say
    if is_dialect or (all(regions) and regions[0] != regions[1]):
        return Fit.SIBLING
    says_less = any(theirs and not ours for ours, theirs in [scripts, regions])
    return Fit.WIDER if says_less else Fit.NARROWER


def _parse(tag: str) -> langcodes.Language | None:
    """Also takes the locale names of POSIX (`sr_RS.UTF-8@latin`) and of old Windows (`zh-CHT`)."""
    if len(tag) > MAX_TAG_CHARACTERS:  # langcodes recurses for each part, and caches all it sees
        return None
    tag = tag.strip().lower()
    script = next((new for old, new in _LEGACY_SCRIPTS.items() if tag.endswith(old)), "")
    language, *rest = re.split("[-_]", re.sub(r"(\.(utf|iso)[\w-]+)?(@\w+)?$|-ch[st]$", "", tag))
    try:
        return langcodes.get("-".join([language + script, *rest])).prefer_macrolanguage()
    except ValueError:
        return None


def _family(language: langcodes.Language) -> str:
    base = base_language(language.to_tag())
    return _SAME_AS.get(base, base)


def _implied_script(language: langcodes.Language) -> str | None:
    return language.maximize().script if language.territory else language.script
