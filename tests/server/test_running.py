"""Starting and stopping a server, and who may call it."""

import asyncio
import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from mtrain.server import downloads
from mtrain.server.guard import Capacity

SITE = "https://tool.example.org"


@pytest.fixture(scope="module")
def guarded(serve, exported):
    allowed = ["--allow-origin", f"{SITE}/", "--allow-host", "MT.example.org"]
    return serve("--ckpt", exported, *allowed, MTRAIN_API_KEY="schlüssel")


@pytest.mark.parametrize(
    ("key", "status"), [(None, 403), ("schl", 403), ([1], 403), ("schlüssel", 200)]
)
def test_the_key(guarded, key, status):
    assert guarded.translate("one", api_key=key).status == status
    assert guarded.call("/detect", {"q": "one", "api_key": key}).status == status
    assert guarded.call("/check_key", {"api_key": key}).status == status
    assert guarded.upload("a.txt", "one", api_key=key or "").status == status


def test_a_refusal_reaches_a_caller_that_is_still_sending(guarded):
    reply = guarded.upload("a.txt", b"a" * 20_000_000, {"Connection": "close"}, api_key="schl")
    assert reply.body == {"error": "Invalid API key"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "mt.example.org", "Origin": "https://mt.example.org"}, 200),
        ({"Host": "localhost.example.org"}, 400),
        ({"Origin": "https://other.example.org"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_hosts_and_origins(guarded, headers, status):
    reply = guarded.call("/languages", headers=headers)
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, None)


def test_an_allowed_origin(guarded):
    asked = {"Origin": SITE, "Access-Control-Request-Method": "POST"}
    for reply in [
        guarded.call("/translate", headers=asked, method="OPTIONS"),
        guarded.call("/languages", headers={"Origin": SITE}),
    ]:
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, SITE)


def test_texts_are_not_logged(guarded):
    for source in ("en", "xx"):
        guarded.call(f"/translate?q=private&source={source}&target=de&api_key=schl%C3%BCssel", b"")
    guarded.call("/translate", b"private", {"Content-Type": "multipart/form-data; boundary=b"})
    assert guarded.log.read_text() == ""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_exported_model_needs_no_torch(guarded):
    assert guarded.upload("a.md", "one", api_key="schlüssel", source="auto").status == 200
    loaded = Path(f"/proc/{guarded.process.pid}/maps").read_text()
    assert "ctranslate2" in loaded and "libtorch" not in loaded


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_sigterm_finishes_what_was_accepted(serve, exported, tmp_path):
    server = serve("--ckpt", exported, TMPDIR=str(tmp_path))
    text = json.dumps([f"one {number} two." for number in range(1500)])
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(server.upload, "a.json", text, progress="mine")
        while not (reply.done() or server.call("/progress/mine").body):
            time.sleep(0.01)
        server.stop()
    assert reply.result().body["counts"]["model"] == 1500
    assert (server.process.returncode, list(tmp_path.iterdir())) == (143, [])


def test_a_port_in_use(refused, exported):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"port {port}: " in refused("serve", "--ckpt", exported, "--port", port)


def test_bad_options(refused, exported):
    start = ["serve", "--port", 0, "--ckpt", exported]
    assert "one model for each direction" in refused(*start, "--ckpt", exported)
    assert "must look like" in refused(*start, "--allow-origin", "example.org")
    assert "one name" in refused(*start, "--allow-host", "https://example.org")
    assert "ja" in refused(*start, "--target-lang", "ja")


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--allow-host", "mt.example.org")])
def test_other_machines_need_a_key_or_public(cli, refused, exported, monkeypatch, option):
    started = []
    monkeypatch.setattr("mtrain.server.running.listen", lambda *_: socket.socket())  # not bound
    monkeypatch.setattr("mtrain.server.running.run", lambda *given: started.append(given[-1]))
    monkeypatch.delenv("MTRAIN_API_KEY", raising=False)
    message = refused("serve", "--ckpt", "no model is looked for", *option)
    assert all(each in message for each in (*option, "MTRAIN_API_KEY", "--public"))
    cli("serve", "--ckpt", exported, *option, "--public")
    monkeypatch.setenv("MTRAIN_API_KEY", "a")
    cli("serve", "--ckpt", exported, *option)
    cli("serve", "--ckpt", exported, *option, "--public", "--show-matches")
    caller = Request({"type": "http", "http_version": "1.1", "headers": []})
    found = [(each.key, each.may_read_memory(caller)) for each in started]
    assert found == [("", False), ("a", False), ("a", True)]


@pytest.mark.parametrize("key", ["", " \n"])
@pytest.mark.parametrize("options", [[], ["--public"]])
def test_an_empty_key(refused, monkeypatch, key, options):
    monkeypatch.setenv("MTRAIN_API_KEY", key)
    assert "MTRAIN_API_KEY is empty" in refused("serve", "--ckpt", "none", *options)


def test_a_full_queue():
    capacity = Capacity(10)
    with capacity.take(6), pytest.raises(HTTPException) as refusal, capacity.take(5):
        pass
    assert (refusal.value.status_code, refusal.value.headers) == (429, {"Retry-After": "2"})
    with capacity.take(6), capacity.take(4):  # the room is free again
        pass


def test_downloads_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "KEPT_MINUTES", 0)
    monkeypatch.setattr(downloads, "MAX_FILES", 2)

    async def use():
        stored = downloads.Downloads(tmp_path)
        tokens = [stored.add("a.md", b"one") for _ in range(3)]
        assert {each.name for each in tmp_path.iterdir()} == set(tokens[1:])
        await asyncio.sleep(0.01)

    asyncio.run(use())
    assert not list(tmp_path.iterdir())
