"""What `detect` is asked to do, and the items and models that this names."""

import os
from dataclasses import dataclass
from pathlib import Path

from unseen.errors import UnseenError
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.detection.scoring import Scorer
from unseen.lab.detection.server import ServedModel
from unseen.lab.extra import require_extra
from unseen.lab.inputs import read_benchmarks
from unseen.lab.variants import read_variants
from unseen.phrases import some_of


@dataclass(frozen=True)
class DetectSettings:
    benchmark: str
    variants: str | None
    tokenizer: str | None
    limit: int | None
    seed: int
    batch_size: int
    device: str | None
    threads: int | None
    item_fields: ItemFields

    def __post_init__(self) -> None:
        counts = {"--limit": self.limit, "--threads": self.threads, "--batch-size": self.batch_size}
        for flag, value in counts.items():
            if value is not None and value < 1:
                raise UnseenError(f"{flag} must be at least 1, not {value}")
        for flag, value in (counts | {"--seed": self.seed}).items():
            if abs(value or 0) >= 2**31:
                raise UnseenError(f"{flag} is too large: {value}")


def read_inputs(settings: DetectSettings) -> tuple[Benchmark, dict[str, Item]]:
    """The benchmark, and the first paraphrase of each item that has one."""
    benchmark, *others = found = read_benchmarks(settings.benchmark, settings.item_fields)
    if others:
        cause = f"{settings.benchmark} is an index of {some_of([each.name for each in found])}"
        raise UnseenError(cause, fix="the file of one benchmark")
    if not settings.variants:
        return benchmark, {}
    variants = read_variants(settings.variants, benchmark)
    if not (paraphrases := [each.item for each in variants if each.kind == "paraphrase"]):
        raise UnseenError(
            f"{settings.variants}: no row is of kind paraphrase",
            f"kinds present: {', '.join(sorted({each.kind for each in variants}))}",
            fix="unseen expand BENCHMARK --out FILE --endpoint URL --model NAME",
        )
    own = {item.id: item.question.strip() for item in benchmark.items}
    return benchmark, {each.id: each for each in paraphrases[::-1] if each.question != own[each.id]}


def is_address(model: str | Path) -> bool:
    return "://" in str(model)


def open_scorer(model: str | Path, settings: DetectSettings) -> Scorer:
    if is_address(model) and not settings.tokenizer:
        return ServedModel(str(model), None, settings.batch_size)
    require_extra()
    from unseen.lab.detection.local import LocalModel, chat_of
    from unseen.lab.models import Encoder, use_threads

    # A Path would respell a name on the Hub.
    name = os.path.expanduser(str(settings.tokenizer) if is_address(model) else model)  # noqa: PTH111
    if not is_address(model):
        use_threads(settings.threads)
        return LocalModel(name, settings.device, settings.batch_size)
    if not (encoder := Encoder.of(name, chat_template=True)).is_chat:
        raise UnseenError(f"{name} has no chat template", fix="leave out --tokenizer")
    return ServedModel(str(model), chat_of(encoder), settings.batch_size)
