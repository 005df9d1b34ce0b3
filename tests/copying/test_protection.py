import pytest

from mtrain.copying.finder import LiteralFinder, numbers_and_codes
from mtrain.copying.lexicon import Lexicon
from mtrain.copying.nesting import changed_placeholders
from mtrain.copying.placeholders import MARK, mask
from mtrain.copying.protection import protect
from mtrain.copying.reserved import put_tokens, restore
from mtrain.text.tokenizer import RESERVED
from mtrain.text.writing import Writing

WORDS = Lexicon.of(["send", "to", "and", "the", "files", ",", "."])
FINDER = LiteralFinder(WORDS.model_copy(update={"copied": ("number", "name")}), Writing())
LINE = "send 250 files to <b><i>Ada</i></b> and {name}"


def test_each_form_holds_the_whole_source():
    protected = protect(mask(LINE), FINDER)
    assert protected.copied == ["250", "<b>", "<i>", "Ada", "</i>", "</b>", "{name}"]
    assert protected.as_written().text == LINE
    with_tokens, with_slots = protected.with_tokens(), protected.with_slots()
    assert list(with_tokens.tokens.values()) == ["250", "<b><i>Ada</i></b>", "{name}"]
    assert restore(with_tokens.text, with_tokens.tokens) == LINE
    assert with_slots.text == "send files to and"
    assert [slot.text for slot in with_slots.slots] == list(with_tokens.tokens.values())


def test_what_translating_adds():
    source = mask("• SEND 2.5 TO ADA AND BOB 🎉")
    recased = "• Send 2.5 to Ada and Bob 🎉"
    more = {
        "also": numbers_and_codes(recased, Writing()),
        "but": set(range(22, 25)),
        "without_edges": True,
    }
    protected = protect(source, FINDER, recased=recased, **more)
    assert protected.text == f"Send {MARK} to {MARK} and Bob"
    assert (protected.copied, protected.edges) == (["2.5", "ADA"], ("• ", " 🎉"))


def test_literals_beyond_the_last_token_are_left_to_the_model():
    numbers = list(map(str, range(100, 140)))
    protected = protect(mask(" and ".join(["%s", *numbers])), FINDER).with_tokens()
    assert list(protected.tokens.values()) == ["%s", *numbers[: len(RESERVED) - 1]]
    assert protected.text.endswith("138 and 139")
    assert protect(mask("%s and " * 40), FINDER).with_tokens() is None


@pytest.mark.parametrize(
    ("theirs", "changed"),
    [("%s {a} %d", []), ("{a} %s %d", []), ("%d {a} %s", ["%s"]), ("%s %d", ["{a}"])],
)
def test_only_named_placeholders_may_move(theirs, changed):
    assert changed_placeholders(["%s", "{a}", "%d"], theirs.split()) == changed
    assert protect(mask("%s {a} %d"), None).as_written().is_kept_in(theirs) == (not changed)


def test_a_token_goes_into_a_known_translation():
    tokens = {"A": "25", "B": "250", "C": "Ada"}
    assert put_tokens("250, 25, 25", tokens) == ("B, A, 25", {"A": "25", "B": "250"})
    assert put_tokens("250, 25, 25", tokens, only_if_clear=True) == ("B, 25, 25", {"B": "250"})
