import pytest

from mtrain.copying.placeholders import IN_PERCENT_FORMAT
from mtrain.documents.singulars import to_singular


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("One file", "%d files", "%d file"),
        ("1 file", "%d files", "%d file"),
        ("The file was moved.", "%d files were moved.", "%d file was moved."),
        ("%s has a new entry", "%s has %d new entries", "%s has %d new entry"),
        ("One file in %s", "%s files in %s", "%s file in %s"),
        ("There is one file", "There are %d files", "There is %d file"),
        ("File deleted", "%d files deleted", "%d file deleted"),
        ("Delete this file?", "Delete these %d files?", "Delete this %d file?"),
        ("One file", "%(files)d files", "%(files)d file"),
        ("<b>One</b> file", "<b>%d</b> files", "<b>%d</b> file"),
        ("Eine Datei", "%d Dateien", "%d Datei"),
        ("एक किताब", "%d किताबें", "%d किताब"),
    ],
)
def test_the_plural_gets_the_words_of_the_singular(one, other, expected):
    assert to_singular(one, other, IN_PERCENT_FORMAT)(other) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Yesterday", "%d days ago"),
        ("Last week", "%d weeks ago"),
        ("Only one left", "%d items left"),
        ("There's one file", "There are %d files"),
        ("One file of all files", "%d files of all files"),
        ("One file in %s", "%d files in here"),
        ("Delete the file", "Delete the files"),
        ("A new message arrived", "You have %d alerts"),
        ("Add a file", "Add files (%d)"),
        ("Weekly", "%d weeks"),
        ("", "%d"),
    ],
)
def test_a_plural_that_is_another_sentence_stays(one, other):
    assert to_singular(one, other, IN_PERCENT_FORMAT)(other) == other
