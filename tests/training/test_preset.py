import itertools
import json
import os
from collections import Counter
from pathlib import Path

import pytest
import yaml

from mtrain.config.parsing import load_config, recipe_text
from mtrain.corpus.measuring import CorpusSize, measure
from mtrain.storage.cards import read_card
from mtrain.training import hardware, preset

CAPTIONS = 320_000  # words
TEXT = {"text": "test.de", "lang": "de", "translate_with": "self"}


@pytest.fixture
def auto(project):
    """The recipe, with the tiny project's corpus."""
    Path("auto.yaml").write_text(recipe_text("auto").replace("translations.tsv", "train"))
    return Path("auto.yaml")


@pytest.fixture
def chosen(auto, monkeypatch):
    """The config for a corpus of so many words, on a device of some speed."""

    def choose(words=CAPTIONS, speed=1e11, alphabet=60, text_words=0, base=None, forms=0, **keys):
        forms = range(forms or min(10**6, round(4 * words**0.7)))  # as Heaps' law has it
        size = CorpusSize(1 + words // 12, words, Counter(map(chr, range(alphabet))), forms)
        size.text_words = text_words
        monkeypatch.setattr(preset, "measure", lambda *_: size)
        monkeypatch.setattr(hardware, "operations_per_second", lambda _: speed)
        keys = {key.replace("__", "."): value for key, value in keys.items()}
        return preset.choose(load_config(auto, keys), base, print).config

    return choose


def parameters(config):
    return config.model.count_parameters(vocab_size=0)


def test_more_time_never_gives_a_smaller_model_or_less_dropout_for_the_same_model(chosen):
    for words, speed in itertools.product([2, 3000, CAPTIONS, 10**8], [2e10, 3e12]):
        configs = [chosen(words, speed, train__max_minutes=4.0**n) for n in range(-3, 7)]
        for less, more in itertools.pairwise(configs):
            assert parameters(less) <= parameters(more) <= 4 * parameters(less)
            alike = [(x.model.dim, x.tokenizer, x.data.both_directions) for x in (less, more)]
            if parameters(less) == parameters(more) and alike[0] == alike[1]:
                assert less.model.dropout <= more.model.dropout


def test_more_text_gives_more_subwords_and_less_dropout(chosen):
    configs = [chosen(words) for words in (3000, 50_000, CAPTIONS, 10**6, 10**7)]
    sizes, rates = zip(*((x.tokenizer.vocab_size, x.model.dropout) for x in configs), strict=True)
    assert sorted(sizes) == list(sizes) and sizes[0] < sizes[-1]
    assert sorted(rates, reverse=True) == list(rates) and rates[0] > rates[-1] == 0
    assert chosen(3000, alphabet=2000).tokenizer.vocab_size > 4000


def test_a_small_model_on_a_cpu_makes_an_update_in_one_pass(chosen):
    small, large = (chosen(device="cpu", model__dim=dim).train for dim in (128, 512))
    assert small.micro_batch_tokens > 2 * small.batch_tokens and not large.micro_batch_tokens


def test_given_keys_win_and_the_rest_fits_them(chosen, auto):
    config = chosen(3000, model__dim=40, model__dropout=0, train__optimizer="adamw")
    assert (config.model.dim, config.model.ffn_dim, config.model.dropout) == (40, 80, 0)
    assert (config.train.consistency, config.train.learning_rate) == (0, None)
    assert (chosen(model__heads=6).model.dim % 12, chosen(model__dim=132).model.heads) == (0, 2)
    assert chosen(10**7, train__consistency=1).model.dropout > 0
    auto.write_text(auto.read_text().replace("train: {max_minutes: 10}", ""))
    assert (chosen().train.max_minutes, chosen(train__max_steps=5).train.max_minutes) == (10, None)


def test_a_small_corpus_gets_more_variety_with_more_time(chosen):
    short, long = (chosen(30_000, 2e10, train__max_minutes=minutes) for minutes in (0.5, 60))
    assert (short.data.both_directions, short.tokenizer.dropout) == (False, 0)
    assert (long.data.both_directions, long.tokenizer.dropout) == (True, 0.1)


def test_many_rare_words_bring_subword_dropout_sooner(chosen):
    few, many = (chosen(140_000, forms=each, train__max_minutes=5) for each in (12_000, 46_000))
    assert few.tokenizer.dropout == 0 < many.tokenizer.dropout <= 0.1


def test_a_large_corpus_gets_larger_batches_unless_the_run_is_very_short(chosen):
    small, usual, large, huge = (
        chosen(words, train__max_minutes=5).train.batch_tokens
        for words in (50_000, CAPTIONS, 2 * 10**6, 10**8)
    )
    assert small < usual and 2 * usual < large <= huge <= 3 * usual
    assert chosen(10**8, train__max_minutes=0.25).train.batch_tokens == 2400


def test_the_softmax_is_sampled_only_where_time_is_short_and_subwords_are_many(chosen):
    assert chosen(train__max_minutes=2).train.sampled_softmax == preset.DRAWS
    assert chosen(train__max_minutes=600).train.sampled_softmax is None
    assert chosen(train__max_minutes=2, tokenizer__vocab_size=2000).train.sampled_softmax is None
    assert chosen(train__max_minutes=2, train__sampled_softmax=None).train.sampled_softmax is None


@pytest.mark.parametrize(
    ("words", "epochs", "is_helped"),
    [
        (CAPTIONS, 3, True),
        (CAPTIONS, 15, False),  # 4% of its words are different ones
        (20_000, 15, True),  # 10% are
        (10**8, 3, False),
    ],
)
def test_ngrams_and_alignment_help_short_runs_and_rare_words(chosen, words, epochs, is_helped):
    train = chosen(words, speed=1e15, train__max_epochs=epochs).train
    assert train.letter_ngrams == bool(train.guided_alignment) == is_helped


@pytest.mark.parametrize("words", [3000, 30_000, CAPTIONS, 10**7])
def test_text_is_used_from_some_limit_on_and_changes_nothing_below_it(chosen, words):
    used = []
    for minutes in (4.0**n for n in range(-5, 9)):
        config = chosen(
            words, text_words=words, data__train=["train", TEXT], train__max_minutes=minutes
        )
        used.append(config.data.use_text)
        if config.data.use_text:
            assert config.data.both_directions
        else:
            alone = chosen(words, train__max_minutes=minutes)
            assert config.data.both_directions == alone.data.both_directions
            assert config.model_copy(update={"data": alone.data}) == alone
    assert used == sorted(used) and used[0] < used[-1]


def test_the_opposite_direction_is_learned_only_where_it_is_needed(chosen):
    def data(text=TEXT, text_words=10**7, **keys):
        return chosen(10**7, text_words=text_words, data__train=["train", text], **keys).data

    assert data(data__use_text=True).both_directions
    assert not data(TEXT | {"lang": "en"}, data__use_text=True).both_directions
    assert data(speed=1e15).both_directions
    assert not data(speed=1e15, text_words=1000).both_directions
    assert not data(speed=1e15, data__use_text=False).both_directions
    backwards = {"path": "valid", "source_lang": "de", "target_lang": "en"}
    scored = data(data__valid=["valid", backwards])
    assert scored.both_directions and not scored.use_text


def test_a_short_run_says_that_it_leaves_out_the_text_and_is_as_without_it(
    cli, refused, auto, outcome
):
    def command(name, *keys):
        keys = [f"output_dir={name}", "decode.max_length=8", "train.max_steps=1", *keys]
        return ["train", auto, *(each for key in keys for each in ("--set", key))]

    text = f"data.train=[train, {json.dumps(TEXT)}]"
    assert "the text is left out" in cli(*command("text", text)).err
    assert cli(*command("alone")).code == 0
    assert outcome("text") == outcome("alone")
    longer = command("text", text, "train.max_steps=2", "data.use_text=true")
    assert "another data.use_text" in refused(*longer)
    assert "Cannot read absent" in refused(*command("typo", text.replace("test.de", "absent")))


def test_only_close_matches_are_shown_and_none_in_a_short_run(chosen):
    def least(minutes, **keys):
        config = chosen(train__max_minutes=minutes, data__fuzzy_matches=True, **keys)
        return config.data.min_similarity

    assert (least(0.5), least(10)) == (None, preset.CLOSE_MATCH)
    assert (least(0.5, data__min_similarity=0.7), least(10, data__min_similarity=None)) == (
        0.7,
        None,
    )
    editor = read_card(Path(__file__).parents[1] / "storage/release-0a7e5c3-memory/model")
    assert least(0.01, base=editor) == 0.6


def test_a_corpus_is_measured_alike_in_any_script(auto):
    for language, line in [("en", "Where is the red house?"), ("zh", "红色的房子在哪？")]:
        Path(f"text.{language}").write_text(f"{line}\n" * 100, "utf-8")
    keys = {"data.train": "text", "data.target_lang": "zh"}
    size = measure(load_config(auto, keys).data, lambda _: None)
    assert (size.pairs, size.words) == (100, pytest.approx(400, rel=0.1))
    assert size.alphabet == len(set("Where is the red house?红色的房子在哪？"))


def test_a_run_says_and_keeps_its_choices(cli, refused, auto, monkeypatch):
    command = ["train", auto, "--set", "decode.max_length=8", "--set", "train.max_steps=2"]
    said = cli(*command).err
    config = yaml.safe_load(Path("runs/auto/config.yaml").read_text())
    assert f"tokenizer.vocab_size {config['tokenizer']['vocab_size']}: for " in said
    assert "already finished" in cli("train", "runs/auto/config.yaml").err
    monkeypatch.delattr(preset, "measure")  # so that choosing again would fail
    assert "Resuming from step 2." in cli(*command, "--set", "train.max_steps=3").err
    config["train"]["max_steps"] = 3
    assert yaml.safe_load(Path("runs/auto/config.yaml").read_text()) == config
    assert "another model.dim" in refused(*command, "--set", "model.dim=64")


def test_a_run_that_has_learned_all_stops_early(cli, auto, monkeypatch):
    monkeypatch.setattr(preset, "MAX_EPOCHS", 2)
    monkeypatch.setattr(preset, "MIN_STEPS", 0)
    said = cli("train", auto, "--set", "data.train=test", "--set", "decode.max_length=8").err
    assert json.loads(Path("runs/auto/run.json").read_text())["result"]["epochs"] == 2
    assert "has learned all that it can" in said and "more time:" not in said


def test_an_empty_corpus_is_explained(refused, auto):
    Path("none.en").touch()
    Path("none.de").touch()
    assert "no pair has text" in refused("train", auto, "--set", "data.train=none")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_refused(refused, auto):
    os.mkfifo("pipe.tsv")
    assert "is a pipe" in refused("train", auto, "--set", "data.train=pipe.tsv")
