"""markdown-it, with rules for what site generators add, and with limits."""

import re
from collections import ChainMap
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from mtrain.documents.html import TEMPLATE_TAG
from mtrain.documents.job import Job
from mtrain.documents.limits import MAX_ITEMS, MAX_TEXT_CHARACTERS, MAX_UNIT_TAGS
from mtrain.files import format_suffix

MAX_DEPTH = 100  # a list in a list counts as two
MAX_READINGS = 20  # of a line, on average; real files need about two
MAX_MDX_CHARACTERS = 20_000  # of one tag with its attributes

BlockRule = Callable[[StateBlock, int, int, bool], bool]
InlineRule = Callable[[StateInline, bool], bool]

_KEPT_LINES = re.compile(
    r"""(?: \A\+\+\+\n (?s:.*?) \n\+\+\+  # front matter in TOML
          | :::.*                         # the start or end of a box
          | \{(?:\{[<%]|[%:]) [^{}\n]* \}+  # {{< shortcode >}}, {% tag %} or {: .class }
          | \[TOC\] | \[\[_TOC_\]\]
        ) [ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_STRING = r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `[^`]*+` """
# In MDX, lines of JavaScript stand between the paragraphs.
_MDX_LINES = regex.compile(
    rf"""(?: (?:import|export)\ .*+ (?:\n.++)*+
          | (?: [ \t]*+ (?: (?&braces) | </?[A-Z][\w.]*+ (?:{_STRING}|(?&braces)|[^<>{{}}])*+ > ))++
        ) [ \t]*+ $
        (?(DEFINE) (?<braces> \{{ (?:{_STRING}|(?&braces)|[^{{}}])*+ \}} ))""",
    regex.VERBOSE | regex.MULTILINE,
)
_KEPT_WORD = re.compile(rf"{TEMPLATE_TAG}|(?<![\w:]):[a-z][a-z\d_+-]*:(?![\w:])")  # or :smile:
_SIGNS = "\n\\`*_~[]<&${:"  # each can start a token inside a paragraph
_PICTURE = re.compile(r"base64,[\w+/=]+")


class MarkdownParser:
    """For one file, whose link definitions it remembers."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._env: dict[str, Any] = {"references": {}, "job": job}
        self._parser = _parser(is_mdx=format_suffix(Path(job.name)) == ".mdx")

    def blocks(self, lines: list[str]) -> list[Token]:
        """The tokens of the file, without those inside its paragraphs."""
        for number, line in enumerate(lines, 1):
            self._check_length(line, number)
        text, tokens = re.sub(r"\r\n?", "\n", "".join(lines)), _Tokens(self._job)
        # At each quote, the parser reads on to the next empty line, which may be far away.
        self._env["readings"] = iter(range(100_000 + MAX_READINGS * len(lines)))
        self._parser.block.parse(text, self._parser, self._env, tokens)
        return tokens

    def inline(self, text: str, line: int) -> list[Token]:
        self._check_length(text, line)
        if len(text) > MAX_UNIT_TAGS and sum(map(text.count, _SIGNS)) > MAX_UNIT_TAGS:
            raise self._job.too_large(line, MAX_UNIT_TAGS, "signs of markup in one paragraph")
        return self._parser.parseInline(text, self._env)[0].children or []

    def trial(self, text: str) -> list[Token]:
        """All tokens that a text would have in this file."""
        references = ChainMap({}, self._env["references"])
        return self._parser.parse(text, {"references": references, "job": self._job})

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
    parser.use(front_matter_plugin).use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(admon_plugin).use(deflist_plugin)
    formula = math_block_dollar(allow_blank_lines=True)
    parser.block.ruler.at("math_block", _searching_once(formula))
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("lheading", "kept", _kept_lines, {"alt": interrupts})
    if is_mdx:
        parser.disable("code")  # an indent means nothing there
        parser.block.ruler.before("html_block", "mdx", _mdx_lines, {"alt": interrupts})
    parser.block.ruler.before(parser.block.ruler.get_all_rules()[0], "limits", _check_block)
    parser.inline.ruler.after("text", "kept", _kept_word)
    parser.inline.ruler.at("backticks", _keeping_source(rules_inline.backtick))
    for name in ("autolink", "link", "image"):
        parser.inline.ruler.at(name, _keeping_source(getattr(rules_inline, name)))
    return parser


def _check_block(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    if state.level > MAX_DEPTH and isinstance(state.tokens, _Tokens):
        raise state.env["job"].too_deep(line + 1, MAX_DEPTH)
    return False


def _kept_lines(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Other rules also ask this one about each line that they read."""
    state.env["job"].checkpoint()
    if "readings" in state.env and next(state.env["readings"], None) is None:
        reason = "too many quotes follow each other. Put an empty line after each"
        raise state.env["job"].malformed(state.line + 1, reason)
    found = _KEPT_LINES.match(state.src, state.bMarks[line] + state.tShift[line])
    return bool(found and _keep(found[0], state, line, silent))


def _mdx_lines(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    if silent and state.src.startswith(("import", "export"), start):  # a word in a paragraph
        return False
    found = _MDX_LINES.match(state.src, start, start + MAX_MDX_CHARACTERS)
    return bool(found and _keep(found[0], state, line, silent))


def _keep(text: str, state: StateBlock, line: int, silent: bool) -> bool:
    if not silent:
        state.push("kept", "", 0)
        state.line = line + text.count("\n") + 1
    return True


def _searching_once(formula: BlockRule) -> BlockRule:
    """If one `$$` has no end, the next ones need not search the rest of the file again."""

    def searching(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        if end <= state.env.get("searched", 0):
            return formula(state, line, line + 1, silent)
        if formula(state, line, end, silent):
            return True
        text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        if text.startswith("$$") and "$$" not in text[2:]:
            state.env["searched"] = end
        return False

    return searching


def _kept_word(state: StateInline, silent: bool) -> bool:
    state.env["job"].checkpoint()
    if not (found := _KEPT_WORD.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("kept", "", 0).meta["raw"] = found[0]
    state.pos = found.end()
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
