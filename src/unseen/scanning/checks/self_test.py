"""Plants known duplicates in a sample of the corpus's documents, in memory, and looks for them.

Such a duplicate is a plant. The flag `--probes` and the summary's fields have an older word for it.
"""

import math
import random
import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from unseen.corpus.batch import TextBatch
from unseen.items.duplicates import Duplicate
from unseen.items.item import Benchmark
from unseen.items.variant_rules import RULES, Rules
from unseen.results.intervals import wilson
from unseen.results.summary import Recall, SelfTest
from unseen.results.tally import KINDS
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.detector import Detector
from unseen.scanning.matching.selection import Origin, lots
from unseen.scanning.matching.text import Text

# More plants narrow the intervals; these give at most 7 points either way, in a few seconds.
PLANTS_A_KIND = HOSTS = 200
HOST_BYTES = 2000
_GAP = re.compile(r"\n+|(?<=[.!?]) +")
BY_RULE = (
    "The planted texts are small edits made by rule. They cannot measure recall on rewordings, "
    "translations or ported code, which is far lower. For those, give --probes FILE."
)


class Hosts:
    """The documents that drew the lowest lots. Safe to share between threads."""

    def __init__(self, seed: int) -> None:
        self._seed, self._lock = seed, threading.Lock()
        self.kept: list[tuple[float, str]] = []

    def see(self, text: Text, origin: Origin) -> None:
        if origin.offset:  # a text file draws one lot, with its first section
            return
        batch = text.batch
        data, edges = batch.utf8()
        # By content, since a shard's place changes when another is added before it.
        salt = zlib.crc32(data[edges[0] : edges[-1]][:HOST_BYTES].tobytes())
        drawn = lots("hosts", self._seed, salt, batch.rows)
        with self._lock:
            limit = self.kept[-1][0] if len(self.kept) == HOSTS else 1
            for document in np.argsort(drawn, kind="stable")[
                : min(HOSTS, int((drawn <= limit).sum()))
            ]:
                pieces = edges[batch.first_piece[document] : batch.first_piece[document + 1] + 1]
                ends = np.minimum(pieces[1:], pieces[0] + HOST_BYTES)
                parts = filter(None, map(text.between, pieces, ends))
                self.kept.append((float(drawn[document]), "\n\n".join(parts)))
            self.kept = sorted(self.kept)[:HOSTS]

    def add(self, kept: list) -> None:
        self.kept = sorted([*self.kept, *map(tuple, kept)])[:HOSTS]

    @property
    def texts(self) -> list[str]:
        return [text for _, text in self.kept]


def plants_by_rule(benchmarks: Sequence[Benchmark], seed: int) -> Iterator[Duplicate]:
    for benchmark in benchmarks:
        rules, rng = Rules(benchmark.items), random.Random(f"probes {seed}")
        # The same share of each benchmark, and enough for rules that fit few items.
        share = min(1, 10 * PLANTS_A_KIND / sum(len(each.items) for each in benchmarks))
        for item in rng.sample(benchmark.items, math.ceil(share * len(benchmark.items))):
            for method, kind in RULES.items():
                if made := rules.apply(method, item, rng):
                    yield Duplicate(benchmark.name, item.id, kind, made.text)


def self_test(
    detector: Detector, plants: list[Duplicate], hosts: list[str], threshold: float, seed: int
) -> SelfTest:
    rng, independent = random.Random(seed), _not_indexed(plants, detector.index)
    # One plant of a kind for each item, or the intervals would be too narrow.
    by_kind: dict[str, dict[tuple[str, str], Duplicate]] = defaultdict(dict)
    for plant in rng.sample(independent, len(independent)):
        by_kind[plant.kind].setdefault((plant.benchmark, plant.item_id), plant)
    kinds = []
    for kind in KINDS:
        chosen = list(by_kind[kind].values())[:PLANTS_A_KIND]
        planted = [_planted(each.text, hosts[n % len(hosts)], rng) for n, each in enumerate(chosen)]
        found = _count_found(detector, chosen, planted, threshold) if chosen else 0
        kinds.append(_recall(kind, found, len(chosen)))
    used = min(len(hosts), max(each.probes for each in kinds))
    return SelfTest(used, len(plants) - len(independent), kinds)


def _not_indexed(plants: list[Duplicate], index: Index) -> list[Duplicate]:
    """Compares tokens, so a change of case or spacing does not make a form a plant."""
    tokens = index.vocabulary.tokenise(TextBatch.of_texts([each.text for each in plants]))
    indexed = {terms.tobytes() for terms in np.split(index.forms.terms, index.forms.bounds[1:-1])}
    own = np.split(tokens.terms, tokens.piece_bounds[1:-1])
    return [p for p, terms in zip(plants, own, strict=False) if terms.tobytes() not in indexed]


def _planted(text: str, host: str, rng: random.Random) -> tuple[str, int]:
    """The document, and where the text starts: between paragraphs or sentences, as the host has."""
    gaps = [(gap.start(), gap.end(), gap[0]) for gap in _GAP.finditer(host)]
    before, after, glue = rng.choice(gaps or [(len(host), len(host), "\n\n")])
    return host[:before] + glue + text + glue + host[after:], before + len(glue)


def _count_found(
    detector: Detector, plants: list[Duplicate], planted: list[tuple[str, int]], threshold: float
) -> int:
    findings = detector.find(detector.read(TextBatch.of_texts([text for text, _ in planted])))
    sure = [pair for pair in findings.matches if pair.certainty == "certain"]
    likely = [p for p in (*findings.matches, *findings.borderline) if p.certainty == "likely"]
    found = 0
    for pair in (*sure, *(pair for pair in likely if pair.score >= threshold)):
        plant, start = plants[pair.row], planted[pair.row][1]
        # The host may hold the item itself.
        on_plant = any(s.start < start + len(plant.text) and start < s.end for s in pair.spans)
        found += on_plant and (pair.benchmark, pair.item_id) == (plant.benchmark, plant.item_id)
    return found


def _recall(kind: str, found: int, plants: int) -> Recall:
    if not plants:
        return Recall("unmeasured", kind, 0, 0, None, None, None)
    low, high = (round(each, 4) for each in wilson(found, plants))
    return Recall("measured", kind, plants, found, round(found / plants, 4), low, high)
