"""Which words stand for which, from texts that say the same: IBM's model 1."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

ROUNDS = 8


def aligned_words(
    pairs: Iterable[tuple[Sequence[Hashable], Sequence[Hashable]]],
) -> list[tuple[Hashable, Hashable, float, float]]:
    """Each word of the first texts and one of the second, with how often the two are taken to be
    linked, and the share of the first's uses that this is. A link needs both directions."""
    numbers: tuple[dict, dict] = {}, {}
    rows, slots = [], [0, 0]
    for texts in pairs:
        ids = [
            [own.setdefault(w, len(own)) for w in dict.fromkeys(t)]
            for own, t in zip(numbers, texts, strict=True)
        ]
        a, b = (each.ravel() for each in np.indices((len(ids[0]), len(ids[1]))))
        if len(a):
            rows.append([np.array(ids[0])[a], np.array(ids[1])[b], slots[0] + a, slots[1] + b])
            slots = [slots[0] + len(ids[0]), slots[1] + len(ids[1])]
    first, second, *places = np.concatenate(rows, axis=1)
    links, link_of = np.unique(first << 32 | second, return_inverse=True)
    words = links >> 32, links & 0xFFFFFFFF
    odds = [np.ones(len(links))] * 2
    for _ in range(ROUNDS):
        # A word may have no counterpart, which takes a fixed share.
        shares = [
            each[link_of] / (np.bincount(place, each[link_of]) + 0.01)[place]
            for each, place in zip(odds, places[::-1], strict=True)
        ]
        counts = np.bincount(link_of, np.sqrt(shares[0] * shares[1]))
        odds = [counts / (np.bincount(word, counts) + 0.5)[word] for word in words]
    uses = np.bincount(first[np.unique(places[0], return_index=True)[1]])[words[0]]
    spelled = [list(own) for own in numbers]
    return [
        (spelled[0][words[0][n]], spelled[1][words[1][n]], counts[n], counts[n] / (uses[n] + 1))
        for n in np.flatnonzero(counts > 0.5)
    ]
