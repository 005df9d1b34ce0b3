"""Reads XLIFF 1.2 and 2.0. Each segment is a row. A unit without segments is one row."""

from collections.abc import Iterable, Iterator
from itertools import chain

from mtrain.config.corpora import PathCorpus
from mtrain.formats import xliff_vocabulary as vocabulary
from mtrain.formats.declared import Declared, Sides, declared_order, language_mismatch_error
from mtrain.formats.headings import named_columns
from mtrain.formats.inline_codes import with_short_tags
from mtrain.formats.rows import Row, RowStream, has_layout
from mtrain.formats.xml_units import (
    XML_LANG,
    Element,
    first_child,
    line_of,
    stream_units,
    tag_of,
    text_of,
)

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
SIDES = ("source", "target")


def read_xliff(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    chosen = corpus.columns and named_columns(SIDES, corpus.columns, name)
    units = stream_units(corpus, "xliff", vocabulary.UNITS)
    first = next(units, None)
    if first is None:
        return RowStream(SIDES, iter(()))
    order = chosen or declared_order(_languages_of(_outwards(first)), SIDES, languages) or SIDES
    return RowStream(order, _rows(chain([first], units), name, chosen, languages))


def _rows(
    units: Iterable[Element], name: str, chosen: Sides | None, languages: tuple[str, str]
) -> Iterator[Row]:
    """Each <file> declares its own languages, so only some of them may match the config."""
    declared: Declared = None, None
    any_fits = False
    for unit in units:
        declared = _languages_of(outwards := _outwards(unit))
        order = chosen or declared_order(declared, SIDES, languages)
        any_fits = any_fits or bool(order)
        problem = _reason_to_skip(outwards) if order else "other_language"
        for row in _unit_rows(unit, name):
            if order and order != SIDES:
                row = row.swapped()
            if key := vocabulary.string_name(unit):
                row = row._replace(context=key)
            yield row._replace(problem=problem) if problem else row
    if not any_fits:
        raise language_mismatch_error(name, declared, SIDES, languages)


def _outwards(unit: Element) -> list[Element]:
    """The unit, and then its ancestors."""
    return [unit, *unit.iterancestors()]


def _languages_of(outwards: list[Element]) -> Declared:
    source = _inherited(outwards, vocabulary.SOURCE_LANGUAGE)
    target = _inherited(outwards, vocabulary.TARGET_LANGUAGE)
    if not target and (element := first_child(outwards[0], "target")) is not None:
        target = element.get(XML_LANG)
    return source, target


def _reason_to_skip(outwards: list[Element]) -> str | None:
    is_header = vocabulary.is_gettext_header(outwards[0])
    return "untranslatable" if is_header or not vocabulary.is_translatable(outwards) else None


def _unit_rows(unit: Element, name: str) -> Iterator[Row]:
    """Read only direct children, because <alt-trans> and <mtc:match> have sources of their own."""
    if tag_of(unit) == "unit":
        for segment in unit.iterchildren("{*}segment"):
            source, target = first_child(segment, "source"), first_child(segment, "target")
            if target is not None and _is_corrected(unit, segment, target):
                del segment.attrib["subState"]
            yield _row(source, target, [segment], name, line_of(segment))
        return
    source, target = first_child(unit, "source"), first_child(unit, "target")
    described = [unit] if target is None else [unit, target]
    trados = {
        vocabulary.trados_mid(seg.get("id", "")): seg
        for definitions in unit.iterchildren("{*}seg-defs")
        for seg in definitions
    }
    sources, targets = _marked_segments(first_child(unit, "seg-source")), _marked_segments(target)
    if sources and targets and targets.keys() <= sources.keys():
        for key, mark in sources.items():
            own = [trados[key]] if key in trados else []
            yield _row(mark, targets.get(key), described + own, name, line_of(unit))
    else:
        yield _row(source, target, [*described, *trados.values()], name, line_of(unit))


def _is_corrected(unit: Element, segment: Element, target: Element) -> bool:
    """Whether a target is marked as mtrain's suggestion, but is no longer what mtrain wrote."""
    written = unit.get(f"{{{vocabulary.NAMESPACE}}}{vocabulary.SUGGESTED}")
    if not written or segment.get("subState") != "mtrain:mt-suggestion":
        return False
    return vocabulary.checksum("".join(map(str, target.itertext()))) not in written.split()


def _marked_segments(side: Element | None) -> dict[str | None, Element]:
    """The segments of an XLIFF 1.2 side by their ids. Empty if an id is repeated."""
    marks = [] if side is None else [m for m in side.iter("{*}mrk") if m.get("mtype") == "seg"]
    by_id = {mark.get("mid"): mark for mark in marks}
    return by_id if len(by_id) == len(marks) else {}


def _row(
    source: Element | None, target: Element | None, described: list[Element], name: str, line: int
) -> Row:
    """The attributes of the `described` elements give the status of the target."""
    row = Row.tidy(text_of(source), written := text_of(target), name, line)
    if has_layout(written) and any(each.get(XML_SPACE) == "preserve" for each in described):
        row = row.of_message(None, written)
    if tagged := with_short_tags(source, target):
        row = row._replace(tagged=tagged)
    problem = row.target and _status_problem(described)
    return row._replace(problem=problem) if problem else row


def _status_problem(described: list[Element]) -> str | None:
    states = (each.get("state") for each in described if tag_of(each) != "trans-unit")
    if any(state in vocabulary.UNTRANSLATED_STATES for state in states):
        return "fuzzy"
    return vocabulary.review_problem(described)


def _inherited(outwards: list[Element], attributes: Iterable[str]) -> str | None:
    for attribute in attributes:
        for each in outwards:
            if value := each.get(attribute):
                return value
    return None
