"""Whether a reply gives an item's answer."""

import re

from unseen.items import final_answers
from unseen.items.item import Item
from unseen.lab.quantities import NUMBER, are_equal, numbers_in, without_markup

# The key in an item's metadata for its other accepted answers, one to a line.
ALSO_RIGHT = "also_right"
_CLAUSE_END = re.compile(r"(?<!\.m)\.\s|\s(?:not|since|because|as|which)\b")
_PROSE = re.compile(r"[^\W\d]{2,} ")
_UNITS = re.compile(r"\s+\([^()\d]*\)$")  # ASDiv's "38 (flowers)"
# What numbers alone would not tell apart: "H2O", "Apollo 11", "3:30 p.m."
_LABEL = re.compile(
    r"\b[A-Z][A-Za-z]*\d\w*|(?<=\d )[ap]\.m\b"
    r"|\b(?!(?:The|An|About|Around|Approximately|Only|At|By|In|On) )[A-Z][a-z]+(?= \d)"
)
_CONSTANT = re.compile(r"\\(?:pi|sqrt)")
_NAMED = re.compile(r"\b([a-z])\s*[:=]\s*")  # MathCAMPS's "{b: 3, m: 5}"
_SIGNS = {"<": "<|(?:less|smaller) than", ">": ">|(?:greater|larger|more) than", "=": "=|equal"}
# A reference with more words than this, and a number, is taken for a worked solution.
_SHORT_ANSWER_WORDS = 8


def final_answer(reference: str) -> str:
    """What a worked solution comes to."""
    reference = without_markup(reference).strip()
    text = _UNITS.sub("", final_answers.marked(reference) or reference)
    numbers = [found[0] for found in NUMBER.finditer(text)]
    if numbers and len(text.split()) > _SHORT_ANSWER_WORDS and not _is_list(text):
        return numbers[-1]
    return text.rpartition("=")[2].strip() or text


def is_right(reply: str, item: Item) -> bool:
    """By what follows the last marker, such as "the answer is", or else by the whole reply."""
    reply = without_markup(final_answers.without_reasoning(reply)).strip()
    if item.choices:
        return _chosen(reply, item.choices) == item.choices[item.answer_index or 0]
    others = str(item.metadata.get(ALSO_RIGHT, "")).splitlines()
    return any(_gives(reply, final_answer(each)) for each in (item.answer or "", *others))


def _gives(reply: str, answer: str) -> bool:
    marked = final_answers.marked(reply)
    if answer in _SIGNS:
        return _sign(marked, reply) == answer
    if NUMBER.search(answer):
        clause = _CLAUSE_END.split(marked)[0]
        count = len(numbers_in(clause))
        # "Answer: after eating 3 eggs, she makes $18" does not lead with its answer.
        is_marked = count == 1 or (count > 1 and not _PROSE.match(clause))
        return _gives_numbers(clause if is_marked else reply, answer, is_marked)
    line = marked or reply.partition("\n")[0]
    wanted, words, clause_words = map(_words, (answer, line, _CLAUSE_END.split(line)[0]))
    size = len(wanted)
    last = [] if words[-size - 1 : -size] == ["not"] else words[-size:]
    return bool(wanted) and wanted in (words[:size], clause_words[-size:], last)


def _gives_numbers(said: str, answer: str, is_marked: bool) -> bool:
    """The first numbers after any working if `said` is marked as the answer, else its last."""
    if not {*_words(" ".join(_LABEL.findall(answer)))} <= {*_words(said)}:
        return False
    wanted, present = ({*_CONSTANT.findall(text)} for text in (answer, said))
    if not wanted <= present or (is_marked and wanted != present):
        return False
    named, own = _named(answer), _named(said)
    if answer.startswith("{") and named and named.keys() <= own.keys():
        return all(are_equal(own[name], value) for name, value in named.items())
    if _is_list(answer):  # "(1,100)" is a pair, and pairs have no order
        values = sorted(numbers_in(answer))
        return are_equal(sorted(numbers_in(said.replace(",", ";"))[-len(values) :]), values)
    values = numbers_in(answer)
    if not is_marked:
        return are_equal(numbers_in(said)[-len(values) :], values)
    results = numbers_in(said.rpartition("=")[2])
    is_one_each = 0 < len(results) < len(values)  # as in "x = 3, y = 5"
    return are_equal((numbers_in(said) if is_one_each else results)[: len(values)], values)


def _named(text: str) -> dict[str, list]:
    """The last value that each letter is given."""
    _, *parts = _NAMED.split(text)
    return {n: numbers_in(value)[:1] for n, value in zip(parts[::2], parts[1::2], strict=True)}


def _is_list(answer: str) -> bool:
    return answer.startswith("[(") and answer.endswith("]")  # MathCAMPS's pairs of factors


def _sign(marked: str, reply: str) -> str | None:
    """Of the marked line, or else the last that has one. Beside `<` or `>`, `=` is working."""
    for line in (_CLAUSE_END.split(marked)[0], *reversed(reply.splitlines())):
        if found := [sign for sign, pattern in _SIGNS.items() if re.search(pattern, line)]:
            return None if found[:2] == ["<", ">"] else found[0]
    return None


def _chosen(reply: str, choices: tuple[str, ...]) -> str | None:
    """A bare letter is a letter. Anything else is first tried as a choice's text."""
    line = final_answers.marked(reply) or reply.partition("\n")[0]
    lettered = {chr(65 + n): choice for n, choice in enumerate(choices)}
    if (bare := line.strip("(). ")) in lettered:
        return lettered[bare]
    for spell in (str.split, _words):
        for letter, choice in lettered.items():
            text = without_markup(choice)
            if spell(reply) and spell(text) == spell(reply):
                return choice
            if spell(line) and spell(line) in (spell(text), spell(f"{letter} {text}")):
                return choice
    named = final_answers.choice_in(f"answer: {line}", is_label=True)
    return lettered.get(named or final_answers.choice_in(reply) or "")


def _words(text: str) -> list[str]:
    """With the signs that tell one formula from another."""
    words = re.findall(r"\w+|[<>=+*/^]|-(?![^\W\d])|(?<!\w)-|\.(?=\d)", text.casefold())
    return [word for word in words if word not in ("a", "an", "the")] or words
