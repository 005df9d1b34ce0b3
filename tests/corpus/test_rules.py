import sys

from mtrain.config.schema import CleanConfig
from mtrain.corpus import rules
from mtrain.formats.rows import Row


def test_a_new_rule_is_one_module_and_one_key(tmp_path, monkeypatch):
    class WithShouting(CleanConfig):
        shouting: bool = True

    (tmp_path / "shouting.py").write_text("def drops(rows): return (x[1].isupper() for x in rows)")
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(tmp_path)])
    drops = rules.chosen_rules(WithShouting())["shouting"]
    del sys.modules["mtrain.corpus.rules.shouting"]
    assert list(drops([Row.tidy("No", x, "a.tsv", 1) for x in ("NEIN", "Nein")])) == [True, False]
    assert set(rules.chosen_rules(WithShouting(shouting=False, untranslated=False))) == {
        "length_ratio"
    }
