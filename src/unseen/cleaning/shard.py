"""Cleans one shard, and lists all that it removes."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, Literal

import orjson

from unseen.cleaning.cuts import Place, Trimmed, cut_out, quotes
from unseen.cleaning.sources import Found, Key, Scanned, changed
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import UNPARSED, CorpusFields, is_prose, size_of
from unseen.corpus.fields.token_ids import has_token_ids
from unseen.corpus.reader import corpus_reader
from unseen.corpus.rewriting.copies import Changes, Row, rewrite
from unseen.corpus.storage.shard import Shard
from unseen.engine.passes import Task
from unseen.items.item import Item
from unseen.results.seen import Seen
from unseen.scanning.running.scanner import Scanner

Mode = Literal["drop", "cut", "tag"]
TAG_FIELD = "unseen_matches"
REMOVED, REMOVED_TEXT, REMOVED_VERSION = "removed.jsonl", "text.jsonl", 2
# A plain text of this size is a book or many documents, and is cut rather than dropped.
BOOK_BYTES = 20_000
_UNCHECKED = "it could not be checked"

_SIZES = ("splits", "dataset_size", "size_in_bytes")


@dataclass(frozen=True)
class Cleaner:
    fields: CorpusFields
    mode: Mode
    dry_run: bool
    keeps_text: bool
    items: dict[Key, Item]
    scanner: Scanner
    seen: Seen
    is_tokenised: bool

    def __call__(self, task: Task) -> dict[str, int]:
        """How many documents were dropped, cut or tagged, in all and as `action/source`."""
        new_field = TAG_FIELD if self.mode == "tag" else None
        if isinstance(task.given, str):  # a description, given the run's digest
            task.copy.write_bytes(_description(task.shard, task.given, new_field))
            return {}
        scanned: Scanned = task.given
        if task.fingerprint != scanned.fingerprint:  # so row numbers mean nothing
            raise changed(task.shard.name)
        counts, unread = Counter[str](), [] if new_field else scanned.unread
        if self.dry_run and not scanned.rows:
            return {}
        with ExitStack() as stack:
            names = (REMOVED, REMOVED_TEXT)[: 1 + self.keeps_text]
            lists = [stack.enter_context((task.folder / name).open("wb")) for name in names]
            for each in unread:
                # A parser's complaint may quote the record.
                entry = _entry(each.file, each.row, Found()) | {"action": "drop"}
                lists[0].write(as_line(entry | {"reason": _UNCHECKED}))
            if not (unread and scanned.is_all_unread):
                own = (each.row for each in unread if each.file == task.shard.name)
                rows = {row for row in own if row is not None} | scanned.rows.keys()
                decide = partial(self._decide, task, lists, counts)
                reader = corpus_reader(task.shard, self.fields, scanned.format)
                rewrite(reader, Changes(rows, decide, new_field, bool(unread)), task.copy)
        return counts

    def _decide(
        self,
        task: Task,
        lists: Sequence[BinaryIO],
        counts: Counter[str],
        row: int,
        value: Row,
        data: bytes | None,
        is_plain: bool,
    ) -> Row | None:
        if (found := task.given.rows.get(row)) is None:
            return None  # it went unread
        if task.given.format == "warc" and value["id"] != found.doc_id:
            raise changed(f"row {row} of {task.shard.name} is another record")
        entry, fields = _entry(task.shard.name, row, found) | {"action": self.mode}, None
        is_unread = is_plain and any(each.row == row for each in task.given.unread)
        unread = _UNCHECKED if is_unread else None
        if quotes(found.doc_id or "", (self.items[key] for key in found.places)):
            entry["doc_id"] = None
        if self.mode == "tag":
            # As a JSON list, which also keeps a spreadsheet from taking it for a formula.
            fields = {TAG_FIELD: json.dumps(["/".join(item) for item in found.places])}
        elif isinstance(outcome := unread or self._cut(found, value, is_plain), str):
            entry |= {"action": "drop", "reason": outcome}
            counts["certain"] += found.is_certain
        else:
            entry |= {"action": "cut", "cuts": [vars(cut) for cut in outcome.cuts]}
            fields = outcome.fields
            counts["again"] += outcome.was_cut_again
        counts[entry["action"]] += 1
        counts[f"{entry['action']}/{found.source}"] += 1
        lists[0].write(as_line(entry))
        if self.keeps_text and self.mode != "tag":
            stored = {} if data is None else {"bytes_base64": base64.b64encode(data).decode()}
            lists[1].write(as_line(entry | {"record": value} | stored))
        return fields

    def _cut(self, found: Found, value: Row, is_plain: bool) -> Trimmed | str:
        is_book = is_plain and size_of(value["text"]) >= BOOK_BYTES
        if self.mode == "drop" and not is_book:
            return "it holds a match"
        if (self.is_tokenised and not is_plain) or has_token_ids(value):
            return "token ids cannot be cut"
        if UNPARSED in value:
            return "a broken record"
        if is_plain and _is_json(value["text"]):
            return "a cut would break its JSON"
        places = [(span, self.items[key]) for key, spans in found.places.items() for span in spans]
        return cut_out(value, places, partial(self._rescan, found), is_book)

    def _rescan(self, found: Found, text: str) -> list[Place]:
        return [
            (span, self.items[key])
            for match in self.scanner.match([text])[0]
            if (key := (match.benchmark, match.item_id)) not in found.spared
            if self.seen.counts(match, is_match=True)
            for span in match.spans
        ]


def _entry(file: str, row: int | None, found: Found) -> Row:
    """An id that is prose may be the item itself."""
    ids = {
        name: None if is_prose(name) else name
        for name in (found.doc_id or "", *(key[1] for key in found.places))
    }
    return {
        **{"format_version": REMOVED_VERSION, "file": file, "row": row},
        "doc_id": found.doc_id and ids[found.doc_id],
        "items": [{"benchmark": name, "item_id": ids[item]} for name, item in found.places],
    }


def _is_json(text: str) -> bool:
    try:
        return type(json.loads(text)) is dict
    except (ValueError, RecursionError):
        return False


def as_line(value: Any) -> bytes:
    return json.dumps(value, default=str).encode() + b"\n"


def _description(shard: Shard, run: str, new_field: str | None) -> bytes:
    """A file that `datasets`' `save_to_disk` leaves beside its shards, without what is out of date.
    `run` tells this cleaning from any other."""
    with shard.open() as file:
        data = file.read()
    try:
        stored: dict[str, Any] = orjson.loads(data)
        if "_fingerprint" in stored:  # `datasets` would take the old rows' caches for these
            stored["_fingerprint"] = hashlib.sha256(data + run.encode()).hexdigest()[:16]
        elif "features" in stored:
            stored = {name: value for name, value in stored.items() if name not in _SIZES}
            if new_field:
                stored["features"][new_field] = {"dtype": "string", "_type": "Value"}
    except (ValueError, TypeError, AttributeError) as error:
        raise UnseenError(f"cannot read {shard.name}: {error}", fix="remove it") from None
    return orjson.dumps(stored, option=orjson.OPT_INDENT_2)
