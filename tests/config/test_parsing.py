import gzip
import re
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import pytest

from mtrain.config.corpora import FilePair, HubCorpus
from mtrain.config.parsing import (
    dump_config,
    load_config,
    parse_assignments,
    recipe_names,
    recipe_text,
)
from mtrain.config.schema import Config
from mtrain.config.values import Section
from mtrain.errors import InputError

MINIMAL = "data:\n  source_lang: en\n  target_lang: de\n  train: corpus/train\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_load(text, *assignments):
        Path("my.yaml").write_bytes(text.encode())
        return load_config(Path("my.yaml"), parse_assignments(assignments))

    return write_and_load


def test_the_defaults_are_the_classic_base_model(load):
    config = load(MINIMAL)
    model = config.model
    assert config.output_dir == Path("runs/my")
    assert (model.dim, model.heads, model.ffn_dim, model.encoder_layers) == (512, 8, 2048, 6)
    assert (model.activation, model.norm, model.positions) == ("relu", "post", "sinusoidal")


def test_scalars_mean_what_was_typed(load):
    text = MINIMAL.replace("de\n", "no\n") + "seed: 010\nmodel:\n  dropout: 1e-1\n"
    config = load(text + "train: {max_steps: 10_000, batch_tokens: 2e3, optimizer: AdamW}")
    assert (config.data.target_lang, config.seed, config.model.dropout) == ("no", 10, 0.1)
    train = config.train
    assert (train.max_steps, train.batch_tokens, train.optimizer) == (10_000, 2000, "adamw")


def test_a_file_saved_on_windows_with_an_empty_section(load):
    assert load("\ufeff" + (MINIMAL + "\nmodel:\n").replace("\n", "\r\n")) == load(MINIMAL)


def test_extends_merges_sections_and_replaces_corpora(load):
    Path("base").mkdir()
    Path("base/a.yaml").write_text(
        "output_dir: theirs\nmodel: {dim: 64, heads: 2}\ntrain: {max_steps: 5}\n"
        "data: {source_lang: en, target_lang: de, clean: false, train: {dataset: a/b, name: c}}"
    )
    Path("base/b.yaml").write_text("extends: a.yaml\nmodel: {heads: 4}")
    config = load(
        "extends: base/b.yaml\ntrain: {max_steps: null}\n"
        "data: {train: {dataset: d/e}, clean: {empty: true}}"
    )
    assert (config.model.dim, config.model.heads, config.train.max_steps) == (64, 4, None)
    assert config.data.train == [HubCorpus(dataset="d/e")]
    assert (config.data.clean.empty, config.data.clean.too_long) == (True, False)
    assert config.output_dir == Path("runs/my")


def test_a_pattern_is_replaced_whole(load):
    Path("a.yaml").write_text(MINIMAL + "model: {encoder_attention: {band: 3, global: 1}}")
    pattern = load(
        "extends: a.yaml\nmodel: {encoder_attention: {block: 4}}"
    ).model.encoder_attention
    assert (pattern.band, pattern.global_, pattern.block) == (None, None, 4)


