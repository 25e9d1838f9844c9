"""A benchmark's share seen, corrected by a reader's marks on a random sample.

Items with a certain match are taken as seen. The sample is of the *doubtful* ones, which have only
likely matches. Marks outside it tell nothing of the rest, since a reader chose those pairs.
"""

from collections import defaultdict
from functools import partial
from itertools import takewhile

from unseen.reporting.evidence import shortened
from unseen.reporting.figures import Estimate
from unseen.results.intervals import of_population
from unseen.results.review import Keys, hashed
from unseen.results.seen import Seen, Weighed

# More items narrow the interval and take longer to read; these leave it within about a fifth of
# the doubtful items either way. An item is judged by its strongest pairs of different text.
ITEMS_DRAWN, PAIRS_AN_ITEM = 25, 3
LEAST_DECIDED = 10  # fewer may have been marked by chance, by a reader who chose the easy pairs


class Sample:
    """Of one benchmark. It is drawn by hashes, so marking it does not change it. A scan that
    matches other items draws anew: what `clean` spares of one draw would else head the next."""

    def __init__(self, benchmark: str, seen: Seen, keys: Keys) -> None:
        self._benchmark, self._seen, self._keys = benchmark, seen, keys
        self._certain: set[str] = set()
        self._confirmed: set[str] = set()
        self._matched: set[str] = set()
        self._strongest: defaultdict[str, dict[str, Weighed]] = defaultdict(dict)

    def add(self, pair: Weighed) -> None:
        match = pair.match
        if pair.mark and pair.counted:
            self._confirmed.add(match.item_id)
        if not self._seen.counts(match, pair.is_match):
            return
        self._matched.add(match.item_id)
        if match.certainty == "certain":
            self._certain.update([match.item_id] if pair.counted else [])
        elif match.item_id not in self._certain:
            kept = self._strongest[match.item_id]
            kept.setdefault(pair.key, shortened(pair))
            if len(kept) > PAIRS_AN_ITEM:
                del kept[min(kept, key=lambda key: (kept[key].match.score, key))]

    def _doubtful(self) -> list[str]:
        """In the order of the draw."""
        key = partial(self._keys.of_item, self._benchmark)
        salt = hashed(sorted(map(key, self._matched)))
        items = self._strongest.keys() - self._certain
        return sorted(items, key=lambda item: (hashed((salt, key(item))), item))

    def pairs(self) -> list[Weighed]:
        drawn = (self._strongest[item].values() for item in self._doubtful()[:ITEMS_DRAWN])
        return [pair for own in drawn for pair in sorted(own, key=lambda p: -p.match.score)]

    def estimate(self, items: int) -> Estimate | None:
        """From the draw's first items, up to one that is not decided."""
        doubtful = self._doubtful()
        decided = list(takewhile(self._is_decided, doubtful))
        if not decided or len(decided) < min(LEAST_DECIDED, len(doubtful)):
            return None
        right = len(self._confirmed.intersection(decided))
        sure = len(self._certain | self._confirmed.difference(doubtful))
        # What is known of items beyond the draw still bounds the count.
        least = len(self._confirmed.intersection(doubtful))
        most = len(doubtful) - sum(self._is_decided(each) for each in doubtful) + least
        size, drawn = len(doubtful), len(decided)
        counts = right * size / drawn, *of_population(right, drawn, size)
        share, low, high = ((sure + min(max(count, least), most)) / items for count in counts)
        return Estimate(share, low, high, size, drawn, right)

    def _is_decided(self, item: str) -> bool:
        return item in self._confirmed or all(p.mark for p in self._strongest[item].values())
