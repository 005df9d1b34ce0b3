"""A translation replaces no input and no reviewed output, and shows its text to no new reader."""

import gzip
import os
import random
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from mtrain import InputError, files, filesystem
from mtrain.translation import whole_files
from mtrain.translation.pipeline import Pipeline


@pytest.fixture(params=["command", "python"])
def job(request, translate, translator):
    """Translate a file or a folder. Return the error's message, or None."""

    def run(source, output, **options):
        if request.param == "command":
            flags = [f"--{key}" + f"={x}" * (x is not True) for key, x in options.items()]
            result = translate("--input", source, "--output", output, *flags)
            assert result.code in (0, 2), result.err
            return result.err if result.code else None
        try:
            translator.translate_file(source, output, **options)
        except InputError as error:
            return str(error)

    return run


@pytest.fixture
def no_work(monkeypatch):
    for step in ("load", "translate"):
        monkeypatch.setattr(Pipeline, step, lambda *_: pytest.fail("the work has begun"))


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def contents(folder="."):
    paths = (each for each in Path(folder).rglob("*") if not each.name.endswith(".mtrain-state"))
    return {x.as_posix(): x.is_file() and x.read_bytes() for x in paths}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_a_report_does_not_replace_a_translation(job, write, no_work):
    write({"in/a.md": "one.", "out/a.md": "Reviewed."})
    before = contents()
    assert "out/a.md. Add --overwrite" in job("in/a.md", "new.md", report="out/a.md")
    assert contents() == before


def test_what_may_be_replaced(job, write):
    write({"in/a.md": "one.", "out/a.md": "old", "out/mine.md": "kept", "a": "two.", "b": "old"})
    assert not job("in", "out", overwrite=True, report="r.html")
    assert contents("out") == {"out/a.md": b"eins.", "out/mine.md": b"kept"}
    assert not job("a", "b", report="r.html")  # plain lines, and an earlier report
    assert Path("b").read_text().strip() == "zwei." and "zwei." in Path("r.html").read_text()
    assert not job("in/a.md", os.devnull, report=os.devnull)


def test_records_of_a_document_do_not_replace_its_translation(translate, translator, write):
    write({"a.md": "one.", "a.pot": 'msgid "one."\nmsgstr ""\n', "de": "Reviewed."})
    assert translate("--input", "a.md", "--json", "--output", "de").code == 0
    assert Path("de").read_text() == "Reviewed."
    Path(".de.mtrain-state").unlink()
    with pytest.raises(InputError, match="--overwrite"):
        translator.translate_file("a.pot", "de")
    assert translator.translate_file("a.pot", "de", overwrite=True)["model"] == 1


def test_a_file_that_the_shell_has_opened_is_a_stream(job, write):
    write({"a.md": "one.", "log": "Before. "})
    with Path("log").open("ab") as log:
        assert not job("a.md", f"/dev/fd/{log.fileno()}")
    assert Path("log").read_text() == "Before. eins."


def test_an_output_that_appears_during_the_work_is_kept(job, write, monkeypatch):
    write({"in/a.md": "one."})
    original = Pipeline.translate
    monkeypatch.setattr(Pipeline, "translate", lambda *x: write({"o/a.md": "Mine"}) or original(*x))
    assert "o/a.md" in job("in", "o") and Path("o/a.md").read_text() == "Mine"


@pytest.mark.parametrize(
    ("source", "output", "options", "message"),
    [
        ("docs", "docs/guide", {}, "docs/guide/a.md, which is the input"),
        ("docs/guide", "docs", {}, "docs/guide/a.md, which is the input"),
        ("docs", "alias", {}, "another folder"),
        ("docs", "soft", {}, "soft/a.md, which is the input"),
        ("docs", "hard", {}, "hard/a.md, which is the input"),
        ("docs", "through", {}, "through/guide/a.md, which is the input"),
        ("docs/guide/a.md", "hard/a.md", {}, "is the input"),
        ("docs", "new", {"report": "hard/a.md"}, "is the input"),
        ("docs", "new", {"report": "docs/logo.png"}, "is the input"),
        ("docs", "new", {"report": "new"}, "the same file"),
        ("docs", "empty", {"report": "empty/a.md"}, "the same file"),
        ("docs", "empty", {"report": "empty/guide"}, "the same file"),
        ("docs/a.md", "new.md", {"report": "./new.md"}, "the same file"),
        ("docs", "joined", {}, "of docs/a.md and the translation of docs/guide/a.md"),
        ("docs", "tm", {"memory": "tm"}, "tm/b.txt, which is the input"),
        ("docs", "tm", {"glossary": "tm/b.txt"}, "tm/b.txt, which is the input"),
        ("docs/a.md", "tm/b.txt", {"memory": "tm"}, "tm/b.txt, which is the input"),
        ("docs", "docs/a.md/x", {}, "Not a directory"),
        ("docs/a.md", "loop", {}, "cannot write loop"),
    ],
)
def test_no_flag_lets_a_job_destroy(job, write, no_work, source, output, options, message):
    names = ["a.md", "b.txt", "logo.png", "guide/a.md", "guide/guide/a.md"]
    write({f"docs/{name}": "one." for name in names} | {"tm/b.txt": "one\teins\n"})
    for folder in ("soft", "hard", "through", "empty", "joined"):
        Path(folder).mkdir()
    links = {"alias": "docs", "soft/a.md": "../docs/b.txt", "through/guide": "../docs"}
    for link, target in (links | {"joined/guide": ".", "loop": "loop"}).items():
        Path(link).symlink_to(target)
    Path("hard/a.md").hardlink_to("docs/guide/a.md")
    before = contents()
    assert message in job(source, output, overwrite=True, **options)
    assert contents() == before


