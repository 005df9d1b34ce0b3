import random
import zipfile
from io import BytesIO

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from mtrain import InputError


def saved(document):
    document.save(stream := BytesIO())
    return stream.getvalue()


def parts(content):
    with zipfile.ZipFile(BytesIO(content)) as file:
        return {name: file.read(name) for name in file.namelist()}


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
    same, old = parts(rewrite("docx", content, str)), parts(content)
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


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"a", "not a Word file .* no word/document.xml"),
        ("word/document.xml", b"<a>\n<b></a>", r"in \(word/document.xml\), line 2: not valid XML"),
        ("word/document.xml", b" " * 2000, "2,000 bytes of XML; the limit is 1,000"),
    ],
    ids=range(3),
)
def test_bad_files(rewrite, monkeypatch, name, content, message):
    monkeypatch.setattr("mtrain.documents.docx_archive.MAX_XML_BYTES", 1000)
    with zipfile.ZipFile(stream := BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(name, content)
    with pytest.raises(InputError, match=message):
        rewrite("docx", stream.getvalue())
    with pytest.raises(InputError, match="not a Word file"):
        rewrite("docx", stream.getvalue()[:-30])
