"""Logs to runs: one model's score for each item of one benchmark, from one file or many."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from unseen.common.messages import UnseenError
from unseen.eval_logs.joining import Joined, Joiner, Twins
from unseen.eval_logs.samples import Log, Sample, score_of
from unseen.results.rescoring import JoinedLog

# Benchmarks share a few items by chance. A log is of a benchmark only past this share of the
# samples that its likeliest benchmark joins, or if it has half of the benchmark's items.
_STRAY_SHARE = 0.05
# With this share of a benchmark's items, a score is the benchmark's, whatever else the log holds.
_WHOLE_SHARE = 0.9


@dataclass
class ModelRun:
    benchmark: str
    logs: list[Log] = field(default_factory=list)
    scores: dict[int, float] = field(default_factory=dict)  # by the item's position
    label: str = ""

    def takes(self, log: Log, items: list[Twins]) -> bool:
        """Subjects and shards add up. The same items again are another run, never an average."""
        again = sum(all(n in self.scores for n in twins) for twins in items)
        is_same_task = any(log.task == other.task for other in self.logs)
        return again <= (0 if is_same_task else min(len(items), len(self.scores)) / 2)

    def is_from(self, log: Log) -> bool:
        """Counts the shards of its tasks and the subjects of its tables that gave it nothing."""
        return any(
            (log.model, log.metric) == (own.model, own.metric)
            and (
                (log.file == own.file and own.task.lower() != self.benchmark.lower())
                or (bool(log.task) and (log.task, log.run) == (own.task, own.run))
            )
            for own in self.logs
        )


@dataclass
class _Part:
    """What one log has of one benchmark. Samples are known by their position."""

    log: Log
    benchmark: str
    joined: Joined
    scores: list[float]
    used: set[int] = field(default_factory=set)


def _added_up(parts: list[_Part], across_starts: bool) -> list[ModelRun]:
    runs: list[ModelRun] = []
    for part in parts:
        items = part.joined.items
        near = (run for run in runs if across_starts or run.logs[0].run == part.log.run)
        run = next((run for run in near if run.takes(part.log, list(items.values()))), None)
        if run is None:
            runs.append(run := ModelRun(part.benchmark))
        run.logs.append(part.log)
        part.used = set()
        for n, twins in items.items():
            if (free := next((i for i in twins if i not in run.scores), None)) is not None:
                run.scores[free] = part.scores[n]
                part.used.add(n)
    return runs


class Runs:
    def __init__(self, joiners: list[Joiner], logs: list[Log], is_chosen: bool) -> None:
        self._joiners, self._is_chosen = joiners, is_chosen
        self._runs: list[ModelRun] = []
        self.logs: list[JoinedLog] = []
        self.warnings: list[str] = []
        self._rows: list[tuple[int, int, int]] = []  # of each log: all, unjoined, and blank
        read = []
        groups = defaultdict(list)
        for log in logs:
            self.warnings += log.warnings
            samples, scores, unscored = self._averaged(log)
            parts = [_Part(log, *each, scores) for each in self._joins(log, samples).items()]
            read.append((log, samples, parts, unscored))
            for part in parts:
                groups[part.benchmark, log.model, log.metric].append(part)
        for parts in groups.values():
            # A job for each subject makes one run. Once anything is run twice, no one can tell
            # which jobs belong together, so each start of the harness stands alone.
            runs = _added_up(parts, across_starts=True)
            self._runs += runs if len(runs) == 1 else _added_up(parts, across_starts=False)
        for each in read:
            self._account_for(*each)
        for run in self._runs:
            self._refuse_minority(run, logs)

    def _refuse_minority(self, run: ModelRun, logs: list[Log]) -> None:
        """The samples that fail to join or to be scored are seldom a random part of a log."""
        items = next(j.benchmark.items for j in self._joiners if j.benchmark.name == run.benchmark)
        own = [rows for log, rows in zip(logs, self._rows, strict=True) if run.is_from(log)]
        total, unjoined, blank = map(sum, zip(*own, strict=True))
        if unjoined + blank > total / 2 and len(run.scores) < _WHOLE_SHARE * len(items):
            first = run.logs[0]
            raise UnseenError(
                f"{first.file}: the score of {first.model} on {run.benchmark} would come from "
                f"only {total - unjoined - blank:,} of {total:,} samples",
                f"{unjoined:,} did not join, and {blank:,} have no {first.metric}",
                *list(dict.fromkeys(self.warnings))[:3],
                fix="--score-field NAME, or a log of the scored samples alone"
                if blank > unjoined
                else "a scan against the benchmark that was run, or --id-field NAME",
            )

    def _account_for(
        self, log: Log, samples: list[Sample], parts: list[_Part], unscored: int
    ) -> None:
        used = {n for part in parts for n in part.used}
        by_text = {n for part in parts for n in part.used if n in part.joined.by_text}
        left = [sample for n, sample in enumerate(samples) if n not in used]
        if left:
            counts = f"{len(left):,} of {len(samples):,} samples"
            self.warnings.append(f"{counts} did not join; the first is {left[0].place}")
        if unscored:
            self.warnings.append(f"{log.file}: {unscored:,} left out for having no {log.metric}")
        # By rows, since many may share one id that joins nothing, such as "unknown".
        rows, scored = Counter(each.key for each in log.samples), {each.key for each in samples}
        blank = sum(count for key, count in rows.items() if key not in scored)
        self._rows.append((rows.total(), sum(rows[each.key] for each in left), blank))
        about = log.file, log.format, log.model, log.task, log.metric, log.other_metrics
        joins = len(by_text), len(used - by_text), len(left)
        self.logs.append(JoinedLog(*about, len(samples), *joins, unscored))

    def _averaged(self, log: Log) -> tuple[list[Sample], list[float], int]:
        """An item counts once, however often it was tried: tries are not independent."""
        first: dict[str, Sample] = {}
        tries = defaultdict(list)
        for sample in log.samples:
            first.setdefault(sample.key, sample)
            if (score := score_of(sample, log.metric)) is not None:
                tries[sample.key].append(score)
        if log.format == "table" and (repeated := sum(len(each) > 1 for each in tries.values())):
            self.warnings.append(f"{log.file}: {repeated:,} with several rows were each averaged")
        return (
            [first[key] for key in tries],
            list(map(fmean, tries.values())),
            len(first) - len(tries),
        )

    def _joins(self, log: Log, samples: list[Sample]) -> dict[str, Joined]:
        named = [each for each in self._joiners if each.benchmark.name.lower() == log.task.lower()]
        joiners = {each.benchmark.name: each for each in named or self._joiners}
        trusts = log.trusts_numbers or (self._is_chosen and log.format == "table")
        joins = {name: joiner.join(samples, trusts) for name, joiner in joiners.items()}
        self.warnings += [f"{log.file}: {each.doubt}" for each in joins.values() if each.doubt]
        # An id stands only where nothing else claims the sample.
        claims = Counter(n for joined in joins.values() for n in joined.items)
        has_text = {n for joined in joins.values() for n in joined.by_text}
        for joined in joins.values():
            if any(claims[n] > 1 and n not in has_text for n in joined.by_id):
                fix = "choose one with --benchmark"
                self.warnings.append(f"{log.file}: its ids fit several benchmarks; {fix}")
            joined.by_id = {n: twins for n, twins in joined.by_id.items() if claims[n] == 1}
        most = max(len(joined.items) for joined in joins.values())
        return {
            name: joined
            for name, joined in joins.items()
            if len(joined.items) > min(_STRAY_SHARE * most, len(joiners[name].benchmark.items) / 2)
        }

    def labelled(self) -> list[ModelRun]:
        """A model's several runs on a benchmark are named by the first thing that parts them."""
        groups = defaultdict(list)
        for run in self._runs:
            groups[run.benchmark, run.logs[0].model].append(run)
        for (_, model), runs in groups.items():
            firsts = [run.logs[0] for run in runs]
            # A run of several files is not named by one of them.
            is_spread = any(len(run.logs) > 1 for run in runs) and all(log.run for log in firsts)
            options = [
                [log.metric for log in firsts],
                [log.run if is_spread else "" for log in firsts],
                [log.task for log in firsts],
                [log.file for log in firsts],
                [f"{log.file}, {log.task}, {log.metric}" for log in firsts],
            ]
            marks = next((each for each in options if len(set(each)) == len(runs)), options[-1])
            for run, mark in zip(runs, marks, strict=True):
                run.label = f"{model} ({mark})" if len(runs) > 1 else model
        return self._runs
