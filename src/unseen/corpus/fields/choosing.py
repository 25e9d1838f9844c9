"""Decides which fields hold text.

The decision depends on a field's path and its value, never on other rows. So a layout that first
appears late in a file is read like any other, and no result depends on where a chunk ends.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unseen.corpus.fields.token_ids import Decoder

# In reading order: what sets a task comes before what answers it.
_TEXT_WORDS = """
    system template passage passages context contexts chunk chunks snippet snippets article story
    narrative puzzle instruction instructions prompt prompts query problem question questions goal
    ctx input inputs text texts content contents document documents sentence paragraph paragraphs
    abstract markdown code choices choice options option endings ending sol history messages message
    conversation conversations dialog dialogue chat turns human user reasoning thinking thought
    analysis rationale solution solutions answer answers output outputs response responses reply
    assistant completion completions generation generations resps calls call arguments args
    observation observations result results target targets explanation summary chosen rejected
""".split()
_TEXT_RANK = {word: rank for rank, word in enumerate(_TEXT_WORDS)}
# A name that ends in one of these describes text, and is not text: `prompt_id`, `content_type`.
_LABEL_WORDS = frozenset(
    """
    id ids uuid hash digest sha md5 type types role from speaker name model source lang language url
    uri path format encoding date time timestamp count len length size tokens score rating label
    labels category license version agent bytes data country state header headers
    """.split()
)
_METADATA = frozenset({"meta", "metadata", "attributes", "headers", "warc_headers", "stats"})
# Some vector stores keep a passage nowhere but in its metadata.
_TEXT_IN_METADATA = frozenset({"metadata.text", "metadata.chunk_text", "metadata.page_content"})
# A bare number is worth reading only where it can be an item's answer or one of its choices.
_NUMERIC = frozenset(
    {"answer", "answers", "final_answer", "output", "target", "choices", "options"}
)
_TOKEN_NAMES = ("ids", "tokens", "token_ids", "labels")
_TOKEN_FIELD = re.compile(
    r"text|inputs|targets"
    r"|(.*_)?(input|output|target|prompt|completion|response|chosen|rejected)_(token_)?ids"
)
# How much of a row a text field can stand for. Token ids that are not decoded must have a text
# beside them that could be what they spell, or they are reported as unread.
NOTHING, SYSTEM, TASK, ALL = range(4)
_TASKS = "template instruction instructions prompt prompts query problem question questions".split()
SPELLED_IDS = r"^\[ *\d+[, ] *\d"  # as a CSV has them
_WORD_LISTS = ("tokens", "words")
_CHOICE_COLUMNS = frozenset([*"ABCDE", "opa", "opb", "opc", "opd"])
_ID_NAMES = ("id", "doc_id", "document_id", "_id", "uuid", "uid")
ROLE_NAMES = ("role", "from", "speaker")

# A string outside the text fields is prose if it has this many bytes, and also three spaces.
# A script without spaces has this many bytes more than characters instead, or is escaped.
PROSE_BYTES, PROSE_EXTRA_BYTES, ESCAPE = 12, 8, "\\u"
SPACED = "^(?:[^{0}]*[{0}]){{3}}".format(" \t\n\r\xa0")
# A key this long is no name but text, as in an object that maps questions to their answers.
PROSE_KEY_BYTES = 30
UNPARSED = "(unparsed)"  # the one field of a broken record
TITLE = "(title)"  # of the first row of a CSV, for the notes above its header


@dataclass(frozen=True)
class CorpusFields:
    """Fields named by the user, as dotted paths. Those left out are detected."""

    text: tuple[str, ...] = ()
    id: str | None = None
    any_prose: bool = False  # in any field unless `text` is given, and in broken records
    by_line: bool = False  # each line of a plain text is a document
    source: str | None = None
    decoder: "Decoder | None" = None  # of token ids

    def is_text(self, name: str) -> bool:
        return Field(self).child(name).is_text

    def is_known(self, name: str) -> bool:
        return self.is_text(name) or name.lower() in _ID_NAMES

    @property
    def source_paths(self) -> list[list[str]]:
        return [[self.source], self.source.split(".")] if self.source else []

    def id_paths(self, names: list[str]) -> list[list[str]]:
        """Where a row with these fields may keep its id, best first."""
        if self.id:
            return [[self.id], self.id.split(".")]
        found = [(_ID_NAMES.index(n.lower()), n) for n in names if n.lower() in _ID_NAMES]
        return [[name] for _, name in sorted(found)]


def dotted(path: str) -> str:
    """`messages[].content` and `messages.content` name the same field."""
    return re.sub(r"\[\*?\]", "", path)


def holds_token_ids(name: str) -> bool:
    """Of a row's own fields: `input_ids` and `chosen_input_ids`, but not `position_ids`."""
    return name in _TOKEN_NAMES or bool(_TOKEN_FIELD.fullmatch(name))


