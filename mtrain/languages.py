"""Language codes: their names and scripts, and how well one code matches another."""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from itertools import permutations, product
from string import ascii_lowercase
from typing import Literal, NamedTuple

import langcodes
import regex
from langcodes.data_dicts import MACROLANGUAGES

MAX_TAG_CHARACTERS = 64
UNDETERMINED = "und"  # the standard code for a language that is not known
ANY_LANGUAGE = "another language"  # a source language that is not known: every tag fits it

_CHINESE = {"zh", "yue", "wuu", "lzh"}
_SAME_AS = {"nb": "no"}  # files use both codes for Norwegian Bokmål
# FLORES has these for Quechua, Pashto and Fula. Unicode takes other varieties as the usual ones.
_USUAL_VARIETIES = {"quy", "pbt", "fuv"}
# CLDR replaces these with a neighbour (fil, sr-Latn, ak), which a model may have as well.
_OWN_SHORT_CODES = {"tgl": "tl", "hbs": "sh", "twi": "tw"}
_SAME_SCRIPT = {"Hang": "Kore", "Aran": "Arab", "Hani": None}  # Hani is Simplified or Traditional
_LEGACY_SCRIPTS = {"@latin": "-Latn", "@cyrillic": "-Cyrl", "-chs": "-Hans", "-cht": "-Hant"}
_MORE_NAMES = {
    "zh": ["mandarin", "mandarin chinese", "汉语", "漢語"],
    "zh-Hans": ["simplified chinese", "chinese (simplified)", "简体中文"],
    "zh-Hant": ["traditional chinese", "chinese (traditional)", "繁體中文", "繁体中文"],
    "en": ["英文"],
    "fil": ["tagalog"],
    "id": ["bahasa indonesia"],
    "ms": ["bahasa melayu"],
}
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}
# Script codes of language tags that are not scripts in Unicode.
_UNICODE_SCRIPTS = {
    "Hans": {"Hani"},
    "Hant": {"Hani"},
    "Jpan": {"Hani", "Hira", "Kana"},
    "Kore": {"Hang"},
}


class LanguagePair(NamedTuple):
    """A direction of translation."""

    source: str
    target: str

    @property
    def reversed(self) -> "LanguagePair":
        return LanguagePair(self.target, self.source)

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"


class Fit(IntEnum):
    """How well a language tag in a file matches the wanted language. Lower is better."""

    EXACT = 0
    NARROWER = 1  # de-AT for de
    WIDER = 2  # de for de-AT
    SIBLING = 3  # de-CH for de-AT, or Egyptian Arabic (arz) for ar
    NONE = 4  # another language, or another script: zh-TW for zh-Hans


def is_same_code(one: str, other: str) -> bool:
    """True for `pt-BR` and `pt_br`."""
    return one.lower().replace("_", "-") == other.lower().replace("_", "-")


def base_language(code: str) -> str:
    """`zh` for `zh-CN`, `zh_Hans`, `cmn` or `ZH`. An invalid tag is only lowercased."""
    try:
        language = langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:
        language = code
    return "zh" if language in _CHINESE else language.lower()


@lru_cache(maxsize=4096)
def standard_tag(code: str) -> str:
    """The shortest usual BCP 47 tag: `de` for `deu_Latn`. What is no valid tag stays as it is."""
    if len(code) > MAX_TAG_CHARACTERS or not langcodes.tag_is_valid(code):
        return code
    tag = langcodes.get(code, normalize=False)
    short = _OWN_SHORT_CODES.get(tag.language or "", tag.language)
    if short not in _OWN_SHORT_CODES.values():
        tag = langcodes.get(code).prefer_macrolanguage()
        short = MACROLANGUAGES[tag.language] if tag.language in _USUAL_VARIETIES else tag.language
    usual = langcodes.Language.make(short, territory=tag.territory).maximize().script
    # Chinese is usually tagged with its script, even with the more common one.
    is_implied = usual == (_SAME_SCRIPT.get(tag.script or "") or tag.script) and short != "zh"
    return str(tag.update_dict({"language": short, "script": None if is_implied else tag.script}))


