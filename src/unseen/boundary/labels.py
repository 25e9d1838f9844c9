"""Reads labelled texts, which have a side or a grade on each row, and corpora to be sampled or
searched, which need no workers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unseen.boundary.rules import plain_name
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields, Field
from unseen.corpus.fields.from_rows import from_rows
from unseen.corpus.reader import ShardReader, check_text_field, parse
from unseen.corpus.records.chunk import Record, Skipped
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.shard import Shard

WITHIN, BEYOND = "within", "beyond"

# Without spaces or punctuation. They name a side as a label, and as a field that is true or false.
_SPELLINGS = {
    WITHIN: "within in inside inscope inbounds keep kept allow allowed include included",
    BEYOND: "beyond out outside outofscope outofbounds drop dropped block blocked exclude excluded",
}
_SIDES = {name: side for side, names in _SPELLINGS.items() for name in names.split()}
_AFFIXES = re.compile(r"^is|(the)?boundary$")
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_GRADE = r"(pre-?k|kindergarten|kg?|\d\d?)(?:st|nd|rd|th)?"
_GRADES = re.compile(
    rf"(?:(?:grades?|g)[ _-]?)?{_GRADE}(?: ?(?:[-–_]|to) ?{_GRADE}|(\+))?(?:[ _-]grades?)?"
)
_LAST_GRADE = 20
_SCHOOLS = {"elementary": (0, 5), "elementaryschool": (0, 5), "middleschool": (6, 8)}
_SCHOOLS |= {"highschool": (9, 12)} | dict.fromkeys(("college", "university"), (13, _LAST_GRADE))

# `label` stores here the grade that its sides were drawn at.
LAST_GRADE_FIELD = "last_grade_within"
NAME_THE_SIDES = "--beyond LABEL for each label that is beyond the boundary"
# Best first, in small letters and without punctuation.
_GRADE_FIELDS = ("grade", "gradelevel", "gradeband")
_LABEL_FIELDS = (
    *("label", WITHIN, BEYOND, "iswithin", "isbeyond", "withinboundary", "beyondboundary"),
    *("inscope", "side", *_GRADE_FIELDS, "lexileband"),
)


@dataclass(frozen=True)
class Labelled:
    text: str
    label: str  # a side, a grade or range of grades, or anything else, in small letters
    band: str | None  # its grade or range of grades: the label, or another field beside a side
    drawn_at: str | None  # the last grade within when it was given its side, if the row says
    group: str | None  # texts of one group come from one source
    place: str

    def side(self, grade: int | None) -> str | None:
        """None if the label does not say, or is a range that straddles the grade."""
        is_redrawn = self.grades and grade is not None and self.drawn_at not in (None, str(grade))
        if self.label in (WITHIN, BEYOND) and not is_redrawn:
            return self.label
        if not (grades := self.grades):
            return None
        if grade is None:
            return BEYOND if self.label == "college" else None
        return WITHIN if grades[1] <= grade else BEYOND if grades[0] > grade else None

    @property
    def grades(self) -> tuple[int, int] | None:
        return grades_named(self.band) if self.band else None


def read_labelled(
    paths: Paths, named: CorpusFields, label_field: str | None, beyond: object = ()
) -> list[Labelled]:
    """Rows without text are passed over. A broken row, or one with no label, is an error.

    If `beyond` lists labels, those are beyond the boundary and all others are within it.
    """
    paths, wanted = as_tuple(paths), set(map(spelled, as_tuple(beyond)))
    rows = [row for shard in list_shards(paths).shards for row in _rows(shard, named, label_field)]
    if not rows:
        cause = f"no labelled texts in {', '.join(map(str, paths))}"
        raise UnseenError(cause, fix='rows such as {"text": "...", "label": "within"}')
    labels = {each.label for _, each in rows}
    if missing := wanted - labels:
        present = ", ".join(label[:40] for label in sorted(labels)[:20])
        raise UnseenError(f"no text has the label {min(missing)!r}", f"labels present: {present}")
    # Under another name than grade, 0 and 1 alone could mean either side.
    is_binary = labels <= {"0", "1"}
    found = []
    for field, each in rows:
        if wanted:
            each = replace(each, label=BEYOND if each.label in wanted else WITHIN, drawn_at=None)
        elif side := side_of(field, each.label):
            each = replace(each, label=side)
        else:
            is_grade = field.startswith("grade") or not is_binary
            each = replace(each, band=each.label if is_grade else None)
        found.append(each)
    return found


def _rows(
    shard: Shard, named: CorpusFields, label_field: str | None
) -> Iterator[tuple[str, Labelled]]:
    """Each with the name of its label's field."""
    check_text_field(shard, named)
    names = (plain_name(label_field),) if label_field else _LABEL_FIELDS
    reader = ShardReader(shard, lambda name: named.is_known(name) or plain_name(name) in names)
    for chunk in reader.chunks():
        read = [chunk] if isinstance(chunk, Skipped) else list(chunk.records())
        records = {each.row: each for each in read if isinstance(each, Record)}
        documents = from_rows(shard.name, [_without(each, names) for each in read], named)
        for skipped in documents.skipped:
            record = records.get(skipped.row) if skipped.row is not None else None
            if not (record and has_null_text(record, named)):
                raise UnseenError(f"{skipped.place}: {skipped.reason}", fix="repair or remove it")
        for n, row in enumerate(documents.batch.rows.tolist()):
            if text := text_of(documents.batch, n).strip():
                yield _labelled(text, records[row], records[row].place(shard.name), names)


