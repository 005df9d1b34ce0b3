"""HTML, Markdown and subtitles."""

import random
import re

import html5lib
import pysubs2
import pytest
from html5lib._tokenizer import HTMLTokenizer
from html5lib.constants import tokenTypes
from markdown_it import MarkdownIt

from mtrain import InputError
from mtrain.documents.html_tokens import tokens_of
from mtrain.documents.job import Job, texts_in
from mtrain.languages import LanguagePair


def check(rewrite, format, marked, **options):
    """Text between « and » must be translated, and all else must stay."""
    source = re.sub("[«»]", "", marked)
    assert rewrite(format, source, str) == source
    assert rewrite(format, source, **options) == re.sub("«(.*?)»", lambda x: x[1].upper(), marked)


def structure(page):
    root = html5lib.parse(page, namespaceHTMLElements=False)
    shape = [(each.tag, len(each), each.get("href"), each.get("src")) for each in root.iter()]
    return shape, " ".join("".join(root.itertext()).split())


@pytest.mark.parametrize(
    "marked",
    [
        "<!DOCTYPE html><title>«one»</title><!-- two --><P CLASS=a>«six» <B>«ten»</B>\r\n",
        '<img src="one.png" alt="«one»" title="«two»">',
        '<input type=submit value="«six»"><input value=a>',
        '<meta name="description" content="«one»"><meta name="author" content="two">',
        "<script>one('<p>two</p>')</script><style>p {}</style><pre>six <b>ten</b></pre>«one»",
        "<p>«type» <code>make <i>test</i></code> «or» <kbd>q</kbd>.</p>",
        '<div translate="no" title="one">two <b translate="yes">«six»</b></div><p lang="fr">dix',
        '<ul><li translate="no">one<li>«two»</ul><p class="notranslate">six<p>«ten»',
        "<table><tr><td translate=no>one<td>«two» &amp; &lt;<tr><th>«six»</table>",
        '<textarea placeholder="«one»">two</textarea>«x»<sub>«i»</sub>',
        "<p>«one» {% if a > b %}«two»{% endif %} &amp; {{ a && b }} <%= c %> «six»",
        "<p><% if (row % 2 == 0 && shown) { %> «one» <% } %>",
    ],
)
def test_html(rewrite, marked):
    check(rewrite, "html", marked)


def test_html_sentences_are_whole(rewrite):
    rewrite(
        "html", "<li><a href=a>A <b>red</b> bike</a> <a href=b>Home</a><br>Type <code>x</code>."
    )
    assert rewrite.seen == ["A <g2>red</g2> bike", "Home", "Type {#1}."]


def test_html_language_and_encoding(rewrite):
    page = "<html lang='en-GB'><meta charset=latin1><p>é".encode("latin1")
    assert rewrite("html", page, lambda x: x + "ب", target="ar") == (
        '<html lang="ar" dir="rtl"><meta charset=latin1><p>é&#1576;'.encode("latin1")
    )


def test_xhtml_stays_well_formed(rewrite):
    assert rewrite("html", "<p>a&#160;b</p>") == "<p>A&#160;B</p>"


def test_tags_are_read_as_a_browser_reads_them():
    generator, job = random.Random(0), Job("in", LanguagePair("en", "de"), (), {})
    signs = [
        "<a",
        "<B ",
        "</a",
        ">",
        "/>",
        " ",
        "c",
        "=",
        '"d>"',
        "'e'",
        "<!--",
        "-->",
        "<?",
        "<",
        "/",
    ]
    for _ in range(1000):
        page = "".join(generator.choices(signs, k=10)) + " >"
        page = re.sub(r"""(?<!=)(?:"d>"|'e')""", "f", page)
        tags = [x for x in HTMLTokenizer(page) if x["type"] == tokenTypes["StartTag"]]
        ours = [x for x in tokens_of(page, 1, job) if x.kind in ("start", "empty")]
        assert [(x.name, x.attributes, x.kind == "empty") for x in ours] == [
            (x["name"], x["data"], x["selfClosing"]) for x in tags
        ], page


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("<p>if a<b then", ["if a<b then"]),
        ('<a href="a>one</a><p>two', ["one", "two"]),
        ("one<!-- two <p>six", ["one"]),
    ],
)
def test_html_that_is_not_closed(rewrite, source, seen):
    rewrite("html", source)
    assert rewrite.seen == seen


def test_random_html(rewrite, hostile):
    generator = random.Random(0)

    def make(tags, depth):
        if not depth or generator.random() < 0.3:
            return generator.choice(
                ["x ", " a x", "&amp; ", "&eacute;x ", "<br>", "<img src=a>", "\n"]
            )
        tag = generator.choice(tags)
        inside = ["b", "em", "span"] + ["div"] * (tag == "div")
        return f"<{tag}>{''.join(make(inside, depth - 1) for _ in range(3))}</{tag}>"

    for _ in range(100):
        page = "".join(make(["p", "div", "a", "h1"], 3) for _ in "ab")
        assert rewrite("html", page, str) == page
        shape, text = structure(page)
        assert structure(rewrite("html", page, hostile)) == (shape, hostile(text))


