"""Arithmetic word problems, by the Common Core grade that teaches their skill."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from random import Random

from unseen.items.item import Item

NAMES = "Ada Ben Cal Dan Eva Fay Gus Hal Ivy Jon Kim Leo Max Ned Pam Roy Sam Tom Val Zoe".split()
_THINGS = "apples balls books cards coins eggs hats pens shells toys".split()


@dataclass(frozen=True)
class Skill:
    standard: str
    # From two draws, each from 1 to `largest`: the two numbers that are stated, and the result.
    numbers: Callable[[int, int], tuple[int, int, int]]
    working: str
    wordings: tuple[str, ...]  # each names the person, so that a problem can be held out by name

    @property
    def grade(self) -> int:
        return 0 if self.standard[0] == "K" else int(self.standard[0])


SKILLS = {
    "add": Skill(
        "K.OA.A.2",
        lambda x, y: (x, y, x + y),
        "{a} + {b} = {c}",
        (
            "{name} has {a} {things} and gets {b} more. How many now?",
            "{name} finds {a} {things}, then {b} more. How many in all?",
            "There are {a} {things}. {name} brings {b}. How many are there?",
        ),
    ),
    "subtract": Skill(
        "1.OA.A.1",
        lambda x, y: (x + y, y, x),
        "{a} - {b} = {c}",
        (
            "{name} has {a} {things} and loses {b}. How many are left?",
            "{name} had {a} {things} but gave {b} away. How many now?",
            "There are {a} {things}. {name} takes {b}. How many are left?",
        ),
    ),
    "compare": Skill(
        "2.OA.A.1",
        lambda x, y: (x + y, y, x),
        "{a} - {b} = {c}",
        (
            "{name} has {a} {things}. I have {b}. How many fewer do I have?",
            "{name} needs {a} {things} and has {b}. How many are missing?",
            "You have {a} {things} and {name} has {b}. How many more do you have?",
        ),
    ),
    "multiply": Skill(
        "3.OA.A.3",
        lambda x, y: (x + 1, y + 1, (x + 1) * (y + 1)),
        "{a} * {b} = {c}",
        (
            "{name} has {a} bags with {b} {things} each. How many in all?",
            "{name} makes {a} rows of {b} {things}. How many are there?",
            "{name} buys {a} boxes. Each holds {b} {things}. How many is that?",
        ),
    ),
    "divide": Skill(
        "3.OA.A.2",
        lambda x, y: ((x + 1) * (y + 1), y + 1, x + 1),
        "{a} / {b} = {c}",
        (
            "{name} shares {a} {things} among {b} friends. How many does each get?",
            "{name} puts {a} {things} into {b} equal piles. How many in each?",
            "There are {a} {things}. {name} packs {b} to a box. How many boxes?",
        ),
    ),
    "times": Skill(
        "4.OA.A.2",
        lambda x, y: (x + 1, y + 1, (x + 1) * (y + 1)),
        "{a} * {b} = {c}",
        (
            "I have {a} {things}. {name} has {b} times as many. How many is that?",
            "{name} had {a} {things} and now has {b} times that. How many now?",
            "You pick {a} {things}. {name} picks {b} times as many. How many?",
        ),
    ),
    "unit-fraction": Skill(
        "5.NF.B.7",
        lambda x, y: (x + 1, y + 1, (x + 1) * (y + 1)),
        "{a} * {b} = {c}",
        (
            "{name} cuts {a} cakes into pieces of 1/{b} cake. How many pieces?",
            "{name} has {a} cups of milk. A glass holds 1/{b} cup. How many glasses?",
            "{name} walks {a} miles and rests every 1/{b} mile. How many rests?",
        ),
    ),
    "percent": Skill(
        "6.RP.A.3",
        lambda x, y: (10 * x, 10 * y, x * y),
        "{a}% of {b} = {c}",
        (
            "{name} sells {a} percent of {b} {things}. How many is that?",
            "{name} gets a {a} percent discount on {b} dollars. What is the discount?",
            "{name} pays {a} percent tax on {b} dollars. How much is the tax?",
        ),
    ),
    "exponent": Skill(
        "6.EE.A.1",
        lambda x, y: (x + 1, y % 2 + 2, (x + 1) ** (y % 2 + 2)),
        "{a}^{b} = {c}",
        (
            "{name} raises {a} to the power of {b}. What is the result?",
            "{name} writes the base {a} with exponent {b}. What is its value?",
            "{name} has {a}^{b} {things}. Evaluate the power.",
        ),
    ),
    "negative": Skill(
        "7.NS.A.1",
        lambda x, y: (x, y, -x - y),
        "-{a} - {b} = {c}",
        (
            "{name} takes the integer -{a} and subtracts {b}. What is the result?",
            "{name} has a balance of -{a} and withdraws {b}. What is the balance?",
            "{name} is at elevation -{a} and descends {b}. What is the elevation?",
        ),
    ),
    "equation": Skill(
        "7.EE.B.4",
        lambda x, y: (x + 1, (x + 1) * y + 1, y),
        "{a}x + 1 = {b}, so x = {c}",
        (
            "{name} solves the equation {a}x + 1 = {b}. What is x?",
            "{name} has x {things}, where {a}x + 1 = {b}. Solve for x.",
            "{name} knows that {a}x + 1 = {b}. Find the variable x.",
        ),
    ),
    "slope": Skill(
        "8.F.B.4",
        lambda x, y: (x, y, 2 * x + y),
        "y = {a}x + {b} = {c}",
        (
            "{name} graphs slope {a} and intercept {b}. What is y at x = 2?",
            "{name} has the function y = {a}x + {b}. What is y at x = 2?",
            "{name} defines f(x) = {a}x + {b}. Evaluate f(2).",
        ),
    ),
}


@dataclass(frozen=True)
class WordProblem:
    skill: str
    numbers: tuple[int, int, int]  # the two that are stated, and the result
    largest: int
    name: str
    things: str
    wording: int

    @classmethod
    def draw(cls, rng: Random, skills: Sequence[str], largest: int) -> "WordProblem":
        skill = rng.choice(skills)
        numbers = SKILLS[skill].numbers(rng.randint(1, largest), rng.randint(1, largest))
        wording = rng.randrange(len(SKILLS[skill].wordings))
        return cls(skill, numbers, largest, rng.choice(NAMES), rng.choice(_THINGS), wording)

    @property
    def meaning(self) -> Hashable:
        """What is asked, whatever the wording and whoever it is about."""
        # Not the skill: `subtract` and `compare` with the same numbers have the same solution.
        return SKILLS[self.skill].working, self.numbers

    @property
    def story(self) -> Hashable:
        """What is asked and about whom. Rewording keeps it."""
        return self.meaning, self.name

    def item(self, id: str) -> Item:
        skill, slots = SKILLS[self.skill], dict(zip("abc", self.numbers, strict=True))
        return Item(
            id,
            skill.wordings[self.wording].format(name=self.name, things=self.things, **slots),
            answer=skill.working.format(**slots),
            metadata={"skill": self.skill, "grade": skill.grade, "standard": skill.standard},
        )

    def duplicate(self, is_reworded: bool, rng: Random) -> "WordProblem":
        """Reworded keeps the person and the numbers. A template keeps only the wording."""
        if is_reworded:
            others = [n for n in range(len(SKILLS[self.skill].wordings)) if n != self.wording]
            return replace(self, wording=rng.choice(others))
        while True:
            other = self.draw(rng, [self.skill], self.largest)
            if other.numbers != self.numbers and other.name != self.name:
                return replace(other, wording=self.wording)
