"""Datasets on the hub. A small server on this computer stands in for it."""

import hashlib
import json
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

import datasets
import pytest
from huggingface_hub import HfFileSystem, constants

from mtrain.config.corpora import HubCorpus
from mtrain.data.readers import read_rows
from mtrain.errors import InputError, RunError

COMMIT = "c0ffee" + "0" * 34
FILES = {
    "README.md": b"# Pairs\n",
    "train.csv": b'en,de\nzero,null\n"Yes, do",Ja\n',
    "validation.csv": b"en,de\none,eins\n",
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, server = unquote(urlsplit(self.path).path), self.server
        server.asked.append(path)
        name = path.rpartition("/")[2]
        if server.state == "silent":
            server.closed.wait()
        elif server.state == "down":
            self.answer(503)
        elif "/owner/pairs" not in path:
            self.answer(404, error="RepoNotFound")
        elif "/resolve/" in path:
            self.answer(200, FILES[name]) if name in FILES else self.answer(404)
        elif "/tree/" in path:
            self.answer(200, self.listing()) if name == COMMIT else self.answer(404)
        else:
            self.answer(200, json.dumps({"id": "owner/pairs", "sha": COMMIT}).encode())

    do_HEAD = do_GET

    def listing(self):
        files = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
        return json.dumps(files).encode()

    def answer(self, status, body=b"", error="EntryNotFound"):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        if status == 404:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.state, server.asked, server.closed = "up", [], Event()
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address, old = f"http://127.0.0.1:{server.server_port}", constants.ENDPOINT
    for module in (constants, datasets.config):  # both read the environment when imported
        for name, value in list(vars(module).items()):
            if isinstance(value, str) and value.startswith(old):
                monkeypatch.setattr(module, name, value.replace(old, address))
        monkeypatch.setattr(module, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    look_up = socket.getaddrinfo

    def only_the_server(host, port, *others, **options):
        assert (host, port) == server.server_address
        return look_up(host, port, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    yield server
    server.closed.set()
    server.shutdown()
    server.server_close()
    HfFileSystem.clear_instance_cache()


def read(dataset="owner/pairs", **keys):
    return [row[:2] for row in read_rows(HubCorpus(dataset=dataset, **keys), "train", ("en", "de"))]


def test_a_dataset_is_opened_once_and_then_works_offline(hub, prepare, monkeypatch, caplog):
    corpus = {"dataset": "owner/pairs"}
    online = prepare(train=corpus, valid=corpus)
    assert hub.asked.count(f"/datasets/owner/pairs/resolve/{COMMIT}/pairs.py") == 1

    hub.state, hub.asked = "down", []
    assert prepare(train=corpus, valid=corpus).dropped == online.dropped  # the same cache entry
    assert len(hub.asked) == 1
    assert "503, so the newest cached copy of owner/pairs is read (commit c0ffee0)" in caplog.text

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    assert read() == read(revision=COMMIT) == [("zero", "null"), ("Yes, do", "Ja")]
    with pytest.raises(RunError, match=r"HF_HUB_OFFLINE .* the cache has no copy"):
        read(revision="a" * 40)
    assert len(hub.asked) == 1


@pytest.mark.parametrize(
    ("state", "cause"),
    [("down", "answers with the error 503"), ("silent", "did not answer in 0.3 seconds")],
)
def test_an_unreachable_hub_is_asked_once_and_the_cause_is_named(hub, monkeypatch, state, cause):
    hub.state = state
    if state == "silent":
        monkeypatch.setattr("mtrain.data.formats.hub.ANSWER_SECONDS", 0.3)
    with pytest.raises(RunError, match=f"owner/pairs: http://127.0.0.1:[0-9]+ {cause}"):
        read()
    assert len(hub.asked) <= 1


def test_an_absent_dataset_is_bad_input(hub):
    with pytest.raises(InputError, match=r"owner/absent.*doesn't exist"):
        read("owner/absent")