def test_set_reads_its_value_as_yaml(load):
    config = load(
        MINIMAL + "  test: 5\nmodel: {heads: 4}",
        "data.train={source: a, target: b}",
        "data.train.target=c=d",
        "data.valid=100",
        "data.test=null",
        "model={dim: 64}",
    )
    assert config.data.train == [FilePair(source="a", target="c=d")]
    assert (config.data.valid, config.data.test) == (100, None)
    assert (config.model.dim, config.model.heads) == (64, 4)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "model:\n  encoder_layer: 3",
            "line 6: model.encoder_layer: unknown key. Did you mean enc",
        ),
        ("Model: {}", "line 5: Model: unknown key. Did you mean model?"),
        ("model:\n  dim: 128\nmodel:\n  heads: 4", "line 7: model is already set on line 5"),
        ("model:\n  dropout: .nan", "line 6: model.dropout: should be a valid number"),
        ("model:\n  dropout: nan", "line 6: model.dropout: should be a finite number"),
        ("model:\n  dropout: 1", "line 6: model.dropout: should be less than 1"),
        ("model:\n  dim: 100", "line 5: model: dim (100) must be a multiple of heads (8)"),
        ("model: {dim: 24, positions: rotary}", "(3) must be even"),
        ("model: {norm: both}", "model.norm: should be 'post' or 'pre', not 'both'"),
        ("model: {dropout: 0}\ntrain: {consistency: 1}", "line 6: train: consistency compares"),
        ("model: big", "line 5: model: should be a section"),
        ("train: {max_steps: 1.5}", "train.max_steps: should be a valid integer, not '1.5'"),
        ("train: {batch_tokens: 4.000}", "line 5: train.batch_tokens: 4.000 is ambiguous"),
        ("train:\n  max_steps: 1,250,000", "with digits only: 1250000"),
        ("  valid: 1.000", "line 5: data.valid: give a corpus, a whole number of pairs or"),
        ("  valid: 0", "line 5: data.valid: should be greater than or equal to 1"),
        ("  valid: 0.1", "line 5: data.valid: give a corpus, a whole number of pairs or"),
        ("  test: false", "line 5: data.test: give a corpus, a whole number of pairs or null"),
        ("learning_rate: 1", "unknown key. Did you mean train.learning_rate?"),
        ("  valid: {source: a}", "data.valid.target: this key is required"),
        ("  valid: {file: a}", "line 5: data.valid: write a corpus as"),
        ("  valid:\n  - a\n  - {dataset: a, splitt: b}", "line 7: data.valid.1.splitt: unknown"),
        ("  valid: {dataset: a, columns: [x]}", "data.valid.columns: give two values"),
        ("  valid: {source: a, target: b, encoding: hex}", "unknown encoding 'hex'"),
        ("model: {encoder_attention: {}}", "model.encoder_attention: give at least one of"),
        ("model: {decoder_attention: {band: null}}", "model.decoder_attention: give at least"),
        ("model: {encoder_attention: {band: -1}}", "model.encoder_attention.band: should be"),
        ("model: {encoder_attention: {block: 0}}", "model.encoder_attention.block: should be"),
        ("model: {encoder_attention: {global: 0}}", "model.encoder_attention.global: should be"),
        ("model: {encoder_attention: {random: 0}}", "model.encoder_attention.random: should be"),
        ("model: {encoder_attention: {globl: 2}}", "globl: unknown key. Did you mean global?"),
        ("model: {encoder_attention: {stride: 2}}", "here are band, block, global, random."),
        ("  max_length: 16385", "data.max_length: should be less than or equal to 16384"),
        ("device: gpu", "line 5: device: should be auto, cpu, cuda"),
        ("model:\n\tdim: 1", "line 6: not valid YAML"),
        ("seed: !!python/object/apply:os.getpid []", "line 5: seed: should be a valid integer"),
        ("extends: my.yaml", "line 5: extends: the files extend each other in a circle"),
        ("extends: multi30k.yaml", "`mtrain init multi30k --output multi30k.yaml` writes it"),
        pytest.param("seed: " + "[" * 5000, "levels of nesting", id="deep"),
        pytest.param("seed: &a [*a]", "levels of nesting", id="recursive"),
        pytest.param("seed: " + "[" * 900_000, "nesting", id="long and deep"),
        pytest.param("seed: [" + "a," * 490_000 + "]", "100,000 values", id="long and flat"),
        pytest.param(f"seed: [&a {'a' * 400_000}, *a, *a]", "1,000,000 char", id="long alias"),
        pytest.param("# ü\n" * 9000 + "a: b: c", "line 9005: not valid YAML", id="long, invalid"),
        pytest.param("# ü\n" * 9000 + "\x1b\n\n", "line 9005: remove the control", id="control"),
        pytest.param(BOMB, "100,000 values", id="aliases"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, more, message):
    with pytest.raises(InputError, match="^my.yaml.*" + re.escape(message)):
        load(MINIMAL + more)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.max_minute=2", "--set: train.max_minute: unknown key. Did you mean max_minutes?"),
        ("train.max_minutes", "write KEY=VALUE"),
        ("train.max_minutes=-1", "--set: train.max_minutes: should be greater than 0"),
        ("data.target_lang=EN", "source_lang and target_lang are both en"),
        ("data.target_lang=../x", "is not a language code"),
    ],
)
def test_a_mistake_in_set(load, assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(MINIMAL, assignment)


@pytest.mark.parametrize(
    ("text", "message"), [("# nothing", "no `key: value` lines"), ("seed: 1", "data: this key is")]
)
def test_too_little(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_stands_alone_and_survives_being_written_out(load, name):
    config = load(recipe_text(name))
    assert load(dump_config(config)) == config


def keys_of(section, prefix=""):
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from keys_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_no_whole_number_is_read_from_a_thousands_separator(load):
    wholes = ["model.encoder_attention.band", "model.decoder_attention.global"]
    for key in keys_of(Config):
        with suppress(InputError):
            value = attrgetter(key)(load(MINIMAL, f"{key}=8"))
            wholes += [key] * (type(value) is int)
    assert {"seed", "threads", "data.test", "train.patience", "decode.beam"} < set(wholes)
    for key in wholes:
        with pytest.raises(InputError, match=rf"--set: {key}: .*8\.000"):
            load(MINIMAL, f"{key}=8.000")
    train = load(MINIMAL + "train: {max_steps: 4.0, max_epochs: 1.500, patience:}").train
    assert (train.max_steps, train.max_epochs, train.patience) == (4, 1.5, None)


def test_a_long_config_means_what_a_short_one_does(load):
    text = recipe_text("multi30k") + "seed: 010\noutput_dir: ~\n"
    assert load(text + "# ü\n" * 9000) == load(text)


def test_the_size_limit_is_on_the_unpacked_text(tmp_path):
    (tmp_path / "my.yaml.gz").write_bytes(gzip.compress(b"#\n" * 500_001))
    with pytest.raises(InputError, match="over 1,000,000 bytes"):
        load_config(tmp_path / "my.yaml.gz")


def test_the_reference_page_has_every_key():
    page = (Path(__file__).parents[2] / "docs/config.md").read_text("utf-8")
    assert [key for key in keys_of(Config) if f"`{key}`" not in page] == []


@pytest.mark.parametrize("comments", [0, 9000])
def test_a_file_of_any_length_is_read_by_the_same_rules(load, comments):
    assert load(MINIMAL + "# ...\n" * comments + "train: {max_minutes:}").train.max_minutes is None
