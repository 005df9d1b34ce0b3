"""markdown-it, with rules for what site generators add, and with limits."""

import re
from collections import ChainMap
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.html_re import HTML_TAG_RE
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from mtrain.documents.job import Job
from mtrain.documents.limits import MAX_ITEMS, MAX_TEXT_CHARACTERS, MAX_UNIT_TAGS
from mtrain.documents.site_tags import (
    INDENTS_ITS_TEXT,
    MARKER,
    TAG,
    Pairs,
    between,
    directive_holds_code,
    holds_code,
    is_html,
    may_hold_code,
    name_of,
)

MAX_DEPTH = 100  # a list in a list counts as two
MAX_READINGS = 20  # of a line, on average; real files need about two

InlineRule = Callable[[StateInline, bool], bool]

_WORDS = r"\\[(\[](?=[^\\=^_]*?[^\W\d_]{4})[^\\=^_]*+\\[)\]]"  # \[optional\] is no formula
_FORMULA = "|".join(
    [
        between(r"\$\$", r"\$\$"),
        f"(?!{_WORDS})" + between(r"\\\\?\(", r"\\\\?\)"),
        f"(?!{_WORDS})" + between(r"\\\\?\[", r"\\\\?\]"),
        *(
            between(rf"\\begin\{{{name}\*?\}}", rf"\\end\{{{name}\*?\}}")
            for name in ("align", "alignat", "eqnarray", "equation", "gather", "multline")
        ),
    ]
)
_FORMULA_LINES = re.compile(rf"(?:{_FORMULA}) *+(?:\(\S++|\{{.*+)?[ \t]*+$", re.MULTILINE)
# In MDX, JavaScript stands between the paragraphs. It ends at an empty line outside its brackets.
_SCRIPT = re.compile(
    rf"(?:import|export)[ {{](?:{TAG.pattern}|\(\n(?:[ \t].*+\n|\n)*+|.|\n(?=.))*+"
)
_SURELY_SCRIPT = re.compile(
    r"""import (?:[\w$*, ]{0,200}(?:\{[^{}]*+\}\s*+)?from )?["']"""
    r"|export (?:(?:const|let|var) [\w$]++ =|(?:default )?function \w*+\()"
)
_DIRECTIVE = re.compile(r"(```++|:::++)(?:\{([\w:-]++)\}[^`]*+|(mdx-code-block)\s*+)")
_OPTION = re.compile(r":[\w-]++:(?!\S)")
_COMMENT = re.compile(between("<!--", "-->"))
_HOLDS_MARKDOWN = re.compile(r"\smarkdown[\s=>]")
_SPACES = re.compile(r"[ \t]*+")
_SENTENCE_GOES_ON = re.compile(r"\n[ \t>]*+[a-z,.;)]")

_KEPT_WORD = re.compile(
    "|".join(
        [
            _FORMULA,
            r"\$ (?=[^$\n]*?[\\^_=])[^$\n]++(?<= )\$",  # with spaces, unlike "5 $ or 6 $"
            between("%% ", " %%"),  # a comment
            r"(?<![\w:]):[a-z][a-z\d_+-]*+:(?![\w:])",  # an emoji or an icon
            r"(?<![^\s(])@[a-z]++[-:/][\w:/-]*\w|\\@ref\([^\s()]++\)",  # references, as in @fig-map
            r'(?<![\w+])\+(?:\+(?:[\w-]++|"[^"]++"))++\+\+',  # keys, as in ++ctrl+s++
        ]
    )
)
# Wiki links, citations, and links that the site resolves, as in [save][package.save]. Wikis differ
# on which side of [[a|b]] is the page, so both stay.
_OTHER_LINK = re.compile(
    r"!?\[\[[^\[\]\n]++\]\]|\[-?@[^\[\]]++\]|\[[^\[\]]++\]\[[^\s\[\]^]*+\](?![(\[])"
)
_HIGHLIGHT = re.compile(r"(?<![\w=^])(==|\^\^)(?=[^\s=^])|(?<=[^\s=^])(==|\^\^)(?![\w=^])")
_SIGNS = "\n\\`*_~[]<&${:"  # each can start a token inside a paragraph
_PICTURE = re.compile(r"base64,[\w+/=]+")


class Tag(NamedTuple):
    """One of those that fill a line."""

    raw: str
    end: int
    is_whole: bool  # it is a comment, or a pair with the code that it holds
    is_doubtful: bool = False  # that code may be text


