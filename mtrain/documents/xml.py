"""An XML tree that remembers how each part was spelt, so that only edited parts change.

lxml would write quotes, entities, empty elements and line endings in its own way.
"""

import codecs
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from xml.parsers import expat

from mtrain.documents.inline import Code, Kind, Piece, Text
from mtrain.documents.job import MAX_DEPTH, Job, newline_of

_ATTRIBUTE = re.compile(r"""([^\s=/>]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(eq=False)
class Element:
    name: str  # with its prefix, as in w:p
    attributes: dict[str, str]
    opening: str
    closing: str = ""  # nothing for <empty/>
    line: int = 1
    children: list["Element | Piece"] = field(default_factory=list)

    @classmethod
    def new(cls, name: str, content: str = "") -> "Element":
        return cls(name, {}, f"<{name}>", f"</{name}>", children=[verbatim(content)])

    @property
    def tag(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.name.removesuffix(self.tag)

    @property
    def content(self) -> str:
        return "".join(str(x) if isinstance(x, Element) else x.raw or "" for x in self.children)

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.children if not isinstance(each, Code))

    def __str__(self) -> str:
        return self.opening + self.content + self.closing

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def set(self, attribute: str, value: str) -> None:
        if self.attributes.get(attribute) != value:
            self.attributes[attribute] = value
            self.opening = with_attribute(self.opening, attribute, _FORBIDDEN.sub("", value))

    def fill(self, content: str) -> None:
        if not self.closing:
            self.opening, self.closing = self.opening[:-2].rstrip() + ">", f"</{self.name}>"
        self.children = [verbatim(content)]

    def elements(self, *tags: str) -> list["Element"]:
        """The children with one of these tags, or with any."""
        return [x for x in self.children if isinstance(x, Element) and (not tags or x.tag in tags)]

    def first(self, tag: str) -> "Element | None":
        return next(iter(self.elements(tag)), None)

    def descendants(self) -> Iterator["Element"]:
        """Each element comes after those inside it."""
        for child in self.elements():
            yield from child.descendants()
            yield child

    def indent_of(self, child: "Element") -> str:
        """The line break and the spaces before a child."""
        before = self.children[max(0, self.children.index(child) - 1)]
        space = before.raw or "" if isinstance(before, Text) and before.text.isspace() else ""
        return space[max(0, space.rfind("\r\n"), space.rfind("\n") * ("\r" not in space)) :]

    def insert_beside(self, child: "Element", new: "Element", after: bool = True) -> None:
        indent, place = verbatim(self.indent_of(child)), self.children.index(child) + after
        self.children[place:place] = [indent, new] if after else [new, indent]


class XmlFile:
    def __init__(self, content: bytes, job: Job) -> None:
        self._encoding = _encoding_of(content)
        self._bom, text = job.decode(content, self._encoding)
        self._newline, self._top = newline_of(text), _parse(text.encode(), job)
        (self.root,) = self._top.elements()

    def escape(self, text: str) -> str:
        text = html.escape(_FORBIDDEN.sub("", text), quote=False)
        return text.replace("\r", "&#13;").replace("\n", self._newline)

    def content(self) -> bytes:
        return (self._bom + str(self._top)).encode(self._encoding, "xmlcharrefreplace")


def verbatim(raw: str) -> Code:
    return Code(Kind.MARK, raw)


def with_attribute(tag: str, name: str, value: str) -> str:
    """A start tag of XML or HTML with one attribute changed or added."""
    quoted = '"' + html.escape(value, quote=False).replace('"', "&quot;") + '"'
    last, *attributes = _ATTRIBUTE.finditer(tag)
    for last in attributes:
        if last[1].lower() == name.lower():
            return f"{tag[: last.start()]}{last[1]}={quoted}{tag[last.end() :]}"
    return f"{tag[: last.end()]} {name}={quoted}{tag[last.end() :]}"


def _encoding_of(content: bytes) -> str:
    """XML is UTF-8, unless it starts with the mark of UTF-16 or names another encoding."""
    marked = {codecs.BOM_UTF16_LE: "UTF-16LE", codecs.BOM_UTF16_BE: "UTF-16BE"}
    declared = _DECLARED.match(content)
    return marked.get(content[:2]) or (declared[1].decode() if declared else "UTF-8")


def _parse(content: bytes, job: Job) -> Element:
    """A nameless element that holds the whole file."""
    parser = expat.ParserCreate("UTF-8")
    events: list[tuple[int, int, str, Any]] = []
    depth = 0

    def note(kind: str, value: Any = None) -> None:
        nonlocal depth
        job.checkpoint()
        depth += (kind == "start") - (kind == "end")
        if depth > MAX_DEPTH:
            raise job.too_deep(parser.CurrentLineNumber)
        events.append((parser.CurrentByteIndex, parser.CurrentLineNumber, kind, value))

    def refuse_entity(*_: object) -> None:
        reason = "it declares an XML entity, which is not allowed. Write out the entity's text"
        raise job.malformed(parser.CurrentLineNumber, reason)

    parser.StartElementHandler = lambda *element: note("start", element)
    parser.EndElementHandler = lambda _: note("end")
    parser.CharacterDataHandler = lambda text: note("text", text)
    parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = lambda: note("text", "")
    parser.DefaultHandler = lambda _: note("other")
    parser.EntityDeclHandler = refuse_entity
    parser.specified_attributes = True
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        reason = f"not valid XML ({expat.ErrorString(error.code)})"
        raise job.malformed(error.lineno, reason) from None

    stack, texts = [Element("", {}, "")], list[str]()
    events.append((len(content), 0, "", None))
    text_start = text_line = 0
    for (start, line, kind, value), (end, _, next_kind, _) in pairwise(events):
        job.checkpoint()
        if kind == "text":  # expat reports one text in many parts
            if not texts:
                text_start, text_line = start, line
            texts.append(value)
            if next_kind != "text":
                raw = content[text_start:end].decode()
                stack[-1].children.append(Text("".join(texts), raw, text_line))
                texts = []
        elif kind == "start":
            stack.append(Element(value[0], value[1], content[start:end].decode(), line=line))
            stack[-2].children.append(stack[-1])
        elif kind == "end":
            stack.pop().closing = content[start:end].decode()
        else:
            stack[-1].children.append(verbatim(content[start:end].decode()))
    return stack[0]
