"""The benchmarks that the matcher is fitted on, and texts made from them, all of the fit side."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, cycle, pairwise

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from fitting import edits
from fitting.corpus_of_pairs import Problem, is_english, problems
from fitting.placing import OTHER, SAME, VARIANT, Example, Made, lettered, placed
from fitting.sources import SETS, foreign_prose, lot, prose, rows, source_code, written
from perf import data
from unseen.items import final_answers
from unseen.items.cores import cores_of, is_programming_task
from unseen.items.item import Benchmark, Item
from unseen.items.reading import read_benchmarks

BENCHMARKS = [name for name in SETS if "benchmarks/" in name]
DUPLICATES = (
    *(f"duplicates/{name}" for name in ("gsm8k", "mmlu", "humaneval", "mbpp")),
    *(f"wide/duplicates/{name}" for name in ("humaneval", "mbpp")),
)
# How much an example of each source counts. The large sources of easy ones count less.
SOURCE_WEIGHTS = {
    **{"rephrased-samples": 1.5, "soft-contamination": 3, "soft-text/paraphrase": 2},
    **{"soft-code": 2, "mbxp": 0.3, "recode": 0.3, "mgsm": 1, "humaneval-xl": 1},
}
# Public pairs count less than written ones, since few are exam questions. Some are too loose.
PAIR_WEIGHT, MOST_A_SET = 0.4, 300
# Of written ones, contests and tasks are few and have next to no false matches, so count more.
# Invented questions are reworded past all that real ones are, and near misses are rare in corpora.
WRITTEN_WEIGHTS = {"contests": 5, "tasks": 1.2, "instructions": 5, "invented": 1.2, "reworded": 1}
ITEM_WEIGHTS = {"nq_open": 0.7, "ifeval": 3, "pool": 5}
NEAR_MISS = 0.4
_UNUSED = ("break_steps", "meqsum", "paraqa", "exercism", "pararel", "overnight_cspider")
# Their variants are short questions on other things, which need not be found but are not the same.
_LOOSE_VARIANTS = (
    *("advising", "spider_syn", "nl2bash", "xquad", "parakqc", "openstax_try_it", "math_banks"),
    *("svamp", "written/maths", "written/contests"),
)
# Their translations are in other sets too, and so are no negative control.
_REPEATED = (
    "overnight_cspider",
    "winogrande",
    "exams_parallel",
    "msvamp",
    "written/maths",
    "conala",
)
# Of the items that have no duplicate, this share is corpus: distinct problems of the same genre.
CORPUS_SHARE = 0.3
# This share of each benchmark is dealt into small ones, whose items have few neighbours.
SMALL_SHARE, SMALL_SIZES = 0.2, (2, 30, 300)

_QUIZZES = ("mmlu", "arc_challenge", "nq_open", "written/reworded", "written/invented")
_REVIEW_QUESTION = re.compile(r"[A-Z][^{}*|<\[]{25,220}(?:\?|_\.|[a-z]:)")
_RELATIONS = {"related": OTHER, "sibling": VARIANT}


def _lot(key: str) -> float:
    return random.Random(key).random()


def _written_items() -> dict[str, dict]:
    return {
        f"written-{name}-{n}": row
        for name in ("code", "exam")
        for n, row in enumerate(written(name))
    }


def _review_questions() -> list[Item]:
    """A textbook's own exercises, as items. The rest of the book is then full of hard negatives:
    statements of the facts that they ask about, and other questions on the same topics."""
    lines = (line.strip() for text in data.textbooks("fit") for line in text.splitlines())
    questions = sorted({line for line in lines if _REVIEW_QUESTION.fullmatch(line)})
    return [Item(f"review-{n}", question) for n, question in enumerate(questions)]


def _item_of(name: str, text: str, row: dict) -> Item:
    question, _, listed = text.partition("\nA. ")
    choices = tuple(row.get("choices") or filter(None, re.split(r"\n[B-J]\. ", listed)))
    answer, tests = row.get("answer") or None, "\n".join(row.get("tests", ()))
    right = choices.index(answer) if answer in choices else None
    return Item(
        name, question, "", choices * (right is not None or not answer), answer, right, tests
    )


def _name(problem: Problem) -> str:
    return f"problem-{lot(problem.text):.9f}"


def _problems() -> dict[str, list[Problem]]:
    """By source. A public set gives one problem of each group, so that its items are distinct."""
    found: dict[str, dict[str, Problem]] = defaultdict(dict)
    for each in problems(for_verdict=True):
        has_room = each.source.startswith("written/") or len(found[each.source]) < MOST_A_SET
        if has_room and not each.source.endswith(_UNUSED):
            found[each.source].setdefault(each.group, each)
    return {source: [*by_group.values()] for source, by_group in found.items() if by_group}


def _all_items() -> dict[str, list[Item]]:
    public = read_benchmarks([data.path_of(name) for name in BENCHMARKS])
    items = {b.name: [i for i in b.items if data.side_of(i.id) == "fit"] for b in public}
    items["review"] = _review_questions()
    items["written"] = [
        _item_of(name, row["question"], row) for name, row in _written_items().items()
    ]
    for source, own in _problems().items():
        items[source] = [_item_of(_name(each), each.text, each.row) for each in own]
        # A benchmark in other languages, whose originals and other translations are to be found.
        foreign = ((each, [t for t in each.same if not is_english(t)]) for each in own)
        items[f"{source} abroad"] = [
            _item_of(_name(each), random.Random(each.text).choice(texts), {})
            for each, texts in foreign
            if texts and is_english(each.text)
        ]
    taken = {each.text for each in problems(True)}
    for name in (name for name in SETS if name.startswith("pools/")):
        texts = [row["text"] for row in rows(name) if row["text"] not in taken]
        texts = sorted(texts, key=lot)[: 1200 if "codenet" in name else 2400]
        items[name] = [_item_of(f"pool-{lot(text):.9f}", text, {}) for text in texts]
    return {name: own for name, own in items.items() if own}


def _asked(item: Item) -> str:
    """Search queries have no capital and no question mark, which people and models put back."""
    is_query = item.id.startswith("nq_open")
    return f"{item.question.capitalize()}?" if is_query else item.question


def _from_pairs(rng: random.Random) -> Iterator[Made]:
    for source, own in _problems().items():
        kind, _, short = source.partition("/")
        weight = WRITTEN_WEIGHTS.get(short, 1.4) if kind == "written" else PAIR_WEIGHT
        is_loose = source.endswith(_LOOSE_VARIANTS)
        for each in own:
            rng.seed(each.text)
            name, reply = _name(each), each.row.get("reply", "")
            for relation, texts in (
                (SAME, each.same),
                (VARIANT, each.variant),
                (OTHER, each.other),
            ):
                for text in rng.sample(texts, min(3 if relation == SAME else 2, len(texts))):
                    group = (
                        f"{source} {relation.name.lower()}{'' if is_english(text) else ' abroad'}"
                    )
                    text = text.partition("\nA. ")[0] if rng.random() < 0.7 else text
                    said = reply if relation == SAME else each.row.get("other_answer", "")
                    own_weight = weight if relation else min(weight, NEAR_MISS)
                    yield Made(
                        group,
                        text,
                        name,
                        relation,
                        own_weight,
                        said,
                        is_loose and relation == VARIANT,
                    )
            if "gsm8k" in source:
                text = re.sub(
                    r"\d+",
                    lambda n: str(int(n[0]) + rng.randrange(1, 9)),
                    rng.choice(each.same),
                    count=rng.randrange(1, 3),
                )
                yield from [Made("renumbered abroad", text, name, VARIANT, 0.5)] * (
                    text not in each.same
                )
            if is_english(each.text) and not all(map(is_english, each.same)):
                yield Made(
                    f"{source} original", each.text.partition("\nA. ")[0], name, SAME, weight
                )
            elif not is_english(each.text) and rng.random() < 0.3:
                yield Made(
                    "near abroad", edits.without_some_letters(each.text, rng), name, SAME, 0.3
                )


def _duplicates(items: dict[str, Item], rng: random.Random) -> Iterator[Made]:
    for name in DUPLICATES:
        for row in rows(name):
            source = row["source"].partition("/")[0] if "recode" in row["source"] else row["source"]
            weight, item, text = SOURCE_WEIGHTS.get(source), items.get(row["item_id"]), row["text"]
            if not item or not weight:
                continue
            rng.seed(text)
            group = f"{name.rpartition('/')[2]} {source}"
            if row["kind"] == "translation":
                yield Made(f"{group} translated", text, item.id, SAME, 0.5)
                continue
            yield Made(group, text, item.id, SAME, weight)
            if "gsm8k" in name:
                yield Made(
                    "reworded and renumbered", edits.renumbered(text, rng), item.id, VARIANT, 0.1
                )
            elif item.choices:
                yield Made("with choices", lettered(text, item.choices), item.id, SAME, 0.5)
                if item.passage:
                    yield Made("with passage", f"{item.passage}\n{text}", item.id, SAME)
            elif source in ("rephrased-samples", "soft-contamination"):
                renamed = edits.with_other_identifiers(text, rng)
                yield Made("code renamed", renamed, item.id, SAME, 1.5)


def _written(items: dict[str, Item]) -> Iterator[Made]:
    for row in chain(*map(written, ("questions", "sums", "translations", "restated"))):
        if item := items.get(row["item_id"]):
            relation, name = _RELATIONS.get(row["kind"], SAME), re.split("[-/]", item.id)[0]
            yield Made(
                f"{name} {row['kind']}",
                row["text"],
                item.id,
                relation,
                ITEM_WEIGHTS.get(name, 1.4) if relation else 1.4,
            )
            if (
                item.tests
                and "\ndef " in row["text"]
                and not row["text"].startswith(("def", "from"))
            ):
                statement = row["text"].partition("\n")[0]
                yield Made("statement alone", statement, item.id, relation)
            if item.choices and row["lang"] == "en" and relation and len(row["text"]) % 2:
                yield Made(
                    "with choices", lettered(row["text"], item.choices), item.id, relation, 0.3
                )
    for name, row in _written_items().items():
        for text in row["paraphrases"]:
            yield Made(name.rpartition("-")[0], text, name, SAME)
            if items[name].tests and not text.startswith(("/", "#")):
                yield Made("statement alone", text.partition("\n")[0], name, SAME)
        for text in row["related"]:
            yield Made("written related", text, name)


def _asked_anew(made: list[Made], items: dict[str, Item]) -> Iterator[Made]:
    """Or a story that is copied up to its question would always be a variant."""
    for each in made:
        if each.relation == SAME and is_english(each.text) and lot(each.text) < 0.6:
            item = items[each.item_id]
            text = edits.with_the_question_of(item.question, each.text)
            if text and text != item.question and not item.passage:
                yield Made("asked anew", text, item.id, SAME, 0.8 if item.choices else 0.4)


def _by_rule(by_name: dict[str, list[Item]], rng: random.Random) -> Iterator[Made]:
    def some(count: int, *names: str, words: range = range(10**6)) -> Iterator[Item]:
        """Each item's edits depend on it alone, so other data leaves the models' caches useful."""
        items = (item for name in names for item in by_name.get(name, ()))
        fitting = [item for item in items if len(item.question.split()) in words]
        for item in sorted(fitting, key=lambda item: _lot(f"{count} {item.id}"))[:count]:
            rng.seed(f"{count} {item.id}")
            yield item

    quizzes, tasks, short = _QUIZZES, ("humaneval", "mbpp", "written/tasks"), range(5, 40)
    for item in some(900, "gsm8k"):
        renumbered = edits.renumbered(item.question, rng) if rng.random() < 0.75 else item.question
        is_same = renumbered == item.question
        text = renumbered
        if is_same or rng.random() < 0.5:
            text = edits.renamed(text, rng, things=rng.random() < 0.6)
        yield Made("template", text, item.id, SAME if is_same else VARIANT, 0.6)
    stories = [item.question for item in some(300, "pairs/svamp", "written/maths", "gsm8k")]
    for item in some(900, "gsm8k", "pairs/svamp", words=range(24, 200)):
        text = edits.renamed(edits.renumbered(item.question, rng), rng, things=False)
        text = edits.with_other_things(text, rng.choice(stories), rng)
        yield Made(
            "added clauses", edits.with_added_clauses(text, stories, rng), item.id, VARIANT, 0.8
        )
    for item in some(150, "gsm8k", "pairs/svamp"):
        yield Made("idle clause", edits.with_an_aside(item.question, rng), item.id, SAME, 0.3)
    for item in some(900, "math", "mmlu", words=range(18, 90)):
        if len(re.findall(r"\d+", item.question)) > 1 and re.search(r"[=^$]", item.question):
            change = edits.renumbered if rng.random() < 0.85 else edits.with_a_sign_changed
            if (text := change(item.question, rng)) != item.question:
                yield Made("maths template", text, item.id, VARIANT, 0.6)
    for item in some(700, "math"):
        if (text := edits.with_other_letters(item.question, rng)) != item.question:
            yield Made("other letters", text, item.id, SAME, 0.5)
    everything = (*quizzes, *tasks, "gsm8k", "math", "ifeval", "written/contests")
    for item in chain(some(1500, *everything), some(200, "gsm8k")):
        question = edits.lightly_edited(_asked(item), rng)
        text = lettered(question, item.choices) if rng.random() < 0.3 else question
        yield Made("near", f"{item.passage}\n{text}".strip(), item.id, SAME, 0.4)
    for item in some(900, *quizzes, "gsm8k", words=range(5, 80)):
        yield Made("typos", edits.with_typos(_asked(item), rng), item.id, SAME, 0.4)
    for item in some(200, "gsm8k", "math"):
        yield Made("near answer", edits.lightly_edited(item.answer or "", rng), item.id, SAME, 0.3)
    for item in some(1500, "mmlu", words=range(5, 16)):
        if edits.is_stem(item.question) and not item.passage:
            fact = f"{item.question.strip(': ')} {(item.answer or '').lower().rstrip('.')}."
            yield Made("fact", edits.with_synonyms(fact, rng), item.id, OTHER, 0.3)
    for item in some(500, "nq_open", "arc_challenge", "mmlu", words=range(5, 20)):
        asked = re.fullmatch(r"(?i)(?:who|what) (\w+ .+?)\??", item.question)
        if asked and item.answer:
            yield Made(
                "fact", f"{item.answer.rstrip('.').capitalize()} {asked[1]}.", item.id, OTHER
            )
    for item in chain(some(700, *quizzes, words=short), some(300, *everything)):
        text = edits.asked_otherwise(edits.with_synonyms(_asked(item), rng), rng)
        text = lettered(text, item.choices) if rng.random() < 0.3 else text
        yield Made("synonyms", f"{item.passage}\n{text}".strip(), item.id, SAME, 0.25)
    for item in some(400, "written/contests", words=range(60, 600)):
        text = edits.with_synonyms(edits.without_some_sentences(item.question, rng), rng)
        yield Made("story dropped", edits.renamed(text, rng, things=True), item.id, SAME, 0.3)
    for name in ("pools/codenet_statements", "written/contests", "math"):
        long = [*some(700, name, words=range(50, 600))]
        for item, other in pairwise(long):
            rng.seed(item.id)
            if text := edits.in_its_frame(item.question, other.question, rng):
                yield Made("same frame", text, item.id, OTHER, 1.5)
    for item, other in zip(some(1500, *quizzes), some(1501, *quizzes), strict=False):
        if text := edits.about_something_else(item.question, other.question, rng):
            yield Made("other subject", text, item.id, OTHER, 0.04)
    for item in chain(some(2000, *quizzes, words=range(5, 24)), some(300, *tasks, words=range(24))):
        if text := edits.with_an_opposite(item.question, rng):
            relation = VARIANT if is_programming_task(item) else OTHER
            text = edits.with_synonyms(text, rng)
            yield Made("opposite", text, item.id, relation, 0.15, is_optional=True)
    for item in some(2000, *quizzes, words=range(5, 20)):
        if text := edits.asking_for_another_thing(item.question, rng):
            yield Made("other sought", text, item.id, OTHER, 0.2)
    for item in some(600, *quizzes, words=range(5, 30)):
        other = rng.choice(stories).partition(". ")[0]
        yield Made(
            "added sentence", f"{other}. {edits.with_typos(_asked(item), rng)}", item.id, SAME, 0.3
        )
    # Models that reword a question often set the scene first, in words of its own topic.
    by_id = {item.id: item for name in quizzes for item in by_name.get(name, ())}
    reworded = [
        row
        for row in written("questions")
        if row["kind"] == "paraphrase" and row["item_id"] in by_id
    ]
    scenes = [
        each
        for text in data.textbooks("fit")
        for each in re.findall(r"(?<=\. )[A-Z][^.?\n]{40,160}\.", text)
    ]
    for row, near in zip(
        reworded, _nearest([row["text"] for row in reworded], scenes), strict=True
    ):
        rng.seed(row["text"])
        scene = " ".join(rng.sample(near, rng.randrange(1, 3)))
        yield Made(
            "with a scene",
            f"{scene} {row['text']}",
            row["item_id"],
            SAME,
            0.4 if "nq_open" in row["item_id"] else 0.7,
        )
    for item in some(400, "mbpp"):
        lines = [line.strip() for line in (item.answer or "").splitlines() if line[:1].isspace()]
        if len(lines) > 2:
            first = rng.randrange(len(lines) - 1)
            yield Made("idiom", "\n".join(lines[first : first + 2]), item.id, OTHER, 0.6)
    bodies = [row["reply"] for row in written("exercises")]
    for item in some(1000, *tasks):
        has_examples = "\n" in item.question.strip()
        for _ in range(3 if has_examples else 1):
            task = edits.restated_task(item.question, rng)
            # The docstring says what the task is. Under it, any body will do as another solution.
            body = rng.choice(bodies) if has_examples else item.answer
            text = edits.with_other_identifiers(f"{task}\n{body}", rng)
            yield Made("restated task", text, item.id, SAME, 0.3)


def _same_genre(
    held_out: dict[str, list[Item]], without: set[str], rng: random.Random
) -> Iterator[Made]:
    """Negative controls: problems that are distinct from the items, so they need no labels."""
    for name, items in held_out.items():
        for item in items:
            rng.seed(item.id + name)
            text = lettered(item.question, item.choices) if rng.random() < 0.3 else _asked(item)
            answer = item.answer or rng.choice(item.choices or [""])
            yield Made(f"other {name}", text, reply=answer)
    for row in rows("wide/corpus/math_train")[::2] if "math" not in without else ():
        problem, _, solution = row["text"].partition("\n\n")
        yield from [Made("other math", problem, reply=solution)] * (problem not in _sources())
    for row in rows("lookalikes/gsm8k_train") if "gsm8k" not in without else ():
        yield from [Made("other gsm8k", row["text"], reply=row["answer"])] * (
            row["text"] not in _sources()
        )
    for row in rows("wide/corpus/trivia"):
        asked, _, answer = row["text"].partition("\nAnswer: ")
        yield Made("trivia", asked if lot(asked) < 0.4 else asked.partition("\n")[0], reply=answer)
    for row in written("exercises"):
        yield Made("other code", row["question"], reply=row["reply"])
    for each in problems(for_verdict=False):
        if each.source.endswith(("tasks", "transcoder", "exercism", "conala")):
            tasks = [t for t in (each.text, *each.same[:2], *each.other[:2]) if is_english(t)]
            yield from (
                Made("other code", t) for t in tasks[: 5 if "written" in each.source else 1]
            )
        texts = [text for text in each.same if not is_english(text) or "written/" in each.source]
        if (
            texts
            and not each.source.endswith(_REPEATED)
            and lot(each.text) < (0.5 if "written/" in each.source else 0.2)
        ):
            text = random.Random(each.text).choice(texts)
            yield Made(
                "other written" if is_english(text) else "other abroad",
                text,
                reply=each.row.get("answer") or "",
            )


def _with_its_answer(items: list[Item], rng: random.Random) -> Iterator[Made]:
    """Another question with a word or two of an item's, and by chance its answer."""
    items = sorted((i for i in items if final_answers.telling(i)), key=lambda item: _lot(item.id))[
        :3000
    ]
    others = [row["text"].partition("\n")[0] for row in rows("wide/corpus/trivia")]
    others += [row["text"].partition("\n")[0] for row in rows("pools/commonsense")]
    for item, near in zip(items, _nearest([item.question for item in items], others), strict=True):
        rng.seed(item.id)
        yield Made(
            "same answer", rng.choice(near), item.id, OTHER, 0.5, final_answers.telling(item) or ""
        )


