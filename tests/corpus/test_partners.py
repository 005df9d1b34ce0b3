"""Which file is the translation of which."""

import json
import random
from pathlib import Path

import pytest

from mtrain.corpus.partners import partners_between, partners_in


def names(paths):
    return {Path(each): each for each in paths}


@pytest.mark.parametrize(
    ("languages", "source", "target", "others"),
    [
        ("en de", "en.json", "de.json", "fr.json package.json"),
        ("de fr", "de.json", "fr.json", "en.json"),
        ("en de", "en-US.json", "de_DE.json", "de-CH.json"),
        ("en de-CH", "en.json", "de-CH.json", "de-DE.json"),
        ("en zh", "en.json", "zh-CN.json", "zh-TW.json"),
        ("en zh-Hant", "en.json", "zh-TW.json", "zh-CN.json"),
        ("en pt", "_locales/en/messages.json", "_locales/pt_BR/messages.json", ""),
        ("en ar", "app_en.arb", "app_ar.arb", "app_es.arb"),
        ("en de", "values/strings.xml", "values-de/strings.xml", "values-fr/strings.xml"),
        ("de en", "values-de/strings.xml", "values/strings.xml", ""),
        ("es hch", "values/strings.xml", "values-b+hch/strings.xml", ""),
        ("en pt", "values/strings.xml", "values-pt-rBR/strings.xml", ""),
        ("en de", "messages.properties", "messages_de.properties", "messages_fr.properties"),
        ("en de", "README.md", "README.de.md", "LICENSE.md"),
        ("en de", "a.md", "de/a.md", "fr/a.md"),
        ("en de", "EN/it/A.MD", "DE/it/A.md", ""),
        ("en de", "en/a.en.md", "de/a.de.md", ""),
        ("en th", "Film (English).srt", "Film (Thai).srt", "Film (German).srt"),
        ("en de", "Film.eng.srt", "Film.ger.srt", ""),
    ],
)
def test_a_folder_is_understood_as_it_lies(languages, source, target, others):
    found = partners_in(names([source, target, *others.split()]), tuple(languages.split()))
    assert found == {Path(source): Path(target)}


@pytest.mark.parametrize("seed", range(20))
def test_each_page_finds_its_own_translation_and_no_other(seed):
    generator = random.Random(seed)
    layout = generator.choice(["{1}/{0}.md", "{0}.{1}.md", "{0}_{1}.md", "site/{1}/x/{0}.md"])
    words = ["guide", "index", "design", "api", "setup", "denial", "end", "2"]
    pages = {"/".join(generator.choices(words, k=generator.randint(1, 3))) for _ in range(30)}
    own = {x: {page for page in sorted(pages) if generator.random() < 0.8} for x in ["en", "de"]}
    paths = {x: [layout.format(page, x) for page in sorted(own[x])] for x in own}
    expected = {
        Path(layout.format(page, "en")): Path(layout.format(page, "de"))
        for page in own["en"] & own["de"]
    }
    mixed = [*paths["en"], *paths["de"], *(layout.format(page, "fr") for page in sorted(pages))]
    generator.shuffle(mixed)
    assert partners_in(names(mixed), ("en", "de")) == expected
    assert partners_between(names(paths["en"]), names(paths["de"]), ("en", "de")) == expected


def test_other_files_are_named_and_the_pages_are_still_read(write_files, pairs, caplog):
    strings = {"app/en/a.json": {"k": "Save"}, "app/de/a.json": {"k": "Speichern"}}
    strings |= {"app/en/bad.json": {"k": "Open"}, "app/package.json": {"name": "x", "main": "y"}}
    strings |= {"app/en/faq.json": [{"question": "Why?", "answer": "Because."}]}
    write_files({name: json.dumps(content) for name, content in strings.items()})
    write_files({"app/de/bad.json": '{\n"k": Öffnen}', "app/robots.txt": "Allow: /\n"})
    write_files({"app/more.tsv": "dog\tHund\n"})
    assert pairs("app") == [("dog", "Hund"), ("Save", "Speichern"), ("", "", "malformed")]
    for name in ["de/bad.json, line 2", "package.json", "faq.json", "robots.txt"]:
        assert name in caplog.text


def test_two_varieties_that_fit_equally_well_are_not_guessed(write_files, refusal):
    write_files({f"app/{tag}.json": '{"k": "a"}' for tag in ["en", "de-AT", "de-CH"]})
    assert "de-AT and de-CH" in refusal("app")


@pytest.mark.parametrize("layout", ["en/{} it/{}", "docs/{} docs/it/{}"])
def test_a_page_may_be_named_like_a_language(layout):
    pages = ["try.md", "try-it.md", "mise-en-route.md"]
    pages += ["about/en.md", "about/it.md"] * layout.startswith("en")
    expected = dict(map(Path, layout.format(page, page).split()) for page in pages)
    files = sorted(each.as_posix() for pair in expected.items() for each in pair)
    assert partners_in(names(files), ("en", "it")) == expected


def test_installed_packages_are_no_part_of_a_project(write_files, pairs):
    write_files({"app/en.json": '{"k": "Save"}', "app/de.json": '{"k": "Speichern"}'})
    write_files({f"app/node_modules/x/{tag}.json": f'{{"k": "{tag}"}}' for tag in ["en", "de"]})
    assert pairs("app") == [("Save", "Speichern")]
