"""The filter's speed on one core, beside plain Python and beside the transformer on everything.

Run `python -m perf.boundary.speed`. Times are CPU seconds, after compiling and loading.
"""

import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import orjson

import unseen.boundary
from perf import data
from tests.boundary.reference import Reference
from unseen.boundary.labels import text_of
from unseen.boundary.rules import Rules
from unseen.boundary.stages.cascade import Cascade
from unseen.boundary.text.tokens import Text
from unseen.corpus import limits
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import ShardReader, parse
from unseen.corpus.storage.listing import list_shards
from unseen.inference.encoders import encoder

SETS = "corpus/textbooks corpus/web corpus/codealpaca".split()
SETS += "graded/clear graded/stories graded/mathcamps graded/asdiv".split()
# The transformer is timed on this many windows or documents, drawn at random, and scaled up.
SAMPLE = 200


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def mixed_texts() -> list[str]:
    named, texts = CorpusFields(), []
    for shard in list_shards([data.path_of(name) for name in SETS]).shards:
        for chunk in ShardReader(shard, named.is_known).chunks():
            batch = parse(shard.name, chunk, named).batch
            texts += [text_of(batch, n) for n in range(len(batch))]
    random.Random(0).shuffle(texts)
    return texts


def scaled(texts: list[str]) -> float:
    embed = encoder("minilm")
    embed(texts[:3])
    sample = random.Random(0).sample(texts, SAMPLE)
    return seconds(lambda: embed(sample)) * len(texts) / SAMPLE


def main() -> None:
    texts = mixed_texts()
    size, cheap = (
        data.size_in_megabytes(texts),
        Cascade(Rules(skip=("audience", "classifier", "transformer"))),
    )
    step = max(int(len(texts) * limits.CHUNK_BYTES / 1e6 / size), 1)
    read = [Text.of(texts[at : at + step], cheap.lexicon) for at in range(0, len(texts), step)]
    reference, expected = Reference(cheap.lexicon, cheap.levels), list[str | None]()
    found = [stage for text in read for stage in cheap.judge(text.batch).stages]
    times = {
        "The word and notation stages, in plain Python": seconds(
            lambda: expected.extend(map(reference.stage_failed, texts))
        ),
        "The word and notation stages": seconds(
            lambda: [cheap.judge(text.batch) for text in read], 3
        ),
        "MiniLM on all of the text": scaled([e for t in read for e in t.excerpts(t.windows)]),
        "MiniLM on each document's first window": scaled(
            [t.excerpt(*span) for t in read for span in first_windows(t)]
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        corpus, outs = Path(folder, "mixed.jsonl"), iter(range(9))
        corpus.write_bytes(b"".join(orjson.dumps({"text": text}) + b"\n" for text in texts))
        times["`filter`, all stages, with reading and writing"] = seconds(
            lambda: unseen.boundary.filter(corpus, Path(folder, str(next(outs))), workers=1), 2
        )
    print(f"{len(texts):,} documents, {size:.1f} MB\n\n| | CPU seconds | MB/s |\n|---|--:|--:|")
    for name, spent in times.items():
        print(f"| {name} | {spent:.2f} | {size / spent:.2f} |")
    plain, compiled, everything, firsts, whole = times.values()
    agreed = sum(a == b for a, b in zip(found, expected, strict=True))
    print(f"\nThose stages: {plain / compiled:.0f} times plain Python, with the same stage")
    print(f"for {agreed:,} documents. All stages: {everything / whole:.0f} times MiniLM on all of")
    print(f"the text, and {firsts / whole:.0f} times MiniLM on first windows.")


def first_windows(text: Text) -> list[tuple[int, int]]:
    windows = text.windows[text.windows.documents.searchsorted(text.documents.documents)]
    return list(zip(windows.firsts.tolist(), windows.ends.tolist(), strict=True))


if __name__ == "__main__":
    main()
