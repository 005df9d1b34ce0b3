"""Running a model on CTranslate2, without torch."""

import ctypes
import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakSet

import ctranslate2
from xxhash import xxh3_128_hexdigest

from mtrain.config.schema import Hardware
from mtrain.engines.batching import Batch, Batcher
from mtrain.engines.ct2_conversion import Converted, convert
from mtrain.engines.engine import IdPair, SearchOptions, padded_length
from mtrain.engines.finding import FoundModel
from mtrain.errors import InputError, is_out_of_memory
from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.search.whole_characters import with_whole_characters
from mtrain.storage import cards
from mtrain.system import check_device, threads_by_variable, usable_cores

log = logging.getLogger(__name__)

MAX_WORKERS = 8  # batches at once; a small model's operations are too short to divide among cores

_translators: WeakSet[Any] = WeakSet()


def _keep_inherited() -> None:
    """In a forked process, freeing one would wait for ever for threads that only its parent has."""
    for each in _translators:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(each))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited)


class CTranslate2Engine:
    def __init__(self, converted: Converted, hardware: Hardware, int8: bool) -> None:
        export, self.tokenizer, files = converted
        self.card, self._positions = export.model, export.positions
        self._pieces = self.tokenizer.vocabulary()
        self._ids = {piece: token for token, piece in enumerate(self._pieces)}
        precision = "int8" if int8 else export.precision
        device = check_device(hardware.device, "CTranslate2", ctranslate2.get_cuda_device_count())
        try:
            self._translator = self._start(files, precision, device, hardware.threads)
        except InputError as error:
            if hardware.device != "auto" or device == "cpu":
                raise
            log.warning(f"Using the CPU. {error}")
            device = "cpu"
            self._translator = self._start(files, precision, device, hardware.threads)
        self._workers = _placement(device, hardware.threads).get("inter_threads", 1)
        self._batcher = Batcher(self.card.model, on_gpu=device != "cpu")

    @classmethod
    def load(cls, model: FoundModel, hardware: Hardware, int8: bool) -> "CTranslate2Engine":
        """From an exported folder, or from any other model by converting it in memory."""
        if model.is_export:
            return cls(_read_export(model.folder), hardware, int8)
        return cls(_convert(model, int8), hardware, int8)

    def _start(
        self, files: dict[str, bytes], precision: str, device: str, cores: int | None
    ) -> Any:
        settings = {"compute_type": precision, "files": files, **_placement(device, cores)}
        try:
            # It sets OpenMP's thread count in the thread that makes it, and torch reads that too.
            with ThreadPoolExecutor(1) as apart:
                translator = apart.submit(ctranslate2.Translator, "model", **settings).result()
            if device != "cpu":  # it looks for CUDA's libraries only at the first matrix product
                translator.translate_batch([self._pieces[-1:]], max_decoding_length=1)
        except (RuntimeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            remedy = (
                "Export the model again."
                if device == "cpu"
                else "On a GPU it needs CUDA 12's libraries. Install them, or add --device cpu."
            )
            raise InputError(
                f"CTranslate2 can't run the model as {precision} on {device} ({error}). {remedy}"
            ) from None
        _translators.add(translator)
        return translator

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        self._check_fits(max(map(_longest_side, requests), default=0))
        found = self._search(requests, options, suppressed=[])
        banned = set(options.banned(self.tokenizer)) - set(self.tokenizer.target_prefix)
        # CTranslate2 shares a suppressed token's probability among the others, which changes every
        # score. So tokens are only suppressed where the model did write one.
        with_banned = [
            place
            for place, hypotheses in enumerate(found)
            if any(banned.intersection(each.ids) for each in hypotheses)
        ]
        suppressed = [[self._pieces[token]] for token in banned]
        again = self._search([requests[place] for place in with_banned], options, suppressed)
        for place, hypotheses in zip(with_banned, again, strict=True):
            found[place] = hypotheses
        return with_whole_characters(requests, found, self.tokenizer)

    def search_like_torch(
        self, requests: Sequence[Request], options: SearchOptions
    ) -> list[list[Hypothesis] | None]:
        """None for each request that torch might answer in another way.

        Here no token is forbidden, not even the end token at the start, since that would change
        the scores. Without a length penalty, CTranslate2 has another rule for stopping.
        One rare difference can't be seen: a banned token took a place in the beam, and lost it.
        """
        found: list[list[Hypothesis] | None] = [None] * len(requests)
        if options.sample or not options.length_penalty or 2 * options.beam > self.tokenizer.size:
            return found
        plain = {
            place: each
            for place, each in enumerate(requests)
            if not each.constraints and self.fits(_longest_side(each))
        }
        banned, asked = set(options.banned(self.tokenizer)), list(plain.values())
        beams = self._search(asked, options, suppressed=[], may_be_empty=True)
        for (place, request), beam in zip(plain.items(), beams, strict=True):
            if all(each.ids and banned.isdisjoint(each.ids) for each in beam):
                (found[place],) = with_whole_characters([request], [beam], self.tokenizer)
        return found

    def _search(
        self,
        requests: Sequence[Request],
        options: SearchOptions,
        suppressed: list[list[str]],
        may_be_empty: bool = False,
    ) -> list[list[Hypothesis]]:
        """A batch has one length limit, and a sentence must keep its own.

        Large batches are faster, so the limits are mixed first. That changes nothing for a search
        that ends before its own limit, unless there is no length penalty.
        """
        search = partial(
            self._search_batches, options=options, suppressed=suppressed, may_be_empty=may_be_empty
        )
        if not options.length_penalty or len({each.max_length for each in requests}) < 2:
            return search(requests)
        found = search(requests, mixes_limits=True)
        late = [
            place
            for place, request in enumerate(requests)
            if any(each.length >= request.max_length for each in found[place])
        ]
        for place, hypotheses in zip(late, search([requests[n] for n in late]), strict=True):
            found[place] = hypotheses
        return found

    def _search_batches(
        self,
        requests: Sequence[Request],
        options: SearchOptions,
        suppressed: list[list[str]],
        may_be_empty: bool,
        mixes_limits: bool = False,
    ) -> list[list[Hypothesis]]:
        prefix = self._spell(self.tokenizer.target_prefix)

        def start(batch: Batch) -> Any:
            return self._translator.translate_batch(
                [self._spell(requests[place].source[:-1]) for place in batch],
                target_prefix=[prefix] * len(batch) if prefix else None,
                beam_size=options.beam,
                num_hypotheses=options.beam,
                length_penalty=options.length_penalty,
                max_input_length=0,
                min_decoding_length=len(prefix) + (0 if may_be_empty else 1),
                max_decoding_length=len(prefix) + max(requests[n].max_length for n in batch),
                suppress_sequences=suppressed,
                return_scores=True,
                return_end_token=True,
                asynchronous=True,
            )

        sizes = [options.beam * len(each.source) for each in requests]
        groups = [] if mixes_limits else [each.max_length for each in requests]
        results = self._in_batches(start, sizes, options.batch_size, groups)
        return [self._hypotheses(each, options.length_penalty) for each in results]

    def _in_batches(
        self,
        start: Callable[[Batch], Any],
        sizes: list[int],
        batch_size: int,
        groups: Sequence[int] = (),
    ) -> list[Any]:
        """Start all batches, so that each worker has one, and then wait for their results."""

        def run(batches: list[Batch]) -> list[Any]:
            pending = dict(zip(chain(*batches), chain(*map(start, batches)), strict=True))
            return [pending[place].result() for place in range(len(sizes))]

        share = math.ceil(len(sizes) / self._workers)
        return self._batcher.run(run, sizes, min(batch_size, share), groups)

    def _hypotheses(self, result: Any, length_penalty: float) -> list[Hypothesis]:
        hypotheses = []
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            ids = [self._ids[piece] for piece in pieces[len(self.tokenizer.target_prefix) :]]
            score *= (len(pieces) / len(ids)) ** length_penalty  # it counts the prefix's length
            ended = ids[-1] == self.tokenizer.end
            hypotheses.append(Hypothesis(ids[:-1] if ended else ids, score, ended))
        return sorted(hypotheses, key=lambda each: -each.score)

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        sizes = [padded_length(pair) for pair in pairs]
        self._check_fits(max(sizes, default=0))
        prefix = self.tokenizer.target_prefix

        def start(batch: Batch) -> Any:
            return self._translator.score_batch(
                [self._spell(pairs[place][0][:-1]) for place in batch],  # it adds the end token
                [self._spell(prefix + pairs[place][1]) for place in batch],
                max_input_length=0,
                asynchronous=True,
            )

        results = self._in_batches(start, [4 * x for x in sizes], batch_size)  # it holds all logits
        return [each.log_probs[len(prefix) :] for each in results]

    def _spell(self, ids: list[int]) -> list[str]:
        return [self._pieces[token] for token in ids]

    def fits(self, length: int) -> bool:
        return not self._positions or length <= self._positions

    def _check_fits(self, length: int) -> None:
        if not self.fits(length):
            raise InputError(
                f"On CTranslate2 this model has positions for {self._positions:,} subwords, and "
                f"{length:,} are needed. Use a lower --max-length, shorter lines or torch."
            )


def _longest_side(request: Request) -> int:
    return max(len(request.source), request.max_length)


def _convert(model: FoundModel, int8: bool) -> Converted:
    loaded = model.load()
    return convert(model.card, loaded.tokenizer, loaded.arrays(), int8)


def _read_export(folder: Path) -> Converted:
    """CTranslate2 trusts its files, and may crash on damaged ones."""
    export = cards.read_export_card(folder)
    files = {name: (folder / name).read_bytes() for name in cards.CONVERTED_FILES}
    for name, content in files.items():
        if xxh3_128_hexdigest(content) != export.xxh3.get(name):
            raise cards.damaged(folder / name, "it is not the file that was exported")
    return Converted(export, cards.load_tokenizer(folder, export.model), files)


def _placement(name: str, cores: int | None) -> dict[str, Any]:
    device, _, index = name.partition(":")
    if device == "cuda":
        return {"device": device, "device_index": int(index or 0)}
    threads = usable_cores(cores or threads_by_variable())
    workers = min(threads, MAX_WORKERS)
    return {"device": device, "inter_threads": workers, "intra_threads": threads // workers}
