"""What is code in a program's strings stays, and what the model writes is never code."""

import json
import random

import pytest

from tests.sites import in_capitals, unmarked


def message(rewrite, source, beside=None, **options):
    return json.loads(rewrite("json", json.dumps({"a": source} | (beside or {})), **options))["a"]


@pytest.mark.parametrize(
    ("marked", "seen"),
    [
        (
            "«This is» **«not»** «saved. Run» `app --reset | all` «first.»",
            ["This is <g1>not</g1> saved. Run {#2} first."],
        ),
        (
            "«Read» [«the» _«new rules»_](/the/rules) «now»",
            ["Read <g1>the <g2>new rules</g2></g1> now"],
        ),
        ("«Run» <code>npm run dev</code> «now»", ["Run {#1} now"]),
        ("«Run»\n```sh\nnpm run dev\n```\n«now»", ["Run", "now"]),
        ("## «News»\n- «one»\n* «two»", ["News", "one", "two"]),
        ("«Press» Ctrl+Shift+S«,» Cmd-k «or» ⌘P", ["Press {#1}, {#2} or {#3}"]),
        ("Ctrl+S«を押す»", ["{#1}を押す"]),
        ("«Use» #ffa500 «or» rgb(0, 1, 2)", ["Use {#1} or {#2}"]),
        ("§a«Saved» §l«now»", ["Saved <x2/>now"]),
        ("[b]«Save»[/b] <color=red>«it»</color>", ["<g1>Save</g1> <g2>it</g2>"]),
        ("«See» ~/.config/app«,» src/main.py «or» /etc/hosts.", ["See {#1}, {#2} or {#3}."]),
        ("«Open» C:\\Program Files\\app\\a.txt «now»", ["Open {#1} now"]),
        ("«Enter a» yyyy-MM-dd «date»", ["Enter a {#1} date"]),
        *((x, []) for x in ["MMM d, yyyy", "h:mm a", "EEEE, d MMMM 'at' HH:mm", "%b %-d, %Y"]),
        ("«The file» ''{name}'' «isn''t» '{'«here»'}'", ["The file {#1} isn't {#2}here{#3}"]),
        ("«hours»|«hour» | «days»", ["hours", "hour", "days"]),
        ("«just now»|{n} «nights» {'|'} «ago»", ["just now", "{n} nights {'|'} ago"]),
        ("@.lower:common.name «is in» @:{'the app'}", ["@.lower:common.name is in @:{'the app'}"]),
    ],
)
def test_code_in_a_string_stays(rewrite, marked, seen):
    assert message(rewrite, unmarked(marked), change=str) == unmarked(marked)
    assert message(rewrite, unmarked(marked)) == in_capitals(marked)
    assert rewrite.seen == seen


@pytest.mark.parametrize(
    "text",
    [
        "Yes and/or no, $5 /month at 5 m/s",
        "Add a mass, as I had a dad",
        "Name * and 2 * 3, or *.txt and *.md",
        "Option-click or Shift + drag",
        "Use `a' and `b'",
        "See https://a.org/b/c.html#fff or [a|b]",
        "It is in § 5",
    ],
)
def test_words_that_look_like_code(rewrite, text):
    message(rewrite, text)
    assert rewrite.seen == [text]


def test_gettext_keeps_its_own_quotes_and_bars(rewrite):
    found = rewrite("po", 'msgid "Set \'{a}\' to on|off with Alt+x"\nmsgstr ""\n')
    assert rewrite.seen == ["Set '{a}' to on|off with {#1}"]
    assert "\"SET '{a}' TO ON|OFF WITH Alt+x\"" in found


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Read <b>it</b>", "Lire l'<b>article</b>", "Lire l’<b>article</b>"),
        ("'{{a}}' of {{b}}", "'{{a}}' d'{{b}}", "'{{a}}' d’{{b}}"),
        ("Open ''{a}''", "Ouvrir l'image {#1}", "Ouvrir l''image ''{a}''"),
        ("one | two", "a|b @c", "a¦b ＠c | a¦b ＠c"),
        ("Save", "a|b", "a¦b"),
        ("Save **it**", "a* <g1>b</g1>", "a∗ **b**"),
        ("@:a.b is @:a", "@:a.bは@:aです", "@:a.b は@:a です"),
    ],
)
def test_the_model_cannot_write_syntax(rewrite, source, written, expected):
    assert message(rewrite, source, whole=lambda _: written) == expected


def test_random_strings_lose_no_sign(rewrite):
    generator = random.Random(0)
    parts = [
        *"*_`[]()|/#§' é",
        "**",
        "](b)",
        "ab",
        "Alt+",
        "yyyy",
        "~/",
        "{0}",
        "%s",
        "[b]",
        "[/b]",
    ]
    sources = ["x" + "".join(generator.choices(parts, k=10)) + "x." for _ in range(500)]
    found = json.loads(rewrite("json", json.dumps(sources), lambda text: text.replace("é", "ü")))
    for old, new in zip(sources, found, strict=True):
        assert sorted(new.replace("ü", "é").replace("'", "")) == sorted(old.replace("'", "")), old


@pytest.mark.parametrize(
    ("branches", "target", "expected"),
    [
        ("one {a} other {# b}", "fr", "=1 {A} one {# B} many {# B} other {# B}"),
        ("=0 {c} one {a} other {# b}", "fr", "=0 {C} one {A} many {# B} other {# B}"),
        ("one {a} other {# b}", "de", "one {A} other {# B}"),
    ],
)
def test_a_singular_is_shown_only_for_one(rewrite, branches, target, expected):
    found = message(rewrite, f"{{n, plural, {branches}}}", target=target)
    assert found == f"{{n, plural, {expected}}}"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", "=0 {C} =1 {A} other {{n} B}"),
        ("ja", "=0 {C} =1 {A} other {{n} B}"),
        ("ru", "=0 {C} =1 {{n} B} few {{n} B} many {{n} B} other {{n} B}"),
    ],
)
def test_flutter_has_one_name_for_each_form(rewrite, target, expected):
    source = "{n, plural, =0{c} =1{a} other{{n} b}}"
    found = message(rewrite, source, {"@@locale": "en"}, target=target)
    assert found == f"{{n, plural, {expected}}}"
