"""The files that `datasets`' `save_to_disk` leaves beside its shards, for the cleaned folder."""

import hashlib
from typing import Any

import orjson

from unseen.corpus.storage.shard import Shard
from unseen.errors import UnseenError

_SIZES = ("splits", "dataset_size", "size_in_bytes")


def updated(shard: Shard, run: str, new_field: str | None) -> bytes:
    """Without what is out of date. `run` tells this cleaning from any other."""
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
