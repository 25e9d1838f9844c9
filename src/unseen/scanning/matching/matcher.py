"""The stages, for one batch of documents: copies, retrieval, alignment, screen, encoder, verdict.

Each drops most of what it is given, so that the next can afford to look closer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.bi_encoders import IN_FLOATS, Encoded
from unseen.items.forms import Role
from unseen.kernels.bags import Effort
from unseen.kernels.network import log_odds
from unseen.kernels.tables import CODE, COPIES_ONLY, DISTINCTIVE, STANDS_ALONE
from unseen.scanning.index.tables import Index
from unseen.scanning.matching import Depth
from unseen.scanning.matching.copies import Copies, copy_hits, find_copies
from unseen.scanning.matching.encoding import LazyEncoder, similarities
from unseen.scanning.matching.evidence import Evidence, Findings
from unseen.scanning.matching.hits import Hit, Tier, likeliest_forms, without_outdone
from unseen.scanning.matching.kinds import answers_otherwise, hit_of
from unseen.scanning.matching.options import with_options_weighed
from unseen.scanning.matching.pairs import Column, Pairs, aligned, measured, retrieved
from unseen.scanning.matching.puzzles import PuzzleFinder
from unseen.scanning.matching.text import FORM, Text
from unseen.scanning.matching.twins import may_be_twin
from unseen.scanning.matching.verdict import (
    ENCODERS,
    FLOOR,
    FLOOR_ODDS,
    THRESHOLD,
    Stage,
    are_foreign,
    are_settled,
    are_stock_exercises,
    bar_for,
    may_be_reworded,
    models,
    probability,
)


class Gates(NamedTuple):
    effort: Effort | None  # with none, only copies and close copies are sought
    coverage: float  # the share of a form's weight that a window needs
    slack: float  # what is taken off the log-odds that each stage asks for


GATES: dict[Depth, Gates] = {
    "lexical": Gates(None, 0.5, 0),
    "semantic": Gates(Effort(least_posed=-1, least_cosine=0.19, nearest=4, least_merit=0.35), 0, 0),
    "deep": Gates(Effort(least_posed=-9, least_cosine=0.12, nearest=6, least_merit=0), 0, 3),
}
# Signals are held for this many windows at a time, and tokens' vectors for this many.
WINDOWS_AT_ONCE, ENCODED_AT_ONCE = 20_000, 256
# The share of a form's tokens that a close copy has, in order. Answers, passages, languages beyond
# the dictionary and everything at lexical depth are found only as close copies.
CLOSE_COPY, SOLUTION_OF_A_VARIANT = 0.62, 0.8
# A window with this much of the form's weight is measured whatever its sketch.
WELL_COVERED = 0.7
# A deep search's windows with less than this share of the form's words are kept at any score.
OTHER_WORDS = 0.2
_NOWHERE = np.zeros((0, 4), np.int64), np.zeros(0, np.float32)


class Matcher:
    """Safe to share between threads. A document's findings do not depend on its batch."""

    threshold = THRESHOLD

    def __init__(self, index: Index, depth: Depth, on_gpu: bool = False) -> None:
        self._index, self._models, self._gates = index, models(), GATES[depth]
        self._puzzles = PuzzleFinder(index)
        self._forms = index.forms if depth == "lexical" else index.glosses
        self._encoders = {
            name: LazyEncoder(name, on_gpu) for name in ENCODERS if self._gates.effort
        }
        self._revision = self._models.encoder_revision + IN_FLOATS * on_gpu
        # Kernels load on first use. That is set-up, and workers should not race to do it.
        self.match(TextBatch.of_texts([form.text for form in index.form_list[:1]]))

    @property
    def models(self) -> dict[str, str]:
        """Names and revisions. The multilingual one is among them once it has been needed."""
        used = {"verdict": self._models.revision} | (
            {"encoder": self._revision} if self._encoders else {}
        )
        loaded = (each.loaded for each in self._encoders.values() if each.loaded)
        return used | {each.name: each.revision for each in loaded}

    def load_encoder(self) -> None:
        if self._encoders:
            self._encoders["english"].model  # noqa: B018

    @property
    def late_setup(self) -> tuple[float, float]:
        """Wall and CPU seconds spent on what loads only when it is first needed."""
        late = [each.load_seconds for each in self._encoders.values()]
        return sum(wall for wall, _ in late), sum(cpu for _, cpu in late)

    def match(self, batch: TextBatch) -> Findings:
        return self.findings(Text.of(batch, self._index))

    def findings(self, text: Text, nearest: tuple[NDArray, NDArray] = _NOWHERE) -> Findings:
        """`nearest` is the places and cosines that a deep search found."""
        index, gloss = self._index, text.gloss if self._encoders else text
        copies = find_copies(text, index)
        hits = [*copy_hits(text, index, copies), *self._puzzles.find(text)]
        for pairs in self._pairs(text, gloss, copies, nearest[0]):
            hits += self._screened(text, gloss, pairs)
        hits = self._without_rivals(hits)
        hits = [hit for hit in hits if hit.signals is None] + self._encoded(text, hits)
        hits = self._without_rivals(with_options_weighed(text, gloss, index, self._forms, hits))
        hits += self._in_other_words(text, *nearest)
        return Evidence(text, index, THRESHOLD).findings(hits)

    def _pairs(self, text: Text, gloss: Text, copies: Copies, near: NDArray) -> Iterator[Pairs]:
        index, gates, forms = self._index, self._gates, self._forms
        copied, *given = (
            text.places_in(gloss, p) for p in (copies.places, copies.near_misses, near)
        )
        candidates = retrieved(gloss, index, gates.effort, *given)
        pairs = aligned(gloss, index, forms, candidates, copied, gates.coverage)
        kept = log_odds(self._models.sketch, pairs.rows) >= self._models.least_sketch - gates.slack
        kept |= pairs.rows[:, Column.covered] >= WELL_COVERED
        pairs = pairs.taken(kept & ~self._puzzles.are_puzzles[forms.items[pairs.places[:, FORM]]])
        for first in range(0, len(pairs.places), WINDOWS_AT_ONCE):
            some = pairs.taken(slice(first, first + WINDOWS_AT_ONCE))
            yield measured(gloss, index, forms, some, copied)

    def _screened(self, text: Text, gloss: Text, pairs: Pairs) -> Iterator[Hit]:
        """Hits that are to be encoded keep their signals. The others are close copies."""
        index, (places, rows) = self._index, pairs
        roles, traits = index.roles[places[:, FORM]], index.forms.traits[places[:, FORM]]
        encodable = (roles <= Role.RESTATEMENT) & (traits & COPIES_ONLY == 0) & bool(self._encoders)
        encodable &= may_be_reworded(rows)
        is_other = (roles == Role.ANSWER) & (rows[:, Column.numbers_missing] > 0)
        least_copied = np.where(is_other & (traits & CODE == 0), SOLUTION_OF_A_VARIANT, CLOSE_COPY)
        is_close = rows[:, [Column.aligned, Column.soft_covered]].min(axis=1) >= least_copied
        is_foreign = are_foreign(rows)
        for name, own in zip(ENCODERS, (~is_foreign, is_foreign), strict=True):
            at, stage = np.flatnonzero(own & (encodable | is_close)), self._models.stages[name][0]
            odds, bar = log_odds(stage.match, rows[at]), bar_for(stage.least, rows[at])
            least = np.where(encodable[at], bar - self._gates.slack, FLOOR_ODDS)
            # A passage is never a match itself, and a close copy of one is beyond doubt.
            at = at[(odds >= least) | (roles[at] == Role.PASSAGE)]
            raw = gloss.places_in(text, places[at]).tolist()
            hits = [hit_of(text, index, *each) for each in zip(raw, rows[at], strict=True)]
            for n, hit in zip(at, _judged(hits, stage, rows[at], Tier.SCREEN), strict=True):
                hit.signals = hit.signals if encodable[n] else None
                yield hit

    def _encoded(self, text: Text, hits: list[Hit]) -> list[Hit]:
        """Those of the screen's hits that the encoder leaves from FLOOR up, with their verdicts."""
        found: list[Hit] = []
        waiting = [hit for hit in likeliest_forms(hits) if hit.signals is not None]
        waiting.sort(key=lambda hit: hit.start)  # a window is encoded once for all its forms
        for first in range(0, len(waiting), ENCODED_AT_ONCE):
            some = waiting[first : first + ENCODED_AT_ONCE]
            is_foreign = are_foreign(np.array([hit.signals for hit in some]))
            for name, own in zip(ENCODERS, (~is_foreign, is_foreign), strict=True):
                found += self._through_exits(text, name, [some[n] for n in np.flatnonzero(own)])
        return found

    def _through_exits(self, text: Text, name: str, hits: list[Hit]) -> list[Hit]:
        encoder, forms, windows = self._encoders[name], self._index.form_list, dict[str, Encoded]()
        settled: list[Hit] = []
        for exit, stage in enumerate(self._models.stages[name][1:]):
            settled += [hit for hit in hits if hit.is_settled]
            if not (hits := [hit for hit in hits if not hit.is_settled]):
                break
            quotes = [text.quote(hit.start, hit.end) for hit in hits]
            windows = encoder.windows(quotes, exit, windows)
            alike = [
                similarities(encoder.form(forms[hit.form].text, exit), windows[quote])
                for hit, quote in zip(hits, quotes, strict=True)
            ]
            rows = np.hstack([np.array([hit.signals for hit in hits]), alike], dtype=np.float32)
            for hit, row in zip(_judged(hits, stage, rows, Tier.VERDICT), alike, strict=True):
                hit.shown["cosine"] = round(row[0], 4)
            least = probability(np.array(stage.least - self._gates.slack))
            hits = [hit for hit in hits if hit.score >= least]
        return settled + [hit for hit in hits if hit.score >= FLOOR]

    def _without_rivals(self, hits: list[Hit]) -> list[Hit]:
        items = self._index.items

        def is_twin(hit: Hit, copy: Hit) -> bool:
            return may_be_twin(hit, items[hit.item], items[copy.item])

        return without_outdone(hits, self._index.benchmark_names, is_twin)

    def _in_other_words(self, text: Text, places: NDArray, cosines: NDArray) -> Iterator[Hit]:
        """Near in meaning with few words in common. The verdict cannot tell these from their
        topic's other texts, so they are kept with a score of 0, for a judge or a reader."""
        forms, lemmas = self._index.forms, self._index.words.lemmas
        for (form, start, end, document), cosine in zip(places.tolist(), cosines, strict=True):
            own = slice(forms.bounds[form], forms.bounds[form + 1])
            weights, shared = (
                forms.weights[own],
                np.isin(lemmas[forms.terms[own]], lemmas[text.tokens.terms[start:end]]),
            )
            is_whole = 0.5 < (end - start) / len(weights) < 2
            can_count = forms.traits[form] & (DISTINCTIVE | STANDS_ALONE)
            if can_count and is_whole and weights[shared].sum() < OTHER_WORDS * weights.sum():
                place = int(forms.items[form]), form, Role.QUESTION, document, start, end
                yield Hit(
                    *place, "paraphrase", 0, Tier.NEAREST, shown={"cosine": round(float(cosine), 4)}
                )


def _judged(hits: list[Hit], stage: Stage, rows: NDArray[np.float32], tier: Tier) -> list[Hit]:
    odds, sameness = log_odds(stage.match, rows), log_odds(stage.same, rows)
    odds[(odds >= 0) & (sameness < 0) & are_stock_exercises(rows)] = -0.1
    columns = (
        probability(odds).tolist(),
        sameness.tolist(),
        are_settled(odds, sameness, rows).tolist(),
    )
    for hit, row, score, same, is_settled in zip(hits, rows, *columns, strict=True):
        is_other = answers_otherwise(hit, row)
        hit.score, hit.tier = 1.0 if hit.role == Role.PASSAGE else round(score, 4), tier
        hit.problem, hit.is_settled = "variant" if same < 0 or is_other else "same", is_settled
    return hits
