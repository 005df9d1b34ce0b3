"""Reads the .ts files of Qt Linguist. Each message is a row, and so is each of its plural forms."""

import re
from collections.abc import Iterator
from itertools import chain

from mtrain.config.corpora import PathCorpus
from mtrain.formats.declared import catalogue_order
from mtrain.formats.rows import MAX_KEY_CHARACTERS, Row, RowStream
from mtrain.formats.xml_units import Element, first_child, line_of, stream_units, tag_of, text_of
from mtrain.languages import Fit, fit

MAX_FORMS = 6  # as in Arabic
SIDES = ("source", "translation")
PROBLEMS = {"unfinished": "fuzzy", "vanished": "obsolete", "obsolete": "obsolete"}  # by `type`

_HEAD = re.compile(r"\s*<(?:!DOCTYPE|html).*?</head>", re.IGNORECASE | re.DOTALL)


def key_of(name: str, context: str, comment: str) -> str:
    """A message's id, or else its class and the comment that tells equal sources apart."""
    return name or "|".join(filter(None, [context[:MAX_KEY_CHARACTERS], comment]))


def head_of(message: str) -> str:
    """Qt Designer starts rich text with a style sheet, which is no text."""
    return found[0] if (found := _HEAD.match(message)) else ""


def read_qt(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    units = stream_units(corpus, "TS", ["name", "message"])
    if (first := next(units, None)) is None:
        return RowStream(SIDES, iter(()))
    root = first.getroottree().getroot()
    target = root.get("language") or None
    usual = None if target and fit(target, "en") < Fit.NONE else "en"
    order = catalogue_order(corpus, (root.get("sourcelanguage") or usual, target), SIDES, languages)
    return RowStream(order, _rows(chain([first], units), str(corpus.path), order != SIDES))


def _rows(units: Iterator[Element], name: str, is_swapped: bool) -> Iterator[Row]:
    context = ""
    for unit in units:
        if tag_of(unit) == "name":
            context = text_of(unit)
            continue
        comment = text_of(first_child(unit, "comment"))
        key = key_of(unit.get("id", ""), context, comment)
        translation = first_child(unit, "translation")
        problem = None if translation is None else PROBLEMS.get(translation.get("type", ""))
        forms = unit.findall("translation/numerusform")[:MAX_FORMS]
        for number, form in enumerate([*forms] or [translation]):
            place = f"{key}[{number}]" if forms else key
            pair = _text(first_child(unit, "source")), _text(form)
            source, target = pair[::-1] if is_swapped else pair
            row = Row.tidy(source, target, name, line_of(unit), problem).of_message(place, target)
            yield row._replace(is_specific=bool(comment))


def _text(element: Element | None) -> str:
    """Of several variants for less and less room, the first."""
    variant = None if element is None else first_child(element, "lengthvariant")
    text = text_of(element if variant is None else variant)
    return text.removeprefix(head_of(text))