def _without(record: Record | Skipped, names: tuple[str, ...]) -> Record | Skipped:
    """A label in a field such as `target` or `answer` would be read as part of its own text."""
    if isinstance(record, Skipped):
        return record
    value = {name: each for name, each in record.value.items() if plain_name(name) not in names}
    return replace(record, value=value)


def _labelled(
    text: str, record: Record, place: str, names: tuple[str, ...]
) -> tuple[str, Labelled]:
    row = {plain_name(name): value for name, value in _leaves(record.value)}

    def first(fields: Sequence[str]) -> tuple[str, str | None]:
        values = ((name, spelled(row.get(name))) for name in fields)
        return next(((name, value) for name, value in values if value), ("", None))

    field, label = first(names)
    if label is None:
        raise UnseenError(
            f"{place} has no label",
            f"fields present: {', '.join(map(str, list(record.value)[:40]))}",
            fix="a field label (within or beyond) or grade on every row, or --label-field NAME",
        )
    drawn_at, group = first([plain_name(LAST_GRADE_FIELD)])[1], first(["group"])[1]
    return field, Labelled(text, label, first(_GRADE_FIELDS)[1], drawn_at, group, place)


def _leaves(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Nested fields such as `meta.label` come first, so that one at the top overrules them."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
    yield from row.items()


def spelled(value: Any) -> str:
    """A field's value as a label: in small letters, and empty if there is none."""
    text = "" if value is None or value != value else " ".join(str(value).lower().split())
    is_number = re.fullmatch(r"\d{1,3}([.,]\d+)?(e[-+]?\d\d?)?", text)  # as spreadsheets spell 6
    return f"{float(text.replace(',', '.')):g}" if is_number else text


def side_named(name: str) -> str | None:
    return _SIDES.get(_AFFIXES.sub("", plain_name(name)))


def side_of(field: str, label: str) -> str | None:
    """From `label: within`, or from `within: true`."""
    if label in _TRUTHS and (side := side_named(field)):
        return WITHIN if _TRUTHS[label] == (side == WITHIN) else BEYOND
    return side_named(label)


def grades_named(label: str) -> tuple[int, int] | None:
    """The first and the last. Kindergarten is 0."""
    if not (found := _GRADES.fullmatch(label)):
        return _SCHOOLS.get(plain_name(label))
    first, last = (int(n) if n.isdigit() else 0 for n in (found[1], found[2] or found[1]))
    last = _LAST_GRADE if found[3] else last
    return (first, last) if first <= last <= _LAST_GRADE else None


def read_batches(paths: Paths, named: CorpusFields, skipped: list[Skipped]) -> Iterator[TextBatch]:
    """What cannot be read is added to `skipped`."""
    for number, shard in enumerate(list_shards(as_tuple(paths)).shards):
        if not number:
            check_text_field(shard, named)
        for chunk in ShardReader(shard, named.is_known).chunks():
            documents = parse(shard.name, chunk, named)
            skipped += documents.skipped
            yield documents.batch


def text_of(batch: TextBatch, document: int) -> str:
    """Its fields or turns, a paragraph each."""
    first, end = batch.first_piece[document : document + 2].tolist()
    return "\n\n".join(batch.pieces[first:end].to_pylist())


def has_null_text(record: Record, named: CorpusFields) -> bool:
    nulls = (str(name) for name, value in record.value.items() if value is None)
    return any(Field(named).child(name).is_text for name in nulls)
