"""How predictions are scored against the labels. A model's reply counts from 0 to 1."""

import logging
import re
import string
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import eq
from statistics import fmean
from types import ModuleType

import numpy as np

from unseen.common.messages import UnseenError, install_command
from unseen.items.final_answers import after_marker, choice_in

# A sign, a point or a fraction's bar, which changes a number.
_NUMBER = r"((?<![\w.-])-(?=[$€£]?\d)|(?<=\d)[./](?=\d))"
_PROSE = re.compile(r"[^\W\d]{3}|\b(?i:is|it|so|be|to|of|or)\b|^\w:\s")
_AS_LATEX = {  # from the way that formulas are typed
    r"^\*\*(.+)\*\*$": r"\1",
    r"\*\*": "^",
    "π": r"\\pi ",
    r"√(\d+|\w)": r"\\sqrt{\1}",
    r"(?<![\\a-z])sqrt\(([^()]*)\)": r"\\sqrt{\1}",
    r"(?<![\\a-z])(pi|sin|cos|tan|log|ln)\b": r"\\\1",
    r"^(-?[\d.]+)[eE]([-+]?\d+)$": r"\1 \\times 10^{\2}",
}
_MATH_SECONDS = 5  # for one expression


def _tokens(text: str) -> list[str]:
    """As SQuAD's scorer has them: in lower case, with no punctuation and no articles."""
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"(?<=\d)(?:\.0+|(\.\d*[1-9])0+)\b", r"\1", text)  # trailing zeros
    parts = re.split(_NUMBER, text.replace("−", "-"))
    parts[::2] = ["".join(each for each in part if not _is_mark(each)) for part in parts[::2]]
    words = "".join(parts).split()
    # An answer may be nothing but an article or a mark.
    return [each for each in words if each not in ("a", "an", "the")] or words or text.split()


def _is_mark(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character)[0] == "P"


def exact_match(answer: str, reply: str) -> float:
    return _tokens(answer) == _tokens(reply)


def token_f1(answer: str, reply: str) -> float:
    wanted, given = Counter(_tokens(answer)), Counter(_tokens(reply))
    return 2 * (wanted & given).total() / (wanted.total() + given.total())


def same_choice(answer: str, reply: str) -> float:
    return answer == choice_in(reply)


def math_library() -> ModuleType:
    try:
        import math_verify
    except ImportError:
        cause = "the metric math needs the `math` extra"
        raise UnseenError(cause, fix=install_command("math")) from None
    logging.getLogger("math_verify").setLevel(logging.CRITICAL)  # its warnings would quote labels
    return math_verify


def same_value(answer: str, reply: str) -> float:
    if len({re.sub(r"\\text\{(.*)\}", r"\1", each) for each in (answer, reply)}) == 1:
        return 1.0
    library = math_library()
    # It keeps time by a signal, which only the main thread can have.
    seconds = _MATH_SECONDS if threading.current_thread() is threading.main_thread() else None
    values = (library.parse(_delimited(each), parsing_timeout=seconds) for each in (answer, reply))
    return library.verify(*values, timeout_seconds=seconds)


def _delimited(text: str) -> str:
    """The library finds a formula only between delimiters, which a bare answer lacks."""
    text = text.rpartition("####")[2].strip()  # as GSM8K ends a solution
    formula = after_marker(re.sub(r"(?i)\bresult\b", "answer", text)).strip() or text
    for typed, written in _AS_LATEX.items():
        formula = re.sub(typed, written, formula)
    is_marked = re.search(r"\\boxed|\\\(|\\\[|(?<!\\)\$.+\$", text, re.DOTALL)
    is_prose = _PROSE.search(re.sub(r"\\[a-zA-Z]+(\{[a-zA-Z ]+\})?", " ", formula))
    return text if is_marked or is_prose else f"${formula.strip('$.')}$"


def _macro_f1(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import f1_score

    codes = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    true, guessed = ([codes.get(each, -1) for each in side] for side in (labels, guesses))
    return f1_score(true, guessed, labels=range(len(codes)), average="macro", zero_division=0)


def _auc(labels: Sequence, guesses: Sequence) -> float:
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(np.equal(labels, max(labels)), guesses)


def _by_best_answer(compare: Callable[[str, str], float]) -> "Metric":
    def score(labels: Sequence[list[str]], replies: Sequence[str]) -> float:
        pairs = zip(labels, replies, strict=True)
        return fmean(
            max(compare(a, reply) for a in answers) if reply else 0 for answers, reply in pairs
        )

    return Metric(score, takes_text=True)


@dataclass(frozen=True)
class Metric:
    score: Callable[[Sequence, Sequence], float]
    takes_numbers: bool = False
    is_error: bool = False  # lower is better, and there is no top
    # Items for each one's worth of evidence, where a score hangs on the rarer class.
    thinning: int = 1
    takes_text: bool = False  # a label is a list of accepted answers, and a reply may be empty


METRICS = {
    "accuracy": Metric(lambda a, b: fmean(map(eq, a, b))),
    "macro_f1": Metric(_macro_f1, thinning=2),
    "auc": Metric(_auc, takes_numbers=True, thinning=2),
    "mae": Metric(lambda a, b: np.abs(np.subtract(a, b)).mean(), True, True),
    "rmse": Metric(lambda a, b: np.sqrt(np.square(np.subtract(a, b)).mean()), True, True),
    "exact_match": _by_best_answer(exact_match),
    "token_f1": _by_best_answer(token_f1),
    "choice": _by_best_answer(same_choice),
    "math": _by_best_answer(same_value),
}

_OTHER_NAMES = {"em": "exact_match", "acc": "accuracy", "f1": "macro_f1", "roc_auc": "auc"}


def rarity(metric: str, labels: Sequence) -> int:
    """A power of two, so that the public figure does not count a class."""
    if METRICS[metric].thinning == 1:
        return 1
    shares = np.array(list(Counter(labels).values())) / len(labels)
    # An AUC is as sure as its rarer class allows, and a macro F1 is a mean over the classes.
    times = 1 / (2 * shares.min()) if metric == "auc" else np.mean(1 / shares) / len(shares)
    return 2 ** round(np.log2(times))


def metric_name(given: str) -> str:
    name = given.strip().lower().replace("-", "_")
    if (name := _OTHER_NAMES.get(name, name)) not in METRICS:
        raise UnseenError(f"unknown metric {given!r}", fix=", ".join(METRICS))
    return name
