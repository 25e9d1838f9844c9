"""Problems with their rewordings, variants and near misses, from the public and written pairs.

A fifth of the problems is kept from the encoder and the word lists. The verdict is fitted on those,
since on the others the two would look better than they are.
"""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property

from fitting.sources import SETS, lot, rows, written
from unseen.items.cores import cores_of
from unseen.items.item import Item

WRITTEN_SETS = (
    "reworded",
    "invented",
    "instructions",
    "languages",
    "contests",
    "tasks",
    "maths",
    "cases",
)
# Written rewordings are the nearest to real ones, so the verdict gets more of them.
FOR_THE_VERDICT, WRITTEN_FOR_THE_VERDICT = 0.2, 0.4
_ENGLISH = re.compile(r"(?i)\b(?:the|which|what|who|how|when|where|give)\b")


@dataclass
class Problem:
    source: str
    group: str
    text: str
    same: list[str] = field(default_factory=list)
    variant: list[str] = field(default_factory=list)
    other: list[str] = field(default_factory=list)
    row: dict = field(default_factory=dict)  # as written: its answer, choices or tests
    languages: dict[str, str] = field(default_factory=dict)  # of each text, where it is given

    @cached_property
    def core(self) -> str:
        """Without a contest's sections, as the scan sees it."""
        is_contest = self.source == "written/contests"
        return cores_of([Item("", self.text)])[0].question if is_contest else self.text


@cache
def is_english(text: str) -> bool:
    """Or a program."""
    if text in _languages():
        return _languages()[text]
    letters = "".join(filter(str.isalpha, text))
    return len(letters.encode()) < 1.03 * len(letters) + 2


@cache
def _languages() -> dict[str, bool]:
    """Whether each text is English, where its source says."""
    found = {}
    for each in problems(False) + problems(True):
        found |= {
            text: code == "en" or len(code) > 2 or code == "go"
            for text, code in each.languages.items()
        }
        is_foreign = each.source.endswith(("exams_parallel", "qald9_plus", "languages"))
        found |= {each.text: False} if is_foreign and not _ENGLISH.search(each.text) else {}
    return found


@cache
def problems(for_verdict: bool) -> list[Problem]:
    found = []
    for name in WRITTEN_SETS:
        for row in written(name):
            if (lot(row["question"]) < WRITTEN_FOR_THE_VERDICT) == for_verdict:
                lists = (row.get(label, []) for label in ("same", "variant", "other"))
                found.append(
                    Problem(f"written/{name}", row["question"], row["question"], *lists, row)
                )
                codes = row.get("same_lang") or [row.get("lang", "en")] * len(row["same"])
                found[-1].languages = dict(zip(row["same"], codes, strict=False))
                found[-1].languages |= dict.fromkeys(row.get("other", []), row.get("lang", "en"))
    kept = {
        row["question"]
        for name in WRITTEN_SETS
        for row in written(name)
        if lot(row["question"]) < WRITTEN_FOR_THE_VERDICT
    }
    for name in (name for name in SETS if name.startswith("pairs/")):
        by_text: dict[tuple[str, str], Problem] = {}
        for row in rows(name):
            # MSVAMP translates SVAMP, so the two must agree on a problem's side.
            key = row["a"][:30].lower() if "svamp" in name else f"{name} {row['group']}"
            if (lot(key) < FOR_THE_VERDICT or row["a"] in kept) == for_verdict:
                own = by_text.setdefault((key, row["a"]), Problem(name, key, row["a"]))
                getattr(own, row["label"]).append(row["b"])
                own.languages[row["b"]] = row["lang_b"]
        found += by_text.values()
    return found
