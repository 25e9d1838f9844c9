"""Inspect's evaluation logs: a zip archive (.eval) or one JSON object. A sample is a record."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from unseen.common.messages import UnseenError
from unseen.corpus import limits
from unseen.corpus.formats.format import Format, Opened, Reader, whole
from unseen.corpus.formats.json_records import parse_object
from unseen.corpus.memory import row_chunks
from unseen.corpus.records.chunk import Chunk
from unseen.corpus.rewriting.copies import Changes, Mask
from unseen.corpus.storage.shard import Shard
from unseen.corpus.storage.streams import ZIP_ERRORS, DamagedError, zipfile

_ARCHIVE = re.compile(rb"PK\x03\x04.{26}(_journal/|header\.json|samples/.+_epoch_)", re.DOTALL)
_OBJECT = re.compile(rb'\s*\{\s*"version"\s*:\s*\d+\s*,[^{]{0,200}"eval"\s*:\s*\{')
_ATTACHMENT = "attachment://"


def _from_object(blocks: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The header, then the samples."""
    try:
        header = parse_object(whole(blocks, ": use `inspect log convert --to eval`"))
    except ValueError as error:
        raise DamagedError(f"the Inspect log is damaged ({error})") from None
    samples = header.pop("samples", None)
    if not isinstance(samples, list) or not samples:
        raise DamagedError("the Inspect log has no samples")
    return iter([header, *(each for each in samples if isinstance(each, dict))])


def _from_archive(shard: Shard) -> Iterator[dict[str, Any]]:
    """The header, then the samples. A run that was cut short has only the header it began with."""
    try:
        with shard.open("rb") as file, zipfile.ZipFile(file) as archive:
            names = dict.fromkeys(archive.namelist())  # a sample that was retried is there twice
            headers = [name for name in ("header.json", "_journal/start.json") if name in names]
            samples = [name for name in names if re.fullmatch(r"samples/.+\.json", name)]
            if not headers or not samples:
                raise DamagedError(f"the Inspect log has no {'samples' if headers else 'header'}")
            for name in (headers[0], *samples):
                if archive.getinfo(name).file_size > limits.MAX_RECORD_BYTES:
                    raise DamagedError(f"{name}: {limits.TOO_LARGE}")
                yield parse_object(archive.read(name))
    except ZIP_ERRORS as error:
        raise DamagedError(f"the Inspect log is damaged or truncated ({error})") from None


def _without_events(sample: dict[str, Any]) -> dict[str, Any]:
    """Events repeat the messages. What else they hold at any length is among the attachments."""
    attachments = sample.get("attachments")
    attachments = attachments if isinstance(attachments, dict) else {}
    met: set[str] = set()

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(each) for key, each in value.items()}
        if isinstance(value, list):
            return [resolved(each) for each in value]
        if isinstance(value, str):
            if value.startswith(_ATTACHMENT):
                value = str(attachments.get(value.removeprefix(_ATTACHMENT), ""))
            met.add(value)
            return "" if _is_media(value) else value
        return value

    names = ("id", "epoch", "input", "choices", "target", "messages", "output", "metadata")
    row = {name: resolved(sample[name]) for name in names if name in sample}
    others = (text for text in map(str, attachments.values()) if text not in met)
    row["attachment_texts"] = [text for text in others if not _is_media(text)]
    if isinstance(scores := sample.get("scores"), dict):
        row["scores"] = {k: v.get("value") for k, v in scores.items() if isinstance(v, dict)}
    return row


def _is_media(text: str) -> bool:
    return text.startswith("data:") and ";base64," in text[:100]


def _tell_archive(opened: Opened) -> str | None:
    is_named = opened.head.startswith(b"PK") and opened.reader.shard.path.suffix == ".eval"
    return "inspect" if is_named or _ARCHIVE.match(opened.head) else None


def _tell_object(opened: Opened) -> str | None:
    return "inspect" if _OBJECT.match(opened.head) else None


def _read(opened: Opened) -> Iterator[Chunk]:
    reader, is_archive = opened.reader, opened.head.startswith(b"PK")
    parts = _from_archive(reader.shard) if is_archive else _from_object(opened.blocks())
    reader.header = next(parts)
    return row_chunks(map(_without_events, parts))


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    cause = f"{reader.name} is an Inspect log with matches, and logs are not rewritten"
    raise UnseenError(cause, fix="move it out of the corpus, and scan again")


def _keep(reader: Reader, kept: Mask, out: Path) -> None:
    if kept.any():
        cause = f"{reader.name} is an Inspect log, and logs are not rewritten"
        raise UnseenError(cause, fix="move it out of the corpus")


ARCHIVE = Format(("inspect",), _tell_archive, _read, _rewrite, _keep)
OBJECT = Format(("inspect",), _tell_object, _read, _rewrite, _keep)
