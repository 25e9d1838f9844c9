"""Writes semantic duplicates of a benchmark's items: by rule, and by a model."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import unseen
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.storage.staging import whole_file
from unseen.inference.chat import Chat, Prompt
from unseen.inference.variant_prompts import REWRITES, prompt_for
from unseen.items.cores import is_programming_task
from unseen.items.duplicates import FORMAT_VERSION
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.items.unit_tests import passes_tests
from unseen.items.variant_rules import RULES, Rules, statement
from unseen.results.expansion import ExpandedRow, ExpandResult
from unseen.results.records import to_lines
from unseen.scanning.index.against import benchmark_files, read_against

METHODS = RULES | REWRITES
_STORY_WORDS = 100
_OTHER_FORMATS = (".gz", ".zst", ".bz2", ".xz", ".parquet", ".arrow", ".csv", ".tsv")


def expand(
    benchmarks: Paths,
    out: str | Path,
    *,
    methods: str | Sequence[str] = (),
    copies: int = 1,
    seed: int = 0,
    endpoint: str | None = None,
    model: str | None = None,
    languages: str | Sequence[str] = (),
    run_tests: bool = False,
    item_fields: ItemFields | None = None,
) -> ExpandResult:
    """Writes up to `copies` duplicates of each item by each method that fits it, as JSON Lines.

    By default these are all the rules, and with an OpenAI-compatible `endpoint` and its `model`,
    all the rewrites too. `run_tests` runs the model's programs on this machine, with no sandbox.
    """
    if bool(endpoint) != bool(model):
        raise UnseenError("--endpoint URL and --model NAME go together")
    chat = Chat(endpoint, model) if endpoint and model else None
    maker = _Maker(as_tuple(methods), as_tuple(languages), copies, seed, run_tests, chat)
    out = Path(out).expanduser()
    if out.suffix.lower() in _OTHER_FORMATS:
        raise UnseenError(f"--out {out} would hold plain JSON Lines", fix="a name ending in .jsonl")
    read = read_against(benchmark_files(as_tuple(benchmarks), exclude=None), item_fields)
    made: Counter[str] = Counter()
    with whole_file(out, "an earlier expansion", _is_expansion) as partial:
        with partial.open("wb") as file:
            for row in (row for benchmark in read for row in maker.rows(benchmark)):
                file.write(to_lines([row]))
                made[row.method] += 1
        if maker.unanswered and not maker.answered:
            cause = (
                f"the model at {chat and chat.url} wrote nothing: {next(iter(maker.unanswered))}"
            )
            raise UnseenError(cause, fix="check --endpoint and --model")
        if not made:
            reasons = [f"{n:,}: {why}" for why, n in (maker.unanswered + maker.dropped).items()]
            fix = None if chat else "--endpoint URL --model NAME, for rewrites by a model"
            raise UnseenError("no duplicate was made", *reasons or ["no method fits"], fix=fix)
    items, lost = sum(len(each.items) for each in read), (maker.dropped, maker.unanswered)
    return ExpandResult(str(out), items, made.total(), dict(made), *map(dict, lost))


def _is_expansion(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.readline(1 << 24)
    return line.startswith(b'{"format_version":') and b'"unseen_version":' in line


@dataclass
class _Maker:
    methods: tuple[str, ...]
    languages: tuple[str, ...]
    copies: int
    seed: int
    run_tests: bool
    chat: Chat | None

    def __post_init__(self) -> None:
        if self.copies < 1:
            raise UnseenError(f"--copies must be at least 1, not {self.copies}")
        if unknown := [name for name in self.methods if name not in METHODS]:
            raise UnseenError(f"unknown method {unknown[0]!r}", f"methods: {', '.join(METHODS)}")
        if not self.chat and (self.languages or self.run_tests or REWRITES.keys() & self.methods):
            raise UnseenError("rewrites need a model", fix="--endpoint URL --model NAME")
        if self.methods and ("translation" in self.methods) != bool(self.languages):
            raise UnseenError("--method translation and --language go together")
        self.methods = tuple(dict.fromkeys(self.methods or (METHODS if self.chat else RULES)))
        self.dropped: Counter[str] = Counter()
        self.unanswered: Counter[str] = Counter()
        self.answered = 0

    def rows(self, benchmark: Benchmark) -> Iterator[ExpandedRow]:
        met = {
            (item.id, text) for item in benchmark.items for text in (statement(item), item.question)
        }
        for rows in (self._by_rule(benchmark), self._by_model(benchmark)):
            for row in rows:
                if (row.item_id, row.text) in met:
                    self.dropped["the same as the item or another row"] += 1
                else:
                    met.add((row.item_id, row.text))
                    yield row

    def _wanted(
        self, benchmark: Benchmark, kinds: dict[str, str]
    ) -> Iterator[tuple[Item, ExpandedRow]]:
        """Rows that still lack their text."""
        methods, version = [name for name in self.methods if name in kinds], unseen.__version__
        for item, method, copy in product(benchmark.items, methods, range(self.copies)):
            for language in self.languages if method == "translation" else [None]:
                row = ExpandedRow(
                    format_version=FORMAT_VERSION,
                    id="/".join(
                        filter(None, (benchmark.name, item.id, method, language, str(copy)))
                    ),
                    benchmark=benchmark.name,
                    item_id=item.id,
                    kind=kinds[method],
                    lang=language,
                    text="",
                    answer=item.answer,
                    method=method,
                    model=None,
                    endpoint=None,
                    seed=self.seed,
                    tested=False,
                    unseen_version=version,
                )
                yield item, row

    def _by_rule(self, benchmark: Benchmark) -> Iterator[ExpandedRow]:
        rules = Rules(benchmark.items)
        for item, row in self._wanted(benchmark, RULES):
            if made := rules.apply(row.method, item, random.Random(f"{self.seed} {row.id}")):
                yield replace(row, text=made.text, answer=made.answer)

    def _by_model(self, benchmark: Benchmark) -> Iterator[ExpandedRow]:
        if self.chat is None:
            return
        chat, wanted = self.chat, self._wanted(benchmark, REWRITES)
        jobs = [(item, row, _prompt(item, row)) for item, row in wanted if _fits(row.method, item)]
        cached = [chat.cached(prompt) for _, _, prompt in jobs]
        fresh = chat.ask_all([job[2] for job, text in zip(jobs, cached, strict=True) if not text])
        for (item, row, _), known in zip(jobs, cached, strict=True):
            text = known or next(fresh)
            is_program = row.method == "implementation"
            tested = self.run_tests and is_program and bool(item.tests)
            self.answered += isinstance(text, str)
            if not isinstance(text, str):
                self.unanswered[str(text)] += 1
            elif tested and not passes_tests(text, item):
                self.dropped["failed the item's tests"] += 1
            else:
                made = replace(row, text=text, model=chat.model, endpoint=chat.url, tested=tested)
                yield replace(made, answer=None) if is_program else made


def _fits(method: str, item: Item) -> bool:
    if method == "story":
        return len(item.passage.split()) >= _STORY_WORDS
    if method == "translation":
        return bool(item.question)
    return bool(item.question) and is_programming_task(item) == (method == "implementation")


def _prompt(item: Item, row: ExpandedRow) -> Prompt[str]:
    texts = {"item": statement(item)}
    if row.method == "implementation":
        texts |= {"solution": item.answer or "", "tests": item.tests}
    return prompt_for(row.method, row.lang, f"{row.seed} {row.id.rpartition('/')[2]}", **texts)
