"""The text that each token stands for, to follow a translation while it is being written."""

import re
from collections.abc import Iterable
from functools import cached_property

from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import is_in_word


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
