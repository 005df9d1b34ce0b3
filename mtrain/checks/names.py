"""Whether a translation keeps its source's codes (X200), names with inner capitals, and symbols."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

import regex

from mtrain.checks.checked_pair import CheckedPair
from mtrain.copying.literals import CODE
from mtrain.copying.placeholders import MARK
from mtrain.languages import scripts_of
from mtrain.text.writing import ANY_DIGIT, Writing

MOST_CODES = 20  # changed ones in one text; each is searched for in the whole text
LONGEST_CODE = 64  # characters; of a longer one, only the end is searched for

_MAY_HAVE_SYMBOL = re.compile("[^\0-\u20ff]")
# Emoji and signs such as ✓ and →. Not those that are often written as a word or left out: °, ©, №.
_SYMBOL = regex.compile(rf"(?![\0-\u20ff™№℃℉{MARK}\ufffd\u3200-\u33ff])[\p{{So}}\u2190-\u21ff]")
_PREFIX = re.compile(r"[A-Z]?[a-z]++|[A-Z](?=[A-Z][a-z])")  # of eThekwini, UTrump and muna2018
_JOINED_NUMBER = re.compile(r"[A-Z]?[a-z]{2,}+(\d[\d.-]*+)[a-z]*+")
_DIGITS = re.compile(r"\d+")
_LATIN_WORD = re.compile("[a-z]{2,}")


def changed_names(pair: CheckedPair) -> list[str]:
    lost, new = _changed_codes(pair)
    return [*(lost or new), *_changed_symbols(pair.source, pair.translation)]


def without_changed_codes(pair: CheckedPair) -> tuple[str, str]:
    """Both texts. A changed code is reported as a name, so its digits are not a number too."""
    lost, new = _changed_codes(pair)
    return _without(lost, pair.source), _without(new, pair.translation)


@lru_cache(maxsize=1)  # both functions above ask about the same pair
def _changed_codes(pair: CheckedPair) -> tuple[list[str], list[str]]:
    """The codes that are lost, and those that are invented or doubled."""
    ours, theirs = pair.source, pair.translation
    if CODE.findall(ours) == CODE.findall(theirs):
        return [], []
    source, target = pair.profile.source, pair.profile.target
    in_source = _codes(ours, theirs, source, pair.profile.has_prefixes)
    in_translation = _codes(theirs, ours, target, target.capitals == "inside")
    our, their = Counter(in_source), Counter(in_translation)
    lost = [code for code in our if code not in their][:MOST_CODES]
    has_other_script = lost and not scripts_of(pair.target_lang) <= {"Latn"}
    if has_other_script and _latin_words(theirs) <= _latin_words(ours):
        # Nothing is misspelt, so a name may be in the target's script: 微信 for WeChat.
        lost = [code for code in lost if not code.isalpha()]
    # Without digits, it may be a name that the source wrote in another way, or a pronoun's name.
    new = [code for code in their - our if not code.isalpha()][:MOST_CODES]
    return (
        [code for code in lost if not _count_code(code, theirs)],
        [code for code in new if _count_code(code, ours) < their[code]],
    )


def _codes(text: str, other: str, writing: Writing, has_prefixes: bool) -> list[str]:
    """Not the words that only look like codes: those with tones as digits, or with a prefix."""
    found = CODE.findall(writing.as_letters(text) if ANY_DIGIT in writing.inner_signs else text)
    if has_prefixes:
        stems = (
            code[prefix.end() :] if (prefix := _PREFIX.match(code)) else code for code in found
        )
        return list(filter(CODE.fullmatch, stems))
    # In any language, a word may touch a number that the other text has alone.
    alone = set(_DIGITS.findall(CODE.sub(MARK, other)))
    joined = (x for x in map(_JOINED_NUMBER.fullmatch, found) if x)
    numbers = {x[0] for x in joined if alone.issuperset(_DIGITS.findall(x[1]))}
    return [code for code in found if code not in numbers]


def _latin_words(text: str) -> set[str]:
    return set(_LATIN_WORD.findall(text.lower()))


def _count_code(code: str, text: str) -> int:
    """Also as "X-200" for X200, as "Youtube" for YouTube, and with another ending: "YouTubu"."""
    stem = re.sub(r"(?<=\w{4})[aeos]$", "", code)
    pattern = r"[\s\-‐‑–.,]?".join(re.findall(r"[^\W_]", stem[-LONGEST_CODE:]))
    return len(re.findall(pattern + r"(?!\d)", unicodedata.normalize("NFKC", text), re.IGNORECASE))


def _without(codes: list[str], text: str) -> str:
    return CODE.sub(lambda x: MARK if x[0] in codes else x[0], text) if codes else text


def _changed_symbols(ours: str, theirs: str) -> list[str]:
    if (both := ours + theirs).isascii() or not _MAY_HAVE_SYMBOL.search(both):
        return []
    our, their = Counter(_SYMBOL.findall(ours)), Counter(_SYMBOL.findall(theirs))
    return list(our - their or their - our)
