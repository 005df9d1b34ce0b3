"""HTML: the text that a reader sees, and attributes such as `alt` and `title`."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import groupby
from typing import NamedTuple

from mtrain.copying.placeholders import has_unnamed
from mtrain.documents.html_tokens import NEVER_TRANSLATED, HtmlToken, tokens_of, unescape
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_lazily
from mtrain.documents.job import Block, Job
from mtrain.documents.limits import MAX_DEPTH
from mtrain.documents.xml import with_attribute
from mtrain.formats.charsets import html_encoding
from mtrain.languages import Fit, fit, is_right_to_left
from mtrain.text.html_elements import BLOCKS, ENDS_PARAGRAPH, names
from mtrain.text.words import has_letters

_VOID = names("area base br col embed hr img input link meta param source track wbr")
_CODE = names("code kbd math pre samp tt var")
# The start tags that end an element whose end tag is left out
_ENDED_BY = {
    "p": ENDS_PARAGRAPH | names("td th tr"),
    "li": names("li"),
    "option": names("option optgroup"),
    "head": names("body"),
    "tr": names("tr tbody tfoot"),
    **dict.fromkeys(["dd", "dt"], names("dd dt")),
    **dict.fromkeys(["rp", "rt"], names("rp rt")),
    **dict.fromkeys(["td", "th"], names("td th tr tbody tfoot")),
}
_SHOWN_ATTRIBUTES = names("alt aria-description aria-label label placeholder title")
_SHOWN_META = re.compile(r"(?:og:|twitter:)?(?:description|title)|keywords", re.IGNORECASE)
_NO_TRANSLATE = re.compile(r"(?<!\S)notranslate(?!\S)")
# A tag of Jinja, Liquid, Hugo, Vue or ERB. It is code, so it must not be escaped.
TEMPLATE_TAG = r"\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|<%(?:[^%]|(?<!<)%(?!>))*+%>"


class _Open(NamedTuple):
    name: str
    is_hidden: bool


def rewrite(content: bytes, job: Job) -> bytes:
    encoding = html_encoding(content, job.name)
    bom, text = job.decode(content, encoding)
    return (bom + HtmlReader(job).translate_page(text)).encode(encoding, "xmlcharrefreplace")


class HtmlReader:
    """Cuts HTML into pieces. It remembers which elements are open from one call to the next."""

    def __init__(self, job: Job) -> None:
        self._job, self._open = job, list[_Open]()
        self._languages = {"": job.languages.source}  # and those that html and body declare
        self._directions = ["rtl" if is_right_to_left(each) else "ltr" for each in job.languages]

    @property
    def is_hidden(self) -> bool:
        """Whether text at this place stays as it is."""
        return bool(self._open) and self._open[-1].is_hidden

    def translate(self, text: str, line: int) -> str:
        return self._translated(tokens_of(text, line, self._job))

    def translate_page(self, text: str) -> str:
        """The tag of a block is a slot, and so is all that stands between two such tags."""
        page, tokens = StringIO(newline=""), tokens_of(text, 1, self._job)
        for _, run in groupby(tokens, lambda token: self._is_edge(token) and object()):
            old = StringIO(newline="")
            new = self._translated(each for each in run if old.write(each.raw))
            # An update finds the page's language by what changes outside the slots.
            is_root = re.match(r"(?i)<html\b", new)
            page.write(new if is_root else self._job.slot(old.getvalue(), new))
        return page.getvalue()

    def _is_edge(self, token: HtmlToken) -> bool:
        """Not inside a part of a sentence that stays as it is."""
        hidden = (each.name for each in self._open if each.is_hidden)
        return token.name in BLOCKS and next(hidden, "p") in BLOCKS

    def _translated(self, tokens: Iterable[HtmlToken]) -> str:
        pieces = translate_lazily(self._pieces(tokens), self._job.text)
        # XHTML does not know &nbsp;
        return spell(pieces, lambda x: html.escape(x, quote=False).replace("\xa0", "&#160;"))

    def pieces(self, text: str, first_line: int) -> Iterator[Piece]:
        return self._pieces(tokens_of(text, first_line, self._job))

    def _pieces(self, tokens: Iterable[HtmlToken]) -> Iterator[Piece]:
        follows_link = False
        for token in tokens:
            line, was_hidden = token.line, self.is_hidden
            if token.kind == "text" and not was_hidden:
                self._job.check_length(token.raw, line)
                if self._job.collect:
                    blocks = (each.name for each in reversed(self._open) if each.name in BLOCKS)
                    self._job.block = Block(next(blocks, "p"))
                for index, raw in enumerate(re.split(f"({TEMPLATE_TAG})", token.raw)):
                    if index % 2:
                        yield Code(CodeKind.VALUE, raw, shown=raw, keeps_order=has_unnamed(raw))
                    else:
                        yield InlineText(unescape(raw, line, self._job), raw, line)
                    line += raw.count("\n")
            elif token.kind == "text":
                is_shown = self._job.collect and self._open[-1].name not in NEVER_TRANSLATED
                shown = unescape(token.raw, line, self._job) if is_shown else ""
                yield Code(CodeKind.VALUE, token.raw, shown=shown)
            elif token.kind == "other":
                yield Code(CodeKind.VALUE if was_hidden else CodeKind.MARK, token.raw)
            else:
                if follows_link and (token.kind, token.name) == ("start", "a"):  # as in a menu
                    yield Code(CodeKind.BREAK, "")
                raw = self._end(token) if token.kind == "end" else self._start(token, line)
                kind = _kind_of(token, was_hidden, self.is_hidden)
                yield Code(kind, raw, is_fixed=token.name in ("sub", "sup"), name=token.name)
            if not token.raw.isspace():
                follows_link = (token.kind, token.name) == ("end", "a")

    @contextmanager
    def paragraph(self) -> Iterator[None]:
        """What a paragraph of Markdown leaves open, as in "the <script> tag", ends with it."""
        depth = len(self._open)
        yield
        del self._open[depth:]

    def _end(self, token: HtmlToken) -> str:
        opened = [each.name for each in reversed(self._open)]
        if token.name in opened:
            del self._open[-1 - opened.index(token.name) :]
        return token.raw

    def _start(self, token: HtmlToken, line: int) -> str:
        for index in reversed(range(len(self._open))):
            if token.name in _ENDED_BY.get(self._open[index].name, ()):
                del self._open[index:]
            elif self._open[index].name in BLOCKS:
                break
        is_hidden = self._hides(token)
        if token.kind == "start" and token.name not in _VOID:
            if len(self._open) == MAX_DEPTH:
                raise self._job.too_deep(line)
            hides_text = token.name in NEVER_TRANSLATED or (
                token.name in _CODE and token.attributes.get("translate") != "yes"
            )
            self._open.append(_Open(token.name, is_hidden or hides_text))
        raw = token.raw
        for name, value in () if is_hidden else self._new_attributes(token, line):
            if value != token.attributes.get(name):
                raw = with_attribute(raw, name, value)
        return raw

    def _hides(self, token: HtmlToken) -> bool:
        wish = token.attributes.get("translate")
        language = token.attributes.get("lang") or token.attributes.get("xml:lang")
        if language and token.name in ("html", "body"):
            self._languages[token.name] = language
        if wish is not None:
            return wish.lower() == "no"
        own = self._languages.values()
        is_foreign = language and all(fit(language, each) is Fit.NONE for each in own)
        is_marked = _NO_TRANSLATE.search(token.attributes.get("class", ""))
        return self.is_hidden or bool(is_foreign or is_marked)

    def _new_attributes(self, token: HtmlToken, line: int) -> Iterator[tuple[str, str]]:
        given, target = token.attributes, self._job.languages.target
        shown = set(_SHOWN_ATTRIBUTES)
        if token.name == "input" and given.get("type", "").lower() in ("button", "reset", "submit"):
            shown.add("value")
        if token.name == "meta" and _SHOWN_META.fullmatch(
            given.get("name", given.get("property", ""))
        ):
            shown.add("content")
        for name, value in given.items():
            if name in shown and token.name not in ("link", "style"):  # their title is a name
                yield name, self._job.text(value, line)
            elif name in ("lang", "xml:lang") and value:
                yield name, target
        is_option = has_letters(token.content) and not re.search(TEMPLATE_TAG, token.content)
        if is_option and not any("value" in name for name in given):  # Vue writes :value
            text = re.sub(r"[\t\n\f\r ]+", " ", token.content).strip(" ")
            yield "value", unescape(text, line, self._job)  # what a form has sent for this option
        if token.name == "html":
            yield "lang", target
        old, new = self._directions
        if given.get("dir") == old or (token.name == "html" and "rtl" in (new, given.get("dir"))):
            yield "dir", new


def _kind_of(tag: HtmlToken, was_hidden: bool, is_hidden: bool) -> CodeKind:
    """An element that stays as it is must be one value, or its halves could move apart."""
    if tag.name in BLOCKS and not (was_hidden and is_hidden):
        return CodeKind.BREAK
    if was_hidden or is_hidden:
        return CodeKind.VALUE
    if tag.name == "wbr" or (tag.kind == "empty" and tag.name in ("a", "span")):  # an anchor
        return CodeKind.MARK
    if tag.name in _VOID or tag.kind == "empty":
        return CodeKind.VALUE
    return CodeKind.OPEN if tag.kind == "start" else CodeKind.CLOSE
