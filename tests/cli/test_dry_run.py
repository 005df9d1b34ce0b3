"""The pairs that a dry run shows as the model will get them."""

import re


def test_pairs_are_shown_augmented_and_tagged(cli, project):
    keys = ["data.augment=true", "data.both_directions=true", "tokenizer.vocab_size=600"]
    report = cli("train", project, "--dry-run", *(x for key in keys for x in ("--set", key))).out
    pairs = report.partition("Pairs as the model will get them")[2].partition("\n\n")[0]
    assert re.search(r"as read\n +en +<2de> .+\n +de ", pairs)
    assert re.search(r"changed\n +de +<2en> .+\n +en ", pairs)
    assert re.search(r"(⟨\w+ \d⟩).*\n.*\1", pairs) and not re.search("[\ufdd0-\ufdef]", pairs)
