import gzip
import textwrap
from pathlib import Path

import pytest

from mtrain.config.corpora import TextCorpus
from mtrain.config.parts import CorpusPart, PartKind
from mtrain.corpus import synthetic
from mtrain.errors import InputError
from mtrain.languages import LanguagePair

SENTENCES = [
    "Die Stadt liegt an einem breiten Fluss, der im Frühling oft über seine Ufer tritt.",
    "Am 3. Mai kam Dr. Weber mit dem Zug aus Berlin und blieb für eine ganze Woche dort.",
    "Niemand hatte ihn erwartet!",
    "Warum war er nach so vielen Jahren in das kleine Haus am Markt zurückgekommen?",
]
PARAGRAPHS = [" ".join(SENTENCES[:2]), " ".join(SENTENCES[2:])]
LINES = "\n".join(SENTENCES)


@pytest.fixture
def read(tmp_path):
    def rows(content, lang="de", name="text", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = TextCorpus(text=tmp_path / name, lang=lang, translate_with="self", **settings)
        return list(
            synthetic.read_sentences(CorpusPart(corpus, LanguagePair("zh", "de"), PartKind.TEXT))
        )

    return rows


class Shouter:
    def __init__(self, key="one", fails_at=None):
        self.key, self.calls, self.fails_at = key, 0, fails_at

    def translate(self, sentences):
        self.calls += 1
        if self.calls == self.fails_at:
            raise KeyboardInterrupt
        return [(x.upper(), "number" if "3" in x else None) for x in sentences]

    def unload(self):
        pass


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n") + "\r\n\r\n",
        "\n\n" + LINES.replace("\n", " \n\t\n"),
        "\n".join(PARAGRAPHS),
        *("\n\n".join(textwrap.fill(x, width) for x in PARAGRAPHS) for width in (60, 72, 100)),
    ],
)
def test_lines_and_paragraphs_give_the_same_sentences(read, content):
    assert [row[:2] for row in read(content)] == [("", each) for each in SENTENCES]


def test_lines_without_a_stop_are_not_joined(read):
    lines = [each[:-1] for each in SENTENCES]
    for text in ["\n".join(lines), "\n".join([*lines[:2], "", *lines[2:]])]:
        assert [row.target for row in read(text)] == lines
    assert [row.target for row in read(f"Kapitel eins\n{SENTENCES[0]}\n\nEnde")] == [
        "Kapitel eins",
        SENTENCES[0],
        "Ende",
    ]


def test_text_in_the_source_language_is_a_source_and_keeps_its_line(read):
    rows = read(gzip.compress("\n你好。我很好！\n再见。".encode()), "ZH", "text.gz")
    assert [(*row[:2], row.line) for row in rows] == [
        ("你好。", "", 2),
        ("我很好！", "", 2),
        ("再见。", "", 3),
    ]


def test_bad_files(read):
    with pytest.raises(InputError, match="has no text"):
        read(" \n\n")
    with pytest.raises(InputError, match=r"line 1.*`encoding: "):
        read(LINES.encode("latin-1"))
    assert read(LINES.encode("latin-1"), encoding="latin-1")[0].target == SENTENCES[0]


def test_translations_are_checked_and_made_only_once(read, tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "CHUNK_SENTENCES", 1)
    rows, cache = read(LINES), tmp_path / "cache"
    with pytest.raises(KeyboardInterrupt):
        list(synthetic.synthesize(rows, Shouter(fails_at=4), cache))
    next(Path(cache).iterdir()).write_text('[["cut off')
    pairs = list(synthetic.synthesize(rows, again := Shouter(), cache))
    assert again.calls == 2  # the damaged chunk, and the one that was interrupted
    assert [row[:2] for row in pairs] == [(each.upper(), each) for each in SENTENCES]
    assert [row.problem for row in pairs] == [None, "failed_number", None, None]
    assert list(synthetic.synthesize(rows, other := Shouter("other"), cache)) == pairs
    assert other.calls == 4
