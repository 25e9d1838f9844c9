"""One shard's work: its decisions, its kept rows, its share of a token budget, and its counts."""

import hashlib
from array import array
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from unseen.boundary.filtering.decisions import EXAMPLES, Decided, decide_shard, start_of
from unseen.boundary.filtering.passages import cut_rows
from unseen.boundary.model import NOTCHES
from unseen.boundary.stages.cascade import Cascade
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import ShardReader
from unseen.corpus.rewriting.copies import keep_rows
from unseen.engine.passes import Task
from unseen.inference.encoders import has_gpu
from unseen.results.boundary import DECISIONS, KEPT, Decision, Passage, PassageDecision, Sample
from unseen.results.records import to_lines

# Shards report their tokens by rank, not by document, so the report stays small at any scale.
SHARE_STEPS, LOTS = 200, 64

MAX_SKIPPED = 20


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
    """Shares out a token budget: documents with the fewest later words first, and ties by lot.

    Those too long for what is left are passed over, or one book could leave it unspent.
    """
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


@dataclass
class Tally:
    """What the summary needs from one shard."""

    stages: dict[str, int] = field(default_factory=Counter)  # documents by stage, or "kept"
    topics: dict[str, int] = field(default_factory=Counter)  # kept tokens
    examples: dict[str, list[Sample]] = field(default_factory=dict)  # by stage or topic
    skipped: list[str] = field(default_factory=list)
    skipped_count: int = 0
    tokens: int = 0
    kept_in_part: int = 0
    all_tokens: int = 0
    # By the first notch that keeps them: documents, and their tokens.
    notched: list[list[int]] = field(default_factory=lambda: [[0, 0] for _ in NOTCHES])
    fingerprint: str = ""
    unread: list[str] = field(default_factory=list)

    def count(self, file: str, decided: Decided) -> None:
        for decision in decided.decisions:
            self.stages[decision.stage or KEPT] += 1
            self.all_tokens += decision.tokens
            if decision.score is not None and decision.score <= NOTCHES[-1]:
                counts = self.notched[bisect_left(NOTCHES, decision.score)]
                counts[:] = counts[0] + 1, counts[1] + decision.tokens
        for stage, sample in decided.examples:
            self._show(stage or (KEPT if sample.row in decided.kept else "budget"), sample)
        for row, kept in decided.kept.items():
            self.tokens += kept.tokens
            self.kept_in_part += row in decided.cuts
            for topic, tokens, text in kept.windows:
                self.topics[topic] += tokens
                self._show(topic, Sample(file, row, None, start_of(text)))
        self.unread = sorted({*self.unread, *decided.unread})[:MAX_SKIPPED]
        self.skipped_count += len(decided.skipped)
        room = MAX_SKIPPED - len(self.skipped)
        self.skipped += [f"{each.place}: {each.reason}" for each in decided.skipped[:room]]

    def _show(self, name: str, sample: Sample) -> None:
        if len(own := self.examples.setdefault(name, [])) < EXAMPLES:
            own.append(sample)


@dataclass(frozen=True)
class ShardFilter:
    """What `engine.passes` runs on each shard. A task is given the shard's place in the corpus,
    so that a sample does not depend on where the corpus lies; and then its allowance, if any."""

    cascade: Cascade
    named: CorpusFields
    token_budget: int | None
    seed: int
    passages: bool

    @property
    def needs_gpu(self) -> bool:
        return self.cascade.transformer == "modernbert" and has_gpu()

    def weigh(self, task: Task) -> dict[str, Any]:
        """The pass before a budget is shared out: the tokens within the boundary, by rank."""
        reader, by_rank = ShardReader(task.shard, self.named.is_known), dict[int, Weight]()
        for decided in decide_shard(reader, self.cascade, self.named, self.passages, task.threads):
            for row, kept in decided.kept.items():
                rank = rank_of(kept.later_share, self.seed, task.given, row)
                _, total, shortest = by_rank.get(rank, (rank, 0, kept.tokens))
                by_rank[rank] = Weight(rank, total + kept.tokens, min(shortest, kept.tokens))
        return {"weights": list(map(list, by_rank.values()))}

    def __call__(self, task: Task) -> dict[str, Any]:
        reader, tally = (
            ShardReader(task.shard, self.named.is_known),
            Tally(fingerprint=task.fingerprint),
        )
        kept_rows, rows = array("q"), 0
        cuts: dict[int, list[Passage]] = {}  # by row of the copy
        place, allowance = task.given
        left = Counter(allowance.tokens if allowance else {})
        chunks = decide_shard(reader, self.cascade, self.named, self.passages, task.threads)
        with (task.folder / DECISIONS).open("wb") as file:
            for decided in chunks:
                if allowance:
                    self._sample(decided, place, allowance, left)
                file.write(to_lines(map(self._as_written, decided.decisions)))
                tally.count(reader.name, decided)
                for row in sorted(decided.kept):
                    if row in decided.cuts:
                        cuts[len(kept_rows)] = decided.cuts[row]
                    kept_rows.append(row)
                rows = decided.decisions[-1].row + 1 if decided.decisions else rows
        kept = np.zeros(rows, np.bool_)
        kept[np.asarray(kept_rows)] = True
        keep_rows(reader, kept, task.copy)
        if cuts:
            cut_rows(task.copy, task.shard.path.name, self.named, cuts)
        return {"documents": sum(tally.stages.values()), **msgspec.to_builtins(tally)}

    def _as_written(self, each: Decision) -> Decision:
        """With --passages, a dropped row lists none."""
        if each.kept or not self.passages:
            return each
        fields: dict[str, Any] = vars(each) | {"passages": []}
        return PassageDecision(**fields)

    def _sample(self, decided: Decided, place: str, allowance: Allowance, left: Counter) -> None:
        """Drops what is over the allowance, and takes the rest from the tokens `left` by rank."""
        for decision in (each for each in decided.decisions if each.kept):
            kept = decided.kept[decision.row]
            rank = rank_of(kept.later_share, self.seed, place, decision.row)
            if kept.tokens <= left[rank]:
                left[rank] -= kept.tokens
            elif rank >= allowance.rank:
                decision.kept, decision.stage = False, "budget"
                decision.reason = f"over the token budget, with {kept.later_share:.1%} later words"
                del decided.kept[decision.row]
