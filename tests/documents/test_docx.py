import random
from io import BytesIO

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from mtrain import InputError
from tests.archives import packed, saved, unpacked, word_file


def letters(paragraph):
    return [(x, run.bold, run.italic) for run in paragraph.runs for x in run.text if x != " "]


def test_random_paragraphs_keep_the_look_of_each_word(rewrite, hostile):
    generator, document = random.Random(0), docx.Document()

    def paragraphs(each):
        cell, section = each.tables[0].cell(0, 0), each.sections[0]
        return [*each.paragraphs, *cell.paragraphs, *section.header.paragraphs]

    document.add_table(1, 1)
    for _ in range(60):
        document.add_paragraph(style=generator.choice(["Normal", "Heading 1"]))
    for paragraph in paragraphs(document):
        for text in generator.choices(["x ", " a x ", "b.\t", "c.\n", " "], k=5):
            run = paragraph.add_run(text)
            run.bold, run.italic = generator.choices([None, True], k=2)
    content = saved(document)
    same, old = unpacked(rewrite("docx", content, str)), unpacked(content)
    old["word/styles.xml"] = old["word/styles.xml"].replace(b'w:val="en-US"', b'w:val="de"')
    assert same == old
    new = docx.Document(BytesIO(rewrite("docx", content, hostile)))
    for before, after in zip(paragraphs(document), paragraphs(new), strict=True):
        assert (after.style.name, after.text) == (before.style.name, hostile(before.text))
        assert letters(after) == [(y, *look) for x, *look in letters(before) for y in hostile(x)]


def test_split_words_fields_and_text_boxes(rewrite):
    def run(inside):
        return f"<w:r>{inside}</w:r>"

    def text(words):
        return run(f'<w:t xml:space="preserve">{words}</w:t>')

    begin, middle, end = (
        run(f'<w:fldChar w:fldCharType="{x}"/>') for x in ["begin", "separate", "end"]
    )
    box = run(f"<w:pict><w:txbxContent><w:p>{text('a box')}</w:p></w:txbxContent></w:pict>")
    content = [text("Se"), "<w:proofErr/>", text("e page "), begin]
    content += [run("<w:instrText>PAGE</w:instrText>"), middle, text("iv"), end, text(" of ")]
    content += [f'<w:hyperlink w:anchor="a">{text("the book")}</w:hyperlink>', text("."), box]
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{''.join(content)}</w:p>"))
    (paragraph,) = docx.Document(BytesIO(rewrite("docx", saved(document)))).paragraphs
    assert rewrite.seen == ["a box", "See page {#1} of <g2>the book</g2>."]
    assert (paragraph.text, paragraph.hyperlinks[0].text) == (
        "SEE PAGE iv OF THE BOOK.",
        "THE BOOK",
    )
    assert "A BOX" in paragraph._p.xml


def field(instruction, shown):
    marks = [f'<w:fldChar w:fldCharType="{x}"/>' for x in ("begin", "separate", "end")]
    inside = [marks[0], f"<w:instrText>{instruction}</w:instrText>", marks[1], shown, marks[2]]
    return "".join(f"<w:r>{each}</w:r>" for each in inside)


def simple_field(instruction, shown):
    return f"<w:fldSimple w:instr='{instruction}'><w:r>{shown}</w:r></w:fldSimple>"


def body_of(content):
    return parse_xml(unpacked(content)["word/document.xml"])


@pytest.mark.parametrize("make", [field, simple_field])
@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        (' HYPERLINK "https://example.org" ', "SEE A BOOK"),
        (r" REF _Ref123456789012345 \h ", "SEE A BOOK"),
        (" FORMTEXT ", "SEE A BOOK"),
        (r" REF _Ref123456789012345 \r \h ", "SEE a book"),
        ("MERGEFIELD title", "SEE a book"),
    ],
)
def test_a_field_is_translated_unless_word_computes_it(rewrite, make, instruction, expected):
    body = f"<w:p><w:r><w:t>see </w:t></w:r>{make(instruction, '<w:t>a book</w:t>')}</w:p>"
    new = body_of(rewrite("docx", word_file(body)))
    assert "".join(new.xpath("//w:t/text()")) == expected
    assert new.xpath("//w:instrText/text() | //@w:instr") == [instruction]


def test_the_title_that_a_control_loads_is_translated_too(rewrite):
    document = docx.Document()
    document.core_properties.title, document.core_properties.language = "a title", "en-US"
    new = docx.Document(BytesIO(rewrite("docx", saved(document)))).core_properties
    assert (new.title, new.language, new.author) == ("A TITLE", "de", "python-docx")


def test_the_direction_follows_the_target(rewrite):
    def properties(content):
        found = body_of(content).xpath("//w:tblPr | //w:pPr | //w:rPr | //w:sectPr")
        return [" ".join(x.tag.partition("}")[2] for x in each) for each in found]

    run = '<w:r><w:rPr><w:b/><w:u/><w:lang w:val="en-US"/></w:rPr><w:t>a dog</w:t></w:r>'
    paragraph = f"<w:p><w:pPr><w:pStyle/><w:jc/></w:pPr>{run}</w:p>"
    table = f"<w:tbl><w:tblPr><w:tblStyle/><w:tblW/></w:tblPr>{paragraph}</w:tbl>"
    english = word_file(f"{table}<w:p/><w:sectPr><w:cols/><w:docGrid/></w:sectPr>")
    arabic = rewrite("docx", english, lambda _: "كلب Rex the 2nd.", target="ar")
    marked, plain = "b bCs u rtl lang", "b bCs u lang"
    assert properties(arabic) == [
        *("tblStyle bidiVisual tblW", "pStyle bidi jc", marked, plain, marked),
        *("bidi", "cols bidi docGrid"),
    ]
    assert body_of(arabic).xpath("//w:t/text()") == ["كلب ", "Rex the 2nd", "."]
    assert body_of(arabic).xpath("(//w:lang)[1]/@*") == ["en-US", "ar"]
    french = rewrite("docx", arabic, lambda _: "un chien", source="ar", target="fr")
    assert properties(french) == ["tblStyle tblW", "pStyle jc", plain, "", "cols docGrid"]
    assert body_of(french).xpath("//w:lang/@w:val") == ["fr"]
    assert "b bCs u cs lang" in properties(rewrite("docx", english, lambda _: "หมา", target="th"))


def test_a_malformed_part_is_named(rewrite):
    with pytest.raises(InputError, match=r"in \(word/document.xml\), line 2: not valid XML"):
        rewrite("docx", packed({"word/document.xml": "<a>\n<b></a>"}))
