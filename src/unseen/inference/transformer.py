"""The layers of a small BERT, in 8 bits on ONNX Runtime, or in floats on PyTorch for a GPU.

Activations have fixed scales, so a text's vectors do not depend on its batch.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.inference.runtime import session_of

Vectors = NDArray[np.float32]
Weights = Mapping[str, Any]  # "3.up.bias": an array, or a tensor
# Takes texts of one length as [text, token, width], and gives the same shape.
Layers = Callable[[Vectors], Vectors]

HEADS, EPSILON = 12, 1e-12
LINEARS = ("qkv", "mixed", "up", "down")
# Seven bits, since eight overflow on processors without VNNI, and results would differ by machine.
WEIGHT_STEPS, INPUT_STEPS = 63, 127
SMOOTHED = 0.8
_FUSED = "com.microsoft"


def from_bert(stored: Callable[[str], Any], layers: int) -> dict[str, Vectors]:
    """Float weights under our names, from those of a BERT on the Hub."""
    names = {"mixed": "attention.output.dense", "up": "intermediate.dense", "down": "output.dense"}
    names |= {"norm1": "attention.output.LayerNorm", "norm2": "output.LayerNorm"}
    weights = {}
    for part in ("weight", "bias"):
        weights[f"norm.{part}"] = stored(f"embeddings.LayerNorm.{part}")
        for n in range(layers):
            own = (f"attention.self.{name}" for name in ("query", "key", "value"))
            joined = np.concatenate([stored(f"encoder.layer.{n}.{name}.{part}") for name in own])
            weights[f"{n}.qkv.{part}"] = joined
            for ours, theirs in names.items():
                weights[f"{n}.{ours}.{part}"] = stored(f"encoder.layer.{n}.{theirs}.{part}")
    kinds = stored("embeddings.token_type_embeddings.weight")
    return weights | {"positions": stored("embeddings.position_embeddings.weight") + kinds[0]}


def quantised(weights: Weights, ranges: Weights) -> dict[str, NDArray]:
    """`ranges` has, for each linear layer, the largest size of each input. Inputs with outliers
    pass most of their range on to the weights, as in SmoothQuant (Xiao et al., 2023)."""
    out = dict(weights)
    for name, largest in ranges.items():
        matrix, largest = out.pop(f"{name}.weight").T, largest.astype(np.float32) + 1e-3
        smoothing = largest**SMOOTHED / (np.abs(matrix).max(axis=1) + 1e-6) ** (1 - SMOOTHED)
        step = smoothing * (largest / smoothing).max() / INPUT_STEPS
        scales = np.abs(matrix := matrix * step[:, None]).max(axis=0) / WEIGHT_STEPS
        out[f"{name}.steps"] = np.rint(matrix / scales).astype(np.int8)
        out[f"{name}.scales"], out[f"{name}.input_steps"] = scales, step
    return out


def layers_of(weights: Weights, numbers: Sequence[int], on_gpu: bool) -> Layers:
    """From `quantised` weights. Layer 0 starts from the sum of a token's two embeddings."""
    return (_on_torch if on_gpu else _on_onnx)(weights, numbers)


def _on_onnx(weights: Weights, numbers: Sequence[int]) -> Layers:
    from onnx import GraphProto, TensorProto, helper, numpy_helper

    graph, names = GraphProto(name="encoder"), (f"v{n}" for n in count())

    def step(operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        given = [each if isinstance(each, str) else next(names) for each in inputs]
        arrays = [pair for pair in zip(inputs, given, strict=True) if not isinstance(pair[0], str)]
        graph.initializer.extend(numpy_helper.from_array(np.asarray(a), name) for a, name in arrays)
        made = [next(names) for _ in range(outputs)]
        graph.node.append(helper.make_node(operator, given, made, **attributes))
        return made if outputs > 1 else made[0]

    def linear(name: str, x: str) -> str:
        one, zero = np.float32(1), np.uint8(INPUT_STEPS + 1)
        x = step("QuantizeLinear", step("Mul", x, 1 / weights[f"{name}.input_steps"]), one, zero)
        steps, scales, bias = (weights[f"{name}.{part}"] for part in ("steps", "scales", "bias"))
        return step("MatMulIntegerToFloat", x, steps, one, scales, zero, "", bias, domain=_FUSED)

    def normed(name: str, x: str) -> str:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return step("LayerNormalization", x, scale, shift, epsilon=EPSILON)

    x = normed("norm", "x") if numbers[0] == 0 else "x"
    for n in numbers:
        parts = step("Split", linear(f"{n}.qkv", x), outputs=3, axis=-1, num_outputs=3)
        attended = step("MultiHeadAttention", *parts, num_heads=HEADS, domain=_FUSED)
        x = normed(f"{n}.norm1", step("Add", x, linear(f"{n}.mixed", attended)))
        inner = step("Gelu", linear(f"{n}.up", x))
        x = normed(f"{n}.norm2", step("Add", x, linear(f"{n}.down", inner)))
    graph.input.append(helper.make_tensor_value_info("x", TensorProto.FLOAT, None))
    graph.output.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, None))
    sets = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=9)
    session = session_of(model.SerializeToString())
    return lambda vectors: session.run(None, {"x": vectors})[0]


def forward(
    weights: Weights,
    numbers: Sequence[int],
    x: Any,
    mask: Any = None,
    watch: Callable[[str, Any], None] | None = None,
) -> Any:
    """On tensors of floats, which is also how the encoder is trained. `watch` sees the input of
    each linear layer."""
    from torch.nn import functional as f

    def linear(name: str, x: Any) -> Any:
        if watch is not None:
            watch(name, x)
        return f.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normed(name: str, x: Any) -> Any:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return f.layer_norm(x, scale.shape, scale, shift, EPSILON)

    x = normed("norm", x) if numbers[0] == 0 else x
    for n in numbers:
        parts = linear(f"{n}.qkv", x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = f.scaled_dot_product_attention(*parts, attn_mask=mask)
        x = normed(f"{n}.norm1", x + linear(f"{n}.mixed", attended.transpose(1, 2).flatten(2)))
        x = normed(f"{n}.norm2", x + linear(f"{n}.down", f.gelu(linear(f"{n}.up", x))))
    return x


def _on_torch(weights: Weights, numbers: Sequence[int], device: str = "cuda") -> Layers:
    import torch

    floats = {name: each for name, each in weights.items() if name.endswith(("weight", "bias"))}
    for name in (f"{n}.{part}" for n in numbers for part in LINEARS):
        matrix = weights[f"{name}.steps"] * weights[f"{name}.scales"]
        floats[f"{name}.weight"] = (matrix / weights[f"{name}.input_steps"][:, None]).T
    kind = torch.float16 if device == "cuda" else torch.float32
    tensors = {name: torch.tensor(each, dtype=kind, device=device) for name, each in floats.items()}

    @torch.inference_mode()
    def run(vectors: Vectors) -> Vectors:
        x = torch.from_numpy(vectors).to(device, kind)
        return forward(tensors, numbers, x).float().cpu().numpy()

    return run
