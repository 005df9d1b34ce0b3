"""One form for a text with markup, in whatever notation: its words, with a gap for the codes.

    Read the **rules** first          Markdown
    Read the <b>rules</b> first       HTML
    Read the <g1>rules</g1> first     the short tags of a document
    Read the [X9X]rules[X17X] first   what Weblate sends

A memory stores and finds all four by the same `shape`. Then `adapt` gives the stored translation
the codes of the new source, and no others.
"""

import html
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from mtrain.copying.nesting import Bracket, bracket_of, changed_placeholders, pair_up
from mtrain.copying.placeholders import IN_PROSE, MARK, may_have_placeholder
from mtrain.memory.matches import DIGITS, kind_of, plain_key_of
from mtrain.text.normalize import read_entity
from mtrain.text.patterns import compile_lazily

_ESCAPE = r"\\(?=[*_`~\[\]])"
_GENDER_STAR = r"(?<=[a-z])\*(?=[a-zI])"  # as in "Nutzer*innen"
_ADDRESS = r"\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"  # the end of a link
_CODE_SPAN = r"(?<!`)(?P<ticks>`++)[^`]++(?P=ticks)(?![%a-z`])"  # but not GNU's `%s' and `%s'
_IN_STRING = (
    rf"(?P<text>{_ESCAPE}.|{_GENDER_STAR})|{IN_PROSE.pattern}|\[\^\w++\]|(?P<link>!?\[)|(?P<address>{_ADDRESS})"
    r"|(?P<emphasis>\*{1,3}|~~|(?<![^\W_])_{1,3}|_{1,3}(?![^\W_]))"
)
# In a document, each of these is one value. In Weblate and in most strings, it is text with signs.
_WHOLE_VALUE = (
    rf"{_CODE_SPAN}|<(?P<element>code|kbd|samp|tt|var)\b[^<>]*+>[^<>]*+</(?P=element)>"
    rf"|!\[[^\[\]]*+{_ADDRESS}|<\w++://[^\s<>]*+>"
)
_CODES = {
    False: compile_lazily(f"{_IN_STRING}|(?P<tick>`++)"),
    True: compile_lazily(f"{_WHOLE_VALUE}|{_IN_STRING}"),
}
_SIGNS = ("link", "address", "emphasis", "tick")  # the groups that need a partner
_MARKDOWN_SIGN = re.compile(r"[*`~\[]|_(?<![^\W_]_)")  # not the underscore in a name
_WEBLATE = re.compile(r"\[X\d+X\]")
# These stand for any markup, so they differ from none.
_STAND_IN = re.compile(rf"</?g\d+>|<x\d+/>|\{{[#%]\d+\}}|{_WEBLATE.pattern}")
_GAP = re.compile(f"{MARK}+")

T = TypeVar("T", bound=Hashable)


class Reading(NamedTuple):
    """A text, cut at its codes: tags, signs of Markdown and placeholders."""

    texts: list[str]  # before, between and after the codes
    codes: list[str]
    pairs: dict[int, int]  # the index of each pair's end, by that of its start
    inner: range  # the codes that don't enclose the whole text

    @property
    def shape(self) -> str:
        """The same for all texts that differ only in their codes, numbers and quotes."""
        words = MARK.join(self.texts[self.inner.start : self.inner.stop + 1])
        return DIGITS.sub("0", plain_key_of(_GAP.sub(MARK, words)))

    @property
    def gaps(self) -> list[list[int]]:
        """The inner codes. Neighbours share a gap, since a document gives them one short tag."""
        gaps: list[list[int]] = []
        for index in self.inner:
            if self.texts[index] or not gaps:
                gaps.append([])
            gaps[-1].append(index)
        return gaps

    def kind(self, index: int) -> str:
        return "pair" if index in self.pairs else kind_of(self.codes[index])

    def written(self, codes: Sequence[str]) -> str:
        return "".join(text + code for text, code in zip(self.texts, [*codes, ""], strict=True))


class Adapted(NamedTuple):
    """An old source and its translation, both with the codes of a new source."""

    old_source: str
    translation: str
    source: str
    is_same: bool  # whether the codes differed at most in their notation


def has_markup(text: str) -> bool:
    """A quick test. If it is false, the text has no code."""
    return bool(_MARKDOWN_SIGN.search(text)) or may_have_placeholder(text)