def test_an_output_is_no_more_readable_than_its_input(job, write, umask, monkeypatch):
    modes = {"in/a.md": 0o600, "in/b.md": 0o640, "in/c.md": 0o444, "in/d/e.md": 0o644}
    write(dict.fromkeys([*modes, "out/b.md"], "one."))
    for name, bits in (modes | {"in/d": 0o750, "out/b.md": 0o666}).items():
        Path(name).chmod(bits)
    while_written, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda x: while_written.append(os.fstat(x).st_mode) or sync(x))
    assert not job("in", "out", overwrite=True, report="report")
    written = ["out/a.md", "out/b.md", "out/c.md", "out/d/e.md", "report"]
    expected = [0o600, 0o640, 0o644, 0o640, 0o600]
    assert list(map(mode, written)) == expected and mode("out/.mtrain-state") == 0o600
    # The state and its journal quote every file, as the report does.
    assert [x for x in map(stat.S_IMODE, while_written) if x != 0o600] == expected[1:-1]
    assert not job("in/d", "new/de")
    assert list(map(mode, ["out/d", "new", "new/de"])) == [0o750] * 3


@pytest.mark.parametrize("private", ["a.txt", "a.md", "memory.tsv"])
def test_so_are_single_files_and_what_quotes_a_memory(job, write, umask, private):
    write({"a.txt": "one.", "a.md": "one.", "memory.tsv": "two.\tzwei.\n"})
    Path(private).chmod(0o600)
    assert not job(private.replace("memory.tsv", "a.md"), "o", report="r", memory="memory.tsv")
    assert (mode("o"), mode("r")) == (0o600, 0o600)


def test_so_are_pictures_and_what_evaluate_writes(cli, translate, numbers_model, write, umask):
    write({"a.en": "one.\n", "a.de": "eins.\n"})
    Path("a.en").chmod(0o600)
    assert translate("--input", "a.en", "--plot-attention", "plots").code == 0
    texts = ["--source", "a.en", "--reference", "a.de", "--output", "o", "--html", "page"]
    assert cli("evaluate", "--ckpt", numbers_model, *texts).code == 0
    assert {mode(each) for each in ["o", "page", *Path("plots").iterdir()]} == {0o600}


def test_standard_input_is_as_private_as_its_file(translate, write, umask, monkeypatch):
    write({"a": "one.\n"})
    Path("a").chmod(0o600)
    reading, writing = os.pipe()
    os.close(writing)
    for file, expected in [(reading, 0o644), ("a", 0o600)]:
        with open(file) as stream:  # noqa: PTH123
            monkeypatch.setattr("sys.stdin", stream)
            assert translate("--output", "out").code == 0 and mode("out") == expected


def test_another_group_gets_only_what_everybody_had(tmp_path, umask):
    for bits, expected in [(0o640, 0o600), (0o604, 0o600), (0o664, 0o644)]:
        access = filesystem.Access(frozenset({(os.getegid() + 1, bits)}))
        files.write_bytes(tmp_path / str(bits), b"", access)
        assert mode(tmp_path / str(bits)) == expected


def test_linked_folders_are_translated(translate, write):
    write({"s/a.md": "one.", "common/x.md": "two."})
    links = {"s/b": "../common", "s/c": "b", "common/loop": "../s", "s/up": ".."}
    for link, target in links.items():
        Path(link).symlink_to(target)
    result = translate("--input", "s", "--output", "o")
    assert result.code == 0 and "left out: 1 (s/up)" in result.err
    written = {name: text for name, text in contents("o").items() if text}
    assert written == {"o/a.md": b"eins.", "o/b/x.md": b"zwei.", "o/c/x.md": b"zwei."}


