"""SentencePiece, set up so that text comes back as it went in."""

import hashlib
import io
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import sentencepiece

from mtrain.config.schema import TokenizerConfig
from mtrain.errors import InputError
from mtrain.files import open_input
from mtrain.text.words import is_in_word

# The sample that subwords are learned from, which bounds the memory and the time that takes.
MAX_SAMPLE_LINES = 500_000
MAX_SAMPLE_CHARACTERS = 50_000_000
MAX_LINE_CHARACTERS = 1000  # SentencePiece skips lines over 4,192 bytes without a word

# Blanks, and all that some program takes for a line break. No-break spaces are text.
_SPACES = re.compile(r"[ \t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")


def tidy_spaces(text: str) -> str:
    if "  " in text or not text.isprintable():  # seldom, and ten times as slow as asking
        text = _SPACES.sub(" ", text)
    return text.strip()


class Tokenizer:
    """One subword vocabulary for both languages."""

    def __init__(self, serialised: bytes) -> None:
        self.serialised = serialised
        self.sha256 = hashlib.sha256(serialised).hexdigest()
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.load_from_serialized_proto(serialised)
        self.size: int = self._processor.vocab_size()
        self.start: int = self._processor.bos_id()
        self.end: int = self._processor.eos_id()

    @classmethod
    def load(cls, path: Path) -> "Tokenizer":
        with open_input(path) as stream:
            try:
                tokenizer = cls(stream.read())
            except RuntimeError:
                raise InputError(
                    f"{path} is not a SentencePiece model, or is cut off. Use a whole .model file."
                ) from None
        if min(tokenizer.start, tokenizer.end) < 0:
            raise InputError(
                f"{path} lacks a start or an end token. Use a SentencePiece model that was trained "
                "with bos_id and eos_id."
            )
        return tokenizer

    @classmethod
    def train(cls, lines: Iterable[str], config: TokenizerConfig, seed: int) -> "Tokenizer":
        """Learn from the lines, or from a seeded sample if they are many. Reads them once."""
        parts = (
            line[start : start + MAX_LINE_CHARACTERS]
            for line in lines
            for start in range(0, len(line), MAX_LINE_CHARACTERS)
        )
        sample = _sample(map(tidy_spaces, parts), seed)
        text, coverage = _make_room(sample, config.vocab_size // 2)
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=text,
                model_writer=model,
                model_type=config.type,
                vocab_size=config.vocab_size,
                hard_vocab_limit=False,
                normalization_rule_name="identity",
                byte_fallback=True,
                character_coverage=coverage,
                num_threads=4,  # fixed, because a unigram model depends on it
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
                raise InputError(
                    f"tokenizer.vocab_size: {config.vocab_size} is too small, as this text's "
                    f"characters and the 256 bytes take {needed[1]} entries. Try "
                    f"{2 * int(needed[1])} or more."
                ) from None
            raise InputError(
                f"tokenizer: SentencePiece cannot learn from this text ({str(error).strip()}). "
                "Check data.train and tokenizer.vocab_size."
            ) from None
        return cls(model.getvalue())

    def encode(self, text: str) -> list[int]:
        """The subword ids, without start or end token."""
        return self._processor.encode(tidy_spaces(text))

    def encode_many(self, texts: Iterable[str], threads: int) -> list[list[int]]:
        """Each text's subword ids, and then the end token."""
        tidy = list(map(tidy_spaces, texts))
        return self._processor.encode(tidy, add_eos=True, num_threads=threads)

    def decode(self, ids: Sequence[int]) -> str:
        return tidy_spaces(self._processor.decode(list(ids)))

    def vocabulary(self) -> list[str]:
        """Every subword as SentencePiece spells it, in the order of the ids."""
        return self._processor.id_to_piece(list(range(self.size)))

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """The subwords by name, with an ASCII byte as its character: `$` and not `<0x24>`."""
        return [
            re.sub(r"^<0x([2-7][0-9A-F])>$", lambda byte: chr(int(byte[1], 16)), piece)
            for piece in self._processor.id_to_piece(list(ids))
        ]

    def unprintable_ids(self) -> list[int]:
        """What a translation must not hold: control tokens but the end, UNK, and control bytes."""
        processor = self._processor
        special = [
            i for i in range(self.size) if processor.is_control(i) or processor.is_unknown(i)
        ]
        control_bytes = [processor.piece_to_id(f"<0x{byte:02X}>") for byte in [*range(32), 127]]
        return sorted({*special, *control_bytes} - {self.end})


def _sample(lines: Iterable[str], seed: int) -> list[str]:
    """Each line with the same chance, which is lowered whenever the sample grows too large.

    SentencePiece can draw a sample too, but ignores its seed.
    """
    draw = random.Random(seed).random
    sample, characters, chance = [], 0, 1.0
    for line in lines:
        if draw() < chance:
            sample.append(line)
            characters += len(line)
        if len(sample) > MAX_SAMPLE_LINES or characters > MAX_SAMPLE_CHARACTERS:
            sample = [each for each in sample if draw() < 0.9]
            characters, chance = sum(map(len, sample)), chance * 0.9
    return sample


def _make_room(lines: list[str], room: int) -> tuple[Iterator[str], float]:
    """The text to learn from, and the share of it whose characters get entries: `room` at most.

    The rest are spelt in bytes. Chinese would otherwise fill the vocabulary with rare characters,
    and leave no room for words.
    """
    counts = Counter(chain.from_iterable(lines))
    commonest = dict(counts.most_common(room))
    share = sum(commonest.values()) / counts.total()
    if share >= 0.98:
        return iter(lines), min(share, 0.99995)
    # SentencePiece takes no lower share, so it must not get to see the rare characters.
    blanks = {ord(character): " " for character in counts if character not in commonest}
    return (line.translate(blanks) for line in lines), 1.0


class Speller:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    @cached_property
    def pieces(self) -> list[bytes]:
        """By id. They are bytes, since a rare character takes several tokens."""
        pieces = [
            bytes.fromhex(byte[1])
            if (byte := re.fullmatch(r"<0x([0-9A-F]{2})>", piece))
            else piece.replace("▁", " ").encode()
            for piece in self._tokenizer.vocabulary()
        ]
        for silent in [*self._tokenizer.unprintable_ids(), self._tokenizer.end]:
            pieces[silent] = b""
        return pieces

    @cached_property
    def word_continuations(self) -> list[int]:
        """The tokens that would, or might, make the word before them longer."""
        firsts = (piece.decode(errors="replace")[:1] for piece in self.pieces)
        return [
            token
            for token, first in enumerate(firsts)
            if first and (first == "\ufffd" or is_in_word(first))
        ]

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {piece: token for token, piece in enumerate(self.pieces)}

    def spell(self, ids: Iterable[int]) -> bytes:
        return b"".join(map(self.pieces.__getitem__, ids))

    def without_blank(self, ids: list[int]) -> list[int]:
        """The same text less the blank that the tokenizer puts first, as inside Chinese."""
        rest, start = self.pieces[ids[0]].lstrip(), []
        while rest:
            sizes = (size for size in range(len(rest), 0, -1) if rest[:size] in self._ids)
            if not (size := next(sizes, 0)):
                return ids
            start.append(self._ids[rest[:size]])
            rest = rest[size:]
        return start + ids[1:]
