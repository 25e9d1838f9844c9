"""`--passages`: finds the runs of paragraphs that are within the boundary in a page that is not.

Each paragraph is judged alone, at first leniently. Each run of those that pass must then pass as
one text. If it does not, its paragraphs are judged strictly, and the shorter runs are tried.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unseen.boundary.filtering.coverage import Kept, kept_in
from unseen.boundary.stages import audience
from unseen.boundary.stages.cascade import Cascade
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.reader import ShardReader
from unseen.corpus.rewriting.copies import Changes, rewrite
from unseen.corpus.storage.shard import Shard
from unseen.results.boundary import Passage

# One short line gives too little evidence, so short lines are judged together, to this many words.
# No passage is shorter either: a lower number keeps more, and more scraps.
FEWEST_WORDS = 25
# What passes in a page for adults is mostly an easy aside, so a passage must clear the audience
# model's threshold by up to this much, as more of its page fails. More loses real lessons too.
CLEARANCE = 3.5
# By the stage that a paragraph failed, how much it counts against its page. Any other counts half.
_AGAINST = {None: 0, "audience": 1}
# In hard-wrapped text a line goes on: the next starts with a small letter, or it is about as wide
# as a page and ends with a word that does.
_GOES_ON = r".*\n[ \t]*(?=[a-z])|(?=.{40,100}\n).* [a-z][\w']*,?[ \r]*\n[ \t]*(?=\S)"
_PARAGRAPH = re.compile(rf"(?=\S)(?:{_GOES_ON})*.*")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)*_]*$")

Place = tuple[int, int]  # start and end, in code points
Block = tuple[int, list[Place]]  # a page's key, and paragraphs that are judged together
Run = tuple[int, Place, list[Block]]


def find_passages(cascade: Cascade, pages: dict[int, str]) -> list[tuple[int, Place, Kept]]:
    """Each with its page's key, in order."""
    blocks = [(n, lines) for n, page in pages.items() for lines in _blocks(page)]
    found, needed = [], dict.fromkeys(pages, 0.0)
    for judge in (cascade.lenient(), cascade):
        texts = [pages[n][lines[0][0] : lines[-1][1]] for n, lines in blocks]
        stages = judge.judge(TextBatch.of_texts(texts)).stages
        for (n, _), text, stage in zip(blocks, texts, stages, strict=True):
            needed[n] += CLEARANCE * _AGAINST.get(stage, 0.5) * len(text) / len(pages[n])
        runs = list(_runs(pages, blocks, stages))
        verdicts = cascade.judge(TextBatch.of_texts([pages[n][a:b] for n, (a, b), _ in runs]))
        clear = audience.clearances(verdicts.text) if "audience" in cascade.stages() else None
        kept, blocks = kept_in(verdicts), []
        for number, (n, place, own) in enumerate(runs):
            if number not in kept:
                blocks += own
            elif clear is None or clear[number] >= needed[n]:
                found.append((n, place, kept[number]))
    return sorted(found, key=lambda each: each[:2])


def _runs(pages: dict[int, str], blocks: list[Block], stages: list) -> Iterator[Run]:
    """Of neighbours that pass, without the menus, headings and captions at their ends."""
    runs: list[list[Block]] = []
    for n, lines in (block for block, stage in zip(blocks, stages, strict=True) if not stage):
        last = runs[-1][-1] if runs else None
        if not last or last[0] != n or pages[n][last[1][-1][1] : lines[0][0]].strip():
            runs.append([])
        runs[-1].append((n, lines))
    for run in runs:
        page = pages[n := run[0][0]]
        whole = [line for _, lines in run for line in lines if _SENTENCE_END.search(page, *line)]
        if whole and len(page[whole[0][0] : whole[-1][1]].split()) >= FEWEST_WORDS:
            yield n, (whole[0][0], whole[-1][1]), run


def _blocks(page: str) -> Iterator[list[Place]]:
    """A long paragraph alone, or some short ones together."""
    held, count = list[Place](), 0
    for found in _PARAGRAPH.finditer(page):
        words = len(found[0].split())
        if held and max(count, words) >= FEWEST_WORDS:
            yield held
            held, count = [], 0
        held.append((found.start(), found.start() + len(found[0].rstrip())))
        count += words
    if held:
        yield held


def cut_rows(path: Path, name: str, named: CorpusFields, cuts: dict[int, list[Passage]]) -> None:
    """In the shard at `path`, leaves of each of these rows' text only its passages.

    `name` is the shard's file name, whose extension tells its format.
    """
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        whole = path.replace(Path(folder, name))
        reader = ShardReader(Shard(whole, whole.stat().st_size, whole.parent), named.is_known)
        changes = Changes(cuts, lambda row, value, *_: _cut(value, cuts[row][0].field, cuts[row]))
        rewrite(reader, changes, path)


def _cut(value: dict[str, Any], field: str, passages: list[Passage]) -> dict[str, Any]:
    """The top-level field that changes. `field` may be nested, as `page.text` is."""
    if field in value:
        return {field: "\n\n".join(value[field][each.start : each.end] for each in passages)}
    key = next(key for key in value if field.startswith(f"{key}."))
    return {key: value[key] | _cut(value[key], field[len(key) + 1 :], passages)}
