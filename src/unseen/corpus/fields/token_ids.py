"""Rows of token ids, decoded to the text that a model was trained on."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unseen.common.messages import UnseenError, cause_of
from unseen.corpus.fields.choosing import holds_token_ids, names_token_ids
from unseen.corpus.limits import MAX_NESTING
from unseen.corpus.records.chunk import Record, Skipped

_FILE = "tokenizer.json"
_SPELLED = re.compile(r"\[[-\d,.\s]+\]")  # as a CSV has them


class Decoder:
    """Pickles with its tokenizer, so a worker needs neither the file nor the network."""

    def __init__(self, name: str) -> None:
        """`name` is a tokenizer.json, a folder with one, or a model on the Hugging Face Hub."""
        from tokenizers import Tokenizer

        try:
            stored = _find(name).read_bytes()
            self._tokenizer = Tokenizer.from_str(stored.decode("utf-8-sig"))
        except Exception as error:  # the library raises plain ones, and the Hub's client many
            fix = f"a {_FILE}, a folder that has one, or the name of a model that has one"
            raise UnseenError(
                f"cannot load the tokenizer {name}", cause_of(error), fix=fix
            ) from None
        self.revision = hashlib.sha256(stored).hexdigest()[:16]
        self._size = max(self._tokenizer.get_vocab().values()) + 1
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = np.array([n for n, token in added.items() if token.special], np.int64)

    def records(
        self, file: str, records: Iterable[Record | Skipped], named: Collection[str]
    ) -> Iterator[Record | Skipped]:
        """The fields that are `named` may hold ids too."""
        for record in records:
            if isinstance(record, Skipped):
                yield record
                continue
            try:
                yield replace(record, value=self._row(record.value, named))
            except ValueError as error:
                yield Skipped(file, record.line, record.row, str(error))

    def _row(self, row: dict[str, Any], named: Collection[str], prefix: str = "") -> dict[str, Any]:
        ids, is_own = {}, names_token_ids if prefix else holds_token_ids
        for name in (name for name in row if f"{prefix}{name}" in named or is_own(str(name))):
            if (found := _ids(value := row[name])) is not None:
                ids[name] = found
            elif name.endswith("_ids") and isinstance(value, Sized) and len(value):
                # Or it would pass unread.
                raise ValueError(f"{prefix}{name} is not a list of whole numbers")
        decoded = {
            name: self._text(each, name) for name, each in ids.items() if not _repeats(name, ids)
        }
        rest = (name for name in row if name not in ids)
        return {name: self._inner(row[name], named, f"{prefix}{name}.") for name in rest} | decoded

    def _inner(self, value: Any, named: Collection[str], prefix: str) -> Any:
        if prefix.count(".") > MAX_NESTING:
            return value
        if isinstance(value, list | np.ndarray) and len(value) and isinstance(value[0], dict):
            return [self._inner(each, named, prefix) for each in value]
        return self._row(value, named, prefix) if isinstance(value, dict) else value

    def _text(self, ids: np.ndarray, name: str) -> str:
        if len(ids) and ids.max() >= self._size:
            cause = f"{name} has the id {ids.max():.0f}, and the tokenizer has only {self._size:,}"
            raise ValueError(f"{cause}: is it the right one?")
        # Special tokens part turns and packed documents, whose words would otherwise run together.
        is_text = (ids >= 0) & ~np.isin(ids, self._special)
        edges = np.flatnonzero(np.diff(is_text, prepend=False, append=False)).reshape(-1, 2)
        runs = (ids[start:end].astype(np.int64).tolist() for start, end in edges)
        return "\n\n".join(map(self._tokenizer.decode, runs))


def has_token_ids(value: Any) -> bool:
    """Anywhere in a row."""
    if isinstance(value, dict):
        is_filled = (names_token_ids(str(key)) and each for key, each in value.items())
        return any(is_filled) or any(map(has_token_ids, value.values()))
    return isinstance(value, list) and any(isinstance(v, dict) and has_token_ids(v) for v in value)


def _find(name: str) -> Path:
    path = Path(name).expanduser()
    if path.exists() or path.suffix == ".json":
        return path / _FILE if path.is_dir() else path
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, _FILE))


def _ids(value: Any) -> np.ndarray | None:
    if isinstance(value, str) and _SPELLED.fullmatch(value):
        if "..." in value:  # as NumPy prints a long array
            raise ValueError("its token ids were cut short with '...' when the file was written")
        value = [float(each) for each in re.findall(r"-?\d+\.?\d*", value)]
    if not isinstance(value, list | tuple | np.ndarray):
        return None
    if len(value) and all(isinstance(each, list | np.ndarray) for each in value):  # several turns
        value = [token for each in value for token in (*each, -1)]
    with suppress(ValueError):  # lists and numbers, mixed
        ids = np.asarray(value)  # pandas makes floats of a column that has a gap
        if ids.ndim == 1 and ids.dtype.kind in "iuf" and (ids == ids.round()).all():
            return ids
    return None


def _repeats(name: str, ids: dict[str, np.ndarray]) -> bool:
    """Labels are often the input again, with some of it masked."""
    own, given = ids[name], ids.get("input_ids")
    if name != "labels" or given is None or len(own) != len(given):
        return False
    return bool(((own == given) | (own < 0)).all())
