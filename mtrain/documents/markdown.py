"""Markdown: CommonMark with tables, footnotes, formulas, and what site generators add."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from mtrain.documents.html import TEMPLATE_TAG, HtmlReader
from mtrain.documents.inline import Code, Kind, Piece, Text, spell, translate_inline
from mtrain.documents.job import Job, lines_of, newline_of

MAX_DEPTH = 100  # a list in a list counts as two

InlineRule = Callable[[StateInline, bool], bool]

# A task's box or an alert's kind at the start, and a heading's id at the end
_NOT_TEXT = re.compile(r"\A(?:\[[ xX]\]|\[!\w+\])(?:\s+|\Z)|\s\{:? ?[#.][^{}]*\}\Z")
_KEPT_LINES = re.compile(
    r"""(?: \A\+\+\+\n (?s:.*?) \n\+\+\+  # front matter in TOML
          | :::.*                         # the start or end of a box
          | \{(?:\{[<%]|[%:]) [^{}\n]* \}+  # {{< shortcode >}}, {% tag %} or {: .class }
          | \[TOC\] | \[\[_TOC_\]\]
        ) [ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_KEPT_WORD = re.compile(rf"{TEMPLATE_TAG}|(?<![\w:]):[a-z][a-z\d_+-]*:(?![\w:])")  # or :smile:
# In [text]({{ site.url }}/page), the spaces are hidden from the parser, or it would see no link.
_TEMPLATE_ADDRESS = re.compile(rf"\](?:\(|: )(?:[^\s()\]{{<]*+(?:{TEMPLATE_TAG}))+")
_HIDDEN_SPACE = "\ufdd0"  # Unicode reserves it for a program's own use
_ALWAYS_ESCAPED = re.compile(r"\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)")
_MAY_BE_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]|(?<=\d)[.)](?= |$)|!$"
)
_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    text = _TEMPLATE_ADDRESS.sub(lambda x: x[0][:3] + x[0][3:].replace(" ", _HIDDEN_SPACE), text)
    return (bom + _Rewriter(text, job).rewritten().replace(_HIDDEN_SPACE, " ")).encode()


