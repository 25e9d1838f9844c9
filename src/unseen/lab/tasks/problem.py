"""What the generated tasks have in common."""

from collections.abc import Hashable
from random import Random
from typing import Literal, Protocol

from unseen.items.item import Item

DuplicateKind = Literal["exact", "reworded", "template"]

NAMES = "Ada Ben Cal Dan Eva Fay Gus Hal Ivy Jon Kim Leo Max Ned Pam Roy Sam Tom Val Zoe".split()


class Problem(Protocol):
    @property
    def meaning(self) -> Hashable:
        """What is asked, whatever the wording and whoever it is about."""

    @property
    def story(self) -> Hashable:
        """What is asked and about whom. Rewording keeps it."""

    def item(self, id: str) -> Item: ...

    def duplicate(self, kind: DuplicateKind, rng: Random) -> "Problem": ...
