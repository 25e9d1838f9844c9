"""Duplicates and non-duplicates made by rule, to fill the gaps between the public ones."""

import random
import re
from functools import cache

from fitting.lexicon import listed_words
from unseen.kernels.alphabet import word_key, word_keys
from unseen.scanning.index.vocabulary import english
from unseen.scanning.index.word_lists import CONTRASTS

NAMES = """Amara Bruno Chloe Dmitri Elena Farid Greta Hiro Imani Jonas Keiko Liam Marta
    Noor Oscar Priya Quinn Rosa Sven Tomas Uma Victor Wendy Xavier Yara Zane""".split()
THINGS = """marbles stamps lemons candles tickets buttons pencils muffins balloons shells
    bricks ribbons plums magnets spoons kites posters towels""".split()
ASIDES = [
    "Show your work.",
    "Think step by step.",
    "The weather that day was {n} degrees and sunny.",
    "A neighbour, who is {n} years old, was not involved.",
    "Last year the shop across the road sold {n} umbrellas at a discount, but it has since closed.",
    "This exercise is worth {n} points.",
]
_WORD = re.compile(r"[A-Za-z]+")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


@cache
def _terms() -> dict[int, int]:
    return {key: term for term, key in enumerate(english().spellings.keys.tolist())}


@cache
def _spellings() -> dict[int, str]:
    words = listed_words()
    keys = word_keys(words).tolist()
    return {_terms()[key]: word for key, word in zip(keys, words, strict=True)}


@cache
def _zipf(word: str) -> float:
    return float(english().zipf[_terms().get(word_key(word.lower()), 0)])


def _replaced(text: str, new_words: dict[str, str]) -> str:
    return _WORD.sub(lambda word: new_words.get(word[0], word[0]), text)


