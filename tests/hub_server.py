"""A small server on this computer that stands in for the Hugging Face hub."""

import hashlib
import json
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

import datasets
from huggingface_hub import HfFileSystem, constants

COMMIT = "c0ffee" + "0" * 34


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, server = unquote(urlsplit(self.path).path), self.server
        server.asked.append(path)
        name, files = path.rpartition("/")[2], server.files
        if server.state == "silent":
            server.closed.wait()
        elif server.state == "down":
            self.answer(503)
        elif server.state == "gated":
            self.answer(401, error="GatedRepo")
        elif "/owner/pairs" not in path:
            self.answer(404, error="RepoNotFound")
        elif "/revision/" in path and name not in ("main", COMMIT):
            self.answer(404, error="RevisionNotFound")
        elif "/resolve/" in path:
            self.answer(200, files[name]) if name in files else self.answer(404)
        elif "/tree/" in path:
            self.answer(200, self.listing()) if name == COMMIT else self.answer(404)
        else:
            self.answer(200, json.dumps({"id": "owner/pairs", "sha": COMMIT}).encode())

    do_HEAD = do_GET

    def listing(self):
        sizes = {name: len(content) for name, content in self.server.files.items()}
        files = [{"type": "file", "path": n, "size": sizes[n], "oid": n} for n in sizes]
        return json.dumps(files).encode()

    def answer(self, status, body=b"", error="EntryNotFound"):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        if status in (401, 404):
            self.send_header("X-Error-Code", error)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


def serve(files, tmp_path, monkeypatch):
    """For a fixture to yield from. The hub holds one repository, owner/pairs, with these files."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files, server.state, server.asked, server.closed = files, "up", [], Event()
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
