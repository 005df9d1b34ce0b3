"""Markdown and MDX: CommonMark with tables, footnotes, formulas, and what sites add."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

from markdown_it.token import Token

from mtrain.copying.placeholders import has_unnamed
from mtrain.documents import front_matter, heading_ids
from mtrain.documents.edits import Edit, edited
from mtrain.documents.html import TEMPLATE_TAG, HtmlReader
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Block, Job, lines_of, newline_of
from mtrain.documents.markdown_parser import MAX_DEPTH, MarkdownParser
from mtrain.documents.site_tags import is_html, name_of, title_in, with_titles
from mtrain.files import format_suffix

# A task's box at the start, and a block's attributes or id at the end
_NOT_TEXT = re.compile(r"\A\[[ xX]\](?:\s+|\Z)|\s(?:\{:? ?[#.][^{}]*\}|\^[\w-]+)\Z")
_ATTRIBUTES = re.compile(r"\{(?::| ?[#.]| ?[\w-]++=)")  # of the link or the emphasis before them
_TWO_WORDS = re.compile(r"[^\W\d_] +[^\W\d_]")
_SENTENCE = re.compile(r"^ *+[^\W\d_][^\n=(){};#]*[^\W\d_][.!?。]$", re.MULTILINE)
# In [text]({{ site.url }}/page), the spaces are hidden from the parser, or it would see no link.
_TEMPLATE_ADDRESS = re.compile(rf"\](?:\(|: )(?:[^\s()\]{{<]*+(?:{TEMPLATE_TAG}))++")
_HIDDEN_SPACE = "\ufdd0"  # Unicode reserves it for a program's own use

_ALWAYS_ESCAPED = r"\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)|[{}]|<(?!\s)"
_MAY_BE_MARKUP = re.compile(
    r"[\\`*\[\]{}<>&~$#^]|(?<![^\W_])_|_(?![^\W_])|^[-+=:/!?%;@|]|(?<=\d)[.)](?= |$)|!$"
    r"|:(?=[a-z])|[+=](?=[+=])"
)
_ENTITIES = {"<": "&lt;", "&": "&amp;", '"': "&quot;"}
_STARTS_SCRIPT = re.compile(r"(?:import|export)\s")
_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}
_KINDS = {1: CodeKind.OPEN, -1: CodeKind.CLOSE, 0: CodeKind.VALUE}


def rewrite(content: bytes, job: Job, is_mdx: bool = False) -> bytes:
    bom, text = job.decode(content)
    job.check_lines(text)
    text = _TEMPLATE_ADDRESS.sub(lambda x: x[0][:3] + x[0][3:].replace(" ", _HIDDEN_SPACE), text)
    page = _Page(text, job, is_mdx or format_suffix(Path(job.name)) == ".mdx")
    return (bom + edited(text, page.edits()).replace(_HIDDEN_SPACE, " ")).encode()


rewrite_mdx = partial(rewrite, is_mdx=True)


class _Page:
    def __init__(self, text: str, job: Job, is_mdx: bool) -> None:
        self._text, self._job, self._html = text, job, HtmlReader(job)
        self._lines, self._newline = lines_of(text), newline_of(text)
        self._starts = list(accumulate(map(len, self._lines), initial=0))
        self._parser, self._ids = MarkdownParser(job, is_mdx), heading_ids.HeadingIds(text)
        self._cell_end, self._has_heading = 0, False

    def edits(self) -> Iterator[Edit]:
        skipped = 0
        if settings := front_matter.FRONT_MATTER.match(self._text):
            yield from front_matter.edits_of(settings, self._job)
            skipped = len(lines_of(settings[0]))
        tokens = self._parser.blocks(["\n"] * skipped + self._lines[skipped:])
        for before, token in pairwise([Token("", "", 0), *tokens]):
            self._job.checkpoint()
            if not token.map:
                continue
            if token.type in ("inline", "html_block", "marker", "tags"):
                yield from self._edit(token, before, token.map[0])
            elif (token.type, before.type) == ("code_block", "tags") or _may_be_box(token):
                self._job.left.add(token.map[0] + 1)

    def _edit(self, token: Token, parent: Token, first: int) -> Iterator[Edit]:
        old, is_cell = token.content.strip(), parent.type in ("td_open", "th_open")
        if token.type == "inline" and parent.type != "heading_open":
            old = _NOT_TEXT.sub("", token.content).strip()
        if not old:
            return
        first += token.content[: token.content.find(old)].count("\n")
        self._job.block = Block("li" if parent.tag == "p" and parent.level else parent.tag)
        if token.type == "html_block":
            new = self._html.translate(old, first + 1)
        elif token.type == "marker":
            new = self._marker(old, first + 1)
        elif token.type == "tags":
            new = self._tags(token, first + 1).strip()
        elif parent.type == "heading_open":
            new = self._heading(old, first + 1, parent)
        else:
            new = self._paragraph(old, first + 1, is_one_line=is_cell)
        if is_cell:
            old, new = old.replace("|", r"\|"), new.replace("|", r"\|")
            start = self._text.index(old, max(self._cell_end, self._starts[first]))
            end = self._cell_end = start + len(old)
            raw = new
        else:
            start, end, indent = self._place_of(old.split("\n"), first)
            raw = new.replace("\n", self._newline + indent)
        written = self._text[start:end]
        yield start, end, self._job.slot(written, written if new == old else raw)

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

    def _heading(self, source: str, line: int, heading: Token) -> str:
        ending = found[0] if (found := heading_ids.ENDING.search(source)) else ""
        old = source.removesuffix(ending).rstrip()
        is_title, self._has_heading = heading.tag == "h1" and not self._has_heading, True
        new = self._paragraph(old, line, is_one_line=heading.markup.startswith("#"))
        added = self._ids.added(self._shown(old, line), self._shown(new, line), ending, is_title)
        return new + added + source[len(old) :]

    def _shown(self, text: str, line: int) -> str:
        tokens = self._parser.inline(text, line)
        return "".join(x.content for x in tokens if x.type in ("text", "code_inline"))

    def _marker(self, source: str, line: int) -> str:
        first, newline, options = source.partition("\n")
        if not (span := title_in(first.rstrip())):
            if _TWO_WORDS.search(source) and "=" not in first:
                self._job.left.add(line)
            return self._with_titles(first, line) + newline + options
        before, title, after = first[: span[0]], first[span[0] : span[1]], first[span[1] :]
        signs = {'"': '"', "]": "[]"}.get(after[:1], "")  # these would end it
        new = self._paragraph(core := title.strip(), line, True, signs)
        if first.startswith("`"):  # with another backtick in its line, it would be no fence
            new = new.replace("\\`", "&#96;")
        return before + title.replace(core, new, 1) + after + newline + options

    def _tags(self, token: Token, line: int) -> str:
        edits, done = list[Edit](), 0
        for tag in token.meta["tags"]:
            start = token.content.index(tag.raw, done)
            line, done = line + token.content.count("\n", done, start), start + len(tag.raw)
            if tag.is_doubtful:
                self._job.left.add(line)
            if not tag.is_whole:
                edits.append((start, done, spell(self._tag(tag.raw, line, True), str)))
            line += tag.raw.count("\n")
        return edited(token.content, edits)

    def _tag(self, raw: str, line: int, is_paired: bool) -> Iterator[Piece]:
        name, step = name_of(raw)
        if is_html(raw) and "{" not in raw:
            yield from self._html.pieces(raw, line)
        elif is_html(raw):  # with JavaScript, which the reader of HTML would cut apart
            *_, code = self._html.pieces(f"<{name}{'' if step else '/'}>", line)
            yield code._replace(raw=self._with_titles(raw, line))
        elif is_paired and step:
            yield Code(_KINDS[step], self._with_titles(raw, line), is_fixed=True, name=name)
        else:
            keeps_order = raw.startswith(("{%", "<%", "{{", "{#", "{:", "{/")) and has_unnamed(raw)
            shown = "" if raw.startswith("<") else raw
            raw = self._with_titles(raw, line)
            yield Code(CodeKind.VALUE, raw, shown=shown, keeps_order=keeps_order)

    def _with_titles(self, tag: str, line: int) -> str:
        return tag if self._html.is_hidden else with_titles(tag, line, self._job)

    def _paragraph(self, source: str, line: int, is_one_line: bool, signs: str = "") -> str:
        """`signs` must be escaped at this place, even where Markdown itself doesn't mind them."""
        first, tokens = len(self._job.results), self._parser.inline(source, line)
        with self._html.paragraph():
            pieces = translate_inline(_joined(self._pieces(tokens, line)), self._job.text)
        if not self._job.has_changed_since(first):
            return source
        # Escapes make a file hard to read, so most are used only if the text needs them.
        signs += "$" * (r"\$" in source or not any("$" in x.content for x in tokens))
        few, many = (
            partial(re.compile("|".join([each, *map(re.escape, signs)])).sub, _escaped)
            for each in (_ALWAYS_ESCAPED, _MAY_BE_MARKUP.pattern)
        )
        spellings = (spell(pieces, escape).strip() for escape in (few, many))
        if not (text := next((x for x in spellings if self._reads_as(tokens, x, is_one_line)), "")):
            # Between some letters and signs, as in Chinese, ** does not start or end bold text.
            as_html = [
                x._replace(raw=x.style) if isinstance(x, Code) and x.style else x for x in pieces
            ]
            text = spell(as_html, many).strip()
        if _STARTS_SCRIPT.match(text) and not (is_one_line or _STARTS_SCRIPT.match(source)):
            return f"&#{ord(text[0])};{text[1:]}"  # MDX would run it
        return text

    def _reads_as(self, wanted: list[Token], text: str, is_one_line: bool) -> bool:
        found = self._parser.trial("# " * is_one_line + text)
        is_one_block = len(found) == 3 and found[1].content == text
        is_same_block = is_one_block and found[0].tag == ("h1" if is_one_line else "p")
        return is_same_block and _shape(found[1].children or []) == _shape(wanted)

    def _pieces(self, tokens: Sequence[Token], line: int, depth: int = 0) -> Iterator[Piece]:
        titles = []
        for index, token in enumerate(tokens):
            if depth > MAX_DEPTH:
                raise self._job.too_deep(line, MAX_DEPTH)
            depth += token.nesting
            raw = token.meta.get("raw", "")
            if token.type == "html_inline":
                yield from self._html.pieces(token.content, line)
            elif token.type == "tag":
                yield from self._tag(raw, line, token.meta["is_paired"])
            elif token.type == "softbreak" and _is_between_siblings(tokens[index - 1 : index + 2]):
                yield Code(CodeKind.BREAK, "\n")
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
                style = f"<{'/' * (token.nesting < 0)}{_HTML_NAMES[token.tag]}>"
                yield Code(_KINDS[token.nesting], token.markup, style=style)
            elif token.type == "highlight":
                yield Code(_KINDS[1 if token.meta["opens"] else -1], raw, name=raw)
            elif token.type == "footnote_ref":
                yield Code(CodeKind.MARK, f"[^{token.meta['label']}]", name=token.meta["label"])
            elif token.type == "math_inline":
                raw = token.markup + token.content + token.markup
                yield Code(CodeKind.VALUE, raw, shown=raw)
            else:  # code, a formula, a wiki link, or an address in angle brackets
                yield Code(CodeKind.VALUE, raw, shown=token.content or raw.strip("<>"))
            line += token.type.endswith("break") + (raw or token.content).count("\n")

    def _with_title(self, tail: str, title: str, line: int) -> str:
        """`tail` is what follows a link's text, as in `](page.html "A title")`."""
        found = re.search(r"""\s(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')\s*\)$""", tail)
        if not (title and found) or (new := self._job.text(title, line)) == title:
            return tail
        escaped = re.sub(r'["\\&]', r"\\\g<0>", " ".join(new.split()))
        return f'{tail[: found.start()]} "{escaped}")'


