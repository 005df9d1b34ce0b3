import shutil
from pathlib import Path

import pytest

from mtrain import InputError
from mtrain.storage.outputs import check_output

STORED = Path(__file__).parent


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A run, a model and an export in the working folder. Returns all their files."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "release-97a82e3/run", "run")
    shutil.copytree(STORED / "release-02a5bad-checksum", ".", dirs_exist_ok=True)
    return [path for path in Path().rglob("*") if path.is_file()]


def test_no_file_of_a_run_model_or_export_is_an_output(stored):
    Path("link").symlink_to("run/run.json")
    assert len(stored) > 20
    for path in [*stored, Path("link"), Path("run/data/../config.yaml"), Path("model/export.json")]:
        with pytest.raises(InputError, match="would replace a file of the"):
            check_output(path)


def test_other_files_may_be_written_there(cli, stored):
    for name in ("run.json", "model.json"):  # another program's
        Path(name).write_text("{}")
    for name in ("run/data/valid.hyp", "export/notes", "run.json", "model.json", "config.yaml"):
        assert cli("translate", "--ckpt", "model", "--output", name, "").code == 0
        assert Path(name).read_text() == "\n"


@pytest.mark.parametrize(
    ("output", "why"), [("run/run.json", "a file of the run"), ("kept", "it is read-only")]
)
def test_every_command_checks_its_output(refused, translator, stored, output, why):
    Path("kept").write_text("mine")
    Path("kept").chmod(0o444)
    before = Path(output).read_bytes()
    scoring = "evaluate --reference run/data/valid.de"
    for command in [
        "translate --ckpt model one. --output",
        "init --output",
        f"{scoring} --hypothesis run/data/valid.de --target-lang de --html",
        f"{scoring} --ckpt model --source run/data/valid.en --output",
    ]:
        assert why in refused(*command.split(), output)
    with pytest.raises(InputError, match=why):
        translator.translate_file("messages.pot", output)
    assert Path(output).read_bytes() == before


def test_a_read_only_export_is_kept(refused, stored):
    Path("export/model.bin").chmod(0o444)
    assert "read-only" in refused("export", "--ckpt", "model", "--output", "export")
