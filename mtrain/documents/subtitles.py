"""Subtitles in SRT and WebVTT. The lines of a cue are translated together and wrapped again."""

import html
import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from mtrain.documents.html_tokens import unescape
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, spell, translate_inline
from mtrain.documents.job import Block, Job, lines_of, newline_of
from mtrain.text.words import is_unspaced

_TIME = r"(?:\d+:)?\d\d?:\d\d?(?:[,.:]\d+)?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
# <i>, <v Ann>, <00:01.000>, {\an8}
_TAG = re.compile(rf"(</?[A-Za-z][^<>]*>|<{_TIME}>|\{{\\[^{{}}]*\}})")
_DASH = re.compile(rf"(?:{_TAG.pattern})*[-–—] ?")  # which starts another speaker's line
_SPEAKER = re.compile(r"<v[ .]|[A-Z][A-Z\d ]+: ")
_SOUND = re.compile(r"\[.*\]|\(.*\)")  # [door slams]
_NO_CUE = ("WEBVTT", "NOTE", "STYLE", "REGION")


def rewrite_srt(content: bytes, job: Job) -> bytes:
    return _rewrite(content, job, is_vtt=False)


def rewrite_vtt(content: bytes, job: Job) -> bytes:
    return _rewrite(content, job, is_vtt=True)


def _rewrite(content: bytes, job: Job, is_vtt: bool) -> bytes:
    bom, text = job.decode(content)
    if is_vtt and not text.lstrip().startswith("WEBVTT"):
        raise job.malformed(1, "a WebVTT file must start with WEBVTT")
    job.check_lines(text)
    parts, number, newline = [bom], 1, newline_of(text)
    for lines in _blocks(text, is_vtt):
        job.checkpoint()
        block = "".join(lines)
        timings = [index for index, line in enumerate(lines) if _TIMING.match(line)]
        if timings in ([0], [1]):
            start, timing = timings[0] + 1, lines[timings[0]]
            job.check_length(cue := "".join(lines[start:]), number + start)
            new = _translate_cue(lines[start:], number + start, timing, is_vtt, job)
            old = cue.rstrip()
            written = job.slot(old, newline.join(new) if new else old)
            block = "".join([*lines[:start], written, cue[len(old) :]])
        elif timings:
            raise job.malformed(number + timings[-1], "an empty line must stand before this cue")
        elif is_vtt and block.startswith(_NO_CUE):
            if block.startswith("WEBVTT"):
                block = re.sub(r"(?m)(?<=^Language: )\S+", job.languages.target, block)
        elif not block.isspace():
            reason = "expected a cue, with times like 00:00:01,000 --> 00:00:03,500"
            raise job.malformed(number + (lines[0].strip().isdigit() and len(lines) > 1), reason)
        parts.append(block)
        number += len(lines)
    return "".join(parts).encode()


def _blocks(text: str, is_vtt: bool) -> Iterator[list[str]]:
    """The lines of each cue or note, and the blank lines between them.

    In WebVTT, a line of spaces ends no cue, unless another cue or a note comes next.
    """
    block, gap = list[str](), list[str]()
    for is_blank, group in groupby(lines_of(text), str.isspace):
        lines = list(group)
        if is_blank:
            gap = lines
            continue
        is_new = lines[0].startswith(_NO_CUE) or any(map(_TIMING.match, lines[:2]))
        if is_vtt and not is_new and all(each.strip("\r\n") for each in gap):
            block += gap + lines
        else:
            yield from filter(None, [block, gap])
            block = lines
        gap = []
    yield from filter(None, [block, gap])


def _times(timing: str) -> tuple[float, float]:
    def seconds(time: str) -> float:
        parts = time.replace(",", ".").split(":")
        if len(parts) == 4:  # some programs put a colon before the milliseconds
            parts[2:] = [".".join(parts[2:])]
        return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))

    start, end = _TIMING.findall(timing)[0]
    return seconds(start), seconds(end)


def _translate_cue(
    lines: list[str], number: int, timing: str, is_vtt: bool, job: Job
) -> list[str] | None:
    """The new lines, or None if nothing changes."""
    turns: list[list[str]] = []
    for previous, line in pairwise(["", *map(str.strip, lines)]):
        is_new_speaker = _DASH.match(line) or _SPEAKER.match(line)
        if is_new_speaker or any(not x or _SOUND.fullmatch(x) for x in (previous, line)):
            turns.append([])
        turns[-1].append(line)

    def escape(text: str) -> str:
        """SRT has no escapes. An arrow in the text would look like the times of a new cue."""
        return html.escape(text, quote=False) if is_vtt else text.replace("-->", "→")

    first, new = len(job.results), list[str]()
    for turn in turns:
        dash = found[0] if (found := _DASH.match(turn[0])) else ""
        texts = [" ".join(turn).removeprefix(dash)]
        if job.collect:  # it needs the times, and the line of each word
            job.block = Block("sound" if _SOUND.fullmatch(turn[0]) else "speech", _times(timing))
            texts = [turn[0].removeprefix(dash), *(f" {line}" for line in turn[1:])]
        by_line = (_pieces(text, line, is_vtt, job) for line, text in enumerate(texts, number))
        pieces = translate_inline(chain.from_iterable(by_line), job.text)
        spelt = dash + spell(_wrapped(pieces, len(turn)), escape)
        new += (spelt or " ").split("\n")  # an empty line would end the cue
        number += len(turn)
    return new if job.has_changed_since(first) else None


def _pieces(text: str, line: int, is_vtt: bool, job: Job) -> Iterator[Piece]:
    for index, part in enumerate(_TAG.split(text)):
        if index % 2 == 0:
            yield InlineText(unescape(part, line, job) if is_vtt else part, part, line)
        elif tag := re.match(r"<(/)?([a-z]+)", part.lower()):
            yield Code(CodeKind.CLOSE if tag[1] else CodeKind.OPEN, part, name=tag[2])
        else:
            yield Code(CodeKind.MARK, part)


def _wrapped(pieces: list[Piece], count: int) -> Iterator[Piece]:
    """The same pieces in at most `count` lines of about equal length."""
    plain = "".join(each.text for each in pieces if isinstance(each, InlineText))
    places = [
        place
        for place in range(1, len(plain.rstrip()))
        if (plain[place] == " " and plain[place - 1] != " ")
        or (is_unspaced(plain[place]) and plain[place].isalpha() and plain[place - 1] != " ")
    ]
    goals = (len(plain) * n / count for n in range(1, min(count, 8)) if places)
    breaks, start = {min(places, key=lambda x: abs(x - goal)) for goal in goals}, 0
    for piece in pieces:
        if isinstance(piece, InlineText):
            letters = enumerate(re.sub(r"[\r\n]", " ", piece.text), start)
            start += len(piece.text)
            yield InlineText(
                "".join("\n" + x.strip() if place in breaks else x for place, x in letters)
            )
        else:
            yield piece
