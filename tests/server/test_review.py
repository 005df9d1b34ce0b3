"""What `review=true` adds: matches, the alternatives' own warnings, and a file's report."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from mtrain.checks.checked_pair import SHOWN

WITH_ESTIMATE = Path(__file__).parents[1] / "storage/current-estimate"
ATTACK = '<script>alert(1)</script><img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def reviewer(serve, tmp_path_factory):
    memory = tmp_path_factory.mktemp("memory") / "memory.tsv"
    memory.write_text("You can't stay.\tDu musst gehen.\nWait here.\tWarte hier.\n", "utf-8")
    return serve("--ckpt", WITH_ESTIMATE, "--memory", memory)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_each_sentence_has_its_own_match(reviewer):
    found = reviewer.translate(["You can’t stay. Wait here.", "six"], review=True).body
    assert found["translatedText"][0] == "Du musst gehen. Warte hier."
    assert [[(x["text"], x["source"], x["label"]) for x in each] for each in found["matches"]] == [
        [
            ("You can’t stay.", "You can't stay.", "100% match"),
            ("Wait here.", "Wait here.", "100% match"),
        ],
        [],
    ]


@pytest.mark.parametrize("q", ["seven two.", "Six ten. Wait here. Two one.\n\nnine.", "Wait here."])
def test_a_review_changes_no_translation(reviewer, q):
    plain = reviewer.translate(q, alternatives=3).body
    found = reviewer.translate(q, alternatives=3, review=True).body
    assert plain.items() <= found.items()
    assert len(found["alternativeReviews"]) == len(found["alternatives"])


def test_each_alternative_has_its_own_review(reviewer):
    q = ["seven two nine.", "The central bank raised its rates again."]
    found = reviewer.translate(q, alternatives=3, review=True).body
    easy, hard = map(list, map(zip, found["alternatives"], found["alternativeReviews"]))
    assert found["translatedText"][0] == "sieben zwei neun." and not found["unsureWords"][0]
    assert all(own["quality"] < found["quality"][0] for _, own in easy)
    assert any(own["unsureWords"] for _, own in easy)
    assert all(word in text for text, own in easy + hard for word in own["unsureWords"])
    assert hard and all(
        {"kind": "low_quality", "text": x[:SHOWN]} in y["warnings"] for x, y in hard
    )


def test_a_report_keeps_a_callers_text_as_text(reviewer):
    reply = reviewer.upload("<img src=x>.txt", f"six {ATTACK}\nWait here.\n", review=True)
    report = reviewer.call(urlsplit(reply.body["reportUrl"]).path)
    assert report.headers.get_content_type() == "text/html"
    assert report.headers.get_content_disposition() == "inline"
    (policy,) = report.headers.get_all("Content-Security-Policy")
    assert {"default-src 'none'", "sandbox"} <= set(policy.split("; "))
    page = Tags(report.body.decode())
    assert not page.names & {"script", "img", "onerror"}
    assert all(each in page.text for each in (ATTACK, "<img src=x>.txt", "Warte hier."))


def test_a_translated_page_is_never_shown_as_a_report(reviewer):
    found = reviewer.upload("a.html", f"<p>six</p>{ATTACK}", review=True).body
    token = found["translatedFileUrl"].rpartition("/")[2]
    assert reviewer.call(f"/report/{token}").status == 404
