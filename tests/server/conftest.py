import json
import os
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

STORED = Path(__file__).parents[1] / "storage"
MEMORY = """Cancel\tAbbrechen
one two three four five.\tEins bis fünf.
Remove {{name}} from the <b>room</b>\tAus dem <b>Raum</b> {{name}} entfernen
"Offline.\nNothing is saved."\t"Nichts wird\ngespeichert."
"""


class Server:
    """`mtrain serve` in a process of its own."""

    def __init__(self, arguments, variables, log):
        command = [sys.executable, "-m", "mtrain", "serve", "--port", "0", *map(str, arguments)]
        variables = {x: os.environ[x] for x in os.environ if x != "MTRAIN_API_KEY"} | variables
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=variables)
        self.log, self.address = Path(log.name), self.process.stdout.readline().decode().strip()
        assert self.address, self.log.read_text()

    def connect(self):
        return HTTPConnection(urlsplit(self.address).netloc, timeout=120)

    def call(self, path, body=None, headers=(), method=None):
        """A body that is not bytes is sent as JSON."""
        connection, headers = self.connect(), dict(headers)
        if not isinstance(body, bytes | None):
            body, headers = (
                json.dumps(body).encode(),
                {"Content-Type": "application/json"} | headers,
            )
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        reply = connection.getresponse()
        content, is_json = reply.read(), reply.getheader("Content-Type") == "application/json"
        connection.close()
        return SimpleNamespace(
            status=reply.status,
            headers=reply.headers,
            body=json.loads(content) if is_json and content else content,
        )

    def translate(self, q, headers=(), **fields):
        return self.call("/translate", {"q": q, "source": "en", "target": "de"} | fields, headers)

    def upload(self, name, content, headers=(), **fields):
        parts = [
            f'"{key}"\r\n\r\n{value}'
            for key, value in ({"source": "en", "target": "de"} | fields).items()
        ]
        parts.append(f'"file"; filename="{name}"\r\n\r\n')
        body = "".join(f"--b\r\nContent-Disposition: form-data; name={each}\r\n" for each in parts)
        kind = {"Content-Type": "multipart/form-data; boundary=b"}
        content = content.encode() if isinstance(content, str) else content
        body = body.encode()[:-2] + content + b"\r\n--b--\r\n"
        return self.call("/translate_file", body, kind | dict(headers))

    def download(self, reply, field="translatedFileUrl"):
        return self.call(urlsplit(reply.body[field]).path).body.decode()

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=120)


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    with ExitStack() as started:

        def start(*arguments, **variables):
            with (tmp_path_factory.mktemp("server") / "log").open("w") as log:
                server = Server(arguments, variables, log)
            started.callback(lambda: server.process.poll() is None and server.stop())
            return server

        yield start


@pytest.fixture(scope="module")
def server(serve, numbers_model, tmp_path_factory):
    """English to German with a memory, and the other directions of a second model."""
    memory = tmp_path_factory.mktemp("memory") / "memory.tsv"
    memory.write_text(MEMORY, "utf-8")
    several = STORED / "release-eaad241-directions/model"
    return serve("--ckpt", numbers_model, "--ckpt", several, "--memory", memory)


@pytest.fixture(scope="session")
def exported():
    """A server of this model starts quickly, as it needs no torch."""
    return STORED / "release-5b2837d-export"
