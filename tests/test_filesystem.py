import errno
import os
import shutil
from unittest import mock

import pytest

from mtrain import RunError, files, filesystem
from mtrain.filesystem import recover_folder, replace_folder, temporary_path


def test_what_a_killed_process_left_is_removed_but_not_what_is_in_use(tmp_path):
    live, killed = tmp_path / "live", tmp_path / "killed"
    live.mkdir()
    (live / ".mtrain-notes.lock").touch()
    with temporary_path(live) as folder:
        folder.mkdir()
        (folder / "half").touch()
        shutil.copytree(live, killed)  # a copy holds no lock
        for each in (live, killed):
            files.write_bytes(each / "out", b"")
        assert (folder / "half").exists()
    for each in (live, killed):
        assert {path.name for path in each.iterdir()} == {".mtrain-notes.lock", "out"}


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks(tmp_path, monkeypatch, code):
    monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(code, os.strerror(code))))
    with temporary_path(tmp_path) as in_use:
        in_use.touch()
        files.write_bytes(tmp_path / "out", b"text")
        assert in_use.exists()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"text"]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_never_loses_a_replaced_folder(tmp_path, monkeypatch, can_exchange):
    work, moments = tmp_path / "work", []
    for name, content in [("target", "old"), ("new", "new")]:
        (work / name).mkdir(parents=True)
        (work / name / "file").write_text(content)

    def rename(path, target):
        path.replace(target)
        moments.append(shutil.copytree(work, tmp_path / str(len(moments))))

    with monkeypatch.context() as patch:
        patch.setattr(filesystem, "rename", rename)
        if not can_exchange:
            patch.setattr(filesystem, "_exchange", lambda *_: False)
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
