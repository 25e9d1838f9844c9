"""The shapes of the Qwen3 models that are trained from scratch."""

from typing import NamedTuple


class Shape(NamedTuple):
    hidden_size: int
    num_hidden_layers: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int


# Named for their parameters with the presets' vocabularies. 0.6B is the published Qwen3-0.6B;
# 1.3B and 5B are the layers of Qwen3-1.7B and Qwen3-4B, as many as give the paper's counts.
SIZES = {
    "0.15M": Shape(64, 2, 192, 4, 4, 16),
    "0.4M": Shape(96, 3, 256, 4, 4, 24),
    "1M": Shape(128, 4, 384, 4, 4, 32),
    "10M": Shape(320, 6, 960, 5, 5, 64),
    "100M": Shape(768, 12, 2048, 12, 4, 64),
    "0.6B": Shape(1024, 28, 3072, 16, 8, 128),
    "1.3B": Shape(2048, 20, 6144, 16, 8, 128),
    "5B": Shape(2560, 46, 9728, 32, 8, 128),
}
