"""Messages in YAML. The oracle is PyYAML's loader in Python; mtrain parses them with libyaml."""

import random
import re
from pathlib import Path

import pytest
import yaml

from mtrain import InputError
from mtrain.formats.structures import document_format

RAILS = """# Größe 🐕
---
«en»:
  shared: &shared  # note
    locked: «your account is locked.»
    delete: "«delete» %{name}"
    own: &own !!str '«it''s yours»'
  again:
    <<: *shared
    own: *own
  date:
    order:
    - :year
    - [«day», «night»]
    long: "%B %-d, %Y"
    empty:
  number: {precision: 2, round: no, since: 2020-01-02, unit: «byte», price: "«cost» %<n>.2f"}
  help: |-  # note
    «one»

      «two»

  about: >
    «three»

    «six»
  cards:
    - {icon: star, title: «Ten»}
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_messages_and_the_language_change(rewrite, newline):
    marked = "\ufeff" + RAILS.replace("\n", newline)
    expected = re.sub("«(.*?)»", lambda x: x[1].upper(), marked.replace("«en»", "de"))
    assert rewrite("yaml", re.sub("[«»]", "", marked)) == expected


@pytest.mark.parametrize(("root", "target"), [("en", "no"), ('"en-GB"', "pt-BR"), (":en", "de")])
def test_the_root_key_is_the_targets_tag(rewrite, root, target):
    found = yaml.safe_load(rewrite("yaml", f"{root}:\n  a: b\n", target=target))
    assert found == {":" * root.startswith(":") + target: {"a": "B"}}


@pytest.mark.parametrize(
    "text", ["No", "null", "1.5", "a: b", "a #b", "- a", "*a", "a, b", "\x85a"]
)
def test_a_translation_stays_a_string(rewrite, text):
    found = rewrite("yaml", "a: word\nb: [word]\nc: 'word'\n", whole=lambda _: f"{text}")
    assert yaml.safe_load(found) == {"a": text, "b": [text], "c": text}


def test_plurals_get_the_targets_forms(rewrite):
    source = """en:
      files:
        zero: none
        one: a file
        other: "%{count} files"
      bytes: {one: byte, other: bytes}
      kinds: {other: other}
    """
    many = dict.fromkeys(["one", "few", "many", "other"], "%{count} FILES")
    assert yaml.safe_load(rewrite("yaml", source, target="ru"))["ru"] == {
        "files": {"zero": "NONE", **many},
        "bytes": {"one": "BYTE", "few": "BYTES", "many": "BYTES", "other": "BYTES"},
        "kinds": {"other": "OTHER"},
    }
    assert yaml.safe_load(rewrite("yaml", source))["de"]["files"]["one"] == "A FILE"


def test_french_shows_no_singular_without_a_number_for_zero(rewrite):
    found = yaml.safe_load(rewrite("yaml", "n: {one: a dog, other: '%{count} dogs'}", target="fr"))
    assert (found["n"]["zero"], found["n"]["one"]) == ("%{count} DOGS", "A DOG")


def test_symfony_and_hugo(rewrite):
    source = "nav:\n    agree: Yes\n    hello: hello %name%\n"
    assert rewrite("yaml", source) == 'nav:\n    agree: "YES"\n    hello: HELLO %name%\n'
    source = "- id: Home\n  translation: home\n- id: n\n  translation:\n    other: '{{ .Count }} a'"
    assert rewrite("yaml", source) == source.replace("home", "HOME").replace(" a'", " A'")


def test_random_files(rewrite, hostile):
    generator = random.Random(0)
    words = ["x", "ab", "é ก", "\n", "\n\n", " ", "\n  ", ": ", " #", "'", '"', "\\", "\t", "🐕 a"]

    def tree(depth):
        if not depth or generator.random() < 0.3:
            return "".join(generator.choices(words, k=generator.randint(0, 8)))
        if generator.random() < 0.3:
            return [tree(0) for _ in range(3)]
        return {f"key{n}": tree(depth - 1) for n in range(3)}

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items()}
        return [hostile(each) for each in value] if isinstance(value, list) else hostile(value)

    for _ in range(60):
        data = {"a": tree(2)}
        style, is_flow = generator.choice([None, None, *"'\"|>"]), generator.random() < 0.2
        source = yaml.dump(
            data, default_style=style, default_flow_style=is_flow, allow_unicode=True, width=20
        )
        assert rewrite("yaml", source, str) == source
        assert yaml.safe_load(rewrite("yaml", source, hostile)) == changed(data), source


def test_aliases_are_not_followed(rewrite):
    levels = "".join(f"n{n}: &n{n} [{f'*n{n - 1}, ' * 9}]\n" for n in range(1, 60))
    assert rewrite("yaml", f"n0: &n0 dog\n{levels}") == f"n0: &n0 DOG\n{levels}"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a: b\nc: d: e", "line 2: not valid YAML"),
        ("a: b\nc: \x01", "line 2: .* control character"),
        ("a: b\nc: " + "[" * 256 + "]" * 256, "line 2: nested more than 256"),
        ("a: b\nc: " + "[" * 100_000, "line 2: .*nest"),
        ("fr:\n  a: b", "line 1: its messages stand under fr"),
        ("en:\n  a: b\nde:\n  a: c", "line 1: its messages stand under en and de"),
    ],
    ids=range(6),
)
def test_malformed_files(rewrite, source, message):
    with pytest.raises(InputError, match=f"^in, {message}"):
        rewrite("yaml", source)


@pytest.mark.parametrize(
    ("name", "content", "has_messages"),
    [
        ("en.yml", "a: one", True),
        ("messages+intl-icu.en_GB.YAML", "a: one", True),
        ("devise.yml", "# note\n---\nen:\n  a: one\n  b: true", True),
        ("common.yml", "save: Save\nmenu:\n  days: [Monday, วันอังคาร]\n  or: or else", True),
        ("mkdocs.yml", "site_name: My site\nnav:\n  - Home: index.md", False),
        ("mkdocs.yml", "site_name: My site\ntheme:\n  name: material", False),
        ("_toctree.yml", "- title: Set up\n  sections:\n  - {local: a/1, title: Start}", False),
        ("test.yml", "name: Test\njobs:\n  a:\n    steps:\n    - run: make test", False),
        ("action.yml", "name: My action\ndescription: It acts\nrequired: true", False),
        ("compose.yaml", "services:\n  web:\n    image: nginx\n    ports: ['80:80']", False),
        ("menus.en.yaml", "main:\n- name: About us\n  identifier: about", False),
        ("deploy-de.yml", "region: west", False),
        ("open.yml", "", False),
    ],
)
def test_settings_are_no_messages(write, name, content, has_messages):
    write({name: content})
    assert document_format(Path(name), ("en", "de")) == ("yaml" if has_messages else None)


def test_a_table_of_contents_can_be_translated_on_request(rewrite):
    source = "- title: Set up\n  sections:\n  - local: chapter0/start\n    title: Start\n"
    assert rewrite("yaml", source) == source.replace("Set up", "SET UP").replace("Start", "START")


@pytest.mark.parametrize(("target", "direction"), [("de", "ltr"), ("ar", "rtl")])
def test_settings_among_the_messages(rewrite, target, direction):
    source = "en:\n  dir: ltr\n  format:\n    round_mode: default\n    unit: byte\n"
    expected = {"dir": direction, "format": {"round_mode": "default", "unit": "BYTE"}}
    assert yaml.safe_load(rewrite("yaml", source, target=target)) == {target: expected}
