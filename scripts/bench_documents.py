"""Measure what inline tags cost a model, and how the time grows with a document's size.

    python scripts/bench_documents.py --data DATA --ckpt hf:google-t5/t5-small --lines 150
    python scripts/bench_documents.py --data DATA --ckpt runs/software --growth
    python scripts/bench_documents.py --data DATA --ckpt runs/software --folders

DATA/markup holds English and German lines with XLIFF's tags.
"""

import argparse
import copy
import json
import logging
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import docx
import sacrebleu
from lxml import etree

from mtrain import Translator
from mtrain.text.words import words

TAG = re.compile(r'(</?g(?: id="\d+")?>|<x id="\d+"/>)')


def as_element(line: str) -> etree._Element:
    parts = TAG.split(line)
    parts[::2] = [re.sub(r"&(?!\w+;)", "&amp;", x).replace("<", "&lt;") for x in parts[::2]]
    return etree.fromstring(f"<source>{''.join(parts)}</source>")


def plain(element: etree._Element) -> str:
    """A lone tag often stands for a tab, so it leaves a space."""
    text = re.sub(r"<x [^>]*>", " ", etree.tostring(element, encoding="unicode", with_tail=False))
    return " ".join("".join(map(str, etree.fromstring(text).itertext())).split())


def xliff(sources: list[etree._Element]) -> bytes:
    units = (f"<trans-unit>{etree.tostring(x, encoding='unicode')}</trans-unit>" for x in sources)
    return f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>'.encode()


def measure_tags(translator: Translator, corpus: Path, count: int | None, work: Path) -> None:
    sources, references = (
        [as_element(x) for x in Path(f"{corpus}.{side}").read_text("utf-8").splitlines()[:count]]
        for side in ("en", "de")
    )
    (work / "in.xlf").write_bytes(xliff(sources))
    translator.translate_file(work / "in.xlf", work / "out.xlf", overwrite=True)
    targets = list(etree.parse(work / "out.xlf").iter("target"))
    kept = pairs = empty = judged = right = 0
    for source, target, reference in zip(sources, targets, references, strict=True):
        shapes = [
            [(x.tag, x.get("id"), len(x)) for x in y.iter("g", "x")] for y in (source, target)
        ]
        kept += shapes[0] == shapes[1]
        wanted = {each.get("id"): set(words(plain(each).lower())) for each in reference.iter("g")}
        for pair in target.iter("g"):
            inside, expected = set(words(plain(pair).lower())), wanted.get(pair.get("id"), set())
            pairs, empty = pairs + 1, empty + (not plain(pair))
            # It can be judged if the translation has most of the reference's tagged words at all.
            present = expected & set(words(plain(target).lower()))
            if 2 * len(present) > len(expected):
                judged += 1
                right += 2 * len(present & inside) > len(present) and len(inside) <= 2 * len(
                    expected
                )
    without = translator.translate(list(map(plain, sources)))
    scores = [
        sacrebleu.corpus_bleu(each, [list(map(plain, references))]).score
        for each in (list(map(plain, targets)), without)
    ]
    print(
        f"{corpus.name}: {kept} of {len(sources)} lines keep their tags; BLEU {scores[0]:.1f} with "
        f"tags and {scores[1]:.1f} without; of {pairs} pairs, {empty} are empty, {judged} can be "
        f"judged, and {right} of those are right",
        flush=True,
    )


def write_documents(lines: list[str], folder: Path) -> None:
    """The same lines in each format, with a bold word where it has markup."""
    folder.mkdir()
    lines = [re.sub(r"[^\w ,.]", "", each).strip() for each in lines]
    bold = [re.sub(r" (\w+) ", r" <b>\1</b> ", each, count=1) for each in lines]
    strings = "".join(f'<string name="s{n}">{x}</string>\n' for n, x in enumerate(bold))
    texts = {
        "a.html": "".join(f"<p>{x}</p>\n" for x in bold),
        "a.md": "\n\n".join(re.sub("</?b>", "**", x) for x in bold),
        "a.xlf": xliff([as_element(x) for x in lines]).decode(),
        "a.xml": f"<resources>{strings}</resources>",
        "a.json": json.dumps(dict(enumerate(lines)), indent=1),
        "a.properties": "".join(f"s{n}={x}\n" for n, x in enumerate(lines)),
        "a.srt": "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{x}\n\n" for x in bold),
        "a.po": "".join(f'msgctxt "{n}"\nmsgid "{x}"\nmsgstr ""\n\n' for n, x in enumerate(lines)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    document = docx.Document()
    first = document.add_paragraph("a")._p
    for line in lines:
        first.addprevious(paragraph := copy.deepcopy(first))
        paragraph.r_lst[0].text = line
    document.save(str(folder / "a.docx"))


def measure_growth(translator: Translator, data: Path, count: int, work: Path) -> None:
    rows = (data / "software/train.tsv").read_text("utf-8").split("\n")
    lines = [f"Then {row.split(chr(9))[0]}" for row in rows[: 10 * count]]
    write_documents(lines[::10], work / "small")
    write_documents(lines, work / "large")
    translator.translate(lines[:10])  # loads the model's memory
    for name in sorted(path.name for path in (work / "small").iterdir()):
        seconds = []
        for size in ("small", "large"):
            start = time.process_time()
            translator.translate_file(work / size / name, work / name, overwrite=True, beam=1)
            seconds.append(time.process_time() - start)
        print(
            f"{name}: {seconds[0]:.1f} s, {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f} times"
        )


def measure_folders(translator: Translator, data: Path, work: Path) -> None:
    """Files of one sentence: the same in each, which leaves only mtrain's own work, or its own."""
    lines = (data / "multi30k/train.en").read_text("utf-8").split("\n")
    for kind, texts in {"the same": lines[:1] * 16_000, "different": lines}.items():
        for count in (500, 4_000, 16_000):
            (folder := work / f"{count} files with {kind} text").mkdir()
            for number, text in enumerate(texts[:count]):
                (folder / f"{number}.md").write_text(text, "utf-8")
            start = time.process_time()
            translator.translate_file(folder, f"{folder} out", beam=1)
            print(f"{folder.name}: {time.process_time() - start:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--ckpt", required=True, help="a model from English to German")
    parser.add_argument("--lines", type=int, help="of each corpus, or of the small documents")
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--folders", action="store_true")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    translator = Translator.load(given.ckpt, threads=1, source_lang="en", target_lang="de")
    with TemporaryDirectory() as work:
        if given.folders:
            return measure_folders(translator, given.data, Path(work))
        if given.growth:
            return measure_growth(translator, given.data, given.lines or 200, Path(work))
        for name in ("dev-glossary", "dev-eurlex"):
            measure_tags(translator, given.data / "markup" / name, given.lines, Path(work))


if __name__ == "__main__":
    main()
