"""SFT, in full or with LoRA, and GRPO with a checked reward."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig, PeftModel
from transformers import Trainer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from unseen.items.item import Item
from unseen.lab.examples import Example, asking
from unseen.lab.models import Encoder, open_config, open_model, plain_generation
from unseen.lab.packing import model_inputs, pack, room_of
from unseen.lab.probes.scoring_methods import check
from unseen.lab.training.memory import Load
from unseen.lab.training.trainer import Arguments, fit
from unseen.lab.workspace import Workspace

_NO_LOSS = -100


class _PackingTrainer(SFTTrainer):
    """Packs a batch into one row if it fits, and then predicts only the tokens of the replies."""

    data_collator: Any

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        # Twice as long a row as in scoring is still cheaper than padding.
        # Several processes never pack: TRL gathers the metrics of a padded batch from all of them,
        # and would wait for ever for one that had packed its own.
        self._room = room_of(model, widths=2) if PartialState().num_processes == 1 else 0
        self._dtype = model.dtype
        super().__init__(model, *args, **kwargs)
        self._pad, self.data_collator = self.data_collator, self._collate

    def _collate(self, batch: list[dict[str, Any]]) -> dict[str, Any]:
        row, *others = pack([each["input_ids"][:-1] for each in batch], self._room)
        if others or len(row.tokens) > self._room:
            return self._pad(batch)
        taught = [
            (place, label)
            for n, path in row.paths.items()
            for place, label in zip(path, batch[n]["labels"][1:], strict=True)
            if label != _NO_LOSS
        ]
        places, targets = torch.tensor(taught).T.contiguous()
        labels = torch.cat([torch.tensor([_NO_LOSS]), targets])  # the trainer counts them
        wanted = {"logits_to_keep": places, "labels": labels[None], "shift_labels": targets[None]}
        return model_inputs([row], self._dtype) | wanted

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if "logits_to_keep" in inputs:
            return Trainer.compute_loss(self, model, inputs | {"use_cache": False}, *args, **kwargs)
        return super().compute_loss(model, inputs, *args, **kwargs)


def tune(
    space: Workspace, name: str, base: str | Path, examples: Sequence[Example], seed: int
) -> Path:
    """The loss is on the replies. A LoRA is merged in, so that the folder is a whole model."""
    settings = space.config.tuning
    encoder = Encoder.of(base, space.config.model.chat_template)
    limit = min(settings.max_length, encoder.context)
    is_lora = settings.method == "lora"
    # Encoded here and not by TRL, so that the tokens are those that scoring will use.
    pairs = list(map(cache(encoder.example), examples))
    if any(len(prompt) + len(reply) > limit for prompt, reply in pairs):
        bound = "tuning.max_length" if limit < encoder.context else "the model's context"
        space.note(f"Some tuning examples are longer than {bound}, and lose their start.")

    def make_trainer(arguments: Arguments) -> SFTTrainer:
        rows = {
            "input_ids": [(prompt + reply)[-limit:] for prompt, reply in pairs],
            "labels": [([_NO_LOSS] * len(prompt) + reply)[-limit:] for prompt, reply in pairs],
        }
        lora = LoraConfig(
            task_type="CAUSAL_LM",
            r=settings.rank,
            lora_alpha=2 * settings.rank,
            target_modules="all-linear",
        )
        return _PackingTrainer(
            open_model(base),
            SFTConfig(
                **arguments,
                dataset_kwargs={"skip_prepare_dataset": True},
                pad_to_multiple_of=None,
            ),
            train_dataset=Dataset.from_dict(rows),
            processing_class=encoder.tokenizer,
            peft_config=lora if is_lora else None,
        )

    def merge(folder: Path) -> None:
        adapted: Any = PeftModel.from_pretrained(open_model(base), folder, torch_device="cpu")
        adapted.merge_and_unload().save_pretrained(folder)
        # Transformers would take the folder for an adapter, and load the base under it.
        (folder / "adapter").mkdir()
        for path in (*folder.glob("adapter_*"), *folder.glob("README.md")):
            path.rename(folder / "adapter" / path.name)

    passes = settings.steps * settings.batch_size / len(examples)
    finish = merge if is_lora else None
    load = Load(open_config(base), min(limit, max(len(a) + len(b) for a, b in pairs)), is_lora)
    return fit(space, name, settings, load, seed, make_trainer, passes=passes, finish=finish)


def reinforce(space: Workspace, name: str, base: Path, items: Sequence[Item], seed: int) -> Path:
    settings, scoring = space.config.grpo, space.config.scoring

    def right_answer(completions: list[str], index: list[int], **_: Any) -> list[float]:
        return list(map(float, check([items[n] for n in index], completions, scoring)))

    def make_trainer(arguments: Arguments) -> GRPOTrainer:
        encoder, model = Encoder.of(base, chat_template=False), open_model(base)
        plain_generation(model, encoder.tokenizer)
        letters = scoring.choices == "letters"
        prompts = [encoder.prompt([("user", asking(item, letters))]) for item in items]
        reward: Any = right_answer
        return GRPOTrainer(
            model,
            reward,
            GRPOConfig(
                **arguments | {"include_num_input_tokens_seen": "no"},  # its batches are text
                num_generations=settings.generations,
                temperature=settings.temperature,
                max_completion_length=settings.max_new_tokens,
                pad_to_multiple_of=None,
            ),
            train_dataset=Dataset.from_dict({"prompt": prompts, "index": range(len(items))}),
            processing_class=encoder.tokenizer,
        )

    passes = settings.steps * settings.batch_size / settings.generations / len(items)
    load = Load(open_config(base), space.config.tuning.max_length + settings.max_new_tokens)
    return fit(space, name, settings, load, seed, make_trainer, passes=passes)