class MarkdownParser:
    """For one file, whose link definitions it remembers."""

    def __init__(self, job: Job, is_mdx: bool) -> None:
        self._job, self._parser = job, _parser(is_mdx)
        self._env: dict[str, Any] = {"job": job, "pairs": cache(Pairs), "is_mdx": is_mdx}

    def blocks(self, lines: list[str]) -> list[Token]:
        """The tokens of the file, without those inside its paragraphs."""
        for number, line in enumerate(lines, 1):
            self._check_length(line, number)
        text, tokens = re.sub(r"\r\n?", "\n", "".join(lines)), _Tokens(self._job)
        self._env |= {"references": {}, "paired": self._env["pairs"](text).names}
        # At each quote, the parser reads on to the next empty line, which may be far away.
        readings = iter(range(100_000 + MAX_READINGS * len(lines)))
        self._parser.block.parse(text, self._parser, self._env | {"readings": readings}, tokens)
        # Docusaurus reads .md as MDX too, which only the content shows.
        if not self._env["is_mdx"] and any(each.meta.get("is_mdx") for each in tokens):
            self._parser, self._env["is_mdx"] = _parser(True), True
            return self.blocks(lines)
        return tokens

    def inline(self, text: str, line: int) -> list[Token]:
        self._check_length(text, line)
        if len(text) > MAX_UNIT_TAGS and sum(map(text.count, _SIGNS)) > MAX_UNIT_TAGS:
            raise self._job.too_large(line, MAX_UNIT_TAGS, "signs of markup in one paragraph")
        return self._parser.parseInline(text, self._env)[0].children or []

    def trial(self, text: str) -> list[Token]:
        """All tokens that a text would have in this file."""
        references = ChainMap({}, self._env["references"])
        return self._parser.parse(text, self._env | {"references": references})

    def _check_length(self, text: str, line: int) -> None:
        if len(text) > MAX_TEXT_CHARACTERS:
            self._job.check_length(_PICTURE.sub("", text), line)


class _Tokens(list[Token]):
    """It is the list that checks the limits, because one rule can make any number of tokens."""

    def __init__(self, job: Job) -> None:
        self._job, self._line = job, 0

    def append(self, token: Token) -> None:
        self._job.checkpoint()
        if len(self) >= MAX_ITEMS:
            raise self._job.too_large(self._line + 1, MAX_ITEMS, "tokens of blocks in one file")
        self._line = self[-1].map[0] if self and self[-1].map else self._line
        super().append(token)


