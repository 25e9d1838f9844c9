"""`detect`: whether a model has seen a benchmark, from its log-probabilities alone."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from unseen.common.messages import UnseenError, some_of, writing_to
from unseen.corpus.storage.buckets import writable
from unseen.corpus.storage.staging import locked, refuse_file, refuse_others, write_whole
from unseen.engine.control import silent
from unseen.inference.cache import DiskCache
from unseen.items.item import Benchmark, Item
from unseen.items.layout import ItemFields
from unseen.lab.detection.conclusion import conclude, outcomes_of, with_record
from unseen.lab.detection.figures import Key, Values, figure_of, item_ranks, uses_context, values_of
from unseen.lab.detection.scoring import Score, Scorer, scores_of
from unseen.lab.detection.server import ServedModel
from unseen.lab.detection.texts import likeliest_wording, sample_pairs, texts_of
from unseen.lab.extra import require_extra, versions
from unseen.lab.inputs import digest, read_benchmarks
from unseen.lab.progress import OnProgress, Progress
from unseen.lab.variants import read_variants
from unseen.reporting.detection import detection_page
from unseen.results.detection import (
    BENCHMARK,
    FORMAT,
    FORMAT_VERSION,
    ITEMS,
    DetectResult,
    Figure,
    ItemScore,
    is_detection,
)
from unseen.results.folder import REPORT
from unseen.results.lab import RESULTS
from unseen.results.records import to_document, to_lines

_CACHE = "log-probabilities"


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


@dataclass(frozen=True)
class Measured:
    model: str
    wording: str
    uses_context: bool
    values: dict[Key, Values]
    figures: dict[Key, Figure | None]
    left_out: int  # texts that are too long for the model


def measure(
    scorer: Scorer,
    items: Sequence[Item],
    reworded: Mapping[str, Item],
    seed: int,
    cache: DiskCache,
    progress: OnProgress,
) -> Measured:
    def scoring(activity: str) -> Score:
        def tell(done: int, total: int) -> None:
            progress(Progress(f"{activity} {scorer.name}", done, total))

        return lambda texts: scores_of(scorer, texts, cache, tell)

    trying = scoring("trying wordings on")
    wording = likeliest_wording(scorer, items, trying)
    learns = uses_context(trying)
    texts = texts_of(items, reworded, wording, seed)
    scores = scoring("scoring characters with")(texts.all())
    values = values_of(texts, scores)
    figures = {key: figure_of(key[0], each) for key, each in values.items()}
    left_out = sum(not each.size for text, each in scores.items() if text)
    return Measured(scorer.name, str(wording), learns, values, figures, left_out)


def detect(
    model: str | Path,
    benchmark: str | Path,
    out: str | Path,
    *,
    reference: str | Path | None = None,
    variants: str | Path | None = None,
    tokenizer: str | Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int = 16,
    device: str | None = None,
    threads: int | None = None,
    item_fields: ItemFields | None = None,
    restart: bool = False,
    progress: OnProgress | None = None,
) -> DetectResult:
    """Looks for evidence that `model` was trained on `benchmark`. Finding none clears no model.

    `model` and `reference` are Hugging Face names or folders, or the addresses of servers. The
    keywords are the flags of `unseen lab detect`. What an earlier call scored in `out` is kept.
    """
    settings = DetectSettings(
        benchmark=str(benchmark),
        variants=str(variants) if variants else None,
        tokenizer=str(tokenizer) if tokenizer else None,
        limit=limit,
        seed=seed,
        batch_size=batch_size,
        device=device,
        threads=threads,
        item_fields=item_fields or ItemFields(),
    )
    models, tell = [model, *filter(None, [reference])], progress or silent
    if tokenizer and not any(map(is_address, models)):
        raise UnseenError("--tokenizer is for a server; a model brings its own")
    folder = _checked(Path(out).expanduser(), [benchmark, *filter(None, [variants])])
    read, reworded = read_inputs(settings)
    items = sample_pairs(read.items, limit, seed)
    scorers = [open_scorer(each, settings) for each in models]
    if reference and scorers[0].fingerprint == scorers[1].fingerprint:
        raise UnseenError("--reference is the model itself", fix="one that has not seen the items")
    data = {path: digest(path) for path in (settings.benchmark, settings.variants) if path}
    data |= {each.name: each.fingerprint for each in scorers}
    with _held(folder, restart) as cache:
        # Each model is let go before the next is loaded.
        own, *others = [measure(scorers.pop(0), items, reworded, seed, cache, tell) for _ in models]
        theirs = others[0].figures if others else None
        outcomes = outcomes_of(own.figures, theirs, _obstacles(model, items, reworded))
        outcomes, record = with_record(outcomes)
        result = DetectResult(
            FORMAT,
            FORMAT_VERSION,
            *conclude(outcomes, own.uses_context),
            model=own.model,
            reference=others[0].model if others else None,
            benchmark=read.name,
            items=len(items),
            tests=outcomes,
            lab=record,
            uses_context=own.uses_context,
            wordings={each.model: each.wording for each in (own, *others)},
            notes=list(_notes(len(items), len(read.items), [own, *others], settings)),
            settings=asdict(settings),
            data=data,
            versions=versions(),
        )
        _write(result, read.items, items, own.values, folder)
    return result


def _notes(
    used: int, total: int, measured: Sequence[Measured], settings: DetectSettings
) -> Iterator[str]:
    if used < total:
        yield f"The tests use {used:,} of the {total:,} items."
    for each in measured:
        if each.left_out:
            yield f"Texts that do not fit {each.model}, and are left out: {each.left_out:,}."
        if is_address(each.model) and not settings.tokenizer:
            yield f"{each.model} is asked without a chat template. --tokenizer can give one."
    if not measured[0].uses_context:
        yield "The model does not learn from context, so CoDeC on questions shows nothing."


def _obstacles(
    model: str | Path, items: Sequence[Item], reworded: Mapping[str, Item]
) -> dict[str, str]:
    """Why a test, or all tests of a part, cannot run."""
    found = {}
    if not reworded:
        found["reworded"] = "It needs paraphrases, from --variants, that differ from the items."
    if is_address(model):
        found["min-k++"] = "It needs the whole vocabulary's probabilities, which no server gives."
    if not any(item.answer for item in items):
        found["answers"] = "The items have no answers."
    return found


def _checked(out: Path, inputs: Sequence[str | Path]) -> Path:
    if location := writable(out):
        raise UnseenError(f"this cannot be written to {location.address}", fix="a local folder")
    for given in inputs:  # it would be replaced, or read as a benchmark the next time
        path = Path(str(given).partition("**")[0]).expanduser().resolve()
        if path.exists() and (
            path.is_relative_to(out.resolve()) or out.resolve().is_relative_to(path)
        ):
            raise UnseenError(f"--out {out} and {given} lie one inside the other")
    with writing_to(out):
        refuse_file(out)
        names = {path.name for path in out.glob("[!.]*")}
        if is_detection(out) or f"{_CACHE}.sqlite" in names:
            names -= {RESULTS, REPORT, ITEMS, BENCHMARK, *(p.name for p in _cache_files(out))}
    refuse_others(out, names, "an earlier run of detect")
    return out


def _cache_files(folder: Path) -> list[Path]:
    return list(folder.glob(f"{_CACHE}.sqlite*"))


@contextmanager
def _held(folder: Path, restart: bool) -> Iterator[DiskCache]:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        with writing_to(folder):
            for path in _cache_files(folder) if restart else ():
                path.unlink()
        yield DiskCache(_CACHE, folder=folder)


def _write(
    result: DetectResult,
    benchmark: Sequence[Item],  # whole, since a log may name an item by its position
    items: Sequence[Item],
    values: Mapping[Key, Values],
    folder: Path,
) -> None:
    """results.json comes last, so a folder that has it has everything."""
    rows = []
    for n, (item, rank) in enumerate(zip(items, item_ranks(values), strict=True)):
        own = {" ".join(key): float(each[n]) for key, each in values.items() if key[1] != "items"}
        own = {name: value for name, value in own.items() if np.isfinite(value)}
        score = float(rank) if np.isfinite(rank) else None
        rows.append(ItemScore(FORMAT_VERSION, result.benchmark, item.id, score, "weak", own))
    files = {BENCHMARK: to_lines(benchmark), ITEMS: to_lines(rows), REPORT: detection_page(result)}
    with writing_to(folder):
        (folder / RESULTS).unlink(missing_ok=True)
    for name, data in (files | {RESULTS: to_document(result)}).items():
        write_whole(folder / name, data)
