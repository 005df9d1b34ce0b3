"""The code that documentation sites add to Markdown, known by its form and not by its tool.

    a tag       <Card title="Setup">   {{< note >}}   {% include a.html %}   {props.name}
    a marker    :::tip[Save time]      !!! warning "Data loss"      /// note | Details

Both stay, and only their titles are translated. Each pattern stops where another of its kind
starts, so a file that closes nothing is still read in linear time.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from mtrain.documents.edits import edited
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.text.html_elements import names
from mtrain.text.wrapping import ends_a_sentence

MAX_BRACES = 12  # inside each other

_STRING = r""""(?:[^"\\\n]|\\.)*+"|`(?:[^`\\]|\\.)*+`|'[^\w\s']{1,3}'"""


def _braces(depth: int) -> str:
    inner = f"|{_braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:{_STRING}|\\.|[^{{}}]{inner})*+\}}"


def between(start: str, end: str) -> str:
    """A pattern for all from a start to the next end."""
    return rf"{start}(?:(?!{start}|{end})(?s:.))*+{end}"


_BRACES = "|".join([between(r"\{/\*", r"\*/\}"), _braces(MAX_BRACES)])
# As in JSX and Vue, an attribute may be JavaScript, or have a name such as @click.
_ATTRIBUTE = (
    rf"""(?:[\w:@#.$-]++\s*+=\s*+)?+(?:"[^"]*+"|'[^']*+'|{_BRACES}|[\w:@#.$%-]++)"""
    r"|(?<=\s)//[^<\n]*+"
)
_ELEMENT = rf"</?(?:[A-Za-z][\w.-]*+(?:\s(?:\s*+(?:{_ATTRIBUTE}))*+)?+\s*+/?)?>"
TAG = re.compile("|".join([_BRACES, _ELEMENT, between("<%", "%>")]))

_NAME = re.compile(
    r"(?:<|\{\{[<%]\s*+|\{%-?\s*+(?P<end>end_?)?)(?P<slash>/ ?)?(?P<name>\w[\w.-]*+)"
)
_IS_EMPTY = re.compile(r"/\s?(?:>|[>%]\}\}|%\})\Z")
_NOT_HTML = re.compile(r"\{|<%|</?>|</?(?:[A-Z]\w*?[a-z]|\w++\.\w)")  # but <BR> is HTML

# What the name of a pair of tags says of its content
_CODE = re.compile(
    r"(?<![a-z])code|Code|^(?:highlight|comment|pre|script|style)$"
    r"|(?i:^(?:kbd|math|katex|latex|mermaid|terminal|console)|tree$)"
)
_TEXT = names(
    "admonition alert block callout case caution details for hint if ifversion note notice raw "
    "tip unless warning"
)
# MyST's directives, such as ```{note} and :::{math}. Either fence can hold text or code.
_TEXT_DIRECTIVES = names(
    "admonition attention card caution danger deprecated dropdown epigraph error figure grid "
    "grid-item grid-item-card hint important list-table margin mdx-code-block note seealso sidebar "
    "tab-item tab-set table tip topic versionadded versionchanged warning"
)
_CODE_DIRECTIVE = re.compile(rf"{_CODE.pattern}|^(?:auto|csv|eval|graphviz|raw)|include$")
_SAYS_CODE = re.compile(r"""\stranslate=["']no|\A\{[^\n]*?\s(?:code)?lang(?:uage)?=""")
_FIRST_LINE = re.compile(r"\s*+(.{0,500})")
_MARKDOWN = re.compile(r"^(?:```|~~~|\{[{%]|<).*|`[^`]*+`|\]\([^()]*+\)|\{\{[^{}]*+\}\}")
_SIGNS_OF_CODE = re.compile(r"[={}\\$]|\w\(|\w_\w|;$|->|\s--?\w|\s\.")

TITLES = names(
    "alt alt-text aria-label caption description header heading label linktitle placeholder "
    "subtitle summary text title tooltip"
)
_QUOTED = re.compile(
    r"""(?:(?<![\w:@.-])(?P<name>[\w-]++)=)?(?<![\w\\])(?P<quote>["'])"""
    r"(?P<value>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)"
)
_IDENTIFIER = re.compile(r"(?=.*[_./:#\\]\w)[!-~]++")  # such as src/app.js
_TWINS = list(zip("\"'`<>{}\\\n\r", "”’’‹›()/  ", strict=True))

