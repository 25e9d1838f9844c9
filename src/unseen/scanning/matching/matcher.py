"""The cascade, for one batch of documents: sieve, glance, screen, rank, verdict, reader."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.inference.minilm import MiniLM
from unseen.items.forms import Role
from unseen.kernels.bags import Effort
from unseen.kernels.network import log_odds
from unseen.kernels.signals import Signal
from unseen.kernels.tables import CODE, DISTINCTIVE, FOREIGN, STANDS_ALONE
from unseen.results.match import Kind
from unseen.scanning.index.tables import Index
from unseen.scanning.matching import Depth, verdict
from unseen.scanning.matching.copies import copy_hits
from unseen.scanning.matching.evidence import Evidence, Findings
from unseen.scanning.matching.hits import Hit, Pending, Tier, without_outdone
from unseen.scanning.matching.puzzles import PuzzleFinder
from unseen.scanning.matching.ranker import LIKENESSES, Ranker, TokenModel
from unseen.scanning.matching.reader import Reader
from unseen.scanning.matching.sieve import FORM, Text, sift, signals_of
from unseen.scanning.matching.translation import TranslationFinder
from unseen.scanning.matching.twins import may_be_twin

EFFORTS: dict[Depth, Effort | None] = {
    "lexical": None,
    "semantic": Effort(least_cosine=0.19, nearest=4, least_lead=1.15, every_sentence=False),
    "deep": Effort(least_cosine=0.12, nearest=6, least_lead=1, every_sentence=True),
}
# Signals are held for this many windows at a time, however large the document.
WINDOWS_AT_ONCE = 20_000
# The share of a form's tokens that a close copy has, in order. Answers, passages, forms in other
# languages and everything at lexical depth are found only as close copies.
CLOSE_COPY = 0.62
# From this score up, the ranker cannot change the outcome.
SURE = 0.999
# A deep scan measures and ranks far more of what the sieve finds, and screens all that is this near
# in meaning.
DEEP_GLANCE_SLACK, DEEP_CUTOFF, DEEP_COSINE = 3.0, 0.003, 0.55
# A window with less of the form's weight than this, and at most this many times longer or shorter.
OTHER_WORDS_COVERED, OTHER_WORDS_LENGTH = 0.2, 2
# Beside its choices or passage, a question fits better than a sibling's equal one.
CONTEXT_FIT = 0.3
SHOWN_SIGNALS: tuple[Signal, ...] = (
    Signal.covered,
    Signal.soft_covered,
    Signal.aligned,
    Signal.longest_run,
)
SHOWN_SIGNALS += (Signal.similarity, Signal.margin)


class Matcher:
    """Safe to share between threads. A document's findings do not depend on its batch."""

    def __init__(
        self, index: Index, depth: Depth, embedder: TokenModel | None = None, on_gpu: bool = False
    ) -> None:
        self._index, self._models, self._effort = index, verdict.models(), EFFORTS[depth]
        self._puzzles = PuzzleFinder(index)
        self._is_deep, self._reader = depth == "deep", Reader(on_gpu)
        self.threshold = self._models.threshold
        self._ranker = self._translations = None
        if depth != "lexical":
            self._ranker = Ranker(embedder or MiniLM(on_gpu))
            self._models.check_embedder(self._ranker.model)
            self._translations = TranslationFinder(index, self.threshold, self._is_deep, on_gpu)
        self.early_models = set(self.models)  # the others load when they are first needed
        # Kernels load on first use. That is set-up, and workers should not race to do it.
        self.match(TextBatch.of_texts([form.text for form in index.form_list[:1]]))

    @property
    def models(self) -> dict[str, str]:
        """Names and revisions of those used so far."""
        used = {"verdict": self._models.revision}
        if self._ranker and self._translations:
            model = self._ranker.model
            used |= {model.name: model.revision, **self._reader.models, **self._translations.models}
        return used

    @property
    def late_setup(self) -> tuple[float, float]:
        """Wall and CPU seconds spent on what loads only when it is first needed."""
        late = [each.load_seconds for each in (self._reader, self._translations) if each]
        return sum(wall for wall, _ in late), sum(cpu for _, cpu in late)

    def match(self, batch: TextBatch) -> Findings:
        return self.findings(Text.of(batch, self._index))

    def findings(self, text: Text, nearest: tuple[NDArray, NDArray] | None = None) -> Findings:
        """`nearest` is the places and cosines that a search over every window found."""
        index = self._index
        sifted = sift(text, index, self._effort)
        hits = [*copy_hits(text, index, sifted), *self._puzzles.find(text)]
        slack = DEEP_GLANCE_SLACK * self._is_deep * self._are_short(sifted.windows)
        windows = sifted.windows[self._models.are_worth_measuring(sifted.glances, slack)]
        if nearest is not None:
            is_near = (nearest[1] >= DEEP_COSINE) & self._are_short(nearest[0])
            windows = np.concatenate([windows, nearest[0][is_near]])
        for first in range(0, max(1, len(windows)), WINDOWS_AT_ONCE):
            hits += self._screened(text, windows[first:][:WINDOWS_AT_ONCE], sifted.copies)
        hits = without_outdone(hits, index.benchmark_names, self._is_twin)
        self._rank(text, _worth_ranking(hits))
        hits = [hit for hit in hits if hit.score >= verdict.FLOOR and not hit.pending]
        translated = self._translations.find(text) if self._translations else []
        hits = without_outdone(hits, index.benchmark_names, self._is_twin) + translated
        if nearest is not None:
            hits += self._in_other_words(text, *nearest)
        return Evidence(text, index, self.threshold).findings(hits)

    def _is_twin(self, hit: Hit, copy: Hit) -> bool:
        return may_be_twin(hit, self._index.items[hit.item], self._index.items[copy.item])

    def _are_short(self, places: NDArray) -> NDArray[np.bool_]:
        """Only these get a deep scan's looser cutoffs, since the reader can check them."""
        bounds, forms = self._index.forms.bounds, places[:, FORM]
        return bounds[forms + 1] - bounds[forms] <= verdict.LONGEST_READ

    def _screened(self, text: Text, windows: NDArray, copies: NDArray) -> Iterator[Hit]:
        index = self._index
        if self._puzzles.items:
            windows = windows[~np.isin(index.forms.items[windows[:, FORM]], [*self._puzzles.items])]
        roles, traits = index.roles[windows[:, FORM]], index.forms.traits[windows[:, FORM]]
        rows = signals_of(text, index, windows, copies)
        scores = self._models.screened(rows)
        rankable = (roles <= Role.RESTATEMENT) & (traits & FOREIGN == 0) & bool(self._ranker)
        is_close = np.minimum(rows[:, Signal.aligned], rows[:, Signal.soft_covered]) >= CLOSE_COPY
        # A passage is never a match itself, and a close copy of one is beyond doubt.
        scores[is_close & (roles == Role.PASSAGE)] = 1
        is_renumbered = verdict.are_renumbered(rows) & (roles == Role.QUESTION)
        is_renumbered &= (traits & DISTINCTIVE > 0) & (scores < SURE)
        scores[is_renumbered] = np.maximum(scores[is_renumbered], self.threshold)
        is_loose = self._is_deep & self._are_short(windows)
        cutoffs = np.where(is_loose, DEEP_CUTOFF, verdict.CUTOFFS[verdict.genres(rows)])
        passing = np.where(rankable, scores >= cutoffs, is_close & (scores >= verdict.FLOOR))
        at = np.flatnonzero(passing)
        sameness = self._models.are_same(rows[at], roles[at] == Role.ANSWER)
        # The screen reads through typos, and the ranker's models do not.
        is_misspelt = verdict.differ_in_spelling(rows) & (scores >= self.threshold)
        in_doubt = rankable & (scores < SURE) & ~is_misspelt & ~is_renumbered
        for n, row, same in zip(at.tolist(), rows[at], sameness, strict=True):
            form, start, end, document = windows[n].tolist()
            role, item = Role(roles[n]), int(index.forms.items[form])
            kind = verdict.kind_of(row, is_question=role != Role.RESTATEMENT)
            context = max(row[Signal.choices_near], row[Signal.passage_near])
            fit = row[Signal.soft_covered] * row[Signal.soft_precision] ** 0.5
            yield Hit(
                *(item, role, document, start, end, kind, round(float(scores[n]), 4), Tier.SCREEN),
                problem="same" if same and not is_renumbered[n] else "variant",
                is_certain=bool(verdict.is_long_alignment(row)),
                is_edit=verdict.is_edit(row),
                needs_support=not traits[n] & (DISTINCTIVE | STANDS_ALONE | CODE),
                fit=float(fit + CONTEXT_FIT * context),
                shown={signal.name: round(float(row[signal]), 3) for signal in SHOWN_SIGNALS},
                pending=Pending(form, row) if in_doubt[n] else None,
            )

    def _in_other_words(self, text: Text, places: NDArray, cosines: NDArray) -> Iterator[Hit]:
        """Near in meaning with few words in common. The verdict cannot tell these from their
        topic's other texts, so they are kept whatever they score, for a judge or a reader."""
        index = self._index
        can_count = index.forms.traits[places[:, FORM]] & (DISTINCTIVE | STANDS_ALONE) > 0
        wanted = can_count & (cosines >= DEEP_COSINE)
        places, cosines = places[wanted], cosines[wanted]
        rows = signals_of(text, index, places)
        scores = self._models.screened(rows)
        is_whole = np.abs(np.log(rows[:, Signal.length_ratio])) < np.log(OTHER_WORDS_LENGTH)
        is_other = rows[:, Signal.covered] < OTHER_WORDS_COVERED
        for n in np.flatnonzero(is_whole & is_other & (scores < verdict.FLOOR)).tolist():
            form, start, end, document = places[n].tolist()
            item, score = int(index.forms.items[form]), round(float(scores[n]), 4)
            kind: Kind = "code" if rows[n, Signal.is_code] else "paraphrase"
            hit = Hit(item, Role.QUESTION, document, start, end, kind, score, Tier.NEAREST)
            hit.shown = {"cosine": round(float(cosines[n]), 4)}
            yield hit

    def _rank(self, text: Text, hits: list[Hit]) -> None:
        doubts = [(hit, hit.pending) for hit in hits if hit.pending]
        if self._ranker is None or not doubts:
            return
        forms, models = self._index.form_list, self._models
        pairs = [(forms[each.form].text, text.quote(hit.start, hit.end)) for hit, each in doubts]
        likenesses = self._ranker.rank(pairs)
        rows = np.hstack([np.array([each.signals for _, each in doubts]), likenesses])
        odds, tiers = log_odds(models.verdict, rows), [Tier.VERDICT] * len(rows)
        reader = models.deep_reader if self._is_deep else models.reader
        for n in np.flatnonzero(verdict.are_doubtful(rows, odds, deep=self._is_deep)).tolist():
            readings = self._reader.read(*pairs[n], both_ways=self._is_deep)
            inputs = verdict.reader_inputs(rows[[n]], odds[[n]], readings[None])
            odds[n], tiers[n] = log_odds(reader, inputs)[0], Tier.READER
        cosines = likenesses[:, LIKENESSES.index("embedding")].tolist()
        scores = models.scores(odds, rows).tolist()
        for n, (hit, _) in enumerate(doubts):
            score, tier, cosine = scores[n], tiers[n], cosines[n]
            # Among tasks like it, a pair that needs its genre's odds is more often a near relative.
            if odds[n] < 0 and score >= self.threshold:
                hit.problem = "variant"
            hit.shown |= {"screen": hit.score, "cosine": round(cosine, 4)}
            hit.score, hit.tier, hit.pending = round(score, 4), tier, None


def _worth_ranking(hits: list[Hit]) -> list[Hit]:
    """Of an item's forms that claim one place, only the likeliest is embedded."""
    worth: list[Hit] = []
    claimed: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for hit in sorted((h for h in hits if h.role <= Role.WHOLE), key=lambda hit: -hit.score):
        places = claimed.setdefault((hit.document, hit.item), [])
        if not any(start < hit.end and hit.start < end for start, end in places[-64:]):
            places.append((hit.start, hit.end))
            worth.append(hit)
    return worth
