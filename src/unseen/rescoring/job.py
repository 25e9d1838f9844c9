"""Joins evaluation logs to a scan, and scores the seen and the unseen items apart."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.eval_logs.joining import Joiner
from unseen.eval_logs.logs import LogFields, read_logs
from unseen.rescoring.estimates import Scores, estimate, gap, paired_p_value
from unseen.rescoring.exposure import NOT_SEEN, Status, read_exposure
from unseen.rescoring.runs import ModelRun, Runs
from unseen.results.folder import ScanResult
from unseen.results.rescoring import (
    FORMAT,
    FORMAT_VERSION,
    ModelScore,
    Order,
    RescoreResult,
    Split,
    Swap,
)
from unseen.results.seen import Seen, SeenOptions
from unseen.results.tally import KINDS

# With fewer items, an interval around one half is over 17 points wide on each side.
SMALL_GROUP = 30
NOTE = (
    "The unseen score can be inflated too: training on duplicates of some items also lifts the "
    "rest (arXiv 2602.12413), and a scan misses some duplicates. Seen items may also be easier or "
    "harder than the others, so a gap does not show its cause."
)
WEAK_NOTE = (
    "This is weak evidence. `lab detect` only ranks the items, so some count as seen for any "
    "model. It ranks an item high if the model expects its answer, and so a gap is likely even "
    "with no exposure."
)


def rescore(
    scan: str | Path | ScanResult,
    logs: Paths,
    *,
    id_field: str | None = None,
    score_field: str | Sequence[str] | None = None,
    benchmark: str | None = None,
    **seen: Unpack[SeenOptions],
) -> RescoreResult:
    """Each model's score on all, seen and unseen items.

    `scan` may be a folder from `lab.detect`, whose guesses then stand in for matches.
    `logs` is files, folders or globs from lm-evaluation-harness, Inspect or lighteval, or tables.
    `score_field` names metrics or columns. `benchmark` says which of the scan's the logs are of.
    """
    counted = Seen.of(seen)
    exposure = read_exposure(scan, counted)
    joiners = [Joiner(each) for each in exposure.benchmarks if benchmark in (None, each.name)]
    if not joiners:
        names = ", ".join(each.name for each in exposure.benchmarks)
        raise UnseenError(f"the scan has no benchmark {benchmark!r}", f"it has: {names}")
    read, warnings = read_logs(as_tuple(logs), LogFields(id_field, as_tuple(score_field)))
    joined = Runs(joiners, read, is_chosen=benchmark is not None)
    if not (runs := joined.labelled()):
        ids = [f"{j.benchmark.name} has ids such as {j.benchmark.items[0].id!r}" for j in joiners]
        raise UnseenError(
            "no sample in the logs joins an item of the scan, by its text or its id",
            *list(dict.fromkeys(joined.warnings))[:5],
            *ids[:5],
            fix="a scan against the benchmark that was run, or --id-field NAME",
        )
    status = exposure.status
    scores = [_score(run, status[run.benchmark]) for run in runs]
    orders = [_order([run for run in runs if run.benchmark == b], status[b]) for b in status]
    warnings += [*joined.warnings, *_warnings(scores), *exposure.warnings]
    return RescoreResult(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        results=scores,
        orders=list(filter(None, orders)),
        unjoined=sum(log.unjoined for log in joined.logs),
        logs=joined.logs,
        warnings=list(dict.fromkeys(warnings)),
        note=WEAK_NOTE if exposure.is_weak else NOTE,
        evidence="weak" if exposure.is_weak else "scan",
    )


def _scores(run: ModelRun, items: Iterable[int]) -> Scores:
    return np.array([run.scores[item] for item in items], np.float64)


def _split(scores: Scores, is_seen: NDArray[np.bool_]) -> Split:
    seen, unseen = scores[is_seen], scores[~is_seen]
    return Split(estimate(seen), estimate(unseen), gap(seen, unseen))


def _score(run: ModelRun, status: Status) -> ModelScore:
    items = sorted(run.scores.keys() - status.left_out)
    scores, kinds = _scores(run, items), status.kinds[items]
    split = _split(scores, kinds != NOT_SEEN)
    is_same = status.is_same[items]
    is_variant = (kinds != NOT_SEEN) & ~is_same
    return ModelScore(
        model=run.label,
        benchmark=run.benchmark,
        metric=run.logs[0].metric,
        all=estimate(scores),
        seen=split.seen,
        unseen=split.unseen,
        gap=split.gap,
        by_kind={kind: estimate(scores[kinds == n]) for n, kind in enumerate(KINDS) if n in kinds},
        certain=_split(scores, status.is_certain[items]),
        missing=len(status.kinds) - len(status.left_out) - len(items),
        unscannable=int((status.is_unscannable[items] & (kinds == NOT_SEEN)).sum()),
        same=_split(scores[~is_variant], is_same[~is_variant]) if is_variant.any() else split,
        variant=estimate(scores[is_variant]),
    )


def _order(runs: list[ModelRun], status: Status) -> Order | None:
    if len({run.logs[0].model for run in runs}) < 2:
        return None
    items = sorted(set.intersection(*(run.scores.keys() - status.left_out for run in runs)))
    rest = [item for item in items if status.kinds[item] == NOT_SEEN]
    if not rest:
        return None
    # Rounded, so that the order of a sum does not break a tie.
    on_all = {run.label: _scores(run, items).sum().round(9) for run in runs}
    unseen = {run.label: _scores(run, rest) for run in runs}
    on_rest = {label: scores.sum().round(9) for label, scores in unseen.items()}
    swaps = [
        Swap(ahead, behind, paired_p_value(unseen[ahead], unseen[behind]))
        for ahead, behind in permutations(on_all, 2)
        if on_all[ahead] > on_all[behind] and on_rest[ahead] < on_rest[behind]
    ]
    first = sorted(on_all, key=lambda label: (-on_all[label], -on_rest[label]))
    second = sorted(first, key=lambda label: -on_rest[label])
    return Order(runs[0].benchmark, len(items), first, second, bool(swaps), swaps)


def _warnings(scores: list[ModelScore]) -> Iterator[str]:
    for score in scores:
        name = score.benchmark
        for group, n in (("seen", score.seen.n), ("unseen", score.unseen.n)):
            if n < SMALL_GROUP:
                yield f"{name}: the {group} group (n = {n}) is too small to tell a gap from chance"
        if score.missing:
            total = score.missing + score.all.n
            yield f"{name}: {score.model} has a score for {score.all.n:,} of {total:,} items"
        if score.unscannable:
            yield f"{name}: {score.unscannable:,} counted as unseen could not be scanned"
