"""Warnings about texts whose score probably misleads. The texts are still scored as they are.

But a gate must not pass on such a score, so subwords are refused where there is one.
"""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import is_normalized

from mtrain.errors import InputError
from mtrain.evaluation.pairing import MatchedTexts, NamedText
from mtrain.evaluation.subwords import NOTABLE_SHARE, cut_lines
from mtrain.formats.rows import as_yaml, listed
from mtrain.languages import english_name
from mtrain.metrics.scores import TOKENISER_OF, Scorer, is_blank
from mtrain.metrics.spbleu import FLORES
from mtrain.text.words import is_unspaced, sample_of, script_of, unspaced_language

log = logging.getLogger(__name__)

MANY_TOKENISED_LINES = 100  # as in sacreBLEU
SAME_LANGUAGE_CHRF = 40  # two translators reach 45 to 60, and a source and its translation 20 to 33
FOR_ANY_SCRIPT = ("char", FLORES)  # these tokenisers need no spaces
CUT = "are cut into subwords, which count as words"
CONVERT_TO_NFC = (
    'python -X utf8 -c "import sys, unicodedata; '
    "sys.stdout.write(unicodedata.normalize('NFC', sys.stdin.read()))\" < OLD > NEW"
)


class _Sign(NamedTuple):
    """Something that shows that lines are not plain text."""

    pattern: str
    share: float  # of the lines, above which it is no chance
    meaning: str


_SIGNS = [
    _Sign(
        r"<pad>|</s>\s*$",
        NOTABLE_SHARE,
        "have a model's special tokens, which count as words. Remove them first",
    ),
    _Sign(
        r"\S *+\t\s*+\S",
        NOTABLE_SHARE,
        "have a tab inside, and all columns count as one text. If tabs divide references, ids or "
        "scores, put each column in a file of its own, as with `cut -f 1`",
    ),
    _Sign(
        r'^\s*+(?:<(\w++)[^<>]*>.*</\1>\s*$|[\w.-]++ ?=|"[^"]+" ?=)',
        0.8,
        "are inside a tag or follow a key, and that markup counts as text. Remove it first",
    ),
]


def refuse_subwords(
    text: NamedText, sources: Sequence[str] | None, references: Sequence[NamedText] = ()
) -> None:
    """`references` are given if the text is a system's."""
    if found := cut_lines(text.lines, sources or (), [each.lines for each in references]):
        hint = "" if sources else " If the marks are quoted from the source, give --source."
        raise InputError(
            f"{_share(found, text)} {CUT}, so no gate can rely on the scores.",
            f"Join the subwords first.{hint}",
            _place(found, text),
        )


def warn_about_text(text: NamedText) -> None:
    if found := cut_lines(text.lines):
        log.warning(f"{_lines(found, text)} {CUT}. Join the subwords first.")
    filled = [(number, line) for number, line in enumerate(text.lines, 1) if line.strip()]
    for pattern, share, meaning in _SIGNS:
        found = [number for number, line in filled if re.search(pattern, line)]
        if len(found) > share * len(filled):
            log.warning(f"{_lines(found, text)} {meaning}.")


def warn_about_references(references: Sequence[NamedText], scorer: Scorer) -> None:
    for reference in references:
        warn_about_text(reference)
        _warn_about_tokeniser(reference, scorer)
    segments = list(zip(*(each.lines for each in references), strict=True))
    for reference in references:
        blank = (number for number, line in enumerate(reference.lines, 1) if is_blank(line))
        if found := [number for number in blank if not is_blank("".join(segments[number - 1]))]:
            log.warning(
                f"{_lines(found, reference)} are blank. There, only the other references count."
            )


def warn_about_system(system: NamedText, references: Sequence[NamedText], scorer: Scorer) -> None:
    warn_about_text(system)
    notable = NOTABLE_SHARE * len(system.lines)
    tokenised = sum(line.endswith(" .") for line in system.lines)
    if tokenised >= max(MANY_TOKENISED_LINES, notable) and scorer.tokeniser != "none":
        log.warning(
            f'{system.name}: {tokenised:,} translations end in " ." and so look tokenised. Score '
            "plain text, or use --tokenize none if the references are tokenised too."
        )
    segments = enumerate(zip(system.lines, *(each.lines for each in references), strict=True), 1)
    if found := [n for n, (x, *wanted) in segments if is_blank("".join(wanted)) and x.strip()]:
        log.warning(
            f"{_lines(found, system)} have only a blank reference, so all their words count as "
            "wrong. Translate those segments, or remove them from every file."
        )
    for reference in references:
        pair = system, reference
        counts = [sum(not is_normalized("NFC", line) for line in text.lines) for text in pair]
        if max(counts) > max(notable, 10 * min(counts)):
            in_nfc, other = (each.name for each in (pair if counts[0] < counts[1] else pair[::-1]))
            log.warning(
                f"{in_nfc} is in Unicode normal form NFC, but {max(counts):,} lines of {other} are "
                "not. Letters that look the same then do not match, so the scores are too low. "
                f"Score a converted copy of {other} instead: {CONVERT_TO_NFC}"
            )


