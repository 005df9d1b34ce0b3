"""Putting what people wrote into the new version of an archive, such as a Word file.

Its XML refers to links, styles and notes by numbers that each archive has for itself. So a person's
words are kept, and get the source's markup.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from mtrain.documents.job import Job
from mtrain.documents.retagging import retagged
from mtrain.updating.changes import LEFT_OUT, Decision
from mtrain.updating.slots import Slot

Answers = dict[str, deque[str | None]]  # for each place of a text; None if it is to be translated


@dataclass
class AnsweredJob(Job):
    answers: Answers = field(kw_only=True)

    def text(self, source: str, *arguments: Any, **options: Any) -> str:
        waiting = self.answers.get(source)
        answer = waiting.popleft() if waiting else None
        return super().text(source, *arguments, **options) if answer is None else answer


def answers_of(slots: Sequence[Slot], decisions: Sequence[Decision]) -> Answers:
    answers: Answers = defaultdict(deque)
    for slot, decision in zip(slots, decisions, strict=True):
        answer = _with_tags_of(slot, decision.kept) if decision.kept else None
        answers[slot.questions[0].text].append("" if decision == LEFT_OUT else answer)
    return answers


def backup_path(output: Path) -> Path:
    """A name that is not taken."""
    paths = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
    return next(path for path in paths if not path.exists())


def _with_tags_of(source: Slot, translation: Slot) -> str:
    """A tag that the translation lacks goes to its end."""
    ours, theirs = source.questions[0].fragments, translation.questions[0].fragments
    _, text = retagged(ours, theirs)
    return text + "".join(each.text for each in ours if each.markup and each.text not in text)
