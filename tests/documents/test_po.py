import gettext
import shutil
import subprocess

import polib
import pytest

from mtrain import InputError, Translator

HEADER = r"""# A title.
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"
"""
# The lines with a minus are only in the input, and those with a plus only in the output.
CHANGES = r"""
#. For translators.
#: a.py:1 a.py:2
#: b.py:3
+#, fuzzy
msgid "one two. six."
-msgstr ""
+msgstr "eins zwei. sechs."

#~ msgid "nine."
#~ msgstr ""

msgid   "three."
msgstr "schön "
  "übersetzt"

#, fuzzy
msgid "four."
msgstr "fast"

-#, python-format
+#, fuzzy, python-format
msgctxt "a"
msgid "one %(n)d %% five."
-msgstr ""
+msgstr "eins %(n)d %% fünf."

+#, fuzzy
#| msgid "ten"
msgid ""
"\n  ten.\n\n"
"\tsix.\n"
-msgstr ""
-""
+msgstr ""
+"\n"
+"  zehn.\n"
+"\n"
+"\tsechs.\n"

-#, c-format
+#, fuzzy, c-format
msgid "one."
msgid_plural "%d two."
-msgstr[0] ""
-msgstr[1] ""
+msgstr[0] "eins."
+msgstr[1] "%d zwei."

-#, python-brace-format
+#, fuzzy, python-brace-format
msgid "{n} six."
msgid_plural "{n} \"{m}\" seven."
msgstr[0] "{n} von Hand"
-msgstr[1] ""
+msgstr[1] "{n} \"{m}\" sieben."
# The end.
"""
TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, python-format
msgid "five."
msgid_plural "%(n)d two."
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "six."
msgid_plural "%d nine."
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "%s: 5% d one %5.2f%% two %lu\n"
msgstr ""