def _may_be_box(token: Token) -> bool:
    """A site can define its own directives, such as ```{exercise}. But ```{r} is a program."""
    return token.info.startswith("{") and bool(_SENTENCE.search(token.content))


def _joined(pieces: Iterator[Piece]) -> list[Piece]:
    """Nothing may come between a link and its attributes, as in [text](address){.button}."""
    joined: list[Piece] = []
    for piece in pieces:
        match joined[-1:], piece:
            case [Code(CodeKind.CLOSE) as end], Code(raw=raw) if _ATTRIBUTES.match(raw):
                joined[-1] = end._replace(raw=end.raw + raw, style=end.style and end.style + raw)
            case _:
                joined.append(piece)
    return joined


def _is_between_siblings(tokens: Sequence[Token]) -> bool:
    """Such as two tabs or cards. No sentence goes on from one to the next."""
    tags = [name_of(each.meta["raw"]) for each in tokens if each.type == "tag"]
    return [each.step for each in tags] == [-1, 1] and tags[0].name == tags[1].name


def _escaped(found: re.Match[str]) -> str:
    """MkDocs knows a backslash only before a few signs, and it doesn't hide {% from Jekyll."""
    sign, is_template = found[0], found.string.startswith(("{%", "{#"), found.start())
    if sign in "\\`*_{}[]()>#+-.!" and not is_template:
        return f"\\{sign}"
    return _ENTITIES.get(sign, f"&#{ord(sign)};")


def _escape(text: str) -> str:
    return _MAY_BE_MARKUP.sub(_escaped, text)


def _shape(tokens: Sequence[Token]) -> list[str]:
    """Without the order, which a translation may change."""
    return sorted(each.type for each in tokens if each.type not in ("text", "softbreak"))