def names_token_ids(name: str) -> bool:
    """At any depth, and beyond doubt."""
    return name.endswith("_ids") and holds_token_ids(name)


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def is_prose(text: str) -> bool:
    size = size_of(text)
    return size >= PROSE_BYTES and (
        bool(re.match(SPACED, text)) or size - len(text) >= PROSE_EXTRA_BYTES or ESCAPE in text
    )


def is_prose_key(name: str) -> bool:
    return size_of(name) >= PROSE_KEY_BYTES and is_prose(name)


class Field:
    """A node in the tree of a chunk's fields. Lists add no level."""

    def __init__(self, named: CorpusFields) -> None:
        self._named = named
        self._children: dict[str, Field] = {}
        self._orders: dict[tuple[str, ...], list[tuple[str, Field]]] = {}
        self._searching = not named.text
        self.path = ""
        self.is_text = False
        self.reads_numbers = False
        self.reads_prose = named.any_prose and not named.text
        self.may_hold_tokens = False  # whole numbers in it may be a tokenised text
        self.scope = NOTHING  # of a text field
        self.needs = SYSTEM  # the scope that a text must have to stand for this, if it is not read
        self.may_hold_words = False  # a list of strings in it is one text
        self.is_prose_key = False
        self.order: tuple[int, str] = (0, "")

    def child(self, name: str) -> "Field":
        if name not in self._children:
            self._children[name] = self._make_child(name)
        return self._children[name]

    def children(self, names: tuple[str, ...]) -> list[tuple[str, "Field"]]:
        """In reading order, which is not the order in the row: Arrow does not keep that."""
        if names not in self._orders:
            pairs = [(name, self.child(str(name))) for name in names]
            self._orders[names] = sorted(pairs, key=lambda pair: pair[1].order)
        return self._orders[names]

    def leaves(self) -> list["Field"]:
        """Those met so far under this one."""
        return [leaf for child in self._children.values() for leaf in child.leaves() or [child]]

    def _make_child(self, name: str) -> "Field":
        words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
        if name in _CHOICE_COLUMNS and not self.path:
            words = ["choices"]
        plain = "_".join(words)
        rank = max((_TEXT_RANK[word] for word in words if word in _TEXT_RANK), default=None)
        is_label = plain in _METADATA or (bool(words) and words[-1] in _LABEL_WORDS)
        child = Field(self._named)
        child.path = f"{self.path}.{name}" if self.path else name
        child.order = (len(_TEXT_RANK) if rank is None else rank, name)
        child.may_hold_tokens = self._named.any_prose and (
            rank is not None or plain in _TOKEN_NAMES
        )
        if names_token_ids(name):
            child.needs = TASK if "prompt" in child.path else ALL
        child.may_hold_words = self.reads_prose and plain in _WORD_LISTS
        child.is_prose_key = self.reads_prose and is_prose_key(name)
        child._searching = self._searching and not self.is_text and plain not in _METADATA
        is_decoded = self._named.decoder and not self._named.text
        if child.path in map(dotted, self._named.text) or (
            is_decoded and (holds_token_ids(child.path) or names_token_ids(name))
        ):
            child.is_text = True
        elif child.path in _TEXT_IN_METADATA:
            child.is_text = self.is_text or not self._named.text
        elif not is_label:
            child.is_text = self.is_text or (self._searching and rank is not None)
        if child.is_text:
            is_task = rank is not None and _TEXT_WORDS[rank] in _TASKS
            scope = SYSTEM if "system" in words else TASK if is_task else ALL
            child.scope = ALL if self._named.text or child.needs > SYSTEM else self.scope or scope
        child.reads_numbers = child.is_text and plain in _NUMERIC
        return child
