"""What can be taken off a question, or swapped, and leave the same problem.

Drawings, sections and listed options are known by their markup. An instruction is known by its
words, through a small model that `fitting/instructions.py` makes.
"""

import re
from functools import cache
from importlib.resources import files
from itertools import filterfalse, pairwise

import orjson

from unseen.kernels.alphabet import DRAWING_MARKS

_DRAWING = re.compile(
    "|".join(
        f"{re.escape(opening)}(?:(?!{re.escape(opening)}).)*?{re.escape(closing)}"
        for opening, closing in DRAWING_MARKS
    ),
    re.DOTALL,
)
_SECTIONS = (
    "(?:(?:sample|example|standard) )?(?:input|output|interaction)s?(?: (?:format|specification))?"
    "|(?:for )?examples?|samples?|constraints?|limits|notes?|explanation|scoring|hints?|format"
    "|(?:输入|输出|输入输出)(?:格式|描述|样例)?|示例|样例|提示|说明|数据范围"
)
_HEADING = re.compile(rf"^[-=#*_ \t【]*(?:{_SECTIONS})[ #\d]*[-=*_:：】 \t\r]*$", re.I | re.M)
# With more on its line, a label opens a section only if that is a solved example or a limit.
_LABELLED = re.compile(
    r"^[#* ]*(?:constraints|format|examples?[ \d]*|input(?=:(?s:.{1,400}?)output:))\**:",
    re.I | re.M,
)
_FENCE = re.compile(r"\n```\w*\r?\n((?:(?!```).)*)```\s*$", re.DOTALL)
_NO_BODY = re.compile(r"(?::|\bpass|\.\.\.|\{[\s};]*)\s*$")
_OPTION = re.compile(r"(?:(^[ \t]*)|[ \t]|\$?\\\w+ ?\{)(\()?([A-Z])(?(2)\)|[.):](?=\s))\}?", re.M)
_BULLETS = re.compile(r"^(?:options|choices):[ \t\r]*((?:\n[-*] .+){2,})", re.I | re.M)
_LEAD_IN = re.compile(r"\s(?:answer )?(?:options|choices):\s*$", re.I)
_SENTENCE_END = re.compile(r"(?<=[.?!。？])[\"'”’)$]*\s+(?![a-z])|(?<=[。？])|\s*\n\s*")
_SCHEMA_KEY = re.compile(r"""["'](?:parameters|description|required|properties|type)["']: ?""")
_JSON_START = re.compile(r"""[\[{][\s\[{]*["']""")
_JSON_END = re.compile(r"[\]}][\s\]}]*(?:</\w+>)?(?![\s\]}]*,\s*[\"'{\[])(?![\s\]}]*[\]}])")
_PARAMETERS = re.compile(r"""["'](?:parameters|arguments|input_schema)["']:""")
# An offer and then a line for each tool; or functions, and then a user.
_OFFERS_TOOLS = re.compile(
    r"(?is)\A.{0,300}?\b(?:tools|APIs|access to [^.]{0,30}functions)\b[^\n]*+"
    r"(?>.*?\n[^\w\n]*\w+[:(]){3}"
    r"|\A\s*(?:Function:\s*)?def \w+\(.*\n(?:user|human)[ \w]{0,9}:"
)
_OF_TOOLS = re.compile(r"(?i)\b(?:functions|tools|(?:function|tool)[ _-]call|invoke)")
_USER_TURN = re.compile(
    r"(?im)^(?![ \t]{2})[^\w\n]*(?:user|human|(?:user )?(?:query|questions?|request))\W{0,3}?[:\n]"
)
_REPLY_TURN = re.compile(r"(?im)^[^\w\n]*assistant\W{0,3}(?:[:\n]|$)")
_THEOREM = re.compile(
    r"^(?:(?:theorem|lemma) +\S+|example)\s+([({\[:].*?)"
    r"(?::=\s*(?:by|begin|sorry|\Z)|(?P<bare>\Z))",
    re.M | re.S,
)
_INFORMAL = re.compile(r"/--(.*?)-/", re.DOTALL)
_WORD = re.compile(r"[a-z]{2,}|\d+|[^\W\d]")
# A longer sentence is no instruction, whatever its words.
LONGEST_INSTRUCTION = 40


