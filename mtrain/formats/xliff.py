"""Reads XLIFF 1.2 and 2.0. Each segment is a row. A unit without segments is one row."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from mtrain.config.corpora import PathCorpus
from mtrain.formats import columns, tmx
from mtrain.formats.columns import Declared, Sides
from mtrain.formats.rows import Row, RowStream
from mtrain.formats.tmx import XML_LANG, Element, first_child

SIDES = ("source", "target")

# In these states a target is a copy of the source, or a suggestion that nobody has checked.
_UNTRANSLATED_STATES = {"new", "needs-translation", "initial"}

# Tools name their states freely, but use the same few words.
_STATUS_ATTRIBUTES = {"state", "state-qualifier", "subState", "status", "conf", "origin"}
_UNCONFIRMED = re.compile(
    r"draft|fuzzy|suggestion|machine|\bn?mt\b|pre-?translated|notstarted|partiallyedited"
    r"|assembled|autojoined|autosplit",
    re.IGNORECASE,
)
# Trados says `Translated` when a translator has confirmed. XLIFF's `translated` only means filled.
_CONFIRMED = re.compile(r"final|signed-off|reviewed|Translated|Approved\w+|\w+Confirmed|Proofread")


def read_xliff(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    chosen = corpus.columns and columns.choose_columns(SIDES, corpus.columns, languages, name)
    units = tmx.stream_units(corpus, "xliff", ["trans-unit", "unit"])
    first = next(units, None)
    if first is None:
        return RowStream(SIDES, iter(()))
    order = chosen or columns.declared_order(_languages_of(first), SIDES, languages) or SIDES
    return RowStream(order, _rows(chain([first], units), name, chosen, languages))


def _rows(
    units: Iterable[Element], name: str, chosen: Sides | None, languages: tuple[str, str]
) -> Iterator[Row]:
    """Each <file> declares its own languages, so only some of them may match the config."""
    declared: Declared = None, None
    any_fits = False
    for unit in units:
        declared = _languages_of(unit)
        order = chosen or columns.declared_order(declared, SIDES, languages)
        any_fits = any_fits or bool(order)
        problem = _reason_to_skip(unit) if order else "other_language"
        for row in _unit_rows(unit, name):
            if order and order != SIDES:
                row = row._replace(source=row.target, target=row.source)
            if key := key_of(unit):
                row = row._replace(context=key)
            yield row._replace(problem=problem) if problem else row
    if not any_fits:
        raise columns.language_mismatch_error(name, declared, SIDES, languages)


def key_of(unit: Element) -> str:
    """The name of the string in its program. An `id` is often only a running number."""
    return unit.get("resname") or unit.get("name") or ""


def _languages_of(unit: Element) -> Declared:
    source = _inherited(unit, "source-language") or _inherited(unit, "srcLang")
    target = _inherited(unit, "target-language") or _inherited(unit, "trgLang")
    if not target and (element := first_child(unit, "target")) is not None:
        target = element.get(XML_LANG)
    return source, target


def _reason_to_skip(unit: Element) -> str | None:
    is_header = unit.get("restype") == "x-gettext-domain-header"
    return "untranslatable" if is_header or _inherited(unit, "translate") == "no" else None


def _unit_rows(unit: Element, name: str) -> Iterator[Row]:
    """Read only direct children, because <alt-trans> and <mtc:match> have sources of their own."""
    if tmx.tag_of(unit) == "unit":
        for segment in unit.iterchildren("{*}segment"):
            source, target = first_child(segment, "source"), first_child(segment, "target")
            yield _row(source, target, [segment], name, tmx.line_of(segment))
        return
    source, target = first_child(unit, "source"), first_child(unit, "target")
    described = [unit] if target is None else [unit, target]
    # Trados describes each segment apart from its text. In a `mid`, it escapes the id's space.
    trados = {
        seg.get("id", "").replace(" ", "_x0020_"): seg
        for definitions in unit.iterchildren("{*}seg-defs")
        for seg in definitions
    }
    sources, targets = _marked_segments(first_child(unit, "seg-source")), _marked_segments(target)
    if sources and targets and targets.keys() <= sources.keys():
        for key, mark in sources.items():
            own = [trados[key]] if key in trados else []
            yield _row(mark, targets.get(key), described + own, name, tmx.line_of(unit))
    else:
        yield _row(source, target, [*described, *trados.values()], name, tmx.line_of(unit))


def _marked_segments(side: Element | None) -> dict[str | None, Element]:
    """The segments of an XLIFF 1.2 side by their ids. Empty if an id is repeated."""
    marks = [] if side is None else [m for m in side.iter("{*}mrk") if m.get("mtype") == "seg"]
    by_id = {mark.get("mid"): mark for mark in marks}
    return by_id if len(by_id) == len(marks) else {}


def _row(
    source: Element | None, target: Element | None, described: list[Element], name: str, line: int
) -> Row:
    """The attributes of the `described` elements give the status of the target."""
    row = Row.tidy(tmx.text_of(source), tmx.text_of(target), name, line)
    problem = row.target and _status_problem(described)
    return row._replace(problem=problem) if problem else row


def _status_problem(described: list[Element]) -> str | None:
    is_unconfirmed = is_rejected = False
    for element in described:
        if element.get("state") in _UNTRANSLATED_STATES and tmx.tag_of(element) != "trans-unit":
            return "fuzzy"
        labels = [
            str(value)
            for key, value in element.items()
            if str(key).split("}")[-1] in _STATUS_ATTRIBUTES
        ]
        is_rejected |= any("reject" in label.lower() for label in labels)
        if not any(map(_CONFIRMED.fullmatch, labels)):
            is_unconfirmed |= any(map(_UNCONFIRMED.search, labels))
    if is_rejected:
        return "rejected"
    return "unconfirmed" if is_unconfirmed and described[0].get("approved") != "yes" else None


def _inherited(element: Element, attribute: str) -> str | None:
    values = (each.get(attribute) for each in chain([element], element.iterancestors()))
    return next(filter(None, values), None)
