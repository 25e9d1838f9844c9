"""The two bi-encoders of the scan: one tuned for English problems, which ships with the package,
and paraphrase-multilingual-MiniLM-L12-v2, which is downloaded for other languages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from unseen.inference.downloads import PinnedModel, model_folder
from unseen.inference.fitted import fitted_arrays, made_from
from unseen.inference.transformer import Layers, Vectors, from_bert, layers_of, quantised
from unseen.kernels.network import products
from unseen.kernels.subwords import Inventory, code_points, inventory_of, segment

MULTILINGUAL = PinnedModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ("tokenizer.json", "model.safetensors"),
)
# The layers before each exit. The early one settles most pairs at a third of the cost.
EXITS = (range(2), range(2, 6))
# A longer text is read in slices, since the models were trained on this many tokens.
SLICE_TOKENS, MOST_TOKENS = 126, 504
IN_FLOATS = "+floats"  # ends the revision of a model on a GPU, whose results differ a little
_BATCH_TOKENS, _GPU_BATCH_TOKENS = 256, 65_536
_OTHER_SPACES = re.compile("[\u200b-\u200f\u2581\ufeff\ufffd]")


class Encoded(NamedTuple):
    vector: Vectors  # of the whole text; of length 1
    tokens: NDArray  # likewise for each token
    weights: Vectors  # how much each token matters
    states: list[Vectors]  # by slice: what the next layers take


@dataclass(frozen=True)
class BiEncoder:
    """Safe to share between threads; each call uses one core."""

    name: str
    revision: str
    subwords: Callable[[list[str]], list[list[int]]]
    marks: tuple[int, int]  # the tokens that open and close a text
    inputs: Callable[[NDArray[np.int64]], Vectors]
    exits: Sequence[Layers]
    # By exit: matrices that give the text's vector, and the tokens' vectors and weights.
    heads: Sequence[tuple[Vectors, Vectors]] = ()
    batch_tokens: int = _BATCH_TOKENS

    def encode(self, texts: list[str], exit: int = -1) -> list[Encoded]:
        exit %= len(self.exits)
        return [self._read_out(own, exit) for own in self._states(texts, exit)]

    def deepen(self, texts: list[Encoded], exit: int) -> list[Encoded]:
        """From the exit before."""
        states = self._through([list(text.states) for text in texts], exit)
        return [self._read_out(own, exit) for own in states]

    def embed(self, texts: list[str]) -> Vectors:
        """A unit vector for each text."""
        last = len(self.exits) - 1
        return np.array([self._vector(own, last) for own in self._states(texts, last)], np.float32)

    def _states(self, texts: list[str], exit: int) -> list[list[Vectors]]:
        subwords = self.subwords([text[: 12 * MOST_TOKENS] for text in texts])
        states = [[*map(self.inputs, slices_of(ids, *self.marks))] for ids in subwords]
        return reduce(self._through, range(exit + 1), states)

    def _through(self, states: list[list[Vectors]], exit: int) -> list[list[Vectors]]:
        """In place. Slices of one length share a batch, so that none is padded."""
        by_length = defaultdict(list)
        for own in states:
            for n, state in enumerate(own):
                by_length[len(state)].append((own, n))
        for length, places in by_length.items():
            size = max(1, self.batch_tokens // length)
            for some in (places[at : at + size] for at in range(0, len(places), size)):
                deeper = self.exits[exit](np.stack([own[n] for own, n in some]))
                for (own, n), state in zip(some, deeper, strict=True):
                    own[n] = state
        return states

    def _vector(self, states: list[Vectors], exit: int) -> Vectors:
        mean = np.concatenate(states).mean(axis=0)
        return unit(products(mean[None], self.heads[exit][0])[0] if self.heads else mean)

    def _read_out(self, states: list[Vectors], exit: int) -> Encoded:
        tokens = np.concatenate([state[1:-1] if len(state) > 2 else state for state in states])
        weights = np.ones(len(tokens), np.float32)
        if self.heads:
            tokens = products(tokens, self.heads[exit][1])
            tokens, weights = tokens[:, 1:], 1 / (1 + np.exp(-tokens[:, 0]))
        is_last = exit + 1 == len(self.exits)
        return Encoded(self._vector(states, exit), unit(tokens), weights, [] if is_last else states)


def slices_of(ids: list[int], opening: int, closing: int) -> list[NDArray[np.int64]]:
    """A problem that is too long even for slices keeps its end, where its task is."""
    kept = np.array(ids[-MOST_TOKENS:], np.int64)
    slices = np.array_split(kept, -(-len(kept) // SLICE_TOKENS) or 1)
    return [np.concatenate([[opening], each, [closing]]) for each in slices]


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _on(on_gpu: bool, revision: str) -> dict:
    batch = _GPU_BATCH_TOKENS if on_gpu else _BATCH_TOKENS
    return {"revision": revision + IN_FLOATS * on_gpu, "batch_tokens": batch}


def english(on_gpu: bool = False) -> BiEncoder:
    """`fitting/encoder.py` makes it."""
    from tokenizers import BertWordPieceTokenizer

    weights = fitted_arrays("encoder.npz")
    pieces = {p: n for n, p in enumerate(weights["pieces"].tobytes().decode().split("\n"))}
    tokenizer = BertWordPieceTokenizer(pieces)
    table, scales, positions = (weights[name] for name in ("table", "table_scales", "positions"))
    return BiEncoder(
        name="encoder",
        subwords=lambda texts: [tokenizer.encode(t, add_special_tokens=False).ids for t in texts],
        marks=(pieces["[CLS]"], pieces["[SEP]"]),
        inputs=lambda ids: table[ids] * scales[ids, None] + positions[: len(ids)],
        exits=[layers_of(weights, numbers, on_gpu) for numbers in EXITS],
        heads=[
            (weights[f"text_head{n}"].T.copy(), weights[f"token_head{n}"].copy())
            for n in range(len(EXITS))
        ],
        **_on(on_gpu, str(weights["revision"])),
    )


class Safetensors:
    """A file of them, mapped into memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._stored = path, np.asarray(np.memmap(path, np.uint8, "r"))
        self._body = 8 + int(self._stored[:8].view("<u8")[0])
        self._entries = msgspec.json.decode(self._stored[8 : self._body].tobytes())

    def __call__(self, name: str) -> Vectors:
        entry = self._entries[name]
        values = self._stored[self._body :][slice(*entry["data_offsets"])]
        return values.view("<f4").reshape(entry["shape"])

    def input_vectors(self, subwords: NDArray[np.integer]) -> Vectors:
        """Read and not mapped: scattered rows would soon make the whole table resident."""
        table = self._entries["embeddings.word_embeddings.weight"]
        vectors = np.empty((len(subwords), table["shape"][1]), "<f4")
        with self._path.open("rb", buffering=0) as file:
            for row, subword in zip(vectors, subwords.tolist(), strict=True):
                file.seek(self._body + table["data_offsets"][0] + subword * row.nbytes)
                file.readinto(row.data)
        return vectors


