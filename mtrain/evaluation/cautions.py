"""Warnings about text that sacreBLEU would score correctly, but not as the user means."""

import logging
from collections.abc import Sequence
from pathlib import Path
from unicodedata import is_normalized

from mtrain.languages import english_name
from mtrain.metrics.scores import TOKENISER_OF
from mtrain.metrics.words import unspaced_language

log = logging.getLogger(__name__)

MANY_TOKENISED_LINES = 100  # as in sacreBLEU
NOTABLE_SHARE = 0.05  # of the lines; any real test set has a few odd ones


def warn_about_reference(path: Path, lines: Sequence[str], tokeniser: str) -> None:
    language = unspaced_language(lines)
    if not language or tokeniser in (TOKENISER_OF[language], "char"):
        return
    is_cut_into_words = sum(map(len, lines)) < 5 * sum(len(line.split()) for line in lines)
    if not (tokeniser == "none" and is_cut_into_words):
        log.warning(
            f"{path} is mostly {english_name(language)}, but BLEU's tokeniser is {tokeniser}, "
            f"which makes the score misleading. Use --target-lang {language}, without --tokenize."
        )


def warn_about_system(
    path: Path, lines: Sequence[str], reference: Sequence[str], tokeniser: str
) -> None:
    notable = NOTABLE_SHARE * len(lines)
    tokenised = sum(line.endswith(" .") for line in lines)
    if tokenised >= max(MANY_TOKENISED_LINES, notable) and tokeniser != "none":
        log.warning(
            f'{path}: {tokenised:,} translations end in " ." and so look tokenised. Score plain '
            "text, or use --tokenize none if the references are tokenised too."
        )
    fewer, more = sorted(sum(not is_normalized("NFC", x) for x in xs) for xs in (lines, reference))
    if more > max(notable, 10 * fewer):
        log.warning(
            f"{path} and the reference differ in Unicode normal form, so letters that look alike "
            "do not match. Convert both to NFC, for example with `uconv -x nfc`."
        )