_INDENTS = r"""!!!|\?\?\?|===[!+]{0,2} ++\""""
INDENTS_ITS_TEXT = re.compile(_INDENTS)
MARKER = re.compile(
    "|".join(
        [
            r":::+\{.*+(?:\n *+:[\w-]++:.*+)++",  # with options on the next lines
            r"\([^\s()]++\)= *+$|% .*+",  # MyST's label, and its comment
            r"::[a-z].*+\n *+---\n(?: *+(?!---|::).++\n)*+ *+---",
            between(r"-{1,9}8<-++\n", r"-{1,9}8<-++"),  # names of files to include
            rf"(?:([:/+<%^;&@])\1\1|{_INDENTS}|::[a-z]|::$|@@\w|-++8<-|[@!](?:include|import) "
            r"|\[!\w|\*\[[^\[\]\n]++\]:|\[TOC\] *+$).*+",
        ]
    ),
    re.MULTILINE,
)
_MARKED_TITLE = re.compile(
    r"""[!?=]{3}[^"]*+"(.+)"\Z"""
    r"|::++ ?[\w-]++\[(.+)\](?=\{|\Z)"
    r"|///++ *+(?!html)[\w-]++ *+\| *+(.+)"
)
# These words may also be options, as in ":::grid cols=2".
_BARE_TITLE = re.compile(
    r"(?:(?::::++|!!!|```++) *+\{?[\w-]++\}?|\[![\w-]++\][+-]?|\*\[[^\]]++\]:) ++"
    r"((?:(?! ?\{[^{}]*+\}\Z| ?:::).)++)"
)


class Name(NamedTuple):
    name: str
    step: int  # 1 if its tag may open a pair, -1 if it closes one, and else 0


def name_of(tag: str) -> Name:
    if not (found := _NAME.match(tag)):
        return Name("", 0)
    closes = found["end"] or found["slash"]
    return Name(found["name"], -1 if closes else 0 if _IS_EMPTY.search(tag) else 1)


def is_html(tag: str) -> bool:
    return not _NOT_HTML.match(tag)


class Pairs:
    """The tags of a text that have a closing one."""

    def __init__(self, text: str) -> None:
        self.names = set[str]()
        self._text, self._closers = text, dict[int, int]()
        opened = defaultdict[str, list[int]](list)
        for found in _NAME.finditer(text):
            if not (found["end"] or found["slash"]):
                opened[found["name"]].append(found.start())
            elif opened[found["name"]]:
                self._closers[opened[found["name"]].pop()] = found.start()
                self.names.add(found["name"])

    def end_of(self, tag: re.Match[str]) -> int:
        """Where the pair ends that a tag opens, or 0 if it opens none."""
        closer = self._closers.get(tag.start(), 0)
        found = TAG.match(self._text, closer) if closer >= tag.end() else None
        return found.end() if found else 0


def holds_code(tag: str) -> bool:
    """Whether an opening tag says so, as {% highlight ruby %} and <CodeBlock> do."""
    return bool(_CODE.search(name_of(tag).name) or _SAYS_CODE.search(tag))


def directive_holds_code(fence: str, name: str) -> bool:
    """If its name doesn't tell, backticks stand around code, and colons around text."""
    return name not in _TEXT_DIRECTIVES and (fence[0] == "`" or bool(_CODE_DIRECTIVE.search(name)))


def may_hold_code(tag: re.Match[str]) -> bool:
    """A site defines its own shortcodes, so only their content shows what they are for."""
    if tag[0].startswith("<") or name_of(tag[0]).name in _TEXT:
        return False
    return not reads_as_text(next(_FIRST_LINE.finditer(tag.string, tag.end()))[1])


def reads_as_text(line: str) -> bool:
    """Two of three are enough: no small letter at the start, no sign of code, a stop at the end."""
    line = _MARKDOWN.sub("A", line).strip()
    starts_small, has_signs = re.match("[a-z]", line), _SIGNS_OF_CODE.search(line)
    return (not starts_small) + (not has_signs) + ends_a_sentence(line) >= 2


def is_identifier(title: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(title))


def with_titles(tag: str, line: int, job: Job) -> str:
    """With its titles translated. Any other string that may be text is reported."""
    edits, counted = [], 0
    for found in _QUOTED.finditer(tag):
        line, counted = line + tag.count("\n", counted, found.start()), found.start()
        old, name = found["value"], (found["name"] or "").lower()
        if name in TITLES and not is_identifier(old) and "\\" not in old:
            edits.append((*found.span("value"), _harmless(translate_message(old, line, job), old)))
        elif " " in old and old[0].isalpha() and reads_as_text(old):
            job.left.add(line)
    return edited(tag, edits)


def _harmless(title: str, source: str) -> str:
    """No escape works in every tool. So the signs that a source lacks become similar ones."""
    if '"' not in source:
        title = re.sub(r'(?<!\S)"', "“", title)
    return title.translate({ord(sign): twin for sign, twin in _TWINS if sign not in source})


def title_in(marker: str) -> tuple[int, int] | None:
    """Where the title stands in a marker's line."""
    if (found := _MARKED_TITLE.match(marker)) or (
        (found := _BARE_TITLE.match(marker)) and reads_as_text(found[1])
    ):
        start, end = found.span(found.lastindex or 0)
        return None if is_identifier(marker[start:end]) else (start, end)
    return None
