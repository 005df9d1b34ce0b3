"""Markdown: CommonMark with tables, footnotes, front matter and formulas."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from mtrain.documents.html import HtmlReader
from mtrain.documents.inline import Code, Kind, Piece, Text, spell, translate_inline
from mtrain.documents.job import Job, lines_of, newline_of

MAX_DEPTH = 100  # a list in a list counts as two

InlineRule = Callable[[StateInline, bool], bool]

# A task's box or an alert's kind at the start, and a heading's id at the end
_NOT_TEXT = re.compile(r"\A(?:\[[ xX]\]|\[!\w+\])\s+|\s\{#[\w-]+\}\Z")
_ALWAYS_ESCAPED = re.compile(r"\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)")
_MAY_BE_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]|(?<=\d)[.)](?= |$)|!$"
)
_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    return (bom + _Rewriter(text, job).rewritten()).encode()


class _Rewriter:
    def __init__(self, text: str, job: Job) -> None:
        self._text, self._job, self._html = text, job, HtmlReader(job)
        self._lines, self._newline = lines_of(text), newline_of(text)
        self._starts = list(accumulate(map(len, self._lines), initial=0))
        self._env: dict[str, Any] = {"references": {}}

    def rewritten(self) -> str:
        parts, done, cell_end = [], 0, 0
        for parent, token in pairwise([Token("", "", 0), *_parser().parse(self._text, self._env)]):
            if not token.map:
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
        pieces = translate_inline(self._pieces(tokens, line), self._job.text)
        self._html.end_paragraph()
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
        env = {"references": ChainMap({}, self._env["references"])}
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
            else:  # code, or an address in angle brackets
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
    parser.inline.ruler.at("backticks", _keeping_source(rules_inline.backtick))
    for name in ("autolink", "link", "image"):
        parser.inline.ruler.at(name, _keeping_source(getattr(rules_inline, name)))
    return parser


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
