"""The parts that a scan's settings ask for, put together, and their figures as one summary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import unseen
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import check_text_field, corpus_reader
from unseen.corpus.storage.shard import printable
from unseen.engine.cluster import import_ray
from unseen.engine.control import OnProgress, Progress
from unseen.engine.journal import Commit, Journal
from unseen.engine.running import are_same_settings, run_job
from unseen.engine.units import Pending, Reader
from unseen.inference.chat import Chat
from unseen.items.duplicates import read_duplicates, read_texts, with_forms
from unseen.items.item import Benchmark
from unseen.results.folder import MATCHES, NEAREST, ResultWriter, read_lines
from unseen.results.match import Match
from unseen.results.summary import (
    FORMAT,
    FORMAT_VERSION,
    BenchmarkSummary,
    Sample,
    SelfTest,
    Summary,
    Timing,
    Unscannable,
    UsedSettings,
)
from unseen.results.tally import KINDS, Clusters
from unseen.scanning.checks.false_matches import FalseMatchCounter
from unseen.scanning.checks.judge import Judge
from unseen.scanning.checks.ngrams import Ngrams
from unseen.scanning.checks.self_test import BY_RULE, plants_by_rule, self_test
from unseen.scanning.index.against import Source, read_against, unscannable_in
from unseen.scanning.index.tables import build_index
from unseen.scanning.index.vocabulary import english
from unseen.scanning.matching.ignored_texts import Ignored
from unseen.scanning.running.collectors import Collectors
from unseen.scanning.running.final_decisions import FinalDecisions
from unseen.scanning.running.identity import content_of, identity, without_benchmarks
from unseen.scanning.running.layers import Layers, Names
from unseen.scanning.running.own_rows import own_rows
from unseen.scanning.running.settings import ScanSettings
from unseen.scanning.running.shard_list import Corpus
from unseen.scanning.running.stream import SMALL_FILE_BYTES, Stream
from unseen.scanning.running.timing import clocks
from unseen.scanning.running.totals import Totals


class Run:
    """All that can be refused is read or opened here, before the corpus is. Only the benchmarks
    that are still to be looked for are indexed."""

    def __init__(
        self,
        settings: ScanSettings,
        named: CorpusFields,
        files: Sequence[Source],
        journal: Journal,
        progress: OnProgress,
    ) -> None:
        self._settings, self._named, self._progress = settings, named, progress
        if settings.where.uses_ray:
            import_ray()
        benchmarks = with_forms(read_against(files, settings.item_fields), settings.forms)
        self._files = files
        self.benchmarks = benchmarks  # as given, before ignored texts are cut
        self._judge = None
        if settings.judge and settings.judge_model:
            chat = Chat(settings.judge, settings.judge_model)
            self._judge = Judge(chat, settings.judge_budget, benchmarks)
        self._plants = []
        if settings.probes:
            self._plants = read_duplicates(settings.probes, benchmarks, KINDS)
        elif settings.self_test:
            self._plants = list(plants_by_rule(benchmarks, settings.seed))
        if ignored := read_texts(settings.ignore):
            benchmarks = list(map(Ignored(ignored, english()).cut_from_items, benchmarks))
        self._false = FalseMatchCounter(benchmarks, settings.decoys, settings.item_fields)
        self._sought, self._ignored, self._journal = benchmarks, ignored, journal
        contents = {each.name: content_of(each) for each in self.benchmarks}
        self.keys = {name: f"{name}: {content}" for name, content in contents.items()}
        self._facts = dict(journal.notes)  # by key: what only a benchmark's index can tell
        self._stream: Stream | None = None
        self._late_setup = np.zeros(2)

        # Any stream tells the models. That of the new benchmarks is the likeliest to be needed.
        new = Names(name for name, key in self.keys.items() if key not in self._facts)
        smallest = Names([min(benchmarks, key=lambda each: len(each.items)).name])
        # A deep search chooses its windows for all benchmarks at once.
        self._are_apart = settings.depth != "deep"
        progress(Progress("loading"))
        stream = self._stream_for((new or smallest) if self._are_apart else Names(self.keys))
        self._late_setup[:] = 0
        self._threshold, self._models = stream.detector.matcher.threshold, stream.detector.models
        self._models |= {"tokenizer": named.decoder.revision} if named.decoder else {}
        ngrams = Ngrams(benchmarks, english(), settings.ngram) if settings.ngram else None
        self._collectors = Collectors(settings, ngrams, stream.detector.top_k)
        self.identity = identity(settings, contents, ignored, self._false.decoys, self._models)

    def _stream_for(self, names: Names) -> Stream:
        if self._stream and names == {each.name for each in self._stream.detector.index.benchmarks}:
            return self._stream
        self._late_setup, self._stream = self.late_setup - clocks(), None
        sought = [each for each in self._sought if each.name in names]
        index = build_index(sought, self._false.decoys)
        self._stream = Stream(self._settings, self._named, index, self._ignored)
        for name in names:
            beyond = [item for own, item in index.copies_only if own == name]
            self._facts[self.keys[name]] = unscannable_in(index, name), beyond
        self._late_setup += clocks()
        return self._stream

    @property
    def late_setup(self) -> NDArray[np.float64]:
        """Wall and CPU seconds of set-up that were spent after the scan had begun."""
        return self._late_setup + (self._stream.detector.matcher.late_setup if self._stream else 0)

    @contextmanager
    def scanning(self, readers: Mapping[int, Reader]) -> Iterator[tuple[Layers, NDArray]]:
        """Does what the journal lacks, and keeps it open. Also gives the clocks at the start."""
        journal, before, now = self._journal, self._journal.settings, self.identity
        keeps = self._are_apart and without_benchmarks(before) == without_benchmarks(now)
        unfinished = journal.folder if journal.ending is None else None
        if not keeps and not (
            journal.shards and are_same_settings(before, now, unfinished, self._progress)
        ):
            journal.forget()
        layers = Layers(journal, self.keys)
        passes, done = layers.what_is_left(readers, self._why_not, self._progress)
        self._check_fields(each for some in passes.values() for each in some)
        with journal.writing(now, keeps=True):
            ready = clocks()
            self._progress(done)
            for names in sorted(passes, key=len):
                stream, sink = self._stream_for(names), layers.sink(names)
                self._note_facts()
                where = self._settings.where
                done = run_job(stream, passes[names], sink, where, done, self._progress)
            self._note_facts()
            yield layers, ready

    def _note_facts(self) -> None:
        self._journal.note({k: self._facts[k] for k in self.keys.values() if k in self._facts})

    def _check_fields(self, pending: Iterable[Pending]) -> None:
        # A look at each of many remote shards would take hours, so there one stands for its folder.
        # A small file is just scanned, and the scan reports what it cannot read.
        fresh = (e.reader.shard for e in pending if not e.after and hasattr(e.reader, "shard"))
        large = [shard for shard in fresh if shard.size > SMALL_FILE_BYTES]
        first = {shard.path.parent: shard for shard in reversed(large)}
        named = self._named
        for shard in (each for each in large if not each.remote or first[each.path.parent] is each):
            check_text_field(shard, named, corpus_reader(shard, named))

    def _why_not(self, commits: list[Commit], place: int) -> str | None:
        if self._settings.sample and commits[0].facts["place"] != place:
            return "--sample draws by a shard's place in the list"
        return None

    def totals(self, writer: ResultWriter, corpus: Corpus) -> Totals:
        writer.append_items(self.benchmarks)
        own = own_rows(corpus, self._files, self.benchmarks)
        return Totals(self._sought, self._false, self._collectors, writer, own)

    def decide(self, totals: Totals) -> None:
        """What needs the whole corpus to have been read: the threshold, and the judge's budget."""
        settings, judge = self._settings, self._judge
        nearest = list(totals.nearest())
        if settings.top_k:
            totals.writer.append(NEAREST, () if settings.judge_all else nearest)
        if settings.max_false_share:
            self._threshold = self._false.threshold(settings.max_false_share, self._threshold)
        elif not judge:
            return
        decisions = FinalDecisions(totals, self._threshold)
        if judge:
            self._progress(Progress("judging", matches=totals.matches))
            judged = nearest if settings.judge_all else ()
            decisions.consult(judge, judged)
            decisions.judge_nearest(judge, judged)
        decisions.store(judge)

    def summary(self, totals: Totals, corpus: Corpus, timing: Timing) -> Summary:
        settings, whole = self._settings, totals.whole
        sample = None
        if settings.sample and settings.sample < 1:
            sample = Sample(settings.sample, settings.seed, whole.documents, whole.text_bytes)
        tested = self._self_test(totals)
        return Summary(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            unseen_version=unseen.__version__,
            settings=UsedSettings(
                corpus=corpus.given,
                against=[printable(path) for path in settings.against],
                depth=settings.depth,
                threshold=self._threshold,
                workers=settings.cores,
                text_fields=list(settings.text_fields),
                doc_id_field=settings.doc_id_field,
                options=settings.further_options(),
                stages=corpus.stages,
            ),
            models=dict(sorted(self._models.items())),
            documents=totals.reading.documents,
            empty_documents=totals.reading.empty,
            bytes=totals.reading.text_bytes,
            fields_read=dict(sorted(totals.reading.fields_read.items())),
            fields_not_read=dict(sorted(totals.reading.fields_not_read.items())),
            matches=totals.matches,
            borderline=totals.borderline,
            skipped_count=totals.skipped_count,
            skipped=totals.skipped,
            ignored_files=corpus.ignored,
            benchmarks=[self._benchmark_summary(totals, each) for each in totals.benchmarks],
            shards=totals.shards,
            timing=timing,
            unparsed=totals.reading.unparsed,
            sketch=self._collectors.sketch.hashes,
            unread_bytes=whole.unread_bytes + totals.skipped_bytes,
            sample=sample,
            canaries=self._collectors.canaries.summary(),
            judge=self._judge.summary() if self._judge else None,
            self_test=tested,
            sources=totals.sources.table([each.name for each in totals.benchmarks]),
        )

    def _self_test(self, totals: Totals) -> SelfTest | None:
        if self._collectors.hosts is None:
            return None
        self._progress(Progress("testing", matches=totals.matches))
        hosts, seed = self._collectors.hosts.texts or [""], self._settings.seed
        detector = self._stream_for(Names(self.keys)).detector
        tested = self_test(detector, self._plants, hosts, self._threshold, seed)
        return tested if self._settings.probes else replace(tested, limit=BY_RULE)

    def _benchmark_summary(self, totals: Totals, benchmark: Benchmark) -> BenchmarkSummary:
        name, tally = benchmark.name, totals.tally
        ngrams, runs = self._collectors.ngrams, self._collectors.runs_met
        unscannable, copies_only = self._facts[self.keys[name]]
        summary = tally.summary(benchmark, [Unscannable(*pair) for pair in unscannable.items()])
        likely = summary.seen.matches - summary.seen_certain.matches
        own_files = [file for file, own in totals.own if own == name]
        clusters = Clusters(benchmark, own_files)
        for match in read_lines(totals.writer.drafts() / MATCHES, Match) if own_files else ():
            clusters.add(match)
        return replace(
            summary,
            own_files=own_files,
            clusters=clusters.ids(),
            copies_only=copies_only,
            false_matches=self._false.estimate(name, self._threshold, likely),
            ngram=ngrams.summary(name, runs, tally.seen_ids(name)) if ngrams else None,
        )
