"""The manual's links lead somewhere, and it names every option."""

import re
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


@pytest.mark.parametrize("command", ["init", "train", "translate", "evaluate", "export", "serve"])
def test_the_manual_names_every_option(cli, command):
    option = re.compile(r"--[a-z][a-z0-9-]+")
    manual = " ".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    offered = set(option.findall(cli(command, "--help").out))
    assert offered and offered - set(option.findall(manual)) == set()