class _Rewriter:
    def __init__(self, text: str, job: Job) -> None:
        self._text, self._job, self._html = text, job, HtmlReader(job)
        self._lines, self._newline = lines_of(text), newline_of(text)
        self._starts = list(accumulate(map(len, self._lines), initial=0))
        self._env: dict[str, Any] = {"references": {}, "job": job}

    def rewritten(self) -> str:
        parts, done, cell_end = [], 0, 0
        for parent, token in pairwise([Token("", "", 0), *_parser().parse(self._text, self._env)]):
            self._job.checkpoint()
            if not token.map or parent.type == "admonition_title_open":
                continue
            if token.level >= MAX_DEPTH - 1:  # the parser has left out what is deeper
                raise self._job.too_deep(token.map[0] + 1, MAX_DEPTH)
            if token.type not in ("inline", "html_block", "front_matter"):
                continue
            first, is_cell = (
                token.map[0] + (token.type == "front_matter"),
                parent.tag in ("td", "th"),
            )
            old = (
                _NOT_TEXT.sub("", token.content) if token.type == "inline" else token.content
            ).strip()
            first += token.content[: token.content.find(old)].count("\n")
            if not old:
                continue
            new = self._translate(token, old, first + 1, is_cell or parent.markup.startswith("#"))
            if is_cell:
                old, new = old.replace("|", r"\|"), new.replace("|", r"\|")
                start = self._text.index(old, max(cell_end, self._starts[first]))
                end = cell_end = start + len(old)
            else:
                start, end, indent = self._place_of(old.split("\n"), first)
                new = new if new == old else new.replace("\n", self._newline + indent)
            if new != old:
                parts += [self._text[done:start], new]
                done = end
        return "".join([*parts, self._text[done:]])

    def _place_of(self, lines: list[str], first: int) -> tuple[int, int, str]:
        """Where a block's content starts and ends, and what stands before its further lines."""
        last, second = first + len(lines) - 1, "".join(self._lines[first + 1 : first + 2]).rstrip()
        start = self._starts[first] + self._lines[first].rindex(lines[0].strip())
        end = (
            self._starts[last]
            + self._lines[last].rindex(lines[-1].strip())
            + len(lines[-1].strip())
        )
        return start, end, second[: max(0, len(second) - len("".join(lines[1:2]).rstrip()))]

    def _translate(self, token: Token, source: str, line: int, is_one_line: bool) -> str:
        if token.type == "front_matter":
            pattern = r"""(?m)^(lang(?:uage)?: *["']?)[\w-]+"""
            return re.sub(pattern, rf"\g<1>{self._job.languages.target}", source)
        if token.type == "html_block":
            return self._html.translate(source, line)
        first = len(self._job.results)
        tokens = _parser().parseInline(source, self._env)[0].children or []
        with self._html.paragraph():
            pieces = translate_inline(self._pieces(tokens, line), self._job.text)
        if not self._job.has_changed_since(first):
            return source
        # Escapes make a file hard to read, so they are used only if the text needs them.
        plain = spell(pieces, lambda text: _ALWAYS_ESCAPED.sub(r"\\\g<0>", text)).strip()
        for text in [plain, spell(pieces, _escape).strip()]:
            if self._reads_as(tokens, text, is_one_line):
                return text
        # Between some letters and signs, as in Chinese, ** does not start or end bold text.
        as_html = [
            x._replace(raw=x.style) if isinstance(x, Code) and x.style else x for x in pieces
        ]
        return spell(as_html, _escape).strip()

    def _reads_as(self, wanted: list[Token], text: str, is_one_line: bool) -> bool:
        env = {"references": ChainMap({}, self._env["references"]), "job": self._job}
        found = _parser().parse("# " * is_one_line + text, env)
        is_one_block = len(found) == 3 and found[1].content == text
        is_same_block = is_one_block and found[0].tag == ("h1" if is_one_line else "p")
        return is_same_block and _shape(found[1].children or []) == _shape(wanted)

    def _pieces(self, tokens: Sequence[Token], line: int) -> Iterator[Piece]:
        titles = []
        for token in tokens:
            raw = token.meta.get("raw", "")
            if token.type == "html_inline":
                yield from self._html.pieces(token.content, line)
            elif token.type in ("text", "text_special", "softbreak"):
                text = " " if token.type == "softbreak" else token.content.replace("\n", " ")
                yield (
                    Code(Kind.VALUE, _escape(text))
                    if self._html.is_hidden
                    else Text(text, None, line)
                )
            elif token.type == "hardbreak":
                yield Code(Kind.BREAK, "  \n")
            elif token.type == "link_open":
                titles.append(str(token.attrs.get("title", "")))
                yield Code(Kind.OPEN, "[")
            elif token.type == "link_close":
                yield Code(Kind.CLOSE, self._with_title(raw, titles.pop(), line))
            elif token.type == "image":
                alt = translate_inline(self._pieces(token.children or [], line), self._job.text)
                tail = self._with_title(raw, str(token.attrs.get("title", "")), line)
                yield Code(Kind.VALUE, f"![{spell(alt, _escape)}{tail}")
            elif token.tag in _HTML_NAMES:
                kind, slash = (Kind.OPEN, "") if token.nesting > 0 else (Kind.CLOSE, "/")
                yield Code(kind, token.markup, style=f"<{slash}{_HTML_NAMES[token.tag]}>")
            elif token.type == "footnote_ref":
                yield Code(Kind.MARK, f"[^{token.meta['label']}]")
            elif token.type == "math_inline":
                yield Code(Kind.VALUE, token.markup + token.content + token.markup)
            else:  # code, a template's tag, or an address in angle brackets
                yield Code(Kind.VALUE, raw)

    def _with_title(self, tail: str, title: str, line: int) -> str:
        """`tail` is what follows a link's text, as in `](page.html "A title")`."""
        found = re.search(r"""\s(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')\s*\)$""", tail)
        if not (title and found) or (new := self._job.text(title, line)) == title:
            return tail
        escaped = re.sub(r'["\\&]', r"\\\g<0>", " ".join(new.split()))
        return f'{tail[: found.start()]} "{escaped}")'


def _escape(text: str) -> str:
    return _MAY_BE_MARKUP.sub(r"\\\g<0>", text)


def _shape(tokens: Sequence[Token]) -> list[str]:
    return [each.type for each in tokens if each.type not in ("text", "softbreak")]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(admon_plugin).use(deflist_plugin)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("lheading", "kept", _kept_lines, {"alt": interrupts})
    parser.inline.ruler.after("text", "kept", _kept_word)
    parser.inline.ruler.at("backticks", _keeping_source(rules_inline.backtick))
    for name in ("autolink", "link", "image"):
        parser.inline.ruler.at(name, _keeping_source(getattr(rules_inline, name)))
    return parser


def _kept_lines(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    state.env["job"].checkpoint()
    found = _KEPT_LINES.match(state.src, state.bMarks[line] + state.tShift[line])
    if found and not silent:
        state.push("kept", "", 0)
        state.line = line + found[0].count("\n") + 1
    return bool(found)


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
