"""A declared encoding means the same in a corpus and in a document."""

import pytest

from mtrain import InputError
from mtrain.formats.charsets import html_encoding, xml_encoding
from mtrain.formats.po_syntax import po_encoding

XML = '<?xml version="1.0" encoding="{}"?><a>'
HTML = '<meta http-equiv="Content-Type" content="text/html; charset={}"><p>'
PO = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; "\n"charset={}\\n"\n\n# '
EACH = pytest.mark.parametrize(
    ("find", "start"), [(xml_encoding, XML), (html_encoding, HTML), (po_encoding, PO)]
)


@EACH
@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("ISO-8859-2", "iso8859_2", "żółć"),
        ("Windows-31J", "cp932", "①表"),
        ("ISO-8859-1", "utf-8-sig", "groß"),  # the byte order mark wins
        ("UTF-8", "utf-16", "groß"),
        ("UTF-8", "utf-32", "groß"),
    ],
)
def test_the_text_comes_back(find, start, label, encoding, text):
    content = (start.format(label) + text).encode(encoding)
    assert content.decode(find(content, "a")).endswith(text)


@EACH
@pytest.mark.parametrize(
    ("label", "message"), [("nothing", "nothing is not known"), ("UTF-16", "is not written in it")]
)
def test_a_wrong_name_is_not_replaced_by_a_guess(find, start, label, message):
    with pytest.raises(InputError, match=message):
        find(start.format(label).encode(), "a")


def test_only_html_takes_latin_1_for_windows_1252():
    assert b"\x84".decode(html_encoding(HTML.format("ISO-8859-1").encode(), "a")) == "„"
    assert b"\x84".decode(xml_encoding(XML.format("ISO-8859-1").encode(), "a")) == "\x84"


def test_a_message_about_a_charset_is_no_header(pairs):
    text = 'msgid "Content-Type: text/html; charset=koi8-r"\nmsgstr "groß"\n'
    assert pairs("a.po", text)[0][1] == "groß"


@pytest.mark.parametrize(
    "header",
    [
        '"Language: de\\n"\n# a comment\n"Content-Type: text/plain; charset=ISO-8859-1\\n"',
        '#"Content-Type: text/plain; charset=UTF-8\\n"\n"Content-Type: a; charset=latin1\\n"',
        '"Content-Type: text/plain; charset=ISO-8859-1"\n"Content-Transfer-Encoding: 8bit"',
    ],
)
def test_a_header_that_was_edited_by_hand(pairs, header):
    text = f'msgid ""\nmsgstr ""\n{header}\n\nmsgid "big"\nmsgstr "groß"\n'
    assert pairs("a.po", text.encode("latin-1")) == [("big", "groß")]


def test_html_in_an_encoding_that_browsers_have_dropped():
    content = HTML.format("ISO-2022-KR").encode() + "개".encode("iso2022_kr")
    assert content.decode(html_encoding(content, "a")).endswith("개")
