"""Fit the audience stage's model, which tells school and children's reading from adults' web text.

Run `python -m fitting.boundary.audience`, after `grades` and with NLTK_DATA set. It prints the
share of each group that is kept, by cross-validation. The shared web pages are left out.
"""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitting.boundary.examples import all_texts, parts
from fitting.boundary.grades import OUT, show
from perf import nltk_text
from perf.boundary import sources
from perf.boundary.texts import Graded
from unseen.boundary.model import Boundary, LaterWords, Level, to_bytes
from unseen.boundary.rules import Rules
from unseen.boundary.stages.cascade import Cascade
from unseen.boundary.text.lexicon import english
from unseen.boundary.training.stage_fits import Example, Training
from unseen.corpus.batch import TextBatch
from unseen.kernels.boundary.grams import FORMS, LINE, PARAGRAPH, PASSAGE, PROBLEM

ADULT = 99  # stands for a grade
# Of the Manually Annotated Sub-Corpus. Its fiction is too like the stories that children read.
MASC_GENRES = """blog email letters spam newspaper twitter telephone face-to-face jokes journal
essays travel-guides""".split()
GUM_GENRES = "whow vlog podcast conversation interview essay letter voyage news speech".split()
REVIEWS = {"product_reviews_?/*.txt": 400, "movie_reviews/*/*.txt": 300}  # passages of each
MOST_A_FILE = 25  # passages, so that no one writer stands for a genre
# By form, the share of children's windows that may be lost. More drops more adult text too.
LOSSES = {LINE: 0.05, PARAGRAPH: 0.06, PASSAGE: 0.009, PROBLEM: 0.005}
PENALTY = 2.0


def adult_pages() -> Iterator[tuple[str, list[str]]]:
    """Each as its group and its paragraphs."""
    yield from (("news", each) for each in sources.easy_news())
    yield from (("gum", each) for genre in GUM_GENRES for each in sources.adult_genre(genre))
    root, readers = nltk_text.corpora_folder(), {s.glob: s.paragraphs for s in nltk_text.ENGLISH}
    for line in (root / "masc_tagged/categories.txt").read_text().splitlines():
        file, genre = line.split()
        if genre in MASC_GENRES and (path := root / "masc_tagged" / file).exists():
            yield "masc", list(filter(None, readers["masc_tagged/*/*.txt"](nltk_text.read(path))))
    for glob, count in REVIEWS.items():
        lines = (x for p in sorted(root.glob(glob)) for x in readers[glob](nltk_text.read(p)))
        for text in random.Random(0).sample(list(sources.passages(list(lines))), count):
            yield "reviews", [text.replace("\n\n", " ")]


def weight_of(text: Graded, is_easy: bool) -> float:
    """What the other stages drop counts for little, or this would be one more test of grade."""
    part = 0.1 if text.group.endswith("sentence") else 0.5 if text.group.endswith("run") else 1
    if text.group.startswith("written adult"):
        return 45 * part
    if text.group.startswith(("written", "readers", "stories")):
        return 5 * part
    if text.grade == ADULT:
        return part * (8 if is_easy else 1)
    if text.grade <= 6:
        return part * (0.5 if text.group.startswith(("maths", "oak")) else 2)
    return 0.1 if part == 1 else 0


def _is_spare(text: Graded) -> bool:
    """There are so many of these that a sample does as well, and is quicker."""
    return text.group.endswith(("sentence", "college")) and not text.group.startswith("written")


def main() -> None:
    wholes = [replace(t, grade=ADULT) if t.group == "written adult" else t for t in all_texts()]
    wholes = [t for t in wholes if t.group != "middle school"]  # much of it is notes for teachers
    for group, paragraphs in adult_pages():
        for text in list(sources.passages(paragraphs))[:MOST_A_FILE]:
            wholes.append(Graded(group, ADULT, text, paragraphs[0]))
    texts = [t for whole in wholes for t in (whole, *parts(whole)) if weight_of(t, True)]
    texts = [t for n, t in enumerate(texts) if n % 4 == 0 or not _is_spare(t)]
    others = Cascade(Rules(skip=("audience", "transformer")))
    is_easy = others.judge(TextBatch.of_texts([t.text for t in texts])).kept
    weights = map(weight_of, texts, is_easy)
    examples = [Example(t.text, t.grade == ADULT, t.fold, next(weights)) for t in texts]
    training = Training(examples, english())
    models, scores = training.linear(PENALTY)
    forms, is_childs = training.features.forms, is_easy & [t.grade <= 5 for t in texts]
    thresholds = np.zeros(FORMS, np.float32)
    for form, loss in LOSSES.items():
        own = scores[is_childs[training.owners] & (forms == form)]
        thresholds[form] = np.quantile(own, 1 - loss)
    print("thresholds", thresholds)
    kept = training.highest(scores - thresholds[forms]) <= 0
    show(ADULT - 1, texts, {"audience": kept, "the others": is_easy, "both": kept & is_easy})
    level = Level(None, (), LaterWords([], 1), training.settled(models, thresholds))
    (OUT / "audience.npz").write_bytes(to_bytes(Boundary("audience", (level,))))


if __name__ == "__main__":
    main()
