import random

import pytest

from mtrain.server import worker
from mtrain.server.worker import Task, Worker
from mtrain.translation.results import Alternative, Translation
from mtrain.translation.segments import as_units


class Capitals:
    """A pipeline that notes its batches, and calls `before` ahead of each."""

    def __init__(self, before=lambda: None):
        self.batches, self.before = [], before

    def translate(self, units, options):
        self.before()
        self.batches.append([each.text for each in units])
        if "bad" in self.batches[-1]:
            raise ValueError("bad")
        return [Translation([Alternative(x.text.upper() + options, 0)], [], False) for x in units]


@pytest.fixture(autouse=True)
def small_turns(monkeypatch):
    monkeypatch.setattr(worker, "LARGEST_TURN", 200)


def texts(future):
    return [each.text for each in future.result(60)]


def test_waiting_requests_share_a_batch():
    pipeline, own = Capitals(), Worker()
    futures = [own.submit(Task(pipeline, "", as_units([text]))) for text in "abc"]
    with own:
        assert list(map(texts, futures)) == [["A"], ["B"], ["C"]]
    assert pipeline.batches == [["a", "b", "c"]]


def test_each_caller_gets_its_own_texts():
    generator, pipelines, asked = random.Random(0), [Capitals(), Capitals()], []
    with Worker() as own:
        for caller in range(100):
            lines = [f"{caller} {'a' * generator.randrange(90)}" for _ in range(caller % 13)]
            task = Task(generator.choice(pipelines), generator.choice("!?"), as_units(lines))
            asked.append((own.submit(task), [each.upper() + task.options for each in lines]))
        assert all(texts(future) == expected for future, expected in asked)


@pytest.mark.parametrize("options", ["", "!"])
def test_a_short_request_does_not_wait_for_a_long_one(options):
    pipeline, own = Capitals(), Worker()
    long = own.submit(Task(pipeline, "", as_units(["long"] * 1000)))
    own.submit(Task(pipeline, options, as_units(["short"])))
    with own:
        assert len(texts(long)) == 1000
    assert "short" in pipeline.batches[0] + pipeline.batches[1] and len(pipeline.batches) > 100


def test_a_caller_that_has_gone_costs_no_more_work():
    pipeline, own = Capitals(before=lambda: gone.cancel()), Worker()
    gone = own.submit(Task(pipeline, "", as_units(["gone"] * 1000)))
    other = own.submit(Task(pipeline, "", as_units(["other"] * 100)))
    with own:
        assert len(texts(other)) == 100
    assert not any("gone" in batch for batch in pipeline.batches[1:])


def test_a_bad_text_fails_only_its_own_request():
    pipeline, own = Capitals(), Worker()
    futures = [own.submit(Task(pipeline, "", as_units([text]))) for text in ("a", "bad", "c")]
    with own:
        assert (texts(futures[0]), texts(futures[2])) == (["A"], ["C"])
        assert isinstance(futures[1].exception(60), ValueError)
