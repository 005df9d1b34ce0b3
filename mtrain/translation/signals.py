"""What can be known of a translation without a reference, and without running the model again.

A signal is one number for each segment. CTranslate2 gives only the sum of the tokens' log p, so no
signal needs more than that, and both engines agree.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from mtrain.alignment.stems import Floats, Stems
from mtrain.alignment.table import STRONG_EVIDENCE, WordTable
from mtrain.copying.placeholders import is_placeholder
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.engines.engine import Engine
from mtrain.storage.directions import Direction
from mtrain.storage.estimates import SignalName
from mtrain.text.tokenizer import Tokenizer, spell
from mtrain.text.words import has_letters, script_of
from mtrain.translation.selection import Selection

SIGNALS: tuple[SignalName, ...] = get_args(SignalName)
SHARES = 3  # the columns of `Signals.shares`
WRITTEN, KEPT = 0, 1
WORD_LETTERS = 5
RIVALS = 3  # of the beam's other hypotheses, so that a wider beam changes little
USUAL_AGREEMENT = 0.8  # for a search without rivals
HALVES = np.array([[20], [2]])  # a stem with so many counts is half rare, and half new


class Signals(NamedTuple):
    """A row for each segment."""

    values: Floats  # [segments, SIGNALS]; not a number where a segment has no such signal
    shares: Floats  # [segments, SHARES]: of its characters, those written, kept, and in names


class _Side(NamedTuple):
    """What the word table says of the stems of sources or of translations: means for each text."""

    coverage: Floats  # the share of their usual translations that is there; rare stems weigh more
    information: Floats  # -log of their frequency
    evidence: Floats
    rarity: Floats  # 1 if all are unknown
    novelty: Floats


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
    engine: Engine,
    length_penalty: float,
) -> Signals:
    """`texts` are the finished translations."""
    found = list(map(partial(_shares, engine.card), selections, texts))
    shares, values = np.reshape(found, (-1, SHARES)), np.full((len(found), len(SIGNALS)), np.nan)
    values[:, SIGNALS.index("names")] = 1 - shares[:, WRITTEN] - shares[:, KEPT]
    if places := [n for n, each in enumerate(selections) if each.hypotheses]:
        searched = [_searched(selections[n], engine.tokenizer, length_penalty) for n in places]
        measured = _measure(searched, table)
        values[np.ix_(places, list(map(SIGNALS.index, measured)))] = np.transpose(
            [*measured.values()]
        )
    return Signals(values, shares)


def _measure(segments: list[_Searched], table: WordTable) -> dict[SignalName, Floats]:
    sources, translations, *numbers = zip(*segments, strict=True)
    log_prob, agreement, subwords, problems, match = np.array(numbers)
    stems = Stems.of(sources + translations).distinct()
    source, target = stems[: len(segments)], stems[len(segments) :]
    ours, theirs = _from_table(source, target, table)
    confidence = np.exp(log_prob * WORD_LETTERS / (1 + target.lengths))
    shortness = WORD_LETTERS / (WORD_LETTERS + source.lengths)
    return {
        "confidence": confidence,  # the model's probability for a word, on average
        "doubt": np.log1p(-log_prob),
        "probability": np.exp(log_prob),  # of the whole translation
        "agreement": agreement,
        "sure_agreement": np.where(np.isnan(agreement), USUAL_AGREEMENT, agreement) * confidence,
        "source_evidence": ours.evidence,
        "source_coverage": ours.coverage,
        "target_coverage": theirs.coverage,
        "source_rarity": ours.rarity,
        "short_rarity": ours.rarity * shortness,
        "target_novelty": theirs.novelty,
        "target_information": theirs.information,
        "subwords": subwords / (3 + source.lengths),  # an unknown word falls into many
        "shortness": shortness,
        "length_ratio": np.log((3 + target.lengths) / (3 + source.lengths)),
        "problems": problems.clip(max=2),
        "match": match,  # the similarity of the near match that the model has read
    }


def _from_table(source: Stems, target: Stems, table: WordTable) -> list[_Side]:
    by_stem: tuple[list[Floats], list[Floats]] = [], []
    for cells, explained in table.explained(source, target):
        sides = (cells.source, cells.target), explained.evidence, cells.coverage(explained)
        for parts, known, evidence, coverage in zip(by_stem, *sides, strict=True):
            information = -np.log(known.frequencies)
            rarity, novelty = HALVES / (HALVES + known.totals)
            strength = np.minimum(evidence, STRONG_EVIDENCE)
            parts.append(np.array([coverage * information, information, strength, rarity, novelty]))
    sides_found = []
    for stems, parts in zip((source, target), by_stem, strict=True):
        covered, *means = stems.sums(np.hstack(parts)) / np.maximum(stems.sizes, 1)
        sides_found.append(_Side(covered / np.maximum(means[0], 1e-9), *means))
    return sides_found


def _searched(selection: Selection, tokenizer: Tokenizer, length_penalty: float) -> _Searched:
    segment, chosen = selection.segment, selection.hypotheses[0]
    if segment.terms and chosen not in selection.beam:  # a forced term is unlikely, but right
        chosen = selection.beam[0]
    rivals = [each for each in selection.beam if each is not chosen][:RIVALS]
    text, *others = (spell(tokenizer, x.ids).decode(errors="ignore") for x in [chosen, *rivals])
    return _Searched(
        " ".join([ANY_TOKEN.sub(" ", segment.text), *segment.unknown_words]),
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


def _shares(card: Direction, selection: Selection, text: str) -> tuple[float, float, float]:
    protected = selection.segment.protected
    if selection.segment.is_unknown:  # only names, or else a language that the model can't read
        scripts = {script_of(each) for each in text if each.isalpha()}
        return 0, 0, not card.lexicon or scripts <= card.lexicon.own_scripts
    if not selection.hypotheses:
        return 0, 1, 0
    # An unknown word is as hard to get right when it is copied.
    parts = [each for each in protected.copied if each not in selection.segment.unknown_words]
    if not (parts or any(protected.edges)):
        return 1, 0, 0
    copied = sum(map(_size, [*parts, *protected.edges]))
    names = sum(map(_size, filter(_is_name, parts)))
    total = max(_size(text), copied, 1)
    return 1 - copied / total, (copied - names) / total, names / total


def _is_name(copied: str) -> bool:
    return has_letters(copied) and not (is_placeholder(copied) or any(map(str.isdigit, copied)))


def _size(text: str) -> int:
    """chrF ignores blanks."""
    return len(text) - text.count(" ")
