"""Outside metrics: a user's command that reads files of lines and prints a score for each segment.

No shell runs the command, and it gets only copies of the texts, under names that are chosen here.
So no text and no file name can become a part of it.
"""

import hashlib
import logging
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mtrain.errors import InputError, RunError
from mtrain.files import write_lines
from mtrain.filesystem import temporary_folder
from mtrain.metrics.scores import Texts, references_by_segment

log = logging.getLogger(__name__)

FILES = ("source", "hypothesis", "reference")
LARGEST_SCORE = 1e100  # so that sums stay finite
SHOWN_LINES, SHOWN_CHARACTERS = 15, 300  # of a scorer's message, and of each line

_FILE_OF = {name: name for name in FILES}
_FILE_OF |= {"src": "source", "ref": "reference"}
_FILE_OF |= dict.fromkeys(["hyp", "mt", "translation"], "hypothesis")
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(_FILE_OF)})\}}")  # ${ref} is a shell's variable
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*" """, re.VERBOSE | re.DOTALL)
_COMET_SEGMENT = re.compile(r"\tSegment \d+\tscore: (.*)")


@dataclass(frozen=True)
class OutsideScorer:
    name: str
    words: tuple[str, ...]  # the program and its arguments, with placeholders for the files

    @classmethod
    def parse(cls, name: str, command: str) -> Self:
        """Split the command as a shell would, and make sure that its program exists."""
        place = f"--scorer {name}"
        splitter = shlex.shlex(command, posix=True)
        splitter.whitespace_split, splitter.commenters = True, ""
        splitter.escape = "" if os.name == "nt" else "\\"  # on Windows it divides a path
        try:
            words = tuple(map(os.path.expanduser, splitter))
        except ValueError as error:
            raise InputError(f"{str(error).lower()} in the command.", place=place) from None
        if sign := re.search("[|&;<>]", _QUOTED.sub("", command)):
            remedy = "Put the command in a script, or write `sh -c 'COMMAND'`."
            raise InputError(f"no shell runs the command, so {sign[0]} can't work.", remedy, place)
        if not shutil.which(words[0]):
            remedy = "Give its whole path. A script needs its interpreter, as in `python score.py`."
            raise InputError(f"there is no program {words[0]} that can be run.", remedy, place)
        return cls(name, words)

    @property
    def named_files(self) -> set[str]:
        """Those of FILES for which the command has a placeholder."""
        return {_FILE_OF[name] for word in self.words for name in _PLACEHOLDER.findall(word)}

    def signature(self, **resampling: int) -> str:
        """It has only a hash of the command, which may hold a key, and reports get published."""
        program = re.sub(r"[^\w.-]", "_", Path(self.words[0]).name)
        digest = hashlib.sha256(ascii(self.words).encode()).hexdigest()[:8]
        fields = {"program": program, "command": digest, **resampling}
        return "|".join(f"{key}:{value}" for key, value in fields.items())

    def check_files(self, has_source: bool, has_reference: bool) -> None:
        for file, is_there in [("source", has_source), ("reference", has_reference)]:
            if file in self.named_files and not is_there:
                problem = f"--scorer {self.name} reads {{{file}}}, and the test set has no {file}."
                raise InputError(problem, f"Give --{file}, or take it out of the command.")
        if not (has_source or self.named_files):
            log.warning(f"There is no --source, so the first file of {self.name} has blank lines.")

    def score(
        self, lines: Sequence[str], sources: Sequence[str] | None, references: Texts
    ) -> list[float]:
        """Run the command on one system's translations. It gets each segment's first reference."""
        texts = {"source": sources or [""] * len(lines), "hypothesis": lines}
        if references:
            texts["reference"] = [first for first, *_ in references_by_segment(references)]
        with temporary_folder() as folder:
            paths = {file: folder / f"{file}.txt" for file in texts}
            for file, path in paths.items():  # many programs also end a line at CR or U+2028
                write_lines(path, (" ".join(line.splitlines()) for line in texts[file]))
            try:
                with paths["hypothesis"].open("rb") as stdin:
                    run = subprocess.run(self._command(paths), stdin=stdin, capture_output=True)
            except OSError as error:
                raise RunError(f"The scorer {self.name} did not start: {error.strerror}.") from None
        printed, message = (x.decode("utf-8-sig", "replace") for x in (run.stdout, run.stderr))
        scores = read_scores(printed)
        if problem := _problem(run.returncode, scores, len(lines)):
            quoted = _ending("Its output", printed * (not run.returncode or not message.strip()))
            raise RunError(
                f"The scorer {self.name} {problem}{quoted}{_ending('Its message', message)}"
            )
        return scores

    def _command(self, paths: Mapping[str, Path]) -> list[str]:
        if not self.named_files:
            return [*self.words, *map(str, paths.values())]
        return [_PLACEHOLDER.sub(lambda x: str(paths[_FILE_OF[x[1]]]), word) for word in self.words]


def read_scores(printed: str) -> list[float]:
    """Those of comet-score's lines for segments, or else each line that is only a number."""
    scores = []
    for text in _COMET_SEGMENT.findall(printed) or printed.splitlines():
        try:
            scores.append(float(text))
        except ValueError:
            continue  # libraries print their logs among the scores
    return scores


def _problem(exit_code: int, scores: Sequence[float], segments: int) -> str | None:
    if exit_code < 0:
        return f"was killed by signal {-exit_code}."
    if exit_code:
        return f"failed with exit code {exit_code}."
    if len(scores) != segments:
        return (
            f"printed {len(scores):,} score{'s' * (len(scores) != 1)}, and should print "
            f"{segments:,}: for each segment, a line with only a number, such as 0.75."
        )
    for number, score in enumerate(scores, 1):
        if not abs(score) < LARGEST_SCORE:  # this is also true of NaN
            return f"printed {score} for segment {number}, which is no usable score."
    return None


def _ending(title: str, text: str) -> str:
    lines = list(filter(str.strip, text.splitlines()))[-SHOWN_LINES:]
    quoted = "".join(f"\n  {line.expandtabs()[:SHOWN_CHARACTERS]}" for line in lines)
    return quoted and f"\n{title} ends with:{quoted}"
