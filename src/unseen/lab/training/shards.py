"""Token shards on disk, and the order in which training reads them. Memory stays constant."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

_TOKEN = np.dtype("<u4")
TOKENS_A_SHARD = 1 << 28
_CHARACTERS_A_BATCH = 1 << 19


def write_shards(texts: Iterable[str], tokenizer: Tokenizer, folder: Path) -> None:
    """Each document follows an end-of-text token. The files, joined, are one stream."""
    written = 0
    for batch in _batches(texts):
        encoded = tokenizer.encode_batch_fast(batch)
        tokens = np.fromiter(chain.from_iterable(each.ids for each in encoded), _TOKEN)
        with (folder / f"{written // TOKENS_A_SHARD:06}.u32").open("ab") as file:
            tokens.tofile(file)
        written += len(tokens)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text)) >= _CHARACTERS_A_BATCH:
            yield batch
            batch, size = [], 0
    yield batch


class Blocks:
    """`count` sequences of `context` tokens. Each pass over the shards has an order of its own.

    A sequence is a function of its index, so a resumed run reads on from the same place, and any
    number of processes read the same sequences. With `sample`, only so many of the shards'
    sequences are ever read: evenly spaced ones, from a random start.
    """

    def __init__(
        self, folder: Path, context: int, count: int, seed: int | str, sample: int = 0
    ) -> None:
        self._files = sorted(folder.glob("*.u32"))
        sizes = [file.stat().st_size // _TOKEN.itemsize // context for file in self._files]
        self._starts = [0, *accumulate(sizes)]
        self._context, self._count, self._seed = context, count, seed
        self.available = min(sample or self._starts[-1], self._starts[-1])
        self._phase = Random(f"{seed} sample").randrange(self._starts[-1]) if sample else 0
        self.inserts: dict[int, list[int]] = {}  # tokens that take the start of a sequence

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, NDArray[np.int64]]:
        if index >= self._count:
            raise IndexError(index)
        block = self._shuffled(*divmod(index, self.available))
        block = (block * self._starts[-1] + self._phase) // self.available
        shard = bisect_right(self._starts, block) - 1
        offset = (block - self._starts[shard]) * self._context * _TOKEN.itemsize
        # Read, not mapped: mapped pages would count towards the process's memory.
        tokens = np.fromfile(self._files[shard], _TOKEN, self._context, offset=offset)
        joined = np.append(self.inserts.get(index, []), tokens)[: self._context].astype(np.int64)
        return {"input_ids": joined, "labels": joined}

    def _shuffled(self, epoch: int, place: int) -> int:
        """A permutation with no table: a stride that shares no factor with the number of blocks."""
        rng = Random(f"{self._seed} {epoch}")
        stride = round(self.available * rng.uniform(0.25, 0.75))
        while math.gcd(stride, self.available) != 1:
            stride += 1
        return (rng.randrange(self.available) + place * stride) % self.available


def spread(documents: Sequence[list[int]], count: int, context: int) -> dict[int, list[int]] | None:
    """Inserts for the first `count` sequences, evenly. None if the documents do not fit."""
    pieces = [each[n : n + context] for each in documents for n in range(0, len(each), context)]
    inserts: dict[int, list[int]] = {}
    place = 0
    for n, piece in enumerate(pieces):
        place = max(place, n * count // len(pieces))
        place += len(inserts.get(place, ())) + len(piece) > context
        if place >= count:
            return None
        inserts.setdefault(place, []).extend(piece)
    # A document's first token is the end-of-text token, which here closes the last one inserted.
    return {place: [*tokens, documents[0][0]] for place, tokens in inserts.items()}
