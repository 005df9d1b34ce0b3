"""The inline codes of TMX and XLIFF as short tags, so that a memory can give them back.

Im <g id="7">Menü</g> <x id="3"/> drücken   ->   Im <g2>Menü</g2> {#1} drücken
"""

from collections.abc import Iterator
from typing import NamedTuple

from mtrain.formats import xliff_vocabulary as vocabulary
from mtrain.formats.rows import Pair
from mtrain.formats.xml_units import Element, tag_of

LINE_BREAK = "<br/>"
_OPEN, _CLOSE, _MARK, _VALUE = "<g{}>", "</g{}>", "<x{}/>", "{{#{}}}"


class _Code(NamedTuple):
    form: str
    name: str  # the same in the source and in the target


def with_short_tags(source: Element | None, target: Element | None) -> Pair | None:
    """None if there are no codes, or if the target lacks one or adds a value."""
    if source is None or target is None or not len(source):
        return None
    ours, theirs = (list(_parts(each, [])) for each in (source, target))
    codes, their_codes = ({x: 0 for x in side if isinstance(x, _Code)} for side in (ours, theirs))
    if (
        any(each.form == _VALUE for each in their_codes.keys() - codes)
        or codes.keys() - their_codes
    ):
        return None
    numbers = {name: n for n, name in enumerate(dict.fromkeys(x.name for x in codes), 1)}
    tags = {each: each.form.format(numbers[each.name]) for each in codes}
    texts = ((x if isinstance(x, str) else tags.get(x, "") for x in own) for own in (ours, theirs))
    return Pair(*("".join(each).strip() for each in texts)) if codes or LINE_BREAK in ours else None


def _parts(element: Element, opened: list[str]) -> Iterator[str | _Code]:
    yield element.text or ""
    for child in element:
        yield from _parts_of_code(child, opened)
        yield child.tail or ""


def _parts_of_code(code: Element, opened: list[str]) -> Iterator[str | _Code]:
    """`opened` has the names of the pairs whose end is still to come."""
    tag, step = tag_of(code), vocabulary.step_of(tag_of(code), code)
    name = code.get("x") or code.get("id") or "".join(map(str, code.itertext()))
    if code.get("mtype") == "x-sdl-deleted":
        return
    if vocabulary.is_line_break(code):
        yield LINE_BREAK
    elif tag in (*vocabulary.ENCLOSING, "hi") and not vocabulary.is_protected(code):
        name = tag + (code.get("x") or code.get("id") or "")
        yield from [_Code(_OPEN, name), *_parts(code, opened), _Code(_CLOSE, name)]
    elif step > 0:
        opened.append(name or code.get("i", ""))
        yield _Code(_OPEN, opened[-1])
    elif step < 0 and opened:
        yield _Code(_CLOSE, opened.pop())
    else:
        yield _Code(_MARK if step or tag == "it" else _VALUE, name)