#, python-brace-format
msgid "{{ one {0!r} 50% two }}"
msgstr ""
"""


def side(sign):
    lines = CHANGES.splitlines(keepends=True)
    return HEADER + "".join(line.lstrip("+-") for line in lines if line[0] not in "+-".strip(sign))


def assert_gettext_accepts(path):
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", path.with_suffix(".mo"), path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_empty_entries_change(cli, numbers_run, tmp_path, newline):
    (tmp_path / "in.po").write_text(side("-"), "utf-8", newline=newline)
    files = ["--input", tmp_path / "in.po", "--output", tmp_path / "de.po"]
    result = cli("translate", "--ckpt", numbers_run, *files)
    assert (result.code, result.out) == (0, "") and result.err.endswith("review: 5\n")
    assert (tmp_path / "de.po").read_bytes().decode() == side("+").replace("\n", newline)
    assert_gettext_accepts(tmp_path / "de.po")


@pytest.mark.parametrize(
    ("language", "forms"),
    [("de", ["fünf.", "%(n)d zwei."]), ("ru", ["%(n)d zwei."] * 3), ("zh-CN", ["%(n)d zwei."])],
)
def test_a_template_gets_the_languages_header_and_plurals(numbers_run, tmp_path, language, forms):
    card = shutil.copytree(numbers_run / "model", tmp_path / "model") / "model.json"
    card.write_text(card.read_text().replace('"de"', f'"{language}"'))
    (tmp_path / "in.pot").write_text(TEMPLATE)
    Translator.load(card.parent).translate_file(tmp_path / "in.pot", tmp_path / "out.po")
    filled = polib.pofile(tmp_path / "out.po")
    assert (filled.metadata["Language"], filled.encoding) == (language.replace("-", "_"), "UTF-8")
    assert filled.metadata["Plural-Forms"].startswith(f"nplurals={len(forms)};")
    assert len(filled.fuzzy_entries()) == 4
    assert list(filled[0].msgstr_plural.values()) == forms
    assert_gettext_accepts(tmp_path / "out.po")


@pytest.mark.parametrize(
    ("language", "forms"),  # of the counts 0, 1, 2, 3 and 5, where equal digits mean the same form
    [
        ("pt-BR", "11222"),
        ("pt-PT", "01000"),
        ("id", "00000"),
        ("hsb", "01230"),
        ("sr-Latn", "01220"),
    ],
)
def test_plurals_follow_the_language_and_its_region(numbers_model, tmp_path, language, forms):
    card = shutil.copytree(numbers_model, tmp_path / "model") / "model.json"
    card.write_text(card.read_text().replace('"de"', f'"{language}"'))
    (tmp_path / "in.pot").write_text(TEMPLATE)
    Translator.load(card.parent).translate_file(tmp_path / "in.pot", tmp_path / "out.po")
    rule = polib.pofile(tmp_path / "out.po").metadata["Plural-Forms"].split("plural=")[1]
    found = list(map(gettext.c2py(rule.rstrip(";")), [0, 1, 2, 3, 5]))
    assert list(map(found.index, found)) == list(map(forms.index, forms))
    assert_gettext_accepts(tmp_path / "out.po")


@pytest.mark.parametrize("language", ["rw", "xx"])
def test_a_language_without_a_known_rule_does_not_get_the_english_one(
    numbers_model, tmp_path, language
):
    card = shutil.copytree(numbers_model, tmp_path / "model") / "model.json"
    card.write_text(card.read_text().replace('"de"', f'"{language}"'))
    (tmp_path / "in.pot").write_text(TEMPLATE)
    with pytest.raises(InputError, match=f"no usable Plural-Forms for {language}"):
        Translator.load(card.parent).translate_file(tmp_path / "in.pot", tmp_path / "out.po")


@pytest.mark.parametrize("header", ["", HEADER.replace("UTF-8", "ISO-8859-1")])
def test_the_output_says_that_it_is_utf8(translator, tmp_path, header):
    entries = 'msgid "five."\nmsgstr ""\n\nmsgid "door"\nmsgstr "Tür"'
    (tmp_path / "in.po").write_text(header + entries, "latin-1" if header else "utf-8-sig")
    translator.translate_file(tmp_path / "in.po", tmp_path / "out.po")
    assert [each.msgstr for each in polib.pofile(tmp_path / "out.po")] == ["fünf.", "Tür"]
    assert_gettext_accepts(tmp_path / "out.po")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Language: de", "Language: fr", "translates into de"),
        ("(n != 1)", "n", "no usable Plural-Forms"),
        ('"four."', '"four.', "line 22: not valid PO"),
    ],
)
def test_a_bad_catalogue_leaves_the_older_output(translator, tmp_path, old, new, message):
    (tmp_path / "in.po").write_text(side("-").replace(old, new), "utf-8")
    (tmp_path / "out.po").write_text("older")
    with pytest.raises(InputError, match=message):
        translator.translate_file(tmp_path / "in.po", tmp_path / "out.po", overwrite=True)
    with pytest.raises(InputError, match="left as it is"):
        translator.translate_file(tmp_path / "out.po", tmp_path / "out.po")
    assert (tmp_path / "out.po").read_text() == "older"


def test_a_real_catalogue_emptied_and_filled_is_valid(translator, real_data, tmp_path):
    if not (path := real_data / "formats/django-comments.de.po").exists():
        pytest.skip(f"there is no {path}")
    catalogue = polib.pofile(path)
    for entry in catalogue:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    catalogue.save(tmp_path / "in.po")
    translator.translate_file(tmp_path / "in.po", tmp_path / "out.po")
    assert len(polib.pofile(tmp_path / "out.po").fuzzy_entries()) == len(catalogue)
    assert_gettext_accepts(tmp_path / "out.po")


@pytest.mark.parametrize(("charset", "escaped"), [("UTF-8", r"\303\274"), ("ISO-8859-1", r"\xfc")])
def test_escapes_are_read_and_keep_their_meaning(translator, tmp_path, charset, escaped):
    entries = f'msgid "f\\151ve\\x2e"\nmsgstr ""\n\nmsgid "door"\nmsgstr "T{escaped}r"\n'
    (tmp_path / "in.po").write_text(HEADER.replace("UTF-8", charset) + entries)
    translator.translate_file(tmp_path / "in.po", tmp_path / "out.po")
    assert_gettext_accepts(tmp_path / "out.po")
    with (tmp_path / "out.mo").open("rb") as compiled:
        found = gettext.GNUTranslations(compiled)
    assert [found.gettext("five."), found.gettext("door")] == ["fünf.", "Tür"]


@pytest.mark.parametrize("entry", ['msgid "a\\374"\nmsgstr ""', 'msgid "a"'])
def test_a_broken_escape_or_a_cut_off_entry_is_refused(translator, tmp_path, entry):
    (tmp_path / "in.po").write_text(HEADER + entry)
    with pytest.raises(InputError, match="line 7: not valid PO"):
        translator.translate_file(tmp_path / "in.po", tmp_path / "out.po")


@pytest.mark.parametrize(
    ("target", "singular"), [("fr", "%d FILE"), ("ru", "%d FILE"), ("de", "ONE FILE")]
)
def test_the_singular_shows_the_number_if_it_is_for_0_or_21_too(rewrite, target, singular):
    source = 'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert f'msgstr[0] "{singular}"' in rewrite("po", source, target=target)