def warn_about_columns(table: MatchedTexts, is_declared: bool) -> None:
    """A table without a header may have the reference first, or two references and no source.

    `is_declared` says that a model or the user has named a source language.
    """
    source, (reference, *_), systems = table
    assert source
    language = unspaced_language(source.lines)
    are_alike = not is_declared and (
        _chrf(source, reference) > SAME_LANGUAGE_CHRF
        or (language and language == unspaced_language(reference.lines))
    )
    if are_alike or any(
        _chrf(each, source) > max(SAME_LANGUAGE_CHRF, _chrf(each, reference)) for each in systems
    ):
        log.warning(
            f"{source.name}: the column that is read as the source seems to be in the target "
            "language. If the reference comes first, add a header with the two languages. If "
            "tabs or commas divide two references, put each in a file of its own."
        )
    elif not is_declared:
        log.info(
            f"{source.name} is read as a table with one reference. Its first source is "
            f'"{listed(source.lines[:1])}"'
        )


def warn_if_reference_column(system: NamedText, references: Sequence[NamedText]) -> None:
    """A table of results often has the reference where a corpus has its translation."""
    if any(system.lines == reference.lines for reference in references):
        corpus = as_yaml({"path": system.name, "columns": ["SOURCE", "TRANSLATION"]})
        log.warning(
            f"{system.name}: the column that is read as the translations equals the reference. If "
            f"they are in another column, name it, as in `{corpus}`."
        )


def _chrf(one: NamedText, other: NamedText) -> float:
    return Scorer("en").score(sample_of(one.lines), [sample_of(other.lines)])["chrf"].score


def _warn_about_tokeniser(reference: NamedText, scorer: Scorer) -> None:
    sample = sample_of([line for line in reference.lines if line.strip()])
    language, script = unspaced_language(sample), _unspaced_script(sample)
    word_length = sum(map(len, sample)) / max(1, sum(len(line.split()) for line in sample))
    if language:
        name, advice = english_name(language), f"--target-lang {language}, without --tokenize"
        fits = scorer.tokeniser in (TOKENISER_OF[language], *FOR_ANY_SCRIPT)
        fits = fits or (scorer.tokeniser == "none" and word_length < 5)
    elif script and word_length > 8:  # otherwise somebody has put spaces between the words
        name, advice = f"in {script} script", "--tokenize char"
        fits = scorer.tokeniser in FOR_ANY_SCRIPT
        if scorer.counts_words:
            log.warning(
                f"{reference.name} is mostly {name}, without spaces. TER and chrF++ can't find its "
                "words, so rely on chrF."
            )
    else:
        return
    if not fits:
        log.warning(
            f"{reference.name} is mostly {name}, but BLEU's tokeniser is {scorer.tokeniser}, "
            f"which makes the score misleading. Use {advice}."
        )


def _unspaced_script(lines: Sequence[str]) -> str | None:
    """Such as "Thai", if most letters are in scripts like it."""
    letters = Counter(filter(str.isalpha, "".join(lines)))
    others = (x for x in letters if is_unspaced(x) and script_of(x) != "CJK")
    unspaced = Counter({x: letters[x] for x in others})
    if 2 * unspaced.total() <= letters.total():
        return None
    return script_of(unspaced.most_common(1)[0][0]).title()


def _lines(numbers: Sequence[int], text: NamedText) -> str:
    return f"{_place(numbers, text)}: {_share(numbers, text)}"


def _place(numbers: Sequence[int], text: NamedText) -> str:
    return f"{text.name}, line {numbers[0]}"


def _share(numbers: Sequence[int], text: NamedText) -> str:
    return f"{len(numbers):,} of {len(text.lines):,} lines"
