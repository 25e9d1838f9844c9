"""Scans' folders written by hand, so that a test decides every pair."""

from dataclasses import replace

from tests.support import a_match
from unseen.items.item import Benchmark, Item
from unseen.results.folder import BORDERLINE, MATCHES, write_results
from unseen.results.match import Judgement
from unseen.results.summary import (
    FORMAT,
    FORMAT_VERSION,
    ShardSummary,
    Summary,
    Timing,
    UsedSettings,
)
from unseen.results.tally import Tally

FILES = ("web/a.jsonl", "web/b.jsonl", "chat/c.jsonl")
QUIZ = Benchmark(
    "quiz",
    tuple(
        Item(
            str(n),
            f"How many pears does grower{n} pick?",
            "The orchard lies on a hillside.",
            ("eleventy", "twelvety"),
            "eleventy",
            metadata={"subject": "fruit" if n < 4 else "trees", "gist": f"gist{n % 2}"},
        )
        for n in range(10)
    ),
)
WIDE = Benchmark("quiz", tuple(Item(str(n), f"What does grower{n} pick?") for n in range(400)))


def likely(item, row, score, file=FILES[0], verdict=None, **changes):
    judge = verdict and Judgement(verdict, "same", 0.9, "both are about the pear harvest")
    values = {"kind": "paraphrase", "certainty": "likely", "signals": {"cosine": score}}
    values |= {"excerpt": f"Count the pears of grower{item}.", "judge": judge} | changes
    return a_match(item_id=str(item), file=file, row=row, score=score, **values)


FOUND = [
    a_match(item_id="0", file=FILES[0], row=0, answer_seen=True),
    likely(0, 1, 0.7),
    likely(1, 2, 0.58),
    likely(2, 0, 0.4, FILES[1], "confirmed", certainty="certain"),
    likely(5, 0, 0.9, FILES[2], kind="near"),
]
UNDER = [likely(3, 7, 0.29), likely(4, 8, 0.8, verdict="rejected")]


def store(out, matches=FOUND, borderline=UNDER, benchmark=QUIZ, files=FILES, **changes):
    tally = Tally()
    tally.add(matches)
    summary = Summary(
        *(FORMAT, FORMAT_VERSION, "0", UsedSettings(["c"], ["b"], "semantic", 0.5, 1, [], None)),
        *({}, 30, 0, 3000, {"text": 30}, {}, len(matches), len(borderline), 0, [], []),
        [tally.summary(benchmark, [])],
        [ShardSummary(file, file, "", "jsonl", 1000, "", 10, 0) for file in files],
        Timing(1.0, 2.0, 1.0, 2.0),
    )
    with write_results(out) as writer:
        writer.append_items([benchmark])
        writer.append(MATCHES, matches)
        writer.append(BORDERLINE, borderline)
        writer.commit(replace(summary, **changes))
    return out


HOSTILE = "</script><!--<script>document.title='ran'</script><img src=x> =CMD() {{data}} |[a](b)\n#"


def store_hostile(out):
    """With markup and a formula in every string that comes from a user's files."""
    items = Item(HOSTILE, HOSTILE, answer=HOSTILE, metadata={HOSTILE: HOSTILE}), Item("2", "Two?")
    names = dict.fromkeys(("benchmark", "item_id", "file", "doc_id", "field", "excerpt"), HOSTILE)
    names["source"] = HOSTILE
    match = a_match(**names, judge=Judgement("confirmed", "same", 1.0, HOSTILE))
    files = [HOSTILE, "other"]
    return store(out, [match], [], Benchmark(HOSTILE, items), files, fields_read={HOSTILE: 1})
