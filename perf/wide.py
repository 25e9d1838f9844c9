"""The rows on the wide data: other benchmarks, and text of their own genre.

A set that may be fitted on gives only its report side. The others give all their rows.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from perf import benchmarks, contests, data
from perf.benchmarks import Item
from perf.rows import Case, Figure, Row, planted
from perf.swapping import rename_variables
from perf.tool import read_lines

CASES = 400  # a row; more would narrow its interval, and slow every run
BBH_COPIES = 200
SHORTEST_CORE = 8  # words; "Find $x$." without its drawing is no problem
WRITTEN = Path(__file__).parent / "written"
NEVER_FITTED = ("bdc/", "gsm-plus/", "mmath")
REWORDINGS = ("synonyms", "syntactic", "back_translation", "clean_eval", "mpa")
BDC = {"arc_challenge": ("arc", "ARC"), "mmlu": ("mmlu", "MMLU"), "gsm8k": ("gsm8k", "GSM8K")}
WEB = ("web_c4", "web_dclm", "web_dolma", "web_news", "web_pages_en", "web_multilingual")
LEETCODE = ("leetcode:all", "leetcode_en:pairs", "leetcode_zh:pairs")
QUESTIONS = ("arc_challenge:report", "nq_open:report", "mmlu:report")

_DRAWING = re.compile(r"\s*\[asy\].*?\[/asy\]", re.DOTALL)
_INSTRUCTION = re.compile(
    r"\s*\(?\b(?:Express|Give|Write|Enter|Round) your answer.*?(?:\.\)?(?!\S)|$)"
)

Text = tuple[str, str, str]  # the text, its item's id, its kind
_rows = cache(data.rows)


def cases_of(texts: Iterable[Text], most: int = CASES) -> list[Case]:
    """Half lie in a host, and half are a row of their own. The text decides, in any row."""
    chosen = sorted(set(texts), key=lambda each: random.Random(repr(each)).random())[:most]
    return [
        planted(text, item_id, kind)
        if random.Random(f"host {text}").random() < 0.5
        else Case(text, item_id, kind, 0, len(text))
        for text, item_id, kind in chosen
    ]


def _items(name: str) -> list[Item]:
    items = benchmarks.items((name,)).values()
    return [item for item in items if name == "codeforces" or data.side_of(item.id) == "report"]


def _cores(name: str, cut: Callable[[str], str]) -> list[Case]:
    """Where two items differ only in what is cut, that part is their core."""
    counts = Counter(cut(item.question) for item in benchmarks.items((name,)).values())
    return cases_of(
        (core.strip(), item.id, "exact")
        for item in _items(name)
        if (core := cut(item.question)) != item.question
        and counts[core] == 1
        and len(core.split()) >= SHORTEST_CORE
    )


def _bbh() -> list[Case]:
    return cases_of(((item.question, item.id, "exact") for item in _items("bbh")), BBH_COPIES)


def _renamed() -> list[Case]:
    return cases_of(
        (text, item.id, "template")
        for item in _items("math")
        if "[asy]" not in item.question
        and (text := rename_variables(item.question, random.Random(item.id))) != item.question
    )


def duplicates_of(name: str, sources: tuple[str, ...]) -> list[Case]:
    """Without their choices, which are often the item's own."""
    return cases_of(
        (row["text"].partition("\nA. ")[0], row["item_id"], row["kind"])
        for row in _rows(f"wide/duplicates/{name}")
        if row["source"].startswith(sources)
        and (row["source"].startswith(NEVER_FITTED) or data.side_of(row["item_id"]) == "report")
    )


def written_for(file: str, name: str) -> list[Case]:
    path, usable = WRITTEN / f"{file}.jsonl", {item.id for item in _items(name)}
    rows = read_lines(path) if path.exists() else ()
    return cases_of((r["text"], r["item_id"], r["kind"]) for r in rows if r["item_id"] in usable)


def _restated(language: str) -> list[Case]:
    return cases_of((pair["b"], pair["id"], "code") for pair in contests.same_pairs(language))


def _in_chinese() -> list[Case]:
    return cases_of((text, item_id, "translation") for item_id, text in contests.in_chinese())


def _corpus(*names: str) -> list[Case]:
    return [Case(row["text"]) for name in names for row in _rows(f"wide/corpus/{name}")]


def _wikipedia() -> list[Case]:
    rows = _rows("wide/corpus/wikipedia")
    return [Case(row["text"]) for row in rows if data.side_of(row["id"]) == "report"]


def row_of(
    key: str,
    title: str,
    benchmark: str | None,
    cases: Callable[[], list[Case]],
    figure: Figure = "recall",
    against: tuple[str, ...] = benchmarks.ALL,
) -> Row:
    return Row(key, title, cases, figure, graded=False, benchmark=benchmark, against=against)


def _of(key: str, title: str, name: str, *sources: str, figure: Figure = "recall") -> Row:
    return row_of(key, title, name, partial(duplicates_of, name, sources), figure)


