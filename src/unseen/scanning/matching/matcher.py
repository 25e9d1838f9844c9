"""The stages, for one batch of documents: copies, retrieval, alignment, screen, encoder, verdict.

Each drops most of what it is given, so that the next can afford to look closer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.bi_encoders import IN_FLOATS, BiEncoder, Encoded
from unseen.items.forms import Role
from unseen.kernels.network import log_odds
from unseen.kernels.scan.bags import Effort
from unseen.kernels.scan.tables import CODE, COPIES_ONLY, DISTINCTIVE, STANDS_ALONE
from unseen.scanning.index.tables import Index
from unseen.scanning.matching import Depth
from unseen.scanning.matching.answers import states_the_fact
from unseen.scanning.matching.copies import Copies, copy_hits, find_copies
from unseen.scanning.matching.encoding import LOADERS, LazyEncoder, compared
from unseen.scanning.matching.evidence import Evidence, Findings
from unseen.scanning.matching.hits import Hit, Tier, likeliest_forms, without_outdone
from unseen.scanning.matching.kinds import answers_otherwise, hit_of
from unseen.scanning.matching.options import with_options_weighed
from unseen.scanning.matching.pairs import Column, Pairs, aligned, given, measured, retrieved
from unseen.scanning.matching.puzzles import PuzzleFinder
from unseen.scanning.matching.text import FORM, Text
from unseen.scanning.matching.twins import may_be_twin
from unseen.scanning.matching.verdict import (
    FLOOR,
    FLOOR_ODDS,
    THRESHOLD,
    are_foreign,
    are_idioms,
    are_in_doubt,
    are_statements,
    models,
    probability,
)


class Gates(NamedTuple):
    effort: Effort | None  # with none, only copies and close copies are sought
    coverage: float  # the share of a form's weight that a window needs
    slack: float  # what is taken off the log-odds that each stage asks for


GATES: dict[Depth, Gates] = {
    "lexical": Gates(None, 0.5, 0),
    "semantic": Gates(Effort(least_posed=-1, least_cosine=0.17, nearest=4, least_merit=0.28), 0, 0),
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
        self._encoders = {name: LazyEncoder(name, on_gpu) for name in LOADERS if self._gates.effort}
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

    def load_encoder(self, loaded: BiEncoder | None = None) -> None:
        """`loaded` is the same model, if a deep search already has it."""
        if self._encoders:
            self._encoders["english"].loaded = loaded or self._encoders["english"].loaded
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
        hits = self._encoded(text, self._without_rivals(hits))
        hits = [hit for hit in hits if not states_the_fact(text, index, hit)]
        hits = self._without_rivals(with_options_weighed(text, gloss, index, self._forms, hits))
        hits += self._in_other_words(text, *nearest)
        return Evidence(text, index, THRESHOLD).findings(hits)

    def _pairs(self, text: Text, gloss: Text, copies: Copies, near: NDArray) -> Iterator[Pairs]:
        index, gates, forms, sifts = self._index, self._gates, self._forms, self._models.sifts
        copied = text.places_in(gloss, copies.settled)
        pairs = given(text.places_in(gloss, np.concatenate([copies.near_misses, near])))
        if gates.effort:
            found = retrieved(gloss, index, gates.effort)
            pairs = pairs.beside(found.taken(sifts["candidates"].keeps(found.rows, gates.slack)))
        pairs = aligned(gloss, index, forms, pairs, copied, gates.coverage)
        kept = sifts["windows"].keeps(pairs.rows, gates.slack)
        kept |= pairs.rows[:, Column.covered] >= WELL_COVERED
        pairs = pairs.taken(kept & ~self._puzzles.are_puzzles[forms.items[pairs.places[:, FORM]]])
        for first in range(0, len(pairs.places), WINDOWS_AT_ONCE):
            some = pairs.taken(slice(first, first + WINDOWS_AT_ONCE))
            yield measured(gloss, index, forms, some, copied)

    def _screened(self, text: Text, gloss: Text, pairs: Pairs) -> list[Hit]:
        """Hits that may be reworded keep their signals. The others are close copies."""
        index, (places, rows), stages = self._index, pairs, self._models.stages
        roles, traits = index.roles[places[:, FORM]], index.forms.traits[places[:, FORM]]
        encodable = (roles <= Role.RESTATEMENT) & (traits & COPIES_ONLY == 0) & bool(self._encoders)
        is_other = (roles == Role.ANSWER) & (rows[:, Column.numbers_missing] > 0)
        least_copied = np.where(is_other & (traits & CODE == 0), SOLUTION_OF_A_VARIANT, CLOSE_COPY)
        is_close = rows[:, [Column.aligned, Column.soft_covered]].min(axis=1) >= least_copied
        at = np.flatnonzero((encodable & ~are_idioms(rows)) | (is_close & ~are_statements(rows)))
        odds = log_odds(stages["screen"].match, rows[at])
        goes_on = are_in_doubt(stages["early"].reach + self._gates.slack, odds, odds, rows[at])
        # A passage is never a match itself, and a close copy of one is beyond doubt.
        at = at[(odds >= FLOOR_ODDS) | (goes_on & encodable[at]) | (roles[at] == Role.PASSAGE)]
        raw = gloss.places_in(text, places[at]).tolist()
        hits = [hit_of(text, index, *each) for each in zip(raw, rows[at], strict=True)]
        self._judge(hits, rows[at], "screen", "early")
        for n in np.flatnonzero(~encodable[at]):
            hits[n].signals, hits[n].is_in_doubt = None, False
        return hits

    def _encoded(self, text: Text, hits: list[Hit]) -> list[Hit]:
        """The hits that are left from FLOOR up, once the encoders have read those in doubt."""
        hits = [hit for hit in hits if hit.signals is None] + likeliest_forms(hits)
        waiting = [hit for hit in hits if hit.is_in_doubt]
        waiting.sort(key=lambda hit: hit.start)  # a window is encoded once for all its forms
        for first in range(0, len(waiting), ENCODED_AT_ONCE):
            some = waiting[first : first + ENCODED_AT_ONCE]
            is_foreign = are_foreign(np.array([hit.signals for hit in some]))
            for last, own in (("last", ~is_foreign), ("multilingual", is_foreign)):
                self._through_exits(text, [some[n] for n in np.flatnonzero(own)], last)
        return [hit for hit in hits if hit.score >= FLOOR]

    def _through_exits(self, text: Text, hits: list[Hit], last: str) -> None:
        forms, read = self._index.form_list, dict[str, Encoded]()
        for stage in ("early", last):
            if hits := [hit for hit in hits if hit.is_in_doubt]:
                texts = [(forms[hit.form].text, text.quote(hit.start, hit.end)) for hit in hits]
                alike = compared(self._encoders, texts, last != "last", stage == last, read)
                rows = np.hstack([np.array([hit.signals for hit in hits]), alike], dtype=np.float32)
                self._judge(hits, rows, stage, last)
                for hit, row in zip(hits, alike, strict=True):
                    hit.tier, hit.shown["cosine"] = Tier.VERDICT, round(row[0], 4)

    def _judge(self, hits: list[Hit], rows: NDArray[np.float32], stage: str, after: str) -> None:
        stages = self._models.stages
        odds, same = log_odds(stages[stage].match, rows), log_odds(stages[stage].same, rows)
        doubt = are_in_doubt(stages[after].reach + self._gates.slack, odds, same, rows)
        columns = probability(odds).tolist(), (same >= 0).tolist(), doubt.tolist()
        for hit, row, score, is_same, is_in_doubt in zip(hits, rows, *columns, strict=True):
            hit.score, hit.signals = 1.0 if hit.role == Role.PASSAGE else round(score, 4), row
            hit.problem = "same" if is_same and not answers_otherwise(hit, row) else "variant"
            hit.is_in_doubt = is_in_doubt and stage != after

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
