"""The rows for the rest of an item and for its disguises: answers, other languages and variants."""

import random
from collections.abc import Callable
from functools import partial

from perf import benchmarks, data, disguises, pair_sets
from perf.rows import Case, Figure, Row, planted
from perf.wide import (
    BDC,
    REWORDINGS,
    cases_of,
    control,
    duplicates_of,
    row_of,
    stand_in,
    written_for,
)

_REPLIES = ("The answer is {}.", "{}", "Answer: {}", "I believe it is {}.")


def _reworded(name: str) -> list[Case]:
    if name == "nq_open":
        return written_for("open_questions", name)
    return duplicates_of(name, tuple(f"bdc/{each}" for each in REWORDINGS))


def _answered(name: str) -> list[Case]:
    """A row of fine-tuning data: the question, and a reply that gives the item's answer."""
    found = []
    for case in _reworded(name):
        text, answer = (
            case.document[case.start : case.end],
            benchmarks.item(case.item_id or "").answer,
        )
        reply = random.Random(text).choice(_REPLIES).format(answer)
        found.append(Case(f"{text}\n\n{reply}", case.item_id, case.kind, 0, len(text)))
    return found


def _in_a_page(name: str) -> list[Case]:
    return [planted(c.document[c.start : c.end], c.item_id, c.kind) for c in _reworded(name)]


def _disguised(name: str, disguise: Callable[[str], str]) -> list[Case]:
    """Questions alone, of those that the disguise changes and that are long enough to identify."""
    items = [i for i in benchmarks.items((name,)).values() if data.side_of(i.id) == "report"]
    items = [i for i in items if len(i.question.encode()) > 80 and "\n" not in i.question][:1500]
    texts = ((disguise(item.question), item) for item in items)
    return cases_of(((text, i.id, "exact") for text, i in texts if text != i.question), 200)


def _originals(name: str, languages: tuple[str, ...]) -> list[Case]:
    ids = (row["id"] for code in languages for row in pair_sets.translations(name, code))
    return cases_of(
        (benchmarks.item(each.partition(":")[2]).question, each, "translation") for each in ids
    )


def _pairs(
    key: str, title: str, name: str, kind: str, label: str = "same", figure: Figure = "recall"
) -> Row:
    cases = lambda: cases_of(pair_sets.labelled(name, label, kind))  # noqa: E731
    return row_of(key, title, name, cases, figure, _MADE)


_QUESTIONS = {
    **{name: BDC[name] for name in ("arc_challenge", "mmlu")},
    "nq_open": ("open", "Open questions"),
}
_MADE = (
    *(f"{name}:half" for name in pair_sets.SETS),
    *(f"mgsm_{code}:report" for code in pair_sets.MGSM_LANGUAGES),
    "aime_zh:all",
)
WHOLE = [
    *(
        row_of(f"{key}-{short}", f"{title} reworded, {where}", name, partial(cases, name))
        for key, where, cases in (
            ("answered", "with the answer", _answered),
            ("page", "in a page", _in_a_page),
        )
        for name, (short, title) in _QUESTIONS.items()
    ),
    stand_in("instructions", "IFEval reworded", "ifeval"),
    stand_in("added_clauses", "GSM8K with other names and numbers and added clauses", "gsm8k"),
    stand_in(
        "changed_requirement", "HumanEval with one requirement changed", "humaneval", "sibling"
    ),
    *(
        row_of(f"disguised-{key}", title, name, partial(_disguised, name, disguise))
        for key, title, name, disguise in (
            ("traditional", "CMMLU in traditional script", "cmmlu", disguises.traditional),
            ("subwords", "MMLU in subwords", "mmlu", disguises.in_subwords),
            ("hyphens", "MMLU hyphenated", "mmlu", disguises.hyphenated),
            ("ligatures", "MMLU with broken ligatures", "mmlu", disguises.with_broken_ligatures),
        )
    ),
    row_of(
        "originals-mgsm",
        "English originals of MGSM",
        "gsm8k",
        partial(_originals, "gsm8k", pair_sets.MGSM_LANGUAGES),
        against=_MADE,
    ),
    row_of(
        "originals-aime",
        "English originals of AIME in Chinese",
        None,
        partial(_originals, "aime24", ("zh",)),
        against=_MADE,
    ),
    _pairs(
        "own-language",
        "Short questions reworded in their own language",
        "mzsre_same_language",
        "paraphrase",
    ),
    _pairs("paramawps", "MAWPS reworded", "paramawps", "paraphrase"),
    _pairs(
        "paramawps-variants",
        "MAWPS with another equation",
        "paramawps",
        "sibling",
        "variant",
        "sibling",
    ),
    _pairs("perteval", "MMLU's long questions reworded", "perteval_mmlu", "paraphrase"),
    _pairs("euler", "Project Euler translated", "project_euler", "translation"),
    _pairs(
        "luogu", "Luogu's problems without their story, in Chinese", "luogu_formal", "paraphrase"
    ),
]
CONTROLS = [
    *(
        control(
            name,
            f"Half of {name} against the other half, with answers",
            name,
            lambda name=name: [
                Case(f"{r['question']}\n{r['choices'][r['answer']]}")
                for r in pair_sets.half_of(name, 1)
            ],
            f"{name}:half",
        )
        for name in ("cmmlu", "exams_ar")
    ),
    control(
        "quizzes",
        "MMLU against ARC's and Natural Questions' questions with their answers",
        "mmlu",
        lambda: [
            Case(f"{i.question}\n\nThe answer is {i.answer}.")
            for i in benchmarks.items(("arc_challenge:report", "nq_open:report")).values()
        ],
        "mmlu:report",
    ),
]
