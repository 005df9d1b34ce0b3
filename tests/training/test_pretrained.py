"""Fine-tuning pretrained models: their vocabulary, LoRA, resuming, and handing them back."""

import json
import math
import shutil
from collections import Counter
from pathlib import Path

import pytest
import safetensors.torch
import torch
import yaml
from sentencepiece import SentencePieceProcessor

import mtrain
from mtrain import Translator
from mtrain.engines.finding import FoundModel
from mtrain.pretrained.trimming import fit_vocabulary
from mtrain.storage.models import load_model
from tests.families import FAMILIES, Oracle

PAIRS = [
    ("one two.", "eins zwei."),
    ("the dog plays…", "der Hund spielt…"),
    ("a {cat}", "eine {Katze}"),
    ("three, four?", "drei，vier？"),
]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))


@pytest.fixture
def tune(tmp_path, monkeypatch, saved):
    """Fine-tune on four pairs, and return the model folder."""
    monkeypatch.chdir(tmp_path)
    for name, lines in [("source.txt", SOURCES), ("target.txt", TARGETS)]:
        Path(name).write_text("\n".join(lines), "utf-8")
    corpus = {"source": "source.txt", "target": "target.txt"}
    data = {"source_lang": "en", "target_lang": "de", "train": corpus, "valid": dict(corpus)}
    config = {
        "data": data | {"clean": False, "augment": False},
        "train": {"max_steps": 3, "learning_rate": 0.02, "select_by": "loss"},
        "decode": {"beam": 1, "max_length": 20},
        "device": "cpu",
        "threads": 1,
    }
    Path("tune.yaml").write_text(yaml.safe_dump(config))

    def run(family, output="run", **keys):
        overrides = {key.replace("__", "."): value for key, value in keys.items()}
        base = saved(family) if family in FAMILIES else family
        return mtrain.train(
            "tune.yaml", overrides={"train.init_from": base, "output_dir": output} | overrides
        )

    return run


def weights(folder):
    return safetensors.torch.load_file(Path(folder, "model.safetensors"))


def result(folder="run"):
    return json.loads(Path(folder, "run.json").read_text())["result"]


NO_DROPOUT = {f"model__{each}dropout": 0 for each in ("", "attention_", "activation_")}


@pytest.mark.parametrize("family", FAMILIES)
def test_it_learns_new_characters_and_transformers_agrees_after_export(tune, family):
    model = tune(family, tokenizer__trim=True, train__max_steps=100, **NO_DROPOUT)
    assert Translator.load(model).translate(SOURCES, raw=True) == TARGETS
    assert Translator.load(mtrain.export("run", "ct2")).translate(SOURCES, raw=True) == TARGETS
    folder = mtrain.export("run", "back", format="transformers")
    assert Oracle(folder, family).translate(SOURCES) == TARGETS
    assert Translator.load(folder).translate(SOURCES, raw=True, beam=1) == TARGETS


@pytest.mark.parametrize("family", ["marian", "m2m100", "nllb", "flan-t5"])
def test_trimming_keeps_the_corpus_split_and_the_logits_and_can_write_any_text(tune, saved, family):
    Path("source.txt").write_text("one two.\nthe dog plays")
    Path("target.txt").write_text("eins zwei.\nder Hund spielt")
    base = FoundModel.find(saved(family)).load()
    trimmed = load_model(tune(family, tokenizer__trim=True, train__learning_rate=1e-12))
    before, after = base.tokenizer.vocabulary(), trimmed.tokenizer.vocabulary()
    assert len(after) < len(before) - 10
    split = [
        [pieces[token] for token in each.tokenizer.encode("der Hund spielt eins zwei.")]
        for each, pieces in [(base, before), (trimmed, after)]
    ]
    assert split[0] == split[1]
    unseen = "Katze fünf, čtyři (quatre)!"
    assert trimmed.tokenizer.decode(trimmed.tokenizer.encode(unseen)) == unseen
    states, kept = torch.eye(16), [before.index(piece) for piece in after]
    logits = base.transformer.logits(states)[:, kept]
    torch.testing.assert_close(trimmed.transformer.logits(states), logits)


