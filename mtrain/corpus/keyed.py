"""Pairs the messages of two files, such as en.json and de.json, by their keys."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mtrain.corpus.text_pairs import MALFORMED, OBSOLETE, UNALIGNED, TextPair
from mtrain.documents.icu import InvalidMessage, has_branches, sentences_in
from mtrain.documents.passages import Passage
from mtrain.languages import ANY_LANGUAGE

_ITEM = re.compile(r"\[(\d{1,9})\]")
# Android's files[few], i18next's files_few, and Rails's files.few
_PLURAL_FORM = re.compile(r"(?<=[\[_.])(?:zero|one|two|few|many)(?=\]?$)")
_COUNT = re.compile(r"%\((\w+)\)d")  # as `sentences_in` shows it

Messages = dict[str, list[Passage]]  # a message has several passages if it has a <br/>


def pair_by_key(
    source: Sequence[Passage], target: Sequence[Passage], target_language: str
) -> Iterator[TextPair]:
    sources, targets = _by_key(source), _by_key(target)
    lengths = _list_lengths(targets)
    # In lists of different lengths, an item's number does not show which item it translates.
    uneven = {key for key, size in _list_lengths(sources).items() if lengths.get(key, size) != size}
    for key in sources | targets:
        general = _PLURAL_FORM.sub("other", key)  # each language has its own plural forms
        ours, theirs = sources.get(key) or sources.get(general, []), targets.get(key, [])
        if not theirs and general != key and general in targets:
            continue
        is_in_uneven = any(key[: item.start()] in uneven for item in _ITEM.finditer(key))
        if len(ours) == len(theirs) and not is_in_uneven:
            for one, other in zip(ours, theirs, strict=True):
                pair = TextPair.of(one.fragments, other.fragments, key=key)
                yield from _with_branches(pair, target_language)
        else:
            problem = UNALIGNED if is_in_uneven or (ours and theirs) else None
            yield from (TextPair.of(x.fragments, [], 0, problem, key) for x in ours)
            yield from (TextPair.of([], x.fragments, 0, problem or OBSOLETE, key) for x in theirs)


def _by_key(passages: Sequence[Passage]) -> Messages:
    """Of a key that is written twice the last counts, as it does for a program."""
    messages: Messages = {}
    for passage in passages:
        earlier = messages.setdefault(passage.key, [])
        if not passage.is_inline:
            earlier.clear()
        earlier.append(passage)
    return messages


def _list_lengths(messages: Messages) -> dict[str, int]:
    lengths = defaultdict[str, int](int)
    for key in messages:
        for item in _ITEM.finditer(key):
            name = key[: item.start()]
            lengths[name] = max(lengths[name], int(item[1]) + 1)
    return lengths


def _with_branches(pair: TextPair, language: str) -> list[TextPair]:
    """The model meets each branch of an ICU message as a sentence, and so it learns them."""
    if pair.problem or not (has_branches(pair.source) or has_branches(pair.target)):
        return [pair]
    try:
        ours, theirs = sentences_in(pair.source, language), sentences_in(pair.target, ANY_LANGUAGE)
    except InvalidMessage:
        return [pair._replace(problem=MALFORMED)]
    texts = [(ours[x], theirs[x]) for x in ours if x in theirs] or [(_usual(ours), _usual(theirs))]
    branches = [
        pair._replace(source=source, target=target)
        for source, target in dict.fromkeys((a.strip(), b.strip()) for a, b in texts)
        if source and target and source != target
    ]
    return [*(branches or [pair._replace(problem=UNALIGNED)]), pair._replace(is_extra=True)]


def _usual(sentences: dict[frozenset[str], str]) -> str:
    """The branch `other`, as a language without plurals writes it: with {n} for its count."""
    usual = (text for path, text in sentences.items() if all(x.endswith(" other") for x in path))
    return _COUNT.sub(r"{\1}", next(usual, ""))
