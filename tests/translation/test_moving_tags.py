"""Tags follow their words. The search is scripted, and the word table learns the script."""

import random
import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import mtrain
from mtrain.copying.nesting import changed_placeholders
from mtrain.copying.placeholders import mask
from mtrain.copying.slots import extract
from mtrain.search.hypotheses import Hypothesis
from mtrain.training.word_tables import learn_table
from mtrain.translation.pipeline import LoadedModel, Pipeline

ENGLISH = ["one", "two", "three", "four", "five", "six"]
FRENCH = ["un", "deux", "trois", "quatre", "cinq", "sis"]
LANGUAGES = {  # the words, what is between them, and their direction
    "backwards": (FRENCH, " ", -1),
    "in order": (FRENCH, " ", 1),
    "Chinese": ("一二三四五六", "", -1),
    "Thai": (["หนึ่ง", "สอง", "สาม", "สี่", "ห้า", "หก"], "", -1),
}
ANDROID = '<resources><string name="a">{}</string></resources>'
XLIFF = (
    '<xliff version="1.2"><file><body><trans-unit><source>{}</source></trans-unit></body></file>'
    "</xliff>"
)


def translated(text, language):
    """Word by word. A reserved token stays as it is."""
    words, blank, step = LANGUAGES[language]
    known = dict(zip(ENGLISH, words, strict=True))
    found = (known.get(each, each) for each in text.removesuffix(".").split()[::step])
    return blank.join(found) + "." * text.endswith(".")


@pytest.fixture
def translator(numbers_model, monkeypatch):
    def make(language="backwards"):
        draw, loaded = random.Random(0), mtrain.Translator.load(numbers_model)
        lines = [" ".join(draw.sample(ENGLISH, draw.randint(1, 3))) for _ in range(300)]
        table, engine = (
            learn_table([(x, translated(x, language)) for x in lines]),
            loaded._model.engine,
        )

        def answer(request):
            text = translated(engine.tokenizer.decode(request.source), language)
            return [Hypothesis(engine.tokenizer.encode(text), -1, True)]

        monkeypatch.setattr(engine, "search", lambda requests, _: list(map(answer, requests)))
        monkeypatch.setattr(LoadedModel, "pipeline", lambda *_: Pipeline(engine, table))
        return loaded

    return make


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("one <b>two</b> <i>three</i>.", "<i>trois</i> <b>deux</b> un."),
        ("<b>one</b> two three.", "trois deux <b>un</b>."),
        ("<a>one</a> <b>two</b> four <i>three</i>", "<i>trois</i> quatre <b>deux</b> <a>un</a>"),
        ("<a><b>one</b> <i>two</i></a> five", "cinq <a><i>deux</i> <b>un</b></a>"),
        ("<li><b>one</b> <i>two</i></li>", "<li><i>deux</i> <b>un</b></li>"),
        ("<b>one %s</b> two {n}", "{n} deux <b>%s un</b>"),
        ("<b>{a}</b> one <i>{b}</i>", "<i>{b}</i> un <b>{a}</b>"),
        ("<li>one two</li><li>four five</li>", "<li>deux un</li><li>cinq quatre</li>"),
        ("<b>one</b> <i>two three</i>.", "<i>trois deux</i> <b>un</b>."),
        ("f<u>our</u> five", "cinq <u>quatre</u>"),
    ],
)
def test_in_a_line(translator, source, expected, caplog):
    assert translator().translate([source]) == [expected]
    assert not caplog.messages


def test_a_word_that_comes_twice_goes_with_its_neighbours(translator):
    line = "one two <b>one three</b> one four five six"
    assert translator("in order").translate([line]) == [
        "un deux <b>un trois</b> un quatre cinq sis"
    ]


def test_without_blanks(translator):
    line = "one <b>two</b> <i>three</i> four"
    assert translator("Chinese").translate([line]) == ["四<i>三</i><b>二</b>一"]


