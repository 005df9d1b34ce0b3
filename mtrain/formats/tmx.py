"""Reads TMX. Also has the XML code that XLIFF shares: streaming units and taking their text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from lxml import etree

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import file_bytes
from mtrain.formats.rows import MAX_LISTED, OtherLanguages, Row, RowStream, SettingNeeded, listed
from mtrain.formats.xml_controls import without_controls
from mtrain.languages import Fit, best_tags, fit, tag_for

MAX_UNIT_BYTES = 12_000_000  # counted from the end of the previous unit
MAX_VARIANTS = 1000  # <tuv> elements in one TMX unit
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

Element = etree._Element

_ROOT_SYNONYMS = {"martif": "tbx"}  # its name before version 3

# Inline codes hold the original document's markup, such as <b>. They are not part of the text.
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"}
_LONE_CODES = {"ph", "ut", "x", "cp"}
_LONE_CODE = "\0"  # marks the position of such a code; XML text never contains it
_WORDS_RUN_TOGETHER = re.compile(r"(?<=[^\s(\[\"'\0\u2e80-\uffef])\0+(?=[^\W_\u2e80-\uffef])")


def read_tmx(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    """In TMX, `columns` names two language tags. They replace the config's languages."""
    source, target = corpus.columns or languages
    return RowStream((source, target), _tmx_rows(corpus, (str(source), str(target))))


