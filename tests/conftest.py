import os
import random
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import typer
import yaml

import mtrain
from mtrain.cli.main import build_app
from mtrain.config.schema import ModelConfig
from mtrain.model.transformer import Transformer
from mtrain.system import collect_garbage_seldom

pytest_plugins = ["tests.corpus_fixtures"]

COMMAND = typer.main.get_command(build_app())  # once, and not for each call
ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
GERMAN = ["eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun", "zehn"]


@cache
def numbers(count, seed):
    """A corpus of number words, which a tiny model learns in seconds: each language's text."""
    generator = random.Random(seed)
    rows = [generator.sample(range(10), generator.randint(1, 5)) for _ in range(count)]
    return {
        language: "".join(" ".join(words[i] for i in row) + ".\n" for row in rows)
        for language, words in [("en", ENGLISH), ("de", GERMAN)]
    }


def write_project(folder):
    """Corpora and a config, tiny.yaml, that trains on them for a few steps."""
    sizes = {"train": 1500, "valid": 20, "test": 30}
    for seed, (split, count) in enumerate(sizes.items()):
        for language, text in numbers(count, seed).items():
            (folder / f"{split}.{language}").write_text(text, "utf-8")
    config = {
        "output_dir": str(folder / "run"),
        "device": "cpu",
        "data": {"source_lang": "en", "target_lang": "de", "clean": False}  # numbers repeat
        | {split: str(folder / split) for split in sizes},
        "tokenizer": {"vocab_size": 400},
        "model": {"dim": 32, "heads": 2, "ffn_dim": 64, "encoder_layers": 1, "decoder_layers": 1},
        "train": {"max_steps": 6, "batch_tokens": 256, "log_every": 2, "learning_rate": 0.02},
        "decode": {"beam": 2},
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    return folder / "tiny.yaml"


def pytest_configure():
    collect_garbage_seldom()


def pytest_itemcollected(item):
    fixtures = {"spawn", "chromium", "real_data", "saved"}.intersection(item.fixturenames)
    if fixtures or item.path.parent.name in ("training", "server", "scripts"):
        item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def device(request):
    return torch.device(request.param)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_project(tmp_path)


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """A run folder whose model has learned the number words. Tests must not change it."""
    config = write_project(tmp_path_factory.mktemp("trained"))
    overrides = {"train.max_steps": 300, "train.validate_every": 100, "train.log_every": 50}
    overrides |= {"model.dropout": 0, "model.norm": "pre", "seed": 5}
    return mtrain.train(config, overrides=overrides).parent


@pytest.fixture(scope="session")
def estimating_run(tmp_path_factory):
    """Like `trained_run`, with enough validation pairs to estimate its quality."""
    folder = tmp_path_factory.mktemp("estimating")
    config = write_project(folder)
    for language, text in numbers(150, seed=7).items():
        (folder / f"valid.{language}").write_text(text, "utf-8")
    overrides = {"train.max_steps": 300, "model.dropout": 0, "model.norm": "pre", "seed": 5}
    return mtrain.train(config, overrides=overrides).parent


@pytest.fixture(scope="session")
def numbers_model():
    """The model of `trained_run`, stored: it has a lexicon, and has learned reserved tokens.

    Terms follow its attention. Where so small a model learns to look depends on the CPU's
    rounding, so one trained afresh would pass on some machines only.
    """
    return Path(__file__).parent / "storage/current-numbers"


@pytest.fixture(scope="session")
def model_without_tokens():
    """As with `data.augment: false`, its placeholders are taken out and inserted again."""
    return Path(__file__).parent / "storage/release-c85367d-numbers"


@pytest.fixture(scope="session")
def numbers_run(trained_run, numbers_model, tmp_path_factory):
    run = shutil.copytree(trained_run, tmp_path_factory.mktemp("numbers") / "run")
    shutil.copytree(numbers_model, run / "model", dirs_exist_ok=True)
    return run


@pytest.fixture(scope="session")
def translator(numbers_model):
    return mtrain.Translator.load(str(numbers_model), device="cpu")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process."""
    monkeypatch.setattr("mtrain.reports.terminal.QUIET_SECONDS", 600)  # even on a busy machine

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            COMMAND([str(each) for each in arguments], prog_name="mtrain")
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def refused(cli):
    """Run a command that must end with exit 2 and one line of explanation; return the line."""

    def run(*arguments):
        result = cli(*arguments)
        assert (result.code, result.out) == (2, ""), result.err
        assert result.err.startswith("Error: ") and result.err.count("\n") == 1, result.err
        return result.err

    return run


@pytest.fixture
def spawn():
    """Start a command in a process of its own, with pipes."""
    processes = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "mtrain", *map(str, arguments)]
        processes.append(subprocess.Popen(command, **(pipes | options)))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def run_chromium():
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program))
        browser.close()


chromium = pytest.fixture(run_chromium, scope="module", name="chromium")


@pytest.fixture
def random_model():
    """Make a small float64 Transformer in which no parameter has a neutral value."""

    def make(vocab_size=23, seed=0, **options):
        shape = {"dim": 16, "heads": 2, "ffn_dim": 24, "encoder_layers": 2, "decoder_layers": 2}
        model = Transformer(ModelConfig(**(shape | options)), vocab_size, seed).double().eval()
        generator = torch.Generator().manual_seed(0)
        for parameter in model.parameters():
            torch.nn.init.normal_(parameter, std=0.4, generator=generator)
        return model

    return make


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The folder of a small random model that transformers has saved. Tests must not change it."""
    from tests.families import save

    return cache(lambda family: save(family, tmp_path_factory.mktemp("saved") / family))


@pytest.fixture
def real_data():
    if not Path(os.environ.get("MTRAIN_DATA", "/nonexistent"), "multi30k").is_dir():
        pytest.skip("MTRAIN_DATA does not name a folder with multi30k/")
    return Path(os.environ["MTRAIN_DATA"])