@pytest.mark.parametrize(
    ("name", "form", "one", "two"),
    [
        ("a.html", "<p>{}</p>", '<a href="x">{}</a>', "<b><i>{}</i></b>"),
        ("a.md", "{}\n", "[{}](x)", "**{}**"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{}\n", "<i>{}</i>", "<b>{}</b>"),
        ("a.xml", ANDROID, "<b>{}</b>", "<u>{}</u>"),
        ("a.xlf", XLIFF, '<g id="1">{}</g>', '<bx id="2" rid="a"/>{}<ex id="3" rid="a"/>'),
    ],
)
def test_in_a_document(translator, tmp_path, name, form, one, two):
    (tmp_path / name).write_text(form.format(f"{one.format('one')} {two.format('two')} three."))
    translator().translate_file(tmp_path / name, output := tmp_path / f"new-{name}")
    assert f"trois {two.format('deux')} {one.format('un')}." in output.read_text()


def test_in_a_word_file(translator, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("three four ")
    paragraph.add_run("one ").bold = paragraph.add_run("two").italic = True
    document.save(tmp_path / "a.docx")
    translator().translate_file(tmp_path / "a.docx", tmp_path / "b.docx")
    runs = [x for x in docx.Document(tmp_path / "b.docx").paragraphs[0].runs if x.text.strip()]
    assert [(x.text.strip(), x.bold, x.italic) for x in runs] == [
        ("deux", None, True),
        ("un", True, None),
        ("quatre trois", None, None),
    ]


def test_links_that_are_fields_of_word_move_whole(translator, tmp_path):
    def link(word):
        marks = [f'<w:fldChar w:fldCharType="{x}"/>' for x in ("begin", "separate", "end")]
        address, text = f"<w:instrText>HYPERLINK {word}</w:instrText>", f"<w:t>{word}</w:t>"
        runs = [marks[0], address, marks[1], f"<w:rPr><w:b/></w:rPr>{text}", marks[2]]
        return [parse_xml(f"<w:r {nsdecls('w')}>{each}</w:r>") for each in runs]

    document = docx.Document()
    paragraph = document.add_paragraph()
    for word in ("one", "two"):
        paragraph.add_run(" three four ")
        paragraph._p.extend(link(word))
    document.save(tmp_path / "a.docx")
    translator().translate_file(tmp_path / "a.docx", tmp_path / "b.docx")
    xml = docx.Document(tmp_path / "b.docx").paragraphs[0]._p.xml
    found = re.findall(r"\b(?:begin|separate|end|one|two|un|deux)\b", xml)
    assert " ".join(found) == "begin two separate deux end begin one separate un end"


@pytest.mark.parametrize(
    ("name", "form", "first", "second", "may_move"),
    [
        ("a.html", "<p>{}</p>", "<code>a</code>", "{{ name }}", True),
        ("a.html", "<p>{}</p>", "{% if a %}", "{% endif %}", False),
        ("a.md", "{}\n", "{% if a %}", "{% endif %}", False),
        ("a.xml", ANDROID, "<g>%s</g>", "%d", False),
        ("a.xml", ANDROID, "<g>%1$s</g>", "%d", True),
        ("a.xlf", XLIFF, '<x id="1"/>', '<x id="2"/>', True),
        ("a.xlf", XLIFF, '<ph id="1">%s</ph>', '<x id="2" equiv-text="%d"/>', False),
    ],
)
def test_values_that_need_their_order(translator, tmp_path, name, form, first, second, may_move):
    (tmp_path / name).write_text(form.format(f"one {first} two {second} three"))
    translator().translate_file(tmp_path / name, output := tmp_path / f"new-{name}")
    assert (output.read_text().rindex(second) < output.read_text().rindex(first)) == may_move


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_markup_stays_valid_and_changes_no_word(translator, language):
    draw = random.Random(0)
    parts = [*ENGLISH * 2, "<b>", "</b>", "<i>", "</i>", "<li>", "</li>", "<x/>", "%s", "{#1}"]
    rows = [draw.choices(parts, k=draw.randint(1, 12)) for _ in range(150)]
    lines = [" ".join(row) for row in rows]
    found = translator(language).translate(lines, split_sentences=False)
    for row, line, translation in zip(rows, lines, found, strict=True):
        ours, theirs = (mask(each).placeholders for each in (line, translation))
        assert not changed_placeholders(ours, theirs), (line, translation)
        expected = translated(" ".join(x for x in row if x in ENGLISH), language)
        assert re.sub(r"<.*?>|%s|\{#1\}| ", "", translation) == expected.replace(" ", "")


@pytest.mark.parametrize(
    ("marked", "read"),
    [
        ("<b>dog</b>s", "dogs"),
        ("<a>cats</a><a>dogs</a>", "cats dogs"),
        ("x<sub>i</sub>", "x i"),
        ("n<g1>th</g1>", "n th"),
    ],
)
def test_only_the_parts_of_one_word_are_joined(marked, read):
    assert extract(*mask(marked)[:2])[0] == read
