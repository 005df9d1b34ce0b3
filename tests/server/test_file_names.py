from pathlib import Path

import pytest

from mtrain.corpus.partners import partners_in
from mtrain.languages import LanguagePair
from mtrain.server.file_names import name_of_translation


@pytest.mark.parametrize(
    ("languages", "name", "expected"),
    [
        ("en de", "en.json", "de.json"),
        ("en de", "en-US.json", "de.json"),
        ("en en-GB", "en.json", "en-GB.json"),
        ("en th", "en.default.json", "th.default.json"),
        ("en hsb", "guide.en.md", "guide.hsb.md"),
        ("ja en", "案内 (JA).DOCX", "案内 (en).DOCX"),
        ("en pt-BR", "messages_en_US.properties", "messages_pt_BR.properties"),
        ("en zu", "messages.properties", "messages_zu.properties"),
        ("en zh-Hans", "app_en.arb", "app_zh_Hans.arb"),
        ("en hch", "Resources.resx", "Resources.hch.resx"),
        ("en de", "letter.docx", "letter.de.docx"),
        ("en de", "Hotel de Ville.docx", "Hotel de Ville.de.docx"),
    ],
)
def test_mtrain_pairs_a_download_with_its_source(languages, name, expected):
    languages = LanguagePair(*languages.split())
    assert name_of_translation(Path(name), languages) == expected
    names = {Path(each): each for each in (name, expected)}
    assert partners_in(names, languages) == {Path(name): Path(expected)}


@pytest.mark.parametrize(
    "name",
    ["de.po", "de_DE.po", "app_de.ts", "a.en-de.xlf", "strings.xml", "Localizable.xcstrings"],
)
def test_a_name_that_is_right_already_stays(name):
    assert name_of_translation(Path(name), LanguagePair("en", "de")) == name


def test_a_template_becomes_a_catalogue():
    assert name_of_translation(Path("app.pot"), LanguagePair("en", "de")) == "app.de.po"
