import random
import re
from pathlib import Path

from lxml import html
from sacrebleu import corpus_bleu

import mtrain
from mtrain.files import write_lines


def test_the_page_shows_lengths_warnings_and_what_changed_most(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = random.Random(0)
    vocabulary = [f"w{number}" for number in range(500)]
    reference = [" ".join(generator.sample(vocabulary, 4 + at % 20)) for at in range(100)]
    source = [line.replace("w", "s") for line in reference]
    source[10] = "This line is left as it was, although it is no name and has many words."
    old = [f"x {line}" for line in reference]
    new = [*old]
    old[18], new[19], new[10], new[5] = "y", "", source[10], "w1 w1 w1 w1"
    for name, lines in {"src": source, "ref": reference, "old": old, "new": new}.items():
        write_lines(Path(name), lines)
    files = {"source": "src", "reference": "ref", "baseline": "old", "hypothesis": "new"}
    (result,) = mtrain.evaluate(**files, target_lang="de", html="page.html").results
    page = html.parse("page.html")

    def texts(path):
        return [each.text_content().strip() for each in page.xpath(path)]

    assert texts("//details[@class='lost']//header/b[1]") == ["Line 20", "Line 11", "Line 6"]
    assert texts("//details[@class='gained']//header/b[1]") == ["Line 19"]
    for kind, line in {"length": 20, "untranslated": 11, "repetition": 6}.items():
        assert f"Line {line}" in texts(f"//details[@class='{kind}']//header/b[1]")
    assert "{:.2f} to {:.2f}".format(*result.scores["bleu"].interval) in texts("//td")
    groups = texts("//table[@class='lengths']//thead//th")[1:]
    wanted = []
    for shortest, longest in (map(int, re.findall(r"\d+", group)) for group in groups):
        inside = [at for at in range(100) if shortest <= 4 + at % 20 <= longest]
        assert len(inside) == 20
        wanted.append(corpus_bleu([new[at] for at in inside], [[reference[at] for at in inside]]))
    assert texts("//table[@class='lengths']//tr[3]/td") == [f"{x.score:.2f}" for x in wanted]
