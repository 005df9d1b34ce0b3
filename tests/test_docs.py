"""The manual's links lead somewhere, and it names every option."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and with hyphens for spaces."""
    parsed = tokens(page)
    headings = (parsed[i + 1].content for i, x in enumerate(parsed) if x.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    address = urlsplit(link)
    target = page.parent / address.path if address.path else page
    return target.exists() and (not address.fragment or address.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    relative = [link for link in links(page) if not urlsplit(link).scheme]
    assert [link for link in relative if not resolves(link, page)] == []


@pytest.mark.parametrize(
    "command", ["init", "train", "translate", "evaluate", "export", "serve", "align"]
)
def test_the_manual_names_every_option(cli, command):
    option = re.compile(r"--[a-z][a-z0-9-]+")
    manual = " ".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    offered = set(option.findall(cli(command, "--help").out))
    assert offered and offered - set(option.findall(manual)) == set()


def test_the_architecture_names_real_files():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert len(named) > 40 and [x for x in named if not (ROOT / "mtrain" / x).is_file()] == []


@pytest.mark.slow
def test_the_architecture_s_three_additions_work(tmp_path):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    package = shutil.copytree(ROOT / "mtrain", tmp_path / "mtrain")
    for code, name in re.findall(r"```python\n(# (\S+)\n.*?)```", page, re.DOTALL):
        (package / name).write_text(code)
    importing = "from mtrain.checks.questions import lost_question\n"
    for name, table, start, before in [
        ("formats/registry.py", "FORMATS = [\n", r"Format\(", ""),
        ("checks/problems.py", "CHECKS = {\n", '"question"', importing),
        ("config/schema.py", "    duplicate: bool = True\n", "shouting:", ""),
    ]:
        line, text = re.search(f"add `({start}.*?)`", page)[1], (package / name).read_text("utf-8")
        (package / name).write_text(text.replace(table, f"{before}{table}    {line}\n"), "utf-8")
    pairs = [f"Is it {n}? -> Ist es {n}?" for n in range(40)] + ["Why not -> WARUM NICHT"]
    (tmp_path / "a.arr").write_text("\n".join(pairs))
    (tmp_path / "out").write_text("Wer weiß.\n" * len(pairs), "utf-8")
    (tmp_path / "a.yaml").write_text("data: {source_lang: en, target_lang: de, train: a.arr}")

    def run(arguments):
        command = [sys.executable, "-m", "mtrain", *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert re.search(r"shouting\D+1\b", run("train a.yaml --dry-run"))
    scored = run("evaluate --hypothesis out --reference a.arr --source-lang en --target-lang de")
    assert "40 question" in scored
