"""Finding what must not be translated, and putting a mark in its place."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mtrain.text.normalize import read_entity
from mtrain.text.patterns import compile_lazily
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import UNSPACED

MARK = "\ufffc"  # stands for a placeholder, or another text that is copied

# %s, %(n)d, %1$s, %-5.2f, %lu, %@
_PRINTF = (
    r"%(?:\([^()%]*\)|\d+\$)?[-+#0'{blank}]*+(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?)?)?"
    r"(?:(?:hh|ll|[hlLqjzZt])?[diouxXeEfFgGaAcrspn@]|<PRI\w+>)"
)
# {{{ x }}}, {{ x }}, {% if %}, <%= x %>, and {name} or ${name} with one level of braces inside
_TEMPLATE = (
    r"\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|<%[=\s][^<>]*%>"
    r"|[$%#]?\{(?:[^{}]|\{[^{}]*\})*+\}"
)
# <a href="x">, </a>, <br/>, <0>; comments, declarations and entities
_TAG = (
    r"""</?(?:[A-Za-z][\w:.-]*+(?:\s(?:"[^"<]*"|'[^'<]*'|[^<>])*+)?|\d+)/?>"""
    r"|<!--[^<]*?-->|<[!?][A-Za-z][^<>]*>|&(?:[A-Za-z]\w{1,30}|#\d+|#[xX][0-9A-Fa-f]+);"
)
# A URL ends at Chinese text, unless that is a part of its path, and before final punctuation.
_URL_PART = rf"""(?:\([^\s()]*\)|{_TEMPLATE}|(?<=[/=#])[^\W!-~]+|[^\s<>"()“”«»{MARK}{UNSPACED}])"""
_URL = (
    rf"(?<![A-Za-z0-9])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:)"
    rf"(?>{_URL_PART})+(?<![.,;:!?'’\]])"
)
_NAME = rf"[^\W{UNSPACED}]"
_EMAIL = rf"(?<!{_NAME})(?:{_NAME}|[.%+'-]){{1,64}}+@(?:{_NAME}|-)++(?:\.(?:{_NAME}|-)++)+"
# Base64 or hex, as in an embedded image. No word is so long.
_DATA = r"(?a:(?<![\w+/=-])(?:data:[\w/+.;=-]{0,80},)?[\w+/=-]{100,})"
_WEBLATE = r"\[X\d+X\]"  # what it sends in place of any placeholder
_ANYWHERE = rf"{MARK}|{_TAG}|{_URL}|{_EMAIL}|{_TEMPLATE}|%%|{_WEBLATE}|{_DATA}"

# In prose, the signs in "50% off", "10%off", "5%-ig" and "50 %ige" are percent signs, but that in
# "5 %ld" is not.
_PERCENT_SIGN = r"(?<=\d)%(?:-|[A-Za-z]{2})|(?<=\d\s)%-?(?![hljqtz])[a-z]{2}"
IN_PROSE = compile_lazily(
    rf"{_ANYWHERE}|(?!{_PERCENT_SIGN}){_PRINTF.format(blank='')}|(?<!\d)%L?\d+"
)
# In a format string, every percent sign, or every brace, means something to the program.
# PHP's %1$'*10s, Ruby's %<n>5.2f, GCC's %< and %>, Pascal's %0:s, and Boost's %|1$5| and %1%
_DIALECTS = (
    r"%(?:(?:\d+\$)?'.[\d.]*[a-z]|<\w+>[-+#\d.]*[A-Za-z]|[<>]|\d+:[-\d.]*[a-z]|\|[^|%]*\||\d+%)"
)
IN_PERCENT_FORMAT = compile_lazily(
    rf"{_ANYWHERE}|{_PRINTF.format(blank=' ')}|{_DIALECTS}|%(?:\d+\$)?[A-Za-z]*"
)
# Qt's %1, a shell's $name, Lisp's ~A, and any brace
IN_OTHER_FORMAT = compile_lazily(
    rf"{IN_PROSE.pattern}|%L?\d+|\$[A-Za-z_]\w*|~[\d,:@]{{0,9}}[A-Za-z%&~]|'[{{}}]'|[{{}}]"
)

_STARTS_ONE = re.compile(rf"[<{{%&@{MARK}]")
# %(n)d, %1$s, %1, {name}, {{ x }}, and an address with no placeholder inside
_NAMED = re.compile(
    r"%(?:\(\w+\)|\d+\$)[^%*]+|%\d+|[$%]?\{\w[^{}%]*\}|\{\{[ \w.]+\}\}|[^%{<]+(?:@|://)[^%{]+"
)
ADDRESS = compile_lazily(rf"^(?:{_URL}|{_EMAIL})")
_EMPTY_PAIR = re.compile(r"<(\w++)[^<>]*+>\s*+</\1>")


class Masked(NamedTuple):
    """A text with a mark for each placeholder."""

    text: str
    placeholders: Sequence[str] = ()
    markup: re.Pattern[str] | None = None  # what has found them, unless none were looked for


def mask(line: str, markup: re.Pattern[str] | None = IN_PROSE) -> Masked:
    if markup is None:
        return Masked(tidy_spaces(line))
    line = " ".join(line.splitlines())  # or a placeholder could bring a line break to the output
    placeholders = list[str]()

    def replace(found: re.Match[str]) -> str:
        if character := read_entity(found):
            return character
        placeholders.append(found[0])
        return MARK

    return Masked(tidy_spaces(replace_placeholders(line, markup, replace)), placeholders, markup)


def may_have_placeholder(prose: str) -> bool:
    """A quick test. If it is false, `IN_PROSE` finds nothing."""
    if any(map(prose.__contains__, ("://", "www.", "mailto:", "[X"))) or _STARTS_ONE.search(prose):
        return True
    return len(prose) >= 100 and max(map(len, prose.split(" "))) >= 100


def replace_placeholders(
    text: str, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]
) -> str:
    """Like `pattern.sub`, but quick for the many lines of prose that have no placeholder."""
    if pattern is IN_PROSE and not may_have_placeholder(text):
        return text
    return pattern.sub(replace, text)


