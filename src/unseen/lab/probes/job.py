"""`probe`: measures what any causal model knows."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError, writing_to
from unseen.corpus.storage.staging import refuse_file, refuse_others, starts_with, write_whole
from unseen.engine.control import silent
from unseen.items.layout import ItemFields
from unseen.lab.config.sections import Method, Scoring
from unseen.lab.extra import require_extra, versions
from unseen.lab.inputs import digest
from unseen.lab.probes.settings import ProbeSettings, Source, read_sources
from unseen.lab.progress import OnProgress, Progress
from unseen.reporting.lab_page import PLOTS, write_report
from unseen.results.folder import REPORT
from unseen.results.lab import FORMAT_VERSION, PROBE_FORMAT, RESULTS, Measure, Plot, ProbeResult
from unseen.results.records import to_lines

ITEMS = "items.jsonl"


def probe(
    model: str | Path,
    *,
    texts: Paths = (),
    questions: Paths = (),
    out: str | Path | None = None,
    by: str | Sequence[str] = (),
    score: Method = "auto",
    letters: bool = False,
    run_tests: bool = False,
    pass_at: int | Sequence[int] = (),
    samples: int | None = None,
    temperature: float = 1.0,
    variants: str | Path | None = None,
    expand: bool = False,
    chat_template: bool = False,
    max_new_tokens: int = 256,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int = 16,
    device: str | None = None,
    threads: int | None = None,
    text_field: str | None = None,
    item_fields: ItemFields | None = None,
    progress: OnProgress | None = None,
) -> ProbeResult:
    """Bits per byte on `texts` and accuracy on `questions`, overall and grouped `by` any fields.

    `model` is a Hugging Face name or folder. The keywords are the flags of `unseen lab probe`.
    """
    ks = tuple(sorted(set(as_tuple(pass_at))))
    settings = ProbeSettings(
        texts=tuple(map(str, as_tuple(texts))),
        questions=tuple(map(str, as_tuple(questions))),
        by=tuple(dict.fromkeys(as_tuple(by))),
        scoring=Scoring(
            score,
            run_tests,
            "letters" if letters or score == "answer" else "text",
            max_new_tokens,
            batch_size,
        ),
        pass_at=ks,
        samples=max(ks, default=0) if samples is None else samples,
        temperature=temperature,
        variants=str(variants) if variants else None,
        expand=expand,
        chat_template=chat_template,
        limit=limit,
        seed=seed,
        device=device,
        threads=threads,
        text_field=text_field,
        item_fields=item_fields or ItemFields(),
    )
    require_extra()
    folder = None if out is None else _checked(Path(out).expanduser())
    name = os.path.expanduser(model)  # noqa: PTH111  a Path would respell a name on the Hub
    result, rows = _measure(name, settings, read_sources(settings), progress or silent)
    if folder:
        with writing_to(folder):
            for old in (folder / RESULTS, *folder.glob(f"{PLOTS}/plot-*.svg")):
                old.unlink(missing_ok=True)
        write_whole(folder / ITEMS, to_lines(rows))
        write_report(result, folder)
    return result


def _checked(out: Path) -> Path:
    with writing_to(out):
        refuse_file(out)
        # The results are written last, perhaps hours from now.
        nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UnseenError(f"--out {out}: cannot write in {nearest}", fix="another folder")
        names = {path.name for path in out.glob("[!.]*")}
        if starts_with(out / RESULTS, PROBE_FORMAT):
            names -= {RESULTS, REPORT, PLOTS, ITEMS}
    refuse_others(out, names, "an earlier probe")
    return out


def _measure(
    name: str, settings: ProbeSettings, sources: list[Source], progress: OnProgress
) -> tuple[ProbeResult, list[dict[str, Any]]]:
    from unseen.lab.models import choose_device, fingerprint, use_threads
    from unseen.lab.probes.metrics import plots_of, probe_source, summarise
    from unseen.lab.probes.tested_model import TestedModel

    progress(Progress(f"loading {name}"))
    use_threads(settings.threads)
    device = choose_device(settings.device)
    tested = TestedModel.of(name, settings.chat_template, device, settings.scoring.batch_size)
    if settings.chat_template and not tested.encoder.is_chat:
        raise UnseenError(f"{name} has no chat template", fix="leave out --chat-template")
    measures: list[Measure] = []
    plots: list[Plot] = []
    rows = []
    for source in sources:
        tested.on_batch = _reporter(progress, f"probing with {source.name}")
        columns, details = probe_source(tested, source, settings)
        own = [each for column in columns for each in summarise(source, column, settings.by)]
        measures += own
        plots += plots_of(source, own, len(plots) + 1)
        rows += [{"format_version": FORMAT_VERSION, "source": source.name} | d for d in details]
    notes = []
    if tested.cut:
        notes.append(f"Prompts that lost their start to fit the model's context: {tested.cut:,}.")
    if tested.unfinished:
        limit = "half the model's context" if tested.is_capped else "--max-new-tokens"
        notes.append(f"Replies that were cut short at {limit}: {tested.unfinished:,}.")
    paths = filter(None, (*settings.texts, *settings.questions, settings.variants))
    data = {path: digest(path) for path in paths} | {name: fingerprint(name)}
    described = (name, asdict(settings), data, versions())
    return ProbeResult(PROBE_FORMAT, FORMAT_VERSION, *described, measures, plots, notes), rows


def _reporter(progress: OnProgress, activity: str) -> Callable[[int, int], None]:
    return lambda done, total: progress(Progress(activity, done, total))
