"""Fit the model that tells which sentences open or close a problem. Run `python -m fitting.spans`.

No benchmark's items are used. A word's weights are in part its own, and in part those of its
vector and its parts of speech, so that a verb which was never met still reads as an order.
"""

import random
import re
from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from fitting import sources
from fitting.corpus_of_pairs import problems
from fitting.dictionary import terms_of
from fitting.lexicon import PARTS_OF_SPEECH, wordnet_lines
from unseen.corpus.batch import TextBatch
from unseen.items.cores import cores_of, is_program
from unseen.items.item import Item
from unseen.kernels import tokens as t
from unseen.kernels.scan import spans
from unseen.scanning.index.vocabulary import english

MOST_A_SOURCE, PENALTY = 2500, 1.5
_PASSAGES = ("pairs/xquad", "pairs/condaqa")
_NO_PROBLEMS = (
    *_PASSAGES,
    "pairs/winogrande",
    "pairs/break_steps",
    "pairs/pararel",
    "pairs/paraqa",
)
_STEM = re.compile(
    r"(?<=\. )[A-Z][a-z ,-]{15,110} (?:is|are|was|that|of|to|by|as|in|the|an?|when|because)(?= )"
)
_VERBS = (
    "Differentiate Integrate Factorise Expand Rationalise Sketch Prove Verify Derive Estimate "
    "Approximate Minimise Maximise Rearrange Balance Classify Define Explain Describe Implement "
    "Reverse Merge Rotate Translate Summarise Rewrite Compare Construct Evaluate Simplify"
).split()
_KEYWORDS = ["def", "function"]
_FUNCTION = re.compile(r"^\s*(?:def|function|func|fn|pub fn|static|public|int|void) ", re.M)


def problem_texts() -> dict[str, list[str]]:
    found = defaultdict(list)
    for each in problems(False) + problems(True):
        if each.source not in _NO_PROBLEMS:
            found[each.source] += [each.text, *each.same, *each.other]
    for name in sources.SETS:
        if name.startswith("pools/") or name.endswith(("trivia", "math_train")):
            cut = "\n" if "trivia" in name else "\n\n" if "math" in name else "\0"
            found[name] = [row["text"].partition(cut)[0] for row in sources.rows(name)]
    found["stems"], found["orders"] = _stems(), _orders(found["pools/openstax_algebra"])
    for name, texts in found.items():
        most = MOST_A_SOURCE * (4 if name.startswith("written") else 1)
        some = random.Random(0).sample(texts, min(most, len(texts)))
        found[name] = [
            cores_of([Item("", text.partition("\nA. ")[0])])[0].question for text in some
        ]
    return found


def _stems() -> list[str]:
    """Statements that break off for the reader to end, as exams have them."""
    rng, found = random.Random(0), []
    for row in sources.rows("corpus/textbooks")[1::2]:
        for stem in _STEM.findall(row["text"]):
            found.append(stem + rng.choice(["", ":", ":", " _____."]))
    return found


def _orders(problems: list[str]) -> list[str]:
    """Short exercises with each of the verbs that exams use. The sources have only a few."""
    rng = random.Random(0)
    rests = (
        found[1] for text in problems if (found := re.match(r"[A-Z][a-z]+:? ([^?\n]{5,70})$", text))
    )
    return [f"{rng.choice(_VERBS)} {rest.rstrip('.')}." for rest in rests]


def plain_texts() -> dict[str, list[str]]:
    """What poses nothing, but for its questions, which go unlabelled."""
    rows = sources.rows
    passages = (text for each in problems(False) if each.source in _PASSAGES for text in each.same)
    return {
        "prose": sources.prose()[:900] + [row["text"] for row in rows("wide/corpus/wikipedia")],
        "textbooks": [row["text"] for row in rows("corpus/textbooks")][::2],
        "foreign": sources.foreign_prose()[:250]
        + [text.rpartition("\n")[0] for text in passages][::3],
        "solutions": [row["text"].partition("\n\n")[2] for row in rows("wide/corpus/math_train")]
        + [row["answer"] for row in rows("lookalikes/gsm8k_train")],
        "code": sources.source_code()[:400],
    }


