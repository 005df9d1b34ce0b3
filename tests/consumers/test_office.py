"""LibreOffice opens what mtrain writes, and EPUBCheck finds no new fault in a book."""

import json
import shutil
import subprocess

import docx
import pptx
import pytest
from lxml import etree

from mtrain.documents.job import Job, texts_in
from mtrain.languages import LanguagePair
from mtrain.translation.translations import Alternative, Translation
from tests.archives import ODF, epub_parts, packed

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice"),
]
needs_epubcheck = pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs EPUBCheck")

HEBREW = {
    "Dogs": "כלבים",
    "A <g1>big</g1> dog runs.": "כלב <g1>גדול</g1> רץ & <b>.",
    "A cell": "תא",
    "A footer": "תחתית",
}
EXPECTED = ["כלבים", "כלב גדול רץ & <b>.", "תא"]
NCX = """<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" xml:lang="en">
<head><meta name="dtb:uid" content="1"/></head><docTitle><text>Dogs</text></docTitle>
<navMap><navPoint id="a"><navLabel><text>Dogs</text></navLabel>
<content src="text/page1%20é.xhtml"/></navPoint></navMap></ncx>"""


def into_hebrew(path):
    languages, format, content = LanguagePair("en", "he"), path.suffix[1:], path.read_bytes()
    known = {
        key: Translation([Alternative(HEBREW.get(key.text, "עוד"), -1.0)], [], False)
        for key in texts_in(content, path.name, format, languages)
    }
    translated = path.with_stem(f"{path.stem}-{format}")
    translated.write_bytes(Job(path.name, languages, (), known).run(content, format).content)
    return translated


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("office")


@pytest.fixture(scope="module")
def convert(folder):
    def convert(format, *paths):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", format, "--outdir", folder]
        subprocess.run([*command, *paths], check=True, capture_output=True)
        return [each.with_suffix("." + format) for each in paths]

    return convert


def fill(paragraph):
    for text in ("A ", "big", " dog runs."):
        run = paragraph.add_run()
        run.text = text
    paragraph.runs[1].font.bold = True


@pytest.fixture(scope="module")
def letter(folder):
    document = docx.Document()
    document.add_heading("Dogs")
    fill(document.add_paragraph())
    document.add_table(1, 1).cell(0, 0).text = "A cell"
    document.sections[0].footer.paragraphs[0].text = "A footer"
    document.save(folder / "letter.docx")
    return folder / "letter.docx"


def as_shown(path):
    """The paragraphs, and the properties of the bold word, in what LibreOffice has saved."""
    tree = etree.parse(path)
    found = tree.xpath("//office:body//*[self::text:p or self::text:h]", namespaces=ODF)
    styles = "//text:span[contains(., 'גדול')]/@text:style-name"
    own = f"//style:style[@style:name = {styles}]/*/@style:font-weight-complex"
    texts = ["".join(each.itertext()) for each in found]
    return [each for each in texts if each], tree.xpath(own, namespaces=ODF)


def test_text_documents(letter, convert):
    for path in convert("fodt", *map(into_hebrew, [letter, *convert("odt", letter)])):
        assert as_shown(path) == (EXPECTED, ["bold"])
        tree = etree.parse(path)
        assert "תחתית" in tree.xpath("string(//style:footer)", namespaces=ODF)
        assert "rl-tb" in tree.xpath("//style:paragraph-properties/@*", namespaces=ODF)
        assert "he" in tree.xpath("//@style:language-complex", namespaces=ODF)


def test_a_presentation(folder, convert):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Dogs"
    fill(slide.placeholders[1].text_frame.paragraphs[0])
    slide.shapes.add_table(1, 1, 0, 0, 900_000, 400_000).table.cell(0, 0).text = "A cell"
    deck.save(folder / "talk.pptx")
    assert as_shown(*convert("fodp", into_hebrew(folder / "talk.pptx"))) == (EXPECTED, ["bold"])


def faults_of(book):
    path, java = book.with_suffix(".json"), ["java", "-XX:TieredStopAtLevel=1", "-jar"]
    subprocess.run([*java, shutil.which("epubcheck"), book, "--json", path], capture_output=True)
    report = json.loads(path.read_text("utf-8"))
    assert report["publication"]["language"] == "he"
    return [each["ID"] for each in report["messages"] if each["severity"] in ("ERROR", "FATAL")]


@needs_epubcheck
def test_epub_3(letter, convert):
    faults = faults_of(into_hebrew(*convert("epub", letter)))
    assert set(faults) <= {"CSS-001"}  # LibreOffice writes `direction`, which EPUB 3 forbids


@needs_epubcheck
def test_epub_2(folder):
    parts = epub_parts("<h1>Dogs</h1><p>A <b>big</b> dog runs.</p>", title="Dogs", version="2.0")
    parts["book/toc.ncx"], parts["a.css"] = NCX, ""
    (folder / "old.epub").write_bytes(packed(parts))
    assert faults_of(into_hebrew(folder / "old.epub")) == []
