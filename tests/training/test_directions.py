"""Runs with several directions, and with text in one language."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mtrain
from mtrain.batches.mixture import Mixture
from mtrain.corpus import synthetic
from mtrain.training import stages
from mtrain.training.teachers import ModelTeacher
from tests.conftest import numbers

STORED = Path(__file__).parents[1] / "storage/release-eaad241-directions"
MODEL = STORED / "model"  # of the number words: en to de, fr to de, and the opposite ways
SAME = {"en": "two seven one.", "de": "zwei sieben eins.", "fr": "deux sept un."}
BOTH = "data.both_directions=true"


def with_text(lang, teacher, pairs="train, "):
    Path(f"text.{lang}").write_text(numbers(60, 7)[lang], "utf-8")
    return f"data.train=[{pairs}{{text: text.{lang}, lang: {lang}, translate_with: {teacher}}}]"


@pytest.fixture
def batches(monkeypatch):
    """For each batch that is made, the set of the tags that its sources start with."""
    made, make = [], Mixture.batch

    def noted(mixture, *arguments):
        pairs, tags = make(mixture, *arguments), mixture._changes.tokenizer.tags
        starts = (source[:2] for source, _ in pairs.lists())
        made.append({"".join(x for x in tags if tags[x] in start) for start in starts})
        return pairs

    monkeypatch.setattr(Mixture, "batch", noted)
    return made


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_each_learned_direction_translates(engine):
    translator = mtrain.Translator.load(MODEL, engine=engine, target_lang="fr")
    assert translator.translate([SAME["de"]]) == [SAME["fr"]]
    for source, target in [["en", "de"], ["fr", "de"], ["de", "en"], ["de", "fr"]]:
        found = translator.translate([SAME[source]], source_lang=source, target_lang=target)
        assert found == [SAME[target]]


def test_a_language_that_is_left_out(cli, refused):
    command = ["translate", "--ckpt", MODEL]
    assert cli(*command, SAME["en"]).out == SAME["de"] + "\n"
    assert cli(*command, "--source-lang", "fr-CA", SAME["fr"]).out == SAME["de"] + "\n"
    assert cli(*command, "--target-lang", "EN", SAME["de"]).out == SAME["en"] + "\n"
    assert "Choose one with --target-lang" in refused(*command, "--source-lang", "de", "x")
    unlearned = refused(*command, "--source-lang", "en", "--target-lang", "fr", "x")
    assert "translate en to fr. It translates en to de, fr to de, de to en, de to fr." in unlearned


def test_an_export_has_every_direction_and_a_chosen_default(cli, refused, tmp_path):
    command = ["export", "--ckpt", MODEL, "--output", tmp_path / "out", "--target-lang"]
    assert "translates into de, en, fr, not zh" in refused(*command, "zh")
    assert cli(*command, "fr").code == 0
    translator = mtrain.Translator.load(tmp_path / "out")
    assert translator.translate([SAME["de"]]) == [SAME["fr"]]
    assert translator.translate([SAME["en"]], source_lang="en") == [SAME["de"]]


def test_the_summary_and_evaluate_score_the_other_directions(cli, refused, arguments):
    french = "{source: test.en, target: test.de, source_lang: fr}"
    keys = [f"data.train=[train, {french}]", f"data.valid=[valid, {french}]", "data.test=test"]
    said = cli(*arguments("run", BOTH, *keys)).err
    scored = json.loads(Path("run/run.json").read_text())["result"]["directions"]
    assert list(scored) == ["de to en", "fr to de", "de to fr"]
    assert "from de to en of 20 sentences" in said and "from de to fr of 30 sentences" in said
    stored = mtrain.evaluate(ckpt="run", target_lang="en").to_dict()["results"][0]
    given = mtrain.evaluate(ckpt="run", target_lang="en", source="test.de", reference="test.en")
    assert stored["scores"] == given.to_dict()["results"][0]["scores"]
    assert "no test set from fr to de" in refused(
        "evaluate", "--ckpt", "run", "--source-lang", "fr"
    )


def test_training_goes_through_its_stages_and_ends_on_the_real_pairs(cli, arguments, batches):
    keys = [BOTH, with_text("de", "self"), f"train.init_from={MODEL}", "model=null"]
    result = cli(*arguments("run", *keys, "train.max_steps=20", "train.batch_tokens=1500"))
    assert result.code == 0, result.err
    real = {"<2de>", "<2en>"}
    assert batches[0] == real and batches[-2:] == [{"<2de>"}] * 2
    assert real | {"<2de><synthetic>"} in batches
    counts = json.loads(Path("run/data.json").read_text())
    assert counts["text"]["kept"] == counts["round 2"]["read"] == 60
    assert "Round 2 of translating the text gave" in result.err


def test_a_round_ends_early_if_most_translations_fail(cli, arguments, monkeypatch):
    chunks = iter([4, 9, 5, 5, 5, 5, 5, 5])  # of each ten, so many fail

    def translate(_, sentences):
        failing = next(chunks)
        return [("one.", "length" if n < failing else None) for n in range(len(sentences))]

    monkeypatch.setattr(ModelTeacher, "translate", translate)
    for module in (synthetic, stages):
        monkeypatch.setattr(module, "CHUNK_SENTENCES", 10)
    keys = [BOTH, with_text("de", "self"), "train.max_steps=10", "train.batch_tokens=1500"]
    assert cli(*arguments("run", *keys)).code == 0
    counts = json.loads(Path("run/data.json").read_text())
    assert [(counts[x]["read"], counts[x]["kept"]) for x in ("round 1", "round 2")] == [
        (20, 7),
        (60, 30),
    ]


def test_without_a_limit_each_stage_ends_with_its_patience(cli, arguments, batches):
    keys = ["train.max_steps=null", "train.patience=1", "train.validate_every=1"]
    said = cli(*arguments("run", BOTH, *keys, "train.learning_rate=1e-30")).err
    assert "Stopped by train.patience after 3 steps" in said and batches[-1] == {"<2de>"}


def test_a_higher_limit_brings_the_other_directions_back(cli, arguments, batches):
    cli(*arguments("run", BOTH, "train.max_steps=10"))
    batches.clear()
    assert cli(*arguments("run", BOTH, "train.max_steps=20")).code == 0
    assert batches[0] == {"<2de>", "<2en>"} and batches[-1] == {"<2de>"}


@pytest.mark.parametrize(("lang", "pairs"), [("en", "train, "), ("de", "train, "), ("en", "")])
def test_a_teacher_makes_the_pairs_once(cli, arguments, batches, monkeypatch, lang, pairs):
    keys = [with_text(lang, MODEL, pairs), "train.batch_tokens=2000", "data.augment=false"]
    assert "synthetic   60 pairs" in cli(*arguments("run", *keys)).err
    assert batches[0] == ({"", "<synthetic>"} if pairs else {""})
    (stored,) = Path("run/cache/translations").iterdir()
    expected = numbers(60, 7)["de" if lang == "en" else "en"].splitlines()
    written = [text for text, _ in json.loads(stored.read_text())]
    assert sum(map(str.__eq__, written, expected)) >= 57
    monkeypatch.delattr(ModelTeacher, "translate")
    assert cli(*arguments("run", *keys, "seed=2"), "--overwrite").code == 0


def test_overwriting_a_run_spares_the_teacher_and_bad_input_its_work(cli, refused, arguments):
    cli(*arguments("run"))
    again = arguments("run", with_text("en", "run"))
    assert "belongs to the run that it would replace" in refused(*again, "--overwrite")
    assert "leaves none" in refused(*arguments("new", with_text("en", MODEL), "data.valid=9999"))
    assert list(Path("new/cache/translations").iterdir())


def test_rounds_come_again_with_a_higher_limit_or_a_lost_cache(cli, arguments):
    keys = [BOTH, with_text("de", "self"), "data.cache_dir=shared"]
    assert "Round 2 " in cli(*arguments("run", *keys, "train.max_steps=5")).err
    shutil.rmtree("run/cache")
    said = cli(*arguments("run", *keys, "train.max_steps=20")).err
    assert "translates its text again" in said and "Round 4 " in said


def test_fine_tuning_finds_the_tag_of_a_close_language(cli, arguments, batches):
    files = [f"data.{x}={{source: {x}.de, target: {x}.en}}" for x in ("train", "valid")]
    keys = ["data.source_lang=de", "data.target_lang=en-GB", f"train.init_from={MODEL}"]
    assert cli(*arguments("run", *files, *keys, "model=null")).code == 0
    assert batches[0] == {"<2en>"}
    assert mtrain.Translator.load("run").translate([SAME["de"]]) == [SAME["en"]]


def test_a_kill_during_back_translation_changes_nothing(cli, arguments, outcome, monkeypatch):
    keys = [BOTH, with_text("de", "self"), f"train.init_from={MODEL}", "model=null"]
    keys += ["tokenizer.dropout=0.1", "train.max_steps=20", "train.batch_tokens=400", "threads=1"]
    killer = """