@pytest.mark.parametrize(
    ("family", "languages", "prompts"),
    [
        ("nllb", ("hsb", "dsb"), (("hsb_Latn",), ("dsb_Latn",))),
        ("m2m100", ("hsb", "de"), (("__hsb__",), ("__de__",))),
        ("marian-multi", ("en", "hsb"), ((">>hsb<<",), ())),
        ("marian-multi", ("hsb", "de"), ((">>deu<<",), ())),
        ("madlad", ("en", "hsb"), (("▁", "<2hsb>"), ())),
        ("marian", ("hsb", "de"), ((), ())),
    ],
)
def test_a_new_language_gets_a_tag(tune, family, languages, prompts, monkeypatch):
    monkeypatch.setattr("mtrain.training.adapting.ROUNDS", (1,))
    keys = {"data__source_lang": languages[0], "data__target_lang": languages[1]}
    model = load_model(tune(family, train__max_steps=100, **keys, **NO_DROPOUT))
    assert model.card.prompts == prompts
    assert Translator.load("run").translate(SOURCES, raw=True) == TARGETS
    oracle = Oracle(mtrain.export("run", "back", format="transformers"), family)
    oracle.prompt = "" if prompts[1] else "".join(f"{tag} " for tag in prompts[0][-1:])
    assert oracle.translate(SOURCES) == TARGETS


def test_a_new_tag_starts_from_the_one_that_explains_its_text(tune, saved, caplog):
    Path("source.txt").write_text("six\na cat")
    Path("target.txt").write_text("sechs acht\neine Katze")
    oracle, losses = Oracle(saved("marian-multi"), "marian-multi"), {}
    for tag in (">>deu<<", ">>nld<<", ">>swe<<"):
        oracle.prompt = f"{tag} "
        found = oracle.logits(["six", "a cat"], ["sechs acht", "eine Katze"])
        losses[tag] = torch.nn.functional.cross_entropy(*found)
    best = min(losses, key=losses.get)
    model = load_model(tune("marian-multi", data__target_lang="fo", train__learning_rate=1e-12))
    assert f"Its new tag >>fo<< starts from {best}" in caplog.text and best != ">>deu<<"
    new, related = map(model.tokenizer.vocabulary().index, [">>fo<<", best])
    torch.testing.assert_close(*model.transformer.embedding[[new, related]])


def test_t5_gets_a_task_prefix_for_a_new_direction(tune):
    tokenizer = load_model(tune("t5", data__source_lang="de", data__target_lang="en")).tokenizer
    assert tokenizer.decode(tokenizer.source_prefix) == "translate German to English:"


@pytest.mark.parametrize("family", ["marian", "nllb", "flan-t5"])
def test_the_first_validation_is_the_base_and_nothing_worse_replaces_it(
    tune, saved, family, capsys
):
    Path("source.txt").write_text("one two.\nthe dog plays")
    Path("target.txt").write_text("eins zwei.\nder Hund spielt")
    tune(family, train__learning_rate=50, train__validate_every=1, train__precision="float32")
    languages = {"nllb": {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}}.get(family, {})
    oracle = Oracle(saved(family), family, **languages)
    logits, labels = oracle.logits(["one two.", "the dog plays"], ["eins zwei.", "der Hund spielt"])
    scored = labels != oracle.tokenizer.convert_tokens_to_ids("deu_Latn")  # the tag is given
    loss = torch.nn.functional.cross_entropy(logits[scored], labels[scored]).item()
    assert result()["validation"]["before"]["loss"] == pytest.approx(loss, abs=1e-4)
    assert result()["best_step"] == 0 and "the starting model is kept" in capsys.readouterr().err
    base = FoundModel.find(saved(family)).load().transformer.state_dict()
    torch.testing.assert_close(weights("run/model"), base, atol=0, rtol=0)


def test_a_base_that_stays_best_is_stored_with_its_own_vocabulary(tune):
    base = tune("nllb", "base", train__max_steps=100, **NO_DROPOUT)
    Path("few.tsv").write_text("en\tde\nsix~\tsechs~\n")
    keys = {"data__train": "few.tsv", "tokenizer__trim": True, "train__select_by": "chrf"}
    for steps in (1, 2):  # the second run resumes
        model = tune(base, train__max_steps=steps, train__learning_rate=1, **keys)
        assert (
            result()["validation"]["before"]["chrf"]
            == result("base")["validation"]["after"]["chrf"]
        )
        assert load_model(model).tokenizer.sha256 == load_model(base).tokenizer.sha256
        torch.testing.assert_close(weights(model), weights(base), atol=0, rtol=0)


def test_a_trimmed_model_finds_the_tags_of_its_lost_directions_again(refused, tune):
    tune("marian-multi", "german", tokenizer__trim=True)
    assert "into deu, not nl" in refused(
        "translate", "--ckpt", "german", "--target-lang", "nl", "one"
    )
    assert load_model(tune("german", data__target_lang="nl")).card.prompts.source == (">>nld<<",)


