"""Fit the built-in boundaries for grades 2, 5 and 8, on the fit side of the data.

Run `python -m fitting.boundary.grades`. It prints the share of each group that is kept, by
cross-validation. AI2's science questions, and the chapters of Siyavula's that are measured on, are
left out. `--open-only` also leaves out the non-commercial texts, to measure what that would cost.
"""

import argparse
import random
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from fitting.boundary.examples import all_texts, open_texts, parts, taught_words
from fitting.boundary.terms import terms_beyond
from perf.boundary.texts import Graded
from unseen.boundary.model import GRADES, MULTIPLE_CHOICE, Boundary, Head, Level, Linear, to_bytes
from unseen.boundary.rules import Rules
from unseen.boundary.stages import notation, word_counts
from unseen.boundary.stages.cascade import Cascade
from unseen.boundary.stages.classifier import Features, highest_by_document, paragraph_scores
from unseen.boundary.text.lexicon import english
from unseen.boundary.training.stage_fits import Example, Training
from unseen.corpus.batch import TextBatch
from unseen.inference.cache import DiskCache, key_of
from unseen.inference.encoders import encoder
from unseen.kernels.boundary.grams import LINE, PARAGRAPH, PASSAGE, PROBLEM

OUT = Path(__file__).parents[2] / "src/unseen/data/boundary"
NOTICE = (
    "Fitted on CLEAR and Texas Education Agency readers (CC BY-NC-SA 4.0), ASDiv (CC BY-NC 4.0), "
    "Oak National Academy's lessons (OGL 3.0), stories from Pratham Books and African Storybook, "
    "Siyavula and OpenStax textbooks (CC BY), MathCAMPS (MIT), a public-domain reader and "
    "model-written examples. Word ages are estimated by a model fitted on the ratings of Kuperman "
    "et al. (2012). It holds none of their texts or ratings."
)
# For each grade and form of window: groups, from which grade, and the share of them that may pass.
# The limits are under those promised, since a tail is estimated from few texts.
LEAKS = {
    2: {
        LINE: [("college sentence", 13, 0.002), ("written idea", 8, 0.05)],
        PARAGRAPH: [("college", 13, 0.0005), ("clear Lit run", 8, 0.01)],
        PASSAGE: [("clear Lit", 6, 0.01), ("clear Info", 6, 0.01)],
        PROBLEM: [("maths", 3, 0.15), ("maths", 5, 0.05), ("maths answered", 5, 0.05)],
        MULTIPLE_CHOICE: [("written question", 4, 0.1)],
    },
    5: {
        LINE: [("college sentence", 13, 0.0038)],
        PARAGRAPH: [("college", 13, 0.0013), ("clear Lit run", 8, 0.05)],
        PASSAGE: [
            ("clear", 8, 0.0045),
            ("college", 13, 0.004),
            ("middle school", 7, 0.03),
            ("classics", 11, 0.005),
        ],
        PROBLEM: [("maths", 6, 0.065), ("asdiv", 6, 0.17)],
        MULTIPLE_CHOICE: [("oak question", 6, 0.048)],
    },
    8: {
        LINE: [("college sentence", 13, 0.05)],
        PARAGRAPH: [("college", 13, 0.04)],
        PASSAGE: [("college", 13, 0.04), ("clear", 11, 0.25)],
        PROBLEM: [("college sentence", 13, 0.1)],
        MULTIPLE_CHOICE: [("oak question", 9, 0.25)],
    },
}
# By grade: the share of college paragraphs that may pass when each is set between two stories.
HIDDEN_LEAKS, HIDDEN_PAGES = {5: 0.025}, 1500
# By group: the weight of a text within the boundary, and of one beyond it. Small groups weigh more.
WEIGHTS = {
    **dict.fromkeys(("maths", "asdiv"), (2, 2)),
    **dict.fromkeys(("maths answered", "drills", "oak science"), (1, 1)),
    **dict.fromkeys(("oak", "oak question", "history"), (0.5, 0.5)),
    "readers sentence": (1, 1),
    "stories": (3, 3),
    "high school": (3, 3),
    # No lessons of theirs are within grade 5, so with more the model learns to drop all lessons.
    "middle school": (0.2, 0.2),
    **dict.fromkeys(("books", "classics"), (3, 3)),
    "clear Lit": (3, 5),
    "clear Info": (4, 2.5),
    "readers": (10, 10),
    "readers run": (2, 2),
    "oak science sentence": (0.5, 0.2),
    "written lesson": (6, 6),
    "written lesson sentence": (2, 0.5),
    "written question": (8, 8),
}
PENALTY = 3.0
# By form, and last for multiple choice. Wider asks the transformer more often, which is slower.
# For passages, 0.9 keeps a tenth more school readers, and makes the filter five times slower.
DOUBTS = np.array([0.7, 0.5, 0.1, 0.1, 1.0], np.float32)
# The vocabulary stage looks for its limit from this age up.
YOUNGEST = {2: 8, 5: 12, 8: 12}
# No threshold is looser than this, however few texts beyond the boundary come near it.
LOOSEST = 2.0
# How far from the threshold a window may be and still train a head. ModernBERT is slow on a CPU.
REACH = {"minilm": 2.5, "modernbert": 0}
NEAR_WINDOWS, MODERNBERT_OTHERS = 2000, 150


