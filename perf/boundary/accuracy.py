"""What the built-in boundaries keep of texts that they were not fitted on.

Run `python -m perf.boundary.accuracy`. Every text goes through `filter`, as a user's would.
After the boundaries are fitted again, `--store-leaks` updates the leaks that the report plots,
and `--publish` the manual's figure.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
import orjson

import unseen.boundary
from perf import data
from perf.boundary import sources
from perf.boundary.texts import band, paragraphs, rows, written
from unseen.boundary.leak_bounds import leaks_of, share_of
from unseen.boundary.text.lexicon import DATA
from unseen.boundary.training.stage_fits import sentences

WRITTEN = Path(__file__).with_name("written.jsonl")
FIGURE = Path(__file__).parents[2] / "docs/boundary.svg"
LEFT_OUT_BOOKS = "astronomy", "chemistry", "psychology"
# Grade, set, and the share that must be kept: at most if negative, else at least.
TARGETS = {
    (5, "College paragraphs"): -0.002,
    (5, "College sentences"): -0.005,
    (5, "CLEAR, 1100 and up"): -0.005,
    (5, "MathCAMPS 6-8"): -0.08,
    (5, "CLEAR, 700 and under"): 0.8,
    (5, "Children's stories"): 0.9,
    (5, "MathCAMPS K-5"): 0.8,
    (5, "CLEAR Info, 700 and under"): 0.6,
    (5, "ASDiv 6"): -0.2,
    (5, "Science and history readers, 3-4"): 0.6,
    (5, "Textbook 5, model-written"): 0.5,
    (5, "Science questions, 3-5 (left out)"): 0.5,
    (5, "Science questions, 8 (left out)"): -0.12,
    (5, "Textbooks 7-8"): -0.04,
    (5, "A college paragraph in a long story"): -0.03,
    (5, "A college paragraph in a long story (left out)"): -0.03,
    (5, "College paragraphs (left out)"): -0.002,
    (5, "Science 10-12"): -0.01,
    (2, "MathCAMPS K-2"): 0.5,
    (2, "MathCAMPS 5-8"): -0.15,
    (8, "MathCAMPS 6-8"): 0.7,
    (8, "College paragraphs"): -0.05,
}
# By grade, the sets of real text or graded problems beyond it. Each weighs the same in its leak.
BEYOND = {8: ["Science 10-12", "College paragraphs"]}
BEYOND[5] = [*BEYOND[8], "Science questions, 8 (left out)", "Textbooks 7-8"]
BEYOND[5] += ["MathCAMPS 6-8", "CLEAR, 1100 and up"]
BEYOND[2] = [*BEYOND[5], "Science and history readers, 3-4", "Science questions, 3-5 (left out)"]


def graded_sets() -> dict[str, list[str]]:
    college = [p for row in rows("corpus/textbooks", "report") for p in paragraphs(row["text"])]
    clear, maths = rows("graded/clear", "report"), rows("graded/mathcamps", "report")
    stories = [row["text"] for row in rows("graded/stories", "report")]
    own, asdiv, draw = written(WRITTEN), rows("graded/asdiv", "report"), random.Random(0)

    def read(low: int, high: int, genre: str | None = None) -> list[str]:
        return [r["text"] for r in clear if low <= band(r) <= high and genre in (None, r["genre"])]

    def graded(problems: list[data.Row], low: int, high: int) -> list[str]:
        return [row["question"] for row in problems if low <= row["grade"] <= high]

    def school(name: str, low: int, high: int) -> list[str]:
        texts = rows(f"wide/graded/{name}", "report")
        return [row["text"] for row in texts if low <= row["grade"] <= high]

    textbooks = [t for t in own if t.group == "written textbook"]
    long_stories = [story for story in stories if len(story.split()) > 300]
    sections = (own for name in LEFT_OUT_BOOKS for own in sources.openstax(name))
    other_college = [each for own in sections for each in paragraphs("\n\n".join(own))]

    def hidden(hard: list[str]) -> list[str]:
        return [
            f"{draw.choice(long_stories)}\n\n{paragraph}\n\n{draw.choice(long_stories)}"
            for paragraph in draw.sample(hard, 300)
        ]

    return {
        "Science and history readers, 3-4": school("texas_g3_4", 3, 4),
        "Geography reader (left out)": list(sources.gutenberg("geography")),
        "Textbook 5, model-written": [t.text for t in textbooks if t.grade == 5],
        "Science questions, 3-5 (left out)": school("ai2_questions", 3, 5),
        "Science questions, 8 (left out)": school("ai2_questions", 8, 8),
        "Textbooks 7-8": list(sources.siyavula_7_to_8()),
        "Textbooks 7-8, model-written": [t.text for t in textbooks if t.grade > 5],
        "Science 10-12": school("siyavula_g10_12", 10, 12),
        "Easy words for adults, model-written": [t.text for t in own if t.group == "written adult"],
        "Reviews, emails and forum posts (left out)": list(map("\n\n".join, sources.web_posts())),
        "College paragraphs": college,
        "College sentences": [each for paragraph in college for each in sentences(paragraph)],
        "CLEAR, 1100 and up": read(1100, 9999),
        "CLEAR Lit, 1100 and up": read(1100, 9999, "Lit"),
        "CLEAR, 900": read(900, 900),
        "CLEAR, 700 and under": read(0, 700),
        "CLEAR Info, 700 and under": read(0, 700, "Info"),
        "Children's stories": stories,
        "MathCAMPS K-2": graded(maths, 0, 2),
        "MathCAMPS K-5": graded(maths, 0, 5),
        "MathCAMPS 5-8": graded(maths, 5, 8),
        "MathCAMPS 6-8": graded(maths, 6, 8),
        "ASDiv 1-2": graded(asdiv, 1, 2),
        "ASDiv 3-5": graded(asdiv, 3, 5),
        "ASDiv 6": graded(asdiv, 6, 6),
        "Advanced ideas in easy words": [t.text for t in own if t.group == "written idea"],
        "Easy exposition": [t.text for t in own if t.group == "written exposition"],
        "Hard fiction": [t.text for t in own if t.group == "written fiction"],
        "Easy one-liners": [t.text for t in own if t.group == "written short"],
        "A college paragraph in a long story": hidden(college),
        "College paragraphs (left out)": other_college,
        "A college paragraph in a long story (left out)": hidden(other_college),
        "Other languages": [text[:1500] for text in data.foreign("report", 2)],
        "Source code": [text[:3000] for text in data.source_code("report", 3)],
    }


def decisions_at(grade: int, corpus: Path, options: dict) -> list[dict]:
    out = corpus.with_name(f"grade-{grade}")
    result = unseen.boundary.filter(corpus, out, grade=grade, workers=1, **options)
    found = list(map(orjson.loads, (out / "decisions.jsonl").read_bytes().splitlines()))
    written_rows = len((out / "kept" / corpus.name).read_bytes().splitlines())
    print(f"Grade {grade}: {len(found):,} decisions, {written_rows:,} rows kept", end="; ")
    print(", ".join(f"{step.stage} dropped {step.dropped:,}" for step in result.funnel))
    return found


def cell(kept: list[bool], target: float | None) -> str:
    share = sum(kept) / len(kept)
    if target is None:
        return f"{share:.1%}"
    found = share_of(sum(kept), len(kept))
    is_met = share <= -target if target < 0 else share >= target
    wanted = f"{'≤' if target < 0 else '≥'} {100 * abs(target):g}%{'' if is_met else ', missed'}"
    return f"**{share:.2%}** ({100 * found.low:.2f}-{100 * found.high:.2f}; target {wanted})"


def plot(kept: dict[str, list[bool]]) -> None:
    """Grade 5 beside its targets."""
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    figure, panels = plt.subplots(2, figsize=(7.5, 5.4), layout="constrained")
    for axes, sign in zip(panels, (1, -1), strict=True):
        targets = {n: abs(t) for (grade, n), t in TARGETS.items() if grade == 5 and t * sign > 0}
        for row, (name, target) in enumerate(targets.items()):
            found, share = share_of(sum(kept[name]), len(kept[name])), np.mean(kept[name])
            colour = "#0072b2" if sign * (share - target) >= 0 else "#d55e00"
            axes.hlines(row, 100 * found.low, 100 * found.high, colour)
            axes.plot(100 * share, row, "o", color=colour, markersize=5, clip_on=False)
            axes.plot(100 * target, row, "k|", markersize=11)
            axes.annotate(
                f"{share:.1%}",
                (100 * max(found.high, target) + (1.5 if sign > 0 else 0.4), row),
                va="center",
            )
        axes.set_yticks(
            range(len(targets)), [f"{name}, n = {len(kept[name]):,}" for name in targets]
        )
        axes.set(xlim=(0, 110 if sign > 0 else 27), ylim=(len(targets) - 0.5, -0.5))
        axes.set_title(f"{'Within' if sign > 0 else 'Beyond'} grade 5: % kept", loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(FIGURE, metadata={"Date": None, "Creator": None})


def store_leaks(names: list[str], found: dict[int, list[dict]]) -> None:
    path = DATA / "boundary/leaks.json"
    leaks = orjson.loads(path.read_bytes())
    for grade, own in found.items():
        scored = list(zip(names, own, strict=True))
        by_set = [leaks_of([d["score"] for n, d in scored if n == name]) for name in BEYOND[grade]]
        leaks[str(grade)] = np.mean(by_set, axis=0).round(4).tolist()
    path.write_bytes(orjson.dumps(leaks, option=orjson.OPT_APPEND_NEWLINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grades", nargs="+", type=int, default=[2, 5, 8])
    parser.add_argument("--skip", nargs="*", default=[])
    parser.add_argument("--preset", default="default")
    parser.add_argument("--transformer", default="auto")
    parser.add_argument("--aoa")
    parser.add_argument("--store-leaks", action="store_true")
    parser.add_argument("--publish", action="store_true")
    options = vars(parser.parse_args())
    is_stored, is_published = options.pop("store_leaks"), options.pop("publish")
    grades, sets = sorted(options.pop("grades")), graded_sets()
    names = [name for name, texts in sets.items() for _ in texts]
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "graded.jsonl")
        lines = (orjson.dumps({"text": text}) for texts in sets.values() for text in texts)
        corpus.write_bytes(b"\n".join(lines) + b"\n")
        found = {grade: decisions_at(grade, corpus, options) for grade in grades}
    kept = {grade: [each["kept"] for each in own] for grade, own in found.items()}
    print(f"\n| Share kept | Texts | {' | '.join(f'Grade {grade}' for grade in grades)} |")
    print("|---|--:|" + "---|" * len(grades))
    for name, texts in sets.items():
        own = slice(names.index(name), names.index(name) + len(texts))
        cells = (cell(kept[grade][own], TARGETS.get((grade, name))) for grade in grades)
        print(f"| {name} | {len(texts):,} | {' | '.join(cells)} |")
    broken = sum(list(row) != sorted(row) for row in zip(*kept.values(), strict=True))
    print(f"\nOf {len(names):,} texts, {broken} are kept by a grade and dropped by a later one.")
    if is_stored:
        store_leaks(names, found)
    if is_published:
        plot({name: kept[5][(at := names.index(name)) : at + len(sets[name])] for name in sets})


if __name__ == "__main__":
    main()
