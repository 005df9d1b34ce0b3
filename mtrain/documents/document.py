"""A document gives its texts as units, and takes their translations back.

To add a format, write a class that fits `Document`, and open it in `open_document`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from mtrain.events import ProgressListener
from mtrain.files import format_suffix
from mtrain.storage.cards import ModelCard
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import Translation, warn_about
from mtrain.translation.segments import Unit

FORMATS = {".po": "gettext", ".pot": "gettext"}


class Document(Protocol):
    def units(self) -> list[Unit]:
        """The texts to translate. Each says which markup its format has."""

    def render(self, translations: Sequence[Translation]) -> bytes:
        """The whole file, given one translation for each unit."""

    def summary(self) -> str:
        """One line that tells the user what `render` changes."""


def format_of(path: Path) -> str | None:
    """The format that a file's ending stands for, or None for plain lines."""
    return FORMATS.get(format_suffix(path))


def open_document(path: Path, card: ModelCard) -> Document:
    """Read a document, and check that it suits a model's languages."""
    from mtrain.documents.po import Catalogue  # late, so that plain lines don't wait for Babel

    return Catalogue(path, card)


def translate_document(
    document: Document, pipeline: Pipeline, options: PipelineOptions, on_event: ProgressListener
) -> bytes:
    options = options.model_copy(update={"keep_placeholders": True, "split_sentences": True})
    units = document.units()
    translations = pipeline.translate_with_progress(units, options, "Translating", on_event)
    warn_about(translations, units)
    return document.render(translations)
