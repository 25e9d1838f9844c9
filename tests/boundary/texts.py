"""Model-written texts for the tests, and reading what a filter wrote."""

import json
import random

STORY = (
    "Mina had a little dog. His name was Pip. One day Pip ran out of the gate. Mina ran after him. "
    '"Come back, Pip!" she called. Pip sat down by the big tree and wagged his tail. Mina gave him '
    "a hug, and they went home for lunch."
)
COLLEGE = (
    "Oxidative phosphorylation couples the exergonic transfer of reducing equivalents to the "
    "synthesis of adenosine triphosphate, by means of an electrochemical gradient that is "
    "maintained across the impermeable inner compartment."
)
HARD_FICTION = (
    "It was not without considerable reluctance that the old gentleman, whose habits had been "
    "formed in a more ceremonious age, and whose fortune had not kept pace with his pretensions, "
    "was prevailed upon to admit that the proposal, however disagreeable, deserved an answer."
)

_TOPICS = {
    "beyond": "acid beaker salt crystal flask vapor powder liquid metal gas solution mixture fumes",
    "within": "horse king river castle song ship garden bridge market forest soldier letter farm",
}
_FRAMES = (
    "The {} was next to the {}.",
    "We looked at a {} and wrote about the {}.",
    "Everyone knows that a {} is not a {}.",
    "Later they found some {} behind the {}.",
)


def topical(count: int, seed: int = 0, noise: float = 0) -> list[dict]:
    """Texts that differ in topic and not in difficulty. `noise` is the share of off-topic words."""
    draw, rows = random.Random(seed), []
    for n in range(count):
        label, other = sorted(_TOPICS, reverse=bool(n % 2))
        words = [
            draw.choice(_TOPICS[other if draw.random() < noise else label].split())
            for _ in range(6)
        ]
        text = " ".join(draw.choice(_FRAMES).format(*words[at : at + 2]) for at in (0, 2, 4))
        rows.append({"text": text, "label": label})
    return rows


def decisions(out) -> list[dict]:
    return [json.loads(line) for line in (out / "decisions.jsonl").read_text().splitlines()]