def _core(key: str, title: str, name: str, cut: Callable[[str], str]) -> Row:
    return row_of(f"core-{key}", title, name, partial(_cores, name, cut), "same")


def stand_in(file: str, title: str, name: str, figure: Figure = "recall") -> Row:
    key = file.replace("_", "-")
    return row_of(key, f"{title} (model-written)", name, partial(written_for, file, name), figure)


def _bdc_rows(name: str) -> list[Row]:
    key, title = BDC[name]
    sources = [f"bdc/{each}" for each in REWORDINGS]
    # GSM8K has no back-translations.
    present = [each for each in sources if (name, each) != ("gsm8k", "bdc/back_translation")]
    return [
        _of(f"reworded-{key}", f"{title} reworded", name, *sources),
        *(_of(f"reworded-{key}-{s[4:]}", f"{title} reworded, {s}", name, s) for s in present),
        _of(f"typos-{key}", f"{title} with typos", name, "bdc/typo"),
        _of(f"context-{key}", f"{title} with an added sentence", name, "bdc/relevant_context"),
        _of(f"translated-{key}", f"{title} in zh and fr, bdc", name, "bdc/translation"),
    ]


def _recode_rows(name: str, title: str) -> list[Row]:
    edits = {
        "typos": "ButterFingersPerturbation",
        "synonyms": "SynonymSubstitution",
        "reworded": "BackTranslation",
    }
    return [
        _of(f"recode-{name}-{key}", f"{title}, recode/{edit}", name, f"recode/{edit}")
        for key, edit in edits.items()
    ]


WIDE = [
    _core("math-drawing", "MATH without its drawing", "math", partial(_DRAWING.sub, "")),
    _core(
        "math-instruction",
        "MATH without its answer instruction",
        "math",
        partial(_INSTRUCTION.sub, ""),
    ),
    _core("codeforces", "Codeforces before its input section", "codeforces", contests.statement),
    row_of("bbh-copies", "BBH copies", "bbh", _bbh, "others"),
    _of("siblings", "GSM8K's story with another question", "gsm8k", "gsm-plus/", figure="sibling"),
    *(
        _of(
            f"siblings-{s}",
            f"GSM8K's story, gsm-plus/{s}",
            "gsm8k",
            f"gsm-plus/{s}",
            figure="sibling",
        )
        for s in ("adding", "reversing")
    ),
    *(row for name in BDC for row in _bdc_rows(name)),
    stand_in("open_questions", "Open questions reworded", "nq_open"),
    _of("statement-mbpp", "MBPP's statement alone, reworded", "mbpp", "soft-text/paraphrase"),
    _of("solution-mbpp", "MBPP's solution alone, ported", "mbpp", "soft-code"),
    _of("mbxp", "MBPP in other programming languages, mbxp", "mbpp", "mbxp"),
    _of(
        "multipl-e", "HumanEval in other programming languages, multipl-e", "humaneval", "multipl-e"
    ),
    _of("translated-humaneval", "HumanEval translated, humaneval-xl", "humaneval", "humaneval-xl"),
    *_recode_rows("humaneval", "HumanEval"),
    *_recode_rows("mbpp", "MBPP"),
    row_of("renamed-math", "MATH with its variables renamed by rule", "math", _renamed, "same"),
    _of("translated-aime", "AIME translated, mmath", "aime24", "mmath"),
    stand_in("contest_restated", "Codeforces restated", "codeforces"),
    stand_in("contest_chinese", "Codeforces in Chinese", "codeforces"),
    *(
        row_of(
            f"leetcode-same-{code}",
            f"LeetCode restated in {code}",
            "leetcode",
            partial(_restated, code),
            against=LEETCODE,
        )
        for code in ("en", "zh")
    ),
    row_of("leetcode-chinese", "LeetCode in Chinese", "leetcode", _in_chinese, against=LEETCODE),
    row_of("false-web", "False matches in web samples", None, partial(_corpus, *WEB), "count"),
    row_of("false-wikipedia", "False matches in Wikipedia", None, _wikipedia, "count"),
]


def control(key: str, title: str, name: str, cases: Callable[[], list[Case]], *against: str) -> Row:
    return row_of(f"control-{key}", title, name, cases, "control", against)


# Each has a scan of its own, since the estimate of false matches is of a whole corpus.
CONTROLS = [
    control(
        "leetcode",
        "Later LeetCode against earlier",
        "leetcode",
        lambda: [*map(Case, contests.earlier_leetcode())],
        "leetcode:later",
    ),
    control(
        "codeforces",
        "Codeforces against other problems",
        "codeforces",
        lambda: [*_corpus("leetcode"), *map(Case, contests.other_codeforces())],
        "codeforces",
    ),
    control(
        "math",
        "MATH against its training split",
        "math",
        partial(_corpus, "math_train"),
        "math:500",
    ),
    *(
        control(
            f"trivia-{name}", f"{name} against trivia", name, partial(_corpus, "trivia"), *QUESTIONS
        )
        for name in ("arc_challenge", "nq_open", "mmlu")
    ),
]
