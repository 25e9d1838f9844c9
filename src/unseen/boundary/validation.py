"""The validate job: what a boundary keeps of labelled texts, and what got into a kept corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from unseen.boundary.labels import (
    BEYOND,
    NAME_THE_SIDES,
    WITHIN,
    Labelled,
    read_batches,
    read_labelled,
)
from unseen.boundary.leak_bounds import share_of
from unseen.boundary.rules import RuleOptions, Rules, read_phrases
from unseen.boundary.stages.cascade import Cascade
from unseen.boundary.stages.word_counts import Phrases
from unseen.boundary.text.lexicon import DATA
from unseen.boundary.text.tokens import Text
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.records.chunk import Skipped
from unseen.results.boundary import DECISIONS, KEPT, Gain, PhraseHits, Retention, Validation

_BATCH_TEXTS = 2000


def validate(
    labelled: Paths = (),
    *,
    kept: Paths = (),
    phrases: str | Path | Sequence[str] | None = None,
    text_fields: str | Sequence[str] = (),
    label_field: str | None = None,
    beyond: str | Sequence[str] = (),
    **rules: Unpack[RuleOptions],
) -> Validation:
    """Retention by label and the gain from each stage, on `labelled`; and the share of the corpus
    `kept` that has one of `phrases`. Without `kept`, it is the labelled texts that were kept."""
    given, named = as_tuple(labelled), CorpusFields(as_tuple(text_fields))
    paths = [path for path in given if not _is_filtered(path)]
    kept_paths = [*as_tuple(kept), *(path for path in given if path not in paths)]
    if not (paths or kept_paths):
        raise UnseenError("nothing to validate", fix="labelled texts, --kept DIR, or both")
    cascade = Cascade(Rules(**rules))
    sought = read_phrases(phrases) if phrases else _later_phrases(cascade.boundary.grade)
    texts = read_labelled(paths, named, label_field, beyond) if paths else []
    stages = [s for batch in _batches([t.text for t in texts]) for s in cascade.judge(batch).stages]
    sides = [each.side(cascade.boundary.grade) for each in texts]
    counts = Counter(zip(sides, stages, strict=True))
    skipped: list[Skipped] = []
    survivors = [each.text for each, stage in zip(texts, stages, strict=True) if stage is None]
    folders = [Path(path, KEPT) if _is_filtered(path) else path for path in kept_paths]
    batches = read_batches(folders, named, skipped) if folders else _batches(survivors)
    hits = _phrase_hits(batches, sought, cascade)
    notes = cascade.notes * bool(texts) + [f"Skipped {s.place}: {s.reason}" for s in skipped[:5]]
    if unsided := sides.count(None):
        notes.append(
            f"The labels of {unsided:,} of the texts name no side, so leak and retention leave "
            f"them out. To count them: {NAME_THE_SIDES}."
        )
    return Validation(
        boundary=cascade.boundary.name,
        by_label=_by_label(texts, sides, stages),
        leak=share_of(counts[BEYOND, None], sides.count(BEYOND)),
        retention=share_of(counts[WITHIN, None], sides.count(WITHIN)),
        gains=_gains(list(cascade.stages()), counts) if texts else [],
        phrase_hits=hits,
        skipped_count=len(skipped),
        notes=notes,
    )


def _is_filtered(path: str | Path) -> bool:
    """A filter's folder stands for the kept corpus in it."""
    return Path(path, DECISIONS).expanduser().is_file()


def _later_phrases(grade: int | None) -> tuple[str, ...]:
    names = ["phrases-6-to-8.txt"] * ((grade or 0) <= 5) + ["phrases-9-and-up.txt"]
    return tuple(each for name in names for each in read_phrases(DATA / "boundary" / name))


def _batches(texts: list[str]) -> Iterator[TextBatch]:
    for start in range(0, len(texts), _BATCH_TEXTS):
        yield TextBatch.of_texts(texts[start : start + _BATCH_TEXTS])


def _phrase_hits(
    batches: Iterator[TextBatch], sought: tuple[str, ...], cascade: Cascade
) -> PhraseHits:
    matcher, found, documents, last = Phrases(sought, cascade.lexicon), dict[int, str](), 0, None
    for batch in filter(len, batches):
        documents -= (batch.file, batch.rows[0]) == last  # a long plain text comes in sections
        hits = matcher.find(Text(batch, cascade.lexicon), np.ones(len(batch), np.bool_))
        for n, phrase in hits.items():
            found.setdefault(documents + n, phrase)
        documents, last = documents + len(batch), (batch.file, batch.rows[-1])
    commonest = dict(Counter(found.values()).most_common(10))
    return PhraseHits(len(sought), share_of(len(found), documents), commonest)


def _by_label(
    texts: list[Labelled], sides: list[str | None], stages: list[str | None]
) -> list[Retention]:
    groups: dict[tuple, Counter] = defaultdict(Counter)
    for each, side, stage in zip(texts, sides, stages, strict=True):
        label = each.label
        if grades := each.grades:
            label = str(grades[0] if grades[0] == grades[1] else each.band)
        groups[grades or (99, len(label)), label, side][stage] += 1
    return [
        Retention(label, side, share_of(own[None], own.total()), {s: own[s] for s in own if s})
        for (_, label, side), own in sorted(groups.items(), key=lambda group: group[0][:2])
    ]


def _gains(stages: list[str], counts: Counter) -> list[Gain]:
    totals = {side: sum(counts[side, s] for s in [*stages, None]) for side in (BEYOND, WITHIN)}
    gains, left = [], dict(totals)
    for stage in stages:
        left = {side: left[side] - counts[side, stage] for side in left}
        leak, retention = (left[side] / totals[side] if totals[side] else None for side in left)
        beyond, within = counts[BEYOND, stage], counts[WITHIN, stage]
        dropped = beyond + within + counts[None, stage]
        gains.append(Gain(stage, dropped, beyond, within, leak, retention))
    return gains
