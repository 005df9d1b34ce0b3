"""Translating the texts, the HTML or the file of one request, with the worker's help."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple
from zipfile import ZipFile

from mtrain.documents.job import Document, Original, Watch, texts_in
from mtrain.documents.review import TextResult, TextTranslation
from mtrain.errors import InputError
from mtrain.formats.registry import BY_ENDING, BY_OPTION, DOCUMENT_ENDINGS, XML
from mtrain.formats.rows import has_layout
from mtrain.formats.structures import by_name_and_start
from mtrain.languages import LanguagePair
from mtrain.memory.store import find_reusable
from mtrain.server.background import LARGE_BYTES, Background, Checkpoint
from mtrain.server.detection import MAX_CHARACTERS
from mtrain.server.portions import Portions
from mtrain.translation.segments import as_units
from mtrain.translation.translations import Translation
from mtrain.translation.whole_files import TwoPasses, for_documents

ENDINGS = [*DOCUMENT_ENDINGS, XML.endings]
OBJECTS_PER_TEXT = 12  # in its translation; counted ahead, so that a refusal comes early

_LINE_BREAK = re.compile(r"([\r\n]\s*)")  # with the next line's indent
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?\s*+|(?:\xff\xfe|\xfe\xff)[\s\0]*+")  # in UTF-8 or UTF-16


class Answer(NamedTuple):
    """For one text of a request."""

    text: str
    alternatives: Sequence["Answer"] = ()
    translations: Sequence[TextTranslation] = ()  # of its lines or paragraphs

    @property
    def whole(self) -> TextResult:
        return TextResult("", 0, "", self.text, list(self.translations))


async def translate_texts(portions: Portions, texts: list[str], alternatives: int) -> list[Answer]:
    """Each line is translated as `mtrain translate` does it, and the line breaks stay.

    A text that a memory has with its line breaks is not cut.
    """
    options, count = portions.options, 1 + alternatives
    if alternatives:
        beam = 1 if options.sample else max(options.beam, count)
        update = {"n_best": count, "beam": beam, "reviews_all": options.marks_unsure}
        options = options.model_copy(update=update)
    pieces = [_LINE_BREAK.split(text) for text in texts]
    approved = dict[int, str]()
    for n, text in enumerate(texts):
        match = len(pieces[n]) > 1 and find_reusable(options.memories, text)
        if match and match.reusable and has_layout(match.reusable):
            approved[n], pieces[n] = text.replace(text.strip(), match.reusable, 1), [text]
    units = as_units(line for each in pieces for line in each[::2])
    found = iter(await replace(portions, options=options).translate(units))
    answers = (_joined(list(islice(found, len(each[::2]))), each[1::2]) for each in pieces)
    return [each._replace(text=approved.get(n, each.text)) for n, each in enumerate(answers)]


def _joined(lines: list[Translation], breaks: list[str]) -> Answer:
    """Alternative n has alternative n of each line that has so many."""

    by_text = dict[str, Answer]()
    for rank in range(max(len(x.alternatives) for x in lines)):
        chosen = (each.alternatives[rank if rank < len(each.alternatives) else 0] for each in lines)
        text = "".join(x.translation + gap for x, gap in zip(chosen, [*breaks, ""], strict=True))
        reviewed = [x.others[rank - 1] if 0 < rank <= len(x.others) else x for x in lines]
        by_text.setdefault(text, Answer(text, (), reviewed))
    best, *others = by_text.values()
    return best._replace(alternatives=others)


async def translate_html(portions: Portions, texts: list[str]) -> list[Answer]:
    # The byte order mark wins over a page's own charset, which no longer holds.
    contents = [text.encode("UTF-8-sig") for text in texts]
    return [
        Answer(x.content.decode("UTF-8-sig"), (), [t for r in x.results for t in r.translations])
        for x in await translate_documents(portions, contents, "q", "html")
    ]


def format_of(name: PurePath, content: bytes) -> str:
    """As in `mtrain translate`, the ending decides, but the start of some files counts too."""
    if _BLANK.fullmatch(content):
        raise InputError(f"{name.name} is empty.")
    found = by_name_and_start(name, content) if name.suffix.lower() in BY_ENDING else None
    if not found:
        raise InputError(f"{name.name} is not a kind of file that mtrain translates.")
    if not found.option:
        raise InputError(f"{name.name} is {found.name}, which mtrain can't translate.")
    return found.option


async def translate_documents(
    portions: Portions, contents: list[bytes], name: str, format: str
) -> list[Document]:
    portions = replace(portions, options=for_documents(portions.options))
    passes = TwoPasses(portions.pipeline.engine.card.languages, portions.options.memories)

    def rewrite_all(checkpoint: Checkpoint) -> list[Document]:
        found = [passes.rewrite(Original(x, name, format), _watch(checkpoint)) for x in contents]
        return [] if passes.missing else list(filter(None, found))

    size = sum(_unpacked_size(each, format) for each in contents)
    while True:
        documents = await portions.background.run(rewrite_all, size)
        if not (units := passes.take_missing()):
            return documents
        passes.learn(units, await portions.translate(units))


async def text_in(
    background: Background, content: bytes, name: str, format: str, languages: LanguagePair
) -> str:
    """The start of what would be translated in a document, without its markup and code."""

    def read(checkpoint: Checkpoint) -> str:
        texts = texts_in(content, name, format, languages, _watch(checkpoint))
        return "\n".join(each.markup.sub(" ", each.text) for each in texts[:MAX_CHARACTERS])

    return await background.run(read, _unpacked_size(content, format))


def _watch(checkpoint: Checkpoint) -> Watch:
    return lambda missing: checkpoint(OBJECTS_PER_TEXT * missing)


def _unpacked_size(content: bytes, format: str) -> int:
    """A large file is not opened here, since even listing its parts could take long."""
    if BY_OPTION[format].is_binary and len(content) <= LARGE_BYTES:
        with suppress(Exception), ZipFile(BytesIO(content)) as archive:  # the format says why
            return sum(each.file_size for each in archive.infolist())
    return len(content)
