"""The text that speed is measured on."""

import random
from collections.abc import Callable, Iterator

from perf import data

PARAGRAPHS_A_DOCUMENT, TRACE_CHARACTERS = 20, 15_000


def _rows(*sources: str) -> list[str]:
    """A chat is its turns, since the peers read one field."""
    rows = [row for source in sources for row in data.rows(f"wide/corpus/{source}")]
    random.Random(0).shuffle(rows)
    return [r.get("text") or "\n\n".join(t["content"] for t in r.get("messages", ())) for r in rows]


def _traces() -> list[str]:
    """A stand-in, since the data has no model's reasoning: a contest problem, and then people's
    worked solutions to as many others as make a long trace."""
    traces: list[str] = []
    for text in _rows("math_train", "aime", "amc"):
        if traces and len(traces[-1]) < TRACE_CHARACTERS:
            traces[-1] += "\n\n" + text.partition("\n\n")[2]
        else:
            traces.append(text)
    return traces


# Real text, in which no document repeats. NLTK's corpora make up for how few the web pages are.
MIXES: dict[str, Callable[[], list[str]]] = {
    "web": lambda: _rows(
        *(f"web_{n}" for n in ("c4", "dclm", "dolma", "news", "pages_en")), "wikipedia"
    ),
    "prose": lambda: data.prose("report", 100),
    "fine-tuning": lambda: _rows(
        *("alpaca", "chat_mix", "t0_instructions", "math_train", "aime", "amc", "agieval"),
        *("codeforces", "leetcode", "python_exercises", "trivia"),
    ),
    "traces": _traces,
    "code": lambda: data.source_code("report", 100),
    "other-languages": lambda: _rows("web_multilingual"),
    "foreign-prose": lambda: data.foreign("report", 100),
}


def mix(name: str, megabytes: float) -> list[str]:
    """A prefix of one fixed order."""
    return data.first(megabytes, MIXES[name]())


def shuffled_text(megabytes: float) -> Iterator[str]:
    """Any amount, for memory and scale: paragraphs of textbooks and web pages, in a new order on
    each pass. A few of the pages are not in English."""
    documents = [row for name in ("textbooks", "web") for row in data.rows(f"corpus/{name}")]
    paragraphs = [part for row in documents for part in row["text"].split("\n\n")]
    rng, size = random.Random(0), 0
    while True:
        rng.shuffle(paragraphs)
        for start in range(0, len(paragraphs), PARAGRAPHS_A_DOCUMENT):
            if size >= megabytes * 1e6:
                return
            document = "\n\n".join(paragraphs[start : start + PARAGRAPHS_A_DOCUMENT])
            size += len(document.encode())
            yield document