def weight_of(text: Graded, grade: int) -> float | None:
    """None if it is not used, as when its side of the boundary is in doubt."""
    group, is_beyond = text.group, text.grade > grade
    is_part = group.endswith(("sentence", "run"))
    if group == "middle school" and grade != 5:  # it is there for the line at grade 5
        return None
    if group.startswith(("written adult", "oak sentence", "oak run", "oak science run")):
        return None
    if group.startswith(("clear", "stories", "history")) and grade < text.grade <= grade + 2:
        return None
    if group.startswith("college"):  # there are many, so a sample trains and all are scored
        share = 4 if is_part else 2
        if zlib.crc32(text.text.encode()) % share:
            return 0 if grade == 5 else None  # only its limits are too small to set on a sample
        return 0.6 if is_part else 0.5
    if group.endswith("sentence") and is_beyond and len(text.text.split()) < 20:
        return None  # a hard text has easy sentences
    if group in WEIGHTS:
        return WEIGHTS[group][is_beyond]
    if group.startswith("written"):
        return 1.0 if group.endswith("sentence") else 3.0
    return 0.15 if group.endswith("sentence") else 0.5


def thresholds_for(grade: int, texts: list[Graded], training: Training, scores: np.ndarray):
    """By form, the loosest at which no group leaks more than it may."""
    groups, grades = np.array([t.group for t in texts]), np.array([t.grade for t in texts])
    is_clear = np.isin(groups, ("clear Lit", "clear Info"))
    thresholds = np.full(len(DOUBTS), LOOSEST, np.float32)
    forms = training.features.pick(np.arange(len(DOUBTS)))
    for form, limits in LEAKS[grade].items():
        has_form = training.highest(forms == form) > 0
        highest = training.highest(np.where(forms == form, scores, -np.inf))
        for group, least, share in limits:
            is_of_group = is_clear if group == "clear" else groups == group
            own = np.sort(highest[is_of_group & (grades >= least) & has_form])
            if len(own):  # some groups are fitted on only with --open-only, and some only without
                thresholds[form] = min(thresholds[form], own[int(share * len(own))] - 1e-3)
    return np.maximum(thresholds, -99)


def paragraph_threshold(share: float, texts: list[Graded], models: list[Linear], level: Level):
    """The loosest at which that share of pages pass, each scored by its college chapter's fold."""
    draw, linear = random.Random(0), level.linear
    stories = [t.text for t in texts if t.group == "stories" and len(t.text.split()) > 300]
    college, needed = draw.sample([t for t in texts if t.group == "college"], HIDDEN_PAGES), []
    for fold, model in enumerate(models):
        own = (t.text for t in college if t.fold == fold)
        pages = [f"{draw.choice(stories)}\n\n{each}\n\n{draw.choice(stories)}" for each in own]
        folded = replace(level, linear=replace(linear, grams=model.grams, measures=model.measures))
        verdicts = Cascade(Rules(), Boundary("", (folded,))).judge(TextBatch.of_texts(pages))
        text, kept = verdicts.text, verdicts.kept
        by_window = Features.of(text, text.windows).scores(model)
        spans, scores = paragraph_scores(text, kept, model, text.windows, by_window)
        needed += [*np.where(kept, highest_by_document(scores, spans.documents, len(kept)), np.inf)]
    return float(sorted(needed)[int(share * len(needed))]) - 1e-3


def embedded(name: str, texts: list[str]) -> np.ndarray:
    cache = DiskCache("boundary-embeddings")
    missing = sorted({text for text in texts if cache.get(key_of(name, text)) is None}, key=len)
    print(f"{name}: {len(texts):,} windows, {len(missing):,} not cached", flush=True)
    for start in range(0, len(missing), 64):
        some = missing[start : start + 64]
        vectors = zip(some, encoder(name)(some), strict=True)
        cache.put((key_of(name, text), vector.tobytes()) for text, vector in vectors)
    return np.array([np.frombuffer(cache.get(key_of(name, text)), np.float32) for text in texts])


