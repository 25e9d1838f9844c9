"""A boundary: what each stage has been fitted to, and the file that holds it."""

import io
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray

from unseen.boundary.stages.notation import NOTATIONS
from unseen.boundary.text.lexicon import DATA, english
from unseen.common.messages import UnseenError
from unseen.inference.encoders import WIDTHS
from unseen.kernels.boundary.grams import BITS, FORMS, MEASURES

FORMAT = 1
GRADES = (2, 5, 8)
# Exam questions are formal in every grade, so a built-in boundary has one more threshold and doubt,
# after those by form, for a short window with lettered options.
MULTIPLE_CHOICE = FORMS
# The thresholds on a document's score at which leak and yield are counted.
NOTCHES = tuple(n / 2 for n in range(-8, 9))

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class AgeRule:
    """A window passes with at most these shares of late and of unknown words."""

    age: float
    late_share: float = 0.05
    unknown_share: float = 0.05
    spare_words: int = 0  # allowed on top of each share, which a short text reaches at once
    taught: tuple[str, ...] = ()  # base forms that the grade teaches: they are never late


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
    # For a whole paragraph, against the rest of its document. Only a built-in grade has one.
    paragraph_threshold: float | None = None


@dataclass(frozen=True)
class Head:
    """Corrects the linear score from a transformer's embedding."""

    weights: Floats  # by form: bias, linear score, embedding
    thresholds: Floats  # by form


@dataclass(frozen=True)
class Level:
    """What the stages need to judge one grade."""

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
    uses_ratings: bool = False  # the vocabulary stage was fitted with --aoa
    leaks: tuple[float, ...] = ()  # by notch, of held-out texts beyond it


def to_bytes(boundary: Boundary) -> bytes:
    """An .npz of its first level's arrays, with all else as JSON in the array `header`."""
    header = asdict(replace(boundary, levels=boundary.levels[:1]))
    header |= header.pop("levels")[0]
    arrays, heads = header.pop("linear"), header["heads"]
    header |= {"part_threshold": float(arrays.pop("part_threshold")), "heads": sorted(heads)}
    header["paragraph_threshold"] = arrays.pop("paragraph_threshold")
    arrays |= {f"{name}_{part}": heads[name][part] for name in heads for part in heads[name]}
    arrays["grams"], file = arrays["grams"].astype(np.float16), io.BytesIO()
    stored = np.frombuffer(orjson.dumps(header | {"format_version": FORMAT}), np.uint8)
    np.savez_compressed(file, header=stored, **arrays)
    return file.getvalue()


def from_bytes(data: bytes, place: str) -> Boundary:
    fix = "a file written by: unseen boundary fit LABELLED --out PATH"
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            header = orjson.loads(stored["header"].tobytes())
            if header["format_version"] != FORMAT:
                cause = f"{place} has format {header['format_version']}; this unseen reads {FORMAT}"
                raise UnseenError(cause, fix="upgrade unseen, or fit the boundary again")
            arrays = {name: stored[name].astype(np.float32) for name in stored}
        if problem := _problem(header, arrays):
            raise UnseenError(f"the boundary {place} is damaged: {problem}", fix=fix)
        parts = ("weights", "thresholds")
        heads = {n: {part: arrays[f"{n}_{part}"] for part in parts} for n in header["heads"]}
        level = header | {"linear": header | arrays, "heads": heads}
        return msgspec.convert(header | {"levels": [level]}, Boundary)
    except UnseenError:
        raise
    except Exception:  # zipfile and NumPy have a dozen kinds, MemoryError among them
        raise UnseenError(f"{place} is not a boundary, or is damaged", fix=fix) from None


def _problem(header: dict, arrays: dict[str, Floats]) -> str | None:
    """No score is over a threshold that is not a number, so such a file would keep everything."""
    if unknown := ({*header["notations"]} - {*NOTATIONS}) | ({*header["heads"]} - {*WIDTHS}):
        return f"{min(unknown)[:40]!r} is not a known notation or transformer"
    if len(header.get("leaks", ())) not in (0, len(NOTCHES)):
        return f"its leaks are not {len(NOTCHES)} numbers"
    shapes = {"grams": (1 << BITS,), "measures": (FORMS, MEASURES + english().vectors.shape[1])}
    by_form = (FORMS + (np.shape(arrays.get("thresholds", ())) == (FORMS + 1,)),)
    shapes |= {"thresholds": by_form, "doubts": by_form}
    for name in header["heads"]:
        shapes |= {f"{name}_weights": (FORMS, 2 + WIDTHS[name]), f"{name}_thresholds": by_form}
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
    own = read_boundary(DATA / f"boundary/grade-{grade}.npz")
    later = [each for each in GRADES if each > grade]
    levels = own.levels + (built_in(later[0]).levels if later else ())
    # From `perf/boundary/accuracy.py`, which needs the finished boundaries.
    leaks = orjson.loads((DATA / "boundary/leaks.json").read_bytes())[str(grade)]
    return replace(own, levels=levels, leaks=tuple(leaks))
