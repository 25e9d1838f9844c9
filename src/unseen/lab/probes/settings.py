"""What a probe is asked to do, and the inputs that this names."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import unseen
from unseen.common.messages import UnseenError, under
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.config.sections import Method, Scoring
from unseen.lab.inputs import check_fields, read_questions, read_texts, sample
from unseen.lab.probes.scoring_methods import check_markable
from unseen.lab.sources import item_rows
from unseen.lab.variants import Variant, read_variants
from unseen.results.records import to_lines


@dataclass(frozen=True)
class ProbeSettings:
    texts: tuple[str, ...]
    questions: tuple[str, ...]
    by: tuple[str, ...]
    scoring: Scoring
    pass_at: tuple[int, ...]
    samples: int
    temperature: float
    variants: str | None
    expand: bool
    chat_template: bool
    limit: int | None
    seed: int
    device: str | None
    threads: int | None
    text_field: str | None
    item_fields: ItemFields

    def __post_init__(self) -> None:
        scoring = self.scoring
        if not self.texts and not self.questions:
            raise UnseenError("nothing to probe with", fix="--texts FILE or --questions FILE")
        counts = {
            "--pass-at": min(self.pass_at, default=1),
            "--limit": 1 if self.limit is None else self.limit,
            "--threads": 1 if self.threads is None else self.threads,
            "--batch-size": scoring.batch_size,
            "--max-new-tokens": scoring.max_new_tokens,
        }
        for flag, value in counts.items():
            if value < 1:
                raise UnseenError(f"{flag} must be at least 1, not {value}")
        if scoring.method not in get_args(Method):
            raise UnseenError(
                f"--score cannot be {scoring.method!r}", fix=", ".join(get_args(Method))
            )
        if self.samples < max(self.pass_at, default=0) or (self.samples and not self.pass_at):
            raise UnseenError("--samples goes with --pass-at, and is no less than its largest k")
        if not 0 < self.temperature < 100:
            raise UnseenError(f"--temperature must be over 0 and under 100, not {self.temperature}")
        if not 0 <= self.seed < 2**32:
            raise UnseenError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}")
        if self.variants and (self.expand or len(self.questions) != 1):
            raise UnseenError("--variants takes one --questions file, and no --expand")
        if (self.pass_at or self.expand) and not self.questions:
            raise UnseenError("--pass-at and --expand need --questions FILE")


@dataclass(frozen=True)
class Source:
    name: str
    items: list[Item]
    is_texts: bool
    variants: list[Variant] = field(default_factory=list)


def read_sources(settings: ProbeSettings) -> list[Source]:
    paths = [*settings.texts, *settings.questions]
    short = [Path(path).name.partition(".")[0] for path in paths]
    names = iter(short if len(set(short)) == len(set(paths)) else paths)
    sources, everything = [], []
    for path in settings.texts:
        fields = ItemFields(question=settings.text_field, id=settings.item_fields.id)
        items = read_texts(path, fields, settings.by)
        sources.append(Source(next(names), sample(items, settings.limit), True))
        everything += items
    for path in settings.questions:
        read = read_questions(path, settings.item_fields, settings.by)
        given = read_variants(settings.variants, read) if settings.variants else []
        ids = {each.item.id for each in given}
        # A plain sample might hold few of the items that have variants.
        pool = [item for item in read.items if not (ids and settings.limit) or item.id in ids]
        items = sample(pool, settings.limit)
        with under(path):
            check_markable(items, settings.scoring, "--run-tests")
        sources.append(Source(next(names), items, False, _variants(settings, read, items, given)))
        everything += read.items
    check_fields(everything, settings.by)
    return sources


def _variants(
    settings: ProbeSettings, read: Benchmark, items: Sequence[Item], found: list[Variant]
) -> list[Variant]:
    if settings.expand:
        with tempfile.TemporaryDirectory(prefix="unseen-") as folder:
            file, out = Path(folder, "items.jsonl"), Path(folder, "variants.jsonl")
            file.write_bytes(to_lines(item_rows(items)))
            unseen.expand(file, out, seed=settings.seed)
            found = read_variants(out, read)
    ids = {item.id for item in items}
    return [each for each in found if each.item.id in ids]
