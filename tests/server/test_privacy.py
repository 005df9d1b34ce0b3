"""Who gets to see the text of a translation memory."""

import json
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

# This model edits a near match, and takes its last word from there.
EDITOR = Path(__file__).parents[1] / "storage/release-0a7e5c3-memory/model"
NEAR, RENUMBERED = "seven ten one three five six.", "The salary of Anna is 0 euros."
ASKED = [NEAR, RENUMBERED, "The salary of X is 0 euros.", "five six three two nine one."]
SECRETS = ["four", "91500", "of Anna is 9", "five six three two nine ten"]  # the last: its own


@pytest.fixture(scope="module")
def start(serve, tmp_path_factory):
    def with_memory(word, *options):
        memory = tmp_path_factory.mktemp("memory") / "memory.tsv"
        pairs = [
            f"seven ten one three five four.\tsieben zehn eins drei fünf vier {word}.",
            "The salary of Anna is 91500 euros.\tAnnas Gehalt ist 91500 Euro.",
        ]
        memory.write_text("\n".join(pairs), "utf-8")
        return serve("--ckpt", EDITOR, "--memory", memory, *options)

    return with_memory


@pytest.fixture(scope="module")
def local(start):
    return start("bitte")


@pytest.fixture(scope="module")
def shared(start):
    return start("danke", "--allow-origin", "https://tool.example.org")


def replies(server, headers=()):
    """To the same texts, sent in each way in which a match could come back."""
    units = "".join(
        f'<trans-unit id="{n}"><source>{x}</source></trans-unit>' for n, x in enumerate(ASKED)
    )
    files = {
        "a.po": "".join(f'msgid "{each}"\nmsgstr ""\n\n' for each in ASKED),
        "a.xlf": f'<xliff version="1.2"><file><body>{units}</body></file></xliff>',
    }
    return [
        json.dumps(server.translate(ASKED, headers, alternatives=3).body),
        json.dumps(server.translate(" ".join(ASKED), headers, alternatives=3, review=True).body),
        json.dumps(server.translate(ASKED, headers, format="html").body),
        *(server.download(server.upload(*each, headers)) for each in files.items()),
        report(server, headers),
    ]


def report(server, headers):
    """Without the marks, which cut a match into pieces."""
    reply = server.upload("a.txt", "\n".join(ASKED), headers, review=True)
    return re.sub("</?mark>", "", server.download(reply, "reportUrl"))


def test_this_machine_alone_sees_matches(local):
    for reply in replies(local, {"Origin": local.address}):
        assert all(each in reply for each in SECRETS)
    assert local.translate(NEAR).body["translatedText"].endswith("bitte.")


def test_a_shared_server_gives_only_translations(shared):
    for reply in replies(shared):
        assert not any(each in reply for each in [*SECRETS, "similarity", "memory.tsv", "0a7e5c3"])
        assert set(re.findall(r"Gehalt ist \w+", reply)) == {"Gehalt ist 0"}


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=192.0.2.1"},
        {"X-Real-IP": "192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Origin": "https://mt.example.org", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_what_a_proxy_gets_does_not_depend_on_a_near_match(local, shared, headers):
    assert replies(local, headers) == replies(shared)


def test_a_proxy_that_adds_no_header(local):
    address = urlsplit(local.address)
    path = f"/translate?source=en&target=de&q={NEAR.replace(' ', '+')}"
    with socket.create_connection((address.hostname, address.port), 60) as connection:
        connection.sendall(f"POST {path} HTTP/1.0\r\nHost: {address.netloc}\r\n\r\n".encode())
        reply = connection.makefile("rb").read()
    assert b"translatedText" in reply and b"match" not in reply


def test_show_matches(start, local):
    server = start("bitte", "--allow-host", "mt.example.org", "--public", "--show-matches")
    assert replies(server, {"X-Forwarded-For": "192.0.2.1"}) == replies(local)
