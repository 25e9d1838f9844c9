"""Which boundary to apply, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

from unseen.arguments import as_tuple
from unseen.corpus.fields import CorpusFields
from unseen.errors import UnseenError

Preset = Literal["default", "paper"]
Transformer = Literal["auto", "minilm", "modernbert"]

# Cheapest first. A document is put down to the first that it fails.
STAGES = ("vocabulary", "notation", "frequency", "classifier", "transformer")
DEFAULT_GRADE = 5


class RuleOptions(TypedDict, total=False):
    """The keywords of `filter`, `explain` and `validate`. Each does what its flag does."""

    grade: int | None
    boundary: str | Path | None
    preset: Preset
    skip: str | Sequence[str]
    aoa: str | Path | None
    exclude_phrases: str | Path | Sequence[str] | None
    transformer: Transformer


@dataclass(frozen=True)
class Rules:
    grade: int | None = None
    boundary: str | Path | None = None
    preset: Preset = "default"
    skip: tuple[str, ...] = ()
    aoa: str | Path | None = None
    exclude_phrases: str | Path | Sequence[str] | None = None
    transformer: Transformer = "auto"

    @classmethod
    def of(cls, options: RuleOptions) -> "Rules":
        if unknown := options.keys() - {field.name for field in fields(cls)}:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        names = [name.strip() for each in as_tuple(options.get("skip")) for name in each.split(",")]
        given: dict[str, Any] = {**options, "skip": tuple(sorted(set(names)))}
        return cls(**given)

    def __post_init__(self) -> None:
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


def corpus_fields(text_fields: str | Sequence[str], doc_id_field: str | None) -> CorpusFields:
    return CorpusFields(as_tuple(text_fields), doc_id_field)
