"""Where models run: on ONNX Runtime for the CPU, and on PyTorch for a GPU."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from unseen.common.messages import UnseenError

Device = Literal["auto", "cpu", "cuda"]


def session_of(model: Path | bytes) -> Any:
    """It may be shared between threads, and each call uses one core."""
    # Its builds report to their maker from the moment they load, before any call can say no.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def uses_gpu(device: Device, is_worth_it: bool) -> bool:
    if device == "cuda" and not _torch_has_gpu():
        fix = "install a build of torch for your GPU, or give --device cpu"
        raise UnseenError("PyTorch finds no CUDA device", fix=fix)
    return device == "cuda" or (device == "auto" and is_worth_it and has_gpu())


@cache
def has_gpu() -> bool:
    """Torch takes seconds to import, so it is asked last."""
    return bool(shutil.which("nvidia-smi") or shutil.which("rocm-smi")) and _torch_has_gpu()


def _torch_has_gpu() -> bool:
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()
