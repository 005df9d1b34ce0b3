"""Fitting a pretrained vocabulary to a corpus: adding what it lacks, and trimming the rest."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Any

from sentencepiece import SentencePieceNormalizer, set_min_log_level
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from mtrain.text.new_subwords import Piece, Proto, is_text, learn_subwords, new_pieces, with_parts
from mtrain.text.pretrained_tokenizer import SOURCE_TOKENIZER, PretrainedTokenizer
from mtrain.text.tags import TAGS
from mtrain.text.tokenizer import TOKENIZER, sample_lines

ORDINARY = (Piece.NORMAL, Piece.UNUSED)  # in Marian, each side leaves the other's subwords unused
# Trimming keeps the corpus's subwords, and fills up to this size with others of its languages.
KEPT_SHARE, MAX_FILLED = 0.5, 40_000
SAMPLE_CHARACTERS = 2_000_000  # that show which letters follow each other in these languages

Chunk = tuple[Sequence[str], Sequence[str]]  # sources and targets


def read_protos(tokenizer: PretrainedTokenizer) -> dict[str, Proto]:
    return {name: ModelProto.FromString(content) for name, content in tokenizer.files.items()}


def from_protos(protos: dict[str, Proto]) -> PretrainedTokenizer:
    return PretrainedTokenizer({name: each.SerializeToString() for name, each in protos.items()})


def fit_vocabulary(
    tokenizer: PretrainedTokenizer, chunks: Iterable[Chunk], trim: bool
) -> PretrainedTokenizer:
    """A tokenizer that has its prompts' tags, and reads and writes every character of a corpus.

    For a new script it also gets subwords.
    """
    read, written, used = set[str](), set[str](), set[int]()
    start = io.StringIO()

    def lines() -> Iterator[str]:
        for sources, targets in chunks:
            read.update(*sources)
            written.update(*targets)
            if trim:
                used.update(*tokenizer.encode_source(sources), *tokenizer.encode_target(targets))
                if start.tell() < SAMPLE_CHARACTERS:
                    start.write(" ".join(["", *sources, *targets]))
            yield from chain(sources, targets)

    sample = sample_lines(lines(), seed=0)
    protos, pieces = read_protos(tokenizer), tokenizer.vocabulary()
    written = {each for each in written if is_text(each)}
    for proto in protos.values():
        _stop_normalising(proto, written)
    normalizer = _normalizer(protos.get(SOURCE_TOKENIZER, protos[TOKENIZER]))
    characters = written.union(*map(normalizer.normalize, read))
    missing = sorted(filter(is_text, characters.difference(pieces)))
    subwords = learn_subwords(protos[TOKENIZER], sample)
    tags = [tag for tag in chain(*tokenizer.prompts) if tag not in pieces]
    needed = _needed(protos, used, start.getvalue()) if trim else set()
    for proto in protos.values():
        if trim:
            _trim(proto, needed)
        _add(proto, missing, subwords, tags)
    return from_protos(protos).with_prompts(tokenizer.prompts)


def _normalizer(proto: Proto) -> SentencePieceNormalizer:
    return SentencePieceNormalizer(
        model_proto=proto.SerializeToString(),
        add_dummy_prefix=False,
        escape_whitespaces=False,
        remove_extra_whitespaces=False,
    )


def _stop_normalising(proto: Proto, characters: Set[str]) -> None:
    """These tokenizers read "…" as "..." and "，" as ",", so a model could never write them."""
    normalizer = _normalizer(proto)
    if changed := {each for each in characters if normalizer.normalize(each) != each}:
        set_min_log_level(2)  # or compiling the rules prints on standard error
        rules = [rule for rule in normalizer.decompile() if changed.isdisjoint(rule[0])]
        spec = SentencePieceNormalizer(norm_map=rules).serialized_normalizer_spec()
        compiled = type(proto.normalizer_spec).FromString(spec).precompiled_charsmap
        proto.normalizer_spec.precompiled_charsmap = compiled


def _needed(protos: dict[str, Proto], used: Set[int], sample: str) -> set[str]:
    """The corpus's subwords, and then frequent ones that are spelt like its words.

    A small corpus lacks most words of its languages. The model would no longer know them.
    """
    needed = with_parts(protos[TOKENIZER].pieces[token].piece for token in used)
    seen, letters = _trigrams(sample.replace(" ", "▁")), set(f"▁{sample}")

    def is_foreign(piece: str) -> bool:
        own = _trigrams(piece)
        return len(own - seen) > len(own) / 2 if own else not set(piece) <= letters

    # Sorting keeps the order of frequency in a tie.
    ranked = sorted(_by_frequency(protos), key=lambda x: (x not in needed, is_foreign(x)))
    return needed | with_parts(ranked[: min(int(KEPT_SHARE * len(ranked)), MAX_FILLED)])


def _by_frequency(protos: dict[str, Proto]) -> list[str]:
    """The subwords that may go, the most frequent on either side first.

    Their ids don't tell: some vocabularies are in alphabetical order. A score is a subword's log
    probability, or in BPE its negative rank.
    """
    optional = filter(_is_optional, chain.from_iterable(each.pieces for each in protos.values()))
    ranked = sorted(optional, key=lambda each: (each.type == Piece.UNUSED, -each.score))
    return list(dict.fromkeys(each.piece for each in ranked))


def _is_optional(piece: Any) -> bool:
    """Special tokens and single characters stay, so that any text can still be written."""
    return piece.type in ORDINARY and len(piece.piece) > 1


def _trigrams(text: str) -> set[str]:
    text = text.lower()
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _trim(proto: Proto, needed: Set[str]) -> None:
    kept = [each for each in proto.pieces if each.piece in needed or not _is_optional(each)]
    proto.ClearField("pieces")
    proto.pieces.extend(kept)


def _add(
    proto: Proto, characters: list[str], subwords: Mapping[str, float], tags: list[str]
) -> None:
    """Marian's and M2M100's files want their special tokens last, so new text goes before them."""
    pieces = proto.pieces
    place = 1 + max(n for n, each in enumerate(pieces) if each.type in ORDINARY)
    lowest = min(each.score for each in pieces)
    added = [Piece(piece=each, score=lowest) for each in characters if each not in subwords]
    added += new_pieces(proto, subwords)
    special = list(pieces[place:])
    del pieces[place:]
    pieces.extend([*added, *special])
    is_subword = TAGS["madlad"].pattern.fullmatch  # its tags are ordinary subwords
    pieces.extend(
        Piece(piece=tag, type=Piece.USER_DEFINED if is_subword(tag) else Piece.CONTROL)
        for tag in tags
    )