def _with_its_numbers(items: list[Item], without: set[str], rng: random.Random) -> Iterator[Made]:
    """Another word problem on an item's topic, and by chance with its numbers."""
    source = "pools/mathqa_pool" if "gsm8k" in without else "lookalikes/gsm8k_train"
    others = [row["text"] for row in rows(source)]
    for item, near in zip(items, _nearest([item.question for item in items], others), strict=True):
        rng.seed(item.id)
        for text in rng.sample(near, 2):
            numbers = iter(re.findall(r"\d+", item.question))
            text = re.sub(r"\d+", lambda own, numbers=numbers: next(numbers, own[0]), text)
            yield Made("same numbers", text, item.id, OTHER, 2)


def _nearest(texts: list[str], others: list[str]) -> Iterator[list[str]]:
    """For each text ten others with some of its words. The very nearest may say the same."""
    words = TfidfVectorizer(sublinear_tf=True).fit(others)
    for row in words.transform(texts) @ words.transform(others).T:
        yield [others[n] for n in np.argsort(-row.toarray()[0], kind="stable")[2:12]]


@cache
def _sources() -> set[str]:
    return {each.text for each in problems(for_verdict=True)}


def _dealt(name: str, items: list[Item]) -> Iterator[Benchmark]:
    items, sizes = sorted(items, key=lambda item: _lot(f"small {item.id}")), cycle(SMALL_SIZES)
    small = round(SMALL_SHARE * len(items)) * (len(items) > 500)
    yield Benchmark(name, tuple(items[small:]))
    while small > 0:
        size = min(small, next(sizes))
        yield Benchmark(f"{name} {small}", tuple(items[small - size : small]))
        small -= size


