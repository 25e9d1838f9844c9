"""What is chosen for a GPU. None is needed: the estimate is checked on the CPU."""

from dataclasses import replace

import pytest

torch = pytest.importorskip("torch", reason="needs the `lab` extra")
pytest.importorskip("trl", reason="needs the `lab` extra")

from transformers import AutoModelForCausalLM  # noqa: E402

from unseen.lab.config.presets import preset  # noqa: E402
from unseen.lab.training.memory import Layout, Load, layout_for  # noqa: E402
from unseen.lab.training.pretraining import architecture  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "gigabytes", "processes", "is_sharded", "is_checkpointed", "sequences"),
    [
        ("10M", 80, 8, False, False, range(64, 1000)),  # its whole batch
        ("10M", 16, 1, False, False, range(16, 64)),
        ("0.6B", 80, 8, False, False, range(1, 4)),
        ("0.6B", 40, 1, False, True, range(1, 4)),
        ("5B", 80, 8, True, True, range(2, 8)),
    ],
)
def test_a_preset_is_sharded_and_checkpointed_only_for_want_of_room(
    name, gigabytes, processes, is_sharded, is_checkpointed, sequences
):
    config = preset("twins", name)
    load = Load(architecture(config.pretraining), config.pretraining.context)
    layout = layout_for(load, config.hardware, gigabytes * 10**9, processes, True)
    assert (layout.is_sharded, layout.is_checkpointed) == (is_sharded, is_checkpointed)
    assert layout.sequences in sequences and not config.pretraining.micro_batch


def test_what_the_config_says_is_obeyed():
    config = preset("twins", "10M")
    load = Load(architecture(config.pretraining), 1024)
    forced = replace(config.hardware, fsdp=True, activation_checkpointing=True)
    layout = layout_for(load, forced, 80 * 10**9, 2, True)
    assert layout.is_sharded and layout.is_checkpointed
    assert layout_for(load, config.hardware, None, 2, False) == Layout(False, False, 0)


@pytest.mark.parametrize("is_bfloat16", [False, True])
@pytest.mark.parametrize("size", ["10M", "0.6B"])
def test_the_estimate_covers_what_autograd_keeps(size, is_bfloat16):
    config = architecture(replace(preset("twins").pretraining, size=size))
    config.num_hidden_layers, config.layer_types = 2, config.layer_types[:2]
    model = AutoModelForCausalLM.from_config(config)

    def kept(rows):
        tokens, sizes = torch.zeros((rows, 16), dtype=torch.long), {}

        def note(tensor):
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        hooks = torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor)
        with hooks, torch.autocast("cpu", enabled=is_bfloat16):
            model(tokens, labels=tokens, use_cache=False)
        return sum(sizes.values())

    measured = kept(3) - kept(2)  # the weights cancel
    assert measured < Load(config, 16).sequence_bytes(is_bfloat16) < 3 * measured
