"""A document names its language as its format wants, whatever the model calls it."""

from io import BytesIO

import docx
import pytest

TEMPLATE = 'msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""\n'


@pytest.mark.parametrize("code", ["deu", "deu_Latn"])
@pytest.mark.parametrize(
    ("format", "source", "expected"),
    [
        ("html", "<html lang=en>a", '<html lang="de">'),
        ("xliff", '<xliff version="1.2"><file/></xliff>', 'target-language="de"'),
        ("xliff", '<xliff version="2.0" srcLang="en"/>', 'trgLang="de"'),
        ("android", '<resources tools:locale="en"/>', 'tools:locale="de"'),
        ("json", '{"@@locale": "en"}', '"de"'),
        ("markdown", "---\nlang: en\n---\n", "lang: de\n"),
        ("vtt", "WEBVTT\nLanguage: en\n", "Language: de\n"),
        ("po", TEMPLATE, "Language: de\\n"),
    ],
    ids=range(8),
)
def test_a_models_own_code_is_not_written(rewrite, code, format, source, expected):
    assert expected in rewrite(format, source, target=code)


def test_the_spelling_language_of_word(rewrite):
    docx.Document().save(stream := BytesIO())
    found = docx.Document(BytesIO(rewrite("docx", stream.getvalue(), target="deu_Latn")))
    assert found.styles.element.xpath("//w:lang/@w:val") == ["de"]


@pytest.mark.parametrize(
    ("code", "name", "forms"),
    [
        ("arb_Arab", "ar", 6),
        ("zho_Hans", "zh_CN", 1),
        ("zho_Hant", "zh_TW", 1),
        ("srp_Latn", "sr@latin", 3),
        ("de-AT", "de_AT", 2),
    ],
)
def test_gettext_has_names_of_its_own(rewrite, code, name, forms):
    found = rewrite("po", TEMPLATE, target=code)
    assert f"Language: {name}\\n" in found
    assert found.count("msgstr[") == forms
    assert rewrite("po", found, target=code) == found
