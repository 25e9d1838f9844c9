"""Whether an item's answer follows its question."""

import re

import numpy as np

from unseen.corpus.batch import TextBatch
from unseen.items import final_answers
from unseen.items.forms import Role
from unseen.items.item import Item
from unseen.kernels.scan.copies import find_choices, find_copy
from unseen.kernels.tokens import QUESTION
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.hits import Hit
from unseen.scanning.matching.options import are_listed
from unseen.scanning.matching.text import Text

# In tokens: "right after" the question, and the length of a worked solution.
RIGHT_AFTER, SOLUTION = 6, 400
SHORT_QUESTION = 20  # tokens; a longer one's words are no plain statement by chance
REPLY_FIELDS = 6  # reasoning, tool calls and their results may come before the answer
ASKING_ROLES = ("user", "human", "system")
LONG_SOLUTION = 8000  # tokens; only an answer that is marked as final counts this far on

_NEXT_PROBLEM = re.compile(
    r"\n\W{0,6}(?:(?:problem|question|exercise|example|q) ?\d*[*]*[:.]|problem \d|问题|题目)", re.I
)
_ANNOUNCES = re.compile(
    r"(?:answer|####|boxed|solution|result|\bA:|=|答案?)(?:\W|is|be|the|[是为為])*$", re.I
)
_NUMBER = re.compile(r"\s*([-−]?)\$?[\d,.]+\s*")
_MINUS_BEFORE = re.compile(r"(?<![\w)])[-−]\$?$")
_LABEL_BEFORE = re.compile(r"(?<!\w)([A-Za-z]|\d)(?:[.):\]]| [-–])\s*\W?$")
_LABEL_GIVEN = re.compile(
    r"(?i:answer|solution|correct (?:option|choice)|\bans)\w*(?:\W|is|option|choice)*?"
    r"(?<!\w)([A-Z\d]|[b-j]|a(?! \w))(?!\w)"
    r"|^\W*([A-J])(?:[.):\]]|[ \t]*$)",
    re.MULTILINE,
)
# A chat that a template has made into one string.
_TURN = (
    r"(?:\n|[^\w\s]) *(?:{0}) ?:"
    r"|<\|?(?:im_start\|>|start_header_id\|>|start_of_turn>)?(?:{0})\b|{1}"
)
_REPLY = re.compile(_TURN.format("assistant|response|gpt|model", r"\[/INST\]").encode(), re.I)
_ASKING = re.compile(_TURN.format("user|human|instruction", r"\[INST\]").encode(), re.I)
REPLY_MARK_BYTES = 100
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}
_ASKS_WHETHER = re.compile(
    r"(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would|should)\b", re.I
)
_TRUTH_GIVEN = re.compile(
    r"(?:\A|\b(?:answer|A)\W+(?:is\W+)?)(yes|no|true|false)\b(?! (?!it\b|because\b)\w)", re.I
)


def _written_reply(text: Text, start: int, stop: int) -> tuple[int, int] | None:
    """The tokens of a reply that a role's mark opens soon after `start`, in the same field."""
    starts, low = text.tokens.starts[start:stop], int(text.tokens.ends[start - 1])
    data = text.batch.utf8()[0][low : text.tokens.ends[stop - 1]].tobytes()
    if not (opened := _REPLY.search(data, 0, REPLY_MARK_BYTES)):
        return None
    closed = _ASKING.search(data)
    edges = [low + opened.end(), low + (closed.start() if closed else len(data))]
    first, last = (start + np.searchsorted(starts, edges)).tolist()
    return first, last


def _following(
    text: Text, end: int, document: int, reach: int = SOLUTION
) -> list[tuple[int, int, bool]]:
    """(start, end, is a reply) for the rest of the question's field, and the fields after it."""
    bounds, roles = text.tokens.piece_bounds, text.batch.roles
    piece = int(np.searchsorted(bounds, end - 1, "right")) - 1
    stretches = [(end, min(int(bounds[piece + 1]), end + reach), False)]
    if end < stretches[0][1] and (reply := _written_reply(text, end, stretches[0][1])):
        stretches = [(end, reply[0], False), (*reply, True)]
    for later in range(
        piece + 1, min(piece + 1 + REPLY_FIELDS, text.batch.first_piece[document + 1])
    ):
        if roles is not None and str(roles[later].as_py()).lower() in ASKING_ROLES:
            break
        stretches.append((int(bounds[later]), int(bounds[later + 1]), True))
    return [stretch for stretch in stretches if stretch[0] < stretch[1]]


