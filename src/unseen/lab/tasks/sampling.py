"""Draws problems, keeping test items out of what is trained on."""

from collections.abc import Collection, Hashable, Iterator
from random import Random
from typing import Literal

from unseen.errors import UnseenError
from unseen.lab.config.sections import Generated
from unseen.lab.tasks.arithmetic import WordProblem
from unseen.lab.tasks.puzzles import Puzzle
from unseen.lab.tasks.skills import SKILLS

# After this many refused draws in a row, there is taken to be nothing left to draw.
_PATIENCE = 2000

Problem = WordProblem | Puzzle


def draw(
    source: Generated,
    section: str,
    count: int,
    held_out: Collection[Hashable] = (),
    distinct: Literal["meaning", "story"] | None = None,
) -> Iterator[Problem]:
    """Problems whose meaning and story are not `held_out`. The same on every run and seed."""
    rng, skills = Random(section), source.skills or tuple(SKILLS)
    met: set[Hashable] = set()
    for drawn in range(count):
        for _ in range(_PATIENCE):
            problem = (
                WordProblem.draw(rng, skills, source.largest)
                if source.task == "arithmetic"
                else Puzzle.draw(rng, source.houses, source.traits)
            )
            keys = (problem.meaning, problem.story)
            if not any(key in held_out or key in met for key in keys):
                break
        else:
            size = "largest" if source.task == "arithmetic" else "houses"
            raise UnseenError(
                f"{section}: only {drawn:,} of {count:,} problems can be drawn",
                "the rest would repeat each other or a test item",
                fix=f"fewer of them, or raise {section}.{size}",
            )
        if distinct:
            met.add(getattr(problem, distinct))
        yield problem
