"""Runs the matcher's first stages over the examples, and labels each pair of form and window."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from fitting.placing import OTHER, Example
from fitting.sources import WRITTEN, lot
from unseen.corpus.batch import TextBatch
from unseen.items.forms import Role
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.copies import copy_hits, find_copies
from unseen.scanning.matching.matcher import GATES
from unseen.scanning.matching.pairs import Column as C
from unseen.scanning.matching.pairs import aligned, given, measured, retrieved
from unseen.scanning.matching.text import DOCUMENT, END, FORM, START, Text
from unseen.scanning.matching.verdict import are_foreign

BATCH = 200
# A window is the duplicate if it has this share of their union.
OVERLAP = 0.5
UNKNOWN = -1
# Of the pairs with next to nothing in common, this share is kept, and stands for the rest.
FAINT, FAINT_SHARE = 0.12, 0.1
# The keys of pairs that were taken for different problems, scored high, and on reading are one, or
# too near to call. Model-labelled.
REAL = set((WRITTEN / "real_duplicates.txt").read_text().split())


class Labelled(NamedTuple):
    rows: np.ndarray
    relations: np.ndarray
    examples: np.ndarray
    forms: np.ndarray
    spans: np.ndarray  # the window's bytes in its example
    counts: np.ndarray  # how many pairs it stands for


def key_of_pair(item_id: str, example: Example) -> str:
    """All the texts that were made from one other item share a key."""
    source = example.made.item_id * (example.made.item_id != item_id)
    return f"{lot(item_id + (source or example.made.text or example.fields[0])):.10f}"[2:]


def _may_be_real(groups: np.ndarray, ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sets of problems repeat themselves and each other, so the closest pairs go unlabelled."""
    own = {column.name: rows[:, column] for column in C}
    both_ways = np.minimum(own["soft_covered"], own["soft_precision"])
    is_long = (own["length"] > 20) & (own["is_code"] == 0)
    is_close = both_ways > np.where(is_long, 0.7, 0.88) - 0.08 * (own["foreign"] > 0.3)
    is_close |= (own["formula_size"] > 5) & (own["formula_aligned"] > 0.8) & (both_ways > 0.5)
    is_close |= (own["choices_near"] > 0.6) & (both_ways > 0.4)
    is_close |= (own["answer_found"] > 2) & (both_ways > 0.7) & (groups != "textbooks")
    is_close |= (
        (own["length"] > 9)
        & (own["is_code"] == 0)
        & (own["frame_aligned"] > 0.75)
        & (is_long | (own["form_numbers"] > 1))
    )
    is_close |= (own["longest_run"] > 24) & (own["covered"] > 0.5)
    # One generator made all of BBH, and no two are one problem.
    is_copy = (own["aligned"] > 0.97) | ((own["longest_run"] > 18) & (own["margin"] > 0.2))
    is_close = np.where(groups == "other bbh", is_copy, is_close)
    # Books repeat their exercises, and so do exams.
    is_asked = ((own["questions"] > 0) | (own["aligned"] > 0.8)) & (own["soft_covered"] > 0.8)
    return np.where(
        np.char.startswith(ids, "review-"), (groups != "textbooks") | is_asked, is_close
    )


