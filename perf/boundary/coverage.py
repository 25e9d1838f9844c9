"""How often the filter's report puts a lesson under its own subject.

Run `python -m perf.boundary.coverage`. The cues of the topics were not taken from these lessons.
"""

from perf.boundary import sources
from unseen.boundary.stages.word_counts import cues
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Text

SUBJECTS = {
    "the-sciences": "science",
    "mathematics": "maths",
    "history": "history",
    "geography": "geography and civics",
}


def main() -> None:
    topics = cues("topics.toml")
    print("| Lessons up to grade 5 | Texts | That subject | Another | No topic |")
    print("|---|--:|--:|--:|--:|")
    for folder, subject in SUBJECTS.items():
        lessons = [". ".join(each.points) for each in sources.lessons(folder) if each.grade <= 5]
        text, count = Text.of(lessons, english()), len(lessons)
        found = [topics.lists[t]["subject"] for t, _ in topics.best(text, text.documents).values()]
        right = found.count(subject)
        shares = (f"{n / count:.0%}" for n in (right, len(found) - right, count - len(found)))
        print(f"| {folder.removeprefix('the-').capitalize()} | {count} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
