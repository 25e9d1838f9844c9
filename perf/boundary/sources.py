"""Openly licensed texts that are not in the shared data, each read from a clone of its repository.

A reader whose clone is missing prints the commands that make it.
"""

import html
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perf import nltk_text
from perf.cache import cache_folder

# On GitHub, with the commit that was read. NOTICE has the licences.
REPOSITORIES = {
    "oak": ("oaknational/oak-curriculum-ontology", "0de3af3"),
    "african stories": ("global-asp/asp-source", "99e0223"),
    "history": ("GITenberg/Stories-of-Great-Americans-for-Little-Americans_10070", "4a1c68c"),
    "easy news": ("nishkalavallabhi/OneStopEnglishCorpus", "37f8db3"),
    "adult genres": ("UniversalDependencies/UD_English-GUM", "afb41ee"),
    "siyavula": ("Siyavula/gr7-9-websites", "42729f3"),
    "second reader": ("GITenberg/McGuffey-s-Second-Eclectic-Reader_14668", "5fe1863"),
    "third reader": ("GITenberg/McGuffey-s-Third-Eclectic-Reader_14766", "2bfa92a"),
    "famous stories": ("GITenberg/Fifty-Famous-Stories-Retold_18442", "84ed7bd"),
    "pond people": ("GITenberg/Among-the-Pond-People_35002", "da0dc42"),
    "animals": ("GITenberg/The-Burgess-Animal-Book-for-Children_2441", "ddfd4f0"),
    "birds": ("GITenberg/The-Burgess-Bird-Book-for-Children_3074", "896c34b"),
    # These are only measured on.
    "web posts": ("UniversalDependencies/UD_English-EWT", "15d613d8"),
    "geography": ("GITenberg/Home-Geography-for-Primary-Grades_12228", "4da21bf"),
}
READERS = ("second reader", "third reader", "famous stories", "pond people", "animals", "birds")
# Its branch gh-pages has the whole books. Those on maths and technology are CC BY-NC.
SIYAVULA_BOOKS, MEASURED_CHAPTER = "21f3221", "gr7-ll-01"
PASSAGE_WORDS = 130
OPENSTAX = {
    "astronomy": "ff8ede5",
    "biology": "cf3dc8c",
    "biology-concepts": "beab455",
    "chemistry": "a6ac391",
    "economics": "d3f319e",
    "microbiology": "f662010",
    "psychology": "aa152d6",
    "sociology": "8f29e07",
    "us-history": "635ed59",
}
_MARKUP = re.compile(r" ?\(\[\\\[link\\\]\]\(.*?\)\)|\{:.*?\}|<[^>]*>|\]\([^)]*\)|[*\\\[\]]")


@dataclass(frozen=True)
class Lesson:
    """From Oak National Academy, whose year 1 is kindergarten."""

    subject: str
    grade: int
    unit: str
    points: list[str]  # what it teaches, a sentence each
    keywords: list[str]  # its terms


def clone(name: str) -> Path:
    return cloned(*REPOSITORIES[name])


def cloned(repository: str, commit: str) -> Path:
    folder = cache_folder() / "repositories" / repository.partition("/")[2]
    if not folder.is_dir():
        raise SystemExit(
            f"error: no clone at {folder}\n"
            f"  try: git clone https://github.com/{repository} {folder}\n"
            f"       git -C {folder} checkout {commit}"
        )
    return folder


def passages(paragraphs: list[str], words: int = PASSAGE_WORDS) -> Iterator[str]:
    """Runs of paragraphs, about as long as the graded texts of the shared data."""
    held: list[str] = []
    for paragraph in paragraphs:
        held.append(paragraph)
        if len(" ".join(held).split()) >= words:
            yield "\n\n".join(held)
            held = []
    if len(" ".join(held).split()) >= words / 4:
        yield "\n\n".join(held)


def lessons(subject: str) -> Iterator[Lesson]:
    """Each once, at the first grade that teaches it."""
    met = set()
    for path in sorted(clone("oak").glob(f"data/subjects/{subject}/*-key-stage-?.ttl")):
        nodes = _turtle(path.read_text())
        years = [(n["coversYearGroup"][0], n) for n in nodes.values() if "coversYearGroup" in n]
        for year, programme in sorted(years, key=lambda each: (len(each[0]), each[0])):
            for inclusion in programme["hasUnitVariantInclusion"]:
                for unit in nodes[inclusion]["includesUnitVariant"]:
                    for each in nodes[unit]["hasLessonInclusion"]:
                        lesson = nodes[nodes[each]["includesLesson"][0]]
                        points = [nodes[n]["label"][0] for n in lesson["hasKeyLearningPoint"]]
                        terms = [w.lower() for n in lesson["hasKeyword"] for w in nodes[n]["name"]]
                        if points and points[0] not in met:
                            met.add(points[0])
                            grade = int(year.rpartition("-")[2]) - 1
                            yield Lesson(subject, grade, unit, points, terms)


