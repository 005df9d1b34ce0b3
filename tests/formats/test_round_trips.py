"""Awkward text, written by other code than ours, must come back from every format."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from contextlib import suppress
from xml.etree import ElementTree

import polib
import pyarrow
import pyarrow.parquet
import pytest

from mtrain import files
from mtrain.errors import InputError

PIECES = [
    *["null", "NA", "007", "1e5", "true", "=1+1", "#", "msgid", "%(n)s", "{0}", "<b>", "&amp;"],
    *["]]>", '"', '""', "'", ",", ";", "|", "\\", "\\n", "[", "}", "ü", "中，", "🦉", "אב"],
    *["a\xa0b", " ", " ", "\t", "\n", "\r\n", "\u2028", "\x85"],
]
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".XZ": lzma.compress}


def awkward_pairs(generator):
    def text():
        pieces = ["word", *generator.choices(PIECES, k=generator.randint(0, 6))]
        return "".join(generator.sample(pieces, len(pieces)))

    return [(text(), text()) for _ in range(generator.randint(1, 30))]


def on_one_line(text):
    return " ".join(filter(None, " ".join(text.splitlines()).replace("\t", " ").split(" ")))


def as_saved(text, generator):
    return (generator.choice(["", "\ufeff"]) + text).encode()


def spreadsheet(pairs, generator):
    """With a title, empty rows, a third column, and its columns in any order."""
    header = generator.choice([("en", "de"), ("English", "GERMAN"), ("Source", "Target")])
    order = generator.sample(range(3), 3)
    table = [[row[at] for at in order] for row in [(*header, "note"), *((*p, "") for p in pairs)]]
    table.insert(generator.randint(0, len(table)), generator.choice([[], ["", "", ""]]))
    return generator.choice([[], [["My sentences"]], [["Title", "", ""], []]]) + table


def write_tsv(pairs, generator):
    cut = str.maketrans("\t\n", "  ")
    lines = [
        "\t".join(cell.translate(cut) for cell in row) for row in spreadsheet(pairs, generator)
    ]
    return as_saved(generator.choice(["\n", "\r\n"]).join(lines), generator)


def write_csv(pairs, generator):
    text = io.StringIO()
    quoting = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=generator.choice(",;\t|"), quoting=quoting)
    writer.writerows(spreadsheet(pairs, generator))
    return as_saved(text.getvalue(), generator)


def records(pairs, generator):
    flat = [{"id": number, "de": de, "en": en} for number, (en, de) in enumerate(pairs)]
    return generator.choice([flat, [{"id": each.pop("id"), "translation": each} for each in flat]])


def write_jsonl(pairs, generator):
    values = generator.choice([records(pairs, generator), pairs])
    lines = [json.dumps(each, ensure_ascii=generator.random() < 0.5) for each in values]
    return as_saved(generator.choice(["\n", "\r\n", "\n\n"]).join(lines), generator)


def write_json(pairs, generator):
    values = generator.choice([records(pairs, generator), pairs])
    text = json.dumps(values, ensure_ascii=False, indent=generator.choice([None, 2]))
    return as_saved(text, generator)


def write_parquet(pairs, generator):
    file = io.BytesIO()
    table = pyarrow.Table.from_pylist(records(pairs, generator))
    pyarrow.parquet.write_table(table, file, row_group_size=7)
    return file.getvalue()


def add(parent, tag, text=None, attributes=()):
    element = ElementTree.SubElement(parent, tag, dict(attributes))
    element.text = text
    return element


def as_xml(root, generator):
    encoding = generator.choice(["utf-8", "utf-16", "iso-8859-1"])
    return ElementTree.tostring(root, encoding, xml_declaration=True)


def write_tmx(pairs, generator):
    root = ElementTree.Element("tmx")
    body, key = add(root, "body"), generator.choice(["lang", "xml:lang"])
    for en, de in pairs:
        unit = add(body, "tu")
        for tag, text in generator.sample([("EN-US", en), ("de_DE", de), ("fr", "non")], 3):
            add(add(unit, "tuv", attributes={key: tag}), "seg", text)
    return as_xml(root, generator)


def write_xliff_1(pairs, generator):
    root = ElementTree.Element("xliff", xmlns="urn:oasis:names:tc:xliff:document:1.2")
    file = add(root, "file", attributes={"source-language": "en", "target-language": "de-AT"})
    body = add(file, "body")
    for en, de in pairs:
        unit = add(add(body, "group") if generator.random() < 0.5 else body, "trans-unit")
        add(unit, "source", en)
        add(unit, "target", de)
    return as_xml(root, generator)


def write_xliff_2(pairs, generator):
    root = ElementTree.Element("xliff", srcLang="de", trgLang="en")
    file = add(root, "file")
    for en, de in pairs:
        segment = add(add(file, "unit"), "segment")
        add(segment, "source", de)
        add(segment, "target", en)
    return as_xml(root, generator)


def write_po(pairs, generator):
    def quoted(text):
        cut = generator.randint(0, len(text))
        return "\n".join(f'"{polib.escape(part)}"' for part in [text[:cut], text[cut:]])

    entries = [f"#: a.py:1\nmsgid {quoted(en)}\nmsgstr {quoted(de)}\n" for en, de in pairs]
    text = "\n".join(['msgid ""\nmsgstr "Language: de\\n"\n', *entries])
    return as_saved(text.replace("\n", generator.choice(["\n", "\r\n"])), generator)


WRITERS = {
    "tsv": write_tsv,
    "CSV": write_csv,
    "jsonl": write_jsonl,
    "json": write_json,
    "parquet": write_parquet,
    "tmx": write_tmx,
    "xlf": write_xliff_1,
    "xliff": write_xliff_2,
    "po": write_po,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_awkward_text_comes_back(pairs, monkeypatch, ending):
    for seed in range(20):
        generator = random.Random(seed)
        monkeypatch.setattr(files, "CHUNK_BYTES", generator.choice([7, 100, 100_000]))
        written, packing = awkward_pairs(generator), generator.choice(list(PACKERS))
        content = PACKERS[packing](WRITERS[ending](written, generator))
        expected = [(on_one_line(en), on_one_line(de)) for en, de in written]
        assert pairs(f"corpus.{ending}{packing}", content) == expected, seed


@pytest.mark.parametrize("ending", WRITERS)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(rows, ending):
    for seed in range(25):
        generator = random.Random(seed)
        content = bytearray(WRITERS[ending](awkward_pairs(generator), generator))
        start = generator.randrange(len(content))
        end = generator.choice([start + 1, start + 20, len(content)])
        content[start:end] = generator.choice([b"", b'"', b"\n", b"<", b"\xff", b"\\ud800"])
        with suppress(InputError):
            for row in rows(f"corpus.{ending}", bytes(content)):
                assert b"\n" not in (row.source + row.target).encode() and row.line >= 1
