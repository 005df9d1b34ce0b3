"""Empty, copied and repeating lines, which a corpus score does not show."""

import pytest

import mtrain
from mtrain.files import write_lines


@pytest.fixture
def kinds(tmp_path):
    def evaluate(translation, *references, source=None):
        def file(name, line):
            write_lines(tmp_path / name, [line, "OK"])
            return tmp_path / name

        (result,) = mtrain.evaluate(
            hypothesis=file("new", translation),
            reference=[file(f"ref{n}", each) for n, each in enumerate(references)],
            source=None if source is None else file("src", source),
            target_lang="de",
        ).results
        return set(result.warnings.kinds)

    return evaluate


@pytest.mark.parametrize(
    ("source", "reference", "translation", "kind"),
    [
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund rennt.", None),
        ("A dog runs.", "Ein Hund läuft.", " ", "length"),
        ("", "", "", None),
        ("A dog runs.", "Ein Hund läuft.", "a dog runs", "untranslated"),
        ("Open", "Öffnen", "Open", None),
        ("Angela Merkel", "Angela Merkel", "Angela Merkel", None),
        ("1.5", "1,5 m", "1.5", None),
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund, Hund, Hund läuft.", "repetition"),
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund läuft weg. Ein Hund läuft weg.", "repetition"),
        ("A house.", "Ein Haus.", "Ein Haushaushaushaushaushaus.", "repetition"),
        ("A dog runs.", "狗在跑。", "狗在跑在跑在跑。", "repetition"),
        ("Thank you, look.", "多谢，看。", "谢谢，看看。", None),
        ("Those who buy it.", "Wer sie kauft.", "Die, die sie kaufen.", None),
        ("No, no, no!", "Nicht doch!", "Nein, nein, nein!", None),
        ("A billion.", "Eine Milliarde.", "1.000.000.000", None),
    ],
)
def test_each_is_a_warning(kinds, source, reference, translation, kind):
    found = kinds(translation, reference, source=source)
    assert kind in found if kind else not found


def test_without_a_source_the_references_stand_in_for_it(kinds):
    assert kinds("", "", "Gut.") == {"length"}
    assert kinds("Nein, nein, nein, nein!", "Nicht doch!") == {"repetition"}
    assert kinds("Nein, nein, nein, nein!", "Nicht doch!", "Nein, nein, nein!") == set()
