"""All that a unit's findings depend on, but for its shard. Files count by content, not by name."""

import hashlib
import json
from typing import Any

import orjson

from unseen.common.release import release
from unseen.items.item import Benchmark
from unseen.scanning.running.settings import ScanSettings, flag_of

# These act only once the corpus has been read, or are covered by the content that they name.
_NOT_BY_VALUE = (
    *("workers", "max_false_share", "probes", "judge", "judge_model", "judge_budget", "judge_all"),
    *("against", "item_fields", "forms", "ignore", "decoys", "embedder_url", "tokenizer"),
    *("engine", "ray_address", "device"),
)


def identity(
    settings: ScanSettings,
    contents: dict[str, str],
    ignored: list[str],
    decoys: Benchmark | None,
    models: dict[str, str],
) -> dict[str, Any]:
    """By the names under which a user would look for each. `contents` is by benchmark."""
    values: dict[str, Any] = {
        flag_of(name): value for name, value in vars(settings).items() if name not in _NOT_BY_VALUE
    }
    values["--against"] = list(contents)
    values |= {f"benchmark {name}": content for name, content in contents.items()}
    values["--ignore"] = f"{len(ignored):,} texts ({digest(ignored)})" if ignored else None
    values["decoys"] = decoys and content_of(decoys)
    values |= {f"model {name}": revision for name, revision in models.items()}
    values["unseen"] = release()
    return json.loads(json.dumps(values, default=lambda number: number.item()))


def content_of(benchmark: Benchmark) -> str:
    return f"{len(benchmark.items):,} items ({digest(benchmark.items)})"


def without_benchmarks(values: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in values.items() if k != "--against" and not k.startswith("benchmark ")}


def digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)).hexdigest()[:16]
