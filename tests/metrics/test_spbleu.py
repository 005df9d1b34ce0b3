"""A small model of our own stands in for the real one. No test reaches the real address."""

import io
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from sacrebleu import BLEU
from sacrebleu.tokenizers import tokenizer_spm
from sentencepiece import SentencePieceTrainer

import mtrain
from mtrain.files import write_lines
from mtrain.metrics.scores import Scorer

REFERENCES = ["เรือข้ามฟากออกจากท่าเรือตอนรุ่งสาง", "ชาวประมงสองคนซ่อมแหเก่า", "漁師が古い網を直す。"]
TRANSLATIONS = ["เรือข้ามฟากออกจากท่าเรือตอนเช้า", "ชาวประมงสองคนซ่อมอวน", "漁師が網を直す。"]


@pytest.fixture(scope="module")
def model():
    written, lines = io.BytesIO(), iter(REFERENCES + TRANSLATIONS)
    SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=written,
        vocab_size=60,
        model_type="bpe",
        minloglevel=2,
    )
    return written.getvalue()


@pytest.fixture
def places(tmp_path, monkeypatch):
    """The file that a local server offers, and the place where sacreBLEU keeps it."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/subwords"
    monkeypatch.setitem(tokenizer_spm.SPM_MODELS["flores200"], "url", address)
    monkeypatch.setattr(tokenizer_spm, "SACREBLEU_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "subwords", tmp_path / "cache/models/subwords"
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once_and_scores_as_sacrebleu(places, model, tmp_path, caplog):
    offered, kept = places
    offered.write_bytes(model)
    Scorer("th", "flores200")
    offered.unlink()
    files = {"hypothesis": tmp_path / "hyp", "reference": tmp_path / "ref"}
    for path, lines in zip(files.values(), [TRANSLATIONS, REFERENCES], strict=True):
        write_lines(path, lines)
    (result,) = mtrain.evaluate(**files, tokenize="FLORES200").results
    oracle = BLEU(tokenize="flores200")
    assert 30 < result.scores["bleu"].score == oracle.corpus_score(TRANSLATIONS, [REFERENCES]).score
    assert result.scores["bleu"].signature == str(oracle.get_signature())
    assert kept.read_bytes() == model and "misleading" not in caplog.text


@pytest.mark.parametrize("content", [None, b"", b"<html>Please log in</html>"])
def test_a_failed_download_says_where_the_file_goes(places, content):
    offered, kept = places
    if content is not None:
        offered.write_bytes(content)
    with pytest.raises(mtrain.InputError, match="could not be downloaded") as failure:
        Scorer("th", "flores200")
    assert f"save it as {kept}" in str(failure.value) and not kept.exists()


@pytest.mark.parametrize("size", [0, 100])
def test_a_file_that_is_cut_off_is_named(places, model, size):
    _, kept = places
    kept.parent.mkdir(parents=True)
    kept.write_bytes(model[:size])
    with pytest.raises(mtrain.InputError, match=r"is damaged.*subwords"):
        Scorer("th", "flores200")
