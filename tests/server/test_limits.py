"""What one caller can cost the server, from its first byte to the end of its work."""

import asyncio
import json
import random
import sys
import threading
import time
from contextlib import ExitStack, closing

import pytest
from starlette.exceptions import HTTPException

from mtrain.documents.job import Job
from mtrain.engines.loading import find_models
from mtrain.server import answers, background, portions, worker
from mtrain.server.background import Background
from mtrain.server.portions import Portions, RequestProgress
from mtrain.server.worker import Worker
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
UPLOAD = "/translate_file?source=en&target=de"


def field(name, value):
    return f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'.encode()


def begin(server, path, start, size=40_000_000):
    """A request of which only the start arrives."""
    connection = server.connect()
    connection.request("POST", path, start, FORM | {"Content-Length": str(size)})
    return closing(connection)


def until(condition):
    assert any(condition() or time.sleep(0.01) for _ in range(3000))


@pytest.fixture(scope="module")
def locked(serve, exported):
    return serve("--ckpt", exported, MTRAIN_API_KEY="right")


@pytest.mark.parametrize(
    ("query", "start"),
    [("&api_key=wrong", b""), ("", field("api_key", "wrong")), ("", field("api_key", ""))],
)
def test_a_wrong_key_is_refused_before_the_file_arrives(locked, query, start):
    with begin(locked, UPLOAD + query, start + FILE + b"one") as connection:
        assert connection.getresponse().status == 403


@pytest.mark.parametrize(("key", "status"), [("right", 200), ("wrong", 403)])
@pytest.mark.parametrize("order", [1, -1])
def test_the_key_before_or_after_the_file(locked, order, key, status):
    parts = [field("api_key", key), FILE + b"one" + (b" " * 999 + b"\n") * 3000 + b"\r\n"]
    assert locked.call(UPLOAD, b"".join(parts[::order]) + b"--b--\r\n", FORM).status == status


def test_uploads_count_while_they_arrive(locked):
    with ExitStack() as arriving:
        for _ in range(8):
            arriving.enter_context(begin(locked, UPLOAD, FILE + b"one"))
        locked.call("/health")  # by its reply, the server has seen them all
        until(lambda: locked.upload("a.txt", "one", api_key="right").status == 429)
        assert locked.translate("one", api_key="right").status == 200
    until(lambda: locked.upload("a.txt", "one", api_key="right").status == 200)
    assert locked.log.read_text() == ""


def test_large_bodies_count_while_they_arrive(locked):
    large = {"api_key": "right", "unknown": "a" * 70_000}
    with ExitStack() as arriving:
        for _ in range(25):
            arriving.enter_context(begin(locked, "/detect", FILE + b"a" * 70_000, 100_000))
        locked.call("/health")
        until(lambda: locked.translate("one", **large).status == 429)
        assert locked.translate("one", api_key="right").status == 200
    until(lambda: locked.translate("one", **large).status == 200)


@pytest.mark.parametrize(
    ("body", "headers"),
    [(b"[" + b"0," * 1_100_000 + b"0]", {}), (field("a", "a" * 900_000) * 3 + b"--b--", FORM)],
    ids=["JSON", "fields"],
)
def test_only_the_file_may_be_large(locked, body, headers):
    assert locked.call(UPLOAD, body, headers).status == 413


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_an_unfinished_upload_does_not_hold_off_sigterm(serve, exported):
    server = serve("--ckpt", exported)
    with begin(server, UPLOAD, FILE) as connection:
        server.call("/health")
        server.stop()
        assert (connection.getresponse().status, server.process.returncode) == (503, 143)


@pytest.fixture(scope="module")
def spec(numbers_model):
    return find_models([numbers_model], device="cpu")


@pytest.fixture
def run(spec, monkeypatch):
    """Call `work` with a request's `Portions`. `run.turns` has each turn's number of sentences."""
    monkeypatch.setattr(worker, "LARGEST_TURN", 300)
    pipeline = Pipeline.load(spec)
    step = pipeline.translate_sources

    def run(work, **options):
        with Worker() as own:
            given = check_options(spec, **options)
            return asyncio.run(
                work(Portions(own, Background(), pipeline, given, RequestProgress()))
            )

    def noting(sources, *more):
        run.turns.append(len(sources))
        return step(sources, *more)

    run.turns, pipeline.translate_sources = [], noting
    return run


