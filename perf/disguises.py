"""What programs do to a text that leaves it a copy."""

import random
import re
import textwrap
from functools import cache

from unseen.inference import bi_encoders


def traditional(text: str) -> str:
    import opencc

    return opencc.OpenCC("s2tw").convert(text)


@cache
def _pieces() -> tuple:
    return bi_encoders.multilingual_pieces()[0], bi_encoders.multilingual().subwords


def in_subwords(text: str) -> str:
    """As SentencePiece, subword-nmt or WordPiece writes them."""
    spellings, subwords = _pieces()
    written = " ".join(spellings[n] for n in subwords([text])[0])
    words = [word.split() for word in written.split("▁") if word.strip()]
    styles = (written, *(" ".join(map(joint.join, words)) for joint in ("@@ ", " ##")))
    return random.Random(text).choice(styles)


def hyphenated(text: str) -> str:
    """In a narrow column, with a long word broken wherever a line ends in it."""
    pieces = re.sub(r"\b([a-z]{3,4})([a-z]{3,})\b", "\\1\x00 \\2", text)
    return "\n".join(textwrap.wrap(pieces, 38)).replace("\x00\n", "-\n").replace("\x00 ", "")


def with_broken_ligatures(text: str) -> str:
    broken = random.Random(text).choice([r" \g<0> ", r"\g<0> ", ""])
    return re.sub("ff[il]?|f[il]", broken, text)
