"""Bringing the cards and runs that earlier releases stored up to today's format.

Each step takes the JSON of one version and gives that of the next. This happens in memory, as a
model's folder may be read-only. No other code knows of earlier releases.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from mtrain.config.schema import CleanConfig
from mtrain.files import file_hash
from mtrain.languages import LanguagePair
from mtrain.storage.guessing import lexicon_from_words, profile_from_vocabulary
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer
from mtrain.text.words import has_letters

Fields = dict[str, Any]


class ChangedFile(Exception):
    """A file lacks the checksum that an earlier release kept for it. The argument is its path."""


def migrate_model_card(card: Fields, folder: Path) -> Fields:
    return _migrate(card, {1: partial(_model_from_1, folder=folder)})


def migrate_export_card(card: Fields, folder: Path) -> Fields:
    card = _migrate(card, {1: partial(_export_from_1, folder=folder)})
    return card | {"model": migrate_model_card(card["model"], folder)}


def migrate_run(run: Fields) -> Fields:
    return _with_new_cleaning_rules(_migrate(run, {1: _run_from_1, 2: _run_from_2}))


def migrate_state(state: Fields) -> Fields:
    """Up to version 2 of a run, a score was called a merit, and validation had other rules.

    The first states have no patience.
    """
    best = state["best"]
    if best and "merit" in best:
        best = _renamed(best, "merit", "score") | {"is_outdated": True}
    patience = _renamed(state.get("patience", {}), "best_merit", "best_score")
    return state | {"best": best, "patience": patience}


def _migrate(stored: Fields, steps: dict[int, Callable[[Fields], Fields]]) -> Fields:
    while (version := stored["format_version"]) in steps:
        stored = steps[version](stored) | {"format_version": version + 1}
    return stored


def _model_from_1(card: Fields, folder: Path) -> Fields:
    if not card.get("has_checksum"):
        _check_checkpoint(folder)
    tokenizer = None if card.get("origin") else _tokenizer(folder, card["tokenizer_sha256"])
    if card.get("letterless_sources") is None:
        card = card | {"letterless_sources": bool(tokenizer and _has_few_words(tokenizer))}
    others = [_direction_from_1(each, tokenizer) for each in card.get("other_directions", ())]
    card = _direction_from_1(card, tokenizer) | {"other_directions": others}
    return card | _pretrained_from_1(card["origin"]) if card.get("origin") else card


def _direction_from_1(old: Fields, tokenizer: Tokenizer | None) -> Fields:
    """It listed the lexicon's words, had no profile, and always a memory if it read matches."""
    new, languages = dict(old), LanguagePair(old["source_lang"], old["target_lang"])
    new["copying"] = "tokens" if new.pop("reserved_tokens", False) else "insertion"
    new["reads_matches"] = bool(old.get("memory_sha256"))
    copies_codes = True
    if (lexicon := old.get("lexicon")) is not None:
        copied = tuple(lexicon.get("copied", ["foreign"]))
        new["lexicon"] = lexicon_from_words(lexicon["words"], copied, languages)
        copies_codes = "code" in lexicon.get("copied", ["code"])
    if tokenizer:
        new["measured"] = profile_from_vocabulary(tokenizer.vocabulary(), copies_codes, languages)
    return new


def _pretrained_from_1(old: Fields) -> Fields:
    """The origin held the prompts, and said by being there how the model copies."""
    origin = dict(old)
    rows, family = origin.pop("directions"), origin["family"]
    style = {"t5": "task", "m2m100": "both_tags", "nllb": "both_tags"}.get(family, "target_tag")
    if family == "marian" and not any(row.get("prompt") for row in rows):
        style = "none"
    table = {"rows": rows, "style": style, "source_group": origin.pop("source_group", None)}
    return {"origin": origin, "prompt_table": table, "copying": "as_written"}


def _tokenizer(folder: Path, sha256: str) -> Tokenizer | None:
    path = folder / "tokenizer.model"
    if not path.is_file() or file_hash(path) != sha256:
        return None  # loading the tokenizer will report it
    return SentencePieceTokenizer(path.read_bytes())


def _has_few_words(tokenizer: Tokenizer) -> bool:
    """The first cards don't say whether the sources had letters, but the subwords tell."""
    subwords = [each.decode() for each in tokenizer.token_bytes if len(each) > 1]
    return sum(map(has_letters, subwords)) < 2 / 3 * len(subwords)


def _check_checkpoint(folder: Path) -> None:
    """At first only a checkpoint had a checksum for its weights, in a file beside them."""
    weights, listing = folder / "model.safetensors", folder / "checksums.json"
    if not all(map(Path.is_file, [weights, listing, folder / "state.json"])):
        return
    with suppress(ValueError, TypeError, KeyError):  # the listing itself may be damaged
        if json.loads(listing.read_bytes())[weights.name] == file_hash(weights):
            return
    raise ChangedFile(weights)


def _export_from_1(old: Fields, folder: Path) -> Fields:
    """It had each file's SHA-256, and at first no XXH3. A file that has changed gets none."""
    new = dict(old)
    sha256 = new.pop("sha256")
    if not new.get("xxh3"):
        new["xxh3"] = {}
        for name in ("model.bin", "config.json", "shared_vocabulary.json"):
            content = (folder / name).read_bytes() if (folder / name).is_file() else b""
            if hashlib.sha256(content).hexdigest() == sha256.get(name):
                new["xxh3"][name] = xxh3_128_hexdigest(content)
    return new


def _run_from_1(run: Fields) -> Fields:
    return run | {"has_checkpoints": False}


def _run_from_2(run: Fields) -> Fields:
    """Version 2 named the rules by which it read its corpus. Its first runs had no augmentation.

    Their configs don't have that key, so they must not get its default.
    """
    run = {key: value for key, value in run.items() if key not in ("normalized", "data_version")}
    if run["config"]["data"].get("augment"):
        return run
    return _with_data(run, augment=False) | {"chosen": [*run.get("chosen", ()), "data.augment"]}


def _with_new_cleaning_rules(run: Fields) -> Fields:
    """A rule that the run did not know is on, unless the run had `clean: false`."""
    known = run["config"]["data"]["clean"]
    new = dict.fromkeys(CleanConfig.model_fields, any(known.values()))
    return _with_data(run, clean=new | known)


def _with_data(run: Fields, **keys: object) -> Fields:
    return run | {"config": run["config"] | {"data": run["config"]["data"] | keys}}


def _renamed(fields: Fields, old: str, new: str) -> Fields:
    return {new if key == old else key: value for key, value in fields.items()}
