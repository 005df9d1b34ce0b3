"""The pages of documentation sites: their code stays, and their titles are translated."""

import random
import re
import tomllib

import pytest
import yaml
from markdown_it import MarkdownIt

from mtrain.documents.passages import passages_in
from mtrain.languages import LanguagePair
from tests import sites
from tests.sites import in_capitals, unmarked

LANGUAGES = LanguagePair("en", "de")
PAGES = ["DOCUSAURUS", "MKDOCS", "HUGO", "JEKYLL", "VITEPRESS"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "format"), [("DOCUSAURUS", "mdx"), *((x, "markdown") for x in PAGES)]
)
def test_only_the_text_of_a_page_changes(rewrite, name, format, newline):
    page = getattr(sites, name).replace("\n", newline)
    assert rewrite(format, unmarked(page), str) == unmarked(page)
    expected = in_capitals(page).replace("'''HOW TO INSTALL IT.'''", '"HOW TO INSTALL IT."')
    assert rewrite(format, unmarked(page)) == expected


@pytest.mark.parametrize("name", PAGES)
def test_a_corpus_has_the_same_texts_with_their_lines(name):
    page = getattr(sites, name)
    passages = passages_in(unmarked(page).encode(), "a.md", "markdown", LANGUAGES)
    found = {(x.text.strip(), x.line) for each in passages for x in each.fragments if not x.markup}
    lines = enumerate(page.split("\n"), 1)
    expected = {(text, n) for n, line in lines for text in re.findall("«(.*?)»", line)}
    assert expected - found <= {("A long title", 3)}  # its value starts a line earlier


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("A group of\n{{< term id=a >}}\nwith a name.", ["A group of {%1} with a name."]),
        ("{{< note >}}One two.{{< /note >}}", ["One two."]),
        ('import the file "a" first', ['import the file "a" first']),
        ("A \\[quite optional\\] step", ["A [quite optional] step"]),
        ("In C++ and C++ a == b", ["In C++ and C++ a == b"]),
        ("[![A badge](a.svg)](b) [[1]](c)", ["A badge"]),
        ("{{< box >}}\nสวัสดี\n{{< /box >}}", ["สวัสดี"]),
    ],
)
def test_text_that_looks_like_code(rewrite, source, seen):
    rewrite("markdown", source)
    assert rewrite.seen[: len(seen)] == seen


@pytest.mark.parametrize(
    "unknown",
    [
        "{{< run >}}\ngit push the branch\n{{< /run >}}",
        "{% diagram %}\nA --> B\n{% enddiagram %}",
        '<Quiz choices={[{text: "The first answer"}]} />',
        '{{< tab name="Other systems" >}}',
        "%%% what is this",
        ":::grid two columns",
        "```{exercise}\nCount the dogs.\n```",
        "{% capture run %}\nnpm install it\n{% endcapture %}",
    ],
)
def test_what_is_not_understood_stays_and_is_reported(rewrite, caplog, unknown):
    assert rewrite("markdown", f"One\n\n{unknown}\n") == f"ONE\n\n{unknown}\n"
    assert caplog.messages == ["Line 3: some text may be code, so it is kept."]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "page",
    [
        "```{note}\n«One»\n```\n«Two»\n\n```\ncode\n```",
        "````{admonition} «A title»\n:class: tip\n\n«One»\n```sh\nrun it\n```\n````\n«Two»",
        "- «One»\n\n  ```{tip}\n  :class: a\n  «Two»\n  ```\n- ```{tip}\n  «Open»\n\n«Three»",
        "```{note}\n---\nclass: tip\n---\n«One»\n```",
        "> ```{tip} «A title»\n> :class: a\n> «One»\n> ```\n\n«Two»",
        "::::{tip}\n«One»\n:::{code-block} sh\nrun it\n\nrun more\n:::\n«Two»\n::::",
        ":::{toctree}\n:maxdepth: 2\n\nintro\nsetup\n:::\n«One»\n\n:::{math}\na + cos x\n:::",
        "```{r setup}\n# Load the data.\nx <- 1\n```\n«One»",
        "(my-label)=\n«One» @fig-map «two» \\@ref(tab:dogs)\n\n% todo",
        "```mdx-code-block\nimport A from 'a';\n```\n«One»",
        '```mdx-code-block\n<Tabs>\n<Tab label="«One»">\n```\n\n«Two»\n\n</Tab>\n</Tabs>',
    ],
)
def test_the_name_of_a_fence_tells_text_from_code(rewrite, caplog, page, newline):
    page = f"{page}\n".replace("\n", newline)
    assert rewrite("markdown", unmarked(page)) == in_capitals(page)
    assert not caplog.messages


def test_the_model_cannot_break_a_fence(rewrite):
    found = rewrite("markdown", "```{tip} One\nTwo\n```\n", whole=lambda _: "``` a `b`")
    assert [(x.type, x.map) for x in MarkdownIt().parse(found)] == [("fence", [0, 3])]


