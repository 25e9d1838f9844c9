"""The tokeniser's tables: what each character is, and which words are markup or numbers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html.entities import html5
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from unseen.kernels import tokens as t

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_LARGER = "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy"
NUMBER_WORDS = dict(
    zip(
        f"{_SMALL} {_LARGER} eighty ninety hundred thousand million billion".split(),
        [*range(20), *range(20, 101, 10), 10**3, 10**6, 10**9],
        strict=True,
    )
)
# A vocabulary gives these words the terms from FIRST_TERM up, in this order.
RESERVED_WORDS = [*NUMBER_WORDS, "and"]
FIRST_TERM = 1
# What opens and closes a drawing, in Asymptote and TikZ.
DRAWING_MARKS = (("[asy]", "[/asy]"), ("\\begin{tikzpicture}", "\\end{tikzpicture}"))

_MARKS = {
    t.STOP: ".!。।…",
    t.QUESTION: "?؟",
    t.COLON: ":",
    t.PLUS: "+±",
    t.MINUS: "-−–‐‑±",
    t.EQUALS: "=≤≥≠≡",
    t.LESS: "<≤",
    t.GREATER: ">≥",
    t.NOT: "~¬≠",
    t.AND: "∧∩",
    t.OR: "∨∪",
    t.IMPLIES: "⊃→⇒≡",
    t.TIMES: "*×·⋅",
    t.DIVIDE: "/÷⁄",
    t.POWER: "^",
    t.OPENING: "(",
    t.CLOSING: ")",
}
_COMMANDS = {
    0: "frac dfrac tfrac left right text textbf textit mathrm mathbf mathbb mathcal mbox quad "
    "qquad displaystyle operatorname dots ldots cdots circ big bigl bigr overline infty",
    t.TIMES: "cdot times",
    t.DIVIDE: "div",
    t.LESS | t.EQUALS: "le leq",
    t.GREATER | t.EQUALS: "ge geq",
    t.NOT | t.EQUALS: "ne neq",
    t.PLUS | t.MINUS: "pm",
    t.LESS: "lt",
    t.GREATER: "gt",
}
# In any other word, \n, \r and \t are white space.
_UNESCAPED = (
    "ne neq neg not notin nu nabla nmid nleq ngeq newline noindent nonumber right rightarrow "
    "rightleftharpoons rho rm rangle rceil rfloor rbrace rvert times text textbf textit textrm "
    "texttt textstyle textsuperscript textnormal tfrac tbinom theta tan tanh tau to top triangle "
    "triangleq tilde therefore tag"
)
_TAGS = {
    0: "a abbr b big cite code del em font i img ins kbd label mark nobr s samp small span strong "
    "sub sup time tt u var wbr math annotation mfrac mi mn mo mrow mspace msqrt mstyle msub "
    "msubsup msup mtext semantics o:p script",
    t.LINE: "article blockquote body br dd div dl dt h1 h2 h3 h4 h5 h6 hr html li main ol p pre "
    "section table tbody td th thead title tr ul",
}
# In the order of `tokens.SEMANTICS` and those after it.
_HTML_MARKS = (
    *("<semantics>", "<annotation", "</semantics>"),
    *('</math></span><span class="katex-html"', "<span", "</span>", "<!-- -->"),
    *("data-", ' alt="$', "(cid:", "[INST]", "[/INST]"),
)
# Thai and Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = [(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)]
# Marks that writers may leave out: accents, variation selectors, kana's voicing, Hebrew's points,
# Arabic's vowel signs and stretching stroke, Syriac's vowels, and the nukta of Indic scripts.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe00-\ufe0f\u3099\u309a\u0483-\u0487"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0730-\u074a\u093c\u09bc\u0a3c\u0abc\u0b3c]"
)
# Letters that Arabic and Persian writers use for each other.
_INTERCHANGED = str.maketrans("ىیةٱک", "ييهاك")
_CODE_POINTS = 0x20000


def word_keys(words: Sequence[str]) -> NDArray[np.uint64]:
    """The keys that the tokeniser gives to normalised words."""
    letters = np.array(words).view(np.uint32).reshape(len(words), -1).astype(np.uint64)
    states, sets = np.full(len(words), t.SEED), np.zeros(len(words), np.uint64)
    for column in letters.T:
        mixed = (states ^ column) * t.PRIME
        states = np.where(column > 0, mixed ^ (mixed >> 32), states)
        sets |= (column > 0).astype(np.uint64) << (column & 31)
    lengths = np.minimum((letters > 0).sum(axis=1), 15).astype(np.uint64)
    spelling = (sets | sets >> t.LETTER_BITS) & t.LETTER_MASK | lengths << t.LETTER_BITS
    is_solo = (lengths == 1) & (letters[:, 0] >= _UNSPACED[0][0])
    is_solo[is_solo] = [_classify(chr(c), "Lo")[0] == t.SOLO for c in letters[is_solo, 0]]
    return states & ~t.TERM_MASK | spelling * ~is_solo


@lru_cache(maxsize=4096)
def word_key(word: str) -> int:
    return int(word_keys([word])[0])


def _table(values: Mapping[str, int]) -> NDArray[np.uint64]:
    return t.key_table(word_keys(list(values)), np.array(list(values.values())))


def _flag_table(words_by_flags: Mapping[int, str]) -> NDArray[np.uint64]:
    pairs = words_by_flags.items()
    return _table({word: flags | t.PUNCTUATION for flags, words in pairs for word in words.split()})


def _classify(character: str, category: str) -> tuple[int, list[int]]:
    """A character's class, and the letters or digit values that it stands for."""
    if category == "Cf" or _OPTIONAL.match(character):
        return t.SILENT, []
    if ord(character) in t.WORD_MARKS:
        return t.GAP, []
    if category == "Nd":
        return t.DIGIT, [unicodedata.digit(character)]
    plain = unicodedata.normalize("NFKD", character)
    if category == "No":
        top, slash, bottom = plain.partition("⁄")
        if slash and top.isdecimal() and bottom.isdecimal():
            return t.FRACTION, [int(top), int(bottom)]
        if len(plain) == 1 and plain.isdecimal():
            return t.RAISED_DIGIT, [int(plain)]
    if character == "√":
        return t.SOLO, [ord(character)]
    letters = [ord(c) for c in _OPTIONAL.sub("", plain.casefold()).translate(_INTERCHANGED)][:3]
    if (category[0] not in "LM" and category != "Nl") or not letters or character == "ʼ":
        return t.GAP, letters[:1]
    if letters[0] >= 0xE00 and any(low <= letters[0] <= high for low, high in _UNSPACED):
        return t.SOLO, letters
    return (t.UPPER if category == "Lu" else t.LOWER), letters


