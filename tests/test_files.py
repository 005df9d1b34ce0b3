import io
import os
import random
import stat
import time

import pytest

from mtrain import files
from mtrain.errors import InputError


def lines_of(content, encoding="UTF-8"):
    chunks = files.line_chunks(io.BytesIO(content), "corpus.de", encoding)
    return [line for chunk in chunks for line in chunk]


@pytest.mark.parametrize("seed", range(30))
def test_any_text_comes_back_line_for_line_however_it_arrives(monkeypatch, seed):
    generator = random.Random(seed)
    monkeypatch.setattr(files, "CHUNK_BYTES", generator.randint(1, 20))
    parts = ["a", "ü", "中", "🦉", " ", "\t", "\u2028", "\x85", "\f", "\rx"]
    lines = ["".join(generator.choices(parts, k=generator.randint(0, 6))) for _ in range(8)]
    lines.append("last")
    ending = generator.choice(["\n", "\r\n"])
    text = generator.choice(["", "\ufeff"]) + ending.join(lines) + generator.choice(["", ending])
    assert lines_of(text.encode()) == lines


@pytest.mark.parametrize(
    ("content", "lines"), [(b"", []), (b"\xef\xbb\xbf", []), (b"\n", [""]), (b"a\n ", ["a", " "])]
)
def test_nearly_empty_files(content, lines):
    assert lines_of(content) == lines


@pytest.mark.parametrize("chunk_bytes", [3, 1000])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Ein Hund.\nEin Café.\n".encode("latin-1"), "line 2: not UTF-8"),
        ("a\nb\n你好\n".encode("gbk"), "line 3: not UTF-8"),
        ("a\nb\n".encode("utf-16"), "line 1: not UTF-8"),
        ("a\nb\n".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a\nü".encode()[:-1], "line 2: not UTF-8"),
        (b"a\rb\rc\r\n", "line 1: the lines end in CR alone"),
        (b"a\rb\rc\r", "line 1: the lines end in CR alone"),
    ],
)
def test_bad_text_is_named_with_its_line(monkeypatch, chunk_bytes, content, message):
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk_bytes)
    with pytest.raises(InputError, match=f"corpus.de, {message}"):
        lines_of(content)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_named_encoding_is_used(encoding):
    assert lines_of("你好\r\n上\r\n".encode(encoding), encoding) == ["你好", "上"]


def test_the_limit_on_a_line():
    longest = b"x" * files.MAX_LINE_CHARACTERS
    assert len(lines_of(b"a\n" + longest + b"\n")) == 2
    with pytest.raises(InputError, match="line 2: longer than 1,000,000 characters"):
        lines_of(b"a\n" + longest + b"x\n")


def aligned(folder, one, other):
    (folder / "a").write_text(one)
    (folder / "b").write_text(other)
    rows = list(files.stream_aligned([folder / "a", folder / "b"]))
    return [[row[side] for row in rows] for side in (0, 1)]


def test_surplus_blank_lines_at_the_end_are_no_mismatch(tmp_path):
    assert aligned(tmp_path, "1\n\n3", "x\ny\nz\n\n \n") == [["1", "", "3"], ["x", "y", "z"]]


def test_a_blank_last_line_with_a_partner_is_kept(tmp_path):
    assert aligned(tmp_path, "1\n\n", "x\ny\n") == [["1", ""], ["x", "y"]]


def test_unequal_files_are_both_named(tmp_path):
    with pytest.raises(InputError, match=r"b has 4 lines but .*a has 3"):
        aligned(tmp_path, "1\n2\n3\n", "1\n2\n3\n4\n")


@pytest.mark.parametrize("seed", range(40))
def test_aligned_files_agree_with_a_plain_count(tmp_path, seed):
    generator = random.Random(seed)
    sides = [generator.choices(["", "x"], k=generator.randint(0, 4)) for _ in range(2)]
    filled = max(len("".join(line or " " for line in side).rstrip()) for side in sides)
    texts = ["".join(f"{line}\n" for line in side) for side in sides]
    shortest = min(map(len, sides))
    if shortest >= filled:
        assert aligned(tmp_path, *texts) == [side[:filled] for side in sides]
    else:
        with pytest.raises(InputError, match=rf"has {filled} lines but .* has {shortest}\."):
            aligned(tmp_path, *texts)


def test_a_remembered_hash_is_not_used_after_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FILE_CLOCK_SECONDS", 0)
    path = tmp_path / "corpus"
    for content in (b"old", b"new"):
        path.write_bytes(content)
        os.utime(path, (0, 0))
        time.sleep(0.05)
        assert files.corpus_hash(path) == files.file_hash(path)


def test_a_quick_edit_is_noticed_though_the_file_status_stays_the_same(tmp_path, monkeypatch):
    path = tmp_path / "corpus"
    path.write_bytes(b"old")
    status = path.stat()
    monkeypatch.setattr(os, "fstat", lambda descriptor: status)  # a clock with large steps
    for content in (b"old", b"new"):
        path.write_bytes(content)
        assert files.corpus_hash(path) == files.file_hash(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), files.atomic_writer(path) as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_writing_keeps_links_modes_and_pipes(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(mode=0o600)
    link.symlink_to(real)
    files.write_bytes(link, b"new")
    assert link.is_symlink() and real.read_bytes() == b"new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        files.write_bytes(pipe, b"through")
        assert reader.read() == b"through" and pipe.is_fifo()


def test_a_report_sent_to_standard_output_joins_what_is_printed(spawn, project):
    files = ["--hypothesis", "test.de", "--reference", "test.de", "--target-lang", "de"]
    with (project.parent / "both.txt").open("wb") as both:
        assert (
            spawn("evaluate", *files, "--json", "--markdown", "/dev/stdout", stdout=both).wait()
            == 0
        )
    assert all(part in (project.parent / "both.txt").read_text() for part in ('"passed"', "| BLEU"))
