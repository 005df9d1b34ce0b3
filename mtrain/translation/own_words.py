"""Putting a glossary's terms in place of the model's own words for them.

A model that is forced to write an unlikely term may not see that it has translated the word, and
write its own word as well: "Die Akte Datei". Its free translation with that word exchanged is then
better, although the words around the term may not agree with it.
"""

from collections.abc import Sequence

from mtrain.search.hypotheses import Hypothesis
from mtrain.text.glossary import TermMatch, count_term
from mtrain.text.tokenizer import Tokenizer, token_texts
from mtrain.text.words import has_letters, is_boundary, is_unspaced
from mtrain.translation.saliency import Saliency

SURE = 0.2  # the saliency from which a token counts as a term's translation


def without_own_words(
    forced: list[Hypothesis],
    draft: Hypothesis,
    terms: Sequence[TermMatch],
    saliency: Saliency,
    tokenizer: Tokenizer,
) -> list[Hypothesis]:
    """`forced` have the terms, `draft` is the free translation, and `saliency` is of its tokens."""
    pieces = token_texts(tokenizer, draft.ids)
    text, changed, own = "".join(pieces), list(pieces), set[str]()
    for term, row in zip(terms, saliency, strict=True):
        place = int(row.argmax())
        if row[place] > SURE and _is_word(pieces, place) and not count_term(term.forms, text):
            own.add(word := pieces[place].strip())
            changed[place] = pieces[place].replace(word, term.forms[0 if place else -1])
    exchanged = "".join(changed).strip()

    def has_own_word(hypothesis: Hypothesis) -> bool:
        written = tokenizer.decode(hypothesis.ids)
        return any(count_term([x], written) > count_term([x], exchanged) for x in own)

    if tokenizer.unknown in draft.ids or not any(map(has_own_word, forced[:1])):
        return forced
    first = Hypothesis(tokenizer.encode(exchanged), draft.score, draft.ended)
    return [first, *(each for each in forced if not has_own_word(each))]


def _is_word(pieces: list[str], place: int) -> bool:
    """Not a part of a compound, which says more than the term. Without blanks, that is unclear."""
    text, word, end = "".join(pieces), pieces[place].lstrip(), sum(map(len, pieces[: place + 1]))
    is_whole = is_boundary(text, end - len(word)) and is_boundary(text, end)
    return is_whole and has_letters(word) and not is_unspaced(word[0])