@pytest.mark.parametrize(
    "marked",
    [
        "# «one» #\r\n\r\n«two»\r\n===\r\n\r\n## «six» {#ten}\r\n",
        "- «a» **«red»** «bike»\n  1. _«one»_ `two`\n- [x] «six»\n\n> [!NOTE]\n> «ten»",
        '«a» [«one»](two.png "«six»") «or» ![«ten»](a_b.png) <http://a.b/c> http://a.b/c_d_ «e»',
        "«a» [«one»][two] «b»[^n] $x+y$\n\n[two]: http://six\n\n[^n]: «ten»\n",
        "```\none\n```\n\n    two\n\n«six»  \n«ten»",
        "> «six»  \n> «ten»\n",
        "| «one» | «one» |\n|---|:-:|\n| «two» \\| «a» | `six` |\n",
        "---\nid: one\n---\n«two» {{ site_name }} <kbd>q</kbd> <b>«a»</b>",
        '<div translate="no">\n\none *two*\n\n</div>\n\n<p align=center>\n  «six»\n</p>\n',
        "«the» <script> tag\n\n«one»",
        "«one»  \r«two»\r",
        '+++\r\ntitle = "«one»"\r\n\r\nb = 1\r\n+++\r\n«two»\r\n\r\n[[_TOC_]]',
        ":::tip one\n«two»\n:::\n\n- :::note\n  «six»\n  :::",
        '!!! note "«one»"\n    «two»\n\n    - «six»\n\n??? tip\n\n    «ten»\n',
        "{{< note >}}\n«one»\n{{< /note >}}\n\n«two»\n{: .note }\n\n# «six» { #a .b }",
        "«one»\n: «two»\n\n«six»\n\n: «ten»\n",
        '«a» :smile: {{ b*c*d }} [«one»]({{< ref "a.md" >}}) ![«two»](/{{ site.url }}/a.png)',
        "[«one»][two]\n\n[two]: {{ site.url }}/six",
    ],
)
def test_markdown(rewrite, marked):
    check(rewrite, "markdown", marked)


def test_markdown_links_and_emphasis_survive_new_words(rewrite):
    assert rewrite("markdown", "See\n[one].\n\n[one]: a") == "SEE [ONE][one].\n\n[one]: a"
    assert (
        rewrite("markdown", "---\nlang: en\n---\na", whole=lambda _: "1. b")
        == "---\nlang: de\n---\n1\\. b"
    )
    found = rewrite("markdown", "a **b** c", whole=lambda _: "一<g1>“二”</g1>三")
    assert found == "一<strong>“二”</strong>三"


def test_a_template_tag_is_never_escaped(rewrite):
    found = rewrite("markdown", "a {{< b _c >}}", lambda text: text.replace("a", "*a*"))
    assert found == "\\*a\\* {{< b _c >}}"


def test_random_markdown(rewrite, hostile):
    generator, render = random.Random(0), MarkdownIt().enable("table").render
    words = [
        "x",
        "a x",
        "**x**",
        "*a **x** b*",
        "[x](u)",
        "`c`",
        "\\*",
        "&amp;",
        "<b>x</b>",
        "![a](u)",
    ]
    blocks = [
        "@",
        "# @",
        "- @\n- @",
        "> @\n> @",
        "1. @\n   - @",
        "|@|@|\n|-|-|\n|@|@|",
        "@\\\n@",
        "@\n---",
    ]
    for _ in range(100):
        page = "\n\n".join(generator.choices(blocks, k=3))
        page = re.sub("@", lambda _: " ".join(generator.choices(words, k=3)), page)
        assert rewrite("markdown", page, str) == page
        shape, text = structure(render(page))
        found = re.sub(' (<a id="[^"]*"></a>)+', "", rewrite("markdown", page, hostile))
        assert structure(render(found)) == (shape, hostile(text)), page


def test_subtitles(rewrite):
    times = "00:00:01,000 --> 00:00:03,500"
    cues = ["{\\an8}<i>«one two»\r\n«six ten»</i>", "- «one»\r\n- «two»", "♪"]
    check(rewrite, "srt", "\ufeff" + "\r\n\r\n".join(f"7\r\n{times} X1:2\r\n{x}" for x in cues))
    assert rewrite.seen == ["one two six ten", "one", "two"]
    vtt = "WEBVTT - a\n\nNOTE one\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Ann>«two» &amp; «a»\n"
    check(rewrite, "vtt", vtt)
    assert rewrite("vtt", "WEBVTT\nLanguage: en\n") == "WEBVTT\nLanguage: de\n"
    assert rewrite("srt", f"1\n{times}\na\nb\n", whole=lambda _: "一二三四").endswith(
        "\n一二\n三四\n"
    )


