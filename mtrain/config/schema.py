"""Every config key, with its type, its range and its default."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from mtrain.config.corpora import (
    BuiltinCorpus,
    CorporaOrTexts,
    CorpusOrText,
    HeldOutOrCorpora,
    InBraces,
    weight_of,
)
from mtrain.config.replacements import Replacements
from mtrain.config.values import (
    AnyCase,
    Count,
    Language,
    Location,
    Positive,
    Rate,
    Section,
    Seed,
    Whole,
    option,
)
from mtrain.languages import LanguagePair, is_same_code

MAX_SUBWORDS = 16_384  # in one side of a pair, or in one translation
MIN_SIMILARITY = 0.6  # of a near match in a translation memory
HAS_PRESET = "preset"  # the context in which such a config is checked

Length = Annotated[Count, Field(le=MAX_SUBWORDS)]
Layers = Annotated[Count, Field(le=256)]
Width = Annotated[Count, Field(le=65_536)]
Similarity = Annotated[float, Field(ge=MIN_SIMILARITY, lt=1)]


class CleanConfig(Section):
    empty: bool = True
    too_long: bool = True
    untranslated: bool = True
    length_ratio: bool = True
    overlap: bool = True
    duplicate: bool = True
    misaligned: bool = True

    @model_validator(mode="after")
    def _follow_the_others(self) -> Self:
        """A config that turns off each other rule by name wants no cleaning."""
        others = self.model_dump(exclude={"misaligned"})
        if "misaligned" in self.model_fields_set or any(others.values()):
            return self
        return self.model_copy(update={"misaligned": False})

    @classmethod
    def expand(cls, value: object) -> object:
        """Expand `clean: true` or `clean: false` into one value for each rule."""
        if isinstance(value, str | bool):
            return dict.fromkeys(cls.model_fields, value)
        return value


class DataConfig(Section):
    source_lang: Language
    target_lang: Language
    train: CorporaOrTexts
    valid: HeldOutOrCorpora | None = None
    test: HeldOutOrCorpora | None = None
    max_length: Length = 256
    clean: Annotated[CleanConfig, BeforeValidator(CleanConfig.expand)] = CleanConfig()
    replace: Replacements = Field(default_factory=dict)
    augment: bool = True
    both_directions: bool = False
    use_text: bool = True
    fuzzy_matches: bool = False
    min_similarity: Similarity | None = MIN_SIMILARITY
    cache_dir: Location | None = None

    @property
    def languages(self) -> LanguagePair:
        """The main direction."""
        return LanguagePair(self.source_lang, self.target_lang)

    def languages_of(self, corpus: CorpusOrText) -> LanguagePair:
        """A corpus's own languages, each spelt as where the config first names it."""
        if not isinstance(corpus, InBraces) or not (corpus.source_lang or corpus.target_lang):
            return self.languages
        braces = (x for x in self.corpora if isinstance(x, InBraces))
        named = [*self.languages, *(y for x in braces for y in (x.source_lang, x.target_lang) if y)]
        own = corpus.source_lang or self.source_lang, corpus.target_lang or self.target_lang
        return LanguagePair(*(next(x for x in named if is_same_code(x, each)) for each in own))

    def replacements(self, language: str) -> dict[str, str]:
        """The language's table in `replace`. It is empty if there is none."""
        return next((x for code, x in self.replace.items() if is_same_code(code, language)), {})

    @property
    def corpora(self) -> list[CorpusOrText]:
        splits = (self.train, self.valid, self.test)
        return [corpus for split in splits if isinstance(split, list) for corpus in split]

    @property
    def is_scored_on_demo(self) -> bool:
        scored = self.test or self.valid
        corpora = scored if isinstance(scored, list) else self.train
        return any(isinstance(corpus, BuiltinCorpus) for corpus in corpora)

    @field_validator("valid", "test")
    @classmethod
    def _has_no_weight(cls, value: object) -> object:
        if isinstance(value, list) and any(weight_of(corpus) != 1 for corpus in value):
            raise ValueError("a weight says how often a corpus is trained on; remove it here")
        return value

    @model_validator(mode="after")
    def _languages_differ(self) -> Self:
        for source, target in [self.languages, *map(self.languages_of, self.corpora)]:
            if source.lower() == target.lower():
                raise ValueError(
                    f"source_lang and target_lang are both {source}; give the sides different "
                    f"names, such as {source} and {source}-x-out"
                )
        return self

    @model_validator(mode="after")
    def _replaces_in_its_languages(self) -> Self:
        pairs = [self.languages, *map(self.languages_of, self.corpora)]
        known = list(dict.fromkeys(language for pair in pairs for language in pair))
        for code in self.replace:
            if not any(is_same_code(code, each) for each in known):
                raise ValueError(
                    f"replace names {code}, but the languages here are {', '.join(known)}; "
                    "correct the code"
                )
            if sum(is_same_code(code, each) for each in self.replace) > 1:
                raise ValueError(f"replace names {code} twice; merge the two tables")
        return self


