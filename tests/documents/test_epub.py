import random
import re

import pytest
from lxml import etree

from mtrain import InputError
from tests.archives import epub_file, epub_parts, packed, unpacked

PAGE = "book/text/page1 é.xhtml"
NCX = (
    '<ncx xml:lang="en"><docTitle><text>a book</text></docTitle>'
    "<docAuthor><text>a writer</text></docAuthor>"
    '<navPoint><navLabel><text>a &amp; b</text></navLabel><content src="a.xhtml"/></navPoint></ncx>'
)


def encryption(algorithm):
    return {"META-INF/encryption.xml": f'<a><e:EncryptionMethod Algorithm="{algorithm}"/></a>'}


def test_a_book_is_translated_in_the_order_of_reading(rewrite):
    first = '<p>one <span id="p2"/>page</p><p xml:lang="la">lorem</p>'
    parts = epub_parts(first, '<p>two <img alt="a dog"/></p>', title="a book")
    parts |= {"book/toc.ncx": NCX, "a.png": b"\x89", "rights.xml": "<kdrm/>"}
    parts |= encryption("http://www.idpf.org/2008/embedding")
    content = rewrite("epub", packed(parts))
    assert rewrite.seen == ["one <x1/>page", "a dog", "two {#1}", "a book", "a & b"]
    assert content[30:58] == b"mimetypeapplication/epub+zip"
    new = unpacked(content)
    assert new.keys() == parts.keys() and new["a.png"] == b"\x89"
    texts = {x: list(etree.fromstring(new[x]).itertext()) for x in ["book/a.opf", "book/toc.ncx"]}
    assert texts["book/a.opf"] == ["1", "A BOOK", "a writer", "de"]
    assert texts["book/toc.ncx"] == ["A BOOK", "a writer", "A & B"]
    assert b'<ncx xml:lang="de">' in new["book/toc.ncx"]
    assert etree.fromstring(new[PAGE]).xpath("//@*") == ["de", "de", "A DOG"]


def test_random_pages_stay_well_formed_when_their_words_move(rewrite, hostile):
    generator = random.Random(0)
    leaves = ["x ", "a\xa0b ", "<br/>", '<a id="a"/>', '<img alt="x"/>', "<!-- a -->", "&lt; "]

    def content(depth):
        if not depth or generator.random() < 0.3:
            return generator.choice(leaves)
        tag = generator.choice(["b", "i", "code", 'span xml:lang="la"', "rt"])
        return f"<{tag}>{''.join(content(depth - 1) for _ in range(3))}</{tag.split()[0]}>"

    def move(text):
        values = re.findall(r"\{#\d+\}", text)
        rest = re.split(r"(</?[gx]\d+/?>)", re.sub(r"\{#\d+\}", "", text))
        rest[::2] = map(hostile, rest[::2])
        return "\v" + "".join([*values[::-1], *rest])

    old = epub_file("".join(f"<p>{content(2)}{content(3)}</p>" for _ in range(60)))
    new = rewrite("epub", old, whole=move)
    before, after = (etree.fromstring(unpacked(each)[PAGE]) for each in (old, new))
    assert sorted(str(x.tag) for x in after.iter()) == sorted(str(x.tag) for x in before.iter())
    assert "<y>" in "".join(after.itertext())


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_a_page_keeps_the_encoding_that_it_declares(rewrite, encoding):
    parts = epub_parts("<p>é ÿ</p>")
    parts[PAGE] = parts[PAGE].replace("UTF-8", encoding).encode(encoding)
    page = etree.fromstring(unpacked(rewrite("epub", packed(parts)))[PAGE])
    assert list(page.itertext()) == ["1", "É Ÿ"]


@pytest.mark.parametrize(
    ("source", "target", "version", "old", "new"),
    [
        ("en", "ar", "3.0", "", "rtl rtl rtl vertical-rl rtl"),
        ("en", "ar", "2.0", "", "rtl rtl vertical-rl rtl"),
        ("he", "en", "3.0", "rtl", "ltr ltr vertical-rl ltr"),
        ("ja", "en", "3.0", "rtl", "ltr ltr horizontal-tb ltr"),
        ("ja", "zh", "3.0", "rtl", "rtl ltr vertical-rl ltr"),
    ],
)
def test_the_direction_follows_the_target(rewrite, source, target, version, old, new):
    own = "rtl" if source == "he" else "ltr"
    parts = epub_parts(f'<p dir="{own}">a</p>', language=source, version=version)
    parts["a.css"] = f"html {{ -epub-writing-mode: vertical-rl; direction: {own} }}"
    spine = f'<spine page-progression-direction="{old}"' if old else "<spine"
    parts["book/a.opf"] = parts["book/a.opf"].replace("<spine", spine)
    text = b"".join(unpacked(rewrite("epub", packed(parts), source=source, target=target)).values())
    assert re.findall(r"rtl|ltr|vertical-rl|horizontal-tb", text.decode()) == new.split()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc"), "protected by DRM"),
        ({"rights.xml": "<kdrm/>", PAGE: b"\xff\x00"}, "protected by DRM"),
        ({PAGE: "<html>\n<p></html>"}, r"page1 é.xhtml\), line 2: not valid XML"),
        ({PAGE: '<!DOCTYPE a [<!ENTITY a "b">]><a/>'}, "declares an XML entity"),
        ({PAGE: None}, "it has no book/text/page1 é.xhtml"),
        ({"META-INF/container.xml": None}, "not an EPUB book .* no META-INF/container.xml"),
    ],
    ids=range(6),
)
def test_bad_books(rewrite, changes, message):
    parts = {name: x for name, x in (epub_parts("a") | changes).items() if x}
    with pytest.raises(InputError, match=message):
        rewrite("epub", packed(parts))


def test_a_wrong_language_on_the_body_hides_no_text(rewrite):
    parts = epub_parts("<p>a dog</p>")
    parts[PAGE] = parts[PAGE].replace("<body>", '<body xml:lang="fr-FR">')
    assert b'<body xml:lang="de"><p>A DOG' in unpacked(rewrite("epub", packed(parts)))[PAGE]
