"""A boundary: what each stage has been fitted to, and the file that holds it."""

import io
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from unseen.boundary.lexicon import english
from unseen.boundary.notation import NOTATIONS
from unseen.errors import UnseenError
from unseen.inference.encoders import WIDTHS
from unseen.kernels.grams import BITS, FORMS, MEASURES
from unseen.results.records import from_json

FORMAT = 1
GRADES = (2, 5, 8)
_LINEAR_ARRAYS = ("grams", "measures", "thresholds", "doubts")

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class AgeRule:
    """A window passes with at most these shares of late and of unknown words."""

    age: float
    late_share: float = 0.05
    unknown_share: float = 0.05
    spare_words: int = 0  # allowed on top of each share, which a short text reaches at once


@dataclass(frozen=True)
class LaterWords:
    """A window passes with none of the terms, and at most this share of the words."""

    words: list[str]  # base forms, the most telling first
    share: float
    spare_words: int = 0
    terms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Linear:
    """Its score is the log-odds that a window is beyond the boundary."""

    grams: Floats  # by bucket
    measures: Floats  # by form and measure
    thresholds: Floats  # by form
    part_threshold: float  # for a paragraph or turn within a window
    doubts: Floats  # by form: how near its threshold a score is when the transformer is asked


@dataclass(frozen=True)
class Head:
    """Corrects the linear score from a transformer's embedding."""

    weights: Floats  # by form: bias, linear score, embedding
    thresholds: Floats  # by form


@dataclass(frozen=True)
class Level:
    vocabulary: AgeRule | None
    notations: tuple[str, ...]
    frequency: LaterWords
    linear: Linear
    heads: dict[str, Head] = field(default_factory=dict)  # by transformer


@dataclass(frozen=True)
class Boundary:
    """A text is within it if it passes every level. A grade includes the levels of later grades,
    so that what an earlier grade keeps, a later one keeps."""

    name: str
    levels: tuple[Level, ...]
    grade: int | None = None
    phrases: tuple[str, ...] = ()  # carved out
    notice: str = ""  # what it was fitted on
    uses_ratings: bool = False  # stage 1 was fitted with --aoa


@dataclass(frozen=True)
class _Header:
    name: str
    grade: int | None
    phrases: tuple[str, ...]
    notice: str
    uses_ratings: bool
    vocabulary: AgeRule | None
    notations: tuple[str, ...]
    frequency: LaterWords
    part_threshold: float
    heads: list[str]
    format_version: int = FORMAT


def to_bytes(boundary: Boundary) -> bytes:
    """Of its first level: an .npz of arrays, with a header in JSON."""
    level = boundary.levels[0]
    linear = level.linear
    header = _Header(
        *(boundary.name, boundary.grade, boundary.phrases, boundary.notice, boundary.uses_ratings),
        *(level.vocabulary, level.notations, level.frequency),
        *(float(linear.part_threshold), sorted(level.heads)),
    )
    arrays: dict = {"header": np.frombuffer(orjson.dumps(asdict(header)), np.uint8)}
    arrays |= {"grams": linear.grams.astype(np.float16), "measures": linear.measures}
    arrays |= {"thresholds": linear.thresholds, "doubts": linear.doubts}
    for name, head in level.heads.items():
        arrays |= {f"{name}_weights": head.weights, f"{name}_thresholds": head.thresholds}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def from_bytes(data: bytes, place: str) -> Boundary:
    fix = "a file written by: unseen boundary fit LABELLED --out PATH"
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            fields = orjson.loads(stored["header"].tobytes())
            if fields["format_version"] != FORMAT:
                cause = f"{place} has format {fields['format_version']}; this unseen reads {FORMAT}"
                raise UnseenError(cause, fix="upgrade unseen, or fit the boundary again")
            header = from_json(_Header, fields)
            arrays = {name: stored[name].astype(np.float32) for name in stored}
    except UnseenError:
        raise
    except Exception:  # zipfile and NumPy have a dozen kinds, MemoryError among them
        raise UnseenError(f"{place} is not a boundary, or is damaged", fix=fix) from None
    if problem := _problem(header, arrays):
        raise UnseenError(f"the boundary {place} is damaged: {problem}", fix=fix)
    heads = {n: Head(arrays[f"{n}_weights"], arrays[f"{n}_thresholds"]) for n in header.heads}
    grams, measures, thresholds, doubts = (arrays[name] for name in _LINEAR_ARRAYS)
    linear = Linear(grams, measures, thresholds, header.part_threshold, doubts)
    level = Level(header.vocabulary, header.notations, header.frequency, linear, heads)
    return Boundary(
        header.name, (level,), header.grade, header.phrases, header.notice, header.uses_ratings
    )


def _problem(header: _Header, arrays: dict[str, Floats]) -> str | None:
    """No score is over a threshold that is not a number, so such a file would keep everything."""
    if unknown := (set(header.notations) - NOTATIONS.keys()) | (set(header.heads) - WIDTHS.keys()):
        return f"{min(unknown)[:40]!r} is not a known notation or transformer"
    shapes = {"grams": (1 << BITS,), "measures": (FORMS, MEASURES + english().vectors.shape[1])}
    shapes |= {"thresholds": (FORMS,), "doubts": (FORMS,)}
    for name in header.heads:
        shapes |= {f"{name}_weights": (FORMS, 2 + WIDTHS[name]), f"{name}_thresholds": (FORMS,)}
    for name, shape in shapes.items():
        if name not in arrays or arrays[name].shape != shape or np.isnan(arrays[name]).any():
            return f"its array {name} is not {' by '.join(map(str, shape))} numbers"
    return None


def read_boundary(path: str | Path) -> Boundary:
    try:
        return from_bytes(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise UnseenError(f"cannot read the boundary {path}: {error.strerror}") from None


@cache
def built_in(grade: int) -> Boundary:
    if grade not in GRADES:
        raise UnseenError(
            f"there is no built-in boundary for grade {grade}",
            fix=f"--grade 2, 5 or 8; or fit one: unseen boundary fit LABELLED --grade {grade}",
        )
    name = f"data/boundary/grade-{grade}.npz"
    own = from_bytes((files("unseen") / name).read_bytes(), name)
    later = [each for each in GRADES if each > grade]
    return replace(own, levels=own.levels + (built_in(later[0]).levels if later else ()))
