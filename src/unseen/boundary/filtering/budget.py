"""Sampling down to a token budget: documents with the fewest later words first, ties by lot."""

import hashlib
from collections import Counter
from dataclasses import dataclass

# Shards report their tokens by rank, not by document, so the report stays small at any scale.
SHARE_STEPS, LOTS = 200, 64


def rank_of(later_share: float, seed: int, place: str, row: int) -> int:
    lot = hashlib.blake2b(f"{seed} {place} {row}".encode(errors="replace"), digest_size=1).digest()
    return -int(-later_share * SHARE_STEPS // 1) * LOTS + lot[0] % LOTS


@dataclass(frozen=True)
class Allowance:
    """A shard keeps its documents under this rank, and this many tokens of those at it."""

    rank: int
    tokens: int


def allowances(shards: list[dict[int, int]], budget: int) -> list[Allowance]:
    """From each shard's tokens by rank."""
    total: Counter[int] = Counter()
    for tokens in shards:
        total.update(tokens)
    last = (SHARE_STEPS + 1) * LOTS
    for rank in sorted(total):
        if total[rank] > budget:
            last = rank
            break
        budget -= total[rank]
    given = []
    for tokens in shards:
        given.append(Allowance(last, min(tokens.get(last, 0), budget)))
        budget -= given[-1].tokens
    return given
