"""Scans a run's training data against its test items, before any training."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import unseen
from unseen.corpus.fields.choosing import UNPARSED
from unseen.lab.inputs import documents_in, shards_of
from unseen.lab.sources import Items, item_rows
from unseen.lab.workspace import Workspace
from unseen.results.folder import ScanResult
from unseen.results.lab import Overlap, OverlapExample
from unseen.results.match import Match

_EXAMPLES, _EXCERPT = 5, 300


@dataclass(frozen=True)
class TrainingData:
    name: str
    path: str | Path
    is_generated: bool
    text_field: str = ""
    # If so, a document's id is that of the benchmark's item which it was made from.
    has_duplicates: bool = False

    def is_made_from(self, test: Items) -> bool:
        return self.has_duplicates and test.name == "benchmark"


@dataclass(frozen=True)
class _Found:
    overlap: list[Overlap]
    skipped: int


def check_overlap(space: Workspace, data: TrainingData, tests: Sequence[Items]) -> None:
    against = [space.rows(each.name, item_rows(each.items)) for each in tests]

    for test in tests:
        if test.read and len(test.items) < len(test.read.items):
            space.note(
                f"{test.name}: {len(test.items):,} of {len(test.read.items):,} items are used."
            )

    if (depth := space.config.overlap.depth) == "auto":
        # Generated data is drawn so as to hold no rewording of a generated item.
        is_generated = data.is_generated and all(each.problems for each in tests)
        depth = "lexical" if is_generated else "semantic"

    def find() -> _Found:
        space.say(f"scanning {data.name} for the test items")
        folder = space.out / "work" / "scans" / data.name
        result = unseen.scan(
            data.path,
            against,
            folder,
            depth=depth,
            workers=space.config.hardware.threads or None,
            text_fields=data.text_field or (),
            decoys=False,
            progress=lambda now: space.say(
                f"scanning {data.name} for the test items", now.bytes_done, now.bytes_total or 0
            ),
        )
        left_out = result.summary.skipped_count + result.summary.fields_read.get(UNPARSED, 0)
        found = _Found([_count(result, data, each) for each in tests], left_out)
        if not found.skipped and not any(each.unintended for each in found.overlap):
            shutil.rmtree(folder)  # look-alikes by the thousand are of no interest
        return found

    found = space.value(f"work/overlap/{data.name}", _Found, find)
    space.overlap += found.overlap
    space.skipped += found.skipped
    where = f"See work/scans/{data.name}."
    if found.skipped:
        space.note(
            f"Rows of {data.name} that cannot be read are left out: {found.skipped}. {where}"
        )
    for each in found.overlap:
        if each.unscannable_items:
            space.note(
                f"Items of {each.test} that are too short to scan for, so that only a line equal "
                f"to one counts as overlap: {each.unscannable_items:,}."
            )
        if each.unintended:
            count = f"{each.unintended_items:,} of the items of {each.test}"
            space.note(f"Unintended overlap: {data.name} matches {count}. {where}")


def _count(result: ScanResult, data: TrainingData, test: Items) -> Overlap:
    intended = same_generator = unintended = 0
    first: dict[str, Match] = {}
    for match in result.iter_matches():
        if match.benchmark != test.name:
            continue
        if data.is_made_from(test) and match.doc_id == match.item_id:
            intended += 1
        elif data.is_generated and test.problems and match.kind != "exact":
            same_generator += 1
        else:
            unintended += 1
            first.setdefault(match.item_id, match)
    examples = [
        OverlapExample(test.name, m.item_id, m.kind, Path(m.file).name, m.row, m.excerpt[:_EXCERPT])
        for m in list(first.values())[:_EXAMPLES]
    ]
    summary = next(each for each in result.summary.benchmarks if each.name == test.name)
    copies = _copies(data, test, {each.item_id for each in summary.unscannable})
    examples += list(copies.values())[: _EXAMPLES - len(examples)]
    found = (unintended + len(copies), len(first) + len(copies))
    counts = (intended, same_generator, *found, len(summary.unscannable))
    return Overlap(data.name, test.name, result.summary.documents, *counts, examples)


def _copies(data: TrainingData, test: Items, ids: set[str]) -> dict[str, OverlapExample]:
    """For each of these items, the first document with a line that is its question."""
    wanted = {item.question.strip(): item.id for item in test.items if item.id in ids}
    found: dict[str, OverlapExample] = {}
    if not wanted or data.is_made_from(test):
        return found
    for shard in shards_of(data.path):
        for row, text in enumerate(documents_in(shard, data.text_field)):
            lines = {line.strip().removeprefix("Question: ") for line in text.splitlines()}
            for line in sorted(lines & wanted.keys()):
                place = (Path(shard.name).name, row, line[:_EXCERPT])
                found.setdefault(
                    wanted[line], OverlapExample(test.name, wanted[line], "exact", *place)
                )
    return found
