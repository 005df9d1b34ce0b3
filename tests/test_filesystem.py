import os
import shutil

import pytest

from mtrain import RunError, files, filesystem
from mtrain.filesystem import recover_folder, replace_folder, temporary_path
from mtrain.storage.runs import RunFolder


def test_what_a_killed_run_left_is_removed_when_it_starts_again(tmp_path):
    (tmp_path / "live/model").mkdir(parents=True)
    (tmp_path / "live/.mtrain-notes.txt").touch()
    with temporary_path(tmp_path / "live/model") as half:
        half.touch()
        killed = shutil.copytree(tmp_path / "live", tmp_path / "killed")
    with RunFolder(killed).locked():
        assert {x.name for x in killed.rglob("*")} == {".lock", ".mtrain-notes.txt", "model"}


def test_a_kill_never_loses_a_replaced_folder(tmp_path, monkeypatch):
    work, moments = tmp_path / "work", []
    for name, content in [("target", "old"), ("new", "new")]:
        (work / name).mkdir(parents=True)
        (work / name / "file").write_text(content)

    def rename(path, target):
        path.replace(target)
        moments.append(shutil.copytree(work, tmp_path / str(len(moments))))

    with monkeypatch.context() as patch:
        patch.setattr(filesystem, "rename", rename)
        replace_folder(work / "new", work / "target")
    assert [(work / name / "file").read_text() for name in ("target", "new")] == ["new", "old"]
    for moment in moments:
        recover_folder(moment / "target")
        assert (moment / "target/file").read_text() == ("old" if moment.name == "0" else "new")
        assert {path.name for path in moment.iterdir()} <= {"target", "new"}


def test_a_rename_waits_for_a_reader_as_windows_needs(tmp_path, monkeypatch):
    waits, replace = [], os.replace

    def refusing(path, target):
        if len(waits) != 3:
            raise PermissionError(13, "Access is denied")
        replace(path, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(filesystem.time, "sleep", waits.append)
    files.write_bytes(tmp_path / "out", b"first")
    waits.append("it stays open")
    with pytest.raises(RunError, match=r"Access is denied\. If another program has it open"):
        files.write_bytes(tmp_path / "out", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]
