"""The routes, as LibreTranslate's clients use them."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from libretranslatepy import LibreTranslateAPI

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.address)
    assert client.translate("seven two.", "en", "de") == "sieben zwei."
    assert client.detect("sieben zwei drei")[0]["language"] == "de"
    assert {"code": "en", "name": "English", "targets": ["de"]} in client.languages()


def test_weblate(server):
    """It lists the languages, tries one word, and then sends lists of 20 strings."""
    assert {"en", "de"} <= {each["code"] for each in server.call("/languages").body}
    assert len(server.translate(["test"], api_key="").body["translatedText"]) == 1
    found = server.translate([f"seven [X{n}X] two." for n in range(20)], api_key=None).body
    assert found["translatedText"] == [f"sieben [X{n}X] zwei." for n in range(20)]
    assert found["warnings"] == [[]] * 20


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("?q=six+ten.&source=en&target=de", b"", {}),
        ("", b"q=six+ten.&source=EN&target=de-AT&format=&unknown=1", FORM),
        ("?source=en", b'\xef\xbb\xbf{"q": "six ten.", "target": "de"}', FORM),  # as curl -d sends
    ],
)
def test_each_way_to_send_the_fields(server, path, body, headers):
    expected = {"translatedText": "sechs zehn.", "quality": None, "origin": "model", "warnings": []}
    assert server.call(f"/translate{path}", body, headers).body == expected


@pytest.mark.parametrize("callers", [1, 8])
def test_translations_equal_the_commands(server, cli, numbers_model, callers):
    generator, words = (
        random.Random(0),
        ["one", "two", "six", "seven", "nine", "ten", "%s", "1,250", "<b>two</b>"],
    )
    lines = [" ".join(generator.choices(words, k=generator.randint(1, 5))) + "." for _ in range(40)]
    records = cli("translate", "--ckpt", numbers_model, "--json", *lines).out.splitlines()
    with ThreadPoolExecutor(callers) as pool:
        replies = [each.body for each in pool.map(server.translate, lines)]
    assert [(x["translatedText"], x["warnings"]) for x in replies] == [
        (x["translation"], x["warnings"]) for x in map(json.loads, records)
    ]


def test_line_breaks_stay(server):
    found = server.translate("six ten.\r\n\r\n  seven two.\n").body["translatedText"]
    assert found == "sechs zehn.\r\n\r\n  sieben zwei.\n"


def test_alternatives_equal_the_commands(server, cli, numbers_model):
    record = cli("translate", "--ckpt", numbers_model, "--json", "--n-best", 4, "seven two.").out
    best, *others = [each["translation"] for each in json.loads(record)["alternatives"]]
    found = server.translate("seven two.", alternatives=3).body
    assert others and (found["translatedText"], found["alternatives"]) == (best, others)


def test_the_memory(server):
    found = server.translate(["Cancel", "six ten."]).body
    assert found["translatedText"] == ["Abbrechen", "sechs zehn."]
    assert found["origin"] == ["memory", "model"]
    match = {"source": "Cancel", "translation": "Abbrechen", "similarity": 1}
    assert found["match"] == [match, None]
    assert server.translate("Cancel", source="de", target="en").body["origin"] != "memory"


def test_html(server):
    found = server.translate('<p id="one">six ten.</p><code>two</code>', format="html").body
    assert found["translatedText"] == '<p id="one">sechs zehn.</p><code>two</code>'


@pytest.mark.parametrize(
    ("q", "format", "language"),
    [
        ("seven three.", "text", "en"),
        ("sept trois.", "text", "fr"),
        ('<p class="seven three eight">sept trois.</p>', "html", "fr"),
    ],
)
def test_auto(server, q, format, language):
    found = server.translate(q, source="auto", format=format).body
    assert found["detectedLanguage"]["language"] == language
    assert (
        found["translatedText"]
        == server.translate(q, source=language, format=format).body["translatedText"]
    )


def test_a_text_in_the_target_language_stays(server):
    text = "sieben zwei fünf zehn sechs acht."
    assert server.translate(text, source="auto").body["translatedText"] == text
    assert server.translate(text, source="de").body["origin"] == "copy"


@pytest.mark.parametrize("name", ["a.md", "../../Grüße; <b>.MD"])
def test_a_file(server, name):
    found = server.upload(name, "# six ten.\n\n`two`\n\nCancel\n", source="auto").body
    assert found["counts"] == {"memory": 1, "model": 1, "copy": 0, "warned": 0}
    assert found["translatedFileUrl"].startswith(f"{server.address}/download_file/")
    download = server.call(urlsplit(found["translatedFileUrl"]).path)
    assert download.body == b"# sechs zehn.\n\n`two`\n\nAbbrechen\n"
    assert download.headers.get_content_disposition() == "attachment"
    assert download.headers.get_filename() in ("a.de.md", "Grüße; <b>.de.MD")


def test_text_that_is_kept_as_code_is_reported(server):
    found = server.upload("a.md", "six ten.\n\n{{< run >}}\nsix two\n{{< /run >}}\n").body
    assert found["linesKeptAsCode"] == [3]


def test_bad_files(server):
    reply = server.upload("a.json", '{\n"a": }')
    assert reply.status == 400 and reply.body["error"].startswith("a.json, line 2")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "", "is empty"),
        ("Neu.docx", "", "is empty"),
        ("de.po", "\ufeff\r\n", "is empty"),
        ("a.srt", b"\xff\xfe\r\0\n\0", "is empty"),
        ("photo.png", b"\x89PNG\r\n", "is not a kind of file that mtrain translates"),
        ("README", "one", "is not a kind of file that mtrain translates"),
        ("a.pdf", "%PDF-1.7", "is a PDF file, which mtrain can't translate"),
    ],
)
def test_an_unsuitable_file_gets_one_sentence(server, name, content, cause):
    reply = server.upload(name, content)
    assert (reply.status, reply.body) == (400, {"error": f"{name} {cause}."})


def test_a_file_in_the_target_language_has_its_language_named(server):
    reply = server.upload("a.txt", "sieben zwei fünf zehn sechs acht.", source="auto")
    assert (reply.status, reply.body["error"]) == (400, "a.txt is in German already.")
    assert reply.body["detectedLanguage"]["language"] == "de"


def test_whether_a_download_is_gone_can_be_asked(server):
    found = server.upload("en.txt", "six ten.").body
    assert found["fileName"] == "de.txt" and "reportUrl" not in found
    there = server.call(urlsplit(found["translatedFileUrl"]).path, method="HEAD")
    assert (there.status, there.body, there.headers.get_filename()) == (200, b"", "de.txt")
    for path in ("/download_file/a.md", "/report/a.html"):
        assert server.call(path, method="HEAD").status == 404
        assert "Translate it again" in server.call(path).body["error"]


@pytest.mark.parametrize(
    ("name", "content", "structure"),
    [
        ("mkdocs.YML", "theme: material", "YAML that looks like settings"),
        ("de.ts", "export const one = 1;", "TypeScript"),
        ("main.ftl", "one = two", "Fluent"),
        ("a.xml", "<book>one</book>", "XML"),
        ("a.txt", "\\id GEN\n\\v 1 one", "USFM"),
    ],
)
def test_a_refused_format_is_named(server, name, content, structure):
    reply = server.upload(name, content)
    assert reply.status == 400 and f"{name} is {structure}, which" in reply.body["error"]


def test_androids_xml(server):
    xml = '\ufeff<?xml version="1.0"?>\n<resources><string name="a">{}</string></resources>'
    reply = server.upload("strings.xml", xml.format("six ten."))
    assert server.download(reply) == xml.format("sechs zehn.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("en.yml", "a: six ten."),
        ("a.strings", '"a" = "six ten.";'),
        ("a.xcstrings", '{"sourceLanguage": "en", "strings": {"six ten.": {}}}'),
        ("a.ts", "<TS><message><source>six ten.</source></message></TS>"),
        ("a.resw", "<root><data name='a'><value>six ten.</value></data></root>"),
    ],
)
def test_a_programs_strings(server, name, content):
    assert "sechs zehn." in server.download(server.upload(name, content))
    assert name[name.index(".") :] in server.call("/frontend/settings").body["supportedFilesFormat"]


def test_settings_and_health(server):
    settings = server.call("/frontend/settings").body
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert {".docx", ".pptx", ".odt", ".epub"} <= set(settings["supportedFilesFormat"])
    assert not settings["keyRequired"]
    assert server.call("/check_key", {"api_key": "any"}).body == {"status": "ok"}
    assert server.translate([" "] * settings["textLimit"]).status == 200
    assert server.translate(" " * settings["charLimit"]).status == 200
    assert server.call("/health").body == {"status": "ok"}


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"q": ""}, 400, "missing q"),
        ({"q": [1]}, 400, "q must be"),
        ({"q": "\ud800"}, 400, "not valid JSON"),
        ({"target": None}, 400, "missing target"),
        ({"target": "ja"}, 400, "does not translate en to ja"),
        ({"source": "auto", "target": "ja"}, 400, "does not translate into ja"),
        ({"format": "pdf"}, 400, "text or html"),
        ({"alternatives": -1}, 400, "from 0 to 10"),
        ({"q": "a" * 100_001}, 413, "100,000 characters"),
        ({"q": ["a"] * 5001}, 413, "5,000 texts"),
    ],
    ids=range(10),
)
def test_bad_fields(server, fields, status, cause):
    reply = server.translate(**{"q": "one"} | fields)
    assert reply.status == status and cause in reply.body["error"]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"[1]", {}),
        (b"[" * 100_000, {}),
        (b"q=\xe4", FORM),
        (b"q=%E4", FORM),
        (b"one", {"Content-Type": "multipart/form-data"}),
        (b"one", {"Content-Type": "multipart/form-data; boundary=b"}),
    ],
    ids=range(6),
)
def test_bad_bodies(server, body, headers):
    reply = server.call("/translate", body, headers)
    assert reply.status == 400 and reply.body["error"]


def test_a_large_body_is_refused_before_it_is_sent(server):
    assert server.call("/translate", b"", {"Content-Length": "3000000"}).status == 413


def test_weblates_strings_match_with_their_tags_line_breaks_and_accelerators(server):
    approved = {
        "Remove [X7X] from the [X25X]room[X32X]": "Aus dem [X25X]Raum[X32X] [X7X] entfernen",
        "Remove {{name}} from the <b>room</b>": "Aus dem <b>Raum</b> {{name}} entfernen",
        "Offline.\nNothing is saved.\n": "Nichts wird\ngespeichert.\n",
        "C&ancel...": "&Abbrechen...",
    }
    reply = server.translate([*approved, "&two six:"]).body
    assert reply["translatedText"] == [*approved.values(), "&zwei sechs:"]
    assert reply["origin"] == ["memory"] * 4 + ["model"]
    page = server.translate("<p>Remove <code>x</code> from the <i>room</i>", format="html").body
    assert page["translatedText"] == "<p>Aus dem <i>Raum</i> <code>x</code> entfernen"
