"""Which boundary to apply, and how; and the lists of phrases and of word ages that users bring."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict, get_args

from unseen.common.arguments import as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.reader import ShardReader
from unseen.corpus.storage.encoding import text_of
from unseen.corpus.storage.listing import list_shards

Preset = Literal["default", "paper"]
Transformer = Literal["auto", "minilm", "modernbert"]

# Cheapest first. A document is put down to the first that it fails.
STAGES = ("vocabulary", "notation", "frequency", "audience", "classifier", "transformer")
DEFAULT_GRADE = 5

# In small letters and without punctuation. Kuperman's own files have Word and Rating.Mean.
_WORD_FIELDS = ("word", "lemma")
_AGE_FIELDS = ("age", "aoa", "ratingmean", "aoakuplem", "aoakup", "rating")
_UNRATED = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
_OLDEST = 30


class RuleOptions(TypedDict, total=False):
    """The keywords of `filter`, `explain` and `validate`. Each does what its flag does."""

    grade: int | None
    boundary: str | Path | None
    preset: Preset
    skip: str | Sequence[str]
    aoa: str | Path | None
    exclude_phrases: str | Path | Sequence[str] | None
    transformer: Transformer


@dataclass
class Rules:
    """Those keywords, checked, with their defaults."""

    grade: int | None = None
    boundary: str | Path | None = None
    preset: Preset = "default"
    skip: str | Sequence[str] = ()
    aoa: str | Path | None = None
    exclude_phrases: str | Path | Sequence[str] | None = None
    transformer: Transformer = "auto"

    def __post_init__(self) -> None:
        self.skip = sorted({name.strip() for s in as_tuple(self.skip) for name in s.split(",")})
        if self.grade is not None and self.boundary is not None:
            raise UnseenError("--grade and --boundary each name a boundary", fix="only one of them")
        for flag, values, allowed in (
            ("--skip", self.skip, STAGES),
            ("--preset", [self.preset], get_args(Preset)),
            ("--transformer", [self.transformer], get_args(Transformer)),
        ):
            for value in values:
                if value not in allowed:
                    raise UnseenError(f"unknown {flag} {value!r}", fix=", ".join(allowed))


def read_phrases(source: str | Path | Sequence[str] | None) -> tuple[str, ...]:
    """From a file with one a line, where # starts a comment; or the phrases themselves."""
    if not isinstance(source, str | os.PathLike):
        return _distinct(source or ())
    try:
        data = Path(source).expanduser().read_bytes()
    except OSError as error:
        raise UnseenError(f"cannot read the phrases in {source}: {error.strerror}") from None
    text = text_of(data)
    fix = "a text file with one phrase a line"
    if "\0" in text or re.match(r"\s*(\[\s*\"|\{\s*\")", text):
        raise UnseenError(f"{source} is not a list of phrases", fix=fix)
    lines = (re.sub(r"^\s*([-*•] |#.*)", "", line) for line in text.splitlines())
    # A spreadsheet puts quotes round a cell, and separators after it.
    phrases = _distinct(line.strip(" \t,;\x1a\ufeff\u200b").strip('"“”') for line in lines)
    if not phrases:
        raise UnseenError(f"{source} has no phrases", fix=fix)
    return phrases


def _distinct(phrases: Iterator[str] | Sequence[str]) -> tuple[str, ...]:
    spaced = (" ".join(phrase.split()) for phrase in phrases)
    return tuple(dict.fromkeys(each for each in spaced if any(map(str.isalnum, each))))


def plain_name(field: object) -> str:
    return re.sub(r"[\W_]", "", str(field).lower())


def read_ratings(path: str | Path) -> dict[str, float]:
    """From any table with a column of words and one of ages."""
    ratings: dict[str, float] = {}
    for shard in list_shards([path]).shards:
        reader = ShardReader(shard, lambda name: plain_name(name) in _WORD_FIELDS + _AGE_FIELDS)
        for record in reader.every_record("the ratings"):
            row = {plain_name(name): value for name, value in record.value.items()}
            word = next((row[name] for name in _WORD_FIELDS if name in row), None)
            age = next((row[name] for name in _AGE_FIELDS if name in row), None)
            word = str(word or "").strip().lower().replace("’", "'")
            if word and "\n" not in word and str(age).strip().lower() not in _UNRATED:
                ratings[word] = _age(age, record.place(shard.name))
    if not ratings:
        fix = "CSV or JSON Lines with the fields word and age"
        raise UnseenError(f"--aoa {path} has no words with ages", fix=fix)
    return ratings


def _age(value: object, place: str) -> float:
    try:
        age = float(str(value).replace(",", "."))
    except ValueError:
        age = -1
    if not 0 < age <= _OLDEST:
        raise UnseenError(f"{place}: {str(value)[:40]!r} is not an age", fix="years, such as 6.5")
    return age