@cache
def _parser(is_mdx: bool) -> MarkdownIt:
    # The parser leaves out what is too deep for it, so our own limit must come first.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 3})
    parser.enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False).use(deflist_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.disable(["math_block", "code", "html_block"] if is_mdx else "math_block")
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("blockquote", "site", _site_lines, {"alt": interrupts})
    parser.block.ruler.before("fence", "directive", _directive)
    if is_mdx:
        parser.block.ruler.after("site", "indented", _indented)
    parser.block.ruler.before(parser.block.ruler.get_all_rules()[0], "limits", _check_block)
    parser.inline.ruler.after("text", "kept", partial(_as_token, "kept", _KEPT_WORD))
    parser.inline.ruler.after("kept", "highlight", partial(_as_token, "highlight", _HIGHLIGHT))
    parser.inline.ruler.after("image", "other_link", partial(_as_token, "kept", _OTHER_LINK))
    parser.inline.ruler.after("autolink", "tag", _tag)
    parser.inline.ruler.at("backticks", _keeping_source(rules_inline.backtick))
    for name in ("autolink", "link", "image"):
        parser.inline.ruler.at(name, _keeping_source(getattr(rules_inline, name)))
    return parser


def _check_block(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    if state.level > MAX_DEPTH and isinstance(state.tokens, _Tokens):
        raise state.env["job"].too_deep(line + 1, MAX_DEPTH)
    return False


def _site_lines(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Lines of code. Other rules also ask this one about each line that they read."""
    state.env["job"].checkpoint()
    if "readings" in state.env and next(state.env["readings"], None) is None:
        reason = "too many quotes follow each other. Put an empty line after each"
        raise state.env["job"].malformed(state.line + 1, reason)
    start, limit = state.bMarks[line] + state.tShift[line], state.eMarks[end - 1]
    may_be_script = not silent and state.src[start - 1 : start] in ("", "\n")
    meta: dict[str, Any] = {}
    if found := MARKER.match(state.src, start, limit):
        kind, stop = "marker", found.end()
    elif found := _FORMULA_LINES.match(state.src, start, limit):
        kind, stop = "kept", found.end()
    elif (
        may_be_script
        and (state.env["is_mdx"] or _SURELY_SCRIPT.match(state.src, start))
        and (found := _SCRIPT.match(state.src, start, limit))
    ):
        kind, stop, meta = "kept", found.end(), {"is_mdx": True}
    elif tags := _tags_from(state, start, limit):
        kind, stop = "tags", tags[-1].end
        meta = {"tags": tags, "is_mdx": any(_is_component(x.raw, state) for x in tags)}
    else:
        return False
    if not silent:
        token = state.push(kind, "", 0)
        token.content, token.meta = state.src[start:stop], meta
        state.line = line + token.content.rstrip().count("\n") + 1
        token.map = [line, state.line]
        if INDENTS_ITS_TEXT.match(token.content):
            indent = state.sCount[line] + 4  # such lines are Markdown here, and no block of code
            outside = (n for n in range(state.line, end) if not _is_inside(state, n, indent))
            _read_box(state, indent, next(outside, end))
    return True


def _directive(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """A fence with a name that tells what it holds, such as ```{note} or :::{math}."""

    def text_of(n: int) -> str:
        return state.src[state.bMarks[n] + state.tShift[n] : state.eMarks[n]]

    if not (found := _DIRECTIVE.fullmatch(text_of(line))):
        return False
    fence, is_code = found[1], directive_holds_code(found[1], found[2] or found[3])
    if is_code == (fence[0] == "`"):
        return False  # as any other such fence
    closer, last = re.compile(rf"{fence}+\s*"), line + 1
    while last < end and _is_inside(state, last, state.blkIndent):
        if closer.fullmatch(text_of(last)):
            break
        last += 1
    if not is_code:
        state.line = line + 1 + _count_options([text_of(n) for n in range(line + 1, last)])
        token = state.push("marker", "", 0)
        token.content = state.src[state.bMarks[line] : state.eMarks[state.line - 1]]
        token.map, token.meta = [line, state.line], {"is_mdx": bool(found[3])}
        _read_box(state, state.blkIndent, last)
    state.line = last + (last < end and _is_inside(state, last, state.blkIndent))
    return True


def _count_options(lines: list[str]) -> int:
    """A directive starts with lines such as `:class: tip`, or with YAML between two `---`."""
    if lines[:1] == ["---"] and "---" in lines[1:]:
        return lines.index("---", 1) + 1
    return next((n for n, line in enumerate(lines) if not _OPTION.match(line)), len(lines))


def _tags_from(state: StateBlock, place: int, limit: int) -> list[Tag]:
    """The tags that fill the rest of a line. A pair that holds code counts as one."""
    text, pairs, tags = state.src, state.env["pairs"](state.src), list[Tag]()
    while found := TAG.match(text, place, limit) or _COMMENT.match(text, place, limit):
        end, is_code = pairs.end_of(found), holds_code(found[0])
        if end and (is_code or may_hold_code(found)):
            tags.append(Tag(text[place:end], end, is_whole=True, is_doubtful=not is_code))
        else:
            tags.append(Tag(found[0], found.end(), is_whole=found.re is _COMMENT))
        place = next(_SPACES.finditer(text, tags[-1].end)).end()
    if not tags or text[place : place + 1] not in ("", "\n"):
        return tags if any(x.is_whole and "\n" in x.raw for x in tags[-1:]) else []
    first = tags[0].raw
    if not state.env["is_mdx"] and is_html(first) and not _HOLDS_MARKDOWN.search(first):
        return []  # a block of HTML
    if name_of(first).step < 0 and holds_code(first):
        return []  # its pair has started inside a paragraph
    is_value = first.startswith("{{") and name_of(first).name not in pairs.names
    return [] if is_value and _SENTENCE_GOES_ON.match(text, place) else tags


def _is_component(tag: str, state: StateBlock) -> bool:
    return tag.startswith("<") and not is_html(tag) and name_of(tag).name in state.env["paired"]


def _is_inside(state: StateBlock, line: int, indent: int) -> bool:
    return state.isEmpty(line) or state.sCount[line] >= indent


def _read_box(state: StateBlock, indent: int, end: int) -> None:
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, end
    state.push("box_open", "div", 1)
    state.md.block.tokenize(state, state.line, state.lineMax)
    state.push("box_close", "div", -1)
    state.blkIndent, state.lineMax = outer


def _indented(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """In MDX an indent means nothing, so each block is read from where it starts."""
    if (outer := state.blkIndent) >= state.sCount[line]:
        return False
    state.blkIndent = state.sCount[line]
    is_read = any(rule(state, line, end, False) for rule in state.md.block.ruler.getRules(""))
    state.blkIndent = outer
    return is_read


def _as_token(kind: str, pattern: re.Pattern[str], state: StateInline, silent: bool) -> bool:
    state.env["job"].checkpoint()
    if not (found := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push(kind, "", 0).meta.update(raw=found[0], opens=found.lastindex == 1)
    state.pos = found.end()
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    found = TAG.match(state.src, state.pos, state.posMax)
    if not found or (is_html(found[0]) and HTML_TAG_RE.match(found[0]) and "={" not in found[0]):
        return False
    end = state.env["pairs"](state.src).end_of(found) if holds_code(found[0]) else 0
    is_whole = 0 < end <= state.posMax
    state.pos = end if is_whole else found.end()
    if not silent:
        token = state.push("kept" if is_whole else "tag", "", 0)
        token.meta["raw"] = state.src[found.start() : state.pos]
        token.meta["is_paired"] = name_of(found[0]).name in state.env["paired"]
    return True


def _keeping_source(rule: InlineRule) -> InlineRule:
    """Make a rule note how its token was spelt. For a link, that is what follows its text."""

    def keeping(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if len(state.tokens) > count:
            raw = state.src[start : state.pos]
            if rule is rules_inline.autolink:
                state.tokens[-3].type = state.tokens[-2].type = state.tokens[-1].type = "address"
            elif rule is not rules_inline.backtick:
                bracket = state.src.index("[", start)
                end = parseLinkLabel(state, bracket)
                raw = state.src[end : state.pos]
                if raw in ("]", "][]"):  # its text is also the name of its address
                    raw = f"]{state.src[bracket : end + 1]}"
            state.tokens[-1].meta["raw"] = raw
        return True

    return keeping