@pytest.mark.parametrize(
    ("family", "lost"),
    [
        ("marian-multi", [("en", "nl")]),
        ("m2m100", [("en", "fr"), ("fr", "de")]),
        ("nllb", [("en", "fr"), ("fr", "de")]),
        ("madlad", [("en", "fr"), ("fr", "de")]),
        ("t5", [("en", "fr")]),
    ],
)
def test_the_export_of_a_trimmed_model_refuses_its_lost_directions(refused, tune, family, lost):
    tune(family, tokenizer__trim=True, train__max_steps=1)
    for format in ("ctranslate2", "transformers"):
        card = FoundModel.find(mtrain.export("run", format, format=format)).card
        assert card.prompts == FoundModel.find(Path("run")).card.prompts
        for source, target in lost:
            flags = ["--source-lang", source, "--target-lang", target]
            said = refused("translate", "--ckpt", format, *flags, "one")
            assert ", not fr." in said or ", not nl." in said


def test_trimming_keeps_the_frequent_subwords_of_an_alphabetical_vocabulary(saved):
    tokenizer = FoundModel.find(saved("marian-big")).tokenizer()
    scores = Counter()  # as SentencePiece has them, on the side where each is more frequent
    for name in ("source.spm", "target.spm"):
        side = SentencePieceProcessor(str(saved("marian-big") / name))
        own = {side.id_to_piece(n): math.exp(side.get_score(n)) for n in range(3, len(side))}
        scores |= Counter({piece: share for piece, share in own.items() if len(piece) > 3})
    kept = fit_vocabulary(tokenizer, [(["."], ["."])], trim=True).vocabulary()
    frequent = [piece for piece, _ in scores.most_common(10)]
    assert "▁яма" in frequent and set(frequent) <= set(kept) and not set(scores) <= set(kept)


def test_overwrite_also_replaces_the_checkpoint_of_step_0(cli, tune, saved):
    tune("marian", train__max_steps=1)
    keys = [f"train.init_from={saved('t5')}", "output_dir=run", "train.max_steps=1"]
    flags = [x for key in keys for x in ("--set", key)]
    assert cli("train", "tune.yaml", "--overwrite", *flags).code == 0
    assert load_model(Path("run/checkpoints/step-0")).card.origin.family == "t5"
    assert not Path("run/checkpoints/step-0/source.model").exists()


def test_a_run_may_not_hide_its_base(tune, saved):
    shutil.copytree(saved("t5"), "base/model")
    for output in ("base", "base/model"):
        with pytest.raises(mtrain.InputError, match="would hide it"):
            tune("base/model", output)


def test_lora_changes_each_matrix_by_its_rank_and_only_new_embeddings(tune):
    start = weights(tune("flan-t5", "start", train__learning_rate=1e-12))
    model = tune("flan-t5", train__lora=2, train__max_steps=10, train__weight_decay=0.1)
    new_tokens = list(load_model(model).card.new_tokens)
    assert weights(model).keys() == start.keys() and new_tokens
    for name, each in weights(model).items():
        change = each - start[name]
        if "embedding" in name:
            assert (change.abs().amax(1) > 1e-6).nonzero()[:, 0].tolist() == new_tokens
        elif "sublayer" in name:
            assert torch.linalg.matrix_rank(change, atol=1e-5) == 2
        else:
            assert change.abs().max() < 1e-6
    # The merged model gives the loss that was measured with adapters.
    counts = [len(ids) for ids in load_model(model).tokenizer.encode_target(TARGETS)]
    scores = Translator.load(model).score(SOURCES, TARGETS, length_penalty=0)
    assert -sum(scores) / sum(counts) == pytest.approx(
        result()["validation"]["after"]["loss"], 1e-4
    )


@pytest.mark.parametrize("lora", [None, 2])
def test_base_share_mixes_the_trained_and_the_starting_weights(tune, lora):
    start = weights(tune("t5", "start", train__learning_rate=1e-12))
    keys = {"train__lora": lora, "train__learning_rate": 0.002}
    plain, mixed = tune("t5", "plain", **keys), tune("t5", "mixed", train__base_share=0.25, **keys)
    assert result("plain")["best_step"] == result("mixed")["best_step"] == 3
    expected = {name: 0.75 * each + 0.25 * start[name] for name, each in weights(plain).items()}
    torch.testing.assert_close(weights(mixed), expected)


