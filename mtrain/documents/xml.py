"""XML elements that remember how each part was spelt, so that only edited parts change.

lxml would write quotes, entities, empty elements and line endings in its own way.
"""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from mtrain.documents.inline import Code, CodeKind, InlineText, Piece

FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ATTRIBUTE = re.compile(r"""([^\s=/>]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_MAX_INDENT = 200  # each new element gets a copy


@dataclass(eq=False, slots=True)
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

    @classmethod
    def empty(cls, name: str) -> "Element":
        return cls(name, {}, f"<{name}/>")

    @property
    def tag(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.name.removesuffix(self.tag)

    @property
    def content(self) -> str:
        """A loop, because recursion would reach Python's limit before ours."""
        parts, waiting = [], list[Element | Piece | str](reversed(self.children))
        while waiting:
            if isinstance(part := waiting.pop(), Element):
                parts.append(part.opening)
                waiting.append(part.closing)
                waiting += reversed(part.children)
            else:
                parts.append(part if isinstance(part, str) else part.raw or "")
        return "".join(parts)

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.children if not isinstance(each, Code))

    def __str__(self) -> str:
        return f"{self.opening}{self.content if self.children else ''}{self.closing}"

    def copy(self) -> "Element":
        """It shares the elements inside it with the original."""
        return replace(self, attributes=dict(self.attributes), children=list(self.children))

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def set(self, attribute: str, value: str) -> None:
        if self.attributes.get(attribute) != value:
            self.attributes[attribute] = value
            self.opening = with_attribute(self.opening, attribute, FORBIDDEN.sub("", value))

    def fill(self, content: str) -> None:
        if not self.closing:
            self.opening, self.closing = self.opening[:-2].rstrip() + ">", f"</{self.name}>"
        self.children = [verbatim(content)]

    def write_as(self, raw: str) -> None:
        """Put this in place of the whole element. An empty text removes it."""
        self.opening, self.closing, self.children = raw, "", []

    def add_text(self, text: InlineText) -> None:
        if self.children and isinstance(last := self.children[-1], InlineText):
            self.children[-1] = InlineText(
                last.text + text.text, f"{last.raw}{text.raw}", last.line
            )
        else:
            self.children.append(text)

    def elements(self, *tags: str) -> list["Element"]:
        """The children with one of these tags, or with any."""
        return [x for x in self.children if isinstance(x, Element) and (not tags or x.tag in tags)]

    def first(self, tag: str) -> "Element | None":
        return next(iter(self.elements(tag)), None)

    def child(self, name: str, after: Collection[str] = ()) -> "Element":
        """The child of this name. A missing one is added."""
        return next((x for x in self.elements() if x.name == name), None) or self.add(name, after)

    def add(self, name: str, after: Collection[str] = ()) -> "Element":
        """A new child. It comes first, or `after` those with these tags and the same prefix."""
        new, place = Element.empty(name), 0
        for index, each in enumerate(self.children, 1):
            if isinstance(each, Element) and each.name.removeprefix(new.prefix) in after:
                place = index
        if not self.closing:
            self.fill("")
        self.children.insert(place, new)
        return new

    def discard(self, *tags: str) -> None:
        """Take out the children with these tags."""
        self.children = [x for x in self.children if not (isinstance(x, Element) and x.tag in tags)]

    def indent_of(self, child: "Element") -> str:
        """The line break and the spaces before a child."""
        before = self.children[max(0, self.children.index(child) - 1)]
        space = before.raw or "" if isinstance(before, InlineText) and before.text.isspace() else ""
        start = max(0, space.rfind("\r\n"), space.rfind("\n") * ("\r" not in space))
        return space[start : start + _MAX_INDENT] if space.isspace() else ""

    def insert_beside(self, child: "Element", *new: "Element", after: bool = True) -> None:
        indent, place = verbatim(self.indent_of(child)), self.children.index(child) + after
        self.children[place:place] = [
            x for each in new for x in ((indent, each) if after else (each, indent))
        ]


def verbatim(raw: str) -> Code:
    return Code(CodeKind.MARK, raw)


def with_attribute(tag: str, name: str, value: str) -> str:
    """A start tag of XML or HTML with one attribute changed or added."""
    quoted = '"' + html.escape(value, quote=False).replace('"', "&quot;") + '"'
    last = next(attributes := _ATTRIBUTE.finditer(tag))
    for last in attributes:
        if last[1].lower() == name.lower():
            return f"{tag[: last.start()]}{last[1]}={quoted}{tag[last.end() :]}"
    return f"{tag[: last.end()]} {name}={quoted}{tag[last.end() :]}"
