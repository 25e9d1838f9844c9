"""Each item's core: what makes it that problem, with its dressing and its passage set apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from unseen.items import dressing
from unseen.items.item import AnswerKey, Item, with_right_choices

_ANNOUNCED_PASSAGE = re.compile(
    r"\W*(?:(?:this|the|these) questions? .{0,40}refers? to the following information\.?\s*"
    r"|(?=read the (?:following |text below|passage|excerpt))|(?=passage:|context:))",
    re.IGNORECASE,
)
_QUESTION_FIRST = re.compile(r"(?im)^question: *(.+)\s*^(?:passage|context|text): *((?s:.+))")
_SENTENCE_END = re.compile(r"[.?!][\"'”’)]*\s+(?=[A-Z\"“])")
_CODE_LINE = re.compile(
    r"^\s*(?:def \w+\(|function \w+\(|#include\s*<|(?:pub )?fn \w+|func \w+\()", re.MULTILINE
)
_POSES = re.compile(
    r"[?？]|\b(?:find|determine|calculate|compute|solve|evaluate|simplify|write|return|count|print"
    r"|output|prove|convert|factor|express|what|which|how)\b",
    re.IGNORECASE,
)
# Fewer shared words than this are an instruction, not a passage.
MIN_PASSAGE_WORDS = 60
# A sentence that opens or closes this many different questions is dressing.
SHARED_BY = 4
# Dressing stays on if fewer words than this would be left, since it must then hold the problem.
FEWEST_WORDS, FEWEST_BEFORE_SECTIONS = 3, 6


def is_program(text: str) -> bool:
    return _CODE_LINE.search(text) is not None


def is_programming_task(item: Item) -> bool:
    if item.choices:
        return False
    return bool(item.tests) or is_program(f"{item.question}\n{item.answer or ''}")


def cores_of(items: Sequence[Item]) -> list[Item]:
    """The items of one benchmark, each with its core as its question."""
    bare = [_stated(_without_tools(item)) for item in items]
    return _without_instructions(_with_passages_apart(_with_options_apart(bare)))


def _size(text: str) -> int:
    return len(dressing.words_of(text[:400]))


def _without_tools(item: Item) -> Item:
    """A list of tools is a passage, of which many things may be asked."""
    tools, request = dressing.tools_and_request(item.question)
    is_parted = tools and not item.passage and _size(request) >= FEWEST_WORDS
    return replace(item, passage=tools, question=request) if is_parted else item


def _stated(item: Item) -> Item:
    statements = (*item.statements, *dressing.informal_statements(item.question))
    return replace(item, question=_statement(item.question), statements=statements)


def _statement(question: str) -> str:
    if theorem := dressing.theorem_of(question):
        return theorem
    text = dressing.without_drawings(question)
    starts = dressing.section_starts(text)
    if is_program(text[: min(starts, default=len(text))]):
        # A function's examples are inside it. What it is run on is not.
        return text.rpartition("\n\nInput: ")[0] or text
    ends = (start for start in starts if _size(text[:start]) >= FEWEST_BEFORE_SECTIONS)
    return text[: next(ends, len(text))].strip() if _size(text) >= FEWEST_WORDS else question


def _with_options_apart(items: list[Item]) -> list[Item]:
    parted, keys = list(items), list[AnswerKey | None]([None] * len(items))
    for n, item in enumerate(items):
        found = not item.choices and not item.tests and dressing.inline_options(item.question)
        # If a question follows the list, the list is its givens.
        if found and found[0] and all(map(_says_nothing, dressing.sentences(found[2]))):
            parted[n] = replace(item, question=found[0], choices=found[1])
            keys[n] = AnswerKey(item.answer.strip(), ()) if item.answer else None
    return with_right_choices(parted, keys)


def _says_nothing(sentence: str) -> bool:
    return _size(sentence) <= 1 or dressing.is_instruction(sentence)


def _only_instructs(line: str) -> bool:
    return "?" not in line and _size(line) > 1 and all(map(_says_nothing, dressing.sentences(line)))


def _cuts(question: str) -> Iterator[tuple[str, str]]:
    """Ways to part a text into a passage and a question, the likeliest first."""
    while (last := question.rpartition("\n"))[0] and _only_instructs(last[2]):
        question = last[0].strip()
    if labelled := _QUESTION_FIRST.search(question):
        yield labelled[2], labelled[1]
    passage, _, last_line = question.rpartition("\n")
    while passage and len(last_line.split()) < 3:
        passage, _, line = passage.rpartition("\n")
        last_line = f"{line}\n{last_line}"
    if passage:
        yield passage.strip(), last_line
    for end in list(_SENTENCE_END.finditer(question))[:-3:-1]:
        yield question[: end.end()].strip(), question[end.end() :]


def _with_passages_apart(items: list[Item]) -> list[Item]:
    """Move a passage out of the question if it is announced as one, or if other items ask other
    things of it. A closing note asks nothing."""
    cuts: dict[int, list[tuple[str, str]]] = {}
    questions_of = defaultdict(set)
    for n, item in enumerate(items):
        if not item.passage and item.question.count(" ") > 20 and not is_programming_task(item):
            cuts[n] = list(_cuts(item.question.strip()))
            for passage, question in cuts[n]:
                if asked := "".join(filter(_POSES.search, dressing.sentences(question))).strip():
                    questions_of[passage].add(question if item.choices else asked)
                elif item.choices and not question.endswith("."):
                    questions_of[passage].add(question)
    parted = list(items)
    for n, options in cuts.items():
        announced = _ANNOUNCED_PASSAGE.match(items[n].question)
        for passage, question in options:
            shared = len(questions_of[passage]) > 1 and len(passage.split()) >= MIN_PASSAGE_WORDS
            if announced or shared:
                passage = _ANNOUNCED_PASSAGE.sub("", passage, count=1) if announced else passage
                parted[n] = replace(items[n], passage=passage, question=question)
                break
    return parted


def _without_instructions(items: list[Item]) -> list[Item]:
    parts = {
        item.question: dressing.sentences(item.question)
        for item in items
        if not is_program(item.question)
    }
    users = Counter(each for own in parts.values() for each in {part.strip() for part in own})

    def is_dressing(sentence: str) -> bool:
        is_shared = users[sentence.strip()] >= SHARED_BY and _size(sentence) > FEWEST_WORDS
        return is_shared or dressing.is_instruction(sentence)

    cores = {question: _trimmed(own, is_dressing) for question, own in parts.items()}
    # Whatever alone tells items apart is core.
    questions = Counter(cores.values())
    return [
        replace(item, question=core)
        if (core := cores.get(item.question)) and questions[core] == 1
        else item
        for item in items
    ]


def _trimmed(parts: list[str], is_dressing: Callable[[str], bool]) -> str:
    """A closing sentence goes only if the question is asked before it, and a shared opening only
    if it is not the set-up that the rest asks about."""
    first, end = 0, len(parts)
    while end > 1 and "?" not in parts[end - 1] and is_dressing(parts[end - 1]):
        end -= 1
    while end < len(parts) and not any(map(_POSES.search, parts[:end])):
        end += 1
    while first < end - 1 and is_dressing(parts[first]) and not re.search(r"\d", parts[first]):
        first += 1
    core = "".join(parts[first:end]).strip()
    return core if _size(core) >= FEWEST_WORDS else "".join(parts).strip()
