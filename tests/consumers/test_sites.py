"""The tools that build a site, or show a message, accept what mtrain writes.

The tests of JavaScript's tools need their packages in the folder that NODE_PATH names:

    npm install @mdx-js/mdx remark-directive remark-frontmatter remark-math intl-messageformat \
        vue-i18n liquidjs
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import html5lib
import pytest

from tests.documents.conftest import rewrite  # noqa: F401 (a fixture)
from tests.sites import DOCUSAURUS, JEKYLL, MKDOCS, unmarked

# ruff: noqa: F811

pytestmark = pytest.mark.slow

SIGNS = ['{a} <b "c"', "l'{{ {% ] | @:d", "import e ::: $$ [[f]] \\", "<G> == ++h++ `"]


def changes():
    return [lambda text, x=x: re.sub("[aeiou]+", lambda _: f" {x} y", text, count=1) for x in SIGNS]


def node(packages, body, data):
    """Runs JavaScript that gets the packages as `p0`, `p1` and so on, and returns a value."""
    folder = Path(os.environ.get("NODE_PATH", "/nonexistent"))
    if not (shutil.which("node") and all((folder / each).is_dir() for each in packages)):
        pytest.skip(f"NODE_PATH does not name a folder with {', '.join(packages)}")
    script = "".join(f"import * as p{n} from '{each}';" for n, each in enumerate(packages))
    script += "import fs from 'fs'; const data = JSON.parse(fs.readFileSync(0));"
    script += f"console.log(JSON.stringify((() => {{ {body} }})()));"
    command = ["node", "--input-type=module", "--eval", script]
    done = subprocess.run(
        command, input=json.dumps(data), cwd=folder.parent, capture_output=True, encoding="utf-8"
    )
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def test_the_mdx_compiler_finds_the_same_code(rewrite):
    page = unmarked(DOCUSAURUS)
    pages = [page, *(rewrite("mdx", page, each) for each in changes())]
    body = """
        const all = x => [x, ...(x.attributes?.map?.(all) ?? []), ...(x.children ?? []).map(all)];
        return data.map(page => {
            let nodes;
            const keep = () => tree => { nodes = all(tree).flat(99) };
            p0.compileSync(page, {remarkPlugins: [p1.default, p2.default, p3.default, keep]});
            return nodes.filter(x => !['text', 'textDirective'].includes(x.type)).map(x =>
                [x.name ?? x.type, /Attribute|yaml/.test(x.type) ? x.value?.value : x.value]);
        });"""
    packages = ["@mdx-js/mdx", "remark-directive", "remark-frontmatter", "remark-math"]
    old, *others = node(packages, body, pages)
    assert len(old) > 40 and len(set(pages)) == len(pages)
    for each in others:
        assert each == old


def test_liquid_finds_the_same_tags(rewrite):
    pages = [unmarked(JEKYLL), *(rewrite("markdown", unmarked(JEKYLL), x) for x in changes())]
    body = """
        return data.map(page => new p0.Tokenizer(page.split('\\n---\\n')[1]).readTopLevelTokens()
            .map(x => x.getText().replace(/caption="[^"]*"/, '')).filter(x => /^{[{%]/.test(x)));"""
    old, *others = node(["liquidjs"], body, pages)
    assert len(old) == 10 and others == [old] * len(SIGNS)


def built_by_mkdocs(page):
    markdown = pytest.importorskip("markdown")
    pytest.importorskip("pymdownx")
    added = ["blocks.admonition", "details", "keys", "mark", "tabbed"]
    extensions = ["admonition", "extra", "toc", *(f"pymdownx.{each}" for each in added)]
    built = markdown.markdown(page, extensions=extensions)
    return html5lib.parse(built, namespaceHTMLElements=False)


@pytest.mark.parametrize("change", changes(), ids=range(len(SIGNS)))
def test_mkdocs_builds_the_same_boxes_and_tabs(rewrite, change):
    def shape(root):
        return [(x.tag, len(x), x.get("class"), x.get("href")) for x in root.iter()]

    def titles(root):
        found = (x for x in root.iter() if x.tag in ("label", "summary") or x.get("class") == title)
        return ["".join(each.itertext()) for each in found if each.text != "Note"]

    page, title = unmarked(MKDOCS), "admonition-title"
    old, new = built_by_mkdocs(page), built_by_mkdocs(rewrite("markdown", page, change))
    assert shape(new) == shape(old)
    assert len(titles(old)) == 5 and titles(new) == [change(x).strip() for x in titles(old)]


def test_mkdocs_still_has_the_id_of_each_heading(rewrite):
    page = "\n\n".join(f"## {x}" for x in ["Set up", "Q & A's", "Set up", "Café `a.b`", "1. Go"])
    found = rewrite("markdown", page, lambda text: text.replace("u", "y").lower() + "z")
    old, new = ({x.get("id") for x in built_by_mkdocs(each).iter()} for each in (page, found))
    assert len(old) == 6 and old < new


def test_formatjs_shows_the_arguments(rewrite):
    def in_french(source, written=None):
        whole = written and (lambda _: written)
        return json.loads(rewrite("json", json.dumps([source]), target="fr", whole=whole))[0]

    messages = [
        in_french("The file ''{name}'' isn't '{here}'"),
        in_french("Read <b>it</b> by {name}", "Lire l'<b>article</b> d'{name}"),
        in_french("{n, plural, one {A dog} other {''#'' dogs}}"),
    ]
    body = """
        const values = {name: 'Ann', n: 0, b: x => `[${x}]`};
        return data.map(x => new p0.IntlMessageFormat(x, 'fr').format(values));"""
    assert node(["intl-messageformat"], body, messages) == [
        "THE FILE 'Ann' ISN'T {here}",
        "Lire l’[article] d’Ann",
        "'0' DOGS",
    ]


def test_vue_chooses_the_same_branches_and_follows_links(rewrite):
    source = {"the": {"name": "a name"}, "hours": "no hours|an hour|{n} hours"}
    source["linked"] = "@.lower:the.name is needed"
    messages = rewrite("json", json.dumps(source), lambda x: x and x.upper().strip() + "|@")
    body = """
        const {t} = p0.createI18n({legacy: false, locale: 'de', messages: {de: data}}).global;
        return [t('hours', 0), t('hours', 1), t('hours', 2), t('linked')];"""
    assert node(["vue-i18n"], body, json.loads(messages)) == [
        "NO HOURS¦＠",
        "AN HOUR¦＠",
        "2HOURS¦＠",
        "a name¦＠ IS NEEDED¦＠",
    ]
