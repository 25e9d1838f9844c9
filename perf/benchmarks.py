"""The benchmarks that the tools index, and how their items are written out."""

import random
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from perf import contests, data, pair_sets
from perf.tool import write_lines

NAMES = ("gsm8k", "mmlu", "humaneval", "mbpp")
WIDE = (
    *("math", "bbh", "cruxeval", "ifeval", "mt_bench", "musr", "arc_challenge", "nq_open"),
    *("aime24", "codeforces", "cmmlu", "exams_ar"),
)
ALL = NAMES + WIDE
LETTERS = "ABCDE"


@dataclass(frozen=True)
class Item:
    id: str
    benchmark: str
    question: str
    choices: tuple[str, ...]
    answer: str

    @property
    def prompt(self) -> str:
        """What a model is shown: the question and any lettered choices."""
        lettered = (f"{LETTERS[at]}. {choice}" for at, choice in enumerate(self.choices))
        return "\n".join([self.question, *lettered])

    @property
    def reply(self) -> str:
        if not self.choices:
            return self.answer
        return f"Answer: {LETTERS[self.choices.index(self.answer)]}. {self.answer}"


def _source(name: str) -> str:
    return f"benchmarks/{name}" if name in NAMES else f"wide/benchmarks/{name}"


def _report_side(name: str) -> list[data.Row]:
    return [row for row in data.rows(_source(name)) if data.side_of(row["id"]) == "report"]


# Benchmarks that are made from other data. A tool knows each by the part before the colon.
MADE = {
    "math:500": lambda: random.Random(0).sample(_report_side("math"), 500),
    "arc_challenge:report": lambda: _report_side("arc_challenge"),
    "nq_open:report": lambda: _report_side("nq_open"),
    "mmlu:report": lambda: _report_side("mmlu"),
    "leetcode:later": contests.later_leetcode,
    "leetcode:all": contests.leetcode,
    "leetcode_en:pairs": lambda: contests.restated("en"),
    "leetcode_zh:pairs": lambda: contests.restated("zh"),
    **{f"{name}:half": partial(pair_sets.benchmark, name) for name in pair_sets.SETS},
    **{f"{name}:half": partial(pair_sets.half_of, name, 0) for name in ("cmmlu", "exams_ar")},
    **{
        f"mgsm_{code}:report": partial(pair_sets.translations, "gsm8k", code)
        for code in pair_sets.MGSM_LANGUAGES
    },
    "aime_zh:all": partial(pair_sets.translations, "aime24", "zh"),
}


def file_of(name: str, scratch: Path) -> Path:
    if name not in MADE:
        return data.path_of(_source(name))
    path = scratch / f"{name.partition(':')[0]}.jsonl"
    write_lines(path, MADE[name]())
    return path


@cache
def items(names: tuple[str, ...] = NAMES) -> dict[str, Item]:
    found = {}
    for name in names:
        for row in MADE[name]() if name in MADE else data.rows(_source(name)):
            choices = tuple(row.get("choices", ()))
            question = row.get("question") or row.get("code") or "\n\n".join(row["turns"])
            answer = choices[row["answer"]] if choices else row.get("answer", row.get("output", ""))
            found[row["id"]] = Item(row["id"], name.partition(":")[0], question, choices, answer)
    return found


def item(item_id: str) -> Item:
    """Of any benchmark."""
    return items().get(item_id) or items((*WIDE, *MADE))[item_id]
