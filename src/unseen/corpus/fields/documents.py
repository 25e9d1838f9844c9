"""What reading a chunk gives."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import Field
from unseen.corpus.records.chunk import Skipped

# Objects used as maps have no end of field names, and a report needs only the first few.
MAX_FIELD_NAMES, MAX_UNPARSED = 200, 20
TOKEN_IDS = "no text field, but token ids"


@dataclass
class Reading:
    """What was and was not read, in a chunk or in many."""

    documents: int = 0  # with text
    empty: int = 0  # rows whose text is null or empty
    text_bytes: int = 0
    unread_bytes: int = 0  # of prose, in fields that were not read
    fields_read: Counter[str] = field(default_factory=Counter)  # field -> values that are not empty
    fields_not_read: Counter[str] = field(default_factory=Counter)  # field -> values like prose
    fields_present: set[str] = field(default_factory=set)
    text_fields: set[str] = field(default_factory=set)  # those of them meant for text, even if null
    unparsed: list[str] = field(default_factory=list)  # the first broken records, and their faults

    def add(self, other: "Reading") -> None:
        self.documents += other.documents
        self.empty += other.empty
        self.text_bytes += other.text_bytes
        self.unread_bytes += other.unread_bytes
        _add_counts(self.fields_read, other.fields_read)
        _add_counts(self.fields_not_read, other.fields_not_read)
        _add_names(self.fields_present, other.fields_present)
        _add_names(self.text_fields, other.text_fields)
        self.note_unparsed(other.unparsed)

    def note_unparsed(self, places: list[str]) -> None:
        self.unparsed += places[: MAX_UNPARSED - len(self.unparsed)]

    def state(self) -> dict[str, Any]:
        """For JSON, without what is empty."""
        names = {"fields_present": self.fields_present, "text_fields": self.text_fields}
        state = vars(self) | {name: sorted(paths) for name, paths in names.items()}
        return {name: value for name, value in state.items() if value}

    @classmethod
    def of(cls, state: dict[str, Any]) -> "Reading":
        return cls(**{name: type(getattr(_BLANK, name))(value) for name, value in state.items()})

    def note_fields(self, root: Field) -> None:
        self.fields_present = {leaf.path for leaf in root.leaves()}
        self.text_fields = {leaf.path for leaf in root.leaves() if leaf.is_text}


_BLANK = Reading()


def _add_names(total: set[str], part: set[str]) -> None:
    new = sorted(part - total, key=lambda path: (path.count("."), path))
    total.update(new[: max(MAX_FIELD_NAMES - len(total), 0)])


def _add_counts(total: Counter[str], part: Counter[str]) -> None:
    for name, count in part.most_common():
        total[name if name in total or len(total) < MAX_FIELD_NAMES else "(others)"] += count


@dataclass(frozen=True)
class Documents:
    batch: TextBatch
    reading: Reading
    skipped: list[Skipped]


def no_text_field(prose_fields: list[str], token_fields: list[str]) -> str:
    if token_fields:
        return f"{TOKEN_IDS} in {min(token_fields)}: give --tokenizer"
    return (
        f"no text field; text that was not read is in: {', '.join(sorted(set(prose_fields))[:5])}"
    )
