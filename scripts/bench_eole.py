"""Decoding speed: mtrain's engines against Eole's decoder, with the same weights, interleaved.

    python -m scripts.bench_eole --data DATA --model RUN

RUN has the options of configs/multi30k.yaml, all of which Eole can express. Its weights are copied
into an Eole model, so both decode the same shape into text of the same length. The first run
installs Eole with pip into an environment of its own under --work. Each decodes
DATA/multi30k/test2016.en in a fresh process, with beam 5 and batches of 64. Decoding time leaves
out starting and loading. For mtrain it includes the tokenizer, and for Eole it does not.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import safetensors.torch
import torch

import mtrain
from mtrain.files import read_lines, write_json, write_lines
from mtrain.metrics.scores import Scorer
from mtrain.storage.cards import find_model
from mtrain.storage.models import TrainedModel, load_model
from scripts.benchmark.jobs import Shape
from scripts.benchmark.own import TIMED_TRANSLATION
from scripts.benchmark.peer_eole import Eole, model_settings


def eole_weights(model: TrainedModel) -> dict[str, torch.Tensor]:
    names = {
        r"(..coder)_norm": r"\1.layer_norm",
        r"(..coder)\.(\d+)": r"\1.transformer_layers.\2",
        "embedding": "src_emb.embeddings.weight",
        "self_attention.norm": "input_layernorm",
        "cross_attention.norm": "precontext_layernorm",
        "feed_forward.norm": "post_attention_layernorm",
        "self_attention.sublayer": "self_attn",
        "cross_attention.sublayer": "context_attn",
        "feed_forward.sublayer.w1": "mlp.gate_up_proj",
        "feed_forward.sublayer.w2": "mlp.down_proj",
        "feed_forward.sublayer.w3": "mlp.up_proj",
        "output": "final_linear",
    }
    fused = {"query": "linear_query", "key": "linear_keys", "value": "linear_values"}
    config = model.card.model
    # Eole's rotation pairs feature i with i + d_k / 2, and ours 2i with 2i + 1.
    halves = torch.arange(config.dim).view(config.heads, -1, 2).mT.flatten()
    weights = {"generator.bias": torch.zeros(model.tokenizer.size)}
    for name, tensor in model.transformer.state_dict().items():
        for ours, theirs in names.items():
            name = re.sub(ours, theirs, name)
        if not (found := re.search(r"query_key_value|key_value|query", name)):
            weights[name] = tensor
            continue
        for part, rows in zip(found[0].split("_"), tensor.split(config.dim), strict=True):
            is_turned = "self_attn" in name and part != "value"
            weights[name.replace(found[0], fused[part])] = (
                rows[halves] if is_turned else rows.clone()
            )
    for layer in range(config.decoder_layers):
        weights[f"decoder.transformer_layers.{layer}.layer_scalar"] = torch.ones(1)
    return weights


def write_eole_model(model: TrainedModel, folder: Path) -> None:
    config, pieces = model.card.model, model.tokenizer.vocabulary()
    options = (config.norm, config.positions, config.activation, config.bias)
    if options != ("pre", "rotary", "swiglu", False):
        sys.exit("Give a model with the options of configs/multi30k.yaml.")
    if model.card.decode.length_penalty != 1:
        sys.exit("Give a model whose decode.length_penalty is 1, like Eole's. Edit its model.json.")
    pieces[pieces.index("<0x00>")] = "<blank>"  # Eole needs a token for padding
    sizes = (config.encoder_layers, config.decoder_layers, config.dim, config.ffn_dim, config.heads)
    shape = model_settings(Shape(*sizes), is_modern=True)
    training = {"compute_dtype": "fp32", "self_attn_backend": "pytorch"}
    specials = {
        "unk_token": "<unk>",
        "pad_token": "<blank>",
        "bos_token": "<s>",
        "eos_token": "</s>",
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_json(
        folder / "config.json",
        {"share_vocab": True, "src_vocab": "", "data": {}, "model": shape, "training": training},
    )
    write_json(
        folder / "vocab.json",
        {"src": pieces, "tgt": pieces, "decoder_start_token": "<s>", "specials": specials},
    )
    safetensors.torch.save_file(eole_weights(model), folder / "model.00.safetensors")


def run_eole(eole: Path, model: TrainedModel, source: Path, work: Path, threads: int) -> float:
    tokenizer, pieces = model.tokenizer, model.tokenizer.vocabulary()
    encoded = ([*tokenizer.encode(line), tokenizer.end] for line in read_lines(source))
    write_lines(work / "pieces.en", (" ".join(pieces[token] for token in ids) for ids in encoded))
    options = "-model_path eole -src pieces.en -output pieces.de -beam_size 5 -batch_size 64"
    environment = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    command = [str(eole), "predict", *options.split(), "-report_time"]
    log = subprocess.check_output(
        command, cwd=work, env=environment, stderr=subprocess.STDOUT, text=True
    )
    (work / "eole.log").write_text(log, "utf-8")
    ids = {piece: token for token, piece in enumerate(pieces)}
    lines = ([ids[piece] for piece in line.split()] for line in read_lines(work / "pieces.de"))
    write_lines(work / "output.de", map(tokenizer.decode, lines))
    return sum(map(float, re.findall(Eole.decoding_time, log)))


def run_mtrain(folder: Path, source: Path, work: Path, threads: int) -> float:
    arguments = map(str, [folder, source, work / "output.de", threads])
    return float(subprocess.check_output([sys.executable, "-c", TIMED_TRANSLATION, *arguments]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/bench"))
    parser.add_argument("--test-set", default="test2016")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    work, source = options.work.resolve(), options.data / f"multi30k/{options.test_set}.en"
    references = read_lines(source.with_suffix(".de"))
    model = load_model(find_model(options.model), torch.device("cpu"))
    write_eole_model(model, work / "eole")
    eole = Eole(work / "environments").bin / "eole"
    folders = {
        "Eole": None,
        "torch": options.model,
        "ctranslate2": mtrain.export(options.model, work / "float32"),
        "ctranslate2 int8": mtrain.export(options.model, work / "int8", int8=True),
    }
    decoding: dict[str, list[float]] = {name: [] for name in folders}
    for _ in range(options.runs):
        for name, folder in folders.items():
            start = time.perf_counter()
            if folder:
                decoding[name].append(run_mtrain(folder, source, work, options.threads))
            else:
                decoding[name].append(run_eole(eole, model, source, work, options.threads))
            whole, output = time.perf_counter() - start, read_lines(work / "output.de")
            print(
                f"{name:<17}decoding {decoding[name][-1]:5.2f} s, process {whole:5.2f} s, "
                f"{sum(len(model.tokenizer.encode(line)) for line in output):,} subwords, "
                f"BLEU {Scorer('de').score(output, [references])['bleu'].score:.2f}",
                flush=True,
            )
    medians = {name: statistics.median(times) for name, times in decoding.items()}
    for name, seconds in medians.items():
        print(
            f"{name:<17}median {len(references) / seconds:5.0f} sentences/s, "
            f"{medians['Eole'] / seconds:.1f} times Eole"
        )


if __name__ == "__main__":
    main()
