"""HTML: the text that a reader sees, and attributes such as `alt` and `title`."""

import html
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import NamedTuple

from mtrain.documents.inline import Code, Kind, Piece, Text, spell, translate_inline
from mtrain.documents.job import MAX_DEPTH, Job
from mtrain.documents.xml import with_attribute
from mtrain.languages import Fit, fit, scripts_of


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_ENDS_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section "
    "summary table ul"
)
_BLOCKS = _ENDS_PARAGRAPH | _names(
    "audio base body br button canvas caption col colgroup datalist desc head html iframe label "
    "legend link meta meter noscript object optgroup option picture progress rp rt script select "
    "source style svg tbody td template text textarea tfoot th thead title tr track video"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_NEVER_TRANSLATED = _names("script style textarea xmp")
_CODE = _names("code kbd math pre samp tt var")
# The start tags that end an element whose end tag is left out
_ENDED_BY = {
    "p": _ENDS_PARAGRAPH | _names("td th tr"),
    "li": _names("li"),
    "option": _names("option optgroup"),
    "head": _names("body"),
    "tr": _names("tr tbody tfoot"),
    **dict.fromkeys(["dd", "dt"], _names("dd dt")),
    **dict.fromkeys(["rp", "rt"], _names("rp rt")),
    **dict.fromkeys(["td", "th"], _names("td th tr tbody tfoot")),
}
_SHOWN_ATTRIBUTES = _names("alt aria-description aria-label label placeholder title")
_SHOWN_META = re.compile(r"(?:og:|twitter:)?(?:description|title)|keywords", re.IGNORECASE)
_RIGHT_TO_LEFT = _names("Adlm Arab Hebr Nkoo Rohg Syrc Thaa")
# A tag of Jinja, Liquid, Hugo, Vue or ERB. It is code, so it must not be escaped.
TEMPLATE_TAG = r"\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|<%[^%]*%>"
_CHARSET = re.compile(rb"""<meta[^<>]*charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


class _Token(NamedTuple):
    kind: str  # start, empty (as in <br/>), end, text or other
    name: str = ""
    attributes: Mapping[str, str] = {}
    raw: str = ""
    line: int = 1


class _Open(NamedTuple):
    name: str
    is_hidden: bool


def rewrite(content: bytes, job: Job) -> bytes:
    declared = None if content.startswith(b"\xef\xbb\xbf") else _CHARSET.search(content[:1024])
    encoding = declared[1].decode() if declared else "UTF-8"
    bom, text = job.decode(content, encoding)
    return (bom + HtmlReader(job).translate(text, 1)).encode(encoding, "xmlcharrefreplace")


class HtmlReader:
    """Cuts HTML into pieces. It remembers which elements are open from one call to the next."""

    def __init__(self, job: Job) -> None:
        self._job, self._open = job, list[_Open]()
        self._languages = [job.languages.source]  # and the one that the page declares

    @property
    def is_hidden(self) -> bool:
        """Whether text at this place stays as it is."""
        return bool(self._open) and self._open[-1].is_hidden

    def translate(self, text: str, line: int) -> str:
        pieces = translate_inline(self.pieces(text, line), self._job.text)
        # XHTML does not know &nbsp;
        return spell(pieces, lambda x: html.escape(x, quote=False).replace("\xa0", "&#160;"))

    def pieces(self, text: str, first_line: int) -> Iterator[Piece]:
        follows_link = False
        for token in _Tokenizer(text, self._job).tokens():
            self._job.checkpoint()
            line, was_hidden = first_line + token.line - 1, self.is_hidden
            if token.kind == "text" and not was_hidden:
                for index, raw in enumerate(re.split(f"({TEMPLATE_TAG})", token.raw)):
                    yield (
                        Code(Kind.VALUE, raw) if index % 2 else Text(html.unescape(raw), raw, line)
                    )
            elif token.kind in ("text", "other"):
                yield Code(Kind.VALUE if was_hidden else Kind.MARK, token.raw)
            else:
                if follows_link and (token.kind, token.name) == ("start", "a"):  # as in a menu
                    yield Code(Kind.BREAK, "")
                raw = self._end(token) if token.kind == "end" else self._start(token, line)
                kind = _kind_of(token, was_hidden or self.is_hidden)
                yield Code(kind, raw, is_fixed=token.name in ("sub", "sup"))
            if not token.raw.isspace():
                follows_link = (token.kind, token.name) == ("end", "a")

    @contextmanager
    def paragraph(self) -> Iterator[None]:
        """What a paragraph of Markdown leaves open, as in "the <script> tag", ends with it."""
        depth = len(self._open)
        yield
        del self._open[depth:]

    def _end(self, token: _Token) -> str:
        names = [each.name for each in reversed(self._open)]
        if token.name in names:
            del self._open[-1 - names.index(token.name) :]
        return token.raw

    def _start(self, token: _Token, line: int) -> str:
        for index in reversed(range(len(self._open))):
            if token.name in _ENDED_BY.get(self._open[index].name, ()):
                del self._open[index:]
            elif self._open[index].name in _BLOCKS:
                break
        is_hidden = self._hides(token)
        if token.kind == "start" and token.name not in _VOID:
            if len(self._open) == MAX_DEPTH:
                raise self._job.too_deep(line)
            hides_text = token.name in _NEVER_TRANSLATED or (
                token.name in _CODE and token.attributes.get("translate") != "yes"
            )
            self._open.append(_Open(token.name, is_hidden or hides_text))
        raw = token.raw
        for name, value in () if is_hidden else self._new_attributes(token, line):
            if value != token.attributes.get(name):
                raw = with_attribute(raw, name, value)
        return raw

    def _hides(self, token: _Token) -> bool:
        wish, language = token.attributes.get("translate"), token.attributes.get("lang")
        if language and token.name == "html":
            self._languages.append(language)
        if wish is not None:
            return wish.lower() == "no"
        is_foreign = language and all(fit(language, each) is Fit.NONE for each in self._languages)
        classes = token.attributes.get("class", "").split()
        return self.is_hidden or bool(is_foreign) or "notranslate" in classes

    def _new_attributes(self, token: _Token, line: int) -> Iterator[tuple[str, str]]:
        given, target = token.attributes, self._job.languages.target.replace("_", "-")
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
        if token.name == "html":
            yield "lang", target
            is_right_to_left = bool(scripts_of(target) & _RIGHT_TO_LEFT)
            if is_right_to_left or given.get("dir") == "rtl":
                yield "dir", "rtl" if is_right_to_left else "ltr"


def _kind_of(tag: _Token, is_hidden: bool) -> Kind:
    if tag.name in _BLOCKS:
        return Kind.BREAK
    if tag.name == "wbr":
        return Kind.MARK
    if is_hidden or tag.name in _VOID or tag.kind == "empty":
        return Kind.VALUE
    return Kind.OPEN if tag.kind == "start" else Kind.CLOSE


class _Tokenizer(HTMLParser):
    """The parser says where each token starts, and a token ends where the next one starts."""

    def __init__(self, text: str, job: Job) -> None:
        super().__init__()
        self._text, self._job = text, job
        self._line_starts = list(accumulate((len(x) + 1 for x in text.split("\n")), initial=0))
        self._found = [(0, _Token("other"))]

    def tokens(self) -> Iterator[_Token]:
        try:
            self.feed(self._text)
            self.close()
        except (AssertionError, ValueError) as error:  # <![unknown]>, or an endless &#999...
            raise self._job.malformed(self.getpos()[0], f"not valid HTML ({error})") from None
        for (start, token), (end, _) in pairwise([*self._found, (len(self._text), _Token(""))]):
            if start < end:
                yield token._replace(raw=self._text[start:end])

    def _note(
        self, kind: str, name: str = "", given: list[tuple[str, str | None]] | None = None
    ) -> None:
        line, column = self.getpos()
        attributes = {key: value or "" for key, value in reversed(given or [])}  # the first counts
        if kind != "text" or self._found[-1][1].kind != "text":
            token = _Token(kind, name, attributes, line=line)
            self._found.append((self._line_starts[line - 1] + column, token))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._note("end", tag)

    def handle_data(self, data: str) -> None:
        self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]
