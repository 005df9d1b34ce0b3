"""Android's strings.xml: strings, arrays of strings, and plurals."""

import re
from collections.abc import Iterator
from functools import partial

from mtrain.copying.placeholders import IN_PERCENT_FORMAT, IN_PROSE, has_unnamed
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.plurals import choose_forms
from mtrain.documents.singulars import Rewording, reworded, to_singular
from mtrain.documents.xml import Element, verbatim
from mtrain.documents.xml_file import XmlFile

_RESOURCES = ("string", "string-array", "plurals", "item")
_MAIN_FORMS = ("one", "other")
_ARGUMENT = re.compile(r"%(?:\d+\$|[-+#,.\d]*[sdf]|t[A-Za-z]\b)")
_APOSTROPHE = re.compile(r"(<(?!!)[^<>]*>|\\.)|'")  # unless it is in a tag, or escaped
_TOKEN = re.compile(r'\\u[0-9A-Fa-f]{4}|\\.|"|[ \t\r\n]+|[^\\" \t\r\n]+', re.DOTALL)
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t"})


def rewrite(content: bytes, job: Job) -> bytes:
    file = XmlFile(content, job)
    job.accelerators = Accelerators("&")  # Android gives an underscore no meaning
    for element in file.edit(_RESOURCES):
        if not file.ancestors:
            _check_root(element, job)
        elif len(file.ancestors) == 1 and _has_text(element):
            if "false" not in (element.get("translatable"), file.ancestors[0].get("translatable")):
                _translate_resource(element, file, job)
            elif not job.reads_output:
                element.write_as("")  # an app takes it from the default file
    return file.content()


def _check_root(root: Element, job: Job) -> None:
    if root.tag != "resources":
        raise job.malformed(root.line, f"not Android's strings, as it starts with <{root.name}>")
    if root.get("tools:locale"):
        root.set("tools:locale", job.languages.target)


def _has_text(resource: Element) -> bool:
    return (
        resource.get("type") == "string" if resource.tag == "item" else resource.tag in _RESOURCES
    )


def _translate_resource(resource: Element, file: XmlFile, job: Job) -> None:
    name, product = resource.get("name"), resource.get("product")
    if product not in ("", "default"):  # a tablet may have its own wording
        name = f"{name}@{product}"
    strings, is_plural = [(name, resource)], resource.tag == "plurals"
    if resource.tag == "string-array":
        strings = [(f"{name}[{n}]", item) for n, item in enumerate(resource.elements("item"))]
    for key, string in strings:
        old = string.content
        new = (_translated_forms if is_plural else _translated)(string, key, file, job)
        written = job.slot(old, new or old, key=key + "[]" * is_plural)  # a string may share it
        if written != string.content:
            string.fill(written)


def _translated_forms(plurals: Element, name: str, file: XmlFile, job: Job) -> str:
    size, first = len(plurals.content), len(job.results)
    rewordings = _set_forms(plurals, job.languages.target)
    job.count(plurals.line, max(0, len(plurals.content) - size))
    items = plurals.elements("item")
    keys = (f"{name}[{item.get('quantity') or index}]" for index, item in enumerate(items))
    contents = [
        _translated(item, key, file, job, rewordings.get(item.get("quantity"), str))
        for item, key in zip(items, keys, strict=True)
    ]
    if not job.hold_back_together(first):
        for item, content in zip(items, contents, strict=True):
            if content is not None:
                item.fill(content)
    return plurals.content


