"""Qwen3 models from scratch, and more pretraining of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    Qwen3Config,
    Trainer,
    TrainingArguments,
    default_data_collator,
)

from unseen.common.messages import UnseenError
from unseen.lab.config.sections import SIZES, Pretraining
from unseen.lab.inputs import documents
from unseen.lab.models import open_model
from unseen.lab.training.memory import Load
from unseen.lab.training.shards import Blocks, write_shards
from unseen.lab.training.tokenizer import open_tokenizer
from unseen.lab.training.trainer import Arguments, fit
from unseen.lab.workspace import Workspace

# Past about this many passes over a corpus, repeated text is worth much less than new text.
_MANY_PASSES = 4


@dataclass(frozen=True)
class Tokenised:
    name: str
    shards: Path
    tokenizer: Path
    sample: int = 0  # how many of its sequences are trained on; 0 for all


def architecture(settings: Pretraining) -> Any:
    shape = SIZES[settings.size]
    values: dict[str, Any] = {
        "vocab_size": settings.vocabulary,
        "max_position_embeddings": settings.context,
        "tie_word_embeddings": True,
        # Qwen3's 0.02 at its smallest width. A tiny model learns far more slowly from that.
        "initializer_range": 0.02 * math.sqrt(1024 / shape.hidden_size),
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    return Qwen3Config(**shape._asdict(), **values)


def tokenise(space: Workspace, name: str, corpus: str | Path, tokenizer: Path) -> Tokenised:
    def fill(folder: Path) -> None:
        space.say(f"tokenising the {name} corpus")
        texts = documents(corpus, space.config.corpus.text_field)
        write_shards(texts, open_tokenizer(tokenizer), folder)

    shards = space.folder(f"data/tokens/{name}", fill)
    if not Blocks(shards, space.config.pretraining.context, 0, 0).available:
        cause = f"the {name} corpus has fewer tokens than pretraining.context"
        raise UnseenError(cause, fix="a larger corpus, and --restart")
    return Tokenised(name, shards, tokenizer)


def pretrain(
    space: Workspace, name: str, data: Tokenised, settings: Pretraining, seed: int
) -> Path:
    """The seed alone sets the first weights, so twins start from the same ones."""
    blocks = Blocks(
        data.shards, settings.context, settings.steps * settings.batch_size, seed, data.sample
    )

    def new_model() -> Any:
        return AutoModelForCausalLM.from_config(architecture(settings))

    return _fit(space, name, data, blocks, settings, seed, new_model, is_continued=False)


def pretrain_more(
    space: Workspace,
    name: str,
    base: Path,
    data: Tokenised,
    inserts: dict[int, list[int]],
    settings: Pretraining,
    seed: int,
) -> Path:
    """At a constant learning rate, so that every checkpoint is kept as a model to compare."""
    count = settings.steps * settings.batch_size
    blocks = Blocks(data.shards, settings.context, count, f"more {seed}")
    blocks.inserts = inserts
    return _fit(space, name, data, blocks, settings, seed, lambda: open_model(base), True)


def _fit(
    space: Workspace,
    name: str,
    data: Tokenised,
    blocks: Any,
    settings: Pretraining,
    seed: int,
    make_model: Callable[[], Any],
    is_continued: bool,
) -> Path:
    def make_trainer(arguments: Arguments) -> Trainer:
        if is_continued:
            arguments |= {"lr_scheduler_type": "constant_with_warmup", "lr_scheduler_kwargs": {}}
        return Trainer(
            make_model(),
            TrainingArguments(**arguments, train_sampling_strategy="sequential"),
            data_collator=default_data_collator,
            train_dataset=blocks,
            processing_class=AutoTokenizer.from_pretrained(data.tokenizer),
        )

    passes = len(blocks) / blocks.available
    if passes > _MANY_PASSES and not is_continued:
        space.note(f"Pretraining makes {passes:,.1f} passes over the {data.name} corpus.")
    tokens = len(blocks) * settings.context
    return fit(
        space,
        name,
        settings,
        Load(architecture(settings), settings.context),
        seed,
        make_trainer,
        tokens=tokens,
        passes=passes,
        keep_checkpoints=is_continued,
    )