def sentences(texts: list[str]) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Their features, the text that each is from, and the flags of its last token."""
    batch = TextBatch.of_texts(texts)
    tokens = english().gloss(batch, english().tokenise(batch))
    room, rows, values, ends = np.empty(spans.MOST_FEATURES, np.int32), [], [], [0]
    while (start := ends[-1]) < len(tokens.terms):
        ends.append(spans.sentence_end(tokens.flags, start))
        rows.append(room[: spans.features(tokens, start, ends[-1], room)].copy())
        values.append(np.ones(len(rows[-1]), np.float32))
        values[-1][: ends[-1] - start] = (ends[-1] - start) ** -0.5
    bounds, last = np.cumsum([0, *map(len, rows)]), np.array(ends[1:]) - 1
    matrix = sparse.csr_array(
        (np.concatenate(values), np.concatenate(rows), bounds), (len(rows), spans.FEATURES)
    )
    return matrix, np.searchsorted(tokens.piece_bounds, last, "right") - 1, tokens.flags[last]


def labelled() -> tuple[sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]:
    """Features; for CLOSES and OPENS a label and a weight; and each sentence's source."""
    parts, rng = [], random.Random(0)
    for name, texts in problem_texts().items():
        # Only some are a field of their own, and some follow a sentence of the same paragraph.
        is_alone = np.array([rng.random() < 0.3 for _ in texts])
        is_led = ~is_alone & [rng.random() < 0.6 for _ in texts]
        after = [rng.choice([" So on.", "\n\nSo on.", "\nA. So on."]) for _ in texts]
        placed = zip(texts, after, is_alone.tolist(), is_led.tolist(), strict=True)
        matrix, owners, flags = sentences(
            ["So on. " * b + x + y * (not a) for x, y, a, b in placed]
        )
        numbers = np.arange(len(owners))
        added = np.array([1 + ("A." in each) for each in after]) * ~is_alone
        closes = np.searchsorted(owners, owners, "right") - 1 - numbers == added[owners]
        is_first = numbers - np.searchsorted(owners, owners) == is_led[owners]
        is_code = np.array([is_program(x) or bool(_FUNCTION.search(x)) for x in texts])[owners]
        # A problem that does not end in a question is best found from its start.
        asks = np.bincount(owners, flags & t.QUESTION > 0)[owners] > 0
        opens = is_first & ~closes & ~asks
        labels = np.column_stack([closes & ~is_code, opens])
        weights = np.column_stack([labels[:, 0], opens * 3 + 0.3 * (closes & asks)])
        parts.append((matrix, labels, weights, [name] * len(owners)))
    for name, texts in plain_texts().items():
        matrix, _, flags = sentences(texts)
        weights = np.column_stack([flags & t.QUESTION == 0, np.ones(len(flags))])
        labels = np.zeros(weights.shape, bool)
        if name == "code":  # a function may solve a task
            firsts = matrix[:, spans.FIRST * spans.WORDS + terms_of(_KEYWORDS)]
            labels[:, spans.OPENS] = firsts.sum(axis=1) > 0
        parts.append((matrix, labels, weights, [name] * len(flags)))
    matrices, *others = zip(*parts, strict=True)
    return sparse.vstack(matrices, format="csr"), *map(np.concatenate, others)


def traits_of_words() -> np.ndarray:
    vocabulary, terms = english(), np.arange(spans.WORDS)
    rows, parts = vocabulary.vector_rows[terms], np.zeros((t.TERMS, 4))
    for n, part in enumerate(PARTS_OF_SPEECH):
        senses = [line.split() for line in wordnet_lines(f"index.{part}") if line[0].isalpha()]
        senses = [fields for fields in senses if fields[0].isalpha()]
        parts[terms_of([fields[0] for fields in senses]), n] = [int(each[2]) for each in senses]
    shares, is_base = (
        parts / (parts.sum(axis=1, keepdims=True) + 0.1),
        vocabulary.lemmas[terms] == terms,
    )
    columns = [vocabulary.vectors[rows] / 40, shares[terms], shares[vocabulary.lemmas[terms]]]
    traits = (
        np.column_stack([*columns, is_base, vocabulary.zipf[terms] / 3 - 1.5])
        * (rows >= 0)[:, None]
    )
    traits[-1] = 0
    return traits


def fit(matrix: sparse.csr_array, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    traits, worded = traits_of_words(), spans.SHAPE * spans.WORDS
    penalties = np.r_[np.full(worded, PENALTY), np.full(spans.FEATURES - worded, 0.1)][:, None]

    def table(values: np.ndarray) -> np.ndarray:
        own, shared = np.split(values.reshape(-1, 2), [spans.FEATURES])
        by_word = (traits @ shared.reshape(spans.SHAPE, -1, 2)).reshape(-1, 2)
        return own + np.pad(by_word, ((0, spans.FEATURES - worded), (0, 0)))

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds, own = matrix @ table(values), values.reshape(-1, 2)[: spans.FEATURES]
        slopes = matrix.T @ ((expit(odds) - labels) * weights)
        shared = traits.T @ slopes[:worded].reshape(spans.SHAPE, -1, 2)
        total = (weights * (np.logaddexp(0, odds) - labels * odds)).sum() + (
            penalties * own**2
        ).sum() / 2
        return total, np.r_[(slopes + penalties * own).ravel(), shared.ravel()]

    start = np.zeros(2 * (spans.FEATURES + spans.SHAPE * traits.shape[1]))
    return table(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x)


def main() -> None:
    matrix, labels, weights, names = labelled()
    is_held = np.arange(len(names)) // 500 % 10 == 0
    table = fit(matrix[~is_held], labels[~is_held], weights[~is_held])
    odds = matrix @ table
    print("Of held-out sentences, the shares from log-odds of -3, -2, -1 and 0 up:")
    for name in dict.fromkeys(names[is_held].tolist()):
        own = is_held & (names == name)
        own &= labels.any(axis=1) | ~labels[names == name].any()
        shares = [
            [(odds[own, :n].max(axis=1) > least).mean() for least in range(-3, 1)] for n in (1, 2)
        ]
        print(f"  {name:30} closes {np.round(shares[0], 3)}, either {np.round(shares[1], 3)}")
    stored = np.clip(np.rint(table / spans.WEIGHT_STEP), -127, 127).astype(np.int8)
    np.savez_compressed(sources.PACKAGE_DATA / "spans.npz", weights=stored)


if __name__ == "__main__":
    main()
