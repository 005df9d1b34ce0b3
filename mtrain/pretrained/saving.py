"""Writing a pretrained model, fine-tuned or not, as a folder that transformers loads."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from mtrain.files import write_bytes, write_json
from mtrain.languages import UNDETERMINED, base_language
from mtrain.pretrained.families import write_config
from mtrain.pretrained.folder import DEFAULT_LANGUAGES
from mtrain.pretrained.tokenizers import KEPT_DIRECTIONS, kept_directions, write_tokenizer
from mtrain.pretrained.weights import their_weights
from mtrain.storage.cards import WEIGHTS, ModelCard
from mtrain.storage.models import TrainedModel, serialise, write_model
from mtrain.storage.runs import RunFolder
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer, prompt_text

USAGE = """```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")  # this folder
model = AutoModelForSeq2SeqLM.from_pretrained(".")
text = "..."
ids = model.generate(**tokenizer({prompt}text, return_tensors="pt"))
print(tokenizer.decode(ids[0], skip_special_tokens=True))
```"""


def convert(model: TrainedModel, source: Path, folder: Path) -> None:
    """Write into an empty folder. `source` is the model's own folder. This uses up its weights."""
    card, tokenizer, transformer, _ = model
    assert card.origin and isinstance(tokenizer, PretrainedTokenizer)
    tokens = {
        "decoder_start_token_id": tokenizer.start,
        "eos_token_id": tokenizer.end,
        "pad_token_id": tokenizer.pad,
    }
    config = write_config(card.model) | tokens | {"vocab_size": tokenizer.size}
    config[DEFAULT_LANGUAGES] = card.languages
    config |= kept_directions(card, tokenizer.vocabulary())
    if card.origin.family == "t5":
        config["task_specific_params"] = {
            f"translation_{x.source}_to_{x.target}": {"prefix": prompt_text(x.prompt)}
            for x in card.prompt_table.rows
        }
    generation: dict[str, Any] = {
        **tokens,
        "num_beams": card.decode.beam,
        "max_length": card.decode.max_length or card.longest_target,
        "bad_words_ids": [[tokenizer.pad]],
    }
    if card.decode.beam > 1:
        generation |= {"length_penalty": card.decode.length_penalty, "early_stopping": True}
    if tokenizer.target_prefix:
        (generation["forced_bos_token_id"],) = tokenizer.target_prefix
    write_json(folder / "config.json", config)
    write_json(folder / "generation_config.json", generation)
    write_tokenizer(tokenizer, card, folder)
    weights = dict(their_weights(transformer.state_dict(), card.model))
    write_model({WEIGHTS: serialise(weights, format="pt")}, folder)
    write_bytes(folder / "README.md", model_card(card, source, KEPT_DIRECTIONS in config).encode())


def model_card(card: ModelCard, source: Path, is_trimmed: bool) -> str:
    """The README that the hub shows: where the model comes from, and how good it is."""
    origin = card.origin
    assert origin
    languages = [each for each in card.languages if each != UNDETERMINED]
    header = {
        "library_name": "transformers",
        "pipeline_tag": "translation",
        "language": list(map(base_language, languages)),
        "license": origin.license,
        "base_model": origin.name if origin.revision else None,  # the hub wants one of its own
    }
    facts = {
        "Base model": origin.name,
        "Revision": origin.revision or "not known, as it was read from a folder",
        "Licence of the base model": origin.describe_license(),
    }
    if card.training_pairs:
        facts["Fine-tuned with mtrain on"] = f"{card.training_pairs:,} sentence pairs"
    if is_trimmed:
        facts["Vocabulary"] = "trimmed, so the tags of other languages don't work"
    prompt = "" if card.prompt_table.tags_both_sides else prompt_text(card.prompts.source)
    parts = [
        f"---\n{yaml.safe_dump({key: x for key, x in header.items() if x}, sort_keys=False)}---",
        f"# Translation{' from {} to {}'.format(*languages) if len(languages) == 2 else ''}",
        "\n".join(f"- {label}: {_as_text(text)}" for label, text in facts.items()),
        _scores(source) if card.training_pairs else "",
        USAGE.format(prompt=f"{json.dumps(prompt, ensure_ascii=False)} + " if prompt else ""),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _scores(source: Path) -> str:
    run = RunFolder.around(source)
    record = run.read_record() if run.model.resolve() == source.resolve() else None
    if not record or not (result := record.result):
        return "Its scores are not known, since it is not the best model of a finished run."
    rows = {f"validation, {when}": each for when, each in result["validation"].items()}
    if test := result.get("test"):
        rows["test, after"] = {metric: each["score"] for metric, each in test.items()}
    lines = [f"| {name} | {each['bleu']:.2f} | {each['chrf']:.2f} |" for name, each in rows.items()]
    return "\n".join(
        [
            "These scores, before and after fine-tuning, are sacreBLEU's for mtrain's output.",
            "",
            "| set | BLEU | chrF |",
            "|---|---|---|",
            *lines,
        ]
    )


def _as_text(text: str) -> str:
    """So that Markdown shows a name as it is."""
    return re.sub(r"[\\`*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
