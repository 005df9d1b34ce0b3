"""Small random models of each pretrained family, saved as the hub has them.

Between them they cover the layouts: safetensors and pytorch_model.bin, whole and in shards, tied
and untied, and a tokenizer as SentencePiece's file or as tokenizer.json.
"""

import io
import json
import random
import shutil
from functools import cache

import sentencepiece
import torch
import transformers
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_LANGUAGES

FAMILIES = ["marian", "marian-multi", "marian-big", "m2m100", "nllb"]
FAMILIES += ["t5", "flan-t5", "mt5", "madlad"]
ENGLISH = "one two three four five six seven eight nine ten the a dog cat plays translate to"
GERMAN = "eins zwei drei vier fünf sechs sieben acht neun zehn der ein Hund Katze spielt groß"
OTHER = "English German French: jeden dva tři čtyři quinze, vingt? wxyz 12 %s (quatre)!"
RUSSIAN = "один два три четыре пять шесть семь восемь, я я я я я я я я я я я я яма яма яма яма"
SOURCES = ["one two three.", "the dog plays.", "a cat", "six, seven, eight, nine, ten and one?"]
TARGETS = ["eins zwei drei.", "der Hund spielt.", "eine Katze", "sechs, sieben, acht, neun?"]
# What a user of transformers does to get German: text before the source, and tokenizer settings.
PROMPTS = {
    "marian-multi": ">>deu<< ",
    "t5": "translate English to German: ",
    "flan-t5": "translate English to German: ",
    "mt5": "translate English to German: ",
    "madlad": "<2de> ",
}
LANGUAGES = {
    "m2m100": {"src_lang": "en", "tgt_lang": "de"},
    "nllb": {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"},
}
BART_SHAPE = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 2} | {
    f"{stack}_{key}": size
    for stack in ("encoder", "decoder")
    for key, size in [("attention_heads", 2), ("ffn_dim", 24)]
}


@cache
def subwords(words, size, **options):
    draw, model = random.Random(0), io.BytesIO()
    lines = (" ".join(draw.choices(words.split(), k=5)) + "." for _ in range(300))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1,
        minloglevel=2,
        **options,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), processor.id_to_piece(list(range(len(processor))))


def write_json(path, value):
    path.write_text(json.dumps(value))


def marian(folder, is_multi, is_big):
    """tc-big's vocabulary is in alphabetical order. Here its sides also differ in their letters."""
    pieces = ["</s>", "<unk>", *[">>deu<<", ">>nld<<", ">>swe<<"] * is_multi]
    target = f"{GERMAN} {OTHER}" + f" {RUSSIAN}" * is_big
    for name, words in [("source.spm", f"{ENGLISH} {OTHER}"), ("target.spm", target)]:
        content, own = subwords(words, 130 if is_big else 90)
        (folder / name).write_bytes(content)
        pieces += own[3:]
    pieces = [*dict.fromkeys(sorted(pieces) if is_big else pieces), "<pad>"]
    write_json(folder / "vocab.json", {piece: n for n, piece in enumerate(pieces)})
    languages = {"source_lang": "eng", "target_lang": "gem" if is_multi else "de"}
    write_json(folder / "tokenizer_config.json", languages)
    pad = len(pieces) - 1
    return transformers.MarianConfig(
        vocab_size=len(pieces),
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        scale_embedding=not is_multi,
        **BART_SHAPE,
    )


def m2m100(folder, is_nllb):
    content, pieces = subwords(f"{ENGLISH} {GERMAN} {OTHER}", 160, model_type="bpe")
    (folder / "sentencepiece.bpe.model").write_bytes(content)
    if is_nllb:
        tokenizer = transformers.NllbTokenizer.from_pretrained(folder)
        tokenizer.add_special_tokens({"extra_special_tokens": NLLB_LANGUAGES})
        (folder / "sentencepiece.bpe.model").unlink()
        tokenizer.save_pretrained(folder)
        size = len(tokenizer) + 2
    else:
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces[3:])]
        write_json(folder / "vocab.json", {piece: n for n, piece in enumerate(pieces)})
        tags = [f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]]
        write_json(
            folder / "tokenizer_config.json",
            {"tokenizer_class": "M2M100Tokenizer", "additional_special_tokens": tags},
        )
        size = len(pieces) + 100 + 8
    return transformers.M2M100Config(vocab_size=size, **BART_SHAPE)


