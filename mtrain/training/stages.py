"""The stages of a run that learns from more than the real pairs of one direction.

    0%          35%           60%            90%               100%
    | all pairs | and round 1 | and round 2  | the main direction's real pairs |

In a round, the model translates the text that has `translate_with: self`. Its pairs replace those
of the round before. It ends early if most translations fail the checks, as the model is then too
weak. A run without a limit goes on to its next stage when its patience ends.
"""

import logging
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from mtrain.batches.corpus_cache import PreparedData
from mtrain.batches.mixture import Changes, Mixture
from mtrain.config.corpora import weight_of
from mtrain.config.parts import CorpusPart
from mtrain.config.schema import Config
from mtrain.corpus.encoded import EncodedPairs, Subset, spool
from mtrain.corpus.synthetic import CHUNK_SENTENCES, synthesize
from mtrain.events import Listener, RoundEvent, StageEvent
from mtrain.files import file_hash
from mtrain.formats.rows import Pair, Row
from mtrain.storage.cards import WEIGHTS
from mtrain.storage.checkpoints import Round, State
from mtrain.storage.runs import RunFolder
from mtrain.text.normalize import clean_source
from mtrain.training.distributed import ProcessGroup
from mtrain.training.schedule import Elapsed, Schedule
from mtrain.training.teachers import ModelTeacher

log = logging.getLogger(__name__)

ROUNDS_AT = (0.35, 0.6)  # fractions of the run
ROUND_TOKENS = 0.15  # a round translates about this share of the tokens that the run trains on
ROUND_TIME = 0.12  # and takes at most this share of train.max_minutes
FINAL_SHARE = 0.1  # of the run, at most
FINAL_EPOCHS = 3  # on the main direction's real pairs, at most


class Stages:
    def __init__(
        self,
        config: Config,
        data: PreparedData,
        changes: Changes,
        group: ProcessGroup,
        on_event: Listener,
    ) -> None:
        self._config, self._data, self._changes = config, data, changes
        self._group, self._on_event = group, on_event
        self._run, self._schedule = RunFolder(config.output_dir), Schedule(config.train, 1)
        main = config.data.languages
        self._main = [x for x in data.subsets if x.languages == main and not x.is_synthetic]
        self._main_tokens = sum(each.pairs.target_tokens for each in self._main)
        self._has_final = bool(self._main) and len(data.subsets) + len(data.texts) > len(self._main)
        self._rounds_at = ROUNDS_AT if data.texts else ()

    def mixture(self, state: State) -> Mixture:
        """What the run trains on now."""
        if state.is_final:
            return Mixture(self._main, self._changes)
        synthetic = self._group.rank_zero_first(lambda: self._synthetic(state))
        return Mixture([*self._data.subsets, *synthetic], self._changes)

    def is_over(self, state: State) -> bool:
        """Whether the next stage is due."""
        if state.is_final or not (self._has_final or self._has_round_left(state)):
            return False
        if self._schedule.reached_limit(state):
            return self._schedule.reached_limit(state) == "patience"
        fraction = self._fraction(state)
        if self._has_round_left(state):
            return fraction >= self._rounds_at[len(state.rounds) - state.earlier_rounds]
        return fraction >= 1 - self._final_share(state)

    def advance(self, state: State) -> None:
        """Start the next stage. The newest checkpoint must be of this step."""
        if self._has_round_left(state):
            done = self._group.on_rank_zero(lambda: self._translate(state))
            state.rounds.append(done)
            state.seconds += done.seconds
            self._on_event(
                RoundEvent(
                    len(state.rounds), sum(done.sentences), done.kept, done.dropped, done.seconds
                )
            )
        else:
            state.is_final = True
        state.start_new_epoch()
        state.patience.validations_since = 0

    def _has_round_left(self, state: State) -> bool:
        return len(state.rounds) - state.earlier_rounds < len(self._rounds_at)

    def _fraction(self, state: State) -> float:
        fraction, _ = self._schedule.nearest_limit(Elapsed.of(state)) or (0, None)
        return fraction

    def _all_tokens(self, state: State) -> float:
        """The target tokens that the whole run will have trained on, judging from its start."""
        return state.tokens / (self._fraction(state) or ROUNDS_AT[0])

    def _final_share(self, state: State) -> float:
        _, limit = self._schedule.nearest_limit(Elapsed.of(state)) or (0, None)
        if limit == "max_epochs":  # that stage's epochs count in full, though they are shorter
            return min(FINAL_SHARE, FINAL_EPOCHS / (self._config.train.max_epochs or 1))
        return min(FINAL_SHARE, FINAL_EPOCHS * self._main_tokens / max(1, self._all_tokens(state)))

    def _translate(self, state: State) -> Round:
        """Make a round's pairs and count them. They stay in the run's cache."""
        began, texts = time.perf_counter(), self._data.texts
        seconds = 60 * ROUND_TIME * (self._config.train.max_minutes or np.inf) / len(texts)
        new = Round(key=file_hash(self._run.checkpoints.folders()[-1] / WEIGHTS))
        counts = Counter[str | None]()
        for number, (part, text) in enumerate(texts):
            tokens = ROUND_TOKENS * self._all_tokens(state) / len(texts)
            wanted = min(len(text), 1 + int(tokens / text.widths.mean()))
            first = sum(each.sentences[number] for each in state.rounds)
            deadline, done, failed = time.perf_counter() + seconds, 0, 0
            for done, row in enumerate(self._pairs(part, text, new.key, first, wanted), 1):
                counts[row.problem] += 1
                failed += bool(row.problem)
                if done % CHUNK_SENTENCES == 0:
                    self._on_event(StageEvent("Translating the text", done, wanted, "sentences"))
                    if time.perf_counter() > deadline or failed > done / 2:
                        break
            new.sentences.append(done)
        new.kept, new.dropped = counts.pop(None, 0), {str(k): n for k, n in counts.items()}
        new.seconds = time.perf_counter() - began
        return new

    def _synthetic(self, state: State) -> list[Subset]:
        """The last round's pairs, from the cache."""
        subsets, cache = [], self._run.cache
        if state.rounds and not self._run.rounds.is_dir():
            log.warning(f"{self._run.rounds} is gone, so the model translates its text again.")
            self._run.rounds.mkdir(parents=True)
        for number, (part, text) in enumerate(self._data.texts if state.rounds else []):
            *earlier, count = (each.sentences[number] for each in state.rounds)
            rows = self._pairs(part, text, state.rounds[-1].key, sum(earlier), count)
            kept = (Pair(clean_source(x.source), x.target) for x in rows if not x.problem)
            if pairs := spool(kept, self._data.tokenizer, cache, weight_of(part.corpus)):
                subsets.append(Subset(part.languages, pairs, is_synthetic=True))
        return subsets

    def _pairs(
        self, part: CorpusPart, text: EncodedPairs, key: str, first: int, count: int
    ) -> Iterator[Row]:
        """Translate `count` sentences. Each round takes the next ones of one random order."""
        order = np.random.default_rng(self._config.seed).permutation(len(text))
        order = order.take(range(first, first + count), mode="wrap")
        chunks = np.split(order, range(CHUNK_SENTENCES, count, CHUNK_SENTENCES))
        sentences = (x for each in chunks for x in text.select(each).decode(self._data.tokenizer))
        model = self._run.checkpoints.folders()[-1]
        teacher = ModelTeacher(model, part.teacher_languages, self._config, key)
        return synthesize((Row(*x, "", 0) for x in sentences), teacher, self._run.rounds)
