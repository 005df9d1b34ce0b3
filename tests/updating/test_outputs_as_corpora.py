"""What the model wrote, and what is outdated, is no approved pair."""

import json
from pathlib import Path

import pytest

from mtrain.config.corpora import FilePair
from mtrain.corpus.prose_pairs import link_in_order
from mtrain.corpus.reading import corpus_digest, read_rows
from mtrain.corpus.translated import pair_documents
from tests.updating.test_updates import edit, write

LANGUAGES = "en", "de"


def usable(corpus, split):
    return [(x.source, x.target) for x in read_rows(corpus, split, LANGUAGES) if x.is_usable]


@pytest.mark.parametrize("split", ["memory", "train"])
def test_only_a_person_s_current_messages_count(update, split):
    write("en.json", json.dumps({"a": "Open", "b": "Close", "c": "Leave"}))
    update("en.json", "de.json")
    edit("de.json", "CLOSE", "Zu")
    edit("de.json", "LEAVE", "Gehen")
    files = FilePair(source=Path("en.json"), target=Path("de.json"))
    assert usable(files, split) == [("Close", "Zu"), ("Leave", "Gehen")]
    edit("en.json", "Leave", "Stay")
    assert usable(files, split) == [("Close", "Zu")]
    update("en.json", "de.json")
    assert usable(files, split) == [("Close", "Zu")]
    before = corpus_digest(files, split, LANGUAGES)
    Path(".de.json.mtrain-state").unlink()
    assert len(usable(files, split)) == 3 and corpus_digest(files, split, LANGUAGES) != before


def test_only_a_person_s_paragraphs_count(update):
    write("en/a/b.md", "Open the door.\nThen go in.\n\nClose the window.\n\nSit down.\n")
    update("en", "de")
    edit("de/a/b.md", "CLOSE THE WINDOW.", "Mach das\nFenster zu.")
    files = FilePair(source=Path("en/a/b.md"), target=Path("de/a/b.md"))
    (found,) = pair_documents([files], LANGUAGES, align=link_in_order)
    assert [x.target for x in found.pairs if not x.problem] == ["Mach das Fenster zu."]
    assert {x.problem for x in found.pairs} == {None, "unconfirmed"}
