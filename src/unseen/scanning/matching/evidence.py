"""Hits to matches: one for each item and document, with every place where it occurs."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unseen.items.forms import Role
from unseen.kernels.scan.copies import CHOICE_SLACK, ENOUGH_CHOICES, find_choices
from unseen.results.match import Match, Part, Problem, Span
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.answers import answer_follows, other_answer_follows
from unseen.scanning.matching.hits import Hit
from unseen.scanning.matching.text import Text

_PARTS: dict[Role, Part] = {
    Role.QUESTION: "question",
    Role.RESTATEMENT: "question",
    Role.WHOLE: "question",
    Role.PASSAGE: "passage",
    Role.ANSWER: "answer",
    Role.CHOICE: "choices",
}
_BLOCK = 1024
# Checking for an answer is slow, and a document may repeat a question thousands of times.
_OCCURRENCES_CHECKED = 20


@dataclass
class Findings:
    """Each list is in order of row, then item."""

    matches: list[Match] = field(default_factory=list)
    borderline: list[Match] = field(default_factory=list)
    # (benchmark, item id), once for each document that has an item's passage but not the item.
    passages: list[tuple[str, str]] = field(default_factory=list)


class Evidence:
    def __init__(self, text: Text, index: Index, threshold: float) -> None:
        self._text, self._index, self._threshold = text, index, threshold

    def findings(self, hits: list[Hit]) -> Findings:
        groups = defaultdict(list)
        for hit in hits:
            groups[hit.document, hit.item].append(hit)
        found = Findings()
        names, items = self._index.benchmark_names, self._index.items
        for (_, item), group in sorted(groups.items()):
            match = self._match(group)
            is_seen = match is not None and match.score >= self._threshold
            if match:
                (found.matches if is_seen else found.borderline).append(match)
            sure = (hit for hit in group if hit.score >= self._threshold)
            if not is_seen and any(hit.role == Role.PASSAGE for hit in sure):
                found.passages.append((names[item], items[item].id))
        return found

    def _choices_after(self, hit: Hit) -> Hit | None:
        if not self._index.items[hit.item].choices:
            return None
        high = self._text.documents[hit.document + 1]
        share, start, end = find_choices(
            self._text.tokens, hit.end, high, self._index.forms, hit.item
        )
        is_enough = share >= ENOUGH_CHOICES
        return replace(hit, role=Role.CHOICE, start=start, end=end) if is_enough else None

    def _match(self, group: list[Hit]) -> Match | None:
        sure = [hit for hit in group if hit.score >= self._threshold]
        passages = [hit for hit in sure if hit.role == Role.PASSAGE]
        claims, choices = [], []
        for hit in group:
            listed = self._choices_after(hit) if hit.role <= Role.WHOLE else None
            if hit.role != Role.PASSAGE and (passages or listed or not hit.needs_support):
                claims.append(hit)
                choices += [listed] if listed else []
        if not claims:
            return None
        best = max(
            claims,
            key=lambda hit: (
                hit.score >= self._threshold,
                hit.role <= Role.WHOLE,
                hit.kind == "exact",
                hit.problem == "same",
                hit.score,
                hit.role == Role.WHOLE,
                -hit.start,
            ),
        )
        # A doubtful rewording is part of the evidence when its choices or answer prove the item.
        shown = [h for h in claims if h.score >= self._threshold or best.role > Role.WHOLE]
        shown = shown or [best]
        choices = [
            hit for hit in choices if hit.score >= self._threshold or best.role == Role.CHOICE
        ]
        piece, first, last = max(self._text.pieces(best.start, best.end), key=lambda p: p[2] - p[1])
        main, batch = self._span(piece, first, last, "question"), self._text.batch
        is_certain = any(hit.is_certain for hit in shown) or (best.kind == "exact" and passages)
        answer_seen = self._answer_seen(shown)
        return Match(
            benchmark=self._index.benchmark_names[best.item],
            item_id=self._index.items[best.item].id,
            file=batch.file,
            row=int(batch.rows[best.document]),
            doc_id=None if batch.ids is None else batch.ids[best.document].as_py(),
            field=main.field,
            start=main.start,
            end=main.end,
            spans=self._spans([*shown, *choices, *passages]),
            kind=best.kind,
            certainty="certain" if is_certain else "likely",
            score=best.score,
            signals={"tier": best.tier.value, **best.shown},
            answer_seen=answer_seen,
            problem=self._problem(best, bool(answer_seen)),
            excerpt=self._text.between(first, last),
        )

    def _problem(self, hit: Hit, answer_seen: bool) -> Problem:
        """Another answer means another problem, unless the text is a long copy and so is wrong."""
        if hit.problem == "variant" or answer_seen or (hit.is_copy and hit.is_certain):
            return hit.problem
        differs = other_answer_follows(self._text, self._index, hit.item, hit.end, hit.document)
        return "variant" if differs else "same"

    def _answer_seen(self, hits: list[Hit]) -> bool | None:
        item = self._index.items[hits[0].item]
        if item.answer is None:
            return None
        if any(hit.role == Role.ANSWER and hit.problem == "same" for hit in hits):
            return True
        return any(
            answer_follows(self._text, self._index, hit.item, after, hit.document)
            for hit in hits[:_OCCURRENCES_CHECKED]
            if not hit.has_other_options
            for after in [max(self._list_start(hit), 1) if hit.role == Role.CHOICE else hit.end]
        )

    def _list_start(self, hit: Hit) -> int:
        """Where the list that holds this choice begins. Read from its middle, the rest of the
        list would pass for an answer."""
        forms, (low, high) = self._index.forms, self._text.documents[hit.document :][:2]
        first, last = forms.bounds[forms.choices[hit.item]]
        back = max(low, hit.end - (last - first) - CHOICE_SLACK // 2)
        found = [
            find_choices(self._text.tokens, at, high, forms, hit.item) for at in (back, hit.start)
        ]
        return int(max(found, key=lambda each: each[0])[1])

    def _spans(self, hits: list[Hit]) -> tuple[Span, ...]:
        """Overlapping hits on one part become one span."""
        merged: list[tuple[int, int, Part]] = []
        for part, start, end in sorted((_PARTS[hit.role], hit.start, hit.end) for hit in hits):
            if merged and merged[-1][2] == part and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]), part)
            else:
                merged.append((start, end, part))
        return tuple(
            self._span(*place, part)
            for start, end, part in sorted(merged)
            for place in self._text.pieces(start, end)
        )

    def _span(self, piece: int, first_byte: int, end_byte: int, part: Part) -> Span:
        batch = self._text.batch
        origin = self._code_points(int(batch.utf8()[1][piece]))
        start, end = self._code_points(first_byte) - origin, self._code_points(end_byte) - origin
        return Span(batch.field_names[batch.piece_fields[piece]], start, end, part)

    def _code_points(self, byte: int) -> int:
        """How many code points of the batch's buffer start before this byte."""
        block = self._text.batch.utf8()[0][byte - byte % _BLOCK : byte]
        return byte - int(self._continuations[byte // _BLOCK]) - _count_continuations(block).item()

    @cached_property
    def _continuations(self) -> NDArray[np.int64]:
        data = self._text.batch.utf8()[0]
        blocks = data[: len(data) - len(data) % _BLOCK].reshape(-1, _BLOCK)
        return np.concatenate([[0], np.cumsum(_count_continuations(blocks))])


def _count_continuations(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    return (data.view(np.int8) < -64).sum(axis=-1)
