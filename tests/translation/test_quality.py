"""A translation's quality, as each interface shows it, and --min-quality."""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mtrain
from mtrain.translation.unsure_words import least_sure

MODEL = Path(__file__).parents[1] / "storage/current-estimate"
KNOWN, UNKNOWN = "seven two nine.", "the central bank raised its rates again."
LINES = [
    KNOWN,
    UNKNOWN,
    "",
    "12:30",
    f"Three one. {UNKNOWN.capitalize()}",
    "<b>one</b> {name} six.",
]


@pytest.fixture(scope="module")
def rated():
    return mtrain.Translator.load(MODEL)


@pytest.fixture
def translate(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("translate", "--ckpt", MODEL, *arguments)


def qualities(translator, lines, **options):
    return [each["quality"] for each in translator.translate(lines, json=True, **options)]


def test_a_stored_estimate_keeps_its_meaning(rated):
    assert qualities(rated, LINES) == pytest.approx([99, 0, None, 85, 43.1, 83.4], abs=0.5)


def test_unknown_text_is_rated_low_and_gets_a_warning(rated):
    known, unknown, blank, *_ = rated.translate(LINES, json=True)
    assert known["translation"] == "sieben zwei neun." and known["quality"] > 80
    assert not known["warnings"] and blank["quality"] is None
    assert unknown["quality"] < 40 and unknown["warnings"][-1]["kind"] == "low_quality"


def test_a_copy_of_a_script_that_it_cannot_read_is_worth_nothing(rated):
    assert qualities(rated, ["我们今天去学校。", "สุนัขสองตัว"]) == [0, 0]


def test_it_depends_on_neither_the_engine_nor_the_batch(rated, tmp_path):
    expected = pytest.approx(qualities(rated, LINES), abs=0.11)
    exported = mtrain.Translator.load(mtrain.export(MODEL, tmp_path / "export"))
    assert qualities(exported, LINES) == expected
    assert [qualities(rated, [line])[0] for line in LINES] == expected


def test_a_loaded_model_no_longer_needs_its_folder(rated, tmp_path):
    translator = mtrain.Translator.load(shutil.copytree(MODEL, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    assert qualities(translator, LINES) == qualities(rated, LINES)


def test_an_export_needs_neither_scipy_nor_torch(tmp_path):
    export = mtrain.export(MODEL, tmp_path / "export")
    code = f"""import sys, mtrain
assert mtrain.Translator.load({str(export)!r}).translate(["one."], json=True)[0]["quality"]
assert not {{"scipy", "torch", "sacrebleu"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "options", [{"beam": 1}, {"beam": 8}, {"length_penalty": 0}, {"raw": True}, {"sample": True}]
)
def test_other_options_still_tell_good_from_bad(rated, options):
    known, unknown = qualities(rated, [KNOWN, UNKNOWN], **options)
    assert known > 70 > 45 > unknown


def test_only_an_approved_match_has_100(rated, tmp_path):
    (memory := tmp_path / "memory.tsv").write_text(
        "en\tde\nthe bank has 20 rates.\tDie Bank: 20.\n"
    )
    lines = ["the bank has 20 rates.", "the bank has 31 rates.", KNOWN]
    approved, *others = qualities(rated, lines, memory=memory)
    assert approved == 100 and all(70 < each < 100 for each in others)


def test_markup_hides_no_bad_words(rated, translate):
    linked = f'{UNKNOWN[:-1]} <a href="https://example.org/{"long/" * 12}">nine</a>.'
    (line,) = rated.translate([linked], json=True)
    assert line["quality"] > 45 and line["warnings"][-1]["kind"] == "low_quality"
    Path("a.json").write_text(json.dumps({"a": linked}))
    assert json.loads(translate("--input", "a.json", "--json", "--min-quality", 45).out)[
        "held_back"
    ]


def test_a_forced_term_does_not_lower_it(rated):
    (forced,) = rated.translate([KNOWN], json=True, glossary={"two": "drei"})
    assert "drei" in forced["translation"] and [forced["quality"]] == qualities(rated, [KNOWN])


def test_an_approved_match_with_a_lost_placeholder_is_poor(rated, tmp_path):
    (memory := tmp_path / "memory.tsv").write_text("en\tde\nHello %s\tHallo\n")
    assert rated.translate(["Hello %s"], memory=memory) == ["Hallo"]
    assert rated.translate(["Hello %s"], memory=memory, min_quality=60) == ["Hello %s"]


@pytest.mark.parametrize(("line", "words"), [(KNOWN, "is like"), (UNKNOWN, "is unlike")])
def test_a_job_ends_with_one_sentence(translate, rated, line, words):
    (quality,) = qualities(rated, [line])
    last = translate(line).err.splitlines()[-1]
    assert f": chrF {quality:.0f}, against 100 on its" in last and words in last


def test_min_quality_leaves_a_line_as_it_is(translate, rated):
    result = translate("--min-quality", 60, KNOWN, UNKNOWN)
    assert result.out == f"sieben zwei neun.\n{UNKNOWN}\n" and "--min-quality: 1" in result.err
    kept, held = rated.translate([KNOWN, UNKNOWN], min_quality=60, json=True)
    assert "held_back" not in kept and (held["held_back"], held["translation"]) == (True, UNKNOWN)
    assert rated.translate([KNOWN], min_quality=kept["quality"]) == [kept["translation"]]


XLIFF_1 = '<xliff version="1.2"><file source-language="en"><body>{}</body></file></xliff>'
XLIFF_2 = '<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">{}</file></xliff>'
SEGMENTS = '<mrk mtype="seg" mid="1">{}</mrk><mrk mtype="seg" mid="2">{}</mrk>'
PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n{}'
# A file, a text that is good enough, and texts that must not change.
DOCUMENTS = {
    "a.json": ("{{{}}}", f'"a": "{KNOWN}", ', f'"b": "{UNKNOWN}", "c": "six.\\n{UNKNOWN}"'),
    "a.md": ("{}", f"{KNOWN}\n\n", "the *central*  bank raised\nits rates again.\n"),
    "a.html": ("{}", f"<p>{KNOWN}</p>", "<p>the <b>cen</b>tral bank raised its rates again.</p>"),
    "a.srt": (
        "{}",
        f"1\n00:00:01,000 --> 00:00:02,000\n{KNOWN}\n\n",
        "2\n00:00:03,000 --> 00:00:04,000\nthe central bank raised its\nrates again.\n",
    ),
    "a.properties": ("{}", f"a={KNOWN}\n", f"b = {UNKNOWN}\n"),
    "a.po": (
        PO,
        f'msgid "{KNOWN}"\nmsgstr ""\n',
        f'\nmsgid "{UNKNOWN}"\nmsgstr ""\n\n'
        f'msgid "six."\nmsgid_plural "{UNKNOWN}"\nmsgstr[0] ""\nmsgstr[1] ""\n',
    ),
    "strings.xml": (
        "<resources>{}</resources>",
        f'<string name="a">{KNOWN}</string>',
        f'<plurals name="b"><item quantity="one">six.</item><item quantity="other">{UNKNOWN}</item>'
        "</plurals>",
    ),
    "1.xlf": (
        XLIFF_1,
        f'<trans-unit id="a"><source>{KNOWN}</source></trans-unit>',
        f'<trans-unit id="b"><source>{UNKNOWN}</source></trans-unit>'
        f'<trans-unit id="c"><source>six. {UNKNOWN}</source>'
        f"<seg-source>{SEGMENTS.format('six.', UNKNOWN)}</seg-source>"
        f'<target state="new">{SEGMENTS.format("", "")}</target></trans-unit>',
    ),
    "2.xlf": (
        XLIFF_2,
        f'<unit id="a"><segment><source>{KNOWN}</source></segment></unit>',
        f'<unit id="b"><segment state="initial"><source>{UNKNOWN}</source></segment></unit>',
    ),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_min_quality_leaves_weak_texts_byte_for_byte(translate, name):
    frame, good, weak = DOCUMENTS[name]
    Path(name).write_text(frame.format(good + weak))
    result = translate("--input", name, "--output", f"de.{name}", "--min-quality", 60, "--json")
    written = Path(f"de.{name}").read_text()
    assert weak in written and "sieben zwei neun." in written
    first, *others = map(json.loads, result.out.splitlines())
    assert "held_back" not in first and all(each["held_back"] for each in others)
    assert f"left untranslated by --min-quality: {len(others)}" in result.err


def test_json_has_each_text_of_a_folder_with_its_key(translate):
    Path("en").mkdir()
    Path("en/a.json").write_text(json.dumps({"menu": {"open": KNOWN}}, indent=1))
    Path("en/b.md").write_text(f"\n{KNOWN}\n")
    Path("en/c.xlf").write_text(XLIFF_1.format(DOCUMENTS["1.xlf"][1]))
    found = map(json.loads, translate("--input", "en", "--output", "de", "--json").out.splitlines())
    assert [(x["file"], x["line"], x["key"], x["translation"]) for x in found] == [
        (str(Path("en", name)), line, key, "sieben zwei neun.")
        for name, line, key in [("a.json", 3, "menu.open"), ("b.md", 2, None), ("c.xlf", 1, "a")]
    ]


@pytest.mark.parametrize("limit", [-1, 101, "nan"])
def test_a_limit_outside_chrf_s_range_is_refused(refused, limit):
    assert "--min-quality" in refused("translate", "--ckpt", MODEL, "--min-quality", limit, "one.")


def test_min_quality_needs_an_estimate(refused, numbers_model, tmp_path):
    (source := tmp_path / "a.md").write_text(KNOWN)
    options = ["--input", source, "--output", tmp_path / "b.md", "--min-quality", 0]
    assert "50 validation pairs" in refused("translate", "--ckpt", numbers_model, *options)
    assert list(tmp_path.iterdir()) == [source]


def test_the_report_is_ordered_by_quality(rated, tmp_path):
    texts = {"good": KNOWN, "<i>bad": UNKNOWN, "half": LINES[4], "again": KNOWN}
    (source := tmp_path / "en.json").write_text(json.dumps(texts))
    report = tmp_path / "review.html"
    counts = rated.translate_file(source, tmp_path / "de.json", report=report, min_quality=45)
    page = report.read_text("utf-8")
    keys = map(html.unescape, re.findall(r'<code class="text">(.*?)</code>', page))
    assert list(keys) == ["<i>bad", "half", "good", "again"] and "<i>bad" not in page
    assert page.count("Not used.") == counts["held_back"] > 0
    assert all(
        each in page for each in (str(source), "current-estimate", " expect ", "chrF goes from")
    )
    *weak, best = page.split('<table class="texts stacked">')[1].split("<tr>")[2:]
    assert 'class="unsure"' in "".join(weak) and 'class="unsure"' not in best


def test_the_least_sure_words():
    words = [("die", 0.1), ("Bank", 0.15), ("die", 0.9), ("hob", 0.01), ("an", 0.19), ("x", 0.0)]
    assert least_sure(words, "die Bank, die hob an") == ["hob", "Bank"]
    assert least_sure(words, "DIE BANK, DIE HOB AN") == ["HOB", "BANK"]
