import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import ctranslate2
import numpy as np
import pytest
import torch

import mtrain
from mtrain import InputError, Translator
from mtrain.engines.ct2_conversion import quantised
from mtrain.storage import cards
from mtrain.storage.cards import read_card
from mtrain.storage.models import TrainedModel, model_files, write_model
from mtrain.text.tokenizer import SentencePieceTokenizer

STORED = Path(__file__).parents[1] / "storage"
LINES = ["one two.", "", "five four three two one.", "Unknown wörds 中", "ten. " * 70]
MODERN = {"norm": "pre", "positions": "rotary", "activation": "swiglu", "bias": False}


@pytest.fixture(scope="module")
def exported(numbers_run, tmp_path_factory):
    return mtrain.export(numbers_run, tmp_path_factory.mktemp("export") / "new/model")


@pytest.fixture
def random_folder(random_model, numbers_run, tmp_path):
    def make(**options):
        tokenizer = SentencePieceTokenizer.load(numbers_run / "model/tokenizer.model")
        transformer = random_model(tokenizer.size, **options).float()
        card = read_card(numbers_run / "model").model_copy(update={"model": transformer.config})
        write_model(model_files(TrainedModel(card, tokenizer, transformer)), tmp_path / "random")
        return tmp_path / "random"

    return make


@pytest.mark.parametrize(
    "options", [{}, MODERN, {"activation": "gelu", "norm": "pre"}, MODERN | {"norm": "post"}]
)
def test_every_option_gives_torchs_scores(random_folder, options):
    folder, targets = random_folder(**options), ["eins", "zwei", "", "中 drei", "zehn. " * 600]
    targets[-1] = targets[-1][: 6000 if "positions" in options else 600]
    expected = Translator.load(folder, engine="torch").score(LINES, targets)
    found = Translator.load(folder, engine="ctranslate2").score(LINES, targets)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "options", [{"beam": 1, "n_best": 1}, {"n_best": 3}, {"n_best": 2, "max_length": 2}]
)
def test_the_search_agrees_with_torchs(translator, exported, options):
    expected = translator.translate(LINES, **options)
    found = Translator.load(exported).translate(LINES, **options)
    for ours, theirs in zip(expected[:3], found[:3], strict=True):
        assert dict(theirs) == pytest.approx(dict(ours), abs=0.02)
    assert [each[0].translation for each in found] == [each[0].translation for each in expected]


def test_a_model_that_likes_control_tokens_writes_none(random_folder):
    translator = Translator.load(random_folder(), engine="ctranslate2")
    lines = [f"{number} one" for number in range(30)]
    found = translator.translate(lines, n_best=8, max_length=4)
    assert not re.search(r"[\x00-\x1f⁇]", "".join(text for each in found for text, _ in each))


def test_int8_is_smaller_and_translates_alike(cli, numbers_run, exported, tmp_path):
    assert cli("export", "--ckpt", numbers_run, "--output", tmp_path / "int8", "--int8").code == 0
    sizes = [(each / "model.bin").stat().st_size for each in (tmp_path / "int8", exported)]
    assert sizes[0] < 0.8 * sizes[1]
    ways = [
        [tmp_path / "int8"],
        [exported, "--int8"],
        [numbers_run, "--engine=ctranslate2", "--int8"],
    ]
    *found, precise = (
        json.loads(cli("translate", "--json", "one two.", "--ckpt", *way).out)
        for way in [*ways, [exported]]
    )
    assert found[0] == found[2] and precise not in found
    for each in found:
        assert each == precise | {"score": pytest.approx(precise["score"], abs=0.02)}


def test_int8_weights_are_close_and_cannot_overflow():
    weight = np.random.default_rng(0).normal(size=(5, 40)).astype(np.float32)
    weight[0] = 0
    whole, scales = quantised(weight)
    np.testing.assert_allclose(whole / scales[:, None], weight, atol=0.03)
    assert 2 * 255 * int(np.abs(whole).max()) < 2**15


def test_an_exported_folder_needs_no_torch(exported):
    command = ["-X", "importtime", "-m", "mtrain", "translate", "--ckpt", exported, "one {a} two."]
    result = subprocess.run(
        [sys.executable, *command, "--keep-placeholders"], capture_output=True, text=True
    )
    modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "eins {a} zwei.\n"
    assert "ctranslate2" in modules and "torch" not in modules


def test_the_lines_in_the_docs_run_without_mtrain(exported):
    page = (Path(__file__).parents[2] / "docs/export.md").read_text("utf-8")
    code = re.search(r"```python\n(import ctranslate2.*?)```", page, re.DOTALL)[1]
    code = code.replace("shipped", str(exported)).replace("Two dogs play.", "five one.")
    code = f"import sys; sys.modules.update(torch=None, mtrain=None)\n{code}"
    assert (
        subprocess.check_output([sys.executable, "-Xutf8", "-c", code]) == "fünf eins.\n".encode()
    )


