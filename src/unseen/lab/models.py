"""Opens Hugging Face models, and words prompts and examples as their tokens."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from unseen.common.messages import UnseenError, cause_of
from unseen.engine.control import available_cores
from unseen.lab.examples import Example, Turn, plain_prompt
from unseen.lab.inputs import digest

# For a model whose config gives none; lm-eval assumes the same.
_USUAL_CONTEXT = 2048
_MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model")


@contextmanager
def _opening(name: str | Path) -> Iterator[None]:
    try:
        if str(name).startswith((".", os.sep)):  # or Transformers calls it a bad name for the Hub
            Path(name).stat()
        yield
    except Exception as error:  # the hub, its HTTP client and each format have their own kinds
        raise UnseenError(
            f"cannot load the model {name}",
            cause_of(error),
            fix="the name of a causal language model on Hugging Face, or a folder that holds one",
        ) from None


def open_config(name: str | Path) -> Any:
    with _opening(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False)


def open_model(name: str | Path, dtype: Any = torch.float32) -> Any:
    with _opening(name):
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            name, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        model, loading = loaded
        if missing := sorted(loading["missing_keys"]):  # they would be left random
            raise ValueError(f"it has no weights for {', '.join(missing[:3])}")
    return model


def plain_generation(model: Any, tokenizer: Any) -> None:
    """Drops the model's own sampling settings and penalties, which would change the scores."""
    own = model.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])} - {None}
    model.generation_config = GenerationConfig(
        eos_token_id=sorted(ends), pad_token_id=tokenizer.pad_token_id
    )


def fingerprint(name: str) -> str:
    """The hash of a model's files, or its revision on the Hub."""
    open_config(name)
    if Path(name).is_dir():
        return digest(*sorted(p for p in Path(name).iterdir() if p.suffix in _MODEL_FILES))
    cached = try_to_load_from_cache(name, "config.json")  # in a folder named for the revision
    return f"revision:{Path(str(cached)).parent.name}"


def count_parameters(config: Any) -> int:
    with _opening(config.name_or_path), torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
    return model.num_parameters()


@dataclass(frozen=True)
class Encoder:
    tokenizer: Any
    is_chat: bool
    context: int

    @classmethod
    def of(cls, name: str | Path, chat_template: bool) -> "Encoder":
        config = open_config(name).get_text_config()
        with _opening(name):
            tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if not tokenizer.encode("a", add_special_tokens=False):
                raise ValueError("it has no tokenizer")
            if tokenizer.eos_token is None:
                raise ValueError("its tokenizer has no end-of-text token")
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        context = getattr(config, "max_position_embeddings", None) or _USUAL_CONTEXT
        return cls(tokenizer, chat_template and bool(tokenizer.chat_template), context)

    @property
    def start(self) -> int:
        """The token that a text's first token is predicted from."""
        first = self.tokenizer.bos_token_id
        return self.tokenizer.eos_token_id if first is None else first

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def prompt(self, turns: Sequence[Turn]) -> str:
        return self._chat(turns, is_open=True) if self.is_chat else plain_prompt(turns)

    def prompt_tokens(self, prompt: str) -> list[int]:
        return self.tokenizer.encode(prompt, add_special_tokens=not self.is_chat)

    def pair(self, prompt: str, reply: str) -> tuple[list[int], list[int]]:
        """The tokens of a prompt, and those that the reply adds to them."""
        first = self.prompt_tokens(prompt)
        if self.is_chat:
            return first, self.tokens(reply)
        return first, self.prompt_tokens(f"{prompt} {reply}")[len(first) :]

    def example(self, example: Example) -> tuple[list[int], list[int]]:
        """As `pair`, with the end of the turn."""
        end = [self.tokenizer.eos_token_id]
        if not example.turns:
            return [self.start], self.tokens(example.reply) + end
        prompt = self.prompt(example.turns)
        if self.is_chat:
            whole = self._chat([*example.turns, ("assistant", example.reply)], is_open=False)
            if whole.startswith(prompt):
                return self.prompt_tokens(prompt), self.tokens(whole[len(prompt) :])
        first, rest = self.pair(prompt, example.reply)
        return first, rest + end

    def _chat(self, turns: Sequence[Turn], is_open: bool) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        try:
            return self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=is_open, enable_thinking=False
            )
        except TemplateError as error:
            roles = ", ".join(role for role, _ in turns[:8])
            raise UnseenError(f"the chat template refuses the turns {roles}: {error}") from None


def choose_device(name: str | None) -> torch.device:
    try:
        found = torch.accelerator.is_available() and torch.accelerator.current_accelerator()
        device = torch.device(name or found or "cpu")
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = f"cannot use the device {name}"
        raise UnseenError(cause, cause_of(error), fix="--device cpu") from None
    return device


def use_threads(count: int | None) -> None:
    """By default the cores are shared out among the processes on this machine."""
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    torch.set_num_threads(count or max(1, available_cores() // processes))
