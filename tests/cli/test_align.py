"""`mtrain align`, and translated files in `data.train` and in `--memory`."""

import json
import random
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import mtrain
from mtrain.alignment import aligner
from mtrain.config.parsing import load_config
from mtrain.corpus.measuring import measure
from mtrain.memory import opening
from tests.stories import document, sentence, story

LANGUAGES = ["--source-lang", "en", "--target-lang", "de"]
STORY = story(15, seed=0)
PAIRS = [(sentence(each, "en"), sentence(each, "de")) for own in STORY for each in own]
NEW = "Is this paragraph, which was written long after all the others, in the translation too?"
STRINGS = {
    "app/en.json": {"a": "Solid", "b": "Solid", "c": '"A" & <b>\nB', "d": "Copy", "e": "New"},
    "app/de.json": {"b": "Deckend", "a": "Voll", "c": '"C" & <b>\nD', "d": "Copy"},
}


@pytest.fixture(autouse=True)
def files(write_files, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    write_files({name: json.dumps(content, indent=1) for name, content in STRINGS.items()})
    write_files({"docs/en/guide/a.md": document(STORY, "en", "md") + f"\n{NEW}\n"})
    write_files({"docs/de/guide/a.md": document(STORY, "de", "md")})


@pytest.fixture
def alignments(monkeypatch):
    """For each call of the aligner, the known pairs that it got."""
    calls, align = [], aligner.align_documents

    def counted(documents, known):
        calls.append(known := list(known))
        return align(documents, known)

    monkeypatch.setattr(aligner, "align_documents", counted)
    return calls


def test_it_prints_tsv_or_json_and_python_returns_the_same(cli):
    result = cli("align", "docs/en", "docs/de", *LANGUAGES)
    assert result.out.splitlines() == list(map("\t".join, [("en", "de"), *PAIRS]))
    assert f"Pairs kept: {len(PAIRS)}. Left out: 1 unaligned." in result.err
    printed = cli("align", "docs/en", "docs/de", *LANGUAGES, "--json").out
    links = list(map(json.loads, printed.splitlines()))
    found = mtrain.align("docs/en", "docs/de", source_lang="en", target_lang="de")
    assert links == list(map(asdict, found))
    assert 0.5 < links[0].pop("score") <= 1
    assert links[0] == dict(zip(["source", "target"], PAIRS[0], strict=True)) | {
        "kept": True,
        "file": "guide/a.md",
        "source_lines": [1],
        "target_lines": [1],
    }


@pytest.mark.parametrize("ending", ["tsv", "tmx", "TMX.gz"])
@pytest.mark.parametrize("seed", range(3))
def test_an_output_is_read_back_as_the_same_pairs(cli, write_files, pairs, ending, seed):
    generator = random.Random(seed)
    parts = ['"', '""', "&amp;", "<b>", ",", "\t", "\n", "\r", "]]>", "null", "ก", "a b", "\\"]
    sides = [
        {f"k{n}": f'"{x}{"".join(generator.choices(parts, k=3))}{n}"' for n in range(20)}
        for x in "AB"
    ]
    write_files({"x/en.json": json.dumps(sides[0]), "x/de.json": json.dumps(sides[1])})
    result = cli("align", "x", "x", *LANGUAGES, "--output", f"out.{ending}")
    assert (result.code, result.out) == (0, ""), result.err
    texts = ([" ".join(text.split()) for text in side.values()] for side in sides)
    assert pairs(f"out.{ending}") == list(zip(*texts, strict=True))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("app/en.json app/en.json", "paired with itself"),
        ("docs/en docs/en", "paired with itself"),
        ("app/en.json empty.json", "empty.json has no text"),
        ("blank.md docs/de/guide/a.md", "blank.md has no text"),
        ("app/en.json broken.json", "broken.json, line 2"),
        ("app/en.json missing.json", "Cannot read missing.json"),
        ("app/en.json docs/de/guide/a.md", "only one of them has keys"),
        ("app/en.json copy.json", "5 untranslated"),
        ("app/de.json app/en.json", "swapped"),
        ("docs/de docs/en", "swapped"),
        ("docs/en app", "has a partner"),
        ("docs/en app/de.json", "is a file"),
        ("a.toml b.toml", "TOML"),
        ("docs/en docs/de --output pairs.csv", ".tsv or .tmx"),
        ("docs/en docs/de --report docs/de/guide/a.md", "is the input"),
        ("docs/en docs/de --format po", "--format"),
        ("docs/en docs/de --corpus missing.tsv", "--corpus"),
        ("docs/en docs/de --target-lang en", "both en"),
    ],
)
def test_bad_input_gets_its_cause(refused, write_files, arguments, cause):
    write_files({"empty.json": "", "blank.md": " \n", "broken.json": '{\n"a": b}'})
    write_files({"copy.json": Path("app/en.json").read_bytes(), "a.yml": "a: b", "b.yml": "a: c"})
    assert cause in refused("align", *LANGUAGES, *arguments.split())


