"""A section of the config as items: the user's own, or generated ones."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from random import Random
from typing import Any, Literal

from unseen.common.messages import UnseenError
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.config.files import under
from unseen.lab.config.sections import Config, Corpus, Generated, Layout, Problems
from unseen.lab.examples import example_of
from unseen.lab.inputs import read_questions, sample
from unseen.lab.probes.scoring_methods import check_markable
from unseen.lab.tasks.arithmetic import SKILLS, WordProblem
from unseen.lab.tasks.puzzles import Puzzle
from unseen.results.records import to_lines

# After this many refused draws in a row, there is taken to be nothing left to draw.
_PATIENCE = 2000

Problem = WordProblem | Puzzle

# Generated corpora are cut into files of this many documents, so that workers can share them.
_DOCUMENTS_A_SHARD = 100_000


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


@dataclass(frozen=True)
class Items:
    name: str
    items: list[Item]
    problems: dict[str, Problem] = field(default_factory=dict)  # by id, if they are generated
    held_out: frozenset[Hashable] = frozenset()  # what generated training data must avoid
    read: Benchmark | None = None  # the whole of the user's file


def load_items(
    source: Problems,
    section: str,
    hold_out: Literal["meaning", "story"] | None = None,
    tests: Sequence[Items] = (),
    by: Sequence[str] = (),
    key: str = "path",
) -> Items:
    """Items other than those of `tests`.

    Holding out by story leaves the same numbers, about other people, free to be taught.
    """
    if source.path:
        named = ItemFields(*(getattr(source, each.name) or None for each in fields(Layout)))
        with under(f"{section}.{key}"):
            read = read_questions(source.path, named, by)
        return Items(section, sample(_apart(read, tests), source.items), read=read)
    if hold_out and source.task == "puzzles":  # whose meanings are many
        hold_out = "meaning"
    drawn = draw(source, section, source.items, _held_out(tests), hold_out)
    problems = {f"{section}-{n}": problem for n, problem in enumerate(drawn)}
    held_out = frozenset(getattr(each, hold_out) for each in problems.values() if hold_out)
    return Items(section, [each.item(id) for id, each in problems.items()], problems, held_out)


def _held_out(tests: Sequence[Items]) -> frozenset[Hashable]:
    return frozenset().union(*(each.held_out for each in tests))


def _apart(read: Benchmark, tests: Sequence[Items]) -> Sequence[Item]:
    """One file may serve two sections. If nothing is left of it, the scan reports the overlap."""
    same = (each for each in tests if each.read and each.read.fingerprint == read.fingerprint)
    taken = {item.id for each in same for item in each.items}
    return [item for item in read.items if item.id not in taken] or read.items


def load_tests(
    config: Config,
    section: str,
    hold_out: Literal["meaning", "story"] | None,
    tests: Sequence[Items] = (),
) -> Items:
    """Items that a model will be scored on, checked to have what that takes."""
    by = [config.boundary.field] if section in ("tests", "problems") else []
    loaded = load_items(getattr(config, section), section, hold_out, tests, by)
    check_tests(loaded.items, config, section)
    return loaded


def check_tests(items: Sequence[Item], config: Config, key: str) -> None:
    with under(key):
        check_markable(items, config.scoring, "scoring.run_tests = true")


def item_rows(items: Iterable[Item]) -> Iterator[dict[str, Any]]:
    """In the layout that `scan` and `probe` read without flags."""
    for item in items:
        answer = item.answer if item.answer_index is None else chr(65 + item.answer_index % 26)
        own = {"passage": item.passage, "choices": item.choices, "tests": item.tests}
        row = {"id": item.id, "question": item.question, "answer": answer}
        yield item.metadata | row | {name: value for name, value in own.items() if value}


def generate_corpus(corpus: Corpus, tests: Sequence[Items], folder: Path) -> None:
    problems = draw(corpus, "corpus", corpus.documents, _held_out(tests))
    for first in range(0, corpus.documents, _DOCUMENTS_A_SHARD):
        with (folder / f"part-{first // _DOCUMENTS_A_SHARD:05}.jsonl").open("wb") as file:
            for n, problem in zip(range(first, first + _DOCUMENTS_A_SHARD), problems, strict=False):
                item = problem.item(f"corpus-{n}")
                row = {"id": item.id, "text": example_of(item).text}
                file.write(to_lines([row | item.metadata]))
