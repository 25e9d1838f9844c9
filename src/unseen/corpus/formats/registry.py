"""Every format. A file has the first that tells it, so content goes before extensions."""

from unseen.corpus.formats import (
    archives,
    columnar,
    delimited,
    inspect_logs,
    json_records,
    notebooks,
    plain,
    web_archives,
)
from unseen.corpus.formats.format import Format

# These are shown a file's bytes.
OF_BYTES = (
    columnar.FORMAT,
    inspect_logs.ARCHIVE,
    archives.FORMAT,
    web_archives.FORMAT,
    notebooks.FORMAT,
)
# These are shown any other file that is text, in UTF-8 or Windows-1252.
OF_TEXT = (
    inspect_logs.OBJECT,
    json_records.FORMAT,
    delimited.FORMAT,
    plain.FORMAT,  # takes any file
)


def named(name: str | None) -> Format | None:
    return next((each for each in (*OF_BYTES, *OF_TEXT) if name in each.names), None)
