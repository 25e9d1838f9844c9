"""Fit the model that tells an instruction on how to answer from a sentence of the problem.

Run `python -m fitting.instructions`. Instructions are the model-written ones, and the sentences
that follow the question in many of MATH's training problems.
"""

import re
from collections import Counter

import orjson
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from fitting.sources import PACKAGE_DATA, WRITTEN, rows
from perf import data
from unseen.items import dressing

OUT = PACKAGE_DATA / "instructions.json"
_ON_ANSWERS = re.compile(r"your answer|nearest|simplest|separated by commas|decimal places", re.I)


def labelled() -> tuple[set[str], set[str]]:
    closing, others = Counter(), set()
    for row in rows("wide/corpus/math_train"):
        parts = [part.strip() for part in dressing.sentences(row["text"].partition("\n\n")[0])]
        asked = next((n for n, part in enumerate(parts) if "?" in part or "Find" in part), None)
        closing.update(parts[asked + 1 :] if asked is not None else [])
        others.update(parts[: (asked or 0) + 1])
    instructions = {
        part
        for part, count in closing.items()
        if _ON_ANSWERS.search(part) and (count > 1 or not re.search(r"\d", part))
    }
    texts = [row["text"].partition("\n")[0] for row in rows("wide/corpus/trivia")]
    texts += [row["text"] for row in data.lookalikes("fit")]
    contests = (row["text"] for row in rows("pools/codenet_statements") if row["text"].isascii())
    texts += [text[: min([*dressing.section_starts(text), 600])] for text in contests]
    others |= {part.strip() for text in texts for part in dressing.sentences(text)}
    instructions |= set((WRITTEN / "instructions.txt").read_text().splitlines())
    return instructions, others - instructions


def main() -> None:
    instructions, others = map(sorted, labelled())
    uses = Counter(word for each in instructions for word in set(dressing.words_of(each)))
    written = set(dressing.words_of((WRITTEN / "instructions.txt").read_text()))
    known = {word for word, count in uses.items() if count > 2} | written
    bags = [
        Counter(word if word in known else "?" for word in set(dressing.words_of(each)))
        for each in instructions + others
    ]
    labels = [1] * len(instructions) + [0] * len(others)
    vectors = DictVectorizer()
    model = LogisticRegression(C=3, class_weight={1: 5, 0: 1}, max_iter=500)
    model.fit(vectors.fit_transform(bags), labels)
    weights = dict(zip(vectors.feature_names_, model.coef_[0].round(2).tolist(), strict=True))
    weights[""] = round(float(model.intercept_[0]), 2)
    OUT.write_bytes(orjson.dumps(weights, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE))
    print(f"{len(instructions)} instructions, {len(others)} other sentences, {len(weights)} words")


if __name__ == "__main__":
    main()
