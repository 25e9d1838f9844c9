"""Jupyter notebooks, by way of nbformat. A notebook is a document: its cells and their outputs."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from unseen.corpus.fields.choosing import is_prose
from unseen.corpus.formats.format import Format, Opened, Reader, is_media, whole
from unseen.corpus.formats.json_records import parse_object
from unseen.corpus.records.chunk import Chunk, Record, record_chunks
from unseen.corpus.rewriting.copies import Changes, as_text
from unseen.corpus.storage.encoding import as_utf8
from unseen.corpus.storage.streams import DamagedError

_NOTEBOOK = re.compile(rb'\s*\{\s*"cells"\s*:\s*\[\s*\{[^\0]{0,300}"cell_type"')
_TEXT_TYPES = ("text/plain", "text/markdown", "text/latex", "text/html")


def _read_notebook(blocks: Iterable[bytes]) -> Any:
    """In version 4 of the format. It need not be valid by the schema, as many are not."""
    import nbformat

    try:
        stored = json.dumps(parse_object(whole(blocks)))
        notebook = nbformat.convert(nbformat.reader.reads(stored), 4)
        _as_row(notebook)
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


def _as_row(notebook: Any) -> dict[str, Any]:
    cells = [
        {"content": cell.source, "outputs": [holder[key] for holder, key in _outputs(cell)]}
        for cell in notebook.cells
    ]
    rest = [notebook.get("metadata"), *(cell.get("metadata") for cell in notebook.cells)]
    prose = [holder[key] for holder, key in _prose([rest], 0)]
    return {"cells": cells} | ({"metadata": prose} if prose else {})


def _changed_notebook(notebook: Any, fields: dict[str, Any]) -> bytes:
    """`fields` has the row's new `cells`, or what to add to the notebook's metadata."""
    import nbformat

    for cell, new in zip(notebook.cells, fields.get("cells", ()), strict=False):
        cell.source = new["content"]
        for (holder, key), text in zip(_outputs(cell), new["outputs"], strict=True):
            holder[key] = text
    notebook.metadata.update({name: value for name, value in fields.items() if name != "cells"})
    return f"{nbformat.v4.writes(notebook)}\n".encode()


def _tell(opened: Opened) -> str | None:
    head, reader = opened.head, opened.reader
    if reader.corpus and reader.corpus.text and not reader.scanned_as:
        return None  # the names are those of its JSON, such as `cells.source`
    is_named = opened.extension == ".ipynb" and b"{" in head[:16]
    # A data set of notebooks has one on each line.
    is_alone = _NOTEBOOK.match(head) and re.match(rb"\s*\{[ \r]*\n", head)
    return "notebook" if is_named or is_alone else None


def _read(opened: Opened) -> Iterator[Chunk]:
    notebook = _read_notebook(as_utf8(opened.head, opened.rest))
    return record_chunks([Record(0, None, _as_row(notebook))], opened.chunk_bytes)


def _rewrite(reader: Reader, changes: Changes, out: Path) -> None:
    with as_text(reader, out) as (blocks, write):
        notebook = _read_notebook([data := b"".join(blocks)])
        if fields := changes.decide(0, _as_row(notebook), data, False):
            write(_changed_notebook(notebook, fields))
    if fields is None:
        out.unlink()


FORMAT = Format(("notebook",), _tell, _read, _rewrite, only_in_corpus=True)