def short_codes() -> Iterable[str]:
    """All codes of two letters."""
    return filter(langcodes.tag_is_valid, map("".join, product(ascii_lowercase, repeat=2)))


def english_name(code: str) -> str | None:
    """`German` for `de-AT`, and None for an unknown code."""
    language = base_language(code)
    return langcodes.get(language).language_name() if langcodes.tag_is_valid(language) else None


def full_name(code: str) -> str:
    """`German (Austria)` for `de-AT`. An unknown code is its own name."""
    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code


@lru_cache(maxsize=4096)
def is_language(tag: str) -> bool:
    """Whether this surely is a language tag. A word like `dog` is only a rare one's code."""
    language = _parse(tag)
    if language is None or not language.language or not language.is_valid():
        return False
    base = langcodes.get(base_language(language.language))
    return len(str(base)) == 2 or bool(language.script or base.speaking_population())


@lru_cache(maxsize=64)
def sentence_separator(code: str) -> Literal["", " "]:
    """The text between two sentences: a space, or nothing between Chinese characters."""
    return "" if "Hani" in scripts_of(code) else " "


@lru_cache(maxsize=256)
def scripts_of(code: str) -> set[str]:
    """The Unicode scripts of a language: {"Cyrl"} for `ru`. Empty if they are not known."""
    language = _parse(code)
    if language is None or not langcodes.tag_is_valid(base_language(code)):
        return set()
    script = language.prefer_macrolanguage().maximize().script or ""
    try:
        regex.compile(rf"\p{{Script={script}}}")
    except regex.error:
        return _UNICODE_SCRIPTS.get(script, set())
    return {script}


def is_right_to_left(code: str) -> bool:
    return bool(scripts_of(code) & _RIGHT_TO_LEFT)


def usual_script(code: str) -> str | None:
    """The script that a code names or implies: `Hant` for `zh-TW`. None for an unknown code."""
    if not langcodes.tag_is_valid(code):
        return None
    return langcodes.get(code).prefer_macrolanguage().maximize().script


def has_script(text: str, scripts: Iterable[str]) -> bool:
    """Whether the text has a letter in one of these Unicode scripts."""
    return any(regex.search(rf"(?=\p{{L}})\p{{Script={script}}}", text) for script in scripts)


def tag_for(label: str, languages: tuple[str, str]) -> str:
    """`de` for `German`, `Deutsch` or its name in one of `languages`. Other text is unchanged."""
    names, name = _tags_by_name(languages), _folded(label)
    return names.get(name) or names.get(name.split("(")[0].strip(), label.strip())


def mentions(text: str, language: str, languages: tuple[str, str]) -> bool:
    """Whether a word of the text starts with a name of the language, as in `Deutscher Begriff`."""
    return bool(_name_pattern(language, languages).search(_folded(text)))


def best_tags(
    tags: Iterable[str], languages: tuple[str, str], worst: Fit = Fit.WIDER
) -> tuple[list[str], list[str]]:
    """The best tags for the source and for the target. A list has several if they are tied."""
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
    """How well `tag` matches `wanted`. For example, fit("de-AT", "de") is NARROWER.

    `langcodes.tag_distance` can't decide this. It measures who understands whom, so Croatian is
    closer to Bosnian (8) than Egyptian Arabic is to Arabic (10).
    """
    if is_same_code(tag, wanted):
        return Fit.EXACT
    if wanted == ANY_LANGUAGE:  # a column named id is seldom in Indonesian
        return Fit.WIDER if is_language(tag) and tag.lower() not in ("id", "no") else Fit.NONE
    found, expected = _parse(tag), _parse(wanted)
    if found is None or expected is None:
        return Fit.NONE
    variety = _variety(found, expected) if _family(found) != _family(expected) else ""
    if variety is None:
        return Fit.NONE
    found, expected = found.prefer_macrolanguage(), expected.prefer_macrolanguage()
    if found == expected:
        return Fit.EXACT
    scripts = _implied_script(found), _implied_script(expected)
    regions = found.territory, expected.territory
    if all(scripts) and scripts[0] != scripts[1]:
        return Fit.NONE
    is_dialect = found.language != expected.language and _family(found) == "zh"  # such as yue
    if is_dialect or (all(regions) and regions[0] != regions[1]):
        return Fit.SIBLING
    if variety:
        return Fit.WIDER if variety in _USUAL_VARIETIES else Fit.SIBLING
    is_wider = any(theirs and not ours for ours, theirs in [scripts, regions])
    return Fit.WIDER if is_wider else Fit.NARROWER


