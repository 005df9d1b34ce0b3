"""The tokenizers of transformers as SentencePiece models with the same ids, and back."""

import base64
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec
from transformers import NllbTokenizer, T5Tokenizer
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

from mtrain.files import write_bytes, write_json
from mtrain.languages import UNDETERMINED, is_language
from mtrain.pretrained.trimming import ORDINARY, from_protos, read_protos
from mtrain.storage.cards import ModelCard
from mtrain.text.language_groups import members
from mtrain.text.new_subwords import Piece, Proto
from mtrain.text.pretrained_tokenizer import SOURCE_TOKENIZER, PretrainedTokenizer
from mtrain.text.prompts import PromptRow, PromptTable
from mtrain.text.tags import TAGS, Family
from mtrain.text.tokenizer import TOKENIZER

_FAMILIES: dict[str, list[Family]] = {"marian": ["marian"], "m2m_100": ["nllb", "m2m100"]}
_TASK = re.compile(r"translation_([\w-]+?)_to_([\w-]+)")
# A key in config.json: the source and the tag of each direction. A trimmed model keeps all tags.
KEPT_DIRECTIONS = "mtrain_directions"


def read_tokenizer(theirs: Any, config: Any) -> PretrainedTokenizer:
    """It has one token for each row of the model's embedding. Raises ValueError."""
    vocabulary = theirs.get_vocab() | getattr(theirs, "lang_token_to_id", {})
    by_id = {token: piece for piece, token in vocabulary.items() if piece and "\0" not in piece}
    pieces = [by_id.get(token, f"<unused {token}>") for token in range(config.vocab_size)]
    pad, start = pieces[config.pad_token_id], getattr(config, "decoder_start_token_id", None)
    ends = [pad if start is None else pieces[start], theirs.eos_token]
    families = _FAMILIES.get(config.model_type, [])  # MADLAD's tags are ordinary subwords
    tags = [tag for family in families for tag in TAGS[family].find(pieces).values()]
    special = {*theirs.all_special_tokens, pad, *ends, *tags, *(set(pieces) - set(vocabulary))}

    if hasattr(theirs, "spm_target"):
        sides = {TOKENIZER: theirs.spm_target, SOURCE_TOKENIZER: theirs.spm_source}
    else:
        sides = {TOKENIZER: getattr(theirs, "sp_model", None)}
    protos = {
        name: ModelProto.FromString(each.serialized_model_proto()) if each else _from_json(theirs)
        for name, each in sides.items()
    }
    for proto in protos.values():
        if not proto.HasField("trainer_spec"):  # which comes after the pieces
            raise ValueError("a SentencePiece file of it is cut off")
        _renumber(proto, pieces, special, theirs.unk_token)
        proto.trainer_spec.bos_piece, proto.trainer_spec.eos_piece = ends
        proto.trainer_spec.pad_piece = pad
    return from_protos(protos)


def read_prompts(theirs: Any, config: Any, pieces: list[str]) -> tuple[Family, PromptTable]:
    """From the vocabulary's tags, from T5's tasks, or from what Marian's tokenizer says."""
    source, target = (_language(theirs, key) for key in ("source_lang", "target_lang"))
    group = _source_group(theirs)
    for family in _FAMILIES.get(config.model_type, ["madlad"]):
        if tags := TAGS[family].find(pieces):
            split = theirs.tokenize if family == "madlad" else lambda tag: [tag]
            targets = {tag: language for language, tag in tags.items()}
            kept = getattr(config, KEPT_DIRECTIONS, [(source, tag) for tag in targets])
            rows = [
                PromptRow(source=x, target=targets[tag], prompt=(*split(tag),)) for x, tag in kept
            ]
            return family, PromptTable(
                rows=tuple(rows), style=TAGS[family].style, source_group=group
            )
    if config.model_type == "marian":
        only = PromptRow(source=source, target=target)
        return "marian", PromptTable(rows=(only,), source_group=group)
    if config.model_type == "m2m_100":
        raise ValueError("its vocabulary has no language tags")
    tasks = getattr(config, "task_specific_params", None) or {}
    rows = [
        PromptRow(source=task[1], target=task[2], prompt=theirs.tokenize(prefix.strip()))
        for task in map(_TASK.fullmatch, tasks)
        if task and isinstance(prefix := tasks[task[0]].get("prefix", ""), str)
    ]
    return "t5", PromptTable(rows=tuple(rows), style="task")


def _source_group(theirs: Any) -> str | None:
    """What Marian's tokenizer names in place of one source language, such as `ROMANCE`."""
    group = theirs.init_kwargs.get("source_lang")
    is_open = _language(theirs, "source_lang") == UNDETERMINED
    return group if is_open and isinstance(group, str) and members(group) else None


def kept_directions(card: ModelCard, pieces: list[str]) -> dict[str, list[tuple[str, str]]]:
    """For config.json, if the vocabulary has tags that the model can't use."""
    if not card.origin or not card.prompt_table.has_tags:
        return {}
    tags = set(TAGS[card.origin.family].find(pieces).values())
    kept = [(x.source, x.prompt[-1]) for x in card.prompt_table.rows if x.prompt[-1] in tags]
    return {KEPT_DIRECTIONS: kept} if tags - {tag for _, tag in kept} else {}


