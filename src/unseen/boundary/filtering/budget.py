"""Sampling down to a token budget: documents with the fewest later words first, ties by lot."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

# Shards report their tokens by rank, not by document, so the report stays small at any scale.
SHARE_STEPS, LOTS = 200, 64


def rank_of(later_share: float, seed: int, place: str, row: int) -> int:
    lot = hashlib.blake2b(f"{seed} {place} {row}".encode(errors="replace"), digest_size=1).digest()
    return -int(-later_share * SHARE_STEPS // 1) * LOTS + lot[0] % LOTS


class Weight(NamedTuple):
    """Of one shard's documents at one rank."""

    rank: int
    tokens: int
    shortest: int


@dataclass(frozen=True)
class Allowance:
    """A shard keeps its documents under this rank, and so many tokens at some of the others."""

    rank: int
    tokens: dict[int, int]  # by rank


def allowances(shards: list[list[Weight]], budget: int) -> list[Allowance]:
    """Documents too long for what is left are passed over, or one book could leave it unspent."""
    in_turn = sorted((each.rank, n, each) for n, own in enumerate(shards) for each in own)
    first_cut = (SHARE_STEPS + 1) * LOTS
    given: list[dict[int, int]] = [{} for _ in shards]
    for rank, shard, weight in in_turn:
        if weight.tokens > budget:
            first_cut = min(first_cut, rank)
        if weight.shortest <= budget:
            given[shard][rank] = min(weight.tokens, budget)
            budget -= given[shard][rank]
    return [
        Allowance(first_cut, {rank: n for rank, n in own.items() if rank >= first_cut})
        for own in given
    ]
