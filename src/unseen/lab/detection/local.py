"""A Hugging Face model, as a scorer of texts."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from unseen.lab.detection.scoring import NO_SCORES, Chat, Scores
from unseen.lab.models import Encoder, choose_device, fingerprint
from unseen.lab.probes.tested_model import TestedModel

# Of one text. With a vocabulary of 150,000, the logits of this many take 2.5 GB.
MAX_TOKENS = 4096


def chat_of(encoder: Encoder) -> Chat | None:
    added = encoder.tokenizer.decode(_added_start(encoder))  # again, when the text is encoded
    return (lambda turns: encoder.prompt(turns).removeprefix(added)) if encoder.is_chat else None


def _added_start(encoder: Encoder) -> list[int]:
    first = encoder.tokenizer.encode("a")[:1]
    return first if first == [encoder.tokenizer.bos_token_id] else []


class LocalModel:
    """The weights are loaded only if there is something left to score."""

    def __init__(self, name: str, device: str | None, batch_size: int) -> None:
        self._encoder = encoder = Encoder.of(name, chat_template=True)
        self._device, self._batch_size = choose_device(device), batch_size
        self.name, self.fingerprint = name, fingerprint(name)
        self.start = "" if _added_start(encoder) else encoder.tokenizer.decode([encoder.start])
        self.chat = chat_of(encoder)

    @cached_property
    def _tested(self) -> TestedModel:
        return TestedModel.of(self.name, False, self._device, self._batch_size)

    def score(self, texts: Sequence[str]) -> Iterator[dict[int, Scores]]:
        start, limit = _added_start(self._encoder), min(self._encoder.context, MAX_TOKENS)
        tokens = [start + self._encoder.tokens(text) for text in texts]
        fitting = [n for n, each in enumerate(tokens) if 1 < len(each) <= limit]
        yield {n: NO_SCORES for n, each in enumerate(tokens) if not 1 < len(each) <= limit}
        if not fitting:
            return
        for batch in self._tested.token_scores([tokens[n] for n in fitting], standardise=True):
            yield {
                fitting[n]: np.pad(np.array(rows), ((0, 0), (1, 0)), constant_values=np.nan)
                for n, rows in batch.items()
            }
