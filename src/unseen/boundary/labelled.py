"""Reads labelled texts: a corpus in any format, with a label or a grade on each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unseen.boundary.filtering.deciding import text_of
from unseen.boundary.word_files import place_of, plain_name
from unseen.corpus.chunk import Record, Skipped
from unseen.corpus.fields import CorpusFields
from unseen.corpus.parsing import check_text_field, parse
from unseen.corpus.reader import ShardReader
from unseen.corpus.shard import Shard
from unseen.corpus.shards import list_shards
from unseen.errors import UnseenError

WITHIN, BEYOND = "within", "beyond"
_LABEL_FIELDS = ("label", WITHIN, BEYOND, "side", "grade", "gradelevel", "lexileband")
_SIDES = {"within": WITHIN, "in": WITHIN, "inside": WITHIN}
_SIDES |= {"beyond": BEYOND, "out": BEYOND, "outside": BEYOND, "college": BEYOND}
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_GRADES = re.compile(r"(?:grades? ?)?(k|\d\d?)(?: ?[-–] ?(\d\d?))?")
_LAST_GRADE = 20


@dataclass(frozen=True)
class Labelled:
    text: str
    label: str  # a side, a grade or range of grades, or anything else, in small letters
    is_graded: bool  # a bare number in its field is a grade
    group: str | None  # texts of one group come from one source
    place: str

    def side(self, grade: int | None) -> str | None:
        """None if the label does not say, or is a range that straddles the grade."""
        if self.label in _SIDES:
            return _SIDES[self.label]
        if grade is None or not (grades := self.grades):
            return None
        return WITHIN if grades[1] <= grade else BEYOND if grades[0] > grade else None

    @property
    def grades(self) -> tuple[int, int] | None:
        if not (self.is_graded and (found := _GRADES.fullmatch(self.label))):
            return None
        first = 0 if found[1] == "k" else int(found[1])
        return (first, int(found[2] or first)) if first <= _LAST_GRADE else None


def read_labelled(
    paths: Sequence[str | Path], named: CorpusFields, label_field: str | None
) -> list[Labelled]:
    """Rows without text are passed over. A broken row, or one with no label, is an error."""
    names = (plain_name(label_field),) if label_field else _LABEL_FIELDS
    found = [each for shard in list_shards(paths).shards for each in _read(shard, named, names)]
    if not found:
        cause = f"no labelled texts in {', '.join(map(str, paths))}"
        raise UnseenError(cause, fix='rows such as {"text": "...", "label": "within"}')
    # Under another name, 0 and 1 alone could mean either side.
    if all(each.label in ("0", "1") and not each.is_graded for each in found):
        return found
    return [replace(each, is_graded=True) for each in found]


def _read(shard: Shard, named: CorpusFields, names: tuple[str, ...]) -> Iterator[Labelled]:
    check_text_field(shard, named)
    reader = ShardReader(shard, lambda name: named.is_known(name) or plain_name(name) in names)
    for chunk in reader.chunks():
        documents = parse(shard.name, chunk, named)
        for skipped in documents.skipped:
            raise UnseenError(f"{skipped.place}: {skipped.reason}", fix="repair or remove it")
        assert not isinstance(chunk, Skipped)
        records = {each.row: each for each in chunk.records() if isinstance(each, Record)}
        for n, row in enumerate(documents.batch.rows.tolist()):
            if text := text_of(documents.batch, n).strip():
                yield _labelled(text, records[row], place_of(shard.name, records[row]), names)


def _labelled(text: str, record: Record, place: str, names: tuple[str, ...]) -> Labelled:
    row = {plain_name(name): _spelled(value) for name, value in record.value.items()}
    name = next((name for name in names if row.get(name)), None)
    if name is None:
        raise UnseenError(
            f"{place} has no label",
            f"fields present: {', '.join(map(str, list(record.value)[:40]))}",
            fix="a field label (within or beyond) or grade on every row, or --label-field NAME",
        )
    label = row[name]
    if name in (WITHIN, BEYOND) and label in _TRUTHS:
        label = WITHIN if _TRUTHS[label] == (name == WITHIN) else BEYOND
    return Labelled(text, label, name.startswith("grade"), row.get("group") or None, place)


def _spelled(value: Any) -> str:
    text = "" if value is None or value != value else " ".join(str(value).lower().split())
    is_number = re.fullmatch(r"\d{1,3}([.,]\d+)?(e[-+]?\d\d?)?", text)  # as spreadsheets spell 6
    return f"{float(text.replace(',', '.')):g}" if is_number else text