def fit_level(grade: int, graded: list[tuple[Graded, bool]], transformers: list[str]) -> Level:
    weighed = [(t, is_whole, weight_of(t, grade)) for t, is_whole in graded]
    texts = [t for t, _, weight in weighed if weight is not None]
    examples = [
        Example(t.text, t.grade > grade, t.fold, w, i) for t, i, w in weighed if w is not None
    ]
    training = Training(examples, english())
    text, pick, everything = training.text, training.features.pick, np.ones(len(texts), bool)
    taught, notations = taught_words(grade), notation.beyond_grade(grade)
    vocabulary = training.vocabulary(YOUNGEST[grade], taught)
    frequency, is_dropped = training.frequency(terms_beyond(grade))
    frequency = replace(frequency, words=[word for word in frequency.words if word not in taught])
    is_dropped[list(word_counts.unreadable(text, everything))] = True
    if vocabulary:
        is_dropped[
            list(word_counts.Vocabulary(vocabulary, english()).reasons(text, everything))
        ] = 1
    is_dropped[list(notation.find_notation(text, ~is_dropped, notations))] = True
    is_dropped[list(word_counts.Phrases(frequency.terms, english()).find(text, everything))] = True
    print(f"\ngrade {grade}: age {vocabulary and vocabulary.age}, {len(taught)} taught words")
    print(f"{len(frequency.words)} later words, of which a window may have {frequency.share:.1%}")

    models, raw = training.linear(PENALTY, favour_telling=True)
    scores = np.where(is_dropped[training.owners], np.inf, raw)
    linear = training.settled(models, thresholds_for(grade, texts, training, scores), DOUBTS)
    if grade in HIDDEN_LEAKS:
        level = Level(vocabulary, notations, frequency, linear)
        limit = paragraph_threshold(HIDDEN_LEAKS[grade], texts, models, level)
        linear = replace(linear, paragraph_threshold=limit)
    margins, heads = scores - pick(linear.thresholds), {}
    kept = {"cheap": ~is_dropped, "linear": training.highest(margins) <= 0}
    is_close = training.highest(margins - pick(DOUBTS)) <= 0
    is_unsure = (margins > -pick(DOUBTS)) & is_close[training.owners]
    kept["unsure"] = training.highest(is_unsure) > 0
    # Sentences that are neither limited nor whole texts are many, and only a few need embedding.
    is_spare = np.array([t.group.endswith(("sentence", "run")) for t in texts])
    is_spare &= np.array([not t.group.startswith(("college", "written")) for t in texts])
    is_unsure &= ~is_spare[training.owners] | (np.arange(len(raw)) % 6 == 0)
    limited = tuple(group for limits in LEAKS[grade].values() for group, _, _ in limits)
    is_limited = np.array([t.group.startswith(limited) for t in texts]) & training.is_beyond
    is_limited &= ~is_spare | np.array([t.group in limited for t in texts])
    for name in transformers:
        is_near = np.abs(raw - pick(linear.thresholds)) < REACH[name]
        is_near &= np.array([e.weight > 0 for e in examples])[training.owners]
        is_near &= np.arange(len(is_near)) % (1 + is_near.sum() // NEAR_WINDOWS) == 0
        is_asked = is_unsure.copy()
        if name == "modernbert":  # all that could leak, which set the thresholds, and some others
            others = np.flatnonzero(is_unsure & ~is_limited[training.owners])
            is_asked[np.delete(others, np.s_[:: 1 + len(others) // MODERNBERT_OTHERS])] = False
        windows = np.flatnonzero(is_asked | is_near)
        embeddings = embedded(name, text.excerpts(text.windows[windows]))
        weights, corrected = training.head(raw, windows, embeddings)
        final = np.where(margins > 0, np.inf, -np.inf)
        final[is_asked] = corrected[is_asked[windows]]
        heads[name] = Head(weights, thresholds_for(grade, texts, training, final))
        kept[name] = training.highest(final - pick(heads[name].thresholds)) <= 0
        print(name, heads[name].thresholds)
    print("linear", linear.thresholds, linear.part_threshold, linear.paragraph_threshold)
    show(grade, texts, kept)
    return Level(vocabulary, notations, frequency, linear, heads)


def show(grade: int, texts: list[Graded], kept: dict[str, np.ndarray]) -> None:
    names = np.array([f"{'beyond' if t.grade > grade else 'within'} {t.group}" for t in texts])
    print(f"{'':42}" + "".join(f"{stage:>11}" for stage in kept))
    for name, count in sorted(Counter(names.tolist()).items()):
        shares = "".join(f"{own[names == name].mean():11.2%}" for own in kept.values())
        print(f"{name:35}{count:7,}{shares}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grades", nargs="+", type=int, default=GRADES)
    parser.add_argument("--transformers", nargs="*", default=list(REACH))
    parser.add_argument("--open-only", action="store_true", help="for grade 5")
    options = parser.parse_args()
    wholes = open_texts() if options.open_only else all_texts()
    graded = [(t, True) for t in wholes] + [(part, False) for t in wholes for part in parts(t)]
    for grade in options.grades:
        level = fit_level(grade, graded, options.transformers)
        boundary = Boundary(f"grade {grade}", (level,), grade, notice=NOTICE)
        (OUT / f"grade-{grade}.npz").write_bytes(to_bytes(boundary))


if __name__ == "__main__":
    main()