class TokenizerConfig(Section):
    type: Annotated[Literal["bpe", "unigram"], AnyCase] = "bpe"
    vocab_size: Annotated[Count, Field(le=1_000_000)] = 8000
    model: Location | None = None
    trim: bool = False
    dropout: Rate = 0


class PatternConfig(Section):
    """A union of sparse attention patterns."""

    band: Annotated[Whole, Field(ge=0, le=MAX_SUBWORDS)] | None = None
    block: Length | None = None
    global_: Length | None = Field(None, alias="global")
    random: Annotated[Count, Field(le=256)] | None = None

    @model_validator(mode="after")
    def _names_a_pattern(self) -> Self:
        if all(size is None for _, size in self):
            raise ValueError(
                "give at least one of band, block, global and random, or null for full attention"
            )
        return self


class ModelConfig(Section):
    dim: Width = 512
    heads: Count = 8
    ffn_dim: Width = 2048
    encoder_layers: Layers = 6
    decoder_layers: Layers = 6
    dropout: Rate = 0.1
    attention_dropout: Rate = 0.0
    activation_dropout: Rate = 0.0
    activation: Annotated[Literal["relu", "gelu", "silu", "swiglu", "geglu"], AnyCase] = "relu"
    norm: Annotated[Literal["post", "pre"], AnyCase] = "post"
    positions: Annotated[
        Literal["sinusoidal", "rotary", "marian", "fairseq", "relative"], AnyCase
    ] = "sinusoidal"
    bias: bool = True
    encoder_attention: PatternConfig | None = None
    decoder_attention: PatternConfig | None = None
    # Pretrained models differ from the classic one in these.
    head_dim: Width | None = None
    norm_type: Annotated[Literal["layer", "rms"], AnyCase] = "layer"
    norm_eps: Positive = 1e-6
    tied_output: bool = True
    output_bias: bool = False
    position_buckets: Annotated[Count, Field(ge=4, le=1024)] = 32
    max_distance: Length = 128

    @model_validator(mode="after")
    def _heads_fit(self, info: ValidationInfo) -> Self:
        if info.context == HAS_PRESET and not {"dim", "heads"} <= self.model_fields_set:
            return self  # the preset will choose the other one to fit
        if self.dim % self.heads and not self.head_dim:
            raise ValueError(f"dim ({self.dim}) must be a multiple of heads ({self.heads})")
        if self.positions == "rotary" and self.d_k % 2:
            raise ValueError(
                f"rotary positions rotate pairs of features, so dim / heads "
                f"({self.d_k}) must be even"
            )
        return self

    @model_validator(mode="after")
    def _positions_fit(self) -> Self:
        if self.positions == "relative" and (self.encoder_attention or self.decoder_attention):
            raise ValueError("relative positions need full attention; remove the sparse pattern")
        if self.positions == "relative" and self.max_distance <= self.position_buckets // 2:
            raise ValueError("max_distance must be more than half of position_buckets")
        if self.positions in ("marian", "fairseq") and (self.dim % 2 or self.dim < 4):
            raise ValueError(f"{self.positions} positions need an even dim of 4 or more")
        return self

    @property
    def d_k(self) -> int:
        """The features of one head."""
        return self.head_dim or self.dim // self.heads

    @property
    def is_gated(self) -> bool:
        return self.activation in ("swiglu", "geglu")

    def count_parameters(self, vocab_size: int) -> int:
        """Of the Transformer with this shape, without building it."""
        dim, width = self.dim, self.heads * self.d_k
        norm = (2 if self.norm_type == "layer" else 1) * dim
        attention = 4 * dim * width + self.bias * (3 * width + dim) + norm
        feed_forward = (3 if self.is_gated else 2) * dim * self.ffn_dim + norm
        if self.bias and not self.is_gated:
            feed_forward += self.ffn_dim + dim
        count = (1 if self.tied_output else 2) * vocab_size * dim
        count += self.encoder_layers * (attention + feed_forward)
        count += self.decoder_layers * (2 * attention + feed_forward)
        if self.norm == "pre":
            count += 2 * norm
        if self.positions == "relative":
            count += 2 * self.position_buckets * self.heads
        return count

    @property
    def has_dropout(self) -> bool:
        return any([self.dropout, self.attention_dropout, self.activation_dropout])


