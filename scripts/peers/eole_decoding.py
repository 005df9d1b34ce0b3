"""Eole's decoder with the weights of an mtrain model, so that both write as much text."""

import json
import re
import sys
from pathlib import Path

import safetensors.torch
import torch

from mtrain.storage.cards import find_model
from mtrain.storage.models import TrainedModel, load_model
from scripts.corpora import lines_of, save_lines
from scripts.peers.peer_eole import Eole, model_settings
from scripts.peers.trials import Shape
from scripts.processes import Process, Timed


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
    settings = {"share_vocab": True, "src_vocab": "", "data": {}, "model": shape}
    (folder / "config.json").write_text(json.dumps(settings | {"training": training}))
    vocabulary = {"src": pieces, "tgt": pieces, "decoder_start_token": "<s>", "specials": specials}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    safetensors.torch.save_file(eole_weights(model), folder / "model.00.safetensors")


class EoleDecoder:
    def __init__(self, run: Path, work: Path) -> None:
        model = load_model(find_model(run), torch.device("cpu"))
        write_eole_model(model, work / "eole")
        self._tokenizer, self._work, self._program = model.tokenizer, work, Eole().bin / "eole"

    def translate(self, lines: list[str], threads: int) -> Timed[list[str]]:
        """The time is from Eole's log. Unlike mtrain's, it leaves out the tokenizer."""
        tokenizer, pieces, work = self._tokenizer, self._tokenizer.vocabulary(), self._work
        encoded = ([*tokenizer.encode(line), tokenizer.end] for line in lines)
        save_lines(work / "pieces.en", (" ".join(pieces[x] for x in ids) for ids in encoded))
        options = "-model_path eole -src pieces.en -output pieces.de -beam_size 5 -batch_size 64"
        command = [self._program, "predict", *options.split(), "-report_time"]
        finished = Process(command, work / "eole", threads).finish()
        times = re.findall(Eole.decoding_time, finished.output + (work / "eole.log").read_text())
        ids = {piece: token for token, piece in enumerate(pieces)}
        found = ([ids[piece] for piece in line.split()] for line in lines_of(work / "pieces.de"))
        texts = list(map(tokenizer.decode, found))
        return Timed(texts, sum(map(float, times)), finished.cpu_seconds)
