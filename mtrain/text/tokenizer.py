"""Text to subword ids and back, with nothing lost on the way."""

import codecs
import copy
import hashlib
import io
import random
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import sentencepiece

from mtrain.config.schema import TokenizerConfig
from mtrain.errors import InputError
from mtrain.files import open_input

TOKENIZER = "tokenizer.model"

# The sample that subwords are learned from, which bounds the memory and the time that takes.
MAX_SAMPLE_LINES = 500_000
MAX_SAMPLE_CHARACTERS = 50_000_000
MAX_LINE_CHARACTERS = 1000  # SentencePiece silently skips lines over 4,192 bytes

# Blanks, and every character that some program reads as a line break. No-break spaces stay.
_SPACES = re.compile(r"[ \t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")

# Tokens that stand for text to copy; see copying/. They are Unicode's noncharacters, which are
# meant for use inside a program. Stored models depend on them.
RESERVED = [chr(code) for code in range(0xFDD0, 0xFDF0)]

REPLACEMENT = "\ufffd"  # stands for bytes that form no character
_BYTES_OF_CHARACTERS = {f"<0x{byte:02X}>" for byte in range(128, 256)}  # none is one on its own

Ids = list[int]


def tidy_spaces(text: str) -> str:
    if "  " in text or not text.isprintable():  # rare, and this test is ten times faster
        text = _SPACES.sub(" ", text)
    return text.strip()


def compose(text: str) -> str:
    """Unicode's form NFC, in which "e" followed by an accent is the one character "é"."""
    return unicodedata.normalize("NFC", text)


class Prompts(NamedTuple):
    """The subwords that start each source and each translation, such as ("deu_Latn",)."""

    source: tuple[str, ...] = ()
    target: tuple[str, ...] = ()


class Tokenizer(Hashable, Protocol):
    """Only the tokenizer knows its special tokens, so training and translating always agree."""

    size: int
    start: int  # the token that the decoder reads first
    end: int
    unknown: int
    banned: Sequence[int]  # tokens that a translation must not hold
    banned_if_raw: Sequence[int]  # with --raw, a pretrained model is as free as in transformers
    fragments: frozenset[int]  # tokens that hold only a part of a character, or REPLACEMENT
    tags: dict[str, int]  # the tokens that no text is encoded as, by name; see tags.py
    # A direction's tag or prompts, which start each encoded text. The decoder is given its prefix.
    source_prefix: Ids
    target_prefix: Ids
    files: dict[str, bytes]  # their content, by name
    sha256: str
    has_reserved: bool  # whether its vocabulary holds the tokens of RESERVED
    lacks_characters: bool  # ours lack none, as they spell a rare one in bytes
    normalizes: bool  # false if it has learned from text that was not normalised

    def with_prompts(self, prompts: Prompts) -> Self:
        """The same vocabulary, with the prefixes of another direction."""

    def normalize(self, text: str) -> str:
        """The text as this tokenizer reads and writes it."""

    def encode(self, text: str) -> Ids:
        """The subwords alone, with no special token."""

    def encode_source(self, texts: Iterable[str], threads: int = 1) -> list[Ids]:
        """Each text as the encoder reads it, with the end token."""

    def encode_target(self, texts: Iterable[str], threads: int = 1) -> list[Ids]:
        """Each text as the decoder writes it, with the end token."""

    def decode(self, ids: Sequence[int], unknown: str = "") -> str:
        """The text of subwords, without special tokens. `unknown` is written for <unk>."""

    def can_copy(self, character: str) -> bool:
        """Whether a model can read this character and write it again."""

    def vocabulary(self) -> list[str]:
        """The name of each token, by id."""

    @property
    def token_bytes(self) -> list[bytes]:
        """The text of each token, by id. In UTF-8, as a rare character takes several tokens."""


