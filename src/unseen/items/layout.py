"""Turns a benchmark's row into an item, whichever well-known layout it has."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from unseen.corpus.fields.choosing import is_prose
from unseen.items.item import AnswerKey, Item

_CHATS = ("turns", "messages", "conversations", "conversation")
# For each role, the fields that can fill it, best first. Case, spaces and hyphens do not count.
FIELD_NAMES = {
    "question": (
        *("question", "problem", "problem_statement", "question_content", "question_text"),
        *("question_stem", "question.stem", "informal_statement", "informal_stmt"),
        *("informal_prefix", "formal_statement", "prompt", "complete_prompt", "ctx", "goal"),
        *("query", "instruction", "puzzle", "sentence", "text", "description", "input", "inputs"),
        *_CHATS,
    ),
    "restatement": ("instruct_prompt",),
    "passage": ("passage", "context", "narrative", "article", "story", "paragraph", "puzzle"),
    "choices": (
        "choices",
        "options",
        "endings",
        "question.choices",
        "mc1_targets",
        "target_scores",
    ),
    "answer": (
        *("canonical_solution", "solution", "answer", "answerkey", "answer_key", "answer_index"),
        *("answer_choice", "correct_answer", "code", "label", "target", "gold", "answers"),
        *("solutions", "editorial", "output", "response", "final_answer", "completion"),
        *("patch", "best_answer", "cop", "answers_spans.spans", "answer_number"),
    ),
    "id": (
        *("id", "task_id", "unique_id", "question_id", "problem_id", "item_id", "qid", "uid"),
        *("instance_id", "query_id", "record_id"),
    ),
    "tests": ("test", "tests", "test_list"),
}
_CHOICE_COLUMN = re.compile(r"(?:(?:option|choice|answer|ending|sol|op)_?)([a-j]|\d)|([a-j])")
_WRONG_CHOICE = re.compile(r"distractor|incorrect_answer")
# Programming contests keep one statement in several fields.
_STATEMENT_PARTS = ("input_format", "output_format", "interaction_format")
_MAX_METADATA_CHARS = 100
# A field that no role has taken states the problem too, if its name says so.
_STATEMENT = re.compile(
    r"(?!system).*(question|problem|statement|stmt|prompt|query|instruction)s?(_?\d|_text|_[a-z]{2})?"
    r"|goal|informal_prefix|follow_?ups?|turns?(_?\d)?"
)
_REPLYING = ("assistant", "gpt", "model", "bot", "chatgpt", "tool", "function")


@dataclass(frozen=True)
class ItemFields:
    """Fields named by the user, as dotted paths. Those left out are detected."""

    question: str | None = None
    passage: str | None = None
    choices: str | None = None  # one field that holds a list, or several with commas between
    answer: str | None = None
    id: str | None = None


class LayoutError(Exception):
    def __init__(self, cause: str, role: str) -> None:
        super().__init__(cause)
        self.role = role


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def is_item_field(name: str, roles: tuple[str, ...] = ("question", "answer", "id")) -> bool:
    return any(plain_name(name) in FIELD_NAMES[role] for role in roles)


class _Row:
    """Finds fields by role, and remembers which it used."""

    def __init__(self, values: dict[str, Any], named: ItemFields) -> None:
        self.values = values
        self._named = named
        self._spelling = {plain_name(name): name for name in reversed(values)}
        self.used: dict[str, str] = {}

    def get(self, path: str) -> Any:
        if path in self.values:
            return self.values[path]
        first, *rest = path.split(".")
        value = self.values.get(self._spelling.get(plain_name(first), first))
        for key in rest:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def spelling(self, name: str) -> str:
        return self._spelling.get(name, name)

    def take(self, role: str, *first_try: str, text_only: bool = False) -> Any:
        named = getattr(self._named, role, None)
        taken = {name for names in self.used.values() for name in names.split(",")}
        taken |= {*self.used.values(), *vars(self._named).values()}
        for name in [named] if named else (*first_try, *FIELD_NAMES[role]):
            name = self.spelling(name)
            value = self.get(name)
            if not named and (name in taken or (text_only and isinstance(value, dict))):
                continue
            if value not in (None, []) and not (isinstance(value, str) and not value.strip()):
                self.used[role] = name
                return value
        return None


def to_item(
    values: dict[str, Any], row: int, named: ItemFields
) -> tuple[Item, AnswerKey | None, dict[str, str]]:
    """The item, the key to its right choice, and the field that filled each of its roles."""
    if not named.question and list(values) == [str(column) for column in range(6)]:
        # MMLU's original files have no header.
        values = dict(zip(("question", *"ABCD", "answer"), values.values(), strict=True))
    source = _Row(values, named)
    asked = source.take("question", text_only=True)
    asked = _stored_turns(asked, plain_name(source.used.get("question", "")))
    turns, instructions, reply = _chat(asked)
    question = turns[0] if turns else _text(asked)
    if plain_name(source.used.get("question", "")) == "description":
        parts = [name for name in _STATEMENT_PARTS if source.get(name)]
        question = "\n\n".join([question, *(_text(source.get(name)) for name in parts)])
        source.used["question"] = ",".join([source.used["question"], *parts])
    elif plain_name(source.used.get("question", "")) == "instruction" and source.get("input"):
        question = f"{question}\n\n{_text(source.get('input'))}"
        source.used["question"] += ",input"
    elif not named.question and _is_program_and_input(source):
        question = f"{_text(source.get('code'))}\n\nInput: {question}"
        source.used["question"] = f"{source.spelling('code')},{source.used['question']}"
    passage = _text(source.take("passage", text_only=True)) or instructions
    choices, labels, marked = _choices(source, named.choices)
    given = source.take("answer", *(("answer_index", "answer", "answerkey") if choices else ()))
    if given is None and isinstance(asked, list):  # MT-Bench has one for each turn
        given = source.take("answer", "reference")
    answer = _text(given) or reply or None
    key = AnswerKey(answer.strip(), labels) if choices and answer else None
    if key is None and marked is not None:
        answer = choices[marked]
    tests = source.take("tests")
    restatement = _text(source.take("restatement", text_only=True))
    identifier = source.take("id", text_only=True)
    used = {name for names in source.used.values() for name in names.split(",")}
    others = {} if named.question else _statements(values, used, question)
    if others:
        source.used["statements"] = ",".join(others)
    metadata = {k: v for k, v in values.items() if k not in used and _is_metadata(v)}
    for name, value in values.items():  # beside a worked solution; it may be a list
        if plain_name(name) == "final_answer" and name not in used and _is_metadata(_text(value)):
            metadata.pop(name, None)
            metadata["final_answer"] = _text(value)
    item = Item(
        id=str(row) if identifier is None else _text(identifier).strip(),
        question=question,
        passage=passage,
        choices=choices,
        answer=answer,
        answer_index=None if key else marked,
        tests="\n".join(map(_text, tests)) if isinstance(tests, list) else _text(tests),
        restatements=(restatement,) if restatement else (),
        metadata=metadata,
        statements=(*turns[1:], *(text for texts in others.values() for text in texts)),
    )
    return item, key, source.used


def _stored_turns(asked: Any, field: str) -> Any:
    """A CSV has its chats as strings. Elsewhere a list of strings may be a task's own input."""
    if not isinstance(asked, str) or not re.match(r"""\s*\[\s*[{"']""", asked):
        return asked
    is_chat = field in _CHATS or re.search(r"""["'](role|from)["']\s*:""", asked)
    return turns if is_chat and isinstance(turns := _parse_list(asked), list) else asked


