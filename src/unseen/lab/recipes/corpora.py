"""The corpus of a model from scratch, made or given, scanned and perhaps bounded; and the side
of the boundary that each test item is on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from unseen import boundary
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import check_text_field
from unseen.items.item import Item
from unseen.lab.config.files import under
from unseen.lab.config.sections import Boundary, Corpus
from unseen.lab.inputs import digest, documents, rows, shards_of
from unseen.lab.overlap import TrainingData, check_overlap
from unseen.lab.probes.groups import groups_of, number
from unseen.lab.sources import Items, generate_corpus
from unseen.lab.training import tokenizer as words
from unseen.lab.training.pretraining import Tokenised, tokenise
from unseen.lab.workspace import Workspace
from unseen.results.lab import Filtering

_BEYOND_WORDS = "beyond-words.txt"

WITHIN, BEYOND = "within", "beyond"


def check_corpus(path: str, text_field: str, key: str) -> None:
    with under(key):
        for shard in shards_of(path) if path else ():
            check_text_field(shard, CorpusFields((text_field,) if text_field else ()))


def scanned_corpus(space: Workspace, corpus: Corpus, tests: Sequence[Items]) -> str | Path:
    path: str | Path = corpus.path
    if not corpus.path:
        path = space.folder("data/corpus", lambda folder: generate_corpus(corpus, tests, folder))
        space.data["data/corpus"] = digest(path)
    check_overlap(space, TrainingData("corpus", path, not corpus.path, corpus.text_field), tests)
    return path


def unbounded(space: Workspace, corpus: str | Path) -> Tokenised:
    def fill(folder: Path) -> None:
        space.say("training the tokenizer")
        texts = words.sampled(documents(corpus, space.config.corpus.text_field), _every(corpus))
        words.train_tokenizer(texts, space.config.pretraining.vocabulary, folder)

    return tokenise(space, "unfiltered", corpus, space.folder("data/tokenizer", fill))


@dataclass(frozen=True)
class _Filtered:
    documents: int
    kept: int


def filtered(space: Workspace, name: str, corpus: str | Path, text_field: str = "") -> Path:
    """Runs `unseen boundary filter` into data/NAME, and gives the folder of what it kept."""
    out, settings = space.out / "data" / name, space.config.boundary

    def run() -> _Filtered:
        space.say(activity := f"filtering into data/{name}")
        with under("boundary"):
            result = boundary.filter(
                corpus,
                out,
                grade=None if settings.path else settings.grade,
                boundary=settings.path or None,
                text_fields=text_field or (),
                workers=space.config.hardware.threads or None,
                progress=lambda now: space.say(activity, now.bytes_done, now.bytes_total or 0),
            )
        return _Filtered(result.documents, result.kept)

    done = space.value(f"work/filtered/{name}", _Filtered, run)
    if not done.kept:
        cause = f"the boundary keeps none of {done.documents:,} documents"
        raise UnseenError(cause, f"see {out / 'decisions.jsonl'}", fix="other data, and --restart")
    return out / "kept"


def bounded(space: Workspace, corpus: str | Path) -> Tokenised:
    """What the filter keeps of the corpus, under a tokenizer that has seen nothing else."""
    config = space.config
    kept = filtered(space, "bounded", corpus, config.corpus.text_field)
    space.data["data/bounded/kept"] = space.value("work/filtered/hash", str, lambda: digest(kept))

    def sample(path: str | Path) -> Iterator[str]:
        return words.sampled(documents(path, config.corpus.text_field), _every(corpus))

    def fill(folder: Path) -> None:
        space.say("training the tokenizer")
        beyond = words.beyond_words(sample(corpus), sample(kept))
        words.train_tokenizer(sample(kept), config.pretraining.vocabulary, folder, beyond)
        (folder / _BEYOND_WORDS).write_text("".join(f"{w}\n" for w in sorted(beyond)), "utf-8")

    tokenizer = space.folder("data/tokenizer", fill)
    space.filtering = space.value(
        "work/filtering", Filtering, lambda: _describe(space, corpus, kept, tokenizer)
    )
    return tokenise(space, "bounded", kept, tokenizer)


def _describe(space: Workspace, corpus: str | Path, kept: Path, tokenizer: Path) -> Filtering:
    done = space.read(space.out / "work" / "filtered" / "bounded.json", _Filtered)
    beyond = (tokenizer / _BEYOND_WORDS).read_text("utf-8").split()
    size = words.open_tokenizer(tokenizer).get_vocab_size()
    as_tokens = words.whole_tokens(beyond, tokenizer)
    described = Filtering(done.documents, done.kept, {}, size, len(beyond), as_tokens)
    if space.config.corpus.path:
        return described
    before, after = (Counter(row.get("grade") for _, row in rows(p, ())) for p in (corpus, kept))
    grades = sorted(grade for grade in before if grade is not None)
    return replace(described, kept_by_grade={str(g): after[g] / before[g] for g in grades})


def _every(corpus: str | Path) -> int:
    return max(1, math.ceil(sum(shard.size for shard in shards_of(corpus)) / words.SAMPLE_BYTES))


def sides(items: Items, boundary: Boundary, needed: tuple[str, ...]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {WITHIN: [], BEYOND: []}
    for n, item in enumerate(items.items):
        found[_side(item, boundary, items.name)].append(n)
    for side in needed:
        if not found[side]:
            cause = f"{items.name}: no item is {side} boundary.grade {boundary.grade}"
            raise UnseenError(cause, fix="items on both sides of it")
    return found


def by_field(items: Items, field: str) -> dict[str, list[int]]:
    """Empty unless every item has the field."""
    if not all(field in item.metadata for item in items.items):
        return {}
    return {f"{field}: {group.name}": group.members for group in groups_of(items.items, field)}


def _side(item: Item, boundary: Boundary, section: str) -> str:
    value = item.metadata.get(boundary.field)
    label = str(value).strip().lower()
    if label in (WITHIN, BEYOND):
        return label
    if (grade := 0 if label == "k" else number(value)) is None:
        raise UnseenError(
            f"{section}: item {item.id} has no grade: its {boundary.field!r} is {value!r}",
            f"fields present: {', '.join(item.metadata) or 'no others'}",
            fix="boundary.field, naming one that holds a number, K, `within` or `beyond`",
        )
    return WITHIN if grade <= boundary.grade else BEYOND
