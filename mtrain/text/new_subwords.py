"""Adding subwords to a trained model's vocabulary, for letters that it can only spell out.

Each new subword holds such a letter or another new character. So a text without any of them is
split as before, whether the vocabulary is one of BPE or of unigrams.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

import regex
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from mtrain.config.schema import TokenizerConfig
from mtrain.text.tokenizer import REPLACEMENT, SentencePieceTokenizer
from mtrain.text.words import script_of

Proto = Any  # a ModelProto, the content of a SentencePiece file
Piece = ModelProto.SentencePiece

# A corpus needs subwords if one new letter occurs so often: for each of its lines, and in all.
COMMON_SHARE, COMMON_COUNT = 0.01, 10
SUBWORDS_PER_ROOT = 3  # times the root of the text's length, as each must be seen a few times
MAX_NEW_TOKENS = 16_000
_FIXED_TOKENS = 259  # of a vocabulary that we learn: the bytes, <unk>, the start and the end
_LETTER = regex.compile(r"[\p{L}\p{M}]")


def extend(tokenizer: SentencePieceTokenizer, lines: Sequence[str]) -> SentencePieceTokenizer:
    """The tokenizer with subwords for these lines, if it needs any. Its tokens keep their ids."""
    proto = ModelProto.FromString(tokenizer.serialised)
    if not (scores := learn_subwords(proto, lines)):
        return tokenizer
    proto.pieces.extend(new_pieces(proto, scores))
    return SentencePieceTokenizer(proto.SerializeToString()).with_prompts(tokenizer.prompts)


def learn_subwords(proto: Proto, lines: Sequence[str]) -> dict[str, float]:
    """The characters and subwords that a vocabulary lacks, with their scores; none if it fits."""
    known = {each.piece for each in proto.pieces}
    characters = set(_normalized(proto, [" ".join(set[str]().union(*lines))])[0])
    missing = set(filter(is_text, characters - known)) - {REPLACEMENT}
    if proto.trainer_spec.byte_fallback:  # there, an ASCII character already is one token
        missing = {each for each in missing if not each.isascii()}
    bare = _without_subwords(characters, known)
    new = missing | bare
    texts = _normalized(proto, (line for line in lines if not new.isdisjoint(line)))
    if not _are_common(missing, bare, texts, max(COMMON_COUNT, COMMON_SHARE * len(lines))):
        return {}
    texts = [" ".join(x for x in text.split() if not new.isdisjoint(x)) for text in texts]
    learned = _learn(texts, is_bpe=_is_bpe(proto))
    scores = {x: y for x, y in learned.items() if x not in known and not new.isdisjoint(x)}
    used = _used_pieces(proto, scores, texts)
    return {piece: score for piece, score in scores.items() if piece in used}


def new_pieces(proto: Proto, scores: Mapping[str, float]) -> list[Any]:
    """In BPE, a score is a merge's negative rank, and the new merges come after all others."""
    offset = min(each.score for each in proto.pieces) - 1 if _is_bpe(proto) else 0
    return [Piece(piece=piece, score=score + offset) for piece, score in scores.items()]


def with_parts(pieces: Iterable[str]) -> set[str]:
    """BPE builds a subword from shorter ones. They also spell words that the corpus lacks."""
    return {
        piece[start:end]
        for piece in pieces
        for start in range(len(piece))
        for end in range(start + 1, len(piece) + 1)
    }


def is_text(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Zl", "Zp")
    return not is_control and character not in " ▁\ufeff"


def _is_bpe(proto: Proto) -> bool:
    return bool(proto.trainer_spec.model_type == TrainerSpec.BPE)


def _normalized(proto: Proto, lines: Iterable[str]) -> list[str]:
    """As the tokenizer reads them. One from elsewhere may turn "ｶ" into "カ"."""
    processor = SentencePieceProcessor(model_proto=proto.SerializeToString())
    return [processor.normalize(line).replace("▁", " ") for line in lines]


def _without_subwords(characters: Set[str], pieces: Iterable[str]) -> set[str]:
    """The letters of scripts that have no subword. A few quoted names leave only their letters."""
    subwords = (letters for letters in map(_LETTER.findall, pieces) if len(letters) > 1)
    scripts = set(map(script_of, set(chain.from_iterable(subwords))))
    return {each for each in characters if _LETTER.match(each) and script_of(each) not in scripts}


def _are_common(missing: Set[str], bare: Set[str], texts: Sequence[str], often: float) -> bool:
    """Whether a missing letter is frequent, or two that follow each other and have no subword.

    Neither is in a vocabulary's own corpus, of which it lacks only the rarest.
    """
    kinds = [(set(filter(_LETTER.match, missing)), 1), (bare, 2)]
    patterns = (re.compile(f"[{''.join(letters)}]{{{size}}}") for letters, size in kinds if letters)
    counts = (Counter(chain.from_iterable(map(each.findall, texts))) for each in patterns)
    return any(max(each.values(), default=0) >= often for each in counts)


def _learn(texts: Sequence[str], is_bpe: bool) -> dict[str, float]:
    subwords = round(SUBWORDS_PER_ROOT * math.sqrt(sum(map(len, texts))))
    size = _FIXED_TOKENS + min(len(set[str]().union(*texts)) + subwords, MAX_NEW_TOKENS)
    config = TokenizerConfig(type="bpe" if is_bpe else "unigram", vocab_size=size)
    learned = ModelProto.FromString(SentencePieceTokenizer.train(texts, config, seed=0).serialised)
    return {each.piece: each.score for each in learned.pieces if each.type == Piece.NORMAL}


def _used_pieces(proto: Proto, scores: Mapping[str, float], texts: Iterable[str]) -> set[str]:
    """In a word with old and new letters, the old subwords may leave no place for a new one."""
    trial = ModelProto.FromString(proto.SerializeToString())
    trial.pieces.extend(new_pieces(proto, scores))
    processor = SentencePieceProcessor(model_proto=trial.SerializeToString())
    used = set(chain.from_iterable(map(processor.encode, texts)))
    return with_parts(map(processor.id_to_piece, used))
