"""Benchmarks made from pairs, and from translations, with the texts that should match them."""

import re
from functools import cache

from perf import data

SETS = ("mzsre_same_language", "paramawps", "perteval_mmlu", "project_euler", "luogu_formal")
MGSM_LANGUAGES = ("de", "ru", "zh", "ja")
Text = tuple[str, str, str]  # the text, its item's id, its kind


@cache
def _rows(name: str) -> list[data.Row]:
    return [row | {"id": f"{name}-{row['group']}"} for row in data.rows(f"test_pairs/{name}")]


def _is_item(row: data.Row) -> bool:
    """Half of the groups are the benchmark."""
    return int(row["group"], 16) % 2 == 0


def _question(text: str) -> str:
    return text.partition("\nA. ")[0]


def benchmark(name: str) -> list[data.Row]:
    items = {row["id"]: _question(row["a"]) for row in _rows(name) if _is_item(row)}
    return [{"id": key, "question": question} for key, question in items.items()]


def labelled(name: str, label: str, kind: str) -> list[Text]:
    rows = (row for row in _rows(name) if _is_item(row) and row["label"] == label)
    return [(_question(row["b"]), row["id"], kind) for row in rows]


def translations(name: str, language: str) -> list[data.Row]:
    """A benchmark of translated items. An id is the language, and that of the English item."""
    rows = data.rows("duplicates/gsm8k" if name == "gsm8k" else f"wide/duplicates/{name}")
    return [
        {"id": f"{language}:{row['item_id']}", "question": row["text"]}
        for row in rows
        if row["lang"] == language and (name != "gsm8k" or data.side_of(row["item_id"]) == "report")
    ]


def half_of(name: str, which: int) -> list[data.Row]:
    """Of a benchmark that is never fitted on. The number in an id decides."""
    rows = data.rows(f"wide/benchmarks/{name}")
    return [row for row in rows if int(re.findall(r"\d+", row["id"])[-1]) % 2 == which]
