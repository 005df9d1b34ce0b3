from scripts.best import recase, usual_forms


def test_words_take_their_usual_form_inside_a_sentence():
    examples = ["Ein Hund und ein T-Shirt.", "Ein Mann will essen.", "Wir essen das Essen."]
    line = "ein hund ( ein dackel ) will essen , und ein t-shirt &amp; das ."
    expected = "Ein Hund (ein Dackel) will essen, und ein T-Shirt & das."
    assert recase(line, usual_forms(examples)) == expected
    assert recase("", {}) == ""
