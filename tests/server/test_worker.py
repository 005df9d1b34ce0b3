import itertools
import random
from types import SimpleNamespace

import pytest

from mtrain.server import worker
from mtrain.server.worker import Task, Worker
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import TranslatedSegment
from mtrain.translation.segments import Source
from mtrain.translation.translations import SegmentTranslation


class Capitals:
    """A pipeline that notes its batches, and calls `before` ahead of each. It copies numbers."""

    engine = SimpleNamespace(card=SimpleNamespace(languages=("en", "de"), profile=None))

    def __init__(self, before=lambda: None):
        self.batches, self.before = [], before

    def translate_sources(self, sources, places, options, checker):
        self.before()
        self.batches.append(texts := [each.text for each in sources])
        if "bad" in texts:
            raise ValueError("bad")
        return [
            TranslatedSegment(None, [SegmentTranslation(x.upper() * options.seed, not x.isdigit())])
            for x in texts
        ]


def task(pipeline, texts, seed=1):
    sources = [Source(each, [], None) for each in texts]
    return Task(pipeline, PipelineOptions(seed=seed), sources, [(1, 0)] * len(sources))


@pytest.fixture(autouse=True)
def small_turns(monkeypatch):
    monkeypatch.setattr(worker, "LARGEST_TURN", 200)


def texts(future):
    return [each.n_best[0].text for each in future.result(60)]


def test_waiting_requests_share_a_batch():
    pipeline, own = Capitals(), Worker()
    futures = [own.submit(task(pipeline, [text])) for text in "abc"]
    with own:
        assert list(map(texts, futures)) == [["A"], ["B"], ["C"]]
    assert pipeline.batches == [["a", "b", "c"]]


def test_each_caller_gets_its_own_texts():
    generator, pipelines, asked = random.Random(0), [Capitals(), Capitals()], []
    with Worker() as own:
        for caller in range(100):
            lines = [f"{caller} {'a' * generator.randrange(190)}" for _ in range(caller % 13)]
            future = own.submit(task(generator.choice(pipelines), lines, 1 + caller % 2))
            asked.append((future, [each.upper() * (1 + caller % 2) for each in lines]))
        assert all(texts(future) == expected for future, expected in asked)


def test_short_requests_and_a_long_one_take_turns():
    pipeline, own = Capitals(before=lambda: own.submit(task(pipeline, ["short"]))), Worker()
    long = own.submit(task(pipeline, ["long"] * 1000))
    with own:
        assert len(texts(long)) == 1000
    assert [set(each) for each in pipeline.batches[:100]] == [{"long"}, {"short"}] * 50


def test_copied_sentences_do_not_make_the_next_turn_long(monkeypatch):
    monkeypatch.setattr(worker, "LARGEST_TURN", 20_000)
    clock = itertools.count(step=0.001)
    monkeypatch.setattr(worker, "time", SimpleNamespace(perf_counter=clock.__next__))
    pipeline = Capitals()
    with Worker() as own:
        texts(own.submit(task(pipeline, ["1"] * 48 + ["a sentence"] * 500)))
    assert pipeline.batches[0] == ["1"] * 48 and len(pipeline.batches[1]) < 48


def test_a_caller_that_has_gone_costs_no_more_work():
    pipeline, own = Capitals(before=lambda: gone.cancel()), Worker()
    gone = own.submit(task(pipeline, ["gone"] * 1000))
    other = own.submit(task(pipeline, ["other"] * 100))
    with own:
        assert len(texts(other)) == 100
    assert not any("gone" in batch for batch in pipeline.batches[1:])


def test_a_bad_text_fails_only_its_own_request():
    pipeline, own = Capitals(), Worker()
    futures = [own.submit(task(pipeline, [text])) for text in ("a", "bad", "c")]
    with own:
        assert (texts(futures[0]), texts(futures[2])) == (["A"], ["C"])
        assert isinstance(futures[1].exception(60), ValueError)