def write_tokenizer(tokenizer: PretrainedTokenizer, card: ModelCard, folder: Path) -> None:
    """Files for `AutoTokenizer`, which is then set to the card's direction."""
    assert card.origin
    proto, family = read_protos(tokenizer)[TOKENIZER], card.origin.family
    ids = {piece: token for token, piece in enumerate(tokenizer.vocabulary())}
    tags = list(TAGS[family].find(ids).values()) if card.prompt_table.has_tags else []
    languages = dict(zip(["src_lang", "tgt_lang"], chain(*card.prompts), strict=False))
    settings: dict[str, Any] = {"clean_up_tokenization_spaces": False}

    def write_files(kind: str, vocabulary: dict[str, int], **more: object) -> None:
        write_json(folder / "vocab.json", vocabulary)
        write_json(folder / "tokenizer_config.json", {"tokenizer_class": kind, **settings, **more})

    if family == "marian":
        write_bytes(folder / "source.spm", tokenizer.files[SOURCE_TOKENIZER])
        write_bytes(folder / "target.spm", tokenizer.files[TOKENIZER])
        source, target = card.languages
        source = (source == UNDETERMINED and card.prompt_table.source_group) or source
        return write_files("MarianTokenizer", ids, source_lang=source, target_lang=target)
    # M2M100Tokenizer numbers a fixed list of tags. With a new tag, NllbTokenizer stands in for it.
    if [tag.strip("_") for tag in tags] == FAIRSEQ_LANGUAGE_CODES["m2m100"]:
        write_bytes(folder / "sentencepiece.bpe.model", tokenizer.files[TOKENIZER])
        ordinary = dict(islice(ids.items(), ids[tags[0]]))
        codes = {key: tag.strip("_") for key, tag in languages.items()}
        return write_files("M2M100Tokenizer", ordinary, extra_special_tokens=tags, **codes)

    settings["_spm_precompiled_charsmap"] = proto.normalizer_spec.precompiled_charsmap or None
    special = [each.piece for each in proto.pieces if each.type == Piece.CONTROL]
    if card.prompt_table.tags_both_sides:
        settings |= {"src_lang": tags[0], "mask_token": "<mask>" if "<mask>" in ids else None}
        theirs = NllbTokenizer(
            ids, list(_merges(proto)), extra_special_tokens=special, **settings | languages
        )
    else:
        scores = [(each.piece, each.score) for each in proto.pieces]
        extra = sum("<extra_id_" in each for each in special)
        theirs = T5Tokenizer(
            scores,
            extra_ids=extra,
            additional_special_tokens=special,
            pad_token=proto.trainer_spec.pad_piece,
            **settings,
        )
    theirs.save_pretrained(folder)


def _language(theirs: Any, key: str) -> str:
    """OPUS-MT may name a group of languages, such as `gem` or `ROMANCE`."""
    language = theirs.init_kwargs.get(key)
    is_one = isinstance(language, str) and re.fullmatch(r"[\w-]+", language) and language != "mul"
    return language if is_one and is_language(language) else UNDETERMINED


def _from_json(theirs: Any) -> Proto:
    """From tokenizer.json, which is all that transformers saves for T5 and NLLB."""
    described, proto = json.loads(theirs.backend_tokenizer.to_str()), ModelProto()
    model, normalizer = described["model"], described["normalizer"] or {}
    if model["type"] == "Unigram":
        scores = dict(model["vocab"])
    elif model["type"] == "BPE":  # SentencePiece first merges what gives the highest score
        proto.trainer_spec.model_type = TrainerSpec.BPE
        merged = dict.fromkeys([*map("".join, model["merges"]), *model["vocab"]])
        scores = {piece: -rank for rank, piece in enumerate(merged)}
    else:
        raise ValueError(f"its tokenizer is of the kind {model['type']}")
    added = {each["content"]: each["special"] for each in described["added_tokens"]}
    has_bytes = all(f"<0x{byte:02X}>" in scores for byte in range(256))
    proto.trainer_spec.byte_fallback = has_bytes
    for piece in scores | added:
        kind = Piece.BYTE if has_bytes and re.fullmatch("<0x[0-9A-F]{2}>", piece) else Piece.NORMAL
        if piece in added:
            kind = Piece.CONTROL if added[piece] else Piece.USER_DEFINED
        proto.pieces.add(piece=piece, score=scores.get(piece, 0), type=kind)
    for step in normalizer.get("normalizers", [normalizer]):
        if step.get("precompiled_charsmap"):
            rules = base64.b64decode(step["precompiled_charsmap"])
            proto.normalizer_spec.precompiled_charsmap = rules
    return proto


def _renumber(proto: Proto, pieces: list[str], special: set[str], unknown: str) -> None:
    """Give a SentencePiece model these pieces, in this order."""
    own = {each.piece: (each.score, each.type) for each in proto.pieces}
    lowest = min(score for score, _ in own.values())
    proto.ClearField("pieces")
    proto.trainer_spec.unk_piece = unknown
    for piece in pieces:
        score, kind = own.get(piece, (lowest, Piece.NORMAL if len(piece) == 1 else Piece.UNUSED))
        if piece in special:
            kind = Piece.UNKNOWN if piece == unknown else Piece.CONTROL
        proto.pieces.add(piece=piece, score=score, type=kind)


def _merges(proto: Proto) -> Iterator[tuple[str, str]]:
    """Every way to make a subword from two others, for the best subwords first."""
    scores = {each.piece: each.score for each in proto.pieces if each.type in ORDINARY}
    for piece in sorted(scores, key=lambda each: -scores[each]):
        halves = ((piece[:cut], piece[cut:]) for cut in range(1, len(piece)))
        yield from (pair for pair in halves if pair[0] in scores and pair[1] in scores)
