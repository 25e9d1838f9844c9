"""Chooses how a model trains on a GPU, from an estimate of the memory that it takes."""

from dataclasses import dataclass
from typing import Any

import torch

from unseen.lab.config.sections import Hardware
from unseen.lab.models import count_parameters

# The rest is for the allocator's gaps, the libraries' buffers and the error of the estimate.
_USABLE = 0.8
# Bytes a parameter: its weight and a bfloat16 copy; if it is trained, a gradient and two moments.
_FROZEN, _TRAINED = 6, 18
# Bytes a token in bfloat16: for each unit of a layer's width, and for each word of the vocabulary.
_LAYER, _LAYER_INPUT, _LOGIT = 120, 4, 16


@dataclass(frozen=True)
class Load:
    """What is trained."""

    model: Any  # its config
    length: int  # tokens in the longest sequence
    is_lora: bool = False

    def sequence_bytes(self, is_bfloat16: bool, is_checkpointed: bool = False) -> int:
        text = self.model.get_text_config()
        layers = text.num_hidden_layers
        kept = layers * _LAYER_INPUT + _LAYER if is_checkpointed else layers * _LAYER
        token = kept * text.hidden_size * (1 if is_bfloat16 else 2) + _LOGIT * text.vocab_size
        return self.length * token


@dataclass(frozen=True)
class Layout:
    is_sharded: bool
    is_checkpointed: bool
    sequences: int  # the most on a device at once; 0 for no limit


def memory_of(device: torch.device) -> int | None:
    return torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else None


def layout_for(
    load: Load, hardware: Hardware, memory: int | None, processes: int, is_bfloat16: bool
) -> Layout:
    """Sharding and checkpointing both cost time, so `auto` takes each only for want of room."""
    is_sharded = hardware.fsdp is True and processes > 1
    is_checkpointed = hardware.activation_checkpointing is True
    if memory is None:
        return Layout(is_sharded, is_checkpointed, 0)
    usable = int(_USABLE * memory)
    state = count_parameters(load.model) * (_FROZEN if load.is_lora else _TRAINED)
    if hardware.fsdp == "auto":
        is_sharded = processes > 1 and state > usable / 2
    room = usable - state // (processes if is_sharded else 1)
    if hardware.activation_checkpointing == "auto":
        is_checkpointed = load.sequence_bytes(is_bfloat16) > room
    sequences = room // load.sequence_bytes(is_bfloat16, is_checkpointed)
    return Layout(is_sharded, is_checkpointed, max(sequences, 1))
