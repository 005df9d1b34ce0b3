"""What inline tags cost a model, and how the time grows with a document's size."""

import copy
import json
import re
from collections.abc import Iterator
from pathlib import Path

import docx
from lxml import etree

import mtrain
from scripts.corpora import SOFTWARE, Bitext, Data
from scripts.driving import Model
from scripts.processes import empty_folder, timed
from scripts.results import Figures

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


def tags_of(line: etree._Element) -> list[tuple[str, str, str]]:
    """Each tag and the pair that it is in, in any order."""
    inside = ((child, parent) for parent in line.iter() for child in parent)
    return sorted(
        (child.tag, child.get("id", ""), parent.get("id", "")) for child, parent in inside
    )


def words(element: etree._Element) -> set[str]:
    return set(re.findall(r"\w+", plain(element).lower()))


def judge_pairs(target: etree._Element, reference: etree._Element) -> Iterator[bool]:
    """Whether each pair of tags surrounds the right words.

    A pair is judged only if the translation has most of the words that the reference's surrounds.
    """
    wanted = {pair.get("id"): words(pair) for pair in reference.iter("g")}
    for pair in target.iter("g"):
        inside, expected = words(pair), wanted.get(pair.get("id"), set())
        present = expected & words(target)
        if 2 * len(present) > len(expected):
            yield 2 * len(present & inside) > len(present) and len(inside) <= 2 * len(expected)


def tags(data: Data, model: Model, lines: int | None = None) -> Iterator[Figures]:
    """Translate the lines of markup/ with their XLIFF tags, and without them."""
    work, translator = empty_folder("tags"), mtrain.Translator.load(model, threads=1)
    for name in ("dev-eurlex", "dev-glossary"):
        marked = Bitext.from_files(data / "markup" / name).part(lines)
        sources, references = (list(map(as_element, side)) for side in marked)
        (work / "in.xlf").write_bytes(xliff(sources))
        translator.translate_file(work / "in.xlf", work / "out.xlf", overwrite=True)
        targets = list(etree.parse(work / "out.xlf").iter("target"))

        text = Bitext(list(map(plain, sources)), list(map(plain, references)))
        kept = sum(tags_of(a) == tags_of(b) for a, b in zip(sources, targets, strict=True))
        pairs = [pair for target in targets for pair in target.iter("g")]
        judged = [is_right for each in map(judge_pairs, targets, references) for is_right in each]
        values = {
            "lines that keep all tags, well nested": f"{kept:,} of {len(sources):,}",
            "BLEU with tags": f"{text.bleu(list(map(plain, targets))):.1f}",
            "BLEU without": f"{text.bleu(translator.translate(text.sources)):.1f}",
            "pairs of tags": f"{len(pairs):,}",
            "left empty": f"{sum(not plain(pair) for pair in pairs):,}",
            "can be judged": f"{len(judged):,}",
            "around the right words": f"{sum(judged):,}",
        }
        yield Figures("tags", {"text": name}, values)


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
    (folder / "folder").mkdir()
    for number, line in enumerate(lines):
        (folder / f"folder/{number}.md").write_text(line, "utf-8")


def documents(data: Data, model: Model, lines: int = 200) -> Iterator[Figures]:
    """The CPU time for a document of so many lines, and for one of ten times as many."""
    work, translator = empty_folder("documents"), mtrain.Translator.load(model, threads=1)
    strings = Bitext.from_table(data / SOFTWARE.train).part(10 * lines).sources
    texts = [f"Then {each}" for each in strings]  # which no memory has
    write_documents(texts[::10], work / "small")
    write_documents(texts, work / "large")
    translator.translate(texts[:10])  # loads the model's memory
    ratios = {}
    for name in sorted(path.name for path in (work / "small").iterdir()):
        small, large = (
            timed(translator.translate_file, work / size / name, work / f"{size}-{name}", beam=1)
            for size in ("small", "large")
        )
        print(f"{name}: {small.cpu_seconds:.2f} s and {large.cpu_seconds:.2f} s", flush=True)
        ratios[name] = large.cpu_seconds / small.cpu_seconds
    values = {"a folder": f"{ratios.pop('folder'):.1f}"}
    least, most = min(ratios.values()), max(ratios.values())
    formats = {"the best format": f"{least:.1f}", "the worst format": f"{most:.1f}"}
    yield Figures("documents", {}, formats | values)