@lru_cache(maxsize=4096)
def distance(tag: str, wanted: str) -> tuple[int, ...]:
    """To sort tags that fit: the usual script first, then the usual region (`pes`, not `prs`)."""
    parsed = langcodes.get(tag) if langcodes.tag_is_valid(tag) else langcodes.Language()
    is_other_script = usual_script(tag) != usual_script(wanted)
    return is_other_script, not parsed.script, fit(tag, wanted), bool(parsed.territory)


@cache
def _tags_by_name(languages: tuple[str, str]) -> dict[str, str]:
    """`langcodes.find` knows too many names: it takes "label" and "index" for languages."""
    wanted = [code for code in map(base_language, languages) if langcodes.tag_is_valid(code)]
    codes = [*short_codes(), *wanted]
    written_in = [code for code in wanted if code != "en"] + ["zh-Hant"] * ("zh" in wanted)
    own_names = zip(codes, codes, strict=True)
    tags = {
        _folded(langcodes.get(code).language_name(name_language)): base_language(code)
        for code, name_language in [*own_names, *product(codes, [*written_in, "en"])]
    }
    return tags | {name: tag for tag, names in _MORE_NAMES.items() for name in names}


@cache
def _name_pattern(language: str, languages: tuple[str, str]) -> re.Pattern[str]:
    tags = _tags_by_name(languages)
    if language == ANY_LANGUAGE:  # any but the other side's
        tags = {name: tag for name, tag in tags.items() if fit(tag, languages[1]) is Fit.NONE}
    names = [re.escape(name) for name in tags if fit(tags[name], language) < Fit.SIBLING]
    return re.compile(rf"(?<![^\W_])({'|'.join(names) or '(?!)'})")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def _parse(tag: str) -> langcodes.Language | None:
    """Parse a tag, or a locale name of POSIX (`sr_RS.UTF-8@latin`) or old Windows (`zh-CHT`)."""
    if len(tag) > MAX_TAG_CHARACTERS:  # langcodes recurses for each part, and caches every tag
        return None
    tag = tag.strip().lower()
    script = next((new for old, new in _LEGACY_SCRIPTS.items() if tag.endswith(old)), "")
    language, *rest = re.split("[-_]", re.sub(r"(\.(utf|iso)[\w-]+)?(@\w+)?$|-ch[st]$", "", tag))
    try:
        return langcodes.get("-".join([language + script, *rest]))
    except ValueError:
        return None


def _family(language: langcodes.Language) -> str:
    base = base_language(language.to_tag())
    return _SAME_AS.get(base, base)


def _variety(one: langcodes.Language, other: langcodes.Language) -> str | None:
    """`quy` for `quy` and `qu`, in either order. None unless one is a variety of the other."""
    for part, whole in permutations([one.language or "", other.language or ""]):
        # One with a short code of its own, such as Indonesian within Malay, is another language.
        if len(part) == 3 and MACROLANGUAGES.get(part) == whole:
            return part
    return None


def _implied_script(language: langcodes.Language) -> str | None:
    script = language.maximize().script if language.territory else language.script
    return _SAME_SCRIPT.get(script or "", script)