def _turtle(text: str) -> dict[str, dict[str, list[str]]]:
    """Enough of the format for these files, in which each node and property starts a line."""
    nodes: dict = defaultdict(lambda: defaultdict(list))
    for block in re.split(r"\n(?=oakcurric:)", text)[1:]:
        name, *properties = re.split(r"\n  (?=[a-z]+:\w+\s)", block)
        for each in properties:
            key, value = each.partition(":")[2].split(None, 1)
            quoted = re.match(r'"+(.*?)"+@en', value, re.DOTALL)
            values = [quoted[1].replace("\\", "")] if quoted else re.findall(r"\w+:[\w-]+", value)
            nodes[name.split()[0]][key] = [" ".join(each.split()) for each in values]
    return nodes


def african_stories() -> Iterator[str]:
    """Those under CC BY."""
    for path in sorted(clone("african stories").glob("en/0*.md")):
        story, _, credits = path.read_text().partition("* License:")
        if credits.startswith(" [CC-BY]"):
            yield "\n\n".join(filter(None, (" ".join(p.split()) for p in story.split("##")[1:])))


def gutenberg(name: str) -> Iterator[str]:
    """A public-domain school reader, in passages."""
    return passages(book(clone(name)))


def book(folder: Path) -> list[str]:
    """The paragraphs of prose in one of GITenberg's repositories."""
    text = nltk_text.read(max(folder.glob("[0-9]*.txt")))  # the plain one, of its encodings
    body = re.split(r"\*\*\* ?(?:START|END) OF.*", text)[1]
    blocks = (" ".join(block.split()) for block in body.split("\n\n"))
    prose = [b for b in blocks if b[-1:] in tuple('.?!"') and not b.isupper() and "[" not in b]
    return prose[10:-3]  # without the preface and the transcriber's notes


def classics() -> Iterator[tuple[str, list[str]]]:
    """Public-domain novels for adults, from NLTK's data: each book's name and paragraphs."""
    for author in ("austen", "chesterton", "melville"):
        for path in sorted(nltk_text.corpora_folder().glob(f"gutenberg/{author}-*.txt")):
            yield path.stem, [" ".join(each.split()) for each in nltk_text.read(path).split("\n\n")]


def openstax(name: str) -> Iterator[list[str]]:
    """The paragraphs of prose in each section of a college textbook."""
    for path in sorted(cloned(f"philschatz/{name}-book", OPENSTAX[name]).glob("contents/*.md")):
        blocks = path.read_text("utf-8").split("\n\n")
        prose = [_MARKUP.sub("", b) for b in blocks if b[:1].isalpha() and "<math" not in b]
        yield [each for each in prose if len(each.split()) >= 12]


def easy_news() -> Iterator[list[str]]:
    """Newspaper articles that were rewritten for adults who are learning English."""
    for path in sorted(clone("easy news").glob("Texts-SeparatedByReadingLevel/Ele-Txt/*.txt")):
        yield [line.strip("\ufeff ") for line in nltk_text.read(path).splitlines() if line.strip()]


def web_posts() -> Iterator[list[str]]:
    """The English Web Treebank's reviews, answers, emails, newsgroups and blogs."""
    return _treebank("web posts", "*/*")


def adult_genre(genre: str) -> Iterator[list[str]]:
    """From the Georgetown University Multilayer corpus."""
    return _treebank("adult genres", f"GUM_{genre}_*")


def _treebank(name: str, glob: str) -> Iterator[list[str]]:
    for path in sorted(clone(name).glob(f"not-to-release/sources/{glob}.conllu")):
        paragraphs = (re.findall("# text = (.*)", p) for p in path.read_text().split("# newpar"))
        yield [" ".join(each) for each in paragraphs if each]


def siyavula_7_to_8() -> Iterator[str]:
    """The running text of a chapter each of grade 7 science, and grade 8 maths and technology."""
    for name in ("nsGr7.html", "mathsGr8.xhtml", "techGr8.xhtml"):
        yield from passages(_running_text((clone("siyavula") / name).read_text()))


def siyavula_science() -> Iterator[tuple[int, str, list[str]]]:
    """Natural Sciences for grades 7-9, less what is measured on: grade, chapter and paragraphs."""
    git, measured = ["git", "-C", str(clone("siyavula"))], "\n".join(siyavula_7_to_8())
    listing = subprocess.check_output([*git, "ls-tree", "-r", SIYAVULA_BOOKS], text=True)
    chapters = r"(\w+)\tnatural-sciences/gr(\d)/(gr\d-\w\w-\d\d)\.html"
    for blob, grade, chapter in re.findall(chapters, listing):
        if chapter != MEASURED_CHAPTER:
            page = subprocess.check_output([*git, "show", blob], encoding="utf-8")
            yield int(grade), chapter, [p for p in _running_text(page) if p not in measured]


def _running_text(page: str) -> list[str]:
    found = re.findall(r"<p\b[^>]*>(.*?)</p>", page, re.S)
    texts = (" ".join(html.unescape(re.sub("<[^>]*>", "", p)).split()) for p in found)
    return [each for each in texts if len(each.split()) >= 20]