def test_bad_files_are_named_and_the_others_are_read(cli, write_files):
    write_files({"docs/en/alone.md": "Text.", "docs/en/b.docx": "no zip", "docs/de/b.docx": "nor"})
    recipe = "# Brot\n\n" + "".join(f"- Schritt {n}: kneten\n" for n in range(15))
    write_files({"docs/de/other.md": recipe})
    write_files({"docs/en/other.md": "# Rooms\n\n" + document(story(10, seed=1), "en", "md")})
    result = cli("align", "docs/en", "docs/de", *LANGUAGES)
    assert result.code == 0 and result.out.splitlines()[1:] == list(map("\t".join, PAIRS))
    assert "alone.md" in result.err and "b.docx" in result.err
    assert "other.md are not translations of each other" in result.err


def test_format_replaces_the_endings_and_a_corpus_teaches_words(cli, write_files, alignments):
    write_files({"a.page": "Room **1234** is open.\n", "b.page": "Raum **1234** ist offen.\n"})
    write_files({"words.tsv": "open\toffen\n", "more.tsv": "room\tRaum\n"})
    options = ["--format", "markdown", "--corpus", "words.tsv", "--corpus", "more.tsv"]
    assert "Raum <g1>1234</g1>" in cli("align", "a.page", "b.page", *LANGUAGES, *options).out
    assert alignments == [[("open", "offen"), ("room", "Raum")]]


def test_the_report_shows_gaps_and_keeps_text_as_text(cli, write_files, chromium):
    write_files({"docs/en/b.json": '{"<i>": "<script>document.title=1</script> a"}'})
    write_files({"docs/de/b.json": '{"<i>": "<img src=x> b"}'})
    assert cli("align", "docs/en", "docs/de", *LANGUAGES, "--report", "r.html").code == 0
    (page := chromium.new_page()).goto(Path("r.html").resolve().as_uri())
    assert page.title() == "Alignment: en to de" and not page.locator("img, i").count()
    assert page.locator("tr.gap .text").all_inner_texts() == [NEW, ""]
    assert page.locator("tbody tr:not(.gap) [lang=de]").all_inner_texts() == [
        "<img src=x> b",
        *(target for _, target in PAIRS),
    ]


@pytest.mark.slow
def test_it_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "mtrain", "align", "docs/en", "docs/de"]
    result = subprocess.run([*command, *LANGUAGES], capture_output=True, text=True, check=True)
    assert "scipy" in result.stderr and " torch" not in result.stderr


def test_a_run_aligns_once_and_lists_what_it_left_out(prepare, project, write_files, alignments):
    write_files({"words.tsv": "one\teins\n", "held.tsv": "two\tzwei\n"})
    train = ["app", {"source": "docs/en", "target": "docs/de"}, "words.tsv"]
    measured = measure(load_config(project, {"data.train": train}).data, lambda _: None)
    assert measured.pairs == len(PAIRS) + 6 and not alignments
    for _ in range(2):
        data = prepare(train=train, valid="held.tsv")
    (known,) = alignments
    assert {("one", "eins"), ("Solid", "Voll")} < set(known) and ("two", "zwei") not in known
    assert data.stats.counts["train"].kept == len(PAIRS) + 4
    (dropped,) = Path("cache").glob("*/dropped.jsonl")
    rows = map(json.loads, dropped.read_text("utf-8").splitlines())
    assert [(Path(row["file"]).name, row["line"], row["reason"]) for row in rows] == [
        ("en.json", 5, "untranslated"),
        ("en.json", 6, "untranslated"),
        ("a.md", 31, "unaligned"),
    ]
    write_files({"docs/de/guide/a.md": document(STORY[1:], "de", "md")})
    assert prepare(train=train).stats.counts["train"].kept == len(PAIRS) + 4 - len(STORY[0])


