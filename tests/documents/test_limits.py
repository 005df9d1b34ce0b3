"""Stopping, and the limits of nesting and size."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtrain import InputError
from mtrain.documents.job import Job
from mtrain.formats.registry import BY_OPTION
from mtrain.languages import LanguagePair
from tests.archives import epub_file, odt_file, pptx_file, unpacked, word_file

pytestmark = pytest.mark.slow


def run_once(format, content, **fields):
    job = Job("in", LanguagePair("en", "de"), (), {}, **fields)
    return job.run(content.encode() if isinstance(content, str) else content, format)


WITHOUT_TEXT = {
    "lines": "1\n" * 200,
    "po": "".join(f'msgid "{n}"\nmsgstr "1"\n\n' for n in range(200)),
    "xliff": f"<xliff><file>{'<group/>' * 200}</file></xliff>",
    "html": "<br>" * 200,
    "markdown": "# 1\n" * 200,
    "mdx": "<A />\n" * 200,
    "docx": word_file("<w:p/>" * 200),
    "pptx": pptx_file("<a:p/>" * 200),
    "odt": odt_file("<text:p/>" * 200),
    "epub": epub_file("<br/>" * 200),
    "json": f"[{'[],' * 200}[]]",
    "android": f"<resources>{'<bool/>' * 200}</resources>",
    "properties": "# a\n" * 200,
    "yaml": "- 1\n" * 200,
    "strings": '"a" = "1";\n' * 200,
    "xcstrings": '{"sourceLanguage": "en", "strings": {' + '"1": {},' * 200 + '"2": {}}}',
    "qt": f"<TS>{'<message/>' * 200}</TS>",
    "resx": f"<root>{'<data/>' * 200}</root>",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n\n" * 200,
    "vtt": "WEBVTT\n\n" + "NOTE a\n\n" * 200,
}


@pytest.mark.parametrize("failure", [ValueError, RuntimeError, AssertionError])
@pytest.mark.parametrize(
    ("format", "content"), [*((x, WITHOUT_TEXT[x]) for x in BY_OPTION)], ids=BY_OPTION
)
def test_a_checkpoint_can_stop_a_file_that_has_no_text(format, content, failure):
    calls = []
    run_once(format, content, watch=lambda _: calls.append(1))
    assert len(calls) >= 200
    for number in (1, len(calls) // 2, len(calls)):
        left = iter(range(number - 1, -1, -1))

        def checkpoint(_, left=left):
            if not next(left):
                raise failure("gone")

        with pytest.raises(failure, match=r"^gone$"):
            run_once(format, content, watch=checkpoint)


def nested(opening, closing, depth, inside="dog"):
    return opening * depth + inside + closing * depth


def in_unit(source):
    unit = f"<trans-unit><source>{source}</source></trans-unit>"
    return f"<xliff><file><body>{unit}</body></file></xliff>"


def in_plurals(item):
    return f'<resources><plurals><item quantity="other">{item}</item></plurals></resources>'


RUN = "<w:r><w:t>dog</w:t></w:r>"
UNIT = "<trans-unit><source>dog</source></trans-unit>"
NESTINGS = [
    ("xliff", 256, lambda n: in_unit(nested("<g>a ", "</g>", n - 5))),
    ("xliff", 256, lambda n: in_unit(f"a <ph>{nested('<sub>', '</sub>', n - 6, '')}</ph> dog")),
    (
        "xliff",
        256,
        lambda n: f"<xliff><file>{nested('<group>', '</group>', n - 4, UNIT)}</file></xliff>",
    ),
    ("android", 256, lambda n: in_plurals(nested("<b>a ", "</b>", n - 3))),
    ("docx", 256, lambda n: word_file(f"<w:p>{nested('<w:ins>', '</w:ins>', n - 5, RUN)}</w:p>")),
    ("docx", 256, lambda n: word_file(f"<w:p>{RUN}{nested('<a>', '</a>', n - 3, '')}</w:p>")),
    ("pptx", 256, lambda n: pptx_file(nested("<a>", "</a>", n - 4, "<p><r><t>dog</t></r></p>"))),
    ("odt", 256, lambda n: odt_file(f"<p>{nested('<span>a ', '</span>', n - 4)}</p>")),
    ("epub", 256, lambda n: epub_file(nested("<b>a ", "</b>", n - 2))),
    ("html", 256, lambda n: nested("<b>a ", "</b>", n)),
    ("json", 256, lambda n: nested('{"a":', "}", n, '"dog"')),
    ("json", 16, lambda n: json.dumps(nested("{a, select, other {", "}}", n))),
    ("json", 16, lambda n: json.dumps(nested("{a, plural, one {a} other {# ", "}}", n))),
    ("json", 16, lambda n: json.dumps(nested("{a, select, other {", "}}", n) * 6)),
    ("markdown", 100, lambda n: nested(">", "", n)),
    ("markdown", 100, lambda n: ">" * (n % 2) + nested("- ", "", n // 2)),
    ("markdown", 100, lambda n: nested("*a ", " a*", n)),
    ("markdown", 100, lambda n: nested("![a ", "](b)", n)),
]


@pytest.mark.parametrize(("format", "limit", "make"), NESTINGS, ids=range(len(NESTINGS)))
def test_nesting_works_up_to_its_limit(rewrite, format, limit, make):
    with ThreadPoolExecutor() as threads:  # as in the server
        found = threads.submit(rewrite, format, make(limit), target="ar").result()
    assert "DOG" in (xml_of(found) if BY_OPTION[format].is_binary else found)
    with pytest.raises(InputError, match=f"nested more than {limit} levels"):
        rewrite(format, make(limit + 1))


def xml_of(content):
    return b"".join(unpacked(content).values()).decode()


def test_nested_plurals_do_not_multiply(rewrite):
    source = json.dumps(nested("{a, plural, one {a} other {# ", "}}", 16))
    assert len(rewrite("json", source, target="ar")) < 20_000


@pytest.mark.parametrize(
    "body",
    [
        "<w:p/>" * 50_000,
        "<w:p><w:r><w:t>1</w:t></w:r></w:p>" * 8000,
        f"<w:p>{RUN}<w:r><w:drawing>{'<a:pt/>' * 50_000}</w:drawing></w:r></w:p>",
    ],
    ids=["empty", "short", "drawing"],
)
def test_word_needs_at_most_twenty_times_its_xml(body):
    run_once("docx", word_file(""))
    content = word_file(body)
    tracemalloc.start()
    try:
        run_once("docx", content)
        assert tracemalloc.get_traced_memory()[1] < 20 * len(body)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [1, 7])
def test_xml_may_be_cut_anywhere(rewrite, monkeypatch, size):
    source = in_unit("é &amp; <![CDATA[a<b]]>\r\n c <g>dog</g><!-- d --><x a='>'/> 😀")
    whole = rewrite("xliff", source)
    monkeypatch.setattr("mtrain.documents.xml_file._CHUNK_BYTES", size)
    assert rewrite("xliff", source) == whole != source


@pytest.mark.parametrize(
    ("name", "format", "content", "what"),
    [
        ("job.MAX_TEXTS", "html", "<p>a" * 51, "texts"),
        ("job.MAX_CHARACTERS", "lines", "abc\n" * 17, "characters of text"),
        ("job.MAX_CHARACTERS", "json", '"{a, plural, other {' + "1" * 60 + '}}"', "characters of"),
        ("job.MAX_TEXT_CHARACTERS", "json", json.dumps("a\n" * 26), "characters in one text"),
        *(("job.MAX_LINES", x, "\r\n" * 51, "lines") for x in ["lines", "po", "properties"]),
        *(("job.MAX_LINES", x, "\r" * 51, "lines") for x in ["markdown", "srt"]),
        ("job.MAX_TEXT_CHARACTERS", "po", f'msgid ""\nmsgstr "{"a" * 51}"', "characters in one"),
        ("job.MAX_CHARACTERS", "android", in_plurals("<a/>" * 9), "characters of text"),
        (
            "runs.MAX_UNIT_BYTES",
            "docx",
            word_file(f"<w:p>{'<w:r><w:br/></w:r>' * 5}</w:p>"),
            "bytes",
        ),
        ("runs.MAX_UNIT_BYTES", "odt", odt_file(f"<p><span>{'<tab/>' * 5}</span></p>"), "bytes"),
        ("json_strings.MAX_ITEMS", "json", json.dumps([[]] * 50), "keys, strings"),
        ("markdown_parser.MAX_ITEMS", "markdown", "a|" * 20 + "\n" + "-|" * 20, "tokens"),
        ("markdown_parser.MAX_UNIT_TAGS", "markdown", "a" + "*" * 51, "signs"),
        ("html_tokens.MAX_UNIT_TAGS", "html", f"<a {'b ' * 51}>", "attributes"),
        ("xml_file.MAX_UNIT_TAGS", "xliff", in_unit("<x/>" * 50), "tags"),
        ("xml_file.MAX_UNIT_BYTES", "android", in_plurals("a" * 50), "bytes in one paragraph"),
        ("xml_file.MAX_UNIT_BYTES", "xliff", f"<xliff a='{'b' * 50_000}'/>", "bytes in one tag"),
        (
            "runs.MAX_XML_BYTES",
            "docx",
            word_file(f"<w:p><w:r>{'<w:br/>' * 5}</w:r></w:p>"),
            "bytes",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_too_much_is_refused_before_translating(rewrite, monkeypatch, name, format, content, what):
    monkeypatch.setattr(f"mtrain.documents.{name}", 50)
    with pytest.raises(InputError, match=rf"^in, line \d+: more than 50 {what}"):
        rewrite(format, content)
    assert not rewrite.seen


def test_a_field_that_never_ends_hides_no_text(rewrite):
    def field(*kinds):
        parts = [f'<w:fldChar w:fldCharType="{kind}"/>' for kind in kinds]
        parts.insert(1, "<w:instrText>PAGE</w:instrText><w:t>cat</w:t>")
        return f"<w:p><w:r>{''.join(parts)}</w:r></w:p>"

    body = field("begin") + field("begin", "end") + f"<w:p>{RUN}</w:p>"
    found = xml_of(rewrite("docx", word_file(body)))
    assert [found.count(word) for word in ("CAT", "cat", "DOG")] == [1, 1, 1]


def test_markdown_does_not_read_its_lines_without_end(rewrite):
    with pytest.raises(InputError, match="Put an empty line after each"):
        rewrite("markdown", "> # a\nb\n" * 600)
    assert rewrite("markdown", "> $$ a\n\n$$ b\n\nc $$") == "> $$ A\n\n$$ b\n\nc $$"
    assert rewrite("markdown", "$$ a\n\n$$ b\n\nc") == "$$ A\n\n$$ B\n\nC"