def stream_units(corpus: PathCorpus, root: str, tags: Sequence[str]) -> Iterator[Element]:
    """Yield each element with one of the tags, in any namespace. Its ancestors stay readable."""
    name = str(corpus.path)
    chunks, encoding = without_controls(file_bytes(corpus.path), name, corpus.encoding)
    # No DTD or external entity is loaded, and libxml2 limits how far internal ones expand.
    parser: Any = etree.XMLPullParser(
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding=encoding,
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    parser.resolvers.add(_EmptyResolver())
    pending, line = 0, 1
    try:
        for chunk in chunks:
            parser.feed(chunk)
            for error in parser.feed_error_log.filter_from_errors():  # lxml raises them too late
                raise _syntax_error(name, error.line, error.message)
            units = [unit for _, unit in parser.read_events()]
            pending += len(chunk)
            if units:
                _check_root(units[0].getroottree().getroot(), root, name)
                yield from units
                pending, line = 0, line_of(units[-1])
                _free_elements_before(units[-1])
            if pending > MAX_UNIT_BYTES:
                raise InputError(
                    f"{name}, line {line}: no <{tags[0]}> ends in the {MAX_UNIT_BYTES:,} bytes "
                    f"after this line. Check that it is {root.upper()}, without embedded files."
                )
        _check_root(parser.close(), root, name)
        yield from (unit for _, unit in parser.read_events())
    except etree.XMLSyntaxError as error:
        raise _syntax_error(name, error.lineno or 1, error.msg) from None


def first_child(element: Element, tag: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{tag}"), None)


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def line_of(element: Element) -> int:
    line: int = element.sourceline or 1  # type: ignore[assignment]
    if line >= 65_535:  # from this line on, libxml2 gives the line where the first text ends
        line -= str(next(element.itertext(), "")).count("\n")
    return line


def text_of(element: Element | None) -> str:
    """The text of a segment, without its inline codes."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    # A lone code between two words is often a line break, so it becomes a space.
    return _WORDS_RUN_TOGETHER.sub(" ", "".join(_text_parts(element))).replace(_LONE_CODE, "")


class _EmptyResolver(etree.Resolver):
    """Returns empty text for every external file or URL, whatever the parser's options are."""

    def resolve(self, *request: Any) -> Any:
        return self.resolve_string("", request[-1], base_url=None)


def _check_root(element: Element, expected: str, name: str) -> None:
    if _ROOT_SYNONYMS.get(tag_of(element), tag_of(element)) != expected:
        raise InputError(
            f"{name} is not {expected.upper()}: it starts with <{listed([tag_of(element)])}>. "
            "Correct its extension."
        )


def _free_elements_before(unit: Element) -> None:
    for element in [unit, *unit.iterancestors()]:
        while (parent := element.getparent()) is not None and element.getprevious() is not None:
            del parent[0]


def _syntax_error(name: str, line: int, message: str) -> InputError:
    reason = " ".join(re.sub(r", line \d+, column \d+$", "", message).split())
    problem = f"{name}, line {line}: not valid XML ({reason[:200]})."
    if "encoding" in reason.lower() or (line == 1 and "Blank needed" in reason):  # claims UTF-16
        advice = f"{problem} If it declares the wrong encoding, name the right one, as in"
        return SettingNeeded(advice, encoding="ITS_ENCODING")
    if re.search(r"\bentity\b", reason, re.IGNORECASE):
        return InputError(f"{problem} Write out its entities. External entities are not loaded.")
    return InputError(f"{problem} Fix it, or export the file again.")


def _text_parts(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if tag_of(child) in _LONE_CODES:
            yield _LONE_CODE
        elif tag_of(child) not in _PAIRED_CODES and child.get("mtype") != "x-sdl-deleted":
            yield from _text_parts(child)
        yield child.tail or ""


def _tmx_rows(corpus: PathCorpus, wanted: tuple[str, str]) -> Iterator[Row]:
    name = str(corpus.path)
    seen: dict[str, None] = {}  # the tags, in the file's order
    has_both = False
    for unit in stream_units(corpus, "tmx", ["tu"]):
        variants = list(unit.iterchildren("{*}tuv"))
        tags = tuple(each.get(XML_LANG) or each.get("lang") or "" for each in variants)
        line = line_of(unit)
        if len(tags) > MAX_VARIANTS:
            raise InputError(f"{name}, line {line}: over {MAX_VARIANTS:,} <tuv>. Split the unit.")
        indices = _side_indices(tags, wanted)
        if indices is None:
            raise _ambiguous_tags_error(f"{name}, line {line}", tags, wanted)
        if not has_both:
            has_both = all(indices)
            seen |= dict.fromkeys(tags if len(seen) <= MAX_LISTED else ())
        sources, targets = (
            [text_of(first_child(variants[index], "seg")) for index in side] or [""]
            for side in indices
        )
        # If a language appears twice, each of its texts gives a row.
        for target in targets:
            yield Row.tidy(sources[0], target, name, line)
        for source in sources[1:]:
            yield Row.tidy(source, targets[0], name, line)
    if seen and not has_both:
        raise OtherLanguages(
            f"{name} has no unit with both {wanted[0]} and {wanted[1]}; its languages are "
            f"{listed(seen)}. Check the two languages, or name two of its tags, as in",
            columns=_likely_tags(tuple(seen), wanted),
        )


@lru_cache(maxsize=256)
def _side_indices(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[list[int]] | None:
    """The indices of the source tags and of the target tags. None if two variants are tied."""
    codes = [tag if tag in wanted else tag_for(tag, wanted) for tag in tags]
    best = best_tags(codes, wanted)
    if any(fit(tag, side[0]) != Fit.EXACT for side in best for tag in side):
        return None
    return [[index for index, code in enumerate(codes) if code in side] for side in best]


def _ambiguous_tags_error(
    place: str, tags: tuple[str, ...], wanted: tuple[str, str]
) -> SettingNeeded:
    return SettingNeeded(
        f"{place}: several of this unit's languages fit {wanted[0]} or {wanted[1]}; it has "
        f"{listed(tags)}. Name two of them, as in",
        columns=_likely_tags(tags, wanted),
    )


def _likely_tags(tags: tuple[str, ...], wanted: tuple[str, str]) -> list[str]:
    sources, targets = best_tags(tags, wanted, worst=Fit.SIBLING)
    return [next(iter(sources), "SOURCE"), next(iter(targets), "TARGET")]