def _chat(asked: Any) -> tuple[list[str], str, str]:
    """What the user says in each turn, what the system does, and the reply that ends the chat."""
    if not isinstance(asked, list):
        return [], "", ""
    asked = [turn for each in asked for turn in (each if isinstance(each, list) else [each])]
    if not asked or not all(isinstance(turn, dict) for turn in asked):
        return [*filter(None, map(_text, asked))], "", ""
    roles = [str(turn.get("role") or turn.get("from")).lower() for turn in asked]
    said = [
        (role, _said(turn.get("content") or turn)) for role, turn in zip(roles, asked, strict=True)
    ]
    system = "\n\n".join(text for role, text in said if role in ("system", "developer"))
    turns = [
        text for role, text in said if text and role not in (*_REPLYING, "system", "developer")
    ]
    return turns, system * bool(turns), said[-1][1] if roles[-1] in _REPLYING else ""


def _said(content: Any) -> str:
    """A turn's content may be a list of parts, of which some are pictures."""
    parts = content if isinstance(content, list) else [content]
    texts = (p.get("text") or p.get("value") if isinstance(p, dict) else p for p in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _statements(values: dict[str, Any], used: set[str], question: str) -> dict[str, list[str]]:
    """By field: those that are named as statements, or that ask something."""
    found = {}
    for name, value in values.items():
        texts = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]
        is_named = _STATEMENT.fullmatch(plain_name(name))
        own = [t for t in texts if is_prose(t) and t != question and (is_named or t[-1] in "?？")]
        if own and name not in used:
            found[name] = own
    return found


def _is_program_and_input(source: _Row) -> bool:
    """The task is to run a program in one's head, as in CRUXEval."""
    is_input = plain_name(source.used.get("question", "")) == "input"
    return is_input and bool(source.get("code")) and source.get("output") is not None


