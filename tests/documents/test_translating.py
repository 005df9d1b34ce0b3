"""Documents with a model, from the command line and from Python."""

import json
import re
import zipfile
from io import BytesIO

import docx
import html5lib
import polib
import pytest
from lxml import etree
from markdown_it import MarkdownIt

from mtrain import InputError
from mtrain.formats.structures import document_format
from mtrain.translation.pipeline import Pipeline


@pytest.mark.parametrize(
    ("name", "flags", "source", "expected"),
    [
        ("a.MD", [], "- one **two** six.\n", "- eins **zwei** sechs.\n"),
        ("a.arb", [], '{"one": "two six."}', '{"one": "zwei sechs."}'),
        ("a.xml", [], "<!-- a --><resources><string>ten.</string></resources>", None),
        ("a.txt", ["--format", "HTML"], '<p id="one">ten.', '<p id="one">zehn.'),
    ],
)
def test_the_ending_or_the_flag_chooses_the_format(translate, write, name, flags, source, expected):
    write({name: source})
    assert translate("--input", name, *flags).out == (expected or source.replace("ten", "zehn"))


def test_a_document_that_is_read_as_lines_gets_a_warning(translate, write, caplog):
    write({"a.html": "<!DOCTYPE html>\n<p>one.</p>\n"})
    refusal = translate("--input", "a.html", "--json", "--n-best", 2)
    assert (refusal.code, refusal.out) == (2, "") and "--format lines" in refusal.err
    assert len(translate("--input", "a.html", "--json", "--format", "lines").out.splitlines()) == 2
    write({"a.txt": "<!DOCTYPE html>\n<p>one.</p>\n"})
    result = translate("--input", "a.txt", "--json")
    assert len(result.out.splitlines()) == 2 and "--format html" in result.err
    assert "--format" not in translate("--input", "a.html", "--format", "lines").err


def test_bad_usage(refused, numbers_model, write, tmp_path):
    write({"a.json": '{\n"a"}', "in/b.md": "one.", "c.pdf": "%PDF-1.4", "d.md": "one."})
    for arguments, message in [
        ("--input a.json --output o", "a.json, line 2"),
        ("--input d.md --format word", "no format 'word'"),
        ("--input d.md --format markdown --json --n-best 2", "Leave out --n-best"),
        ("--input d.md --report d.md", "--report would replace d.md, which is the input"),
        ("--input d.md --report o --output o", "the same file"),
        ("--format html one", "needs a file"),
        ("--input c.pdf", "a PDF file"),
        ("--input in", "--output"),
        ("--input in --output in", "another folder"),
        ("--input in --output o --report in/b.md", "a file of the input"),
    ]:
        assert message in refused("translate", "--ckpt", numbers_model, *arguments.split())
    assert not (tmp_path / "o").exists()


def test_a_folder(translate, write, tmp_path, monkeypatch):
    write(
        {"in/a.md": "# one.\n", "in/b/bad.json": "{", "in/b/c.txt": " one.\n\nsix.", "in/d.png": ""}
    )
    write({"in/.git/e.md": "ten."})
    seen, original = [], Pipeline.translate
    monkeypatch.setattr(
        Pipeline, "translate", lambda *x: seen.append([unit.text for unit in x[1]]) or original(*x)
    )
    result = translate("--input", "in", "--output", "in/de")
    assert (result.code, seen) == (2, [["one.", "six."]])  # two files share one batch
    assert "1 of 3 files are not translated" in result.err and "bad.json, line 1" in result.err
    assert "left out: 1 (in/d.png)" in result.err
    written = {x.name: x.read_text() for x in (tmp_path / "in/de").rglob("?*.*")}
    assert written == {"a.md": "# eins.\n", "c.txt": " eins.\n\nsechs."}


def test_python(translator, write, tmp_path):
    write({"in/a.json": '["one.", "two."]', "memory.tsv": "two.\tZwo.\n"})
    counts = translator.translate_file("in/a.json", "b.json", memory="memory.tsv", report="c.html")
    assert counts.items() >= {"memory": 1, "model": 1, "copy": 0, "warned": 0, "new": 2}.items()
    assert json.loads((tmp_path / "b.json").read_text()) == ["eins.", "Zwo."]
    assert "Zwo." in (tmp_path / "c.html").read_text()
    write({"in/0.json": "["})
    with pytest.raises(InputError, match=r"0\.json, line 1"):
        translator.translate_file("in", "out")
    assert (tmp_path / "out/a.json").exists()