def unmask(masked: str, placeholders: Iterable[str]) -> str:
    first, *others = masked.split(MARK)
    remaining = iter(placeholders)
    return first + "".join([next(remaining) + each for each in others])


def as_prose(masked: str, placeholders: Iterable[str]) -> str:
    """The text for the sentence splitter: tags become brackets, other placeholders digits."""
    signs = (("(", ")")[each.startswith("</")] if is_tag(each) else "7" for each in placeholders)
    return unmask(masked, signs)


def is_placeholder(text: str) -> bool:
    """Whether a masked text holds markup, and is not just a number, a name or a sign."""
    return bool(IN_OTHER_FORMAT.search(text)) or (text[0] == "%" and len(text) > 1)


def is_tag(placeholder: str) -> bool:
    return placeholder.startswith("<")


def count_empty_pairs(text: str) -> int:
    """Of tags, as in "<a href="x"></a>", which is a link that nobody can see."""
    return len(_EMPTY_PAIR.findall(text))


def is_bound_to_order(placeholder: str) -> bool:
    """Whether its meaning depends on its place among the others, as with tags, `%s` and `{}`."""
    return not _NAMED.fullmatch(placeholder)


def has_unnamed(text: str) -> bool:
    """Whether a text has a placeholder that is bound to order."""
    return any(map(is_bound_to_order, mask(text).placeholders))


def outside_placeholders(
    change: Callable[[str], str], text: str, markup: re.Pattern[str] | None
) -> str:
    """The changed text, with its placeholders as they were."""
    masked, found, _ = mask(text, markup)
    return unmask(change(masked), found) if found else change(text)
