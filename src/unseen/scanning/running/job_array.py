"""A scan in parts, on machines that need not know of each other, and the merge of those parts."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain, product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError, warn
from unseen.corpus.memory import MemoryReader
from unseen.corpus.storage.remote import address_of
from unseen.corpus.storage.shard import name_of
from unseen.engine.control import OnProgress, Progress, silent
from unseen.engine.journal import Journal, differences
from unseen.engine.parts import Part, check_alike, whole_array
from unseen.inference.endpoint import public_url
from unseen.items.catalogue import known_name
from unseen.items.layout import ItemFields
from unseen.reporting.job import add_report
from unseen.results import gaps
from unseen.results.folder import ScanResult, write_part, write_results
from unseen.results.records import from_json
from unseen.scanning.checks.false_matches import EVERY_ITEM
from unseen.scanning.index.against import Described, benchmark_files
from unseen.scanning.running.identity import digest
from unseen.scanning.running.layers import Layers
from unseen.scanning.running.output import fetch_parts, open_output
from unseen.scanning.running.run import Run
from unseen.scanning.running.scan import input_paths
from unseen.scanning.running.settings import ScanSettings, flag_of
from unseen.scanning.running.shard_list import Corpus, open_corpus
from unseen.scanning.running.timing import clocks, timing_of
from unseen.scanning.running.totals import check_was_read

_FILE_LISTS = ("ignore", "forms", "probes")
# No unit depends on these, so only the parts' endings can show that they differ.
_FOR_THE_MERGE = ("max_false_share", "probes", "judge", "judge_model", "judge_budget", "judge_all")


@dataclass(frozen=True)
class PartResult:
    """Counts of one part, before any judge or new threshold. Only `merge` makes a result."""

    part: str
    folder: str
    shards: int
    documents: int
    matches: int


def scan_part(
    corpus: Any,
    against: Paths,
    out: str | Path,
    shard: str,
    *,
    stages: Mapping[str, Paths] | None = None,
    restart: bool = False,
    progress: OnProgress | None = None,
    **options: Any,
) -> PartResult:
    """Scans the part `shard`, such as "3/8", of what `scan` would. Parts may share `out`."""
    started, part, settings = clocks(), Part.of(shard), ScanSettings.of(against, options)
    out, report = Path(out).expanduser(), progress or silent
    named = settings.open_fields()
    listed, readers = open_corpus(corpus, stages, named, out)
    if isinstance(readers[0], MemoryReader):
        raise UnseenError("a corpus in memory cannot be scanned in parts", fix="paths")
    own = {place: readers[place] for place in part.places(len(readers))}
    files = benchmark_files(settings.against, exclude=out)
    inputs = input_paths(settings, files, readers)
    with open_output(out, part.file) as output, write_part(output.folder, part.file, inputs):
        report(Progress("indexing"))
        run = Run(settings, named, files, output.journal(part.file, restart), report)
        with run.scanning(own) as (layers, ready):
            ready += run.late_setup
            shards = [(each.file, each.bytes, each.stage) for each in listed.shards]
            ending = {
                "corpus": asdict(replace(listed, shards=[listed.shards[n] for n in own])),
                "listing": f"{len(shards):,} shards of {sum(each[1] for each in shards):,} bytes "
                f"({digest(shards)})",
                "options": _stored(settings),
                "folder": str(Path.cwd()),
                "clocks": [(ready - started).tolist(), (clocks() - ready).tolist()],
            }
            done = [layers.of(reader.name) for reader in own.values()]
            layers.finish((reader.name for reader in own.values()), ending)
    documents = sum(commit.facts["documents"] for each in done for commit in each[0].commits)
    matches = sum(
        commit.facts["by benchmark"].get(name, 0)
        for layer in chain.from_iterable(done)
        for commit, name in product(layer.commits, layer.names)
    )
    return PartResult(str(part), name_of(out), len(own), documents, matches)


def merge(
    parts: Paths, out: str | Path | None = None, *, progress: OnProgress | None = None
) -> ScanResult:
    """The result that one scan would have given, from the folders of all its parts.

    `out` is by default the one folder given. The benchmarks are read again, and the corpus is not.
    """
    folders = [Path(each).expanduser() for each in as_tuple(parts)]
    if out is None and len(folders) != 1:
        raise UnseenError("no folder to write the result to", fix="--out DIR")
    out = folders[0] if out is None else Path(out).expanduser()
    with tempfile.TemporaryDirectory(prefix="unseen-") as scratch:
        local = [fetch_parts(each, Path(scratch, str(n))) for n, each in enumerate(folders)]
        names = [name_of(each) for each in folders]
        result = _merge(whole_array(local, names), out, progress or silent)
    warn(gaps.remarks(result.summary))
    return result


def _merge(journals: list[Journal], out: Path, report: OnProgress) -> ScanResult:
    started = clocks()
    endings = [journal.ending or {} for journal in journals]
    for number, ending in enumerate(endings):
        first, other = Part(0, len(endings)), Part(number, len(endings))
        check_alike(first, _shared(endings[0]), other, _shared(ending))
    settings = _restored(endings[0]["options"], Path(endings[0]["folder"]))
    named, files = settings.open_fields(), benchmark_files(settings.against, exclude=out)
    corpora = [from_json(Corpus, ending["corpus"]) for ending in endings]
    in_turn = zip_longest(*(each.shards for each in corpora))
    corpus = replace(corpora[0], shards=[shard for turn in in_turn for shard in turn if shard])
    inputs = input_paths(settings, files, [])
    with open_output(out) as output, write_results(output.folder, inputs) as writer:
        report(Progress("indexing"))
        run = Run(settings, named, files, journals[0], report)
        if changed := differences(journals[0].settings, run.identity):
            cause = "something has changed since the parts were made"
            raise UnseenError(cause, *changed, fix="put it back, or run the parts again")
        ready, totals = clocks(), run.totals(writer, corpus)
        report(Progress("merging"))
        layers = [Layers(journal, run.keys) for journal in journals]
        for place, shard in enumerate(corpus.shards):
            totals.add_shard(shard, layers[place % len(layers)])
        setup, streaming = np.sum([ending["clocks"] for ending in endings], axis=0)
        timing = timing_of(setup + ready - started, streaming + clocks() - ready)
        check_was_read(totals, ", ".join(corpus.given), named)
        run.decide(totals)
        summary = run.summary(totals, corpus, timing)
        add_report(writer, summary)
        writer.commit(summary)
        return output.publish(summary)


def _shared(ending: dict[str, Any]) -> dict[str, Any]:
    flags = {flag_of(name): ending["options"][name] for name in _FOR_THE_MERGE}
    return {"the corpus": ending["listing"], **flags}


def _stored(settings: ScanSettings) -> dict[str, Any]:
    values = asdict(replace(settings, against=(), workers=None, engine="local", ray_address=None))
    values["against"] = [
        asdict(each if isinstance(each, Described) else Described(os.fspath(each)))
        for each in settings.against
    ]
    values |= {name: list(map(os.fspath, values[name])) for name in _FILE_LISTS}
    values |= {
        name: values[name] and public_url(values[name]) for name in ("judge", "embedder_url")
    }
    if not isinstance(settings.decoys, bool):
        values["decoys"] = os.fspath(settings.decoys)
    return values


def _restored(values: dict[str, Any], folder: Path) -> ScanSettings:
    """`folder` is where the parts ran, which their relative paths start from."""

    def found(path: str) -> str:
        is_name = known_name(path) and not (folder / path).exists()
        is_elsewhere = folder != Path.cwd() and folder.is_dir()
        is_local = not address_of(path) and not path.startswith("~") and not is_name
        return str(folder / path) if is_elsewhere and is_local else path

    options: Any = values | {name: list(map(found, values[name])) for name in _FILE_LISTS}
    options["item_fields"] = ItemFields(**values["item_fields"])
    if values["decoys"] not in (True, False, EVERY_ITEM):
        options["decoys"] = found(values["decoys"])
    if values["tokenizer"] and (folder / values["tokenizer"]).exists():
        options["tokenizer"] = found(values["tokenizer"])
    against: Any = [
        Described(found(each["path"]), each["name"], ItemFields(**each["fields"]))
        for each in options.pop("against")
    ]
    return ScanSettings.of(against, options)
