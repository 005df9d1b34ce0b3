"""Random histories of a source and of a person's work, against a list that follows them."""

import random
import re
import string
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from mtrain.formats.registry import BY_OPTION
from tests.archives import unpacked, with_paragraphs


class Shape(NamedTuple):
    item: str  # with KEY and TEXT
    between: str
    quirk: str = ""  # something that a person writes, and that mtrain would spell in another way
    file: str = "ITEMS\n"


CUE = "00:00:01.000 --> 00:00:02.000\nTEXT"
SHAPES = {
    "lines": Shape("TEXT", "\n", "  ä"),
    "markdown": Shape("TEXT", "\n\n", "\n  __ä__ &auml; [x]( y )"),
    "mdx": Shape("TEXT", "\n\n", "\n__ä__ <B/>", "import B from 'b'\n\nITEMS\n"),
    "html": Shape("<p>TEXT</p>", "\n", "&auml;\n <B>x</B>", "<html><body>\nITEMS\n</body></html>"),
    "srt": Shape(f"1\n{CUE}", "\n\n", "\n<i>ä</i>"),
    "vtt": Shape(CUE, "\n\n", "\n&#228;", "WEBVTT\n\nITEMS\n"),
    "json": Shape('  "KEY": "TEXT"', ",\n", r"\u00E4\/", "{\nITEMS\n}\n"),
    "yaml": Shape('  KEY: "TEXT"', "\n", r"\xE4", "en:\nITEMS\n"),
    "properties": Shape("KEY = TEXT", "\n", "\\\n    \\u00E4"),
    "strings": Shape('"KEY" = "TEXT";', "\n", r"\U00e4"),
    "android": Shape(
        '<string name="KEY">TEXT</string>', "\n", '"&#228;"', "<resources>\nITEMS\n</resources>"
    ),
    "resx": Shape(
        '<data name="KEY"><value>TEXT</value></data>', "\n", "&#228;", "<root>\nITEMS\n</root>"
    ),
    "po": Shape('msgctxt "KEY"\nmsgid "TEXT"\nmsgstr ""', "\n\n", '"\n"\\303\\244'),
    "xliff": Shape(
        '<trans-unit id="KEY"><source>TEXT</source></trans-unit>',
        "\n",
        "&#228;",
        '<xliff version="1.2"><file><body>\nITEMS\n</body></file></xliff>',
    ),
    "qt": Shape(
        '<message id="KEY"><source>TEXT</source></message>',
        "\n",
        "&#228;",
        "<TS><context><name>A</name>\nITEMS\n</context></TS>",
    ),
    "xcstrings": Shape(
        '"KEY": {"localizations": {"en": {"stringUnit": {"value": "TEXT"}}}}',
        ",\n\n",
        r"\u00E4",
        '{"sourceLanguage": "en", "strings": {\n\nITEMS\n}}',
    ),
}
TRANSLATION = re.compile(r"[A-Z]{5}(?: [A-Z]{5})+(?: mein[a-z]{5})?")


@dataclass(eq=False)
class Text:
    key: str
    source: str
    persons: str = ""

    @property
    def translation(self):
        return self.persons or self.source.upper()


class Project:
    def __init__(self, option, generator, newline):
        self.option, self.shape, self._generator = option, SHAPES.get(option), generator
        self.format, self._newline = BY_OPTION[option], newline

    def word(self):
        return "".join(self._generator.choices(string.ascii_lowercase, k=5))

    def new_text(self):
        return Text(self.word(), " ".join(self.word() for _ in range(8)))

    def item(self, key, text):
        return self.shape.item.replace("KEY", key).replace("TEXT", text)

    def write_source(self, texts):
        if self.format.is_binary:
            content = with_paragraphs(self.option, [each.source for each in texts])
        else:
            items = self.shape.between.join(self.item(x.key, x.source) for x in texts)
            content = self.shape.file.replace("ITEMS", items).replace("\n", self._newline).encode()
        Path("in/a").write_bytes(content)

    def output(self):
        content = Path("out/a").read_bytes()
        if self.format.is_binary:
            content = b"".join(unpacked(content).values())
        elif self._newline == "\r\n":
            assert content.count(b"\n") == content.count(b"\r\n")
        return content.decode().replace("\r\n", "\n")

    def write_output(self, text):
        Path("out/a").write_bytes(text.replace("\n", self._newline).encode())

    def correct(self, text, texts):
        old, text.persons = text.translation, f"{text.translation} mein{self.word()}"
        if self.format.is_binary:
            translations = [each.translation for each in texts]
            Path("out/a").write_bytes(with_paragraphs(self.option, translations))
        else:
            self.write_output(self.output().replace(old, text.persons + self.shape.quirk))

    def add_before(self, text):
        """Return what was added."""
        output, added = self.output(), self.item(self.word(), f"Zusatz {self.word()}")
        place = output.rindex(self.shape.between, 0, output.index(text.translation))
        self.write_output(output[:place] + self.shape.between + added + output[place:])
        return added


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*")}


@pytest.mark.parametrize("option", BY_OPTION)
def test_what_a_person_wrote_survives_any_history(update, option):
    generator = random.Random(option)
    project = Project(option, generator, generator.choice(["\n", "\r\n"]))
    texts, added, taken_out = [project.new_text() for _ in range(12)], [], []
    Path("in").mkdir()
    project.write_source(texts)
    others = update("in", "out", option)["new"] - len(texts)  # such as a book's title
    for _ in range(4):
        for text in generator.sample([each for each in texts if not each.persons], 2):
            project.correct(text, texts)
        if project.shape:
            added.append(project.add_before(generator.choice(texts[1:])))
        if generator.random() < 0.5:
            before = Path("out/a").read_bytes()
            assert (
                update("in", "out", option)["kept"] == len(texts) + others and update.seen is None
            )
            assert Path("out/a").read_bytes() == before

        removed, moved, changed = generator.sample(texts, 3)
        texts = [each for each in texts if each not in (removed, moved)]
        changed.source += f" {project.word()}"
        texts.insert(generator.randrange(len(texts)), moved)
        texts.insert(generator.randrange(len(texts) + 1), new := project.new_text())
        taken_out.append(removed.persons)
        if project.format.is_bilingual:
            taken_out.append(changed.persons)
            changed.persons = ""
        project.write_source(texts)
        counts, output = update("in", "out", option), project.output()
        listed = Path("out/.mtrain-state").read_text()

        assert counts.pop("outdated", 0) >= sum(map(bool, taken_out))
        expected = (
            {"new": 2, "removed": 2} if option == "po" else {"new": 1, "changed": 1, "removed": 1}
        )
        assert counts == expected | {"kept": len(texts) + others - 2}  # PO's key is its source
        assert set(update.seen) == {each.source for each in (new, changed) if not each.persons}
        assert TRANSLATION.findall(output) == [each.translation for each in texts]
        quirk = project.shape.quirk if project.shape else ""
        assert all(each.persons + quirk in output for each in texts if each.persons)
        assert all(each in output for each in added)
        assert all(each in listed for each in [*taken_out, changed.persons])
        before = contents()
        assert update("in", "out", option)["kept"] == len(texts) + others and update.seen is None
        assert contents() == before
