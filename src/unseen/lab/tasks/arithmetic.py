"""Arithmetic word problems, by grade and skill."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from random import Random

from unseen.items.item import Item
from unseen.lab.tasks.skills import SKILLS

NAMES = "Ada Ben Cal Dan Eva Fay Gus Hal Ivy Jon Kim Leo Max Ned Pam Roy Sam Tom Val Zoe".split()
_THINGS = "apples balls books cards coins eggs hats pens shells toys".split()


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