def lightly_edited(text: str, rng: random.Random) -> str:
    """Typos, a dropped or added word, an added sentence, lost punctuation."""
    words = text.split(" ")
    for _ in range(1 + rng.randrange(1 + len(words) // 14)):
        at = rng.randrange(len(words))
        word, edit = words[at], rng.random()
        if edit < 0.4 and len(word) > 4 and word.isalpha():
            cut = rng.randrange(1, len(word) - 1)
            words[at] = word[:cut] + word[cut + 1 :]
        elif edit < 0.7 and word.isalpha() and _zipf(word) > 5.5:
            words[at] = ""
        else:
            words[at] = f"{rng.choice(['also', 'then', 'the', 'exactly', 'usually'])} {word}"
    sentences = _SENTENCE_END.split(" ".join(words))
    for _ in range(rng.randrange(3) if len(sentences) > 1 else 0):
        aside = rng.choice(ASIDES).format(n=rng.randint(2, 90))
        sentences.insert(rng.randrange(1, len(sentences)), aside)
    edited = " ".join(sentences)
    if len(words) > 20 and rng.random() < 0.15:
        return re.sub(r"[^\w\s]", "", edited).lower()
    return edited


def with_an_aside(text: str, rng: random.Random) -> str:
    parts = _SENTENCE_END.split(text)
    return " ".join([*parts[:-1], rng.choice(ASIDES).format(n=rng.randint(2, 90)), parts[-1]])


def with_added_clauses(text: str, stories: list[str], rng: random.Random) -> str:
    """Sentences of other stories, about this one's people and things."""
    parts, nouns = _SENTENCE_END.split(text), re.findall(r"\d ([a-z]+s)\b", text) or THINGS
    for _ in range(rng.randint(1, 3)):
        added = rng.choice(_SENTENCE_END.split(rng.choice(stories))[:-1] or ASIDES[:1])
        added = re.sub(r"(?<=\d )[a-z]+s\b", rng.choice(nouns), added)
        parts.insert(rng.randint(1, max(1, len(parts) - 1)), added)
    return " ".join(parts)


def without_some_letters(text: str, rng: random.Random) -> str:
    """A light edit in any language."""
    for _ in range(1 + len(text) // 60):
        at = rng.randrange(len(text))
        text = text[:at] + text[at + 2 * text[at : at + 2].isalpha() :]
    return text


def with_typos(text: str, rng: random.Random) -> str:
    share = rng.choice([0.15, 0.3, 0.5])

    def mistyped(found: re.Match[str]) -> str:
        word, edit = found[0], rng.random()
        if len(word) < 4 or rng.random() > share:
            return word
        at = rng.randrange(1, len(word) - 1)
        if edit < 0.25:
            return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        put = "" if edit < 0.75 else word[at] * 2 if edit < 0.85 else rng.choice("aeioustn")
        return word[:at] + put + word[at + 1 :]

    return _WORD.sub(mistyped, text)


def with_other_letters(text: str, rng: random.Random) -> str:
    """Other names for the variables and points of its formulas."""
    shift = rng.randrange(1, 26)

    def shifted(name: re.Match[str]) -> str:
        first = ord("A" if name[0].isupper() else "a")
        return "".join(chr(first + (ord(letter) - first + shift) % 26) for letter in name[0])

    letters = re.compile(r"(?<![A-Za-z\\])(?:[a-z]|[A-Z]{1,5})(?![A-Za-z])")
    return re.sub(r"\$[^$]+\$|\\\[.+?\\\]", lambda m: letters.sub(shifted, m[0]), text, flags=re.S)


def without_some_sentences(text: str, rng: random.Random) -> str:
    """The opening is the likeliest to go, as a story does."""
    parts = _SENTENCE_END.split(text)
    kept = parts[rng.randint(0, len(parts) // 2) :]
    return " ".join(part for part in kept if part is kept[-1] or rng.random() < 0.85)


def renumbered(text: str, rng: random.Random) -> str:
    share = rng.choice([0.4, 1, 1])

    def another(number: re.Match[str]) -> str:
        value = float(number[0].replace(",", ""))
        if rng.random() > share:
            return number[0]
        return str(max(2, round(value * rng.choice([0.6, 1.3, 2, 10])) + rng.randint(1, 4)))

    return _NUMBER.sub(another, text)


def with_a_sign_changed(text: str, rng: random.Random) -> str:
    signs = list(re.finditer(r"(?<=[\w)] )[+-](?= \w)", text))
    if not signs:
        return text
    at = rng.choice(signs).start()
    return text[:at] + {"+": "-", "-": "+"}[text[at]] + text[at + 1 :]


def renamed(text: str, rng: random.Random, *, things: bool) -> str:
    words = sorted(set(_WORD.findall(text)))
    names = [word for word in words if word.istitle() and _zipf(word) < 5.6 and len(word) > 2]
    new_words = {name: rng.choice(NAMES) for name in names if name.lower() not in words}
    if things:
        counted = sorted(set(re.findall(r"\d ([a-z]+s)\b", text)))
        for word in [word for word in counted if _zipf(word) < 5.2][:3]:
            new_words[word] = rng.choice(THINGS)
            new_words[word[:-1]] = new_words[word][:-1]
    return _replaced(text, new_words)


def with_other_things(text: str, other: str, rng: random.Random) -> str:
    """A template's story: many of its rarer words are those of another text."""
    ours, theirs = (
        sorted({word for word in _WORD.findall(each) if word.islower() and _zipf(word) < 5})
        for each in (text, other)
    )
    share = rng.choice([0.3, 0.5, 0.8])
    return _replaced(text, {w: rng.choice(theirs + THINGS) for w in ours if rng.random() < share})


def with_the_question_of(text: str, other: str) -> str | None:
    """The story word for word, and the question as a rewording of it asks it."""
    (*story, asked), (*_, their_asked) = (_SENTENCE_END.split(t.strip()) for t in (text, other))
    are_alike = len(their_asked) < 1.5 * len(asked) and asked[-1] == their_asked[-1] == "?"
    return " ".join([*story, their_asked]) if len(story) > 1 and are_alike else None


def in_its_frame(text: str, other: str, rng: random.Random) -> str | None:
    """Another problem, with a part of this one that two could share: a definition, a setting, or
    how to answer."""
    parts = _SENTENCE_END.split(text)
    first = rng.randrange(max(1, len(parts) - 2))
    shared = " ".join(parts[first : first + rng.randint(1, max(1, len(parts) // 2))])
    if not 0.2 < len(shared) / len(text) < 0.5 or "?" in shared or parts[-1] in shared:
        return None
    theirs = _SENTENCE_END.split(other)
    theirs.insert(rng.randrange(len(theirs)), shared)
    return rng.choice([" ", "\n"]).join(theirs)


def _are_opposites(word: str, other: str, sides: list[list[str]]) -> bool:
    return sum(word in side or other in side for side in sides) > 1


def with_synonyms(text: str, rng: random.Random) -> str:
    vocabulary, new_words = english(), {}
    for word in sorted(set(_WORD.findall(text))):
        row = vocabulary.vector_rows[_terms().get(word_key(word), 0)]
        if row >= 0 and 4.0 < _zipf(word) < 5.9 and rng.random() < 0.5:
            synonym = rng.choice(vocabulary.synonyms[row, :2].tolist())
            new_word = _spellings().get(synonym, word)
            if not any(_are_opposites(word, new_word, sides) for sides in CONTRASTS):
                new_words[word] = new_word
    return _replaced(text, new_words)


def is_stem(text: str) -> bool:
    return not text.rstrip().endswith(("?", "."))


def asked_otherwise(text: str, rng: random.Random) -> str:
    """Another frame around the same words: a stem becomes a question, clauses change places."""
    opening = rng.choice(["Which of these", "Which among the listed options", "What", "Which one"])
    text = re.sub("(?i)which (one )?of the following", opening, text.strip())
    lead, comma, rest = text.rstrip("?:").partition(", ")
    if comma and len(lead.split()) < 8 and "." not in text and rng.random() < 0.6:
        text = f"{rest.capitalize()}, {lead[0].lower()}{lead[1:]}{'' if is_stem(text) else '?'}"
    if is_stem(text) and rng.random() < 0.7:
        frame = rng.choice(["{} what?", "What is it that {}?", "How does {}?", "Why is {}?"])
        body = text.rstrip(": ")
        return frame.format(body if frame[0] == "{" else body[0].lower() + body[1:])
    return text


def about_something_else(text: str, other: str, rng: random.Random) -> str | None:
    """A short question with its rarest words taken from another: no longer the same question."""
    ours, theirs = (sorted(sorted(set(_WORD.findall(t))), key=_zipf) for t in (text, other))
    theirs = [word for word in theirs if word.lower() not in text.lower()]
    if not 3 < len(ours) < 18 or len(theirs) < 2 or _zipf(ours[0]) > 4.8:
        return None
    count = 1 if len(ours) < 9 else rng.choice([1, 2])
    return _replaced(text, dict(zip(ours[:count], theirs, strict=False)))


def with_an_opposite(text: str, rng: random.Random) -> str | None:
    words = set(_WORD.findall(text))
    swaps = [
        {word: other[0]}
        for sides in CONTRASTS
        for side in sides
        for word in side
        for other in sides
        if word in words and other is not side and words.isdisjoint(other)
    ]
    return _replaced(text, rng.choice(swaps)) if swaps else None


def asking_for_another_thing(text: str, rng: random.Random) -> str | None:
    """Roughly, "Who built it?" becomes "When was it built?": the answer alone changes."""
    frames = {
        "who": ["Who was behind", "Which person is known for"],
        "when": ["When was", "In what year did", "When did"],
        "where": ["Where was", "In which country is", "Where did"],
        "why": ["Why is", "Why did"],
        "how": ["How many times has", "How long is"],
    }
    asked = re.fullmatch(r"(?i)(who|when|where|why|how) (?:many |much )?\w+ (.+?)\??", text)
    if not asked:
        return None
    other = rng.choice([word for word in frames if word != asked[1].lower()])
    return f"{rng.choice(frames[other])} {asked[2]}?"


def restated_task(question: str, rng: random.Random) -> str:
    opening = rng.choice(["Create", "Implement", "Develop", "Design", "Build", "Construct"])
    thing = rng.choice(["function", "Python function", "program", "solution", "method"])
    frame = f"{opening} a {thing} {rng.choice(['to', 'that will', 'which can'])}"
    question = re.sub(r"(?i)^write a (python )?function to", frame, question)
    lead = rng.choice(["", "This function will ", "The purpose of this function is this: "])
    return with_synonyms(re.sub(r'(?<=""")\s*(?=[A-Z])', lead, question, count=1), rng)


def with_other_identifiers(code: str, rng: random.Random) -> str:
    for name in re.findall(r"(?:def|function) (\w+)\(", code):
        code = re.sub(rf"\b{name}\b(?=\()", rng.choice(["solve", "run", "helper", "f"]), code)
    return code