def test_plain_text_is_aligned_only_if_the_config_says_so(write_files, pairs, refusal):
    write_files({"book.en": document(STORY, "en", "txt")})
    write_files({"book.de": "".join(f"{target}\n" for _, target in PAIRS[1:])})
    assert "align: true" in refusal("book")
    assert pairs("book", align=True) == [(PAIRS[0][0], "", "unaligned"), *PAIRS[1:]]


@pytest.mark.parametrize("memory", ["app", "app.tmx"])
def test_a_memory_keeps_keys_and_line_breaks(cli, numbers_model, memory):
    cli("align", "app", "app", *LANGUAGES, "--output", "app.tmx")
    files = ["--memory", memory, "--input", "app/en.json", "--output", "out.json"]
    assert cli("translate", "--ckpt", numbers_model, *files).code == 0
    written = json.loads(Path("out.json").read_bytes())
    assert [written[key] for key in "abc"] == [STRINGS["app/de.json"][key] for key in "abc"]


@pytest.mark.parametrize("ending", ["md", "html"])
def test_a_page_is_its_translation_again_by_the_memory(
    cli, numbers_model, write_files, alignments, monkeypatch, ending
):
    generator, pages = random.Random(ending), {"en": [], "de": []}
    marks = ["**{}**", "*{}*", "`{}`", "[{}](to)", "{}"]
    if ending == "html":
        marks = ["<b>{}</b>", "<i>{}</i>", "<code>{}</code>", '<a href="to">{}</a>', "{}"]
    for number in generator.sample(range(1000, 9000), 12):
        first, second = generator.sample(marks, 2)
        first, second = first.format(number), second.format(number + 1)
        pages["en"].append(f"Take {first} to {second} now. It is room {number + 2}.")
        pages["de"].append(f"Bring zu {second} nun {first} hin. Es ist Raum {number + 2}.")
    for language, lines in pages.items():
        lines = [f"<p>{line}</p>" for line in lines] if ending == "html" else lines
        write_files({f"site/{language}/a.{ending}": "\n\n".join(lines) + "\n"})
    monkeypatch.setattr(opening, "CACHED_IF_ALIGNED", 10)
    for _ in range(2):
        opening._opened.clear()
        files = ["--memory", "site", "--input", f"site/en/a.{ending}"]
        result = cli("translate", "--ckpt", numbers_model, *files)
        assert result.out == Path(f"site/de/a.{ending}").read_text("utf-8")
        assert "Warning" not in result.err
    assert len(alignments) == 1


def test_a_real_course_whose_source_has_changed(real_data, caplog):
    course = real_data / "translated/course"
    links = mtrain.align(course / "en", course / "de", source_lang="en", target_lang="de")
    kept = {(each.source, each.target) for each in links if each.kept}
    assert len(kept) > 750 and ("Who are we?", "Wer sind wir?") in kept
    assert not any("<Tip" in source or "[[" in source for source, _ in kept)
    # The English chapter was written anew, and these pages have other subjects now.
    for page in ["chapter1/7.mdx", "chapter1/9.mdx"]:
        assert f"{page} are not translations" in caplog.text
        assert not any(each.kept for each in links if each.file == page)


def test_a_text_over_the_limit_is_refused(refused, write_files, monkeypatch):
    monkeypatch.setattr("mtrain.corpus.translated.MAX_CHARACTERS", 100)
    write_files({"long.txt": "word " * 21, "a.txt": "word " * 12, "b.txt": "Wort " * 12})
    assert "long.txt" in refused("align", "long.txt", "b.txt", *LANGUAGES)
    assert "limit" in refused("align", "a.txt", "b.txt", *LANGUAGES)


def test_the_pages_of_a_folder_have_one_spelling_report(prepare, write_files):
    for language in ("en", "de"):
        write_files({f"docs/{language}/b.md": document(story(15, seed=1), language, "md")})
    files = prepare(train="docs").stats.spelling.files
    assert [Path(each.name).as_posix() for each in files if each.split == "train"] == [
        f"docs/{language}/b.md and later files" for language in ("en", "de")
    ]


def test_translating_quarto_names_the_format_its_pairs_fit(refused, numbers_model, write_files):
    write_files({"a.qmd": "# One\n"})
    assert "--format markdown" in refused("translate", "--ckpt", numbers_model, "--input", "a.qmd")