@pytest.mark.parametrize("settings", ["title: a: b", "A paragraph."])
def test_front_matter_that_cannot_be_read_stays_and_is_reported(rewrite, caplog, settings):
    assert rewrite("markdown", f"---\n{settings}\n---\nOne") == f"---\n{settings}\n---\nONE"
    assert caplog.messages == ["Line 1: some text may be code, so it is kept."]


def test_white_space_with_a_line_break_stays_inside_a_link(rewrite):
    page = '<p align="center">\n  <a href="b">\n    «Two dogs play.»\n  </a>\n</p>\n'
    assert rewrite("markdown", unmarked(page)) == in_capitals(page)


def test_the_model_cannot_write_code(rewrite):
    generator = random.Random(0)
    starts = ["", "::: ", "!!! ", "/// ", '=== "', "import a ", "[!a] ", "<<< ", "@include "]
    signs = [*"{}<>[]\"'`\\|$ #:", "{{", "{%", "%}", "<A>", "[[a]]", "++a++", "$$", " :a: ", "=="]
    page = "A\n\n## A {#a}\n\n:::tip[A]\n\n<Box title='A'>\n\nA\n\n</Box>\n\n{% c text=\"A\" %}\n"
    parse = MarkdownIt().parse
    for _ in range(150):
        text = f"{generator.choice(starts)}{'b'.join(generator.choices(signs, k=5))}c".strip()
        found = rewrite("mdx", page, whole=lambda _, text=text: text)
        first, heading, box, tag, inner, _, template = found.strip().split("\n\n")
        for paragraph in (first, inner):
            assert [x.content for x in parse(paragraph)[1].children] == [text]
            assert not re.search(r"^import|\{%|<\S|[{}]", re.sub(r"\\[\\{}](?!%)", "", paragraph))
        assert heading.endswith(" {#a}")
        assert re.fullmatch(r":::tip\[(?:\\.|[^][\\])+\]", box)
        assert re.fullmatch("<Box title='[^'{}<>]+'>", tag)
        assert re.fullmatch(r'\{% c text="[^"{}\\]+" %\}', template)


@pytest.mark.parametrize("text", ["a: b", 'the "a" # b', "it's", "yes", "- a", "a\\b", "日本語"])
def test_a_title_stays_one_string(rewrite, text):
    for value in ["One", "'One'", '"One"', "|-\n  One"]:
        found = rewrite("markdown", f"---\ntitle: {value}\nid: a\n---\n", whole=lambda _: text)
        assert yaml.safe_load(found.split("---")[1]) == {"title": text, "id": "a"}
    found = rewrite("markdown", "+++\ntitle = 'One'\n+++\n", whole=lambda _: text)
    assert tomllib.loads(found.split("+++")[1]) == {"title": text}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## Next steps", '## Neu <a id="next-steps"></a>'),
        ("# Title\n\nNext\n---", '# Neu\n\nNeu <a id="next"></a>\n---'),
        ("# Title\n[1](#title)", '# Neu <a id="title"></a>\n[1](#title)'),
        ("## A\n## A", '## Neu <a id="a"></a>\n## Neu <a id="a-1"></a><a id="a_1"></a>'),
        ("## Q & A's", '## Neu <a id="q--as"></a><a id="q-as"></a><a id="q-a-s"></a>'),
        ("## ที่อยู่ ใหม่", '## Neu <a id="ที่อยู่-ใหม่"></a>'),
        ("## A {#b}\n## Next", "## Neu {#b}\n## Neu {#next}"),
        ("## A[[b]]\n## Next", "## Neu[[b]]\n## Neu[[next]]"),
        ("## A {/* #b */}\n## A {.c}", '## Neu {/* #b */}\n## Neu <a id="a"></a> {.c}'),
        ("---\nweight: 1\n---\n## Next ##", "---\nweight: 1\n---\n## Neu {#next} ##"),
        ("{{< a >}}\n## A.B\n[1](#a-b)", "{{< a >}}\n## Neu {#a-b}\n[1](#a-b)"),
        ("## B {#a}\n## A", "## Neu {#a}\n## Neu {#a-1}"),
        ("## NEU", "## Neu"),
    ],
)
def test_a_heading_keeps_its_id(rewrite, source, expected):
    assert rewrite("markdown", source, whole=lambda _: "Neu") == expected
    again = rewrite("markdown", expected, whole=lambda _: "Neu")
    assert (again, set(rewrite.seen)) == (expected, {"Neu"})


def test_real_pages_keep_their_code(rewrite, real_data):
    for path in sorted((real_data / "translated/course/en").glob("chapter[04]/*.mdx")):
        page = path.read_text("utf-8")
        found = rewrite("mdx", page)
        assert found != page
        for code in re.findall(r"(?ms)^```.*?^```|^<[A-Z].*?/>$|^\{[#:/].*?\}|\[\[.*?\]\]", page):
            assert code in found
