"""What can be known of a translation without a reference, and without running the model again.

A signal is one number for each segment. CTranslate2 gives only the sum of the tokens' log p, so no
signal needs more than that, and both engines agree.
"""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from mtrain.alignment.stems import Floats, Stems
from mtrain.alignment.table import WordTable
from mtrain.copying.placeholders import is_placeholder
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.storage.estimates import SignalName
from mtrain.text.tokenizer import Tokenizer, spell
from mtrain.text.words import has_letters
from mtrain.translation.selection import Selection

SIGNALS: tuple[SignalName, ...] = get_args(SignalName)
WORD_LETTERS = 5
RIVALS = 3  # of the beam's other hypotheses, so that a wider beam changes little
STRONG_EVIDENCE = 2  # more says only that a stem is rare
HALF_NEW, HALF_RARE = 2, 20  # counts in the word table


class Signals(NamedTuple):
    """A row for each segment."""

    values: Floats  # [segments, SIGNALS]; not a number where a segment has no such signal
    shares: Floats  # [segments, 3]: of its characters, those that are written, kept, and names


class _Searched(NamedTuple):
    source: str  # both without what is copied
    translation: str
    log_prob: float
    agreement: float
    subwords: int
    problems: int
    match: float


def signals_of(
    selections: Sequence[Selection],
    texts: Sequence[str],
    table: WordTable,
    tokenizer: Tokenizer,
    length_penalty: float,
) -> Signals:
    """`texts` are the finished translations."""
    shares = np.array(list(map(_shares, selections, texts)), float).reshape(-1, 3)
    values = np.full((len(selections), len(SIGNALS)), np.nan)
    if places := [n for n, each in enumerate(selections) if each.hypotheses]:
        found = _measure(
            [_searched(selections[n], tokenizer, length_penalty) for n in places], table
        )
        values[places, : len(found)] = np.array([found[name] for name in SIGNALS[:-1]]).T
    values[:, SIGNALS.index("names")] = shares[:, 2]
    return Signals(values, shares)


def _measure(segments: list[_Searched], table: WordTable) -> dict[SignalName, Floats]:
    sources, translations, *numbers = zip(*segments, strict=True)
    log_prob, agreement, subwords, problems, match = np.array(numbers)
    stems = Stems.of(sources + translations).distinct()
    source, target = stems[: len(segments)], stems[len(segments) :]
    ours, theirs = table.known(source, 0), table.known(target, 1)
    evidence, *coverage = _explained(source, target, table)
    # A rare stem tells more, so it weighs more in the coverage.
    information = -np.log(ours.frequencies), -np.log(theirs.frequencies)
    confidence = np.exp(log_prob * WORD_LETTERS / (1 + target.lengths))
    rarity = source.means(HALF_RARE / (HALF_RARE + ours.totals))
    shortness = WORD_LETTERS / (WORD_LETTERS + source.lengths)
    return {
        "confidence": confidence,  # the model's probability for a word, on average
        "doubt": np.log1p(-log_prob),
        "probability": np.exp(log_prob),  # of the whole translation
        "agreement": agreement,
        "sure_agreement": agreement * confidence,
        "source_evidence": source.means(evidence.clip(max=STRONG_EVIDENCE)),
        "source_coverage": source.means(coverage[0], information[0]),
        "target_coverage": target.means(coverage[1], information[1]),
        "source_rarity": rarity,  # 1 if all its words are unknown
        "short_rarity": rarity * shortness,
        "target_novelty": target.means(HALF_NEW / (HALF_NEW + theirs.totals)),
        "target_information": target.means(information[1]),
        "subwords": subwords / (3 + source.lengths),  # an unknown word falls into many
        "shortness": shortness,
        "length_ratio": np.log((3 + target.lengths) / (3 + source.lengths)),
        "problems": problems.clip(max=2),
        "match": match,  # the similarity of the near match that the model has read
    }


def _explained(source: Stems, target: Stems, table: WordTable) -> list[Floats]:
    """The evidence for each source stem, and the coverage of the stems of each side."""
    batches = table.explained(source, target)
    parts = [(each.evidence.source, *cells.coverage(each)) for cells, each in batches]
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _searched(selection: Selection, tokenizer: Tokenizer, length_penalty: float) -> _Searched:
    segment, chosen = selection.segment, selection.hypotheses[0]
    rivals = [each for each in selection.beam if each is not chosen][:RIVALS]
    text, *others = (spell(tokenizer, x.ids).decode(errors="ignore") for x in [chosen, *rivals])
    return _Searched(
        ANY_TOKEN.sub(" ", segment.text),
        ANY_TOKEN.sub(" ", text),
        min(0, chosen.score * chosen.length**length_penalty),
        _agreement(text, others),
        len(segment.ids),
        len(selection.problems),
        segment.source.match.similarity if segment.hint and segment.source.match else 0,
    )


def _agreement(text: str, rivals: list[str]) -> float:
    """The share of their 4-grams that the text has: about its chrF, if they were references."""
    own, *others = map(_four_grams, [text, *rivals])
    return sum(len(own & each) / len(each) for each in others) / len(others) if others else np.nan


def _four_grams(text: str) -> set[tuple[str, ...]]:
    return {*zip(text, text[1:], text[2:], text[3:], strict=False)} or {(text,)}


def _shares(selection: Selection, text: str) -> tuple[float, float, float]:
    protected = selection.segment.protected
    if not selection.hypotheses:
        return (0, 0, 1) if selection.segment.is_unknown else (0, 1, 0)
    if not (protected.copied or any(protected.edges)):
        return 1, 0, 0
    copied = sum(map(_size, [*protected.copied, *protected.edges]))
    names = sum(map(_size, filter(_is_name, protected.copied)))
    total = max(_size(text), copied, 1)
    return 1 - copied / total, (copied - names) / total, names / total


def _is_name(copied: str) -> bool:
    return has_letters(copied) and not (is_placeholder(copied) or any(map(str.isdigit, copied)))


def _size(text: str) -> int:
    """chrF ignores blanks."""
    return len(text) - text.count(" ")