def sentences(generator, count):
    words = ["one", "two", "six", "seven", "nine", "ten", "%s", "1,250"]
    return " ".join(
        " ".join(generator.choices(words, k=4)).capitalize() + "." for _ in range(count)
    )


@pytest.mark.parametrize("options", [{}, {"sample": True, "temperature": 2.0}])
def test_a_long_line_is_divided_between_turns_and_translated_alike(run, spec, monkeypatch, options):
    monkeypatch.setattr(portions, "PORTION_CHARACTERS", 300)
    generator = random.Random(0)
    units = as_units(sentences(generator, count) for count in (3, 60, 0, 1, 12, 1, 9))
    found = run(lambda each: each.translate(units), split_sentences=True, **options)
    given = check_options(spec, split_sentences=True, **options)
    expected = Pipeline.load(spec).translate(units, given)
    assert [(x.text, x.problems) for x in found] == [(x.text, x.problems) for x in expected]
    assert max(run.turns) < 12 < 60 < sum(run.turns)


def test_a_long_line_ends_with_its_caller(run):
    async def leave(own):
        work = asyncio.create_task(own.translate(as_units([sentences(random.Random(0), 2000)])))
        while not run.turns:
            await asyncio.sleep(0.001)
        work.cancel()
        await asyncio.wait([work])

    run(leave, split_sentences=True)
    assert sum(run.turns) < 200


def test_splitting_can_be_stopped_at_each_sentence(spec, tmp_path):
    (memory := tmp_path / "memory.tsv").write_text("one two.\teins zwei.\n")
    options, calls = check_options(spec, split_sentences=True, memory=memory), []
    (unit,) = as_units([sentences(random.Random(0), 100)])
    split = Pipeline.load(spec).split(unit, options, lambda: calls.append(None))
    assert len(calls) >= len(split.sources) > 50


def test_parsing_ends_with_its_caller(run, monkeypatch):
    jobs, run_job = [], Job.run
    monkeypatch.setattr(Job, "run", lambda *x: (jobs.append(x[0]), run_job(*x))[1])
    content = "".join(f"Line {n}\n" for n in range(200_000)).encode()

    async def leave(own):
        work = asyncio.create_task(answers.translate_documents(own, [content], "a", "lines"))
        while not (jobs and jobs[0].missing):
            await asyncio.sleep(0.001)
        work.cancel()
        await asyncio.wait([work])
        return len(jobs[0].missing)

    noted = run(leave)
    time.sleep(0.05)
    assert noted == len(jobs[0].missing) < 200_000


def test_a_document_that_needs_too_much_memory(run, monkeypatch):
    monkeypatch.setattr(background, "MAX_OBJECTS", 100_000)
    monkeypatch.setattr(background, "COUNT_SECONDS", 0.001)

    async def send_both(own):
        large = json.dumps([f"Text {n}" for n in range(10_000)]).encode()
        with pytest.raises(HTTPException, match=r"413.*more memory"):
            await answers.translate_documents(own, [large], "a", "json")
        assert not run.turns
        return await answers.translate_documents(own, [b'["six ten."]'], "a", "json")

    assert run(send_both)[0].content == b'["sechs zehn."]'


def test_large_documents_are_parsed_one_at_a_time():
    started, may_end = [], threading.Event()

    def parse(_):
        started.append(None)
        may_end.wait(60)

    async def send_three():
        own = Background()
        large = asyncio.gather(own.run(parse, 2_000_000), own.run(parse, 2_000_000))
        while not started:
            await asyncio.sleep(0.001)
        beside_a_small_one = await own.run(lambda _: len(started), 1000)
        may_end.set()
        await large
        return beside_a_small_one, len(started)

    assert asyncio.run(send_three()) == (1, 2)