def _relations(
    examples: list[Example], ids: np.ndarray, roles: np.ndarray, spans: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The arguments are by pair."""
    columns = ((e.start, e.end, e.made.relation, e.made.group, e.made.item_id) for e in examples)
    starts, ends, relations, groups, sources = map(np.array, zip(*columns, strict=True))
    shared = np.minimum(spans[:, 1], ends) - np.maximum(spans[:, 0], starts)
    # Beside a duplicate of one item, its siblings are dropped before they are scored.
    is_unsure = (sources != "") & (rows[:, C.rival] > rows[:, C.similarity]) | (
        roles == Role.PASSAGE
    )
    # A text that was made from one item often holds parts of others, or is in two sets.
    is_near = (rows[:, C.similarity] > 0.45) | (rows[:, C.longest_run] > 7)
    is_unsure |= (sources != "") & np.where(
        rows[:, C.is_code], rows[:, C.similarity] > 0.65, is_near
    )
    is_same_sum = (rows[:, C.form_numbers] > 2) & (
        rows[:, [C.numbers_missing, C.numbers_extra]].sum(axis=1) == 0
    )
    is_unsure |= is_same_sum & are_foreign(rows) & (rows[:, C.soft_covered] > 0.5)
    of_others = np.where(is_unsure | _may_be_real(groups, ids, rows), UNKNOWN, OTHER)
    is_close = rows[:, C.aligned] > 0.6
    is_part = (rows[:, C.is_code] > 0) | np.char.startswith(groups, "with ") | is_close
    is_part |= (shared > OVERLAP * (ends - starts)) | (rows[:, C.length_ratio] > 0.7)
    counts = (
        is_part
        & ((roles <= Role.RESTATEMENT) | is_close)
        & (shared > OVERLAP * np.diff(spans)[:, 0])
    )
    found = np.where(
        ids != sources, of_others, np.where(counts | (relations == OTHER), relations, UNKNOWN)
    )
    return np.where((ends > 0) & (shared <= 0), UNKNOWN, found)  # the host is a background already


def labelled_pairs(
    index: Index, examples: list[Example], depth: str = "semantic"
) -> tuple[Labelled, set[int]]:
    """Also gives the examples that hold a copy of their item."""
    ids, gates = np.array([item.id for item in index.items])[index.forms.items], GATES[depth]
    copied_in = set()

    def of_batch(first: int) -> tuple[np.ndarray, ...]:
        some = examples[first : first + BATCH]
        batch = TextBatch.of_texts([*chain(*(each.fields for each in some))])
        firsts = np.cumsum([0, *(len(each.fields) for each in some)])
        text = Text.of(replace(batch, first_piece=firsts, rows=np.arange(len(some))), index)
        copies, gloss = find_copies(text, index), text.gloss
        for hit in copy_hits(text, index, copies):
            if (
                ids[hit.form] == some[hit.document].made.item_id
                and hit.role == Role.QUESTION
                and not some[hit.document].made.group.endswith(("original", "abroad"))
            ):
                copied_in.add(first + hit.document)
        copied, near = (
            text.places_in(gloss, each) for each in (copies.settled, copies.near_misses)
        )
        candidates = given(near).beside(retrieved(gloss, index, gates.effort))
        pairs = aligned(gloss, index, index.glosses, candidates, copied, gates.coverage)
        is_own = (
            ids[pairs.places[:, FORM]]
            == np.array([e.made.item_id for e in some])[pairs.places[:, DOCUMENT]]
        )
        is_faint = (
            (pairs.rows[:, C.covered] * pairs.rows[:, C.precision] < FAINT)
            & ~is_own
            & (pairs.rows[:, C.answered] < 0.3)
        )
        kept = ~is_faint | (np.random.default_rng(first).random(len(is_faint)) < FAINT_SHARE)
        places, rows = measured(gloss, index, index.glosses, pairs.taken(kept), copied)
        spans = np.column_stack(
            [gloss.tokens.starts[places[:, START]], gloss.tokens.ends[places[:, END] - 1]]
        )
        forms, documents = places[:, FORM], places[:, DOCUMENT]
        spans -= batch.utf8()[1][firsts[documents], None]
        relations = _relations(
            [some[n] for n in documents], ids[forms], index.roles[forms], spans, rows
        )
        columns = (
            rows,
            relations,
            first + documents,
            forms,
            spans,
            np.where(is_faint, 1 / FAINT_SHARE, 1)[kept],
        )
        return tuple(column[relations != UNKNOWN] for column in columns)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = [*pool.map(of_batch, range(0, len(examples), BATCH))]
    return Labelled(*map(np.concatenate, zip(*parts, strict=True))), copied_in
