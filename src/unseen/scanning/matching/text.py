"""A batch of documents as tokens, and the way back from tokens to what was written."""

import html
import json
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unseen.corpus.batch import TextBatch
from unseen.kernels.tokens import Tokens
from unseen.scanning.index.tables import Index
from unseen.scanning.index.vocabulary import english

# The columns of a table of places.
FORM, START, END, DOCUMENT = range(4)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_ESCAPE = re.compile(r'\\+(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|n(?![a-z])|")')


def _unescaped(escape: re.Match[str]) -> str:
    return json.loads(f'"\\{escape[1]}"')


def as_read(text: str) -> str:
    """As a model should read it: without HTML's tags or JSON's escapes."""
    text = _ESCAPE.sub(_unescaped, text) if "\\" in text else text
    return html.unescape(_TAG.sub("", text)) if "</" in text else text


@dataclass(frozen=True)
class Text:
    """A batch and its tokens. Places in it are token numbers."""

    batch: TextBatch
    tokens: Tokens
    documents: NDArray[np.int64]  # document d has tokens documents[d] : documents[d + 1]

    @classmethod
    def of(cls, batch: TextBatch, index: Index) -> "Text":
        tokens = index.vocabulary.tokenise(batch)
        return cls(batch, tokens, tokens.piece_bounds[batch.first_piece])

    @cached_property
    def gloss(self) -> "Text":
        """With English words in place of foreign ones. It is itself, if it has none."""
        tokens = english().gloss(self.batch, self.tokens)
        if tokens is self.tokens:
            return self
        return Text(self.batch, tokens, tokens.piece_bounds[self.batch.first_piece])

    def places_in(self, other: "Text", places: NDArray[np.int64]) -> NDArray[np.int64]:
        """The same places in a text's gloss, or the other way round."""
        if other is self:
            return places
        moved, (starts, ends) = places.copy(), (self.tokens.starts, self.tokens.ends)
        low, high = (self.documents[places[:, DOCUMENT] + n] for n in range(2))
        first, last = (np.clip(at, low, high - 1) for at in (places[:, START], places[:, END] - 1))
        moved[:, START] = np.searchsorted(other.tokens.ends, starts[first], "right")
        moved[:, END] = np.searchsorted(other.tokens.starts, ends[last])
        return moved

    def pieces(self, start: int, end: int) -> list[tuple[int, int, int]]:
        """(piece, first byte, end byte) for each field that the tokens lie in."""
        bounds, (data, offsets) = self.tokens.piece_bounds, self.batch.utf8()
        found = []
        piece = int(np.searchsorted(bounds, start, "right")) - 1
        while bounds[piece] < end:
            first, last = max(start, bounds[piece]), min(end, bounds[piece + 1]) - 1
            if first <= last:
                stop = int(self.tokens.ends[last])
                limit = min(stop + 4, offsets[piece + 1])
                while stop < limit and data[stop] in b".?!:)]\"'%$":
                    stop += 1
                found.append((piece, int(self.tokens.starts[first]), stop))
            piece += 1
        return found

    def between(self, first_byte: int, end_byte: int) -> str:
        return self.batch.utf8()[0][first_byte:end_byte].tobytes().decode(errors="ignore")

    def quote(self, start: int, end: int) -> str:
        places = self.pieces(start, end)
        return as_read("\n".join(self.between(first, last) for _, first, last in places))