@cache
def alphabet() -> t.Alphabet:
    classes = np.zeros(_CODE_POINTS, np.uint8)
    folded = np.zeros((_CODE_POINTS, 3), np.int32)
    gap_flags = np.zeros(_CODE_POINTS, np.int32)
    marks: dict[str, int] = {}
    for flag, characters in _MARKS.items():
        for character in characters:
            marks[character] = marks.get(character, 0) | flag
    for point in range(_CODE_POINTS):
        category = unicodedata.category(character := chr(point))
        if category in ("Cn", "Co", "Cs"):
            continue
        kind, values = _classify(character, category)
        classes[point], folded[point, : len(values)] = kind, values
        if kind == t.GAP and category[0] in "PS":
            plain = chr(values[0]) if values else character
            gap_flags[point] = t.PUNCTUATION | marks.get(character, marks.get(plain, 0))
    gap_flags[[ord(character) for character in "\n\x0b\x0c\x85\u2028\u2029"]] = t.LINE
    traditional, simplified = (files("unseen") / "data/han.txt").read_text("utf-8").split()
    folded[[*map(ord, traditional)], 0] = [*map(ord, simplified)]
    entities = {
        name[:-1]: ord(text) for name, text in html5.items() if name[-1] == ";" and len(text) == 1
    }
    return t.Alphabet(
        classes,
        folded,
        gap_flags,
        _table(entities),
        _flag_table(_COMMANDS),
        _flag_table({0: _UNESCAPED}),
        _flag_table(_TAGS),
        np.array([-1] * FIRST_TERM + list(NUMBER_WORDS.values()), np.int64),
        FIRST_TERM + RESERVED_WORDS.index("and"),
        np.array(DRAWING_MARKS, bytes)[..., None].view(np.uint8),
        np.array(_HTML_MARKS, bytes)[..., None].view(np.uint8),
    )
