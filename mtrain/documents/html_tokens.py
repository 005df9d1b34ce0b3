"""Cutting HTML into tags and texts, by the rules in section 13.2.5 of its standard.

Python's own parser needs quadratic time for tags that are not closed, in all but its newest
versions. It also does not say how a token was spelt.
"""

import html
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mtrain.documents.job import Job
from mtrain.documents.limits import MAX_TEXT_CHARACTERS, MAX_UNIT_TAGS

_SPACE = r"\t\n\f\r "
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
# A browser would hide all the text after a quote that is never closed. Here it starts no value.
_VALUE = rf"""(?>"[^"]*+"|'[^']*+'|[^{_SPACE}>]*+)"""
_IS = rf"[{_SPACE}]*+=[{_SPACE}]*+"
_ATTRIBUTE = re.compile(rf"({_NAME})(?:{_IS}({_VALUE}))?")
# What starts as markup goes on to its end or to that of the file, so nothing is read twice.
_MARKUP = re.compile(
    rf"""<(?P<slash>/?) (?P<name>[A-Za-z][^{_SPACE}/>]*+)
          (?P<attributes>(?:[{_SPACE}/]*+{_NAME}(?:{_IS}{_VALUE})?+)*+) (?P<end>[{_SPACE}/]*+>?)
      | <!-- (?:-?> | .*?(?:--!?>|\Z))
      | <!\[CDATA\[ .*?(?:\]\]>|\Z)
      | <[!?/] [^>]*+ >?""",
    re.VERBOSE | re.DOTALL,
)
_RAW_TEXT_ENDS = {
    name: re.compile(rf"</{name}[{_SPACE}/>]|\Z", re.IGNORECASE)
    for name in ("script", "style", "textarea", "xmp")
}
_IN_OPTION = re.compile(r"(?:[^<]++|<(?!/?(?:option|optgroup|select|datalist)\b))*+", re.IGNORECASE)
NEVER_TRANSLATED = frozenset(_RAW_TEXT_ENDS)  # and in them, a < starts no tag


class HtmlToken(NamedTuple):
    kind: str  # start, empty (as in <br/>), end, text or other
    raw: str
    line: int
    name: str = ""
    attributes: Mapping[str, str] = {}
    content: str = ""  # only of an <option>: its text, without tags


def tokens_of(text: str, line: int, job: Job) -> Iterator[HtmlToken]:
    done = place = 0
    while found := _MARKUP.search(text, place):
        job.checkpoint()
        start, (raw, name) = found.start(), found.group(0, "name")
        if not raw.endswith(">") and not raw.startswith("<!--"):  # as in "if a<b, stop"
            break
        if done < start:
            yield HtmlToken("text", text[done:start], line)
            line += text.count("\n", done, start)
        done = place = found.end()
        if not name:
            yield HtmlToken("other", raw, line)
        elif found["slash"]:
            yield HtmlToken("end", raw, line, name.lower())
        else:
            kind, name = "empty" if found["end"].endswith("/>") else "start", name.lower()
            inside = _IN_OPTION.match(text, place) if name == "option" else None
            content = _MARKUP.sub("", inside[0]) if inside else ""
            attributes = _attributes(found["attributes"], line, job)
            yield HtmlToken(kind, raw, line, name, attributes, content)
            if kind == "start" and name in _RAW_TEXT_ENDS:
                place = next(_RAW_TEXT_ENDS[name].finditer(text, place)).start()
        line += raw.count("\n")
    if done < len(text):
        yield HtmlToken("text", text[done:], line)


def unescape(text: str, line: int, job: Job) -> str:
    try:
        return html.unescape(text)
    except ValueError:
        raise job.malformed(line, "not valid HTML (a number after &# is far too long)") from None


def _attributes(text: str, line: int, job: Job) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for count, found in enumerate(_ATTRIBUTE.finditer(text) if text else ()):
        if count == MAX_UNIT_TAGS:
            raise job.too_large(line, MAX_UNIT_TAGS, "attributes in one tag")
        name, value = found.groups("")
        is_quoted = value.startswith(('"', "'")) and value[0] == value[-1]
        value = value[1:-1] if is_quoted else value
        if len(value) <= MAX_TEXT_CHARACTERS:  # a longer one is data, such as a picture
            value = unescape(value, line, job)
        attributes.setdefault(name.lower(), value)
    return attributes
