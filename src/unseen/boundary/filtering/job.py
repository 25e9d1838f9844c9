"""The filter job: every shard through the cascade, and the results published together."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from unseen.boundary.filtering.coverage import coverage_of
from unseen.boundary.filtering.decisions import EXAMPLES
from unseen.boundary.filtering.shard import MAX_SKIPPED, ShardFilter, Tally, Weight, allowances
from unseen.boundary.model import NOTCHES
from unseen.boundary.rules import RuleOptions, Rules
from unseen.boundary.stages.cascade import SCORED, Cascade
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError, some_of, writing_to
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import check_text_field
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard, name_of, printable
from unseen.engine.control import Engine, OnProgress, Workers
from unseen.engine.parts import Part
from unseen.engine.passes import Done, Plan, is_unfinished, layout, open_work
from unseen.engine.stores import store_at
from unseen.inference.downloads import cache_folder
from unseen.reporting.page import funnel_page
from unseen.results.boundary import DECISIONS, KEPT, FilterResult, Input, Notch, Sample, Step
from unseen.results.folder import REPORT, SUMMARY
from unseen.results.records import from_json, to_document

_WORK = ".unseen-boundary"
_UNREAD = "these fields were kept with their rows but not judged (see --text-field)"


def filter(
    corpus: Paths,
    out: str | Path,
    *,
    passages: bool = False,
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
    is never changed. With `passages`, a page that fails is cut to its runs of paragraphs that pass.
    A run that was stopped goes on where it was, unless `restart` is set.
    """
    if token_budget is not None and token_budget < 1:
        raise UnseenError(f"--token-budget must be at least 1, not {token_budget}")
    out, named = Path(out).expanduser(), CorpusFields(as_tuple(text_fields), doc_id_field)
    cores, part = Workers(workers, engine, ray_address), Part.of(shard) if shard else None
    job = ShardFilter(Cascade(Rules(**rules)), named, token_budget, seed, passages)
    places = layout(shards := _shards(corpus, out, named))
    names, shares = [place.as_posix() for place in places], list[Any]([None] * len(shards))
    plan = Plan(out, KEPT, _flags(job), cores, cache_folder(), restart, part, _WORK, job.needs_gpu)
    with open_work(plan, progress or (lambda update: None)) as work:
        if token_budget:
            weighed = work.run("weighing", job.weigh, shards, names)
            if part:  # the budget can be shared out only when all parts are done
                return _result(job, plan, [])
            weights = [[Weight(*each) for each in d.facts["weights"]] for d in weighed]
            shares = allowances(weights, token_budget)
        done = work.run("filtering", job, shards, list(zip(names, shares, strict=True)), places)
        result = _result(job, plan, done)
        if not part:
            read = zip(shards, map(printable, names), done, strict=True)
            result.inputs.extend(Input(s.name, name, d.facts["fingerprint"]) for s, name, d in read)
            work.join(done, DECISIONS, work.draft(DECISIONS))
            work.draft(REPORT).write_bytes(funnel_page(result))
            work.draft(SUMMARY).write_bytes(to_document(result))
            work.publish(done, last=SUMMARY)
    return result


def _shards(corpus: Paths, out: Path, named: CorpusFields) -> list[Shard]:
    name, store = name_of(out), store_at(out)
    shards = list_shards(as_tuple(corpus), exclude=out).shards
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
    check_text_field(shards[0], named)
    return shards


def _flags(job: ShardFilter) -> dict[str, Any]:
    """A file stands for its content, so that work is not resumed after it has changed."""
    cascade, rules = job.cascade, job.cascade.rules
    return {
        "--grade": None if rules.boundary else cascade.boundary.grade,
        "--boundary": rules.boundary and _digest(Path(rules.boundary).expanduser().read_bytes()),
        "--preset": rules.preset,
        "--skip": ",".join(rules.skip),
        "--aoa": _digest(repr(cascade.ratings).encode()) if cascade.ratings else None,
        "--exclude-phrases": _digest(repr(cascade.phrases).encode()) if cascade.phrases else None,
        "--transformer": cascade.transformer,
        "--passages": job.passages,
        "--token-budget": job.token_budget,
        "--seed": job.seed,
        "--text-field": ",".join(job.named.text),
        "--doc-id-field": job.named.id,
    }


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()[:16]}"


def _result(job: ShardFilter, plan: Plan, done: list[Done]) -> FilterResult:
    cascade, tallies = job.cascade, [from_json(Tally, each.facts) for each in done]
    counts = sum((Counter(each.stages) for each in tallies), Counter[str]())
    topics = sum((Counter(each.topics) for each in tallies), Counter[str]())

    def examples(name: str) -> list[Sample]:
        """From as many shards as there are."""
        lists = [each.examples.get(name, []) for each in tallies]
        return [own[n] for n in range(EXAMPLES) for own in lists if n < len(own)][:EXAMPLES]

    tokens, shown = sum(each.tokens for each in tallies), {name: examples(name) for name in topics}
    funnel, seen = [], counts.total()
    for stage in [*cascade.stages(), *["budget"] * bool(job.token_budget)]:
        funnel.append(Step(stage, seen, counts[stage], examples(stage)))
        seen -= counts[stage]
    out, unread = name_of(Path(plan.out)), sorted({n for each in tallies for n in each.unread})
    return FilterResult(
        boundary=cascade.boundary.name,
        out=out,
        kept_folder=f"{out}/{KEPT}",
        settings=plan.settings,
        shards=len(done),
        documents=counts.total(),
        kept=counts[KEPT],
        dropped=counts.total() - counts[KEPT],
        kept_tokens=tokens,
        funnel=funnel,
        kept_examples=examples(KEPT),
        skipped_count=sum(each.skipped_count for each in tallies),
        skipped=[place for each in tallies for place in each.skipped][:MAX_SKIPPED],
        notes=cascade.notes + [f"{_UNREAD}: {some_of(unread, 8)}"] * bool(unread),
        notice=cascade.boundary.notice,
        part=str(plan.part) if plan.part else None,
        kept_in_part=sum(each.kept_in_part for each in tallies),
        coverage=coverage_of(topics, tokens, shown, cascade.boundary.grade),
        tokens=sum(each.all_tokens for each in tallies),
        dial=_dial(job, tallies),
    )


def _dial(job: ShardFilter, tallies: list[Tally]) -> list[Notch]:
    if job.passages or job.token_budget or not tallies or not SCORED & job.cascade.stages().keys():
        return []
    kept = np.sum([each.notched for each in tallies], axis=0).cumsum(axis=0).tolist()
    leaks = job.cascade.leaks or [None] * len(NOTCHES)
    return [
        Notch(at, n, tokens, leak)
        for at, (n, tokens), leak in zip(NOTCHES, kept, leaks, strict=True)
    ]
