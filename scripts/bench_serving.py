"""Measure `mtrain serve`: its speed with one and eight callers, and its memory under load (Linux).

python scripts/bench_serving.py --ckpt runs/multi30k --input DATA/multi30k/val.en
"""

import argparse
import json
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import mtrain


class Client:
    """Each thread keeps one connection."""

    def __init__(self, address: str) -> None:
        self._host, self._own = urlsplit(address).netloc, threading.local()
        languages = self.call("/frontend/settings")[1]["language"]
        self.languages = {side: each["code"] for side, each in languages.items()}

    def call(self, path: str, fields: dict[str, Any] | None = None) -> tuple[int, Any]:
        connection = vars(self._own).setdefault("connection", HTTPConnection(self._host))
        connection.request(
            "POST" if fields else "GET", path, fields and json.dumps(fields).encode()
        )
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())

    def translate(self, line: str) -> str:
        return self.call("/translate", self.languages | {"q": line})[1]["translatedText"]


def seconds(function: Callable[[Any], object], argument: object) -> float:
    start = time.perf_counter()
    function(argument)
    return time.perf_counter() - start


def measure_speed(client: Client, translator: mtrain.Translator, lines: list[str]) -> None:
    expected = translator.translate(lines)
    for callers in (1, 8):
        start = time.perf_counter()
        with ThreadPoolExecutor(callers) as pool:
            found = list(pool.map(client.translate, lines))
        speed, same = (
            len(lines) / (time.perf_counter() - start),
            sum(map(str.__eq__, found, expected)),
        )
        print(f"{callers} callers: {speed:.0f} sentences/s; {same} of {len(lines)} as in Python")
    short = sorted(lines, key=len)[:100]
    times = [(seconds(client.translate, x), seconds(translator.translate, [x])) for x in short]
    served, direct = (1000 * median(each) for each in zip(*times, strict=True))
    print(f"a short sentence: {served:.1f} ms served, {direct:.1f} ms in Python")


def measure_waiting(client: Client, lines: list[str]) -> None:
    """How long a sentence takes while another caller's one line of 100,000 characters runs."""
    waits = []
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(client.translate, " ".join(lines * 10)[:100_000])
        while not wait([long], timeout=0.3).done:
            waits.append(seconds(client.translate, lines[0]))
    print(f"beside a long line: {median(waits):.2f} s, and at most {max(waits):.2f} s")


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


def megabytes(process: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ckpt", required=True)
    parser.add_argument("--input", type=Path, required=True, help="sentences to send")
    parser.add_argument("--requests", type=int, default=20_000)
    given = parser.parse_args()
    lines = given.input.read_text("utf-8").splitlines()
    command = [sys.executable, "-m", "mtrain", "serve", "--ckpt", given.ckpt, "--port", "0"]
    translator = mtrain.Translator.load(given.ckpt)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(iter(server.stdout or [])).strip()
            print(f"at the start: {megabytes(server.pid)} MB")
            measure_speed(Client(address), translator, lines[:500])
            measure_waiting(Client(address), lines)
            start = time.perf_counter()
            statuses = dict(load(Client(address), lines, given.requests))
            print(f"mixed requests: {statuses} in {time.perf_counter() - start:.0f} s")
            print(f"at their end: {megabytes(server.pid)} MB")
            time.sleep(2)
            print(f"two seconds later: {megabytes(server.pid)} MB")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
