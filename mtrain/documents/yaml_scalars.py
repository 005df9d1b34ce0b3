"""How YAML spells a text. A translation keeps the style of its source wherever that can hold it."""

import json
import re
from typing import Any

import yaml

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*+(?:\s|#.*)*+)*+")
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# No sign at the start, no number, and no word that some parser takes for true, false or null
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?:[^\W\d_]|\d+ \w)[^\t\n]*(?<![ :])"
)
_BLANK = " \t\r\n"


def span_of(scalar: Any, file: str) -> tuple[int, int]:
    """Where a scalar's event stands, without its anchor, its tag and the empty lines after it."""
    start, end = scalar.start_mark.index, scalar.end_mark.index
    raw = _ANCHOR_AND_TAG.sub("", file[start:end], count=1)
    return end - len(raw), end - len(raw) + len(raw.rstrip(_BLANK))


def is_string(scalar: Any, is_for_ruby: bool) -> bool:
    """Not a number, a date or a switch. For Ruby `yes` is one too, and `:year` is a symbol."""
    if scalar.tag or scalar.style:
        return scalar.tag in (None, "!", yaml.resolver.BaseResolver.DEFAULT_SCALAR_TAG)
    if scalar.value.lower() in ("yes", "no", "on", "off"):
        return not is_for_ruby
    kind = yaml.resolver.Resolver().resolve(yaml.ScalarNode, scalar.value, (True, False))
    return kind.endswith(":str") and not re.fullmatch(r":\w+", scalar.value)


def spelt(text: str, raw: str, is_in_flow: bool) -> str:
    """`raw` is the source as the file has it. In a flow, such as [a, b], more signs are syntax."""
    style = raw[0]
    if not _NEEDS_ESCAPE.search(text):
        if style in "|>":
            return _as_block(text, raw)
        if style == "'" and "\n" not in text:
            return "'" + text.replace("'", "''") + "'"
        has_syntax = re.search(r"[][{},:?#]" if is_in_flow else ": | #", text)
        if style not in "'\"" and _PLAIN.fullmatch(text) and not has_syntax:
            return text
    return quoted(text)


def quoted(text: str) -> str:
    """Double quotes can hold any text."""
    as_json = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", as_json)


def _as_block(text: str, raw: str) -> str:
    """A translation has the white space of its source at both ends, so the header still holds."""
    header, newline, body = re.split(r"(\r\n?|\n)", raw, maxsplit=1)
    indent = " " * (_first_indent(body) - _first_indent(text))
    text = text.rstrip(_BLANK)
    if header.startswith(">"):  # there a single line break is read as a space
        text = re.sub(r"(?m)^([^ \t\n].*+\n)(?=\n*+[^ \t\n])", r"\1\n", text)
    return newline.join([header, *(line and indent + line for line in text.split("\n"))])


def _first_indent(text: str) -> int:
    """Of the first line that is not blank."""
    before = re.split("[\r\n]", text.removesuffix(text.lstrip(_BLANK)))[-1]
    return len(before) - len(before.lstrip(" "))
