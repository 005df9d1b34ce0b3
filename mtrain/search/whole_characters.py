"""Keeping broken characters out of translations.

A rare character is spelt in bytes, and a model may write bytes that form no character. CTranslate2
can't be kept from that while it searches, so both engines check the hypotheses afterwards.
"""

import codecs
from collections.abc import Sequence
from dataclasses import replace

from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.text.tokenizer import REPLACEMENT, Ids, Tokenizer, spell


def with_whole_characters(
    requests: Sequence[Request], found: list[list[Hypothesis]], tokenizer: Tokenizer
) -> list[list[Hypothesis]]:
    """The hypotheses that have no broken character. If all have some, they lose those tokens.

    One that the length limit has cut inside a character is not broken, but ends before it.
    """
    return [_choose(x, y.source, tokenizer) for x, y in zip(found, requests, strict=True)]


def _choose(ranked: list[Hypothesis], source: Ids, tokenizer: Tokenizer) -> list[Hypothesis]:
    if all(tokenizer.fragments.isdisjoint(each.ids) for each in ranked):
        return ranked
    may_copy = REPLACEMENT.encode() in spell(tokenizer, source)
    whole, mended = list[Hypothesis](), list[Hypothesis]()
    for each in ranked:
        kept, begun = _whole_tokens(each.ids, tokenizer, may_copy)
        is_whole = kept and kept + ([] if each.ended else begun) == each.ids
        ids = kept or [tokenizer.token_bytes.index(b" ")]  # a hypothesis has at least one token
        (whole if is_whole else mended).append(replace(each, ids=ids))
    return whole or mended


def _whole_tokens(ids: Ids, tokenizer: Tokenizer, may_copy: bool) -> tuple[Ids, Ids]:
    """The tokens that spell whole characters, and those at the end that only begin one."""
    decoder, kept, begun = codecs.getincrementaldecoder("UTF-8")("ignore"), Ids(), Ids()
    for token in ids:
        text = decoder.decode(tokenizer.token_bytes[token])
        if token not in tokenizer.fragments:
            decoder.reset()  # a special token has no bytes, but also interrupts a character
        # A byte has one token, so a character's tokens are the last so many.
        last = [*begun, token]
        if may_copy or REPLACEMENT not in text:
            is_byte = len(tokenizer.token_bytes[token]) == 1
            kept += last[len(last) - (len(text.encode()) if is_byte else 1) :]
        begun = last[len(last) - len(decoder.getstate()[0]) :]
    return kept, begun
