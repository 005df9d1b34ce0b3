from pathlib import Path

from mtrain.config.loading import load_config
from mtrain.data.prepare import prepare_data
from mtrain.reports.training import describe_data, describe_run


def test_the_reports_show_pairs_counts_lengths_and_what_is_dropped(project):
    sources = ["one", "one two", "same", "one two three", "one", "one two one two", "long " * 300]
    targets = ["eins", "eins zwei", "same", "drei", "eins", "vier", "lang " * 300]
    for language, lines in [("en", sources), ("de", targets)]:
        Path(f"few.{language}").write_text("\n".join(lines))
    corpus = {"source": "few.en", "target": "few.de", "weight": 2}
    valid = {"source": "few.de", "target": "few.en"}
    overrides = {"data.train": corpus, "data.valid": valid, "data.test": None, "data.clean": True}
    config = load_config(project, overrides)
    data = prepare_data(config, Path("cache"), lambda event: None)

    lines = [" ".join(line.split()) for line in describe_data(config, data).splitlines()]
    assert lines[:4] == ["First pairs, as read", "few.en, line 1", "en one", "de eins"]
    assert {"train valid", "read 7 7", "duplicate 1 0", "too_long 1 0", "kept 4 7"} <= set(lines)
    assert {"shortest median 90% 99% longest", "en 1 3 4 4 4", "de 1 1 2 2 2"} <= set(lines)
    assert lines[lines.index("Dropped as duplicate (1 of 1)") + 1] == "few.en, line 5"
    assert f"en {'long ' * 40}…" in lines

    summary = describe_run(config, data, "a model")
    assert "4 pairs of 7 (1 untranslated, 1 duplicate, 1 too long)" in summary
    assert "4 pairs × 2" in summary
