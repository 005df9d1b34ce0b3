import bz2
import gzip
import json
import lzma
import os
import pty
import sys
from io import BytesIO, TextIOWrapper

import pytest

import mtrain
from mtrain.reports import terminal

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
    "six " * 100,
    "nine ten.",
]


@pytest.fixture(scope="module")
def exported(numbers_model, tmp_path_factory):
    """For tests of streams and signals, since a process starts much sooner without torch."""
    return mtrain.export(numbers_model, tmp_path_factory.mktemp("export"))


def test_one_line_out_for_each_line_in_whatever_the_locale(spawn, trained_run):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = spawn("translate", "--ckpt", trained_run, env=os.environ | ascii_only)
    out, err = process.communicate("\n".join(AWKWARD).encode())
    lines = out.decode().splitlines()
    assert (process.returncode, len(lines), out.count(b"\n")) == (0, 13, 13)
    assert [n for n, line in enumerate(lines, 1) if not line] == [2, 3]
    assert (lines[0], lines[-1]) == ("eins zwei.", "neun zehn.")
    assert lines[9] == " ".join(["drei vier fünf."] * 120)
    assert lines[10] == AWKWARD[10]  # no text, so it is copied
    assert b"Warning: Line 12: much longer" in err


def test_a_pipe_is_answered_at_once_and_may_close(spawn, exported):
    process = spawn("translate", "--ckpt", exported, bufsize=0)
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
    texts = {"source": "", "translation": ""}
    assert blank == texts | {"score": 0, "quality": None, "origin": "copy", "warnings": []}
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
        ("--output absent/out one.", "cannot write absent/out"),
        ("--beam 0 one.", "--beam: should be greater"),
        ("--length-penalty nan one.", "--length-penalty: should be a finite"),
        ("--device cuda:99 --output old one.", "this machine has no cuda:99"),
        ("--ckpt other one.", "other is not an mtrain model"),
        ("--n-best 2 one.", "needs --json"),
        ("--n-best 3 --beam 2 --json one.", "needs a beam that wide"),
        ("--n-best 0 --json one.", "--n-best: should be greater"),
        ("--sample --beam 2 one.", "Leave out --beam"),
        ("--sample --temperature 0 one.", "--temperature: should be greater"),
        ("--sample --top-p 1.5 one.", "--top-p: should be less"),
        ("--seed 0 one.", "Add --sample"),
        ("--sample --glossary old one.", "Leave out --sample"),
        ("--glossary old --output old one.", "old, line 1: most rows have no"),
        ("--score old --beam 2 one.", "no use for --beam"),
        ("--score old one. two.", "has 2 lines but old has 1"),
        ("--score old --output old one.", "is the input"),
        ("--int8 one.", "Add --engine ctranslate2"),
        ("--engine onnx one.", "torch or ctranslate2"),
        ("--engine ctranslate2 --sample one.", "CTranslate2 can't"),
        ("--engine ctranslate2 --glossary old one.", "CTranslate2 can't"),
        ("--engine ctranslate2 --plot-attention plots one.", "on the torch engine"),
        ("--input a.po --json --n-best 2", "Leave out --n-best"),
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
    spawn, refused, exported, trained_run, tmp_path
):
    text = tmp_path / "text"
    text.write_text("one.\n")
    with text.open() as stream:
        assert spawn("translate", "--ckpt", exported, "--output", text, stdin=stream).wait() == 2
    with text.open("a") as stream:
        spawn("translate", "--ckpt", exported, "--output", text, "two.", stdout=stream).wait()
    assert text.read_text() == "one.\nzwei.\n"
    card = trained_run / "model/model.json"
    assert "part of the model" in refused("translate", "--ckpt", trained_run, "--output", card, "a")


def test_sigterm_leaves_no_half_written_output(spawn, exported, tmp_path):
    process = spawn("translate", "--ckpt", exported, "--output", tmp_path / "out", bufsize=0)
    process.stdin.write(b"one " * 100 + b"\n")
    assert b"so split" in process.stderr.readline()
    assert not list(tmp_path.iterdir())  # so even SIGKILL leaves nothing
    process.terminate()
    assert (process.wait(), list(tmp_path.iterdir())) == (143, [])