def test_a_stored_export_still_answers_the_same(cli):
    source = STORED / "release-a12bfe5/classic/data/test.en"
    result = cli(
        "translate",
        "--ckpt",
        STORED / "release-5b2837d-export",
        "--input",
        source,
        "--json",
        "--raw",
    )
    stored = (STORED / "release-a12bfe5/classic.jsonl").read_text("utf-8").splitlines()
    for found, expected in zip(result.out.splitlines(), stored, strict=True):
        old = json.loads(expected)
        assert {key: json.loads(found)[key] for key in old} == pytest.approx(old, abs=2e-3)


def test_only_an_earlier_export_is_replaced(cli, refused, numbers_run, exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "out")
    assert cli("export", "--ckpt", numbers_run, "--output", folder, "--int8").out == f"{folder}\n"
    assert json.loads((folder / "export.json").read_text())["precision"] == "int8"
    (folder / "notes.txt").write_text("mine")
    for output, message in [
        (folder, "holds notes.txt"),
        (folder / "notes.txt", "is a file"),
        (folder / "notes.txt/a", "Cannot write"),
        (numbers_run / "model", "which would be lost"),
    ]:
        assert message in refused("export", "--ckpt", numbers_run, "--output", output)
    assert list(tmp_path.iterdir()) == [folder] and (folder / "notes.txt").read_text() == "mine"


def test_a_failed_export_leaves_the_earlier_one(cli, numbers_run, exported, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    folder = shutil.copytree(exported, tmp_path / "out")
    monkeypatch.setattr(cards, "write_export_card", full)
    for output in (folder, tmp_path / "new"):
        assert cli("export", "--ckpt", numbers_run, "--output", output, "--int8").code == 3
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "model.bin").read_bytes() == (exported / "model.bin").read_bytes()


def test_what_ctranslate2_cannot_do_is_refused(refused, random_folder, exported, tmp_path):
    sparse = random_folder(encoder_attention={"band": 2})
    for arguments, message in [
        (["export", "--ckpt", sparse, "--output", tmp_path / "out"], "model.encoder_attention"),
        (["export", "--ckpt", exported, "--output", tmp_path / "out"], "exported already"),
        (["translate", "--ckpt", sparse, "--engine", "ctranslate2", "a"], "sparse attention"),
        (["translate", "--ckpt", exported, "--ckpt", exported, "a"], "ensemble"),
        (["translate", "--ckpt", exported, "--engine", "torch", "a"], "torch can't run"),
        (["translate", "--ckpt", exported, "--max-length", 2000, "a"], "positions for 1,024"),
        (["translate", "--ckpt", exported, "--device", "cuda:99", "a"], "has no cuda:99"),
    ]:
        assert message in refused(*arguments)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.bin", "cut off", "not the file that was exported"),
        ("config.json", "{", "not the file that was exported"),
        ("shared_vocabulary.json", "[]", "not the file that was exported"),
        ("export.json", "[]", "no format_version"),
        ("export.json", '{"format_version": 3}', "Upgrade mtrain"),
    ],
)
def test_a_damaged_export_is_refused(exported, tmp_path, name, content, message):
    (shutil.copytree(exported, tmp_path / "copy") / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Translator.load(tmp_path / "copy")


def test_a_missing_extra_gives_the_command(refused, numbers_run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    assert '".[export]"' in refused("export", "--ckpt", numbers_run, "--output", tmp_path)


def test_the_engine_leaves_torch_its_threads(numbers_run):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        Translator.load(numbers_run, engine="ctranslate2", threads=1).translate(["one."])
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_without_cudas_libraries_auto_uses_the_cpu(exported, monkeypatch, caplog):
    real, missing = ctranslate2.Translator, "Library libcublas.so.12 is not found"
    loads_but_fails = mock.Mock(**{"translate_batch.side_effect": RuntimeError(missing)})

    def start(folder, device, **more):
        return loads_but_fails if device == "cuda" else real(folder, device, **more)

    monkeypatch.setattr(ctranslate2, "Translator", start)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    assert Translator.load(exported).translate(["one two."]) == ["eins zwei."]
    assert "Using the CPU" in caplog.text and missing in caplog.text
    with pytest.raises(InputError, match=f"{missing}.*--device cpu"):
        Translator.load(exported, device="cuda")


def test_an_export_that_was_killed_between_renames(refused, exported, tmp_path, monkeypatch):
    monkeypatch.delattr(Path, "is_mount")  # as on Windows
    output = tmp_path / "out"
    shutil.copytree(exported, tmp_path / "out.mtrain-backup")
    assert "out.mtrain-backup" in refused("translate", "--ckpt", output, "one.")
    mtrain.export(STORED / "release-02a5bad-checksum/model", output)
    assert list(tmp_path.iterdir()) == [output]
    assert read_card(output) == read_card(STORED / "release-02a5bad-checksum/export")
