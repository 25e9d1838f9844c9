"""The filter job: every shard through the cascade, and the results published together."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from unseen.arguments import Paths, as_tuple
from unseen.boundary.cascade import Cascade
from unseen.boundary.filtering.budget import Weight, allowances
from unseen.boundary.filtering.deciding import EXAMPLES
from unseen.boundary.filtering.shard import MAX_SKIPPED, Assignment, ShardFilter
from unseen.boundary.settings import RuleOptions, Rules, corpus_fields
from unseen.corpus.fields import CorpusFields
from unseen.corpus.parsing import check_text_field
from unseen.corpus.shard import Shard, name_of
from unseen.corpus.shards import list_shards
from unseen.engine.parts import Part
from unseen.engine.passes import Done, Plan, is_unfinished, layout, open_work
from unseen.engine.progress import OnProgress
from unseen.engine.stores import store_at
from unseen.engine.workers import Engine, Workers
from unseen.errors import UnseenError, writing_to
from unseen.inference.downloads import cache_folder
from unseen.reporting.funnel import funnel_page
from unseen.results.boundary import DECISIONS, KEPT, FilterResult, Sample, Step
from unseen.results.records import to_document
from unseen.results.writing import REPORT, SUMMARY

_WORK = ".unseen-boundary"


@dataclass(frozen=True)
class FilterSettings:
    corpus: tuple[str | Path, ...]
    out: Path
    rules: Rules
    named: CorpusFields
    token_budget: int | None
    seed: int
    workers: Workers
    part: Part | None
    restart: bool

    def __post_init__(self) -> None:
        if self.token_budget is not None and self.token_budget < 1:
            raise UnseenError(f"--token-budget must be at least 1, not {self.token_budget}")


def filter(
    corpus: Paths,
    out: str | Path,
    *,
    token_budget: int | None = None,
    seed: int = 0,
    text_fields: str | Sequence[str] = (),
    doc_id_field: str | None = None,
    workers: int | None = None,
    engine: Engine = "local",
    ray_address: str | None = None,
    shard: str | None = None,
    restart: bool = False,
    progress: OnProgress | None = None,
    **rules: Unpack[RuleOptions],
) -> FilterResult:
    """Writes the documents within the boundary to `out`/kept, and a decision for every document.

    The boundary is `grade` (2, 5 or 8; by default 5), or the file `boundary` from `fit`. The corpus
    is never changed. A run that was stopped goes on where it was, unless `restart` is set.
    """
    settings = FilterSettings(
        as_tuple(corpus),
        Path(out).expanduser(),
        Rules.of(rules),
        corpus_fields(text_fields, doc_id_field),
        token_budget,
        seed,
        Workers(workers, engine, ray_address),
        Part.of(shard) if shard else None,
        restart,
    )
    return _run(settings, progress or (lambda update: None))


def _run(settings: FilterSettings, progress: OnProgress) -> FilterResult:
    cascade, shards = Cascade(settings.rules), _shards(settings)
    job, places = ShardFilter(cascade, settings.named, settings.seed), layout(shards)
    given = [Assignment(place.as_posix()) for place in places]
    flags, out, part = _flags(settings, cascade), settings.out, settings.part
    plan = Plan(out, KEPT, flags, settings.workers, cache_folder(), settings.restart, part, _WORK)
    with open_work(plan, progress) as work:
        if settings.token_budget:
            weighed = work.run("weighing", job.weigh, shards, given)
            if part:  # the budget can be shared out only when all parts are done
                return _result(settings, cascade, [])
            weights = [[Weight(*each) for each in d.facts["weights"]] for d in weighed]
            shares = allowances(weights, settings.token_budget)
            given = [Assignment(g.place, share) for g, share in zip(given, shares, strict=True)]
        done = work.run("filtering", job, shards, given, places)
        result = _result(settings, cascade, done)
        if not part:
            work.join(done, DECISIONS, DECISIONS)
            work.draft(REPORT).write_bytes(funnel_page(result))
            work.draft(SUMMARY).write_bytes(to_document(result))
            work.publish(done, last=SUMMARY)
    return result


def _shards(settings: FilterSettings) -> list[Shard]:
    out = settings.out
    name, store = name_of(out), store_at(out)
    shards = list_shards(settings.corpus, exclude=out).shards
    if not shards:
        raise UnseenError("the corpus has no files", fix="files, folders or globs that hold text")
    for shard in shards:
        if not shard.remote and shard.path.resolve().is_relative_to(out.resolve()):
            raise UnseenError(f"{shard.name} is inside --out {name}", fix="a folder beside it")
    with writing_to(name):
        is_taken = store.holds(KEPT) or any(map(store.stamp, (DECISIONS, SUMMARY, REPORT)))
        if is_taken and not is_unfinished(store, _WORK):
            cause = f"--out {name} holds files that this command would replace, and did not write"
            raise UnseenError(cause, fix="a new or empty folder")
    check_text_field(shards[0], settings.named)
    return shards


def _flags(settings: FilterSettings, cascade: Cascade) -> dict[str, Any]:
    """A file stands for its content, so that work is not resumed after it has changed."""
    rules = settings.rules
    return {
        "--grade": None if rules.boundary else cascade.boundary.grade,
        "--boundary": rules.boundary and _digest(Path(rules.boundary).expanduser().read_bytes()),
        "--preset": rules.preset,
        "--skip": ",".join(rules.skip),
        "--aoa": _digest(repr(cascade.ratings).encode()) if cascade.ratings else None,
        "--exclude-phrases": _digest(repr(cascade.phrases).encode()) if cascade.phrases else None,
        "--transformer": cascade.transformer,
        "--token-budget": settings.token_budget,
        "--seed": settings.seed,
        "--text-field": ",".join(settings.named.text),
        "--doc-id-field": settings.named.id,
    }


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()[:16]}"


def _result(settings: FilterSettings, cascade: Cascade, done: list[Done]) -> FilterResult:
    facts = [each.facts for each in done]
    counts = sum((Counter(each["stages"]) for each in facts), Counter[str]())

    def examples(stage: str) -> list[Sample]:
        """From as many shards as there are."""
        lists = [each["examples"].get(stage, []) for each in facts]
        in_turn = [own[n] for n in range(EXAMPLES) for own in lists if n < len(own)]
        return [Sample(**sample) for sample in in_turn[:EXAMPLES]]

    funnel, seen = [], counts.total()
    for stage in [*cascade.stages(), *["budget"] * bool(settings.token_budget)]:
        funnel.append(Step(stage, seen, counts[stage], examples(stage)))
        seen -= counts[stage]
    out = name_of(settings.out)
    return FilterResult(
        boundary=cascade.boundary.name,
        out=out,
        kept_folder=f"{out}/{KEPT}",
        settings=_flags(settings, cascade),
        shards=len(done),
        documents=counts.total(),
        kept=counts[KEPT],
        dropped=counts.total() - counts[KEPT],
        kept_tokens=sum(each["tokens"] for each in facts),
        funnel=funnel,
        kept_examples=examples(KEPT),
        skipped_count=sum(each["skipped_count"] for each in facts),
        skipped=[place for each in facts for place in each["skipped"]][:MAX_SKIPPED],
        notes=cascade.notes,
        notice=cascade.boundary.notice,
        part=str(settings.part) if settings.part else None,
    )