class SentencePieceTokenizer:
    """One subword vocabulary for both languages."""

    lacks_characters = False

    def __init__(self, serialised: bytes) -> None:
        self.serialised, self.files = serialised, {TOKENIZER: serialised}
        self.prompts = Prompts()
        self.source_prefix: Ids = []
        self.target_prefix: Ids = []
        self.sha256 = hashlib.sha256(serialised).hexdigest()
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.load_from_serialized_proto(serialised)
        self._reader = self._processor  # of sources
        self.size: int = self._processor.vocab_size()
        self.start: int = self._processor.bos_id()
        self.end: int = self._processor.eos_id()
        self.unknown: int = self._processor.unk_id()
        self.banned: Sequence[int] = self._unprintable()
        self.banned_if_raw: Sequence[int] = self.banned
        controls = filter(self._processor.is_control, self.banned)
        self.tags: dict[str, int] = {self._processor.id_to_piece(x): x for x in controls}
        self.has_reserved = self.unknown not in self._processor.piece_to_id(RESERVED)
        pieces = self.vocabulary()
        self.fragments = frozenset(
            token
            for token, piece in enumerate(pieces)
            if REPLACEMENT in piece or piece in _BYTES_OF_CHARACTERS
        )
        # A vocabulary from elsewhere may hold "é" as a letter and an accent. Its model knows
        # only that form, so its input must stay as it is.
        self.normalizes = all(piece == compose(piece) for piece in pieces)

    @classmethod
    def load(cls, path: Path) -> Self:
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
    def train(
        cls,
        lines: Iterable[str],
        config: TokenizerConfig,
        seed: int,
        reserve: bool = False,
        tags: Sequence[str] = (),
    ) -> Self:
        """Learn from the lines, or from a seeded sample if they are many. Reads them once."""
        parts = (
            line[start : start + MAX_LINE_CHARACTERS]
            for line in map(compose, lines)
            for start in range(0, len(line), MAX_LINE_CHARACTERS)
        )
        sample = sample_lines(map(tidy_spaces, parts), seed)
        text, coverage, characters = _make_room(sample, config.vocab_size // 2)
        # Reserved tokens may take at most a third of what the bytes and the characters leave.
        reserve &= config.vocab_size - 256 - characters >= 3 * len(RESERVED)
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
                user_defined_symbols=RESERVED if reserve else [],
                control_symbols=list(tags),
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

    def with_prompts(self, prompts: Prompts) -> Self:
        prompted = copy.copy(self)
        prompted.prompts = prompts
        prompted.source_prefix, prompted.target_prefix = (
            [self._processor.piece_to_id(piece) for piece in side] for side in prompts
        )
        return prompted

    def normalize(self, text: str) -> str:
        return tidy_spaces(compose(text) if self.normalizes else text)

    def encode(self, text: str) -> Ids:
        return self._processor.encode(self.normalize(text))

    def encode_source(self, texts: Iterable[str], threads: int = 1) -> list[Ids]:
        return [self.source_prefix + ids for ids in self._encode(self._reader, texts, threads)]

    def encode_target(self, texts: Iterable[str], threads: int = 1) -> list[Ids]:
        return [self.target_prefix + ids for ids in self._encode(self._processor, texts, threads)]

    def decode(self, ids: Sequence[int], unknown: str = "") -> str:
        if self.unknown in ids:  # SentencePiece would write a question mark between blanks
            texts = (unknown.encode() if x == self.unknown else self.token_bytes[x] for x in ids)
            return tidy_spaces(b"".join(texts).decode(errors="replace"))
        return tidy_spaces(self._processor.decode(list(ids)))

    def can_copy(self, character: str) -> bool:
        return True  # it spells a rare one in bytes

    def vocabulary(self) -> list[str]:
        return self._processor.id_to_piece(list(range(self.size)))

    @cached_property
    def token_bytes(self) -> list[bytes]:
        texts = [
            bytes.fromhex(byte[1])
            if piece.startswith("<0x") and (byte := re.fullmatch(r"<0x([0-9A-F]{2})>", piece))
            else piece.replace("▁", " ").encode()
            for piece in self.vocabulary()
        ]
        for silent in [*self.banned, self.end]:
            texts[silent] = b""
        return texts

    def _encode(self, processor: Any, texts: Iterable[str], threads: int) -> list[Ids]:
        tidy = list(map(self.normalize, texts))
        if threads == 1:  # for a list, SentencePiece would start a thread at each call
            return [processor.encode(text, add_eos=True) for text in tidy]
        return processor.encode(tidy, add_eos=True, num_threads=threads)

    def _unprintable(self) -> list[int]:
        """UNK, the bytes of control characters, and every control token but the end."""
        processor = self._processor
        special = [
            i for i in range(self.size) if processor.is_control(i) or processor.is_unknown(i)
        ]
        control_bytes = [processor.piece_to_id(f"<0x{byte:02X}>") for byte in [*range(32), 127]]
        return sorted({*special, *control_bytes} - {self.end})


def start_tokens(tokenizer: Tokenizer) -> Ids:
    """What the decoder reads before it writes a translation's first token."""
    return [tokenizer.start, *tokenizer.target_prefix]


def spell(tokenizer: Tokenizer, ids: Iterable[int]) -> bytes:
    """The exact text of some tokens, even if they end in the middle of a character."""
    texts = tokenizer.token_bytes
    return b"".join([texts[token] for token in ids])


def token_texts(tokenizer: Tokenizer, ids: Iterable[int], unknown: str = "") -> list[str]:
    """The text of each token. A character that takes several tokens is that of the last."""
    decode, texts = codecs.getincrementaldecoder("UTF-8")("ignore").decode, tokenizer.token_bytes
    return [unknown if token == tokenizer.unknown else decode(texts[token]) for token in ids]


def sample_lines(lines: Iterable[str], seed: int) -> list[str]:
    """A uniform sample. Each line's chance is lowered whenever the sample grows too large.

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


def _make_room(lines: list[str], room: int) -> tuple[Iterator[str], float, int]:
    """The text to learn from, a `character_coverage`, and the characters that it admits.

    These are `room` at most, and rarer ones are spelt in bytes. Chinese would otherwise fill the
    vocabulary with characters, and leave no room for words.
    """
    from mtrain.text.characters import count_characters  # late: only training needs NumPy here

    counts = count_characters(lines)
    commonest = dict(counts.most_common(room))
    share = sum(commonest.values()) / counts.total()
    if share >= 0.98:
        return iter(lines), min(share, 0.99995), len(commonest)
    # SentencePiece takes no lower share, so it must not get to see the rare characters.
    blanks = {ord(character): " " for character in counts if character not in commonest}
    return (line.translate(blanks) for line in lines), 1.0, len(commonest)
