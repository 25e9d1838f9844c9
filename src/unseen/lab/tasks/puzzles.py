"""Logic-grid puzzles, each with one solution and no clue to spare."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations, product
from random import Random
from typing import NamedTuple

from unseen.items.item import Item
from unseen.lab.tasks.arithmetic import NAMES

# For each trait: its heading, how a clue speaks of a person who has it, and its values.
_TRAITS = (
    ("Names", "{}", NAMES),
    ("Pets", "the {} owner", "cat dog fish bird horse mouse frog rabbit".split()),
    ("Drinks", "the {} drinker", "tea milk juice water coffee cocoa soda cider".split()),
    ("Sports", "the {} player", "golf tennis hockey rugby soccer cricket polo squash".split()),
)
_WORDINGS = {
    "at": ("{a} is in house {house}.", "House {house} is home to {a}."),
    "not at": ("{a} is not in house {house}.", "House {house} is not home to {a}."),
    "same": ("{a} is {b}.", "{b} and {a} are one person."),
    "left": ("{a} is directly left of {b}.", "{b} is directly right of {a}."),
    "before": ("{a} is somewhere left of {b}.", "{b} is somewhere right of {a}."),
    "next": ("{a} is next to {b}.", "{b} and {a} are neighbours."),
}

Entity = tuple[int, int]  # a trait, and one of its values
Grid = tuple[tuple[int, ...], ...]  # grid[trait][value] is a house


class Clue(NamedTuple):
    relation: str
    first: Entity
    second: Entity  # the first again, in a clue about a house
    house: int = 0

    def holds(self, grid: Grid) -> bool:
        a, b = (grid[trait][value] for trait, value in (self.first, self.second))
        if self.relation in ("at", "not at"):
            return (a == self.house) == (self.relation == "at")
        return {"same": a == b, "left": a + 1 == b, "before": a < b, "next": abs(a - b) == 1}[
            self.relation
        ]


def solve(clues: Sequence[Clue], houses: int, traits: int, grid: Grid = ()) -> Iterator[Grid]:
    """Every grid that fits. Traits are placed in turn, and a clue is checked once it can be."""
    if len(grid) == traits:
        yield grid
        return
    ready = [clue for clue in clues if max(clue.first[0], clue.second[0]) == len(grid)]
    for placed in permutations(range(houses)):
        if all(clue.holds((*grid, placed)) for clue in ready):
            yield from solve(clues, houses, traits, (*grid, placed))


@dataclass(frozen=True)
class Puzzle:
    """Values are numbered by the house they end up in; `labels` hides that from the reader."""

    clues: tuple[Clue, ...]
    labels: tuple[tuple[str, ...], ...]
    asked: int  # a house
    wording: int

    @classmethod
    def draw(cls, rng: Random, houses: int, traits: int) -> "Puzzle":
        asked = rng.randrange(houses)
        candidates = _true_clues(houses, traits)
        candidates.remove(Clue("at", (0, asked), (0, asked), asked))  # the answer itself
        rng.shuffle(candidates)

        def is_settled(clues: Sequence[Clue]) -> bool:
            return len(list(islice(solve(clues, houses, traits), 2))) == 1

        clues: list[Clue] = []
        while not is_settled(clues):
            clues.append(candidates.pop())
        for clue in list(clues):
            if is_settled(fewer := [other for other in clues if other != clue]):
                clues = fewer
        return cls(tuple(clues), _labels(rng, houses, traits), asked, rng.randrange(2))

    @property
    def meaning(self) -> Hashable:
        return frozenset(self.clues), self.asked

    @property
    def story(self) -> Hashable:
        return self.meaning, self.labels

    def item(self, id: str) -> Item:
        houses, names = len(self.labels[0]), tuple(sorted(self.labels[0]))
        lines = [f"There are {houses} houses in a row."]
        for (heading, _, _), labels in zip(_TRAITS, self.labels, strict=False):
            lines.append(f"- {heading}: {', '.join(f'`{each}`' for each in sorted(labels))}")
        lines += ["Clues:", *(f"{n}. {self._say(clue)}" for n, clue in enumerate(self.clues, 1))]
        lines.append(("Who is in house {}?", "House {} is whose?")[self.wording])
        answer = self.labels[0][self.asked]
        return Item(
            id,
            "\n".join([*lines[:-1], lines[-1].format(self.asked + 1)]),
            choices=names,
            answer=answer,
            answer_index=names.index(answer),
            metadata={"grid": f"{houses}x{len(self.labels)}", "clues": len(self.clues)},
        )

    def _say(self, clue: Clue) -> str:
        a, b = (_TRAITS[t][1].format(self.labels[t][v]) for t, v in (clue.first, clue.second))
        text = _WORDINGS[clue.relation][self.wording].format(a=a, b=b, house=clue.house + 1)
        return text[0].upper() + text[1:]

    def duplicate(self, is_reworded: bool, rng: Random) -> "Puzzle":
        """Reworded says the clues otherwise, in another order. A template swaps the entities."""
        if is_reworded:
            clues = tuple(rng.sample(self.clues, len(self.clues)))
            return replace(self, clues=clues, wording=1 - self.wording)
        while (labels := _labels(rng, len(self.labels[0]), len(self.labels))) == self.labels:
            pass
        return replace(self, labels=labels)


def _labels(rng: Random, houses: int, traits: int) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(rng.sample(values, houses)) for _, _, values in _TRAITS[:traits])


def _true_clues(houses: int, traits: int) -> list[Clue]:
    entities = list(product(range(traits), range(houses)))
    solution = (tuple(range(houses)),) * traits
    clues = [
        Clue(relation, entity, entity, house)
        for relation, entity, house in product(("at", "not at"), entities, range(houses))
    ]
    for pair in combinations(entities, 2):
        clues += [Clue(relation, *pair) for relation in ("same", "next")]
        clues += [Clue(r, a, b) for r in ("left", "before") for a, b in (pair, pair[::-1])]
    return [clue for clue in clues if clue.holds(solution)]
