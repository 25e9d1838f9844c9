"""The main job: stream a corpus past the benchmarks' index, and store what it holds."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from unseen.common.arguments import Paths
from unseen.common.messages import UnseenError, warn
from unseen.corpus.reader import ShardReader
from unseen.engine.control import OnProgress, Progress, silent
from unseen.engine.units import Reader
from unseen.reporting.job import add_report
from unseen.results import gaps
from unseen.results.folder import JOURNAL, ScanResult, write_results
from unseen.scanning.index.against import Source, benchmark_files
from unseen.scanning.running.output import Output, open_output
from unseen.scanning.running.run import Run
from unseen.scanning.running.settings import ScanSettings
from unseen.scanning.running.shard_list import open_corpus
from unseen.scanning.running.timing import clocks, timing_of
from unseen.scanning.running.totals import check_was_read


def scan(
    corpus: Any = None,
    against: Paths = (),
    out: str | Path | None = None,
    *,
    stages: Mapping[str, Paths] | None = None,
    restart: bool = False,
    progress: OnProgress | None = None,
    **options: Any,
) -> ScanResult:
    """Finds the items of the benchmarks `against` in `corpus`, copied or reworded.

    `corpus` is a file, folder or glob, or a list of them; an Arrow table; a pandas or Polars frame;
    or an iterable of strings or dicts. A list of strings is taken for paths only if every one
    looks like a path. `against` is benchmark files, folders, globs or saved indexes. Without `out`,
    the result is kept in a temporary folder for as long as the returned object lives, with no
    report. `stages` names parts of the corpus for the report, and adds those not in it.

    Work that an earlier run finished in `out` is not done again, unless `restart` is set.

    The options are the flags of `unseen scan`: `depth="lexical"`, `ngram=13`, `self_test=True`.
    """
    settings = ScanSettings.of(against, options)
    report = progress or silent
    folder = Path(tempfile.mkdtemp(prefix="unseen-") if out is None else out).expanduser()
    with ExitStack() as stack:
        if out is None:
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
        result = _scan(corpus, stages, settings, folder, report, restart, is_kept=out is not None)
        weakref.finalize(result, stack.pop_all().close)
    warn(gaps.remarks(result.summary))
    return result


def _scan(
    corpus: Any,
    phase_paths: Mapping[str, Paths] | None,
    settings: ScanSettings,
    out: Path,
    progress: OnProgress,
    restart: bool,
    is_kept: bool,
) -> ScanResult:
    started, named = clocks(), settings.open_fields()
    listed, readers = open_corpus(corpus, phase_paths, named, out)
    files = benchmark_files(settings.against, exclude=out)
    is_resumable = is_kept and isinstance(readers[0], ShardReader)
    inputs = input_paths(settings, files, readers)
    with open_output(out) as output, write_results(output.folder, inputs) as writer:
        progress(Progress("indexing"))
        # Work that no later run can use goes with the drafts.
        journal = (output if is_resumable else Output(writer.drafts())).journal(JOURNAL, restart)
        run = Run(settings, named, files, journal, progress)
        totals = run.totals(writer, listed)
        with run.scanning(dict(enumerate(readers))) as (layers, ready):
            for shard in listed.shards:
                totals.add_shard(shard, layers)
            timing = timing_of(ready - started, clocks() - ready, run.late_setup)
            try:
                check_was_read(totals, ", ".join(listed.given), named)
            except UnseenError:
                journal.undo()  # or it would stand in the way of the corrected command
                raise
            run.decide(totals)
            summary = run.summary(totals, listed, timing)
            if is_kept:
                add_report(writer, summary)
            writer.commit(summary)
            if is_resumable:
                layers.finish((shard.file for shard in listed.shards), {})
        return output.publish(summary)


def input_paths(
    settings: ScanSettings, files: Sequence[Source], readers: Sequence[Reader]
) -> list[Path]:
    others = [*settings.forms, *settings.probes, *settings.ignore, settings.decoys]
    inputs = [shard.path for source in files for shard in source.shards]
    inputs += [Path(path) for path in others if not isinstance(path, bool)]
    return inputs + [each.shard.path for each in readers if isinstance(each, ShardReader)]
