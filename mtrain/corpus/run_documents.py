"""Pairs all documents of a run's split at once, so they learn from each other and its corpora."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mtrain.config.corpora import Corpus, FilePair, TextCorpus
from mtrain.config.schema import DataConfig
from mtrain.corpus.folders import text_files
from mtrain.corpus.prose_pairs import Aligner
from mtrain.corpus.reading import checked_rows, corpora_in
from mtrain.corpus.translated import PairedFiles, are_documents, pair_documents
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.languages import LanguagePair


class RunDocuments:
    def __init__(
        self,
        data: DataConfig,
        without: Callable[[Corpus, str], Container[Path]],
        align: Aligner,
        on_event: ProgressListener,
    ) -> None:
        """`without` gives the files that a folder of a split leaves out."""
        self._data, self._without, self._align, self._on_event = data, without, align, on_event
        self._paired: dict[tuple[str, LanguagePair], dict[FilePair, PairedFiles]] = {}

    def pair(
        self, split: str, languages: LanguagePair, documents: Sequence[FilePair]
    ) -> list[PairedFiles]:
        with ticking("Aligning", self._on_event):
            paired = self._all(split, languages)
        return [paired[each] for each in documents]

    def _all(self, split: str, languages: LanguagePair) -> dict[FilePair, PairedFiles]:
        if (split, languages) not in self._paired:
            corpora = self._corpora(split, languages)
            documents = list(dict.fromkeys(x for x in corpora if are_documents(x, languages)))
            known = self._known(split, languages)
            found = pair_documents(documents, languages, known, align=self._align)
            self._paired[split, languages] = dict(zip(documents, found, strict=True))
        return self._paired[split, languages]

    def _corpora(self, split: str, languages: LanguagePair) -> Iterator[Corpus]:
        for corpus in getattr(self._data, split):
            if not isinstance(corpus, TextCorpus) and self._data.languages_of(corpus) == languages:
                with suppress(InputError):  # it comes when the corpus itself is read
                    yield from corpora_in(corpus, languages, self._without(corpus, split))

    def _known(self, split: str, languages: LanguagePair) -> Iterator[tuple[str, str]]:
        """Only training pairs teach words."""
        if split != "train":
            pairs = (x for each in self._all("train", languages).values() for x in each.own_pairs)
            yield from ((x.source, x.target) for x in pairs if not x.problem)
        yield from self._plain_pairs(languages)
        yield from ((b, a) for a, b in self._plain_pairs(languages.reversed))

    def _plain_pairs(self, languages: LanguagePair) -> Iterator[tuple[str, str]]:
        for corpus in self._corpora("train", languages):
            has_pipe = any(map(Path.is_fifo, text_files(corpus, languages)))  # it is read only once
            if not (has_pipe or are_documents(corpus, languages)):
                with suppress(InputError):
                    rows = checked_rows(corpus, "train", languages)
                    yield from ((row.source, row.target) for row in rows if row.is_usable)
