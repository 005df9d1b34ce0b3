"""XLIFF 1.2 and 2.0. A row is a segment, or a whole unit if that has none."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from mtrain.config.corpora import PathCorpus
from mtrain.data.formats import columns
from mtrain.data.formats.columns import Declared, Sides
from mtrain.data.formats.xml import (
    XML_LANG,
    Element,
    line_of,
    stream_units,
    tag_of,
    text_of,
)
from mtrain.data.rows import Row, RowStream

SIDES = ("source", "target")

# In these states a target is a copy of the source, or a suggestion that nobody has looked at.
_UNTRANSLATED_STATES = {"new", "needs-translation", "initial"}


def read_xliff(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    chosen = corpus.columns and columns.chosen_order(corpus.columns, SIDES, languages, name)
    units = stream_units(corpus, "xliff", ["trans-unit", "unit"])
    first = next(units, None)
    if first is None:
        return RowStream(SIDES, iter(()))
    order = chosen or _order(_languages_of(first), languages) or SIDES
    return RowStream(order, _rows(chain([first], units), name, chosen, languages))


def _rows(
    units: Iterable[Element], name: str, chosen: Sides | None, languages: tuple[str, str]
) -> Iterator[Row]:
    """Each <file> has languages of its own, so some may fit where others don't."""
    declared: Declared = None, None
    any_fits = False
    for unit in units:
        declared = _languages_of(unit)
        order = chosen or _order(declared, languages)
        any_fits = any_fits or bool(order)
        problem = _reason_to_skip(unit) if order else "other_language"
        for row in _unit_rows(unit, name):
            if order and order != SIDES:
                row = row._replace(source=row.target, target=row.source)
            yield row._replace(problem=problem) if problem else row
    if not any_fits:
        raise columns.other_languages(name, declared, SIDES, languages)


@lru_cache(maxsize=256)
def _order(declared: Declared, languages: tuple[str, str]) -> Sides | None:
    return columns.declared_order(declared, SIDES, languages)


def _languages_of(unit: Element) -> Declared:
    source = _inherited(unit, "source-language") or _inherited(unit, "srcLang")
    target = _inherited(unit, "target-language") or _inherited(unit, "trgLang")
    if not target and (element := _child(unit, "target")) is not None:
        target = element.get(XML_LANG)
    return source, target


def _reason_to_skip(unit: Element) -> str | None:
    is_header = unit.get("restype") == "x-gettext-domain-header"
    return "untranslatable" if is_header or _inherited(unit, "translate") == "no" else None


def _unit_rows(unit: Element, name: str) -> Iterator[Row]:
    """Only children count: suggestions (<alt-trans>, <mtc:match>) hold sources and targets too."""
    if tag_of(unit) == "unit":
        for segment in unit.iterchildren("{*}segment"):
            source, target = _child(segment, "source"), _child(segment, "target")
            yield _row(source, target, segment.get("state"), name, line_of(segment))
        return
    source, target = _child(unit, "source"), _child(unit, "target")
    state = None if target is None else target.get("state")
    sources, targets = _marked_segments(_child(unit, "seg-source")), _marked_segments(target)
    if sources and targets and targets.keys() <= sources.keys():
        for key, mark in sources.items():
            yield _row(mark, targets.get(key), state, name, line_of(unit))
    else:
        yield _row(source, target, state, name, line_of(unit))


def _marked_segments(side: Element | None) -> dict[str | None, Element]:
    """The segments of an XLIFF 1.2 side by their ids. Empty if an id is repeated."""
    marks = [] if side is None else [m for m in side.iter("{*}mrk") if m.get("mtype") == "seg"]
    by_id = {mark.get("mid"): mark for mark in marks}
    return by_id if len(by_id) == len(marks) else {}


def _row(
    source: Element | None, target: Element | None, state: str | None, name: str, line: int
) -> Row:
    row = Row.tidy(text_of(source), text_of(target), name, line)
    return row._replace(problem="fuzzy") if row.target and state in _UNTRANSLATED_STATES else row


def _child(element: Element, tag: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{tag}"), None)


def _inherited(element: Element, attribute: str) -> str | None:
    values = (each.get(attribute) for each in chain([element], element.iterancestors()))
    return next(filter(None, values), None)