def t5(folder, family):
    tags = "<2de>,<2fr>,<2zh>,<2zh_Hant>" if family == "madlad" else ""
    special = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "user_defined_symbols": tags}
    if tags:  # MADLAD starts from <unk>, and pads with <s>
        special |= {"unk_id": 0, "bos_id": 1, "eos_id": 2, "pad_id": -1}
    if family == "mt5":  # a tokenizer may normalise nothing
        special["normalization_rule_name"] = "identity"
    content, pieces = subwords(f"{ENGLISH} {GERMAN} {OTHER}", 120, **special)
    (folder / "spiece.model").write_bytes(content)
    write_json(
        folder / "tokenizer_config.json",
        {"tokenizer_class": "T5Tokenizer", "extra_ids": 4, "pad_token": "<s>" if tags else "<pad>"},
    )
    tasks = {
        f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
        for code, name in [("de", "German"), ("fr", "French")]
    }
    keys = {"vocab_size": len(pieces) + 7, "d_model": 16, "d_ff": 24, "num_layers": 2}
    keys |= {"num_heads": 2, "d_kv": 8, "decoder_start_token_id": 0}
    if tags:
        keys |= {"pad_token_id": 1, "eos_token_id": 2}
    if family != "t5":
        keys |= {"num_heads": 3, "d_kv": 6, "num_decoder_layers": 1, "tie_word_embeddings": False}
        keys |= {"feed_forward_proj": "gated-gelu", "relative_attention_num_buckets": 8}
        keys |= {"relative_attention_max_distance": 12}
    kind = transformers.MT5Config if family == "mt5" else transformers.T5Config
    return kind(**keys, task_specific_params=None if tags else tasks)


def save(family, folder):
    folder.mkdir()
    if family.startswith("marian"):
        config = marian(folder, family == "marian-multi", family == "marian-big")
    elif family in LANGUAGES:
        config = m2m100(folder, family == "nllb")
    else:
        config = t5(folder, family)
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = AutoModelForSeq2SeqLM.from_config(config)
        if family in ("flan-t5", "mt5", "madlad"):
            model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        for name, each in model.state_dict().items():  # no norm or bias keeps its neutral value
            if "embed_positions" not in name:
                each.normal_(1 if name.endswith("norm.weight") else 0, 0.3)
        if family.startswith("marian"):
            model.model.shared.weight[-1] = 0
    model.save_pretrained(folder, max_shard_size="20KB" if family in ("nllb", "t5") else "1GB")
    if family in ("marian", "m2m100"):
        (folder / "model.safetensors").unlink()
        _save_with_torch(model.state_dict(), folder, shards=2 if family == "m2m100" else 1)
    (folder / "README.md").write_text("---\nlanguage: [en, de]\nlicense: cc-by-nc-4.0\n---\n")
    return folder


def renamed(marian, folder, **languages):
    """A copy of a Marian model whose tokenizer names other languages."""
    path = shutil.copytree(marian, folder) / "tokenizer_config.json"
    write_json(path, json.loads(path.read_text()) | languages)
    return folder


def _save_with_torch(weights, folder, shards):
    if shards == 1:
        return torch.save(weights, folder / "pytorch_model.bin")
    files = {name: f"pytorch_model-{n % shards}.bin" for n, name in enumerate(weights)}
    for file in set(files.values()):
        torch.save({name: weights[name] for name in weights if files[name] == file}, folder / file)
    write_json(folder / "pytorch_model.bin.index.json", {"metadata": {}, "weight_map": files})


class Oracle:
    """transformers itself, translating English to German."""

    def __init__(self, folder, family, **languages):
        self.tokenizer = AutoTokenizer.from_pretrained(folder, **languages)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        self.prompt = PROMPTS.get(family, "")

    def batch(self, sources, targets=None):
        texts = [self.prompt + each for each in sources]
        return self.tokenizer(texts, text_target=targets, padding=True, return_tensors="pt")

    @torch.no_grad()
    def logits(self, sources, targets):
        """Those of the real tokens, one sentence after the other, and their labels."""
        batch = self.batch(sources, targets)
        is_real = batch.labels != self.tokenizer.pad_token_id
        return self.model(**batch).logits[is_real], batch.labels[is_real]

    def translate(self, sources, **options):
        ids = self.model.generate(**self.batch(sources), num_beams=1, **options)
        texts = self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [" ".join(each.split()) for each in texts]