MEMORY = """msgid ""
msgstr "Language: de\\n"

msgid "&one\\ntwo"
msgstr "Eins\\n&Zwei"

msgctxt "verb"
msgid "six"
msgstr "sechsen"

msgid "six"
msgstr "Sechs"

msgid "ten %s"
msgstr "<script>zehn"

msgid "one two three four five."
msgstr "1 bis 5."
"""


def test_review_in_a_catalogue_and_in_the_report(translate, write, tmp_path):
    sources = [
        "&one\\ntwo",
        "six",
        "_six...",
        "ten %s",
        "one two three four six.",
        "translator-credits",
    ]
    entries = [f'# mtrain: old\nmsgid "{each}"\nmsgstr ""\n' for each in sources]
    write(
        {"old.po": MEMORY, "a.pot": "\n".join([*entries, 'msgctxt "verb"\nmsgid "six"\nmsgstr ""'])}
    )
    result = translate("--input", "a.pot", "--memory", "old.po", "--report", "r.html")
    filled = polib.pofile(result.out)
    assert [(each.msgstr, each.fuzzy) for each in filled] == [
        ("Eins\n&Zwei", False),
        ("Sechs", False),
        ("_Sechs...", True),
        ("<script>zehn", True),
        ("eins zwei drei vier sechs.", True),
        ("", False),
        ("sechsen", False),
    ]
    assert filled[1].tcomment == 'mtrain: 100% match: "six" = "Sechs"'
    assert "Warning (placeholder" in filled[3].tcomment and '= "1 bis 5."' in filled[4].tcomment
    assert "from the memory: 5; from the model: 1; copied: 0; with warnings: 1" in result.err
    page = html5lib.parse((tmp_path / "r.html").read_text(), namespaceHTMLElements=False)
    shown = [row[2][0].text for row in page.find(".//tbody")]
    assert shown[:3] == ["<script>zehn", "eins zwei drei vier sechs.", "_Sechs..."]
    assert page.find(".//script") is None


@pytest.mark.parametrize(
    "file",
    [
        '<xliff version="1.2"><file><body><trans-unit>@</trans-unit></body></file></xliff>',
        '<xliff version="2.0"><file><unit><segment>@</segment></unit></file></xliff>',
    ],
)
def test_review_in_xliff(translate, write, file):
    write({"old.po": MEMORY, "a.xlf": file.replace("@", "<source>ten %s</source>")})
    root = etree.fromstring(translate("--input", "a.xlf", "--memory", "old.po").out)
    warning, match = (note.text for note in root.iter("note"))
    assert warning.startswith("Warning (placeholder") and match.endswith('"<script>zehn"')


def test_a_report_of_lines(translate, write, tmp_path):
    assert translate("one.", "--report", "r.html").out == "eins.\n"
    assert "eins." in (tmp_path / "r.html").read_text()


def test_real_files_keep_their_structure(rewrite, real_data):
    def elements(page):
        return [(each.tag, each.get("href")) for each in html5lib.parse(page).iter()]

    def parts(content):
        with zipfile.ZipFile(BytesIO(content)) as file:
            return [file.read(name).replace(b'"en-US"', b'"en"') for name in file.namelist()]

    readers = {
        "html": elements,
        "markdown": lambda content: elements(MarkdownIt().render(content.decode())),
        "android": lambda content: [x.items() for x in etree.fromstring(content).iter()],
        "json": lambda content: json.loads(content, object_hook=list),
        "properties": lambda content: [line.split(b"=")[0] for line in content.splitlines()],
        "docx": lambda x: [p.text.upper() for p in docx.Document(BytesIO(x)).paragraphs],
    }
    for path in sorted((real_data / "documents").iterdir()):
        content, format = path.read_bytes(), document_format(path)
        same, changed = rewrite(format, content, str, target="en"), rewrite(format, content)
        if format == "docx":
            assert parts(same) == parts(content)
        else:
            # An option gets its text as its value, so that a form sends the same after translating.
            assert re.sub(rb'<option value="([^"]+)">(?=\1<)', b"<option>", same) == content, path
        assert changed != content and readers[format](changed) == readers[format](content), path