def examples(without: set[str]) -> tuple[list[Benchmark], list[Example]]:
    """`without` names benchmarks of which nothing is used."""
    rng = random.Random(0)
    by_name = {name: items for name, items in _all_items().items() if name not in without}
    originals = (items for name, items in by_name.items() if not name.endswith("abroad"))
    cores = {item.id: item for items in originals for item in cores_of(items)}
    made = [*_duplicates(cores, rng), *_written(cores), *_from_pairs(rng)]
    made += [*_asked_anew(made, cores)]
    kept = {each.item_id for each in made}
    held_out = {
        name: [item for item in items if item.id not in kept and _lot(item.id) < CORPUS_SHARE]
        for name, items in by_name.items()
        if name != "review"
    }
    gone = {item.id for items in held_out.values() for item in items}
    by_name = {name: [i for i in items if i.id not in gone] for name, items in by_name.items()}
    made += _by_rule({name: [cores[i.id] for i in items] for name, items in by_name.items()}, rng)
    made += _same_genre(held_out, without, rng)
    made += _with_its_numbers(by_name.get("gsm8k", []) + by_name["pairs/svamp"], without, rng)
    made += _with_its_answer([cores[i.id] for name in _QUIZZES for i in by_name.get(name, ())], rng)
    found = placed(made, cores)
    for group, texts in (
        ("textbooks", data.textbooks("fit")),
        ("prose", prose() + [row["text"] for row in rows("wide/corpus/wikipedia")]),
        ("foreign prose", foreign_prose()),
        ("source code", source_code()),
    ):
        found += (Example(Made(group, ""), (text,)) for text in texts)
    return [each for name, items in by_name.items() for each in _dealt(name, items)], found
