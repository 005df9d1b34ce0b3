import pickle
import re

import pytest

from mtrain.text.patterns import compile_lazily


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = compile_lazily("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("a")


def test_it_answers_as_a_compiled_one_even_after_pickling():
    lazy = compile_lazily(r"(\d)+")
    for each in (pickle.loads(pickle.dumps(lazy)), lazy):
        assert (each.sub("#", "a12 3"), each.groups) == ("a# #", 1)