class TrainConfig(Section):
    max_steps: Count | None = None
    max_epochs: Positive | None = None
    max_minutes: Positive | None = None
    patience: Count | None = 10
    select_by: Annotated[Literal["chrf", "chrf++", "bleu", "loss"], AnyCase] = "chrf"
    optimizer: Annotated[Literal["muon", "adamw"], AnyCase] = "muon"
    learning_rate: Positive | None = None
    schedule: Annotated[Literal["auto", "inverse_sqrt"], AnyCase] = "auto"
    warmup_steps: Count | None = None
    weight_decay: Rate = 0.01
    label_smoothing: Rate = 0.1
    sampled_softmax: Count | None = None
    consistency: Annotated[float, Field(ge=0, le=100)] = 0
    letter_ngrams: bool = False
    guided_alignment: Annotated[float, Field(ge=0, le=100)] = 0
    clip_norm: Positive | None = 1.0
    average_decay: Rate | None = None
    batch_tokens: Count = 4096
    micro_batch_tokens: Count | None = None
    ramp_epochs: Count | None = None
    short_first: Count | None = None
    log_every: Count = 50
    validate_every: Count = 500
    save_every: Count = 500
    keep_checkpoints: Annotated[Count, Field(ge=2)] = 2
    init_from: Location | None = None
    lora: Annotated[Count, Field(le=1024)] | None = None
    base_share: Rate = 0
    precision: Annotated[Literal["auto", "float32", "bfloat16", "float16"], AnyCase] = "auto"
    tensorboard: bool = False

    @model_validator(mode="after")
    def _has_a_base(self) -> Self:
        for key in ("lora", "base_share"):
            if getattr(self, key) and not self.init_from:
                raise ValueError(f"{key} is for fine-tuning; name a model in train.init_from")
        if self.letter_ngrams and self.init_from:
            raise ValueError("letter_ngrams is for a new model; remove it, or train.init_from")
        return self


class DecodeConfig(Section):
    beam: Annotated[Count, Field(le=1000)] = option(
        5, "Hypotheses kept; 1 is greedy. Default: the model's, usually 5."
    )
    length_penalty: Annotated[float, Field(ge=0, le=10)] = option(
        1.0, "A score is divided by length^X; higher favours longer output."
    )
    max_length: Length | None = option(
        None, "Most subwords in a translation. Default: follows the source."
    )
    batch_size: Count = option(64, "Sentences decoded together. Default: usually 64.")


class Hardware(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$"), AnyCase] = option(
        "auto", "auto, cpu, cuda, cuda:N or mps."
    )
    threads: Count | None = option(None, "CPU cores to use. Default: all physical ones.")


class Config(Hardware):
    preset: Annotated[Literal["auto"] | None, AnyCase] = None
    output_dir: Location
    seed: Seed = 1
    data: DataConfig
    tokenizer: TokenizerConfig = TokenizerConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    decode: DecodeConfig = DecodeConfig()

    def with_defaults(self, section: str, **defaults: object) -> Self:
        """A copy in which some keys of a section have these values, unless they were set."""
        given = getattr(self, section)
        unset = {key: value for key, value in defaults.items() if key not in given.model_fields_set}
        return self.model_copy(update={section: given.model_copy(update=unset)})

    @field_validator("train")
    @classmethod
    def _consistency_has_dropout(cls, train: TrainConfig, info: ValidationInfo) -> TrainConfig:
        model = info.data.get("model")  # absent if it has an error of its own
        if train.consistency and model and not model.has_dropout:
            raise ValueError(
                "consistency compares two passes that differ by their dropout. Set model.dropout "
                "above 0, or train.consistency to 0"
            )
        return train
