"""What a format needs to translate one file.

A format is one function, `rewrite(content, job)`, which asks the job for the translation of each
text and returns the new file. It is called twice. The first time, the job only notes the texts, so
that the model can translate them in batches. The second time, it has the answers.

A format that is text passes each translation through `job.slot` as the last step before it is
written. That shows an update where the texts are, so it can keep a person's bytes.

A format calls `job.checkpoint()` in each loop that can run long, and lets pass whatever that
raises. So a server can stop the work for a caller who has gone.
"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mtrain.copying.placeholders import IN_PROSE
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.inline import TaggedText
from mtrain.documents.limits import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_LINES,
    MAX_TEXT_CHARACTERS,
    MAX_TEXTS,
)
from mtrain.documents.review import TextResult, TextTranslation
from mtrain.errors import InputError
from mtrain.files import decoded
from mtrain.formats.registry import BY_OPTION, function
from mtrain.languages import LanguagePair, standard_tag
from mtrain.memory.markup import without_added_pairs
from mtrain.memory.matches import key_of
from mtrain.memory.store import TranslationMemory, find_reusable
from mtrain.text.words import has_letters

Watch = Callable[[int], object]  # gets the number of missing texts at each checkpoint; may raise


class Key(NamedTuple):
    """A text to translate. Wherever it stands, it gets the same translation."""

    text: str
    markup: re.Pattern[str]  # what its format treats as a placeholder
    context: str  # its msgctxt or key, if a memory has a translation for that


class Block(NamedTuple):
    """What a format knows of the paragraph, cell or cue that it is reading."""

    kind: str = ""  # named as in HTML: p, h2, li, td
    times: tuple[float, float] | None = None  # of a cue, in seconds


class Document(NamedTuple):
    """A file after translating."""

    content: bytes
    results: list[TextResult]
    remark: str
    left: Sequence[int] = ()


@dataclass
class Job:
    name: str  # of the file, for messages
    languages: LanguagePair
    memories: Sequence[TranslationMemory]
    known: Mapping[Key, TextTranslation]
    watch: Watch | None = field(default=None, kw_only=True)
    # Gets each whole text with its line and its key, and then nothing is translated.
    collect: Callable[[str, int, str], object] | None = field(default=None, kw_only=True)
    # Whether an update reads a file that is in the target language already, wholly or in part
    reads_output: bool = field(default=False, kw_only=True)
    # Keys whose translation an update in place replaces, as it is the model's, of another source
    stale: Container[str] = field(default=(), kw_only=True)
    block: Block = field(default=Block(), init=False)  # set by the format
    unit_id: str = field(default="", init=False)  # set by the format, for texts without a key
    missing: dict[Key, int] = field(default_factory=dict)  # with the first line of each
    results: list[TextResult] = field(default_factory=list)
    filled: int = 0  # entries of a catalogue that got a translation
    remark: str = ""  # what the format tells the user at the end
    left: set[int] = field(default_factory=set)  # lines with what may be text, but is kept as code
    accelerators: Accelerators = field(default_factory=Accelerators)  # set by the format
    encoding: str = field(default="UTF-8", init=False)  # in which the format writes
    _characters: int = field(default=0, init=False)
    _texts: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        """A model may call German `deu_Latn`, which no program that reads the file would know."""
        self.languages = LanguagePair(*map(standard_tag, self.languages))

    def run(self, content: bytes, format: str) -> Document:
        """One pass. A text that is not `known` stays as it is, and is noted as `missing`."""
        rewritten = function(BY_OPTION[format].rewriter)(content, self)
        return Document(rewritten, self.results, self.remark, sorted(self.left))

    def checkpoint(self) -> None:
        if self.watch:
            self.watch(len(self.missing))

    def text(
        self,
        source: str,
        line: int,
        markup: re.Pattern[str] = IN_PROSE,
        context: str = "",
        is_message: bool = False,
    ) -> str:
        """The translation, with the white space that the source has at its ends."""
        self.checkpoint()
        self.check_length(source, line)
        if self.collect:
            self.count(line, len(source), texts=has_letters(source))
            self.collect(source, line, context)
            return source
        if not has_letters(core := source.strip()):
            return source
        self.count(line, len(core), texts=1)
        is_approved = self.has_approved(core, context)
        key = Key(core, markup, context if is_approved else "")
        if (translation := self.known.get(key)) is None:
            self.missing.setdefault(key, line)
            return source
        text = translation.text
        if translation.is_held_back:
            text = core
        elif is_approved and is_message and (reused := _reused_whole(translation)):
            text = reused.strip()  # with its own line breaks
        elif not text.strip() or key_of(text) == key_of(core):
            text = core
        elif translation.origin == "memory" and isinstance(source, TaggedText) and not is_message:
            text = without_added_pairs(text, core)  # a reader would see their signs
        name, is_held_back = context or self.unit_id, translation.is_held_back
        self.results.append(
            TextResult(self.name, line, core, text, [translation], name, is_held_back)
        )
        before, _, after = source.partition(core)
        return before + text + after

    def slot(self, old: str, new: str, *, key: str = "", source: str = "", target: str = "") -> str:
        """What to write in place of `old`, which spells all texts asked for since the last slot.

        A file with both languages has a slot for each whole entry, even for one that is translated
        already, and names its `key` and its `source`. If it has more languages, `target` is the
        part that belongs to the target language.
        """
        return new

    def note_key(self, path: str) -> None:
        """If keys nest, each is noted, even that of a group. So an update writes none twice."""

    def count(self, line: int, characters: int, texts: int = 0) -> None:
        """Add to the text that the file holds, and refuse too much."""
        self._characters, self._texts = self._characters + characters, self._texts + texts
        if self._texts > MAX_TEXTS:
            raise self.too_large(line, MAX_TEXTS, "texts in one file")
        if self._characters > MAX_CHARACTERS:
            raise self.too_large(line, MAX_CHARACTERS, "characters of text in one file")

    def check_length(self, text: str, line: int) -> None:
        """For a format to call before it takes a text apart."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise self.too_large(line, MAX_TEXT_CHARACTERS, "characters in one text")

    def check_lines(self, text: str) -> None:
        """For a format to call before it cuts a file into lines."""
        breaks = text.count("\n") + text.count("\r") - text.count("\r\n")
        if breaks + (not text.endswith(("\r", "\n"))) > MAX_LINES:
            raise self.too_large(MAX_LINES + 1, MAX_LINES, "lines in one file")

    def has_approved(self, source: str, context: str) -> bool:
        return bool(self.memories and find_reusable(self.memories, source, context))

    def join_results(self, first: int, source: str, text: str) -> None:
        """Make one result of those from number `first` on, which were parts of one source."""
        if parts := self.results[first:]:
            translations = [each for part in parts for each in part.translations]
            self.results[first:] = [
                parts[0]._replace(source=source, text=text, translations=translations)
            ]

    def hold_back_together(self, first: int) -> bool:
        """If any result from number `first` on is held back, all are. Return whether they are."""
        if is_any := any(each.is_held_back for each in self.results[first:]):
            self.results[first:] = [
                each._replace(text=each.source, is_held_back=True) for each in self.results[first:]
            ]
        return is_any

    def has_changed_since(self, first: int) -> bool:
        return any(each.source != each.text for each in self.results[first:])

    def decode(
        self, content: bytes, encoding: str = "UTF-8", *, allow_nul: bool = False
    ) -> tuple[str, str]:
        """The file's byte order mark, if it has one, and its text."""
        text = "".join(decoded([content], self.name, encoding, allow_nul=allow_nul))
        self.encoding = encoding
        return "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")

    def malformed(self, line: int, reason: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {reason}.")

    def too_large(self, line: int, limit: int, what: str) -> InputError:
        return self.malformed(line, f"more than {limit:,} {what}, which is the limit. Split it")

    def too_deep(self, line: int, limit: int = MAX_DEPTH) -> InputError:
        return self.malformed(line, f"nested more than {limit} levels deep, which is the limit")


class Original(NamedTuple):
    """A file before translating."""

    content: bytes
    name: str
    format: str
    job: Callable[..., Job] = Job  # that of an update leaves some texts as they are


def texts_in(
    content: bytes,
    name: str,
    format: str,
    languages: LanguagePair,
    watch: Watch | None = None,
) -> list[Key]:
    """What would be translated in a file, in order and each text once. It needs no model."""
    job = Job(name, languages, (), {}, watch=watch)
    job.run(content, format)
    return list(job.missing)


def _reused_whole(translation: TextTranslation) -> str | None:
    return translation.matches[0].reusable if len(translation.matches) == 1 else None


def newline_of(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def lines_of(text: str) -> list[str]:
    """With their endings. Unlike `splitlines`, it does not cut at a form feed or U+2028."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
