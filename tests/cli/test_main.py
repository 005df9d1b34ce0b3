import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import mtrain
from mtrain.cli.main import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_torch_is_not_imported(project):
    codes = {
        "--help": 0,
        "--version": 0,
        "init": 0,
        "train tiny.yaml --set model.layers=3": 2,
        "train tiny.yaml --set data.train=absent": 2,
        "translate --ckpt absent one.": 2,
        "evaluate --hypothesis test.de --reference test.de --target-lang de": 0,
    }
    program = f"""
import sys
from mtrain.__main__ import main
for arguments, code in {codes}.items():
    sys.argv[1:] = arguments.split()
    try:
        main()
    except SystemExit as ended:
        assert ended.code == code, arguments
    assert sys.modules.keys().isdisjoint(["torch", "datasets"]), arguments
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_mistake_in_the_config_is_found_before_the_large_imports(project):
    command = ["-X", "importtime", "-m", "mtrain", "train", project, "--set", "model.layers=3"]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 2 and "pydantic" in modules
    assert not modules & {"numpy", "scipy"}


def test_init_prints_a_recipe(cli, refused):
    assert cli("init").out == (ROOT / "configs/base.yaml").read_text("utf-8")
    names = "auto, base, finetune, long-context, multi30k, multi30k-best, software, wmt14-en-de"
    assert names in refused("init", "../pyproject")


def test_init_writes_a_file_but_replaces_none(cli, refused, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cli("init", "zh-en", "--output", "~/my.yaml").out == ""
    assert "exists already" in refused("init", "--output", "~/my.yaml")
    assert (tmp_path / "my.yaml").read_bytes() == (ROOT / "configs/zh-en.yaml").read_bytes()
    (tmp_path / "my.yaml").write_text(cli("init").out, "utf-16")  # as PowerShell 5's `>` does
    assert "mtrain init --output" in refused("train", "~/my.yaml")


def test_on_windows_an_argument_is_not_expanded(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base").touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["mtrain", "init", "b*"])
    with pytest.raises(SystemExit):
        main()
    assert "There is no recipe b*" in capsys.readouterr().err


def test_the_version(cli):
    assert cli("--version").out == f"mtrain {mtrain.__version__}\n"


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (EOFError(), "a bug"),
        (MemoryError(), "out of memory"),
        (OSError(28, "No space"), "No space"),
    ],
)
def test_no_failure_looks_like_a_failed_gate(cli, monkeypatch, failure, message):
    def fail(**options):
        raise failure

    monkeypatch.setattr("mtrain.api.evaluate.evaluate", fail)
    result = cli("evaluate")
    assert result.code == 3 and message in result.err


def test_the_wheel_trains_its_first_recipe_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next((tmp_path / "dist").iterdir()), tmp_path, "zip")

    def python(*arguments):  # the working folder, and so the unpacked wheel, is first on the path
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)

    assert python("-c", "import mtrain; print(mtrain.__file__)").startswith(str(tmp_path))
    (tmp_path / "base.yaml").write_text(python("-m", "mtrain", "init", "base"), "utf-8")
    brief = ["train.max_steps=1", "decode={beam: 1, max_length: 2}", "data.augment=false"]
    printed = python("-m", "mtrain", "train", "base.yaml", *(f"--set={key}" for key in brief))
    assert printed == "runs/base/model\n"
