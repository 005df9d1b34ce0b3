import pytest

from mtrain.checks.faults import find_faults


@pytest.mark.parametrize(
    ("source", "reference", "translation", "fault"),
    [
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund rennt.", None),
        ("A dog runs.", "Ein Hund läuft.", " ", "empty"),
        ("", "", "", None),
        ("A dog runs.", "Ein Hund läuft.", "a dog runs", "copied"),
        ("Angela Merkel", "Angela Merkel", "Angela Merkel", None),
        ("1.5", "1,5 m", "1.5", None),
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund, Hund, Hund läuft.", "repeating"),
        ("A dog runs.", "Ein Hund läuft.", "Ein Hund läuft weg. Ein Hund läuft weg.", "repeating"),
        ("A house.", "Ein Haus.", "Ein Haushaushaushaushaushaus.", "repeating"),
        ("A dog runs.", "狗在跑。", "狗在跑在跑在跑。", "repeating"),
        ("Thank you, look.", "多谢，看。", "谢谢，看看。", None),
        ("Those who buy it.", "Wer sie kauft.", "Die, die sie kaufen.", None),
        ("No, no, no!", "Nicht doch!", "Nein, nein, nein!", None),
        ("A billion.", "Eine Milliarde.", "1.000.000.000", None),
    ],
)
def test_faults(source, reference, translation, fault):
    found = find_faults(["Gut.", translation], [["Gut.", reference]], ["Good.", source])
    assert found == {name: [1] * (name == fault) for name in ("empty", "copied", "repeating")}


def test_copies_are_unknown_without_sources():
    assert find_faults([""], [[""], ["Gut."]], None) == {"empty": [0], "repeating": []}
