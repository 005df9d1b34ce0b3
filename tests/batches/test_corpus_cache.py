import errno
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mtrain import files
from mtrain.batches.corpus_cache import remove_stale_entries
from mtrain.corpus import chunks
from mtrain.errors import InputError


@pytest.fixture
def reads(monkeypatch):
    """The training corpora that have been parsed."""
    seen, read_rows = [], chunks.read_rows

    def spy(corpus, split, *others):
        seen.extend([corpus] * (split == "train"))
        return read_rows(corpus, split, *others)

    monkeypatch.setattr(chunks, "read_rows", spy)
    return seen


def content(data):
    ids = [
        np.concatenate(side.arrays()).tolist() for side in (data.train.source, data.train.target)
    ]
    return ids, data.tokenizer.serialised, data.stats, data.dropped.read_bytes()


def cached():
    return sorted(path.name for path in Path("cache").iterdir())


def test_the_same_content_is_prepared_once_wherever_it_lies(prepare, reads):
    first = content(prepare())
    for language in ("en", "de"):
        shutil.copy(f"train.{language}", f"copy.{language}")
    assert content(prepare({"model.dim": 16}, train="copy")) == first
    assert len(reads) == 1


def test_each_corpus_file_is_hashed_once(prepare, monkeypatch):
    hashed, file_digest = [], hashlib.file_digest

    def spy(stream, algorithm):
        hashed.append(Path(stream.name).name)
        return file_digest(stream, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", spy)
    monkeypatch.setattr(files, "FILE_CLOCK_SECONDS", 0)  # the files were written just now
    prepare()
    files.corpus_hash(Path("train.en").resolve())  # as for run.json
    assert [hashed.count(name) for name in ("train.en", "train.de", "valid.en")] == [1, 1, 1]


def test_an_edit_is_noticed_though_size_and_time_are_as_before(prepare):
    before, status = prepare().digests, Path("train.de").stat()
    Path("train.de").write_bytes(Path("train.de").read_bytes().replace(b"eins", b"EINS", 1))
    os.utime("train.de", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = prepare().digests
    assert [split for split in before if before[split] != after[split]] == ["train"]


def test_each_setting_that_shapes_the_data_has_its_own_entry(prepare, reads):
    changes = [
        {},
        {"seed": 2},
        {"tokenizer.vocab_size": 300},
        {"data.clean.duplicate": True},
        {"data.max_length": 3},
        {"data.valid": 10},
        {"data.valid": "test"},
        {"data.test": None},
        {"data.source_lang": "de", "data.target_lang": "en"},
    ]
    for change in changes:
        prepare(change)
    assert len(reads) == len(cached()) == len(changes)


def test_a_given_tokenizer_finds_the_entry_that_learned_it(prepare, reads):
    small, large = (prepare({"tokenizer.vocab_size": size}, valid=9) for size in (290, 400))
    expected = content(small)
    assert expected != content(large)
    assert content(prepare(tokenizer=small.tokenizer, valid=9)) == expected and len(reads) == 2
    shutil.rmtree("cache")
    assert content(prepare(tokenizer=small.tokenizer, valid=9)) == expected


@pytest.mark.parametrize("damage", ["gone", "cut off", "one bit"])
def test_a_damaged_entry_is_built_again(prepare, reads, damage):
    data = prepare(train="test", valid=3)
    expected, paths = content(data), list(data.dropped.parent.iterdir())
    for path in paths:
        written = path.read_bytes()
        path.unlink()
        if damage != "gone":
            flipped = written[:-1] + bytes([written[-1] ^ 1])
            path.write_bytes(flipped if damage == "one bit" else written[:-2])
        assert content(prepare(train="test", valid=3)) == expected
    assert len(reads) == 1 + len(paths)


def test_a_full_disk_leaves_the_cache_as_it_was(prepare, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    prepare()
    before = cached()
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(OSError, match="No space"):
        prepare(valid=5)
    assert cached() == before


STALLED = """
import sys
from pathlib import Path
from mtrain.config.parsing import load_config
from mtrain.batches.prepare import prepare_data

def stall(event):
    if event.stage == "Encoding":
        print("encoding", flush=True)
        sys.stdin.read()

prepare_data(load_config(Path("tiny.yaml")), Path("cache"), stall)
"""


def test_a_half_built_entry_is_removed_once_its_process_is_dead(prepare):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLED], **pipes) as process:
        assert process.stdout.readline() == b"encoding\n"
        entry = prepare(valid=5).dropped.parent.name
        assert len(cached()) == 3  # with the other's folder and lock
        process.send_signal(signal.SIGKILL)
    prepare(valid=5)
    assert cached() == [entry]
    assert len(prepare().train) == 1500


def test_of_several_that_want_one_entry_one_builds_it(prepare, reads):
    is_waiting = threading.Event()

    def on_event(event):
        if event.stage.startswith("Waiting"):
            is_waiting.set()
        elif event.stage == "Encoding":
            assert is_waiting.wait(30)

    with ThreadPoolExecutor() as pool:
        one, two, three = pool.map(lambda _: content(prepare(on_event=on_event)), range(3))
    assert one == two == three
    assert len(reads) == len(cached()) == 1


def test_a_corpus_that_changes_while_it_is_read_is_not_cached(prepare, write_corpus):
    def on_event(event):
        if event.stage == "Encoding":
            write_corpus("train", [("a", "b")])

    with pytest.raises(InputError, match="changed while it was read"):
        prepare(on_event=on_event)
    assert not Path("cache").exists()


def test_a_named_pipe_is_read_once_and_never_taken_from_the_cache(prepare):
    pipe = Path("pipe.tsv")
    os.mkfifo(pipe)
    for rows in (3, 4):
        threading.Thread(target=pipe.write_text, args=["one\teins\n" * rows], daemon=True).start()
        assert len(prepare(train=pipe).train) == rows


def test_only_our_other_entries_are_stale(prepare):
    prepare(valid=5)
    data = prepare()
    for name in ("corpus-notes", "corpus-1.partial"):
        Path("cache", name).mkdir()
    remove_stale_entries(Path("cache"), keep=data)
    assert set(cached()) == {data.dropped.parent.name, "corpus-notes", "corpus-1.partial"}


def test_a_file_is_no_cache_folder(prepare):
    Path("cache").write_text("mine")
    with pytest.raises(InputError, match="cache is not a folder that you may write to"):
        prepare()
