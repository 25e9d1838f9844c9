"""A reader's marks, and the keys by which they find their pairs in any scan."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec
import orjson

from unseen.common.messages import UnseenError, check_version
from unseen.items.item import Benchmark, Item
from unseen.results.match import Match

REVIEW_FORMAT, REVIEW_VERSION = "unseen-review", 2

Mark = Literal["right", "variant", "wrong"]
Pair = tuple[str, str, str, int]  # benchmark, item id, file, row


def pair_of(match: Match) -> Pair:
    return match.benchmark, match.item_id, match.file, match.row


class Keys:
    """Hashes of content, which owe nothing to names, ids, files or rows. Reviews store them, so
    what goes into one is part of their format."""

    def __init__(self, benchmarks: Iterable[Benchmark]) -> None:
        self._items = {(each.name, item.id): item for each in benchmarks for item in each.items}
        self._known: dict[tuple[str, str], str] = {}

    def item(self, benchmark: str, item_id: str) -> Item:
        if (item := self._items.get((benchmark, item_id))) is None:
            cause = f"items.jsonl lacks item {item_id} of {benchmark}, which has a match"
            raise UnseenError(cause, fix="scan again")
        return item

    def of_item(self, benchmark: str, item_id: str) -> str:
        if (key := self._known.get((benchmark, item_id))) is None:
            item = self.item(benchmark, item_id)
            texts = item.passage, item.question, *item.choices, item.answer or ""
            key = self._known[benchmark, item_id] = hashed(map(_evenly_spaced, texts))
        return key

    def of(self, match: Match) -> str:
        return hashed(self.content(match))

    def content(self, match: Match) -> tuple[str, ...]:
        """With the parts that were found, since one stem before other options is other evidence.
        So is a look-alike that has gained the answer, or a second place, whose text is not kept."""
        parts: list[str] = sorted({span.part for span in match.spans})
        if len(match.spans) > 1:
            sizes = {s.end - s.start for s in match.spans if s.part in ("question", "answer")}
            parts += map(str, sorted(sizes - {match.end - match.start}))
        item, excerpt = self.of_item(match.benchmark, match.item_id), _evenly_spaced(match.excerpt)
        return item, *parts, str(bool(match.answer_seen)), excerpt


def _evenly_spaced(text: str) -> str:
    # Most texts are already, and to find that out is several times faster.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def hashed(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Marked:
    """With a key, the place only tells a reader where the mark was made."""

    benchmark: str
    item_id: str | int
    file: str
    row: int
    mark: Mark
    key: str | None = None


@dataclass(frozen=True)
class Review:
    by_key: Mapping[str, Marked] = field(default_factory=dict)
    by_place: Mapping[Pair, Marked] = field(default_factory=dict)  # as in version 1

    def __len__(self) -> int:
        return len(self.by_key) + len(self.by_place)

    def mark_of(self, match: Match, key: str) -> Mark | None:
        found = self.by_place.get(pair_of(match)) or self.by_key.get(key)
        return found.mark if found else None


def read_review(path: str | Path) -> Review:
    """The file has `format`, `format_version` and `marks`."""
    try:
        stored = orjson.loads(Path(path).expanduser().read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UnseenError(f"cannot read the review {path}: {cause}") from None
    if not isinstance(stored, dict) or stored.get("format") != REVIEW_FORMAT:
        raise UnseenError(f"{path} is not a review", fix="the file that the report's page saves")
    if stored.get("format_version") != 1:
        check_version(path, stored.get("format_version"), REVIEW_VERSION)
    try:
        marks = msgspec.convert(stored.get("marks"), list[Marked], strict=False)
    except msgspec.ValidationError as error:
        raise UnseenError(f"cannot read the marks in {path}: {error}") from None
    return Review(
        {each.key: each for each in marks if each.key},
        {(m.benchmark, str(m.item_id), m.file, m.row): m for m in marks if not m.key},
    )
