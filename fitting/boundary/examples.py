"""The graded texts that the boundaries learn from, in groups.

`perf/data.py` reads the shared sets, and `perf/boundary/sources.py` says where the rest are.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from perf import data
from perf.boundary import sources
from perf.boundary.texts import Graded, band, paragraphs, rows, written
from unseen.boundary.text.lexicon import english
from unseen.boundary.training.stage_fits import sentences

COLLEGE = 13
SUBJECTS = ("the-sciences", "geography", "history", "mathematics", "design-and-technology")
# The grade by which a Lexile band is read, from the Common Core's ranges.
GRADE_OF_BAND = {100: 1, 300: 1, 500: 2, 700: 4, 900: 6, 1100: 8}


def story(group: str, text: str, source: str) -> Graded:
    """Stories are not graded. Those in short sentences are for beginners."""
    length = len(text.split()) / max(len(re.findall(r"[.!?]+", text)), 1)
    return Graded(group, 2 if length <= 8 else 4, text, source)


def whole_texts(side: data.Side) -> Iterator[Graded]:
    for row in rows("corpus/textbooks", side):
        yield from (Graded("college", COLLEGE, text, row["id"]) for text in paragraphs(row["text"]))
    for row in rows("graded/clear", side):
        grade = GRADE_OF_BAND.get(band(row), 11)
        yield Graded(f"clear {row['genre']}", grade, row["text"], row["id"])
    yield from (story("stories", row["text"], row["id"]) for row in rows("graded/stories", side))
    for row in rows("graded/mathcamps", side):
        yield Graded("maths", row["grade"], row["question"], row["id"])
        yield Graded(
            "maths answered", row["grade"], f"{row['question']}\n{row['answer']}", row["id"]
        )
    for row in rows("graded/asdiv", side):
        yield Graded("asdiv", row["grade"], row["question"], row["id"])
    for row in rows("wide/graded/texas_g3_4", side):
        yield Graded("readers", row["grade"], row["text"], row["id"])
    for row in rows("wide/graded/siyavula_g10_12", side):
        yield Graded("high school", row["grade"], row["text"], row["id"])


def middle_school() -> Iterator[Graded]:
    for grade, chapter, own in sources.siyavula_science():
        yield from (Graded("middle school", grade, text, chapter) for text in sources.passages(own))


def school_lessons() -> Iterator[Graded]:
    """One author for every grade, so the ideas differ between grades and the style does not."""
    for subject in SUBJECTS:
        group = "oak science" if subject == "the-sciences" else "oak"
        for lesson in sources.lessons(subject):
            text = " ".join(point.rstrip(".") + "." for point in lesson.points)
            yield Graded(group, lesson.grade, text, lesson.unit)
            if subject == "the-sciences" and (question := _question(lesson)):
                yield Graded("oak question", lesson.grade, question, lesson.unit)


def _question(lesson: sources.Lesson) -> str | None:
    """A point with one keyword blanked, and the lesson's keywords as its options."""
    options = " ".join(f"({a}) {b}" for a, b in zip("ABCD", sorted(lesson.keywords), strict=False))
    for word in sorted(lesson.keywords)[:4] if len(lesson.keywords) > 2 else ():
        for point in (each for each in lesson.points if f" {word} " in each):
            return f"{point.replace(f' {word} ', ' ____ ', 1)} {options}"
    return None


def taught_words(grade: int) -> tuple[str, ...]:
    """The base forms in the keywords of the lessons up to a grade."""
    lexicon = english()
    lessons = (each for s in SUBJECTS for each in sources.lessons(s) if each.grade <= grade)
    words = {word for each in lessons for keyword in each.keywords for word in keyword.split()}
    bases = {lexicon.bases[lexicon.numbers[word]] for word in words & lexicon.numbers.keys()}
    return tuple(sorted(lexicon.words[base] for base in bases))


def all_texts() -> list[Graded]:
    """All that the boundaries learn from. The kind `adult` is for the audience stage alone."""
    own = written(Path(__file__).with_name("written.jsonl"))
    history = [Graded("history", 3, text, text) for text in sources.gutenberg("history")]
    african = [story("stories, african", text, text) for text in sources.african_stories()]
    return [
        *whole_texts("fit"),
        *drills(),
        *school_lessons(),
        *middle_school(),
        *history,
        *african,
        *own,
    ]


def open_texts() -> list[Graded]:
    """Without the non-commercial sets, and with public-domain books in their place."""
    texts = [t for t in all_texts() if not t.group.startswith(("clear", "readers", "asdiv"))]
    for name in sources.READERS:
        texts += [Graded("books", 4, text, name) for text in list(sources.gutenberg(name))[:150]]
    for name, own in sources.classics():
        # Their talk is often easy, so only passages in long sentences stand for later grades.
        long = [p for p in sources.passages(own) if len(p.split()) >= 25 * len(sentences(p))]
        texts += [Graded("classics", 11, text, name) for text in long[:100]]
    return texts


def parts(whole: Graded) -> Iterator[Graded]:
    """Its sentences and a short run of them, so that length is no clue to the grade."""
    own = sentences(whole.text)
    if whole.group.startswith(("maths", "drills", "asdiv", "written question", "oak question")):
        return
    if whole.group == "middle school":  # many of its sentences, alone, are within grade 5
        return
    if len(own) < 2 and whole.group != "college":
        return
    for sentence in own:
        yield Graded(f"{whole.group} sentence", whole.grade, sentence, whole.source)
    draw = random.Random(whole.text)
    for _ in range(min(len(whole.text) // 450, 3) if whole.group != "college" else 0):
        run, length = [], draw.randrange(30, 90)
        for sentence in own[draw.randrange(max(len(own) - 3, 1)) :]:
            if len(" ".join(run).split()) < length:
                run.append(sentence)
        yield Graded(f"{whole.group} run", whole.grade, " ".join(run), whole.source)


def drills(count: int = 160) -> Iterator[Graded]:
    """Bare sums of whole numbers. In MathCAMPS only the later grades ask without a story."""
    draw = random.Random(0)
    frames = ["What is {}?", "{} = ?", "Calculate {}.", "Find {}.", "What is the result of {}?"]
    frames += ["{} = {}", "What is {}? The answer is {}.", "What is {}?\n{}"]
    for _ in range(count):
        sign = draw.choice(["+", "+", "-", "-", "plus", "minus", "x", "×", "*", "times", "÷"])
        is_sum = sign in ("+", "-", "plus", "minus")
        most = draw.choice([10, 10, 20, 49] if is_sum else [10, 12])
        a, b = draw.randint(1, most), draw.randint(1, most)
        whole = a + b if is_sum else a * b
        left, result = (whole, a) if sign in ("-", "minus", "÷") else (a, whole)
        text = draw.choice(frames).format(f"{left} {sign} {b}", result)
        yield Graded("drills", 2 if is_sum else 3, text, text)
