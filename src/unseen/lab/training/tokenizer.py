"""Trains a byte-level tokenizer that has never met the words from beyond a boundary."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

END = "<|endoftext|>"

# Stored bytes of corpus to learn from. More changes few merges, and costs memory.
SAMPLE_BYTES = 200_000_000
# A word is beyond the boundary if it is this many times as frequent in what the filter drops as
# in what it keeps. The paper blocks documents at 16; a word blocked in error costs only tokens.
_BEYOND_RATIO = 4
_WORD = re.compile(r"[^\W\d_]{2,}")


def sampled(texts: Iterable[str], every: int) -> Iterator[str]:
    """By hash, so that a corpus and the part of it that was kept give the same documents."""
    return (text for text in texts if not zlib.crc32(text.encode()) % every)


def beyond_words(corpus: Iterable[str], kept: Iterable[str]) -> set[str]:
    """No filter is perfect, and a few leaked documents would be enough to make a word a token."""
    everywhere, within = (
        Counter(word for text in texts for word in _WORD.findall(text.lower()))
        for texts in (corpus, kept)
    )
    dropped = everywhere - within
    scale = _BEYOND_RATIO * dropped.total() / max(within.total(), 1)
    return {word for word, count in dropped.items() if count >= max(2, scale * within[word])}


def train_tokenizer(
    texts: Iterable[str], size: int, folder: Path, without: Collection[str] = ()
) -> None:
    def censored(text: str) -> str:
        return _WORD.sub(lambda found: "" if found[0].lower() in without else found[0], text)

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(censored, texts) if without else texts, trainer)
    # A prompt starts as every document does in training, whichever tool encodes it.
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{END} $A", special_tokens=[(END, tokenizer.token_to_id(END))]
    )
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=END, eos_token=END, pad_token=END
    ).save_pretrained(folder)


def open_tokenizer(folder: Path) -> Tokenizer:
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


def whole_tokens(words: Collection[str], folder: Path) -> list[str]:
    """Those of the words that are one token, after a space."""
    tokenizer = open_tokenizer(folder)
    return sorted(word for word in words if tokenizer.token_to_id(f"Ġ{word}") is not None)