@pytest.mark.skipif(not shutil.which("find") or os.name != "posix", reason="needs find")
@pytest.mark.parametrize("seed", range(10))
def test_links_are_followed_as_find_does(tmp_path, seed):
    generator, folders = random.Random(seed), [tmp_path]
    for number in range(6):
        folders.append(generator.choice(folders) / f"folder{number}")
        folders[-1].mkdir()
        (folders[-1] / "file").touch()
    for number in range(5):
        (generator.choice(folders) / f"link{number}").symlink_to(generator.choice(folders))
    found = subprocess.run(["find", "-L", tmp_path, "-type", "f"], capture_output=True, text=True)
    walked = [str(x) for _, paths in filesystem.walk(tmp_path, lambda _: False) for x in paths]
    assert sorted(walked) == sorted(found.stdout.splitlines())


def test_links_that_multiply_are_refused(job, write, monkeypatch):
    monkeypatch.setattr(filesystem, "MAX_REPEATED_NAMES", 100)
    write({f"in/{level}/a.md": "one." for level in range(30)})
    for level in range(29):
        for name in "xy":
            Path(f"in/{level}/{name}").symlink_to(f"../{level + 1}")
    assert "Remove some of the links" in job("in", "out")


def test_a_folder_is_not_listed_for_each_file(translator, write, monkeypatch):
    write({f"in/{number}.md": "one " * (number % 7 + 1) for number in range(50)})
    monkeypatch.setattr(whole_files, "TEXTS_AT_ONCE", 3)
    listed, scan = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scan(path))
    assert translator.translate_file("in", "out", beam=1)["model"] == 50
    assert len([each for each in listed if str(each).endswith("out")]) <= 1
    assert len(contents("out")) == 50


QT = '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1"></TS>\n'
ODT = "PK\3\4" + "\0" * 26 + "mimetypeapplication/vnd.oasis.opendocument.text"


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("mkdocs.YML.gz", "site_name: My site\nnav:\n- Home: index.md\n", "YAML"),
        ("sheet.xlsx", "PK\3\4", "Excel"),
        ("main.ftl", "one = two", "Fluent"),
        ("de.ts", 'export default {\n  one: "one",\n};\n', "TypeScript"),
        ("page.rst", "one\n===\n", "reStructuredText"),
        ("t.csv", "one,two\n", "CSV"),
        ("story.SFM", "\\v 1 one.", "USFM"),
        ("story.txt", "\ufeff\\id GEN\r\n\\v 1 one.", "USFM"),
        ("layout.xml", "<one>two</one>", "XML"),
        ("slides.odp", ODT, "OpenDocument"),
        ("slides.pptm", "PK\3\4", "PowerPoint"),
    ],
)
def test_another_structure_is_refused_by_name(job, write, caplog, name, content, format):
    write({"in/a.md": "one."})
    Path("in", name).write_bytes((gzip.compress if ".gz" in name else bytes)(content.encode()))
    assert format in job(f"in/{name}", "o") and not Path("o").exists()
    failure = job("in", "out")  # only a file that would have been translated is one
    assert bool(failure) == name.endswith(".txt")
    assert all(each in (failure or caplog.text) for each in (f"in/{name} is", format))
    assert contents("out") == {"out/a.md": b"eins."}
    as_lines = job(f"in/{name}", "o", format="lines")
    assert format in as_lines if content.startswith("PK") else not as_lines


def test_only_lines_or_a_near_format_opens_such_a_file(job, write):
    write({"a.xcstrings": '{"state": "one"}', "a.qmd": "# one.\n", "unnamed": ODT})
    assert "string catalog" in job("a.xcstrings", "o", format="json")
    assert "OpenDocument" in job("unnamed", "o")
    assert not job("a.qmd", "o", format="markdown") and Path("o").read_text() == "# eins.\n"


def test_options_for_lines_and_pipes_do_not_open_it(translate, write, monkeypatch):
    write(
        {"main.ftl": "one = two", "en.json": '{"a": "one"}', "de.json": '{"b": "zwei"}', "qt": QT}
    )
    write({"one.txt": "one"})
    assert "Fluent" in translate("--input", "main.ftl", "--json").err
    assert "en.json is JSON" in translate("--input", "en.json", "--score", "de.json").err
    assert "de.json holds JSON" in translate("--input", "one.txt", "--score", "de.json").err
    with Path("qt").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        result = translate()
    assert (result.code, result.out) == (2, "") and "Qt" in result.err


@pytest.mark.parametrize("name", ["test.ts", "test.pl", "test.en", "test.cs", "test.TS"])
def test_a_file_that_is_named_after_a_language_is_plain_lines(job, write, name):
    write({name: "one.\n"})
    assert not job(name, "o") and Path("o").read_text() == "eins.\n"


def test_what_lies_beside_documents_is_no_failure(job, write):
    write({"in/a.md": "one.", "in/a.css": "", "in/a.ts": "let a;", "in/terms.csv": "six,sechs\n"})
    write({"in/a.svg": '<?xml version="1.0"?><svg/>'})
    assert not job("in", "out", glossary="in/terms.csv")
    assert list(contents("out")) == ["out/a.md"]
