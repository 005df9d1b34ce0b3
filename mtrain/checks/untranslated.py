"""Whether the source was copied, although it is more than a name or a borrowed word."""

import re

import regex

from mtrain.checks.checked_pair import SHOWN, CheckedPair
from mtrain.languages import Fit, fit, has_script, scripts_of
from mtrain.text.words import UNSPACED, has_letters, words

COPY_EVIDENCE = 4  # as in two words that start with a small letter

_FIRST_LETTERS = re.compile(r"\W*(\w\w)")
# A word that is not a part of a path or of an identifier, or two characters of Chinese
_PLAIN_WORD = regex.compile(
    rf"[{UNSPACED}]{{2}}|(?<![^\s\p{{Ps}}\p{{Pi}}\"¿¡])[\p{{L}}\p{{M}}'’]++(?=\p{{P}}*+(?!\S))"
)


def copied_source(pair: CheckedPair) -> list[str]:
    if not _is_copy(pair.translation, pair.source):
        return []
    if pair.source_lang and fit(pair.source_lang, pair.target_lang) != Fit.NONE:
        return []  # such as en-US to en-GB
    return [pair.as_written[:SHOWN]] * needs_translating(pair.translation, pair.target_lang)


def _is_copy(text: str, source: str) -> bool:
    """Whether both have the same words. A text without letters needs no translation."""
    ours, theirs = (_FIRST_LETTERS.match(each[:SHOWN].casefold()) for each in (source, text))
    if ours and theirs and ours[1] != theirs[1]:  # a quick test before the exact one
        return False
    found = words(text.casefold())
    return found == words(source.casefold()) and has_letters("".join(found))


def needs_translating(text: str, language: str, enough: int = COPY_EVIDENCE) -> bool:
    """Names, titles and borrowed words have capitals, or are few. A sentence needs fewer words."""
    scripts = scripts_of(language)
    lacks_script = bool(scripts) and not has_script(text, scripts)
    plain = _PLAIN_WORD.findall(text)
    evidence = sum(1 if word[0].isupper() else 2 for word in plain)
    evidence += 2 * bool(plain) * (lacks_script + text.rstrip().endswith((".", "?", "!")))
    return evidence >= enough
