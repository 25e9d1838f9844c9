"""Jupyter notebooks, by way of nbformat. A notebook is a document: its cells and their outputs."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from unseen.corpus import limits
from unseen.corpus.fields.choosing import is_prose
from unseen.corpus.formats.format import is_media
from unseen.corpus.formats.json_records import parse_object
from unseen.corpus.storage.streams import DamagedError

_TEXT_TYPES = ("text/plain", "text/markdown", "text/latex", "text/html")


def read_notebook(blocks: Iterable[bytes]) -> Any:
    """In version 4 of the format. It need not be valid by the schema, as many are not."""
    import nbformat

    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limits.MAX_RECORD_BYTES:
            raise DamagedError(limits.TOO_LARGE)
    try:
        notebook = nbformat.convert(nbformat.reader.reads(json.dumps(parse_object(bytes(data)))), 4)
        as_row(notebook)
    except (ValueError, LookupError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise DamagedError(f"the notebook is damaged ({str(error)[:200]})") from None
    return notebook


def _prose(holder: Any, key: str | int) -> Iterator[tuple[Any, str | int]]:
    if isinstance(value := holder[key], dict | list):
        for inner in value if isinstance(value, dict) else range(len(value)):
            yield from _prose(value, inner)
    elif isinstance(value, str) and is_prose(value):
        yield holder, key


def _outputs(cell: Any) -> Iterator[tuple[Any, str | int]]:
    """The object and key of each text that the cell printed or showed."""
    for output in cell.get("outputs", ()):
        yield from ((output, key) for key in ("text", "evalue") if key in output)
        yield from _prose(output, "traceback") if "traceback" in output else ()
        for kind in output.get("data", ()):
            if kind in _TEXT_TYPES:
                yield output.data, kind
            elif not is_media(kind):  # JSON, or a table or chart that a script draws
                yield from _prose(output.data, kind)


def as_row(notebook: Any) -> dict[str, Any]:
    cells = [
        {"content": cell.source, "outputs": [holder[key] for holder, key in _outputs(cell)]}
        for cell in notebook.cells
    ]
    rest = [notebook.get("metadata"), *(cell.get("metadata") for cell in notebook.cells)]
    prose = [holder[key] for holder, key in _prose([rest], 0)]
    return {"cells": cells} | ({"metadata": prose} if prose else {})


def changed_notebook(notebook: Any, fields: dict[str, Any]) -> bytes:
    """`fields` has the row's new `cells`, or what to add to the notebook's metadata."""
    import nbformat

    for cell, new in zip(notebook.cells, fields.get("cells", ()), strict=False):
        cell.source = new["content"]
        for (holder, key), text in zip(_outputs(cell), new["outputs"], strict=True):
            holder[key] = text
    notebook.metadata.update({name: value for name, value in fields.items() if name != "cells"})
    return f"{nbformat.v4.writes(notebook)}\n".encode()
