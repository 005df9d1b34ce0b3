import json
import os

import pytest

AWKWARD = [
    "\ufeffone two.\r",
    "",
    "   ",
    "A man\rsleeps.",
    "One\u2028two\x85three\ffour.",
    "old <s>price</s> <pad> <unk>",
    "你好，船到了吗？ 🦉",
    "A tab\tinside.",
    "[bold]x[/red] {0} %s",
    "three four five. " * 120,
    "x" * 3000,
    "nine ten.",
]


def test_one_line_out_for_each_line_in_whatever_the_locale(spawn, trained_run):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = spawn("translate", "--ckpt", trained_run, env=os.environ | ascii_only)
    out, err = process.communicate("\n".join(AWKWARD).encode())
    lines = out.decode().splitlines()
    assert (process.returncode, len(lines), out.count(b"\n")) == (0, 12, 12)
    assert [n for n, line in enumerate(lines, 1) if not line] == [2, 3]
    assert (lines[0], lines[-1]) == ("eins zwei.", "neun zehn.")
    assert lines[9] == " ".join(["drei vier fünf."] * 120)
    assert b"Warning: Lines 10, 11: much longer" in err


def test_a_pipe_is_answered_at_once_and_may_close(spawn, trained_run):
    process = spawn("translate", "--ckpt", trained_run, bufsize=0)
    process.stdin.write(b"one.\n")
    assert process.stdout.readline() == b"eins.\n"
    process.stdout.close()
    process.stdin.write(b"two.\n")
    assert (process.wait(), process.stderr.read()) == (141, b"")


def test_json_has_an_object_for_each_line(cli, trained_run):
    texts = ["five one.", "", "a\u2028b\nc"]
    result = cli("translate", "--ckpt", trained_run, "--json", *texts)
    first, blank, broken = map(json.loads, result.out.splitlines())
    assert (first["source"], first["translation"]) == ("five one.", "fünf eins.")
    assert -1 < first["score"] < 0
    assert blank == {"source": "", "translation": "", "score": 0}
    assert broken["source"] == "a\u2028b c"


def test_from_a_file_to_a_file(cli, trained_run, tmp_path):
    (tmp_path / "in").write_text("one.\n\ntwo.")
    files = ["--input", tmp_path / "in", "--output", tmp_path / "out"]
    result = cli("translate", "--ckpt", trained_run, *files, "--threads", 1, "--beam", 1)
    assert (result.code, result.out, result.err) == (0, "", "")
    assert (tmp_path / "out").read_text() == "eins.\n\nzwei.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input latin1 --output old", "latin1, line 2: not UTF-8"),
        ("--input absent --output old", "Cannot read absent"),
        ("--input old --output ./old", "is the input"),
        ("--input old one.", "not both"),
        ("--output absent/out one.", "Cannot write absent/out"),
        ("--beam 0 one.", "--beam: should be greater"),
        ("--length-penalty nan one.", "--length-penalty: should be a finite"),
        ("--device cuda:99 --output old one.", "this machine has no cuda:99"),
        ("--ckpt other one.", "give one model"),
    ],
)
def test_bad_input_overwrites_nothing(
    refused, trained_run, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_text("kept")
    (tmp_path / "latin1").write_bytes("Ein Hund.\nEin Café.\n".encode("latin-1"))
    assert message in refused("translate", "--ckpt", trained_run, *arguments.split())
    assert (tmp_path / "old").read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == 2


def test_output_never_replaces_a_redirected_stream_or_the_model(
    spawn, refused, trained_run, tmp_path
):
    text = tmp_path / "text"
    text.write_text("one.\n")
    with text.open() as stream:
        assert spawn("translate", "--ckpt", trained_run, "--output", text, stdin=stream).wait() == 2
    with text.open("a") as stream:
        spawn("translate", "--ckpt", trained_run, "--output", text, "two.", stdout=stream).wait()
    assert text.read_text() == "one.\nzwei.\n"
    card = trained_run / "model/model.json"
    assert "part of the model" in refused("translate", "--ckpt", trained_run, "--output", card, "a")


def test_sigterm_leaves_no_half_written_output(spawn, trained_run, tmp_path):
    process = spawn("translate", "--ckpt", trained_run, "--output", tmp_path / "out", bufsize=0)
    process.stdin.write(b"one. " * 100 + b"\n")
    assert b"so split" in process.stderr.readline()
    process.terminate()
    assert (process.wait(), list(tmp_path.iterdir())) == (143, [])
