"""Training with `data.fuzzy_matches`."""

import json
import random
import signal
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz import fuzz

import mtrain
from mtrain.batches.near_matches import WITH_MATCH, Matcher
from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.engines.loading import find_models
from mtrain.memory.hints import NearMatches
from mtrain.training.trainer import Trainer
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

FUZZY = ["data.train=test", "data.fuzzy_matches=true"]


def pairs_of(prefix):
    sides = (Path(f"{prefix}.{each}").read_text("utf-8").splitlines() for each in ("en", "de"))
    return list(zip(*sides, strict=True))


def test_each_source_is_followed_by_the_translation_of_its_closest_other(project):
    """Dropped rows, held-out rows and another direction must not shift the matches."""
    pairs = list(dict.fromkeys(pairs_of("train")))[:200]
    rows = [*pairs, *pairs[:20], ("one two.", "")]
    random.Random(0).shuffle(rows)
    Path("main.tsv").write_text("".join(f"{one}\t{other}\n" for one, other in rows), "utf-8")
    corpora = [{"path": "test", "source_lang": "de", "target_lang": "en"}, "main.tsv"]
    keys = {"train": corpora, "valid": 30, "test": None, "clean": True, "fuzzy_matches": True}
    config = load_config(project, {f"data.{key}": value for key, value in keys.items()})
    data = prepare_data(config, Path("cache"), lambda event: None)
    tokenizer, indices = data.tokenizer, np.arange(len(data.train))
    known = {
        target: source for source, target in pairs if (source, target) not in data.held["valid"]
    }

    matcher = Matcher(data.matches, data.subsets[0], tokenizer, 0)
    matched, others = matcher(indices, None, 0, 1)
    assert len(matched) + len(others) == len(indices)
    assert len(matched) / len(indices) == pytest.approx(WITH_MATCH, abs=0.1)
    assert set(others) != set(matcher(indices, None, 1, 1)[1])
    for ids, target in matched:
        cut = ids.index(tokenizer.end)
        source, shown = tokenizer.decode(ids[:cut]), tokenizer.decode(ids[cut + 1 : -1])
        assert known[tokenizer.decode(target[:-1])] == source != known[shown]
        best = max(fuzz.ratio(source, each) for each in known.values() if each != source)
        assert fuzz.ratio(source, known[shown]) == best


@pytest.mark.parametrize("least", [0.75, None])
def test_training_and_translating_show_only_matches_that_are_similar_enough(cli, arguments, least):
    keys = [*FUZZY, f"data.min_similarity={json.dumps(least)}", "train.max_steps=1"]
    assert cli(*arguments("run", *keys)).code == 0
    (entry,) = Path("run/cache").glob("corpus-*")
    stored = Path("run/model/memory.jsonl").read_text("utf-8").splitlines()
    known = {source: target for source, target, _ in map(json.loads, stored)}

    def is_close(text):
        return any(fuzz.ratio(text, x) >= 100 * (least or 2) for x in known if x != text)

    expected = [is_close(source) for source, _ in pairs_of("test")]
    assert (NearMatches.open(entry).numbers >= 0).tolist() == expected

    spec = find_models([Path("run")], device="cpu")
    new = [f"{source[:-1]} {more}." for source in known for more in ("one", "seven eight")]
    found = Pipeline.load(spec).translate(as_units(new), check_options(spec, max_length=1))
    end = spec.models[0].tokenizer().end
    shown = [x.parts[0].source.count(end) > 1 for x in found if x.origin == "model"]
    assert shown == [is_close(x) for x in new if x not in known]
    assert any(shown) == any(expected) == bool(least) and not all(shown)
    assert mtrain.Translator.load("run").translate(known) == list(known.values())


def test_a_run_resumes_exactly_and_gives_back_its_training_pairs(
    cli, refused, arguments, outcome, monkeypatch
):
    keys = [*FUZZY, "train.batch_tokens=40", "data.both_directions=true", "tokenizer.dropout=0.1"]
    assert cli(*arguments("unbroken", *keys)).code == 0
    update = Trainer.train_step

    def interrupted(trainer, batch, step, *more):
        if step == 3:
            signal.raise_signal(signal.SIGINT)
        return update(trainer, batch, step, *more)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train_step", interrupted)
        assert cli(*arguments("run", *keys)).code == 130
    assert "data.fuzzy_matches" in refused(*arguments("run", *keys, "data.fuzzy_matches=false"))
    assert "Resuming from step" in cli(*arguments("run", *keys)).err
    assert outcome("run") == outcome("unbroken")

    held = dict(pairs_of("valid"))
    approved = {source: target for source, target in pairs_of("test") if source not in held}
    stored = Path("run/model/memory.jsonl").read_text("utf-8").splitlines()
    assert {source: target for source, target, _ in map(json.loads, stored)} == approved
    translator = mtrain.Translator.load("run")
    assert translator.translate(approved) == list(approved.values())
    backwards = translator.translate(approved, source_lang="de", target_lang="en", max_length=3)
    assert backwards != list(approved.values())


def test_the_text_does_not_pass_to_a_model_without_the_key(cli, project):
    base = Path(__file__).parents[1] / "storage/release-0a7e5c3-memory/model"
    data = {"source_lang": "en", "target_lang": "de", "train": "test", "valid": 2}
    config = {"output_dir": "run", "data": data, "train": {"init_from": str(base), "max_steps": 1}}
    project.write_text(json.dumps(config))
    assert cli("train", project).code == 0
    assert not list(Path("run").rglob("memory.jsonl"))
    assert cli("translate", "--ckpt", "run", "one.").code == 0