def without_drawings(text: str) -> str:
    return _DRAWING.sub(" ", text).strip()


def tools_and_request(text: str) -> tuple[str, str]:
    """The functions that a model may call, and what it is asked. Or nothing."""
    marks = [found.start() for found in _SCHEMA_KEY.finditer(text)]
    opening = (
        len(marks) >= 3 and _PARAMETERS.search(text) and _JSON_START.search(text, 0, marks[0] + 2)
    )
    if opening and (closing := _JSON_END.search(text, marks[-1])):
        tools = text[opening.start() : closing.end()]
        sides = [text[closing.end() :], text[: opening.start()]]
    elif (turns := list(_USER_TURN.finditer(text))) and _OFFERS_TOOLS.match(text):
        tools, sides = text[: turns[-1].start()].strip(), [text[turns[-1].start() :]]
    else:
        return "", ""
    sides.sort(key=lambda side: not _USER_TURN.search(side))
    said = [_REPLY_TURN.split(_USER_TURN.split(side)[-1])[0] for side in sides]
    # What speaks of the tools is the prompt's, unless nothing else is said.
    asked = ["".join(filterfalse(_OF_TOOLS.search, sentences(each))) for each in said]
    return tools, next((each.strip() for each in asked + said if len(each.split()) > 2), "")


def theorem_of(text: str) -> str:
    """What a theorem in Lean states: without its imports, its name and the start of its proof."""
    found = _THEOREM.search(text)
    is_lean = found and (found["bare"] is None or text.startswith("import "))
    return found[1].strip() if found and is_lean else ""


def informal_statements(text: str) -> list[str]:
    """A theorem's docstring says the same in words."""
    return [each.strip() for each in _INFORMAL.findall(text)[-1:] if theorem_of(text)]


def section_starts(text: str) -> list[int]:
    """Where input and output sections, examples, constraints and a closing code stub start."""
    starts = [
        found.start() for pattern in (_HEADING, _LABELLED) for found in pattern.finditer(text)
    ]
    if (fence := _FENCE.search(text)) and _NO_BODY.search(fence[1]) and "return" not in fence[1]:
        starts.append(fence.start())
    return sorted(starts)


def inline_options(text: str) -> tuple[str, tuple[str, ...], str] | None:
    """The text before a list of options, the options, and what follows them."""
    if bullets := _BULLETS.search(text):
        options = tuple(line[2:].strip() for line in bullets[1].strip().splitlines())
        return text[: bullets.start()].strip(), options, text[bullets.end() :]
    labels: list[re.Match[str]] = []
    for label in _OPTION.finditer(text):
        if label[1] is not None or label[2]:
            if label[3] == "A":
                labels = [label]
            elif labels and ord(label[3]) == ord(labels[-1][3]) + 1:
                labels.append(label)
    # On one line, two labels may as well be the names of two things.
    if len(labels) < (2 if all(label[1] is not None for label in labels) else 3):
        return None
    end = (text + "\n").index("\n", labels[-1].end())
    ends = [*(label.start() for label in labels[1:]), end]
    options = tuple(text[a.end() : b].strip() for a, b in zip(labels, ends, strict=True))
    return _LEAD_IN.sub("", text[: labels[0].start()]).strip(), options, text[end:]


def sentences(text: str) -> list[str]:
    """Each with the space after it, so that together they are the text."""
    ends = sorted({0, len(text), *(gap.end() for gap in _SENTENCE_END.finditer(text))})
    return [text[start:end] for start, end in pairwise(ends)]


def words_of(sentence: str) -> list[str]:
    return ["0" if word.isdigit() else word for word in _WORD.findall(sentence.lower())]


def is_instruction(sentence: str) -> bool:
    """Whether it only says how to answer: "Express your answer as a common fraction."."""
    weights, words = _instruction_weights(), words_of(sentence)
    odds = weights[""] + sum(weights.get(word, weights["?"]) for word in set(words))
    return len(words) <= LONGEST_INSTRUCTION and odds > 0


@cache
def _instruction_weights() -> dict[str, float]:
    """Log-odds by word; under "?" for any other word, and under "" the intercept."""
    return orjson.loads((files("unseen") / "data/instructions.json").read_bytes())