import os, sys
from mtrain.corpus import synthetic
from mtrain.__main__ import main
synthetic.CHUNK_SENTENCES, put = 25, synthetic.DiskCache.put
synthetic.DiskCache.put = lambda x, *more: (put(x, *more), x.suffix and os.kill(os.getpid(), 9))
main()
"""
    killed = subprocess.run([sys.executable, "-c", killer, *arguments("run", *keys)])
    assert killed.returncode and len(list(Path("run/cache/rounds").iterdir())) == 1
    monkeypatch.setattr(synthetic, "CHUNK_SENTENCES", 25)
    cli(*arguments("unbroken", *keys, "train.save_every=1", "train.keep_checkpoints=20"))
    assert "Resuming from step 7." in cli(*arguments("run", *keys)).err
    assert outcome("run") == outcome("unbroken")
    for step in (19, 15, 9):  # in the last stage, and after each round
        shutil.rmtree(shutil.copytree("unbroken", f"{step}") + "/model")
        for later in range(step + 1, 21):
            shutil.rmtree(f"{step}/checkpoints/step-{later}")
        record = json.loads(Path(f"{step}/run.json").read_text())
        Path(f"{step}/run.json").write_text(json.dumps(record | {"result": None}))
        assert f"Resuming from step {step}." in cli(*arguments(step, *keys)).err
        assert outcome(f"{step}") == outcome("unbroken")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["data.train=[train, {text: t, lang: fr, translate_with: self}]"], "in no pair"),
        (["data.train=[train, {text: t, lang: de, translate_with: self}]"], "learns de to en"),
        (["data.train=[train, {text: t, lang: de}]"], "translate_with: this key is required"),
        (["data.train=[train, {text: t, lang: en, translate_with: self}]"], "Cannot read t"),
        (["data.train=[train, {text: t, lang: de, translate_with: gone}]"], "not an mtrain model"),
        (
            [
                "data.train=[train, {text: t, lang: en, target_lang: fr, "
                f"translate_with: {MODEL}}}]"
            ],
            "does not translate en to fr",
        ),
        (
            [f"data.train={{text: t, lang: en, translate_with: {MODEL}}}", "data.valid=9"],
            "held out",
        ),
        (["data.valid={text: t, lang: de, translate_with: self}"], "is for data.train"),
        (["data.train={path: train, source_lang: fr}"], "no pairs from en to de"),
        (["data.train=[train, {path: train, source_lang: de}]"], "are both de"),
        (["data.valid=[valid, {path: valid, source_lang: fr}]"], "learns only en to de"),
        ([BOTH, "data.valid={path: valid, source_lang: de, target_lang: en}"], "main direction"),
        (
            [
                "data.train=[train, {source: train.en, target: train.de, target_lang: fr}]",
                f"tokenizer.model={STORED.parent}/release-92218aa-reserved/tokenizer.model",
            ],
            "no tag to choose",
        ),
    ],
)
def test_bad_input_is_refused_before_training(refused, arguments, keys, message):
    assert message in refused(*arguments("run", *keys))
    assert not Path("run").exists()
