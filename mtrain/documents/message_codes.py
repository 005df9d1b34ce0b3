"""What is code in a program's string, beside its placeholders.

It becomes short tags, as markup does in a document (see inline.py):

    "Press Ctrl+S **now**"   ->   "Press {#1} <g2>now</g2>"
"""

import re
from collections.abc import Iterator

from mtrain.copying.placeholders import has_unnamed
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece

_MODIFIER = "(?i:ctrl|control|strg|cmd|command|ctrlorcmd|alt|altgr|option|shift|meta|super|win|fn)"
_KEY = r"F\d\d?\b|\w\b"
# After a hyphen or a space, a word is no key: "Option-click", "Shift + drag".
_SHORTCUT = (
    rf"\b(?:{_MODIFIER}(?: ?\+ ?|-)){{0,4}}{_MODIFIER}"
    rf"(?:\+(?:\w++|[^\s{{%<])| \+ (?:[A-Z]\w*+|{_KEY})|-(?:{_KEY}))"
    rf"|[⌘⌥⇧⌃]++\+?(?:{_KEY})"
)
_COLOUR = r"(?<![\w&])#(?:[\dA-Fa-f]{3,4}){1,2}\b|\b(?:rgb|hsl)a?\([\d\s.,%/]++\)"
_NAME = r"(?:[\wÀ-ɏ*~-]|\.(?=[\w./*])|%s|\{\w*+\})"
_PATH = "|".join(
    [
        r"(?:\b[A-Za-z]:|%\w++%|(?<!\S)\\(?=\\[\w.-]++\\\w))"
        rf"\\(?:[\wÀ-ɏ .()-]{{1,40}}+\\)*+{_NAME}*+",
        rf"(?<![\w./}}>%)\]])(?:~|\.\.?|\$[A-Z_]++|(?=/{_NAME}++[/.]\w))(?:/{_NAME}*+)++",
        r"(?<=[A-Za-z:] )/[a-z]++\b",  # "Type /help", but not the price "$5 /month"
        r"(?<![\w./-])\.?(?:[\w-]++/)++[\w-]++(?:\.[a-z]\w{0,4}+)++(?!\w)",
    ]
)
# As in Unicode's patterns and Moment's. One field must be such as no word is.
_FIELD = r"(?>Do|[yYMLdDESzZ]{1,5}|HH?|hh?|mm?|ss?|(?:(?<=[ms])|(?<=[ms] ))[aA])"
_JOINT = r"(?:[ ,./:T年月日-]{0,3}+(?:(?:'[^']{1,9}'|\[[^\]]{1,9}\]) ?)?+)"
_SURE_FIELD = rf"(?:yyyy|YYYY|MMMM?|EEEE?|dddd|(?:MM?|dd?|DD|HH?|hh?|mm|yy|YY)(?=[./:-]{_FIELD}\b))"
_DATE = (
    rf"(?<![\w%])(?:{_FIELD}{_JOINT}){{0,4}}?{_SURE_FIELD}(?:{_JOINT}{_FIELD}){{0,12}}\b日?"
    r"|(?=(?:%-?[a-zA-Z][ ,./:T-]{0,2}){0,3}%-?[YyHMbB]\b)"  # and as in C's strftime
    r"%-?[a-zA-Z](?:[ ,./:T-]{0,2}%-?[a-zA-Z]\b)++"
)
_CODE_SPAN = (
    r"``[^`]{1,500}+``|`(?!\s)[^`]{1,500}+(?<!\s)`(?!\w)"  # but not GNU's quotes in `a' and `b'
    r"|<code>[^<{}%$]{1,500}+</code>|\b__[^\W_]\w*?__\b"
)
# Of a terminal, and of games such as Minecraft
_COLOUR_MARK = r"\x1b\[[\d;]*+m|§[\da-fk-or](?!\d)|(?<![\w;])&(?:\d|[a-fk-or](?=[A-Z&\[{%]))"
# Of Markdown, and the tags of BBCode and of games
_PAIR = (
    r"(?P<start>(?<!/)(?P<sign>\*\*\*?|~~|(?<![\w*])\*|(?<!\w)__?)(?![\s*_.,/)\]])"
    r"|\[(?P<bb>[a-z]++)(?:=[^\[\]]*+)?\]|<(?P<game>[a-z]++)=[^<>]*+>|!?\[)"
    r"(?P<inside>[^|]{1,500}?)"
    r"(?P<end>(?(sign)(?<!\s)(?P=sign)(?![*_])(?:(?<!_)|(?!\w))|(?(bb)\[/(?P=bb)\]"
    r"|(?(game)</(?P=game)>|\]\((?:[^\s()]|\([^\s()]*+\))++\)))))"
)
_LINE_START = r"\A(?:#{1,6}|[*>-]) (?=\S)"

# A bar divides the plural forms of Symfony, Laravel and Vue. In a command's help, it joins choices.
_SURE_BAR = r"(?<= )\|(?= )|(?<=[.!?])\||(?<=[a-z])\|(?=[A-Z%:{\[\]])"
_ANY_BAR = r"\|(?![^\[\]]{0,40}[^\[\]|]\])"
# For ICU, '{name}' is text that has braces, and ''{name}'' is a value between apostrophes.
_QUOTED = r"''\{[^{}']++\}''|(?<!')'(?:\{[^{}']*+\}|[{}#<>]++|</?\w++/?>)'"


def _codes(*, bar: str, values: list[str]) -> re.Pattern[str]:
    value = "|".join([_CODE_SPAN, _SHORTCUT, _COLOUR, _PATH, _DATE, *values])
    kinds = f"(?P<BREAK>{_LINE_START}|{bar})|(?P<VALUE>{value})|(?P<MARK>{_COLOUR_MARK})"
    return re.compile(f"{kinds}|{_PAIR}", re.ASCII)


OF_GETTEXT = _codes(bar=_SURE_BAR, values=[])
OF_FRAMEWORKS = _codes(bar=_ANY_BAR, values=[_QUOTED])


def pieces_of(
    text: str, line: int, codes: re.Pattern[str], markup: re.Pattern[str]
) -> Iterator[Piece]:
    """Nothing starts inside a placeholder, such as an address."""
    placeholder, done, place = markup.search(text), 0, 0
    while found := codes.search(text, place):
        while placeholder and (placeholder.start() < done or placeholder.end() <= found.start()):
            is_cut = placeholder.start() < done
            placeholder = markup.search(text, done if is_cut else placeholder.end())
        if placeholder and placeholder.start() < found.start():
            place = placeholder.end()
            continue
        yield InlineText(text[done : found.start()], None, line)
        if found["inside"]:
            yield _code(CodeKind.OPEN, found["start"])
            yield from pieces_of(found["inside"], line, codes, markup)
            yield _code(CodeKind.CLOSE, found["end"])
        else:
            yield _code(CodeKind[found.lastgroup or ""], found[0])
        done = place = found.end()
    yield InlineText(text[done:], None, line)


def _code(kind: CodeKind, raw: str) -> Code:
    shown = raw if kind is CodeKind.VALUE else ""
    return Code(
        kind, raw, shown=shown, keeps_order=("%" in raw or "{}" in raw) and has_unnamed(raw)
    )
