"""Targets for the readers of a fitted boundary, and of labels, ratings and phrases."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from perf.fuzz.target import Target, by_file, files_in, zipped
from unseen.boundary import explain
from unseen.boundary.labels import read_labelled
from unseen.boundary.model import built_in, to_bytes
from unseen.boundary.rules import read_phrases, read_ratings
from unseen.boundary.stages.word_counts import Phrases
from unseen.boundary.text.lexicon import english
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields

_LARGEST_SEED = 1 << 14  # libFuzzer's inputs grow to the size of its largest seed
_LISTS = [
    b'{"text":"A cat.","label":"within","grade":"K-2","last_grade_within":5,"group":"a"}\n'
    b'{"messages":[{"role":"user","content":"Why?"}],"meta":{"label":1},"is_beyond":true}\n',
    b"text;Grade level\nA cat.;3rd grade\nAn atom.;college\nA sum.;6,0\nA law.;9+\n",
    b"Word,Rating.Mean\ndog,3.5\ncan\xe2\x80\x99t,NA\n",
    '# carved\n- prime num\xadber\n"\ufb01g\u2011tree",\n'.encode(),
]


def _boundary(data: bytes, folder: Path) -> None:
    """It is applied too, since an array of the wrong shape is read without complaint."""
    (path := folder / "boundary").write_bytes(data)
    with suppress(UnseenError):
        explain("The cat sat by 3 trees. It was happy.", boundary=path, skip="transformer")


def _lists(data: bytes, folder: Path) -> None:
    (path := folder / "a.csv").write_bytes(data)
    with suppress(UnseenError):
        for each in read_labelled([path], CorpusFields(), None):
            each.side(5)
    with suppress(UnseenError):
        read_ratings(path)
    with suppress(UnseenError):
        Phrases(read_phrases(path), english())


def targets(folder: Path) -> dict[str, Target]:
    (level,) = (grade := built_in(8)).levels
    later = replace(level.frequency, words=level.frequency.words[:5], terms=("prime number",))
    linear = replace(level.linear, grams=np.zeros_like(level.linear.grams))
    small = replace(level, frequency=later, linear=linear, heads={"minilm": level.heads["minilm"]})
    data = to_bytes(replace(grade, levels=(small,), phrases=("big tree",), notice=""))
    seeds = [data, *(seed[:_LARGEST_SEED] for seed in by_file(files_in(data)))]
    return {"boundary": Target(zipped(data, _boundary), seeds), "labels": Target(_lists, _LISTS)}