def _written_after(text: Text, end: int, document: int) -> list[tuple[str, bool]]:
    """(text, is a reply) up to the next problem, with the braces and signs that tokens omit."""
    tokens, offsets, found = text.tokens, text.batch.utf8()[1], []
    for start, stop, is_reply in _following(text, end, document, LONG_SOLUTION):
        piece = int(np.searchsorted(tokens.piece_bounds, start, "right")) - 1
        first = offsets[piece] if start == tokens.piece_bounds[piece] else tokens.ends[start - 1]
        last = offsets[piece + 1] if stop == tokens.piece_bounds[piece + 1] else tokens.starts[stop]
        written, *later = _NEXT_PROBLEM.split(text.between(int(first), int(last)), maxsplit=1)
        found.append((written, is_reply))
        if later and not is_reply:
            break
    return found


def _finals_in(after: list[tuple[str, bool]]) -> list[str]:
    """Outside a reply, only the first of each sort: later ones answer other questions."""
    return [
        final
        for written, is_reply in after
        for sort in final_answers.stated(written)
        for final in (sort if is_reply else sort[:1])
    ]


def _before(text: Text, token: int, size: int) -> str:
    start = int(text.tokens.starts[token])
    return text.between(max(0, start - size), start)


def _right_choice(item: Item) -> int | None:
    """A worked solution may end in the letter."""
    if item.answer_index is not None:
        return item.answer_index
    letter = final_answers.letter_and_rest(final_answers.final_of(item) or "")[0]
    return ord(letter) - ord("A") if letter and ord(letter) - ord("A") < len(item.choices) else None


def _choice_is_given(text: Text, index: Index, item: int, end: int, document: int) -> bool:
    number, high = _right_choice(index.items[item]), text.documents[document + 1]
    if number is None:
        return False
    right = index.forms.choices[item, 0] + number
    label = chr(ord("A") + number)
    share, first, last = find_choices(text.tokens, end, high, index.forms, item)
    if share > 0.5:
        at = find_copy(text.tokens, first, last, index.forms, right)
        if at >= 0 and (written := _LABEL_BEFORE.search(_before(text, at, 8))):
            label = written[1].upper()
        end = last
    opens_a_list = share <= 0.5 and are_listed(text, end, document)  # whose label is no answer
    length = index.forms.bounds[right + 1] - index.forms.bounds[right]
    choice, after = index.items[item].choices[number], _written_after(text, end, document)
    stated = _finals_in(after)
    letters = [final for final in stated if final_answers.letter_and_rest(final)[0]]
    for start, stop, is_reply in _following(text, end, document):
        if is_reply and letters:  # a reply that weighs every choice names the right one too
            break
        if opens_a_list and not is_reply:
            continue
        stop = stop if is_reply else min(stop, start + 2 * RIGHT_AFTER + length)
        given = _LABEL_GIVEN.search(text.quote(start, stop))
        # Further on in the same field, a bare letter labels an option of the next question.
        if given and (given[1] or is_reply or not given.start()):
            if (given[1] or given[2]).upper() == label:
                return True
            if given[1] and given[1].isalpha():
                return False
        if find_copy(text.tokens, start, stop, index.forms, right) >= 0:
            return True
    if any(final_answers.agree(f"({label}) {choice}", final) for final in letters or stated):
        return True
    if letters or not after:
        return False
    announced = rf"answer(?: is|:)\W*{re.escape(choice.strip(' .'))}\b"
    return re.search(announced, after[0][0], re.I) is not None


