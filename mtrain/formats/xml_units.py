"""Streams the units of a TMX, XLIFF or TBX file, and takes the text out of their segments."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from lxml import etree

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes
from mtrain.formats.charsets import XML_DECLARATION_BYTES, xml_encoding
from mtrain.formats.rows import listed
from mtrain.formats.xml_controls import without_controls

MAX_UNIT_BYTES = 12_000_000  # counted from the end of the previous unit
MAX_VARIANTS = 1000  # languages or terms in one unit
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

Element = etree._Element

_ROOT_SYNONYMS = {"martif": "tbx"}  # its name before version 3

# Inline codes hold the original document's markup, such as <b>. They are not part of the text.
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"}
_LONE_CODES = {"ph", "ut", "x", "cp"}
_LONE_CODE = "\0"  # marks the position of such a code; XML text never contains it
_WORDS_RUN_TOGETHER = re.compile(r"(?<=[^\s(\[\"'\0\u2e80-\uffef])\0+(?=[^\W_\u2e80-\uffef])")


def stream_units(corpus: PathCorpus, root: str, tags: Sequence[str]) -> Iterator[Element]:
    """Yield each element with one of the tags, in any namespace. Its ancestors stay readable."""
    name = str(corpus.path)
    # No DTD or external entity is loaded, and libxml2 limits how far internal ones expand.
    parser: Any = etree.XMLPullParser(
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding="UTF-8",
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    parser.resolvers.add(_EmptyResolver())
    pending, line = 0, 1
    try:
        for chunk in without_controls(_as_utf8(corpus)):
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


def _as_utf8(corpus: PathCorpus) -> Iterator[bytes]:
    name, chunks, start = str(corpus.path), file_bytes(corpus.path), b""
    while len(start) < XML_DECLARATION_BYTES and (chunk := next(chunks, b"")):
        start += chunk
    encoding = corpus.encoding or xml_encoding(start, name)
    for text in decoded(chain([start], chunks), name, encoding, allow_nul=True):
        yield text.encode(errors="surrogatepass")  # the parser reports half a character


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
