"""Finding what must not be translated, taking it out of a text, and putting it into another."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from mtrain.text.normalize import read_entity
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import UNSPACED, is_in_word, is_unspaced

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
IN_PROSE = re.compile(rf"{_ANYWHERE}|(?!{_PERCENT_SIGN}){_PRINTF.format(blank='')}|(?<!\d)%L?\d+")
# In a format string, every percent sign, or every brace, means something to the program.
# PHP's %1$'*10s, Ruby's %<n>5.2f, GCC's %< and %>, Pascal's %0:s, and Boost's %|1$5| and %1%
_DIALECTS = (
    r"%(?:(?:\d+\$)?'.[\d.]*[a-z]|<\w+>[-+#\d.]*[A-Za-z]|[<>]|\d+:[-\d.]*[a-z]|\|[^|%]*\||\d+%)"
)
IN_PERCENT_FORMAT = re.compile(
    rf"{_ANYWHERE}|{_PRINTF.format(blank=' ')}|{_DIALECTS}|%(?:\d+\$)?[A-Za-z]*"
)
# Qt's %1, a shell's $name, Lisp's ~A, and any brace
IN_OTHER_FORMAT = re.compile(
    rf"{IN_PROSE.pattern}|%L?\d+|\$[A-Za-z_]\w*|~[\d,:@]{{0,9}}[A-Za-z%&~]|'[{{}}]'|[{{}}]"
)

# Placeholders with no word between them stay together, with the signs and quotes that they have.
_ONE = rf"[$#@€£]?{MARK}(?:[%°]|\.[a-z][a-z0-9]{{1,3}}\b)?"  # $5, 5% and a file's ending
_BETWEEN = rf"[^\w{MARK}]{{0,8}}?"
_RUN = rf"{_ONE}(?:{_BETWEEN}{_ONE}){{0,8}}+"
_PAIRS = ['""', "''", "“”", "„“", "‘’", "«»", "`'", "``", "()", "[]", "<>", "（）", "「」"]
_ENCLOSED = "|".join(_RUN.join(map(re.escape, pair)) for pair in _PAIRS)
_ITEM = rf"(?:{_ENCLOSED}|{_ONE})"
_GROUP = re.compile(rf"{_ITEM}(?:{_BETWEEN}{_ITEM})*+")

_STARTS_ONE = re.compile(rf"[<{{%&@{MARK}]")
_OPENERS, _CLOSERS = "([„‚¿¡", ".,;:!?)]"
# %(n)d, %1$s, %1, {name}, {{ x }}, and an address with no placeholder inside
_NAMED = re.compile(
    r"%(?:\(\w+\)|\d+\$)[^%*]+|%\d+|[$%]?\{\w[^{}%]*\}|\{\{[ \w.]+\}\}|[^%{<]+(?:@|://)[^%{]+"
)
_ADDRESS = re.compile(rf"^(?:{_URL}|{_EMAIL})")
_EMPTY_PAIR = re.compile(r"<(\w++)[^<>]*+>\s*+</\1>")
_ENDS_IN_OPENING_TAG = re.compile(r"<[^/<][^<]*>$")


class Slot(NamedTuple):
    """Neighbouring placeholders that were taken out of a text, and where they were."""

    text: str
    place: int  # in the text without them
    before: str  # the character on each side, or nothing at an end of the text
    after: str


def mask(line: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The line with a mark for each placeholder, and the placeholders."""
    line = " ".join(line.splitlines())  # or a placeholder could bring a line break to the output
    placeholders = list[str]()

    def replace(found: re.Match[str]) -> str:
        if character := read_entity(found):
            return character
        placeholders.append(found[0])
        return MARK

    return tidy_spaces(replace_placeholders(line, pattern, replace)), placeholders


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


def mask_spans(
    masked: str, texts: list[str], spans: Iterable[tuple[int, int]]
) -> tuple[str, list[str]]:
    """Mask some more parts of a masked text. `spans` are in order, and hold no mark."""
    parts, found, remaining, taken = [], list[str](), iter(texts), 0
    for start, end in spans:
        parts.append(masked[taken:start])
        found += [*islice(remaining, parts[-1].count(MARK)), masked[start:end]]
        taken = end
    return MARK.join([*parts, masked[taken:]]), [*found, *remaining]


def unmask(masked: str, placeholders: Iterable[str]) -> str:
    remaining = iter(placeholders)
    return re.sub(MARK, lambda _: next(remaining), masked)


def as_prose(masked: str, placeholders: list[str]) -> str:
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


def changed_placeholders(
    ours: Sequence[str], theirs: Sequence[str], is_bound: Callable[[str], bool] = is_bound_to_order
) -> list[str]:
    """Those that a translation has lost, or else added, or else the first that is out of order."""
    if ours == theirs:
        return []
    if changed := Counter(ours) - Counter(theirs) or Counter(theirs) - Counter(ours):
        return list(changed)
    pairs = zip(filter(is_bound, ours), filter(is_bound, theirs), strict=True)
    return [our for our, their in pairs if our != their][:1]


def extract(masked: str, placeholders: list[str]) -> tuple[str, list[Slot]]:
    """The text as a model should see it, and what was taken out of it."""
    plain, slots, taken, remaining = "", [], 0, iter(placeholders)
    for group in _GROUP.finditer(masked):
        start, end = group.span()
        plain = _joined(plain, masked[taken:start])
        own = list(islice(remaining, group[0].count(MARK)))
        sides = masked[start - 1 : start], masked[end : end + 1]
        slots.append(Slot(unmask(group[0], own), len(plain.rstrip()), *sides))
        taken = end
    return _joined(plain, masked[taken:]).rstrip(), slots


def _joined(left: str, right: str) -> str:
    """The text on both sides of a gap, with a blank only if it divides words."""
    if not left or not right:
        return left + right.lstrip()
    if right[0] in " .,;:!?":
        return left.rstrip() + right
    return f"{left} {right}" if is_in_word(left[-1]) and is_in_word(right[0]) else left + right


def reinsert(pieces: list[str], slots: Sequence[Slot]) -> str:
    """Join the pieces of a translation, with a slot between each two and the right blanks."""
    text = pieces[0]
    for slot, piece in zip(slots, pieces[1:], strict=True):
        left, right = text.rstrip(), piece.lstrip()
        had_blank = (left, right) != (text, piece)
        closes, opens = slot.text.startswith("</"), bool(_ENDS_IN_OPENING_TAG.search(slot.text))
        before = left[-1:] not in _OPENERS and _needs_blank(slot, slot.before, left[-1], closes)
        after = right[:1] not in _CLOSERS and _needs_blank(slot, slot.after, right[0], opens)
        if had_blank and left and right and not before and not after:
            before, after = not closes, closes
        text = left + " " * before + slot.text + " " * after + right
    return text.strip()


def _needs_blank(slot: Slot, in_source: str, in_target: str, is_inside_tags: bool) -> bool:
    """`in_source` and `in_target` are the characters on the same side of the slot."""
    if is_unspaced(in_target):
        return bool(_ADDRESS.search(slot.text)) and in_target.isalnum()  # to show where it ends
    if is_inside_tags or in_source == " ":
        return in_source == " "
    was_glued = bool(in_source) and is_in_word(in_source) and is_in_word(in_target)
    return not was_glued and in_source != in_target
