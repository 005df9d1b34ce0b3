"""Reading an XML file and writing it again, with only one paragraph or unit in memory."""

import html
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice, pairwise
from typing import IO, Any
from xml.parsers import expat

from mtrain.documents.inline import InlineText
from mtrain.documents.job import Job, newline_of
from mtrain.documents.limits import MAX_DEPTH, MAX_UNIT_BYTES, MAX_UNIT_TAGS
from mtrain.documents.xml import FORBIDDEN, Element, verbatim
from mtrain.formats.charsets import xml_encoding
from mtrain.formats.xml_controls import without_controls

_CHUNK_BYTES = 16_384
_SHORT_TAG = 100  # characters
_LAST_LINE = re.compile(r"(?:\r\n?|\n)[ \t]*+\Z")

# Its kind (start, end, text or other), its first byte, its line, and what expat says of it
_Event = tuple[str, int, int, Any]


class XmlFile:
    def __init__(self, content: bytes, job: Job) -> None:
        encoding = xml_encoding(content, job.name)
        bom, text = job.decode(content, encoding, allow_nul=True)
        self._job, self._source, self._newline = job, text.encode(), newline_of(text)
        self._output = TextIOWrapper(BytesIO(), encoding, "xmlcharrefreplace", newline="")
        self._output.write(bom)
        self.ancestors: list[Element] = []  # of the element that `edit` has just yielded

    def escape(self, text: str) -> str:
        text = html.escape(FORBIDDEN.sub("", text), quote=False)
        return text.replace("\r", "&#13;").replace("\n", self._newline)

    def content(self) -> bytes:
        """The new file, when `edit` has ended."""
        self._output.flush()
        return self._output.buffer.getvalue()

    def edit(self, units: Collection[str], opaque: Collection[str] = ()) -> Iterator[Element]:
        """Yield each element, and then write it with the changes that it got.

        An element with a tag in `units` is a tree, whose elements come when they are complete.
        Any other comes at its start and without children, so only its attributes can change. The
        same holds for what is inside an `opaque` element of a tree, such as a drawing.
        """
        # For each open element: where its content is written, or None if it is kept as a tree
        outputs: list[IO[str] | None] = [self._output]
        counts: list[int] = []  # of the tags in each open unit
        gaps: list[str] = []  # before each open unit; a unit that is removed takes its line along
        gap = ""
        ancestors, job, unit_start, unit_line = self.ancestors, self._job, 0, 1
        shared = lru_cache(256)(str)  # equal tags and names take memory only once
        for (kind, start, line, value), (next_kind, end, _, _) in pairwise(self._events()):
            raw, output = self._source[start:end].decode(), outputs[-1]
            if counts:
                counts[-1] += output is None and kind in ("start", "other")
                if counts[-1] > MAX_UNIT_TAGS:
                    raise job.too_large(unit_line, MAX_UNIT_TAGS, "tags in one paragraph or unit")
                if end - unit_start > MAX_UNIT_BYTES:
                    raise job.too_large(unit_line, MAX_UNIT_BYTES, "bytes in one paragraph or unit")
            if kind == "start":
                job.checkpoint()
                if len(ancestors) == MAX_DEPTH:
                    raise job.too_deep(line)
                element = Element(value[0], value[1], raw, line=line)
                if output is None:
                    if len(raw) < _SHORT_TAG:
                        element.name, element.opening = shared(element.name), shared(raw)
                    ancestors[-1].children.append(element)
                    outputs.append(StringIO(newline="") if element.tag in opaque else None)
                elif ancestors and element.tag in units:
                    if not counts:
                        unit_start, unit_line = start, line
                    counts.append(0)
                    gaps.append(gap)
                    outputs.append(None)
                else:
                    yield element
                    output.write(gap + element.opening)
                    outputs.append(output)
                ancestors.append(element)
                gap = ""
            elif kind == "end":
                element, outer = ancestors.pop(), outputs[-2]
                del outputs[-1]
                if output is outer and output is not None:
                    output.write(raw)
                    continue
                if isinstance(output, StringIO):
                    element.children = [verbatim(output.getvalue())]
                element.closing = shared(raw) if len(raw) < _SHORT_TAG else raw
                yield element
                if outer is not None:
                    before, unit = gaps.pop(), str(element)
                    outer.write(before + unit if unit else _LAST_LINE.sub("", before))
                    del counts[-1]
            elif output is not None and next_kind == "start" and raw.isspace():
                gap = raw
            elif output is not None:
                output.write(raw)
            elif kind == "text":
                ancestors[-1].add_text(InlineText("".join(value), raw, line))
            else:
                ancestors[-1].children.append(verbatim(raw))

    def _events(self) -> Iterator[_Event]:
        """Each ends where the next one starts. The last one only marks the end of the file."""
        parser, job = expat.ParserCreate("UTF-8", intern=None), self._job
        events: list[_Event] = []

        def note(kind: str, value: Any = None) -> None:
            events.append((kind, parser.CurrentByteIndex, parser.CurrentLineNumber, value))

        def note_text(text: str = "") -> None:
            if events and events[-1][0] == "text":  # expat reports one text in many parts
                events[-1][3].append(text)
            else:
                note("text", [text])

        def refuse_entity(*_: object) -> None:
            reason = "it declares an XML entity, which is not allowed. Write out the entity's text"
            raise job.malformed(parser.CurrentLineNumber, reason)

        parser.StartElementHandler = lambda *element: note("start", element)
        parser.EndElementHandler = lambda _: note("end")
        parser.CharacterDataHandler = note_text
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = note_text
        parser.DefaultHandler = lambda _: note("other")
        parser.EntityDeclHandler = refuse_entity
        parser.specified_attributes = True
        starts = range(0, len(self._source), _CHUNK_BYTES)
        chunks = filter(None, without_controls(self._source[n : n + _CHUNK_BYTES] for n in starts))
        done, waiting, is_last = 0, 0, False
        while not is_last:
            job.checkpoint()
            # With each chunk, expat reads an unfinished tag again. Growing chunks keep that linear.
            chunk = b"".join(islice(chunks, 1 + waiting // 8 // _CHUNK_BYTES))
            done, is_last = done + len(chunk), not chunk
            try:
                parser.Parse(chunk, is_last)
            except expat.ExpatError as error:
                yield from events  # they may hold an earlier fault
                reason = f"not valid XML ({expat.ErrorString(error.code)})"
                raise job.malformed(error.lineno, reason) from None
            waiting = 0 if events else waiting + len(chunk)
            if waiting > MAX_UNIT_BYTES:
                raise job.too_large(parser.CurrentLineNumber, MAX_UNIT_BYTES, "bytes in one tag")
            yield from events
            events.clear()
        yield "other", done, 0, None