@pytest.mark.parametrize(
    ("cue", "seen"),
    [
        ("ANN: One.\nBOB: Two and six.", ["ANN: One.", "BOB: Two and six."]),
        ("[door]\nOne and two.\n(sighs)", ["[door]", "One and two.", "(sighs)"]),
        ("<v.loud A>One</v>\n<v.soft B>Two", ["One", "Two"]),
        (" \none<00:01.500> two\n ", ["one<x1/> two"]),
        ("A dog runs.\n \nA man sits.", ["A dog runs.", "A man sits."]),
    ],
)
def test_lines_of_a_cue_that_stay_apart(rewrite, cue, seen):
    found = rewrite("vtt", f"WEBVTT\n\n00:01.000 --> 00:02.000\n{cue}\n")
    assert rewrite.seen == seen
    assert found.lower().endswith(f"00:02.000\n{cue.lower()}\n")


def test_a_line_of_spaces_may_stand_between_cues(rewrite):
    cue = "00:01.000 --> 00:02.000\n«one»\n \n"
    check(rewrite, "vtt", f"WEBVTT\n \n{cue}{cue}id\n{cue}NOTE one")


def test_a_form_sends_the_same_data(rewrite):
    options = ["<option>Red", "<option> Dark\n<!-- a -->&amp; blue </option>", "<option value=a>B"]
    page = html5lib.parse(rewrite("html", f"<select>{''.join(options)}<option>7</select>Go"))
    found = [(each.get("value"), each.text) for each in page.findall(".//{*}option")]
    assert found == [("Red", "RED"), ("Dark & blue", " DARK\n"), ("a", "B"), (None, "7")]
    check(rewrite, "html", '<option :value="a">«red»</option><option>«size» <%= a %></option>')


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("iso-8859-1", "cp1252", "Joe’s “dog”"), ("gb2312", "gbk", "朱镕基")],
)
def test_a_charset_means_what_it_means_to_a_browser(rewrite, label, codec, text):
    start = f'<meta charset="{label}"><p>'
    found = rewrite("html", f"{start}{text}".encode(codec), whole=lambda same: f"{same}!")
    assert rewrite.seen == [text] and found.decode(codec) == f"{start}{text}!"


def test_a_heart_is_no_tag(rewrite):
    check(rewrite, "srt", "1\n0:0:1,0 --> 0:0:2,0\n«one <3 two > six»")


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_random_subtitles(rewrite, format):
    generator = random.Random(0)
    for _ in range(30):
        old = pysubs2.SSAFile()
        for start in range(0, 5000, 1000):
            words = generator.choices(["x", "ab x", r"{\i1}x{\i0}", r"a\Nx", r"c\N- x"], k=4)
            old.append(pysubs2.SSAEvent(start, start + 900, " ".join(words)))
        source = old.to_string(format)
        assert rewrite(format, source, str) == source
        text = rewrite(
            format, source, lambda text: text.replace("x", "yy 0:00:01,000 --> 0:00:02,000")
        )
        assert text.count("-->") == 5
        new = pysubs2.SSAFile.from_string(rewrite(format, source), format)
        assert [(x.start, x.end, x.text.count(r"\N"), x.plaintext.split()) for x in new] == [
            (x.start, x.end, x.text.count(r"\N"), x.plaintext.upper().split()) for x in old
        ]


@pytest.mark.parametrize(
    ("format", "source", "message"),
    [
        ("html", "\n" + "<div>" * 10_000, "line 2: nested more than 256"),
        ("html", b"<p>\n\xe4", "line 2: not UTF-8"),
        ("html", "<meta charset=nothing>a", "line 1: the encoding nothing"),
        ("html", "<meta charset=hex>a", "line 1: the encoding hex"),
        ("html", "<meta charset=idna>a", "line 1: the encoding idna"),
        ("html", f"<p>&#{'9' * 5000};", "line 1: not valid HTML"),
        ("markdown", "a\n\n" + ">" * 10_000 + " b", "line 3: nested more than 100"),
        ("srt", "1\n00:00:01,000 -> 00:00:02,000\na", "line 2: expected a cue"),
        ("srt", "1\n0:0:1,0 --> 0:0:2,0\na\n2\n0:0:3,0 --> 0:0:4,0\nb", "line 5: an empty line"),
        ("vtt", "00:01.000 --> 00:02.000\na", "line 1: .* must start with WEBVTT"),
    ],
    ids=range(10),
)
def test_malformed_files(rewrite, format, source, message):
    with pytest.raises(InputError, match=f"^in, {message}"):
        rewrite(format, source)


def test_the_texts_of_a_document_need_no_model():
    page = b"<h1>Dogs</h1><script>bark()</script><p>A dog runs.<p>Dogs"
    found = texts_in(page, "a.html", "html", LanguagePair("en", "de"))
    assert [each.text for each in found] == ["Dogs", "A dog runs."]
