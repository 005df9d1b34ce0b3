"""Markdown: CommonMark with tables, footnotes, formulas, and what site generators add."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from markdown_it.token import Token

from mtrain.copying.placeholders import has_unnamed
from mtrain.documents.html import TEMPLATE_TAG, HtmlReader
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Block, Job, lines_of, newline_of
from mtrain.documents.markdown_parser import MAX_DEPTH, MarkdownParser

# A task's box or an alert's kind at the start, and a heading's id at the end
_NOT_TEXT = re.compile(r"\A(?:\[[ xX]\]|\[!\w+\])(?:\s+|\Z)|\s\{:? ?[#.][^{}]*\}\Z")
_ANCHOR = re.compile(r"(?<=[^\s\[])\s?\[\[[^\s\[\]]+\]\]\Z")  # a heading's id in AsciiDoc's style
# In [text]({{ site.url }}/page), the spaces are hidden from the parser, or it would see no link.
_TEMPLATE_ADDRESS = re.compile(rf"\](?:\(|: )(?:[^\s()\]{{<]*+(?:{TEMPLATE_TAG}))++")
_HIDDEN_SPACE = "\ufdd0"  # Unicode reserves it for a program's own use
_ALWAYS_ESCAPED = re.compile(r"\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)")
_MAY_BE_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]|(?<=\d)[.)](?= |$)|!$"
)
_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    job.check_lines(text)
    text = _TEMPLATE_ADDRESS.sub(lambda x: x[0][:3] + x[0][3:].replace(" ", _HIDDEN_SPACE), text)
    return (bom + _Rewriter(text, job).rewritten().replace(_HIDDEN_SPACE, " ")).encode()


class _Rewriter:
    def __init__(self, text: str, job: Job) -> None:
        self._text, self._job, self._html = text, job, HtmlReader(job)
        self._lines, self._newline = lines_of(text), newline_of(text)
        self._starts = list(accumulate(map(len, self._lines), initial=0))
        self._parser = MarkdownParser(job)

    def rewritten(self) -> str:
        parts, done, cell_end = [], 0, 0
        for parent, token in pairwise([Token("", "", 0), *self._parser.blocks(self._lines)]):
            self._job.checkpoint()
            if not token.map or parent.type == "admonition_title_open":
                continue
            if token.type not in ("inline", "html_block", "front_matter"):
                continue
            first, is_cell = (
                token.map[0] + (token.type == "front_matter"),
                parent.tag in ("td", "th"),
            )
            old = (
                _NOT_TEXT.sub("", token.content) if token.type == "inline" else token.content
            ).strip()
            if parent.type == "heading_open":
                old = _ANCHOR.sub("", old)
            self._job.block = Block("li" if parent.tag == "p" and parent.level else parent.tag)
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
        tokens = self._parser.inline(source, line)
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
        found = self._parser.trial("# " * is_one_line + text)
        is_one_block = len(found) == 3 and found[1].content == text
        is_same_block = is_one_block and found[0].tag == ("h1" if is_one_line else "p")
        return is_same_block and _shape(found[1].children or []) == _shape(wanted)

    def _pieces(self, tokens: Sequence[Token], line: int, depth: int = 0) -> Iterator[Piece]:
        titles = []
        for token in tokens:
            if depth > MAX_DEPTH:
                raise self._job.too_deep(line, MAX_DEPTH)
            depth += token.nesting
            raw = token.meta.get("raw", "")
            if token.type == "html_inline":
                yield from self._html.pieces(token.content, line)
            elif token.type in ("text", "text_special", "softbreak"):
                text = " " if token.type == "softbreak" else token.content.replace("\n", " ")
                yield (
                    Code(CodeKind.VALUE, _escape(text), shown=text)
                    if self._html.is_hidden
                    else InlineText(text, None, line)
                )
            elif token.type == "hardbreak":
                yield Code(CodeKind.BREAK, "  \n")
            elif token.type == "link_open":
                titles.append(str(token.attrs.get("title", "")))
                yield Code(CodeKind.OPEN, "[")
            elif token.type == "link_close":
                yield Code(CodeKind.CLOSE, self._with_title(raw, titles.pop(), line))
            elif token.type == "image":
                inside = self._pieces(token.children or [], line, depth + 1)
                alt = translate_inline(inside, self._job.text)
                tail = self._with_title(raw, str(token.attrs.get("title", "")), line)
                yield Code(CodeKind.VALUE, f"![{spell(alt, _escape)}{tail}")
            elif token.tag in _HTML_NAMES:
                kind, slash = (CodeKind.OPEN, "") if token.nesting > 0 else (CodeKind.CLOSE, "/")
                yield Code(kind, token.markup, style=f"<{slash}{_HTML_NAMES[token.tag]}>")
            elif token.type == "footnote_ref":
                yield Code(CodeKind.MARK, f"[^{token.meta['label']}]", name=token.meta["label"])
            elif token.type == "math_inline":
                raw = token.markup + token.content + token.markup
                yield Code(CodeKind.VALUE, raw, shown=raw)
            else:  # code, a template's tag, or an address in angle brackets
                shown, is_template = token.content or raw.strip("<>"), re.match(TEMPLATE_TAG, raw)
                keeps_order = bool(is_template) and has_unnamed(raw)
                yield Code(CodeKind.VALUE, raw, shown=shown, keeps_order=keeps_order)
            line += token.type.endswith("break") + (raw or token.content).count("\n")

    def _with_title(self, tail: str, title: str, line: int) -> str:
        """`tail` is what follows a link's text, as in `](page.html "A title")`."""
        found = re.search(r"""\s(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')\s*\)$""", tail)
        if not (title and found) or (new := self._job.text(title, line)) == title:
            return tail
        escaped = re.sub(r'["\\&]', r"\\\g<0>", " ".join(new.split()))
        return f'{tail[: found.start()]} "{escaped}")'


def _escape(text: str) -> str:
    return _MAY_BE_MARKUP.sub(r"\\\g<0>", text)


def _shape(tokens: Sequence[Token]) -> list[str]:
    """Without the order, which a translation may change."""
    return sorted(each.type for each in tokens if each.type not in ("text", "softbreak"))