def _set_forms(plurals: Element, language: str) -> dict[str, Rewording]:
    """Give it an item for each category of the language, and no other. Say which to reword."""
    items = {item.get("quantity"): item for item in plurals.elements("item")}
    one, other = (len(_ARGUMENT.findall(items[x].text)) if x in items else 0 for x in _MAIN_FORMS)
    # "Delete the file" suits 0 in French, but "One file" beside "%d files" does not.
    forms = choose_forms(items, language, one_shows_count=0 < one >= other, minds_zero=one < other)
    if not forms or forms == {category: category for category in items}:
        return {}
    first = plurals.elements("item")[0]
    indent = verbatim(plurals.indent_of(first))
    start, end = (plurals.children.index(plurals.elements("item")[n]) for n in (0, -1))
    comments = [each for each in plurals.children[start:end] if isinstance(each, Code)]
    new: list[Element | Piece] = []
    for category, form in forms.items():
        new.append(item := items[form].copy())
        item.set("quantity", category)
    plurals.children[start : end + 1] = [x for each in comments + new for x in (indent, each)][1:]
    if "one" in items and forms.get("one") == "other":
        return {"one": to_singular(items["one"].text, items["other"].text, IN_PERCENT_FORMAT)}
    return {}


def _translated(
    string: Element, key: str, file: XmlFile, job: Job, reword: Rewording = str
) -> str | None:
    """Its new content, or None if it stays."""
    is_reference = string.content.lstrip().startswith(("@", "?"))  # to another resource
    if is_reference or string.get("translatable") == "false":
        return None
    is_format = string.get("formatted") != "false" and _ARGUMENT.search(string.text)
    markup = IN_PERCENT_FORMAT if is_format else IN_PROSE
    pieces = list(_unescaped(list(reworded(_pieces(string), reword)), job))
    translate = partial(translate_message, job=job, markup=markup, context=key)
    if (translated := translate_inline(pieces, translate)) == pieces:
        return None
    is_cdata = len(string.children) == 1 and string.content.lstrip().startswith("<![CDATA[")

    def escape(text: str) -> str:
        text = text.translate(_ESCAPES)
        return f"<![CDATA[{text}]]>" if is_cdata and "]]>" not in text else file.escape(text)

    content = spell(translated, escape)
    # Android would drop these spaces, and read a string that starts so as a reference.
    content = re.sub(r"(<[^<]*>)|^ | $|(?<= ) ", lambda found: found[1] or r"\u0020", content)
    return re.sub(r"^(<!\[CDATA\[)?([@?])", r"\1\\\2", content)


def _pieces(element: Element) -> Iterator[Piece]:
    for child in element.children:
        if not isinstance(child, Element):
            yield child
        elif child.tag == "br":
            yield Code(CodeKind.BREAK, str(child))
        elif child.tag == "g" or not child.children:  # <xliff:g> holds what must stay
            text = child.text
            yield Code(CodeKind.VALUE, str(child), shown=text, keeps_order=has_unnamed(text))
        else:
            is_fixed = child.tag in ("sub", "sup")
            yield Code(CodeKind.OPEN, child.opening, is_fixed)
            yield from _pieces(child)
            yield Code(CodeKind.CLOSE, child.closing, is_fixed)


def _unescaped(pieces: list[Piece], job: Job) -> Iterator[Piece]:
    """The texts as an app shows them. White space counts only between double quotes."""
    is_quoted = False
    for index, piece in enumerate(pieces):
        if isinstance(piece, Code):
            if is_quoted and piece.kind is CodeKind.VALUE:  # a translation has no quotes around it
                piece = piece._replace(raw=_APOSTROPHE.sub(lambda x: x[1] or r"\'", piece.raw))
            yield piece
            continue
        job.check_length(piece.text, piece.line)
        text = piece.text.lstrip(" \t\r\n") if index == 0 else piece.text
        shown = []
        for token in _TOKEN.findall(text.rstrip(" \t\r\n") if piece is pieces[-1] else text):
            if token == '"':
                is_quoted = not is_quoted
            elif token[0] == "\\":
                letter = chr(int(token[2:], 16)) if len(token) > 2 else token[1]
                shown.append({r"\n": "\n", r"\t": "\t"}.get(token, letter))
            else:
                shown.append(" " if token[0] in " \t\r\n" and not is_quoted else token)
        # An emoji may be written as two escapes.
        joined = "".join(shown).encode("UTF-16", "surrogatepass").decode("UTF-16", "replace")
        yield InlineText(joined, None, piece.line)
