"""Greedy replies. Unlike in `generate`, one that has ended leaves the batch and costs no more."""

from collections.abc import Callable
from typing import Any

import torch


def write_greedily(
    model: Any, prompts: Any, max_new_tokens: int, has_ended: Callable[[list[int]], bool]
) -> list[list[int]]:
    """`prompts` are padded on the left. The model must be one that `packing.room_of` accepts."""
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