def _final_is_given(text: Text, index: Index, final: str, end: int, document: int) -> bool:
    stated = _finals_in(_written_after(text, end, document))
    if any(final_answers.agree(final, each) for each in stated):
        return True
    letter, rest = final_answers.letter_and_rest(final)
    if letter and not rest:
        if stated:
            return False
        final = letter
    wanted = index.vocabulary.tokenise(TextBatch.of_texts([final])).keys
    number = _NUMBER.fullmatch(final)
    for start, stop, is_reply in _following(text, end, document) if len(wanted) else ():
        for at in (start + np.flatnonzero(text.tokens.keys[start:stop] == wanted[0])).tolist():
            if number and bool(number[1]) != bool(_MINUS_BEFORE.search(_before(text, at, 8))):
                continue
            if np.array_equal(text.tokens.keys[at : min(stop, at + len(wanted))], wanted) and (
                is_reply or at - start < RIGHT_AFTER or _ANNOUNCES.search(_before(text, at, 24))
            ):
                return True
    return False


def _truth_of(item: Item) -> bool | None:
    """The answer to a yes-or-no question. SuperGLUE's BoolQ writes it as 0 or 1."""
    answer = (item.answer or "").strip().lower()
    if answer in ("0", "1") and item.passage and _ASKS_WHETHER.match(item.question):
        return answer == "1"
    return _TRUTH.get(answer)


def _truth_is_given(text: Text, truth: bool, end: int, document: int) -> bool:
    for start, stop, _ in _following(text, end, document):
        if given := _TRUTH_GIVEN.search(text.quote(start, stop)):
            return _TRUTH[given[1].casefold()] == truth
    return False


def answer_follows(text: Text, index: Index, item: int, end: int, document: int) -> bool:
    """`end` is the token after the question."""
    if index.items[item].choices:
        return _choice_is_given(text, index, item, end, document)
    if (truth := _truth_of(index.items[item])) is not None:
        return _truth_is_given(text, truth, end, document)
    if (final := final_answers.final_of(index.items[item])) and _final_is_given(
        text, index, final, end, document
    ):
        return True
    if len((index.items[item].answer or "").split()) <= final_answers.SHORT_ANSWER_WORDS:
        return False
    form = index.forms.solution[item, 0]
    return form >= 0 and any(
        find_copy(text.tokens, start, stop, index.forms, form) >= 0
        for start, stop, _ in _following(text, end, document)
    )


def states_the_fact(text: Text, index: Index, hit: Hit) -> bool:
    """Whether the answer is the subject of a short question's words, in a text that asks nothing:
    "Curie found polonium", or "Curie, who found polonium"."""
    if hit.is_copy or hit.role != Role.QUESTION:
        return False
    forms, tokens = index.forms, text.tokens
    first, last = forms.result[hit.item]
    asked = forms.terms[forms.bounds[hit.form] : forms.bounds[hit.form + 1]]
    if first == last or len(asked) > SHORT_QUESTION:
        return False
    answer = forms.terms[forms.bounds[first] : forms.bounds[last]]
    if np.any(tokens.flags[hit.start : hit.end] & QUESTION) or np.isin(answer, asked).all():
        return False
    low = max(hit.start - len(answer), text.documents[hit.document])
    at = find_copy(tokens, low, hit.end - (len(asked) + 1) // 2, forms, first)
    after = at + len(answer)
    return at >= 0 and text.between(tokens.ends[after - 1], tokens.starts[after]) in (" ", ", ")


def other_answer_follows(text: Text, index: Index, item: int, end: int, document: int) -> bool:
    """Whether the question that ends before token `end` plainly gets another number than the
    item's. In doubt it is false: it would make a variant of the same problem."""
    final = None if index.items[item].choices else final_answers.final_of(index.items[item])
    if final is None or (value := final_answers.value_of(final)) is None:
        return False
    written = "\n".join(each for each, _ in _written_after(text, end, document))
    stated = [each for sort in final_answers.stated(written) for each in sort]
    if not stated or not all(final_answers.plainly_differ(final, each) for each in stated):
        return False
    # After a second question, the answer may be to that one.
    line, _, rest = written.partition("\n")
    if len(re.findall("[?？]", line)) > 1 or re.search("[?？]", rest):
        return False
    # A solution that reaches the item's answer on its way solves the item too.
    numbers = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", written)
    return not any(final_answers.value_of(number) == abs(value) for number in numbers)