def test_on_a_terminal_it_is_a_prompt(spawn, exported):
    keyboard, terminal = pty.openpty()
    process = spawn("translate", "--ckpt", exported, stdin=terminal, bufsize=0)
    for typed, answer in [(b"one.\n", b"eins.\n"), (b"\n", b"\n"), (b"two.\n", b"zwei.\n")]:
        os.write(keyboard, typed)
        assert process.stdout.readline() == answer
    os.write(keyboard, b"\x04")
    assert process.wait() == 0
    assert process.stderr.read() == b"From en to de. Type a line; Ctrl-D ends.\n> > > > \n"
    os.close(keyboard), os.close(terminal)


def test_a_large_file_shows_progress(cli, trained_run, tmp_path, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    (tmp_path / "in").write_text("one.\n" * 300)
    result = cli("translate", "--ckpt", trained_run, "--input", tmp_path / "in", "--batch-size", 16)
    assert (result.out, result.err) == ("eins.\n" * 300, "Translating: 256 of 300 lines\n")


def test_n_best_lists_different_translations_best_first(cli, trained_run):
    options = ["--json", "--n-best", 4, "--raw"]  # or those that fail a check would be left out
    result = cli("translate", "--ckpt", trained_run, *options, "five one.", "")
    line, blank = map(json.loads, result.out.splitlines())
    assert line["alternatives"][0] == {"translation": "fünf eins.", "score": line["score"]}
    texts, scores = zip(*(each.values() for each in line["alternatives"]), strict=True)
    assert len(set(texts)) == 4 and list(scores) == sorted(scores, reverse=True)
    assert blank["alternatives"] == [{"translation": "", "score": 0}]


def test_samples_follow_the_seed_and_not_the_batch_or_slice(cli, trained_run):
    def drawn(*options):
        hot = ["--sample", "--temperature", 1.5, "--max-length", 6, *options]
        return cli("translate", "--ckpt", trained_run, *hot, *["one two.", "six."] * 10).out

    assert drawn() == drawn("--batch-size", 1) == drawn("--seed", 12345) != drawn("--seed", 2)
    assert len(set(drawn().splitlines())) > 10
    assert drawn("--top-p", 0.01) == "eins zwei.\nsechs.\n" * 10


def test_score_gives_the_searchs_score(cli, trained_run, tmp_path):
    common = ["translate", "--ckpt", trained_run, "--length-penalty", 0.5, "two six.", "", "one."]
    searched = [json.loads(line) for line in cli(*common, "--json").out.splitlines()]
    (tmp_path / "de").write_text("zwei sechs.\n\nacht drei.\n\n")
    right, blank, wrong = map(float, cli(*common, "--score", tmp_path / "de").out.split())
    assert right == pytest.approx(searched[0]["score"], abs=1e-4)
    assert blank == 0 and wrong < -3
    first = cli(*common, "--score", tmp_path / "de", "--json").out.splitlines()[0]
    same = {key: searched[0][key] for key in ("source", "translation", "score")}
    assert json.loads(first) == pytest.approx(same, abs=1e-4)


@pytest.mark.parametrize("piped", [b"one.\n", b"one.\ntwo.\nsix.\n"])
def test_score_refuses_a_pipe_of_another_length(refused, trained_run, tmp_path, monkeypatch, piped):
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(piped)))
    (tmp_path / "de").write_text("eins.\nzwei.\n")
    files = ["--score", tmp_path / "de", "--output", tmp_path / "out"]
    assert "has more lines but" in refused("translate", "--ckpt", trained_run, *files)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_inputs_and_outputs_may_be_compressed(cli, numbers_model, tmp_path, ending, library):
    def through(name, content, *more):
        source, output = tmp_path / f"{name}.{ending}", tmp_path / f"out.{ending}"
        source.write_bytes(library.compress(content))
        cli("translate", "--ckpt", numbers_model, "--input", source, "--output", output, *more)
        return library.decompress(output.read_bytes()).decode()

    assert through("lines", b"one two.\n\n") == "eins zwei.\n\n"
    assert 'msgstr "eins zwei."' in through(
        "de.po", b'msgid "one two."\nmsgstr ""\n', "--overwrite"
    )
    scored = through("again", b"two.\n\n", "--score", tmp_path / f"lines.{ending}", "--json")
    assert json.loads(scored.splitlines()[0])["translation"] == "one two."