def _has_formatting(text: str) -> bool:
    return "<" in text or "&" in text or bool(_MARKDOWN_SIGN.search(text))


def has_stand_in(text: str) -> bool:
    return bool(_STAND_IN.search(text))


def shapes(text: str) -> list[str]:
    """One, or two if a document reads the text in another way than a program's string does."""
    if not has_markup(text):
        return [DIGITS.sub("0", plain_key_of(text))]
    ways = [False, True] if _has_formatting(text) else [False]
    return list(dict.fromkeys(read(text, each).shape for each in ways))


def read(text: str, as_document: bool = False) -> Reading:
    """A document shows `&amp;` as `&`, and does not count markup around the whole text."""
    found = list(_candidates(text, as_document)) if has_markup(text) else []
    ends = pair_up(bracket for _, bracket in found)
    paired = {*ends, *ends.values()}
    # Without its partner, a sign of Markdown is text.
    kept = [n for n, (code, _) in enumerate(found) if n in paired or code.lastgroup not in _SIGNS]
    index = {n: place for place, n in enumerate(kept)}
    pairs = {index[start]: index[end] for start, end in ends.items()}
    cuts = [0, *(place for n in kept for place in found[n][0].span()), len(text)]
    texts = [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    reading = Reading(texts, [found[n][0][0] for n in kept], pairs, range(len(kept)))
    return _as_shown(reading) if as_document else reading


def _candidates(text: str, as_document: bool) -> Iterator[tuple[re.Match[str], Bracket]]:
    """What may be a code. Of two like signs, the first opens and the second closes."""
    opened = set[str]()
    for found in _CODES[as_document].finditer(text):
        code, (start, end) = found[0], found.span()
        if found["text"] or (code[0] == "&" and (as_document or read_entity(found))):
            continue
        if found["link"] or found["address"]:
            yield found, Bracket("[", 1 if found["link"] else -1)
        elif found.lastgroup not in _SIGNS:
            yield found, Bracket("", 0) if code.count("<") > 1 else bracket_of(code)
        elif (text[start - 1] if code in opened else text[end : end + 1]).strip():
            yield found, Bracket(code, -1 if code in opened else 1)
            opened ^= {code}


def _as_shown(reading: Reading) -> Reading:
    texts = [html.unescape(re.sub(_ESCAPE, "", each)) for each in reading.texts]
    codes, pairs, ends = reading.codes, reading.pairs, set(reading.pairs.values())
    for start, end in pairs.items():  # a blank belongs outside a pair
        if texts[start + 1].startswith(" "):
            texts[start : start + 2] = f"{texts[start]} ", texts[start + 1][1:]
        if texts[end].endswith(" "):
            texts[end : end + 2] = texts[end][:-1], f" {texts[end + 1]}"

    def is_idle(index: int) -> bool:
        is_alone = index not in pairs and index not in ends
        return is_alone and codes[index][0] == "<" and has_stand_in(codes[index])

    start, stop = 0, len(codes)
    while start < stop:
        is_first, is_last = not texts[start].strip(), not texts[stop].strip()
        encloses = is_first and is_last and pairs.get(start) == stop - 1
        if encloses or (is_first and is_idle(start)):
            start, stop = start + 1, stop - encloses
        elif is_last and is_idle(stop - 1):
            stop -= 1
        else:
            break
    return Reading(texts, codes, pairs, range(start, stop))


def adapt(old_source: str, translation: str, source: str) -> Adapted | None:
    """None if the sources have other shapes, or if a code has no clear place in the translation."""
    wanted = read(source)
    for old_way, new_way in [(False, False), (True, False), (True, True), (False, True)]:
        old, new = read(old_source, old_way), read(source, True) if new_way else wanted
        if old.shape != new.shape:
            continue
        theirs = read(translation, old_way)
        # A translation may number its arguments, as in %2$s, and have entities of its own.
        own = {each for each in theirs.codes if each[0] not in "%&"}
        if not (old_way or new_way) and old.codes == new.codes and own <= set(new.codes):
            return Adapted(old_source, translation, source, True)
        adapted = _with_codes(old, theirs, new)
        if adapted and _fits(read(adapted.translation).codes, wanted.codes):
            return adapted
    return None


def _with_codes(old: Reading, translation: Reading, new: Reading) -> Adapted | None:
    spellings, changes, is_same = [""] * len(old.codes), dict[str, str](), True
    for olds, news in zip(old.gaps, new.gaps, strict=True):
        was, now = ("".join(x.codes[n] for n in own) for x, own in [(old, olds), (new, news)])
        if not has_stand_in(was + now):
            is_same &= was == now
            are_alike = list(map(old.kind, olds)) == list(map(new.kind, news))
            if not are_alike or changes.setdefault(was, now) != now:  # as in "{a} {a}", "{a} {b}"
                return None
        codes = [new.codes[n] for n in news] if len(olds) == len(news) else [now]
        spellings[olds[0] : olds[0] + len(codes)] = codes
    origins = _origins(old, translation)
    places = {origin: index for index, origin in origins.items()}
    for index in (each for each in old.inner if not spellings[each]):  # it shares one new code
        place = places.get(index, 0)
        if origins.get(place - 1) != index - 1 or translation.texts[place]:
            return None
    added = {*translation.pairs, *translation.pairs.values()}
    codes = [
        spellings[origins[n]] if n in origins else code * (n not in added)
        for n, code in enumerate(translation.codes)
    ]
    before, after = "".join(new.codes[: new.inner.start]), "".join(new.codes[new.inner.stop :])
    inner = [code * (n in new.inner) for n, code in enumerate(new.codes)]
    texts = old.written(spellings), translation.written(codes), new.written(inner)
    old_source, result, source = (before + each.strip() + after for each in texts)
    return Adapted(old_source, result, source, is_same)


def _fits(codes: list[str], wanted: list[str]) -> bool:
    """Weblate's marks hide whether they must keep their order, so the translator decides."""
    codes = [each for each in codes if each in wanted or each[0] != "&"]
    if any(map(_WEBLATE.fullmatch, wanted)):
        return Counter(codes) == Counter(wanted)
    return not changed_placeholders(wanted, codes)


@dataclass(eq=False)
class _Markup:
    """One code, or the two of a pair."""

    indices: list[int]
    spelling: str


def _origins(source: Reading, translation: Reading) -> dict[int, int]:
    """For each code of a translation, that of its source which means the same, if there is one."""

    def kinds(reading: Reading) -> dict[_Markup, str]:
        found, ends = {}, set(reading.pairs.values())
        for index, code in enumerate(reading.codes):
            if end := reading.pairs.get(index):
                found[_Markup([index, end], code + reading.codes[end])] = "pair"
            elif index not in ends:  # only the text of a picture or of an attribute may differ
                kind = re.sub(r"(?s)^!\[[^\[\]]*|(?<=^<img)\s.*", "", code)
                found[_Markup([index], code)] = kind
        return found

    signs = [lambda x: x.spelling, lambda x: without_address(x.spelling)]
    partners = find_partners(kinds(source), kinds(translation), signs).items()
    return {b: a for x, y in partners for a, b in zip(x.indices, y.indices, strict=True)}


def without_address(spelling: str) -> str:
    """What two links have in common, if a translator has changed the address."""
    return re.sub(r"(?s)[\s(].*", "", spelling)


def find_partners(
    ours: Mapping[T, str], theirs: Mapping[T, str], signs: Sequence[Callable[[T], str]]
) -> dict[T, T]:
    """Pair the markup of a text with that of its translation. Both map each piece to its kind.

    Partners share their kind, and at best the first of the `signs`. By the others, and then by
    none, the rest is paired in order, if both sides have as much of it.
    """
    partners: dict[T, T] = {}

    def groups(kinds: Mapping[T, str], sign: Callable[[T], str]) -> dict[str, deque[T]]:
        taken, found = {*partners, *partners.values()}, defaultdict[str, deque[T]](deque)
        for each in kinds:
            if each not in taken and sign(each):
                found[kinds[each] + sign(each)].append(each)
        return found

    for sign in [*signs, lambda _: "any"]:
        others = groups(theirs, sign)
        for key, group in groups(ours, sign).items():
            if sign is signs[0] or len(group) == len(others[key]):
                partners.update(zip(group, others[key], strict=False))
    return partners


def without_added_pairs(translation: str, source: str) -> str:
    """A translation without the emphasis, links and pairs of tags that this source lacks."""
    if not _has_formatting(translation):
        return translation
    reading, known = read(translation), set(read(source).codes)
    codes = list(reading.codes)
    for start, end in reading.pairs.items():
        if not known.issuperset([codes[start], codes[end]]):
            codes[start] = codes[end] = ""
    return reading.written(codes)