def test_marians_start_embedding_stays_zero(tune):
    model = load_model(tune("marian", train__max_steps=10))
    assert result()["best_step"] == 10
    assert not model.transformer.embedding[model.tokenizer.start].any()


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("t5", {"train__base_share": 0.3}),
        ("nllb", {"train__lora": 2, "tokenizer__trim": True, "data__source_lang": "fo"}),
        ("marian", {"train__lora": 2, "train__average_decay": 0.9, "train__base_share": 0.3}),
        ("flan-t5", {"train__lora": 2, "train__optimizer": "muon", "train__consistency": 1}),
    ],
)
def test_a_killed_run_resumes_to_the_same_weights_without_its_base(
    tune, saved, monkeypatch, family, keys
):
    monkeypatch.setattr("mtrain.training.adapting.ROUNDS", (1,))
    keys |= {"train__max_steps": 9, "train__save_every": 3, "train__validate_every": 4}
    keys |= {"train__batch_tokens": 16, "data__augment": True, "threads": 2}
    base = shutil.copytree(saved(family), Path("base"))
    unbroken = tune(base, "unbroken", **keys)
    step, deaths = mtrain.training.trainer.Trainer.train_step, [2, 8]

    def dying(trainer, batch, number, *more):
        if number in deaths[:1]:
            raise SystemExit(deaths.pop(0))
        return step(trainer, batch, number, *more)

    monkeypatch.setattr("mtrain.training.trainer.Trainer.train_step", dying)
    while deaths:
        with pytest.raises(SystemExit):
            tune(base, **keys)
        for folder in (base, "run/cache"):
            shutil.rmtree(folder, ignore_errors=True)
    for folder in (tune(base, **keys), "run/checkpoints/step-9"):
        same = Path(str(folder).replace("run", "unbroken", 1))
        torch.testing.assert_close(weights(folder), weights(same), atol=0, rtol=0)
    assert result() | {"seconds": 0} == result(unbroken.parent) | {"seconds": 0}


def test_defaults_are_recorded_and_the_written_config_trains_the_same(cli, tune, saved):
    Path("tune.yaml").write_text(Path("tune.yaml").read_text().replace("learning_rate: 0.02", ""))
    model = tune("t5")
    written = yaml.safe_load(Path("run/config.yaml").read_text())
    assert written["train"]["optimizer"] == "adamw" and written["model"]["norm_type"] == "rms"
    again = cli(
        "train", "tune.yaml", "--set", f"train.init_from={saved('t5')}", "--set", "output_dir=run"
    )
    assert "already finished" in again.err
    assert cli("train", "run/config.yaml", "--set", "output_dir=again").code == 0
    torch.testing.assert_close(weights("again/model"), weights(model), atol=0, rtol=0)


def test_the_model_card_names_the_base_the_data_and_the_scores(tune, saved):
    base = shutil.copytree(saved("marian"), Path("*my* [model]"))
    tune(base, data__test={"source": "source.txt", "target": "target.txt"})
    card = (mtrain.export("run", "back", format="transformers") / "README.md").read_text()
    assert yaml.safe_load(card.split("---")[1])["license"] == "cc-by-nc-4.0"
    after = result()["validation"]["after"]
    for fact in [
        r"Base model: \*my\* \[model\]",
        "forbids commercial use",
        "| training pairs | 4 |",
        f"| validation | en to de | {after['bleu']:.2f} | {after['chrf']:.2f} |",
        "| validation, before fine-tuning | en to de |",
        "| test | en to de |",
    ]:
        assert fact in card


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["train.lora=4", "train.init_from=null"], "lora is for fine-tuning"),
        (["tokenizer.trim=true", "train.init_from=null"], "is for a pretrained model"),
        (["train.precision=float16"], "overflow in float16"),
        (["model.encoder_attention={band: 1}"], "relative positions need full attention"),
        (["model.dim=32"], "model.dim is 32, but 16"),
    ],
)
def test_settings_that_cannot_work_are_refused(refused, tune, saved, keys, message):
    keys = [f"train.init_from={saved('t5')}", *keys]
    assert message in refused("train", "tune.yaml", *(x for key in keys for x in ("--set", key)))
    assert not Path("runs").exists()


def test_a_model_too_large_to_train_is_refused_before_its_weights_are_read(refused, tune, saved):
    base = shutil.copytree(saved("flan-t5"), Path("base"))
    (base / "model.safetensors").unlink()
    config = json.loads((base / "config.json").read_text())
    (base / "config.json").write_text(
        json.dumps(config | {"d_model": 65_536, "d_ff": 65_536, "num_layers": 200})
    )
    message = refused("train", "tune.yaml", "--set", "train.init_from=base")
    assert "GB of memory" in message and "Try train.lora: 16 or tokenizer.trim" in message


@pytest.mark.parametrize(("family", "trim"), [("t5", False), ("marian", False), ("nllb", True)])
def test_a_new_script_gets_subwords_that_transformers_reads_too(tune, family, trim):
    words = ["ሰላም", "ለዓለም", "ሰላምታ", "ዓለም"]
    targets = [" ".join(words[n:] + words[:n]) for n in range(4)]
    Path("target.txt").write_text("\n".join(targets), "utf-8")
    tokenizer = load_model(tune(family, tokenizer__trim=trim)).tokenizer
    theirs = Oracle(mtrain.export("run", "back", format="transformers"), family).tokenizer
    for text in targets:
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == text and len(ids) < len(text) / 2
        assert theirs(text_target=text, add_special_tokens=False).input_ids == ids
