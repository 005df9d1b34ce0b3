import random
import re

import pytest
from lxml import etree

from mtrain import InputError
from tests.archives import ODF, odt_file, packed, unpacked


def style(name, properties):
    return (
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties {properties}/></style:style>"
    )


def span(name, content):
    return f'<text:span text:style-name="{name}">{content}</text:span>'


def find(content, path, part="content.xml"):
    return etree.fromstring(unpacked(content)[part]).xpath(path, namespaces=ODF)


STYLES = style("bold", 'fo:font-weight="bold"') + style("typed", 'officeooo:rsid="1"')
STYLES += style("bold too", 'officeooo:rsid="2" fo:font-weight="bold" fo:language="en"')


def letters(paragraph):
    """Each with whether it is bold or a link. White space counts as section 6.1.2 of ODF says."""
    found, ignores_space = [], True
    for node in paragraph.xpath(".//text() | .//text:s | .//text:tab", namespaces=ODF):
        if isinstance(node, str):
            text = re.sub(r"\s+", " ", node).lstrip(" " * ignores_space)
            ignores_space = text.endswith(" ") if text else ignores_space
            parent = node.getparent().getparent() if node.is_tail else node.getparent()
        else:
            count = int(node.get(f"{{{ODF['text']}}}c", 1))
            text, ignores_space, parent = " " * count if node.tag[-1] == "s" else "\t", False, node
        around = " ".join(parent.xpath("ancestor-or-self::*/@*"))
        found += [(x,) if x.isspace() else (x, "bold" in around, "http" in around) for x in text]
    return found


def test_random_paragraphs_keep_their_spaces_and_the_look_of_each_word(rewrite, hostile):
    generator = random.Random(0)
    words = ["x ", " a\n  x ", " ", "b.<text:tab/>", "c<text:s/>", '<text:s text:c="5"/>']

    def content(depth, is_link=False):
        if not depth or generator.random() < 0.3:
            return generator.choice(words)
        name = generator.choice(["bold", "bold too", "typed", *["a"] * (not is_link)])
        inside = "".join(content(depth - 1, is_link or name == "a") for _ in range(2))
        return (
            f'<text:a xlink:href="http:">{inside}</text:a>' if name == "a" else span(name, inside)
        )

    body = "".join(f"<text:p>{content(3)}{content(1)}</text:p>" for _ in range(80))
    old = odt_file(body, STYLES)
    assert body in unpacked(rewrite("odt", old, str))["content.xml"].decode()
    new = rewrite("odt", old, hostile)
    for before, after in zip(find(old, "//text:p"), find(new, "//text:p"), strict=True):
        assert letters(after) == [(y, *look) for x, *look in letters(before) for y in hostile(x)]


def test_what_is_translated_and_what_stays(rewrite):
    def p(content):
        return f"<text:p>{content}</text:p>"

    note = f"<text:note><text:note-citation>i</text:note-citation>{p('a note')}</text:note>"
    frame = f"<draw:frame><draw:text-box>{p('a box')}</draw:text-box><svg:desc>a sign</svg:desc>"
    body = (
        f"<text:tracked-changes>{p('deleted')}</text:tracked-changes>"
        f"<text:h>a head{span('typed', 'ing')}</text:h>"
        f"<text:list><text:list-item>{p('an <text:soft-page-break/>item')}</text:list-item>"
        f"</text:list><table:table-cell>{p('a cell')}</table:table-cell>"
        + p(f"On{note} page<text:s/><text:page-number>iv</text:page-number> it is ")
        + p(f"a {span('bold', 'very')}{span('bold too', ' red')} and old bike")
        + p(f"<office:annotation>{p('a comment')}</office:annotation>{frame}</draw:frame>")
    )
    footer = f"<style:footer>{p('a footer')}</style:footer>"
    new = rewrite("odt", odt_file(body, STYLES, footer))
    assert ", ".join(rewrite.seen) == (
        "a heading, an item, a cell, a note, On<x1/> page {#2} it is, "
        "a <g1>very red</g1> and old bike, a box, a sign, a footer"
    )
    assert [x for x in find(new, "//text()") if x != x.upper()] == [
        "deleted",
        "i",
        "iv",
        "a comment",
    ]
    assert find(new, "//text()", "styles.xml") == ["A FOOTER"]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("deu_Latn", {"language": "de", "country": "DE"}),
        ("pt-PT", {"language": "pt", "country": "PT"}),
        ("sr-Latn", {"language": "sr", "country": "RS", "script": "Latn"}),
        ("zh-Hant", {"language-asian": "zh", "country-asian": "TW"}),
        ("th", {"language-complex": "th", "country-complex": "TH"}),
        ("he", {"language-complex": "he", "country-complex": "IL", "writing-mode": "rl-tb"}),
    ],
)
def test_the_default_style_gets_the_language(rewrite, target, expected):
    found = find(rewrite("odt", odt_file(""), target=target), "//style:*/*/@*", "styles.xml")
    assert {etree.QName(x.attrname).localname: x for x in found} == expected


def test_styles_follow_the_direction_and_the_script(rewrite):
    aligned = '<style:paragraph-properties style:writing-mode="lr-tb" fo:text-align="start"/>'
    arabic = rewrite("odt", odt_file("", STYLES + aligned), target="ar")
    assert find(arabic, "//style:paragraph-properties/@*") == ["rl-tb", "right"]
    assert find(arabic, "//@style:font-weight-complex") == ["bold", "bold"]
    french = rewrite("odt", arabic, source="ar", target="fr")
    assert find(french, "//style:paragraph-properties/@*") == ["lr-tb", "left"]
    assert find(french, "//@fo:language") == ["fr"]
    assert find(french, "//@style:writing-mode", "styles.xml") == ["lr-tb"]


def test_a_file_with_a_password(rewrite):
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    with pytest.raises(InputError, match=r"it is encrypted.* without a password"):
        rewrite("odt", packed({"META-INF/manifest.xml": manifest, "content.xml": b"\xff"}))
