"""Finds the encoding that an XML, HTML or gettext file declares. `files.decoded` then decodes it.

A byte order mark comes first, then the name in the file, and without either it is UTF-8. Nothing is
guessed from the text, and no second encoding is tried.
"""

import codecs
import re

import webencodings

from mtrain.files import NotText

XML_DECLARATION_BYTES = 300
HTML_DECLARATION_BYTES = 1024  # as in the HTML standard

# UTF-32LE starts like UTF-16LE, so it comes first.
_WIDE = ("UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE")
_IN_XML = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_IN_HTML = re.compile(rb"""<meta[^<>]*charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_IN_GETTEXT = re.compile(rb"Content-Type:[^\\\n]{0,80}charset\s*=\s*([\w.:-]+)", re.IGNORECASE)


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's byte order mark stands for."""
    return next((x for x in ("UTF-8", *_WIDE) if start.startswith("\ufeff".encode(x))), None)


def xml_encoding(start: bytes, name: str) -> str:
    """XML's standard lets the first `<` do the work of a byte order mark."""
    wide = next((each for each in _WIDE if start.startswith("<".encode(each))), None)
    declared = _IN_XML.match(start[:XML_DECLARATION_BYTES])
    label = declared[1].decode() if declared else "UTF-8"
    return marked_encoding(start) or wide or _checked(label, name)


def html_encoding(start: bytes, name: str) -> str:
    """A name means what it means to browsers, for which ISO-8859-1 is Windows-1252."""
    if marked := marked_encoding(start):
        return marked
    declared = _IN_HTML.search(start[:HTML_DECLARATION_BYTES])
    return _checked(_in_browsers(declared[1].decode()), name) if declared else "UTF-8"


def gettext_encoding(header: bytes, name: str) -> str:
    """`header` is the catalogue's first msgstr. A template says CHARSET, which names nothing."""
    declared = _IN_GETTEXT.search(header)
    label = declared[1].decode() if declared else "CHARSET"
    return "UTF-8" if label.upper() == "CHARSET" else _checked(label, name)


def _in_browsers(label: str) -> str:
    """Python's name for what a label means on the web. Browsers refuse a few, as `replacement`."""
    known = webencodings.lookup(label)
    return str(known.codec_info.name).upper() if known and known.name != "replacement" else label


def _checked(label: str, name: str) -> str:
    """The label was readable as ASCII, so it is wrong unless its encoding has ASCII in it."""
    encoding = label
    try:
        codecs.lookup(label)
    except LookupError:  # Python lacks some names, such as Windows-31J
        encoding = _in_browsers(label)
    try:
        if "<a>".encode(encoding, "xmlcharrefreplace") == b"<a>":
            return encoding
        problem = f"it declares the encoding {label}, but is not written in it"
    except (LookupError, UnicodeError):
        problem = f"the encoding {label} is not known"
    raise NotText(f"{name}, line 1: {problem}.", "Correct the encoding that it declares.")
