"""The validate job: what a boundary keeps of labelled texts, and what got into a kept corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import as_file, files
from pathlib import Path
from typing import Unpack

import numpy as np

from unseen.arguments import Paths, as_tuple
from unseen.boundary.binomial import share_of
from unseen.boundary.cascade import Cascade
from unseen.boundary.label_names import BEYOND, WITHIN
from unseen.boundary.labelled import NAME_THE_SIDES, Labelled, read_labelled
from unseen.boundary.screens import Phrases
from unseen.boundary.settings import RuleOptions, Rules, corpus_fields
from unseen.boundary.text import Text
from unseen.boundary.word_files import read_phrases
from unseen.corpus.batch import TextBatch
from unseen.corpus.chunk import Skipped
from unseen.corpus.fields import CorpusFields
from unseen.corpus.parsing import check_text_field, parse
from unseen.corpus.reader import ShardReader
from unseen.corpus.shards import list_shards
from unseen.errors import UnseenError
from unseen.results.boundary import DECISIONS, KEPT
from unseen.results.boundary_checks import Gain, PhraseHits, Retention, Validation

_BATCH_TEXTS = 2000
# The shipped phrases are in sections, by the first grade that they are beyond.
_SECTIONS = {5: "phrases-6-to-8.txt", 8: "phrases-9-and-up.txt"}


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
    given, named = as_tuple(labelled), corpus_fields(text_fields, None)
    paths = [path for path in given if not _is_filtered(path)]
    kept_paths = [*as_tuple(kept), *(path for path in given if path not in paths)]
    if not (paths or kept_paths):
        raise UnseenError("nothing to validate", fix="labelled texts, --kept DIR, or both")
    cascade = Cascade(Rules.of(rules))
    sought = read_phrases(phrases) if phrases else _later_phrases(cascade.boundary.grade)
    texts = read_labelled(paths, named, label_field, as_tuple(beyond)) if paths else []
    stages = [s for batch in _batches([t.text for t in texts]) for s in cascade.judge(batch).stages]
    sides = [each.side(cascade.boundary.grade) for each in texts]
    counts = Counter(zip(sides, stages, strict=True))
    skipped: list[Skipped] = []
    survivors = [each.text for each, stage in zip(texts, stages, strict=True) if stage is None]
    batches = _read(kept_paths, named, skipped) if kept_paths else _batches(survivors)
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
    return Path(path, DECISIONS).expanduser().is_file()


def _later_phrases(grade: int | None) -> tuple[str, ...]:
    phrases: tuple[str, ...] = ()
    for last, name in _SECTIONS.items():
        if (grade or 0) <= last or last == max(_SECTIONS):
            with as_file(files("unseen") / "data/boundary" / name) as path:
                phrases += read_phrases(path)
    return phrases


def _batches(texts: list[str]) -> Iterator[TextBatch]:
    for start in range(0, len(texts), _BATCH_TEXTS):
        yield TextBatch.of_texts(texts[start : start + _BATCH_TEXTS])


def _read(paths: list, named: CorpusFields, skipped: list[Skipped]) -> Iterator[TextBatch]:
    """A filter's folder stands for the corpus in it."""
    paths = [Path(p, KEPT) if _is_filtered(p) else p for p in paths]
    for number, shard in enumerate(list_shards(paths).shards):
        if not number:
            check_text_field(shard, named)
        for chunk in ShardReader(shard, named.is_known).chunks():
            documents = parse(shard.name, chunk, named)
            skipped += documents.skipped
            yield documents.batch


def _phrase_hits(
    batches: Iterator[TextBatch], sought: tuple[str, ...], cascade: Cascade
) -> PhraseHits:
    matcher, found, documents = Phrases(sought, cascade.lexicon), Counter[str](), 0
    plain_texts: dict[str, bool] = {}  # a long one comes in sections, each as row 0
    for batch in batches:
        hits = matcher.find(Text(batch, cascade.lexicon), np.ones(len(batch), np.bool_))
        is_whole_file = batch.rows.tolist() == [0] and batch.file != "<memory>"
        if not (is_whole_file and plain_texts.get(batch.file)):
            found.update(hits.values())
        documents += 0 if is_whole_file and batch.file in plain_texts else len(batch)
        if is_whole_file:
            plain_texts[batch.file] = plain_texts.get(batch.file) or bool(hits)
    return PhraseHits(len(sought), share_of(found.total(), documents), dict(found.most_common(10)))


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
        Retention(
            label, side, share_of(own[None], own.total()), {s: n for s, n in own.items() if s}
        )
        for (_, label, side), own in sorted(groups.items(), key=lambda group: group[0][:2])
    ]


def _gains(stages: list[str], counts: Counter) -> list[Gain]:
    totals = {
        side: sum(n for key, n in counts.items() if key[0] == side) for side in (BEYOND, WITHIN)
    }
    gains, left = [], dict(totals)
    for stage in stages:
        left = {side: left[side] - counts[side, stage] for side in left}
        leak, retention = (left[side] / totals[side] if totals[side] else None for side in left)
        beyond, within = counts[BEYOND, stage], counts[WITHIN, stage]
        gains.append(
            Gain(stage, beyond + within + counts[None, stage], beyond, within, leak, retention)
        )
    return gains
