"""How a language model's reply is compared with one accepted answer, from 0 to 1."""

import logging
import re
import string
import threading
import unicodedata
from collections import Counter
from types import ModuleType

from unseen.errors import UnseenError, install_command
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
