"""`python -m perf.lab_corpus DIR`: openly licensed real text, from picture books to college.

It reads clones of GitHub repositories, and prints the commands that make a missing one. A document
is a run of paragraphs, since the filter would drop a whole book for one hard page.
"""

import argparse
import csv
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from perf import data, nltk_text
from perf.boundary import sources
from perf.tables import markdown
from unseen.corpus.storage.staging import whole_folder
from unseen.results.records import to_lines

DOCUMENT_WORDS, SHARDS = 200, 4
# A document that shares a run of this many words with CLEAR is left out. CLEAR quotes Gutenberg's
# books, African Storybook and Wikipedia.
SHARED_WORDS = 13
# Each with the commit that was read. GITenberg's are in the public domain.
CHILDRENS_BOOKS = {
    "Anne-of-Green-Gables_45": "c786c2b",
    "Black-Beauty_271": "da5c334",
    "Five-Little-Peppers-and-How-They-Grew_2770": "82387da",
    "Grimms-Fairy-Tales_2591": "9991a30",
    "Little-Women_514": "2b0c302",
    "Pollyanna_1450": "32460e7",
    "The-Adventures-of-Pinocchio_500": "25f470c",
    "The-Blue-Fairy-Book_503": "4d594f3",
    "The-Railway-Children_1874": "cbde83d",
    "The-Secret-Garden_113": "0031c0b",
    "The-Story-of-Doctor-Dolittle_501": "70fe0d5",
    "The-Story-of-Mankind_754": "77c08c9",
    "The-Wonderful-Wizard-of-Oz_55": "d19a431",
}
ADULTS_BOOKS = {
    "An-Inquiry-into-the-Nature-and-Causes-of-the-Wealth-of-Nations_3300": "22a40eb",
    "Anna-Karenina_1399": "cb3b12d",
    "Bleak-House_1023": "2fe2ed9",
    "David-Copperfield_766": "1cfa9f9",
    "Don-Quixote_996": "9d5a482",
    "Middlemarch_145": "39add53",
    "The-Brothers-Karamazov_28054": "6a2b2e1",
    "The-Federalist-Papers_1404": "7effe9c",
    "The-Voyage-of-the-Beagle_944": "a26cbdc",
    "War-and-Peace_2600": "fa22ab9",
}
SUBJECTS = """the-sciences geography history mathematics english art-and-design citizenship
computing design-and-technology music""".split()
FAIRY_TALES = "uci-soe/FairytaleQAData", "a24ddc1"

Work = tuple[str, list[str]]  # a source with its licence, and paragraphs


def works() -> Iterator[Work]:
    stories = [*(row["text"] for row in data.rows("graded/stories")), *sources.african_stories()]
    for text in stories:
        yield "Pratham Books and African Storybook (CC BY)", text.split("\n\n")
    tales = sources.cloned(*FAIRY_TALES).glob("data-by-origin/section-stories/*/*.csv")
    for path in sorted(tales):
        with path.open(encoding="utf-8", newline="") as file:
            text = "\n\n".join(row["text"] for row in csv.DictReader(file))
        yield "FairytaleQA's tales (public domain; Apache-2.0)", text.split("\n\n")
    readers = map(sources.clone, (*sources.READERS, "history", "geography"))
    books = list(map(sources.book, (*readers, *_books(CHILDRENS_BOOKS))))
    for name in "bryant-stories burgess-busterbrown carroll-alice edgeworth-parents".split():
        books.append(
            nltk_text.read(nltk_text.corpora_folder() / f"gutenberg/{name}.txt").split("\n\n")
        )
    yield from (("Children's books and readers (public domain)", own) for own in books)
    for subject in SUBJECTS:
        for lesson in sources.lessons(subject):
            points = " ".join(point.rstrip(".") + "." for point in lesson.points)
            yield "Oak National Academy's lessons (OGL 3.0)", [points]
    for row in data.rows("lookalikes/gsm8k_train"):
        yield "GSM8K's training split (MIT)", [row["text"], re.sub("<<.*?>>", "", row["answer"])]
    for _, _, own in sources.siyavula_science():
        yield "Siyavula's science for grades 7-9 (CC BY)", own
    for path in sorted(sources.clone("easy news").glob("Texts-SeparatedBy*/Adv-Txt/*.txt")):
        yield "OneStopEnglish's news (CC BY-SA)", nltk_text.read(path).strip("\ufeff").splitlines()
    adults = [*map(sources.book, _books(ADULTS_BOOKS)), *(own for _, own in sources.classics())]
    for folder in ("inaugural", "state_union"):
        speeches = sorted(nltk_text.corpora_folder().glob(f"{folder}/*.txt"))
        adults += [nltk_text.read(path).splitlines() for path in speeches]
    yield from (("Books and speeches for adults (public domain)", own) for own in adults)
    for name in sources.OPENSTAX:
        yield from (("OpenStax's college textbooks (CC BY)", own) for own in sources.openstax(name))
    for row in data.rows("wide/corpus/wikipedia"):
        if "wikitext" not in row["id"]:  # whose rare words are replaced by <unk>
            yield "Wikipedia (CC BY-SA)", row["text"].splitlines()


def _books(commits: dict[str, str]) -> Iterator[Path]:
    return (sources.cloned(f"GITenberg/{name}", commit) for name, commit in commits.items())


def _runs(text: str) -> Iterator[int]:
    words = re.findall(r"[a-z0-9]+", text.lower())
    return map(hash, zip(*(words[n:] for n in range(SHARED_WORDS)), strict=False))


def build(out: Path) -> None:
    tested = {run for row in data.rows("graded/clear") for run in _runs(row["text"])}
    documents, quoted = dict[str, str](), 0
    for source, paragraphs in works():
        plain = [" ".join(each.split()) for each in paragraphs if each.strip()]
        for text in sources.passages(plain, DOCUMENT_WORDS) if len(plain) > 1 else plain:
            if tested.isdisjoint(_runs(text)):
                documents.setdefault(text, source)
            else:
                quoted += 1
    rows, sizes = [], Counter[str]()
    for text, source in documents.items():
        rows.append({"text": text, "source": source.replace(" ", "_")})  # a label, and not prose
        sizes[source] += len(text.encode())
    random.Random(0).shuffle(rows)
    with whole_folder(out) as draft:
        for n in range(SHARDS):
            (draft / f"part-{n}.jsonl").write_bytes(to_lines(rows[n::SHARDS]))
    print(markdown(["Source", "MB"], ([name, f"{n / 1e6:.1f}"] for name, n in sizes.items())))
    print(f"{len(rows):,} documents, {sizes.total() / 1e6:.1f} MB; {quoted} more overlap CLEAR.\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="DIR")
    build(parser.parse_args().out)
