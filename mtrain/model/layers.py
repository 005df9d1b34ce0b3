"""The encoder's and the decoder's layer, and the parts they share."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from mtrain.config.schema import ModelConfig
from mtrain.model.attention import CrossAttention, SelfAttention, SelfContext, SourceContext
from mtrain.model.dropout import Dropout
from mtrain.model.linear import Linear

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "swiglu": functional.silu,  # the gate of these two is in FeedForward
    "geglu": partial(functional.gelu, approximate="tanh"),
}


def layer_norm(config: ModelConfig) -> nn.LayerNorm | nn.RMSNorm:
    """gamma (x - mean) / sqrt(var + eps) + beta, with the biased variance.

    RMSNorm leaves out the mean and beta: gamma x / sqrt(mean(x^2) + eps).
    """
    kind = nn.RMSNorm if config.norm_type == "rms" else nn.LayerNorm
    return kind(config.dim, eps=config.norm_eps)


class FeedForward(nn.Module):
    """act(x W1 + b1) W2 + b2, or with SwiGLU (silu(x W1) * (x W3)) W2."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        bias = config.bias and not config.is_gated
        self.w1 = Linear(config.dim, config.ffn_dim, bias)
        self.w2 = Linear(config.ffn_dim, config.dim, bias)
        self.w3 = Linear(config.dim, config.ffn_dim, bias) if config.is_gated else None
        self.activation = ACTIVATIONS[config.activation]
        self.dropout = Dropout(config.activation_dropout)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.w1(x))
        if self.w3 is not None:
            hidden = hidden * self.w3(x)
        return self.w2(self.dropout(hidden))


class Residual(nn.Module):
    """norm(x + f(x)) around a sub-layer f, or with pre-norm x + f(norm(x))."""

    def __init__(self, sublayer: nn.Module, config: ModelConfig) -> None:
        super().__init__()
        self.sublayer = sublayer
        self.norm = layer_norm(config)
        self.norm_first = config.norm == "pre"
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, *context: SelfContext | SourceContext) -> Tensor:
        if self.norm_first:
            return x + self.dropout(self.sublayer(self.norm(x), *context))
        return self.norm(x + self.dropout(self.sublayer(x, *context)))


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig, seed: int, index: int) -> None:
        super().__init__()
        self.self_attention = Residual(SelfAttention(config, seed, index, causal=False), config)
        self.feed_forward = Residual(FeedForward(config), config)

    def forward(self, x: Tensor, own: SelfContext) -> Tensor:
        return self.feed_forward(self.self_attention(x, own))


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig, seed: int, index: int) -> None:
        super().__init__()
        self.self_attention = Residual(SelfAttention(config, seed, index, causal=True), config)
        self.cross_attention = Residual(CrossAttention(config), config)
        self.feed_forward = Residual(FeedForward(config), config)

    def forward(self, x: Tensor, own: SelfContext, source: SourceContext) -> Tensor:
        x = self.self_attention(x, own)
        x = self.cross_attention(x, source)
        return self.feed_forward(x)