class _Unigram(msgspec.Struct):
    vocab: list[tuple[str, float]]
    unk_id: int


def multilingual_pieces() -> tuple[list[str], NDArray[np.float64], int]:
    """Its subwords, their log-probabilities, and the one for what is unknown."""
    stored = (model_folder(MULTILINGUAL) / MULTILINGUAL.files[0]).read_bytes()
    model = msgspec.json.decode(stored, type=dict[str, msgspec.Raw])["model"]
    unigram = msgspec.json.decode(model, type=_Unigram)
    spellings = [spelling if n > 3 else "" for n, (spelling, _) in enumerate(unigram.vocab)]
    return spellings, np.array([score for _, score in unigram.vocab]), unigram.unk_id


class Multilingual(NamedTuple):
    """What workers share by mapping it. Making it takes each a second and over 100 MB."""

    inventory: Inventory  # the `tokenizers` library takes 230 MB to hold it, and is slower
    weights: dict[str, NDArray]


def multilingual(on_gpu: bool = False, layers: Layers | None = None) -> BiEncoder:
    """`layers` is for `fitting/word_vectors.py`, which measures the ranges that ours need."""
    stored = Safetensors(model_folder(MULTILINGUAL) / MULTILINGUAL.files[1])

    def prepared() -> Multilingual:
        ranges = {} if layers else fitted_arrays("ranges.npz")
        return Multilingual(
            inventory_of(*multilingual_pieces()), quantised(from_bert(stored, 12), ranges)
        )

    inventory, weights = prepared() if layers else made_from(["ranges.npz"], Multilingual, prepared)
    positions = weights["positions"]

    def subwords(texts: list[str]) -> list[list[int]]:
        plain = (_OTHER_SPACES.sub(" ", unicodedata.normalize("NFKC", text)) for text in texts)
        ids, bounds = segment(inventory, *code_points(["▁".join(["", *t.split()]) for t in plain]))
        return [each.tolist() for each in np.split(ids, bounds[1:-1])][: len(texts)]

    return BiEncoder(
        name=MULTILINGUAL.repo,
        subwords=subwords,
        marks=(0, 2),
        inputs=lambda ids: stored.input_vectors(ids) + positions[: len(ids)],
        exits=[layers or layers_of(weights, range(12), on_gpu)],
        **_on(on_gpu, MULTILINGUAL.revision),
    )
