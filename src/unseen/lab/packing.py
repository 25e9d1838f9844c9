"""Packs token sequences into one row, in which a start that they share is computed once.

Chats share their preamble, choices their question, and the texts of `detect` whole items. A row is
a tree of tokens. Its mask lets each token see only its ancestors, so no result changes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

# A row's mask grows with the square of its length.
_MAX_ROOM = 2048

Tokens = Sequence[int]


@dataclass
class Row:
    tokens: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)  # by sequence, its tokens' places


def pack(sequences: Sequence[Tokens], room: int) -> Iterator[Row]:
    """Rows of at most `room` tokens. A longer sequence shares its row only with its own starts."""
    row, path = Row(), list[int]()
    for n in sorted(range(len(sequences)), key=lambda n: tuple(sequences[n])):
        tokens, shared = sequences[n], 0
        while shared < min(len(path), len(tokens)) and row.tokens[path[shared]] == tokens[shared]:
            shared += 1
        if shared < len(row.tokens) and len(row.tokens) + len(tokens) - shared > room:
            yield row
            row, shared = Row(), 0
        first = len(row.tokens)
        row.tokens += tokens[shared:]
        row.paths[n] = path = [*path[:shared], *range(first, len(row.tokens))]
    if row.paths:
        yield row


def model_inputs(rows: Sequence[Row], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    width = max(len(row.tokens) for row in rows)
    # Padding on the right needs no mask, since no token looks ahead.
    tokens = torch.tensor([row.tokens + [0] * (width - len(row.tokens)) for row in rows])
    if all(max(map(len, row.paths.values())) == len(row.tokens) for row in rows):
        return {"input_ids": tokens}
    positions = torch.zeros_like(tokens)
    sees = torch.eye(width, dtype=torch.bool).repeat(len(rows), 1, 1)  # row, token, earlier token
    for n, row in enumerate(rows):
        for path in map(torch.tensor, row.paths.values()):
            positions[n, path] = torch.arange(len(path))
            sees[n, path[:, None], path] = True
    mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees.tril(), torch.finfo(dtype).min)
    return {"input_ids": tokens, "position_ids": positions, "attention_mask": mask[:, None]}


@torch.no_grad()
def room_of(model: Any, widths: int = 1) -> int:
    """The tokens to put in a row, or 0 for a model that would read one wrongly, such as Mamba."""
    if not model.is_backend_compatible() or not _reads_rows(model):
        return 0
    config = model.config.get_text_config()
    # A row as long as the model is wide spends about a seventh of its time on attention.
    room = min(_MAX_ROOM, widths * config.hidden_size)
    windows = ("sliding_window", "attention_chunk_size", "max_position_embeddings")
    return min(room, *(getattr(config, name, None) or room for name in windows))


def _reads_rows(model: Any) -> bool:
    # Ordinary tokens. Special ones out of place can magnify rounding a hundred times.
    count = model.config.get_text_config().vocab_size
    tokens = [(count // 2 + n) % count for n in range(7)]
    sequences = [tokens[:5], [tokens[0], *tokens[5:]]]
    [row] = pack(sequences, _MAX_ROOM)
    inputs = model_inputs([row], model.dtype) | {"logits_to_keep": torch.tensor(row.paths[1])}
    alone = model(torch.tensor(sequences[1:], device=model.device), use_cache=False).logits
    try:
        packed = model(**{k: v.to(model.device) for k, v in inputs.items()}, use_cache=False).logits
        error = (packed - alone).abs().max() / alone.abs().max()
    except (TypeError, ValueError, RuntimeError, IndexError):
        return False
    return bool(error < max(1e-4, 4 * torch.finfo(model.dtype).eps))
