"""`mtrain serve`: its speed with one and eight callers, and its memory under load."""

import json
import random
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from signal import SIGTERM
from statistics import median
from typing import Any
from urllib.parse import urlencode, urlsplit

import mtrain
from scripts.corpora import MULTI30K, Data, lines_of
from scripts.driving import Model
from scripts.processes import Process, empty_folder, python, timed
from scripts.results import Figures


class Client:
    """Each thread keeps one connection."""

    def __init__(self, address: str) -> None:
        self._host, self._own = urlsplit(address).netloc, threading.local()
        languages = self.call("/frontend/settings")[1]["language"]
        self.languages = {side: each["code"] for side, each in languages.items()}

    def call(self, path: str, fields: dict[str, Any] | None = None) -> tuple[int, Any]:
        return self._send(path, json.dumps(fields).encode() if fields else None, {})

    def _send(self, path: str, body: bytes | None, headers: dict[str, str]) -> tuple[int, Any]:
        connection = vars(self._own).setdefault("connection", HTTPConnection(self._host))
        connection.request("POST" if body else "GET", path, body, headers)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())

    def translate_file(self, path: Path) -> str:
        """The address of its translation."""
        head = f'--file\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"'
        body = b"%s\r\n\r\n%s\r\n--file--\r\n" % (head.encode(), path.read_bytes())
        route = f"/translate_file?{urlencode(self.languages)}"
        form = {"Content-Type": "multipart/form-data; boundary=file"}
        return self._send(route, body, form)[1]["translatedFileUrl"]

    def translate(self, line: str) -> str:
        return self.call("/translate", self.languages | {"q": line})[1]["translatedText"]

    def translate_all(self, lines: list[str], callers: int) -> list[str]:
        with ThreadPoolExecutor(callers) as pool:
            return list(pool.map(self.translate, lines))


def start_server(model: Path | None, log: Path) -> tuple[Process, str]:
    """On a free port. Return it with its address, as soon as it is ready."""
    server = python("mtrain", "serve", "--ckpt", model, "--port", 0, log=log)
    return server, server.wait_for(r"^http\S+(?=\n)")


def speeds(client: Client, translator: "mtrain.Translator", lines: list[str]) -> dict[str, str]:
    expected = translator.translate(lines)
    one, eight = (timed(client.translate_all, lines, callers) for callers in (1, 8))
    same = sum(a == b == c for a, b, c in zip(expected, one.value, eight.value, strict=True))
    times = [
        (timed(client.translate, line).seconds, timed(translator.translate, [line]).seconds)
        for line in sorted(lines, key=len)[:100]
    ]
    served, direct = (1000 * median(each) for each in zip(*times, strict=True))
    return {
        "sentences a second, one caller": f"{len(lines) / one.seconds:.0f}",
        "eight callers": f"{len(lines) / eight.seconds:.0f}",
        "as in Python": f"{same} of {len(lines)}",
        "a short sentence, served": f"{served:.1f} ms",
        "in Python": f"{direct:.1f} ms",
    }


def load(client: Client, lines: list[str], count: int) -> Counter[int]:
    """How often each status is the answer to a mix of requests from 64 callers."""

    def send(number: int) -> int:
        generator = random.Random(number)
        line = f"{generator.choice(lines)} {number}"  # no cache can have it
        mix: list[tuple[int, str, dict[str, Any] | None]] = [
            (60, "/translate", {"q": line}),
            (1, "/translate", {"q": generator.sample(lines, 20)}),
            (5, "/translate", {"q": line, "alternatives": 2}),
            (5, "/translate", {"q": line, "source": "auto"}),
            (5, "/translate", {"q": f"<p><b>{line}</b></p>", "format": "html"}),
            (10, "/detect", {"q": line}),
            (5, "/translate", {"q": line, "target": "none"}),
            (9, "/languages", None),
        ]
        _, path, fields = generator.choices(mix, [each[0] for each in mix])[0]
        return client.call(path, fields and {**client.languages, **fields})[0]

    with ThreadPoolExecutor(64) as pool:
        return Counter(pool.map(send, range(count)))


def serving(
    data: Data, model: Model, sentences: int = 500, requests: int = 20_000
) -> Iterator[Figures]:
    """Start a server on a free port, and send it Multi30k's validation sentences."""
    lines = lines_of(data / f"{MULTI30K.valid}.en")
    server, address = start_server(model, empty_folder("serving") / "serve")
    try:
        values = speeds(Client(address), mtrain.Translator.load(model), lines[:sentences])
        mixed = timed(load, Client(address), lines, requests)
    finally:
        megabytes = server.finish(SIGTERM).megabytes
    statuses = ", ".join(f"{count:,} with {status}" for status, count in mixed.value.most_common())
    values |= {"mixed requests": f"{mixed.seconds:.0f} s", "their answers": statuses}
    yield Figures("serving", {}, values | {"memory": f"{megabytes:,.0f} MB"})
