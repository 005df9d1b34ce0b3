import random
from io import BytesIO

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.text import PP_ALIGN

from mtrain import InputError
from tests.archives import packed, pptx_file, saved, unpacked

BOX = 0, 0, 900, 900


def new_slide(deck, title):
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = title
    return slide


def test_all_that_a_slide_shows_is_translated_in_the_order_of_the_slides(rewrite):
    deck, data = pptx.Presentation(), CategoryChartData()
    deck.core_properties.title = "the talk"
    new_slide(deck, "last")
    slide = new_slide(deck, "first")
    deck.slides._sldIdLst.insert(0, deck.slides._sldIdLst[1])
    slide.placeholders[1].text = "one\vtwo\tthree"
    slide.shapes.add_table(1, 1, *BOX).table.cell(0, 0).text = "a cell"
    box = slide.shapes.add_group_shape().shapes.add_textbox(*BOX)
    box.text = "in a group"
    box._element.nvSpPr.cNvPr.set("descr", "a picture")
    data.categories = ["data"]
    data.add_series("more data", [1])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data).chart
    chart.chart_title.text_frame.text = "a chart"
    slide.notes_slide.notes_text_frame.text = "a note"
    deck.slide_master.placeholders[3].text = "a footer"
    new = pptx.Presentation(BytesIO(rewrite("pptx", saved(deck))))
    assert ", ".join(rewrite.seen) == (
        "first, one, two, three, a cell, a picture, in a group, a chart, a note, last, a footer, "
        "the talk"
    )
    title, body, table, group, chart = new.slides[0].shapes
    assert (title.text, body.text) == ("FIRST", "ONE\vTWO\tTHREE")
    assert (table.table.cell(0, 0).text, group.shapes[0].text) == ("A CELL", "IN A GROUP")
    assert group._element.xpath(".//@descr") == ["A PICTURE"]
    assert chart.chart.chart_title.text_frame.text == "A CHART"
    assert new.slides[0].notes_slide.notes_text_frame.text == "A NOTE"
    assert new.core_properties.title == "THE TALK"
    assert {*title._element.xpath(".//@lang"), *new.element.xpath("//@lang")} == {"de"}


def test_random_paragraphs_keep_the_look_of_each_word(rewrite, hostile):
    def letters(paragraph):
        looks = ((run.text, run.font.bold, run.hyperlink.address) for run in paragraph.runs)
        return [(x, *look) for text, *look in looks for x in text if x != " "]

    generator, deck = random.Random(0), pptx.Presentation()
    frame = new_slide(deck, "").placeholders[1].text_frame
    for _ in range(40):
        paragraph = frame.add_paragraph()
        paragraph.level = generator.randrange(3)
        for text in generator.choices(["x ", " a x ", "b. ", " "], k=5):
            run = paragraph.add_run()
            run.text, run.font.bold = text, generator.choice([None, True])
            run.hyperlink.address = generator.choice([None, None, "https://example.org"])
            if generator.random() < 0.2:
                paragraph.add_line_break()
    new = pptx.Presentation(BytesIO(rewrite("pptx", saved(deck), hostile)))
    paragraphs = new.slides[0].placeholders[1].text_frame.paragraphs
    for before, after in zip(frame.paragraphs, paragraphs, strict=True):
        assert (after.level, after.text) == (before.level, hostile(before.text))
        assert letters(after) == [(y, *look) for x, *look in letters(before) for y in hostile(x)]


def test_only_a_change_of_the_look_cuts_a_sentence(rewrite):
    body = (
        '<a:p><a:pPr/><a:r><a:rPr lang="en-US" dirty="0"/><a:t>See sli</a:t></a:r>'
        '<a:r><a:rPr lang="en-GB" err="1"/><a:t>de </a:t></a:r>'
        '<a:fld type="slidenum"><a:t>iv</a:t></a:fld><a:r><a:t> of </a:t></a:r>'
        '<a:r><a:rPr i="1"/><a:t>mine</a:t></a:r><a:endParaRPr/></a:p>'
    )
    slide = unpacked(rewrite("pptx", pptx_file(body)))["ppt/slides/a.xml"].decode()
    assert rewrite.seen == ["See slide {#1} of <g2>mine</g2>"]
    assert "<a:p><a:pPr/><a:r>" in slide and "<a:t>iv</a:t></a:fld>" in slide
    assert slide.endswith("MINE</a:t></a:r><a:endParaRPr/></a:p></p:sld>")


def test_the_direction_follows_the_target(rewrite):
    def sides(content):
        deck = pptx.Presentation(BytesIO(content))
        slide, master = deck.slides[0].element, deck.slide_master.element
        found = [*slide.xpath("//a:pPr|//a:tblPr"), *master.xpath("//p:bodyStyle/a:lvl1pPr")]
        return {x.get("rtl") for x in found}, [x.get("algn") for x in found if x.get("algn")]

    deck = pptx.Presentation()
    slide = new_slide(deck, "a title")
    slide.shapes.title.text_frame.paragraphs[0].alignment = PP_ALIGN.RIGHT
    slide.shapes.add_table(1, 1, *BOX)
    arabic = rewrite("pptx", saved(deck), target="ar")
    assert sides(arabic) == ({"1"}, ["l", "r"])
    assert sides(rewrite("pptx", arabic, source="ar", target="he")) == sides(arabic)
    assert sides(rewrite("pptx", arabic, source="ar", target="en")) == ({"0"}, ["r", "l"])


def test_a_lost_slide_is_an_error(rewrite):
    parts = unpacked(pptx_file(""))
    del parts["ppt/slides/a.xml"]
    with pytest.raises(InputError, match=r"not a PowerPoint file .* no ppt/slides/a\.xml"):
        rewrite("pptx", packed(parts))
