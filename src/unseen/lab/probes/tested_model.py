"""A model under test: the likelihood that it gives a text, and what it writes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from unseen.lab.examples import STOPS
from unseen.lab.models import Encoder, open_model, plain_generation
from unseen.lab.packing import model_inputs, pack, room_of

# Logits in one batch: 1 GB as float32. A batch of long texts has fewer rows.
_MAX_LOGITS = 1 << 28
# A CPU is no faster with more tokens in a batch, and is slower once they outgrow its cache.
_CPU_TOKENS = 1024
_MOMENT_ROWS = 16  # of logits at once, which likewise stay in the cache
_STOP_TOKENS = max(map(len, STOPS))  # the most that a stop can take

Pair = tuple[list[int], list[int]]
# Each token's log-probability, and if asked for, the same in standard deviations from the mean.
TokenScores = tuple[np.ndarray, np.ndarray | None]


@dataclass
class TestedModel:
    model: Any
    encoder: Encoder
    batch_size: int
    on_batch: Callable[[int, int], None]
    cut: int = 0  # prompts that lost their start, to fit the context
    unfinished: int = 0  # replies that reached the limit of new tokens
    is_capped: bool = False  # that limit was the context's, and not the one asked for

    @classmethod
    def of(
        cls,
        name: str | Path,
        chat_template: bool,
        device: torch.device,
        batch_size: int,
        on_batch: Callable[[int, int], None] = lambda done, total: None,
    ) -> "TestedModel":
        encoder = Encoder.of(name, chat_template)
        model = open_model(name, torch.float32 if device.type == "cpu" else "auto")
        plain_generation(model, encoder.tokenizer)
        return cls(model.to(device).eval(), encoder, batch_size, on_batch)

    def bits(self, texts: Sequence[str]) -> list[float]:
        """Of each whole text. Every token counts once, in the windows that lm-eval uses."""
        size, pairs, owners = self.encoder.context, [], []
        for n, text in enumerate(texts):
            tokens = [self.encoder.start, *self.encoder.tokens(text)]
            for start in range(1, len(tokens), size):
                end = min(start + size, len(tokens))
                pairs.append((tokens[max(0, end - size - 1) : start], tokens[start:end]))
                owners.append(n)
        totals = [0.0] * len(texts)
        for n, value in zip(owners, self.log_likelihoods(pairs), strict=True):
            totals[n] -= value / math.log(2)
        return totals

    def log_likelihoods(self, pairs: Sequence[Pair]) -> list[float]:
        """Of each pair's second part, after its first, in nats."""
        size, values = self.encoder.context + 1, [0.0] * len(pairs)
        self.cut += sum(len(first) + len(second) > size for first, second in pairs)
        for done in self.token_scores([(first + second)[-size:] for first, second in pairs]):
            for n, (own, _) in done.items():
                values[n] = float(own[max(0, len(own) - len(pairs[n][1])) :].sum())
        return values

    @torch.inference_mode()
    def token_scores(
        self, sequences: Sequence[Sequence[int]], standardise: bool = False
    ) -> Iterator[dict[int, TokenScores]]:
        """Batch by batch, for each sequence, the scores of its tokens after the first."""
        rows = list(pack([tokens[:-1] for tokens in sequences], self._room))
        most = _MAX_LOGITS // len(self.encoder.tokenizer)
        most = min(most, _CPU_TOKENS) if self.model.device.type == "cpu" else most
        for batch in self._batches([row.tokens for row in rows], most):
            inputs = model_inputs([rows[n] for n in batch], self.model.dtype)
            inputs = {name: each.to(self.model.device) for name, each in inputs.items()}
            done: dict[int, TokenScores] = {}
            for n, logits in zip(batch, self.model(**inputs, use_cache=False).logits, strict=True):
                log_probs = logits[: len(rows[n].tokens)].float().log_softmax(-1)
                mean, spread = _moments(log_probs) if standardise else (None, None)
                for owner, path in rows[n].paths.items():
                    own = log_probs[path, list(sequences[owner][1:])]
                    z = (
                        None
                        if mean is None or spread is None
                        else (own - mean[path]) / spread[path]
                    )
                    done[owner] = own.cpu().numpy(), None if z is None else z.cpu().numpy()
            yield done

    @cached_property
    def _room(self) -> int:
        return room_of(self.model)

    @torch.inference_mode()
    def replies(
        self, prompts: Sequence[str], max_new_tokens: int, temperature: float = 0
    ) -> list[str]:
        """Greedy at temperature 0. Otherwise drawn from the whole distribution."""
        tokenizer, context = self.encoder.tokenizer, self.encoder.context
        self.is_capped |= max_new_tokens >= context // 2
        max_new_tokens = min(max_new_tokens, context // 2)
        whole = [self.encoder.prompt_tokens(prompt) for prompt in prompts]
        inputs = [tokens[max_new_tokens - context :] for tokens in whole]
        self.cut += sum(len(a) < len(b) for a, b in zip(inputs, whole, strict=True))
        stops = () if self.encoder.is_chat else STOPS
        options: dict[str, Any] = {"do_sample": False}
        if temperature:
            options = {"do_sample": True, "temperature": temperature, "top_k": 0}
        if stops:
            options |= {"stop_strings": list(stops), "tokenizer": tokenizer}
        texts, ends = [""] * len(prompts), set(self.model.generation_config.eos_token_id)

        def has_ended(reply: list[int]) -> bool:
            tail = tokenizer.decode(reply[-_STOP_TOKENS:]) if stops else ""
            return reply[-1] in ends or any(stop in tail for stop in stops)

        for batch in self._batches(inputs, self.batch_size * context):
            rows = {"input_ids": [inputs[n] for n in batch]}
            padded = tokenizer.pad(rows, padding_side="left", return_tensors="pt")
            padded = padded.to(self.model.device)
            if self._room and not temperature:
                written = write_greedily(self.model, padded, max_new_tokens, has_ended)
            else:
                options |= {"max_new_tokens": max_new_tokens, "use_cache": True}
                written = self.model.generate(**padded, **options)
                written = written[:, len(inputs[batch[0]]) :].tolist()
            for n, tokens in zip(batch, written, strict=True):
                texts[n] = full = tokenizer.decode(tokens, skip_special_tokens=True)
                for stop in stops:
                    texts[n] = texts[n].partition(stop)[0]
                self.unfinished += texts[n] == full and ends.isdisjoint(tokens)
        return texts

    def _batches(self, inputs: Sequence[Sequence[int]], room: int) -> Iterator[list[int]]:
        """Indices, the longest input first, with at most `room` tokens a batch."""
        order, done = sorted(range(len(inputs)), key=lambda n: -len(inputs[n])), 0
        while done < len(order):
            count = max(1, min(self.batch_size, room // len(inputs[order[done]])))
            yield order[done : done + count]
            done = min(done + count, len(order))
            self.on_batch(done, len(order))


def _moments(log_probs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """At each place, the mean and standard deviation of the log-probability of the next token."""
    means, spreads = [], []
    for part in log_probs.split(_MOMENT_ROWS):
        part = part.clamp(min=-100)  # a token that is ruled out would give 0 times infinity
        weights = part.exp()
        means.append((weights * part).sum(-1))
        spreads.append((weights * (part - means[-1][:, None]).square()).sum(-1).sqrt())
    return torch.cat(means), torch.cat(spreads).clamp(min=1e-6)


def write_greedily(
    model: Any, prompts: Any, max_new_tokens: int, has_ended: Callable[[list[int]], bool]
) -> list[list[int]]:
    """Unlike in `generate`, a reply that has ended leaves the batch and costs no more.

    `prompts` are padded on the left. The model must be one that `packing.room_of` accepts.
    """
    tokens, mask, cache = prompts["input_ids"], prompts["attention_mask"], None
    replies: list[list[int]] = [[] for _ in tokens]
    open_replies = replies
    for _ in range(max_new_tokens):
        output = model(
            tokens,
            attention_mask=mask,
            position_ids=(mask.cumsum(-1) - 1).clamp(min=0)[:, -tokens.shape[1] :],
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        tokens, cache = output.logits.argmax(-1), output.cache
        for reply, token in zip(open_replies, tokens[:, 0].tolist(), strict=True):
            reply.append(token)
        rows = [n for n, reply in enumerate(open_replies) if not has_ended(reply)]
        if not rows:
            break
        if len(rows) < len(open_replies):
            cache.batch_select_indices(torch.tensor(rows, device=tokens.device))
            tokens, mask, open_replies = tokens[rows], mask[rows], [open_replies[n] for n in rows]
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)
    return replies