def _is_metadata(value: Any) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= _MAX_METADATA_CHARS
    return isinstance(value, int | float) and abs(value) < 2**63  # false for NaN too


def _text(value: Any) -> str:
    if value is None or value != value:  # NaN is how data frames spell null
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        turns = [each.get("content") for each in value if isinstance(each, dict)]
        if turns and all(turns):
            return "\n\n".join(map(_text, turns))
        return _text(value[0]) if value else ""  # alternatives: the first stands for them
    if isinstance(value, dict):
        for key in ("text", "value", "solution"):
            if key in value:
                return _text(value[key])
        if value.keys() >= {"number", "date", "spans"}:
            return _typed_answer(value)
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _typed_answer(answer: dict[str, Any]) -> str:
    """DROP's answer is a number, spans that are all needed, or a date."""
    spans = answer["spans"] if isinstance(answer["spans"], list) else [answer["spans"]]
    date = answer["date"] if isinstance(answer["date"], dict) else {}
    day = " ".join(filter(None, (_text(date.get(part)) for part in ("day", "month", "year"))))
    return _text(answer["number"]) or ", ".join(map(_text, spans)) or day


def _choices(source: _Row, named: str | None) -> tuple[tuple[str, ...], list[str], int | None]:
    """The choices, their labels if they have any, and the right one if they mark it."""
    if named and "," in named and named not in source.values:
        return _choice_columns(source, [name.strip() for name in named.split(",")])
    value = source.take("choices")
    if value is None and not named:
        right = [n for n in source.values if plain_name(n) == "correct_answer"]
        wrong = [n for n in source.values if _WRONG_CHOICE.match(plain_name(n))]
        if right and wrong:  # TruthfulQA lists wrong answers to an open question
            choices, labels, _ = _choice_columns(source, right + wrong)
            if not _text(source.get(right[0])):
                return choices, labels, None
            source.used["answer"] = right[0]
            return choices, labels, 0
        columns = [name for name in source.values if _CHOICE_COLUMN.fullmatch(plain_name(name))]
        if len(columns) > 1:
            return _choice_columns(source, sorted(columns, key=plain_name))
    if value is None:
        return (), [], None
    if isinstance(value, str):
        value = _parse_list(value)
    if isinstance(value, dict):
        if isinstance(value.get("text"), list):  # ARC on the Hub
            return (
                tuple(map(_text, value["text"])),
                list(map(_text, value.get("label") or [])),
                None,
            )
        if isinstance(value.get("choices"), list):  # TruthfulQA
            value = dict(zip(value["choices"], value.get("labels") or [], strict=False))
        value = {key: each for key, each in value.items() if each is not None}
        if all(isinstance(each, int | float) for each in value.values()) and any(
            len(k) > 1 for k in value
        ):
            scores = list(value.values())
            return tuple(value), [], scores.index(max(scores))
        return tuple(map(_text, value.values())), list(value), None
    if not isinstance(value, list):
        raise LayoutError(f"the choices are not a list: {str(value)[:60]!r}", "choices")
    labels = [_text(each.get("label")) for each in value if isinstance(each, dict)]
    return tuple(map(_text, value)), labels, None


def _choice_columns(source: _Row, names: list[str]) -> tuple[tuple[str, ...], list[str], None]:
    names = [name for name in names if _text(source.get(name))]
    if names:
        source.used["choices"] = ",".join(names)
    letters = [plain_name(name)[-1] for name in names]
    # WinoGrande counts its options from 1 and PIQA, with the same kind of names, from 0.
    labelled = all(
        _CHOICE_COLUMN.fullmatch(plain_name(n)) and plain_name(n)[:3] != "sol" for n in names
    )
    return tuple(_text(source.get(name)) for name in names), letters if labelled else [], None


def _parse_list(text: str) -> Any:
    """A list that was saved in one cell: as JSON, as Python or NumPy print it, or line by line."""
    text = text.strip()
    if text[:1] not in "[{(" or text[-1:] not in "]})":
        parts = next((text.split(sign) for sign in ("\n", "|", ";") if sign in text), None)
        return [part.strip() for part in parts if part.strip()] if parts else text
    quoted = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    # NumPy leaves out the commas, and Python would then join the strings into one.
    source = re.sub(rf"({quoted})(\s+(?=['\"]))?", lambda m: m[1] + "," * bool(m[2]), text)
    source = re.sub(r"array\((\[.*?\]),\s*dtype=object\)", r"\1", source, flags=re.DOTALL)
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return list(value) if isinstance(value, tuple) else value
