"""A dry run of a scan, for the terminal."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from rich.filesize import decimal

from unseen.cli.terminal import print_lines
from unseen.common.messages import counted
from unseen.items.layout_hints import layout_note, roles_of
from unseen.scanning.running.preview import BenchmarkPreview, CorpusPreview, Preview, ShownItem

_SHOWN_WORDS = 24  # of each run of core or dressing
_SHOWN_CHARACTERS = 200


def print_preview(preview: Preview) -> None:
    fast, slow = map(_duration, preview.seconds)
    lines = [line for each in preview.benchmarks for line in _benchmark(each)]
    lines += _corpus(preview.corpus)
    lines += [
        f"Estimated time on {counted(preview.workers, 'core')}, after set-up: {fast} if it is "
        f"like web pages, and {slow} if it is like fine-tuning data.",
        "A dry run: nothing was scanned or written.",
    ]
    print_lines(lines)


def _benchmark(benchmark: BenchmarkPreview) -> Iterator[str]:
    items = counted(benchmark.items, "item")
    yield f"Benchmark {benchmark.name}: {items}; {benchmark.unscannable:,} cannot be checked"
    for role in dict.fromkeys(("question", "choices", "answer", *roles_of(benchmark.fields))):
        yield f"  {role}: {benchmark.fields.get(role, '(none)')}"
    for item in benchmark.examples:
        yield f"  Item {item.id}, with its core in [[ ]]: {_marked(item)}"
        if item.choices:
            yield f"    choices: {_short(' | '.join(item.choices))}"
        if item.answer:
            yield f"    answer: {_short(item.answer)}"
    yield from (f"  {line}" for line in layout_note(benchmark.path, benchmark.fields))
    yield ""


def _marked(item: ShownItem) -> str:
    words, core = item.question.split()[:2000], item.core.split()[:2000]
    parts = []
    for step, start, end, first, last in SequenceMatcher(None, words, core, False).get_opcodes():
        run = words[start:end] if step == "delete" else core[first:last]
        if len(run) > 2 * _SHOWN_WORDS:
            run = [*run[:_SHOWN_WORDS], "...", *run[-_SHOWN_WORDS:]]
        parts.append(" ".join(run) if step == "delete" else f"[[{' '.join(run)}]]")
    return " ".join(parts).replace("]] [[", " ")


def _corpus(corpus: CorpusPreview) -> Iterator[str]:
    yield (
        f"Corpus: {counted(corpus.files, 'file')}, {decimal(corpus.stored_bytes)} as stored, "
        f"about {decimal(corpus.text_bytes)} of text"
    )
    yield f"  formats: {', '.join(f'{kind} ({n:,})' for kind, n in corpus.formats.items())}"
    yield f"  fields read: {', '.join(corpus.fields_read) or '(none)'}"
    yield f"  fields with text that are not read: {', '.join(corpus.fields_not_read) or '(none)'}"
    yield from (f"  skipped: {each.place}: {each.reason}" for each in corpus.skipped[:5])
    if corpus.sample:
        yield f"  Sample document, from {corpus.sample_place}:"
        yield from (f"    {name}: {_short(text)}" for name, text in [*corpus.sample.items()][:6])
    yield ""


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)


def _duration(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(max(1, round(seconds)), "second")
