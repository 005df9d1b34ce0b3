"""What the steps around the model cost or gain, in many languages: the default against --raw."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import sacrebleu
import typer
import yaml

import mtrain
from scripts.corpora import NEWS, Bitext, Data, lines_of, save_lines
from scripts.driving import train
from scripts.processes import empty_folder
from scripts.results import Figures

PAIRS, VALIDATION_PAIRS = 120, 4
HELD_OUT = ("fin", "lao", "pan", "uig")  # no rule was tuned on these
CORPORA = {
    "Multi30k, English to German": ("en", "de", "multi30k/train", "multi30k/val"),
    "software strings": ("en", "de", "software/train.tsv", "software/valid.tsv"),
    "Upper Sorbian to German": ("hsb", "de", "sorbian/upper-train", "sorbian/upper-valid"),
    "Wixarika to Spanish": ("hch", "es", "americas/wixarika-train", "americas/wixarika-dev"),
    "Kyoto, Japanese to English": ("ja", "en", "kyoto/train.tsv.xz", "kyoto/valid.tsv.xz"),
}
TINY = {
    "threads": 1,
    "tokenizer": {"vocab_size": 2000},
    "model": {"dim": 64, "heads": 2, "ffn_dim": 128, "encoder_layers": 1, "decoder_layers": 1}
    | {"dropout": 0, "norm": "pre", "positions": "rotary"},
    "train": {"max_steps": 250, "batch_tokens": 600, "log_every": 1000},
}


def news(data: Path) -> dict[str, list[str]]:
    """NTREX's lines, by language."""
    found = {"eng": lines_of(data / f"{NEWS}src.eng.txt")}
    for path in sorted((data / NEWS).parent.rglob("*-ref.*")):
        found[path.name.split(".")[1]] = lines_of(path)
    return found


def short_lines(english: list[str]) -> list[int]:
    """The numbers of the lines that have one sentence of 5 to 14 words."""
    return [
        number
        for number, line in enumerate(english)
        if 5 <= len(line.split()) <= 14 and not any(f"{stop} " in line for stop in ".?!")
    ]


def learn_by_heart(
    folder: Path, text: Bitext, languages: tuple[str, str], settings: Mapping[str, object] = {}
) -> Path:
    """The last few pairs are the validation set. They are too few to turn a step off."""
    for name, part in [
        ("train", slice(-VALIDATION_PAIRS)),
        ("valid", slice(-VALIDATION_PAIRS, None)),
    ]:
        save_lines(folder / f"{name}.{languages[0]}", text.sources[part])
        save_lines(folder / f"{name}.{languages[1]}", text.references[part])
    data = {"source_lang": languages[0], "target_lang": languages[1]}
    data |= {name: str(folder / name) for name in ("train", "valid")}
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump(TINY | {"data": data, "output_dir": str(folder / "run")}))
    return mtrain.train(config, overrides=settings)


def default_and_raw(model: Path, text: Bitext) -> list[float]:
    translator = mtrain.Translator.load(model, threads=1)
    outputs = (translator.translate(text.sources, raw=raw) for raw in (False, True))
    references = [unicodedata.normalize("NFC", each) for each in text.references]  # as in training
    return [sacrebleu.corpus_chrf(each, [references]).score for each in outputs]


def by_heart(
    data: Data,
    language: Annotated[list[str] | None, typer.Option(help="Such as tha. Default: all.")] = None,
) -> Iterator[Figures]:
    """A tiny model learns 120 pairs by heart. What it then loses, the pipeline has done."""
    texts = news(data)
    numbers = short_lines(texts["eng"])[: PAIRS + VALIDATION_PAIRS]
    for code in language or [each for each in texts if each != "eng"]:
        values: dict[str, str] = {}
        for way, languages in [("into", (code, "eng")), ("from", ("eng", code))]:
            text = Bitext(*([texts[each][n] for n in numbers] for each in languages))
            with TemporaryDirectory() as folder:
                model = learn_by_heart(Path(folder), text, languages)
                default, raw = default_and_raw(model, text.part(PAIRS))
            values |= {f"{way} English": f"{default:.1f}", f"{way} English, raw": f"{raw:.1f}"}
        yield Figures(
            "by-heart-held-out" if code in HELD_OUT else "by-heart", {"language": code}, values
        )


def pipeline_gain(data: Data, minutes: float = 5) -> Iterator[Figures]:
    """Train on each corpus for a few minutes, on one thread, and translate its validation set."""
    for title, (source, target, corpus, valid) in CORPORA.items():
        settings: dict[str, object] = {"data.source_lang": source, "data.target_lang": target}
        settings |= {"data.train": data / corpus, "data.valid": data / valid}
        run = train(empty_folder("raw"), "auto", settings | {"train.max_minutes": minutes}, 1)
        text = Bitext.from_files(run.folder / "data/valid", f".{source}", f".{target}")
        default, raw = default_and_raw(run.folder, text)
        (net,) = (x for key, x in run.result["safety_net"].items() if key.startswith(f"{source} "))
        off = [step for step, effect in net["steps"].items() if effect["turned_off"]]
        values = {
            "epochs": f"{run.result['epochs']:.1f}",
            "chrF": f"{default:.1f}",
            "with `--raw`": f"{raw:.1f}",
            "steps turned off": ", ".join(off) or "none",
            "validation pairs with a warning": f"{net['warned']:.1%}",
        }
        yield Figures("pipeline-gain", {"corpus": title}, values)
