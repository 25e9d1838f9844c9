"""What the linear classifier sees of a window: hashed n-grams, and measures of its difficulty."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.kernels.boundary import words as w
from unseen.kernels.compiling import allocating, inlined

BITS = 19
# The forms of window. Each has weights of its own, beside those that all share.
LINE, PARAGRAPH, PASSAGE, PROBLEM, FORMS = 0, 1, 2, 3, 4
LINE_WORDS, PARAGRAPH_WORDS = 30, 110
# By form, how much its n-grams count. In a long passage they would tell stories from exposition,
# which is not the question; its measures say more. In a problem they are nearly all there is.
GRAM_GAINS = np.array([1, 0.8, 0.4, 1.2], np.float32)
MEASURES = 24
# Words commoner than this say little about the topic.
TOPIC_ZIPF = 5.6
UNKNOWN_AGE, UNKNOWN_ZIPF = 11.0, 2.0
_MULTIPLIER, _SHIFT = w.MULTIPLIER, np.uint64(64 - BITS)
_COMMA, _QUOTE, _QUERY, _SLASH, _SEMICOLON = (
    np.uint64((int(w.SEED) ^ ord(mark)) * int(w.MULTIPLIER) % 2**64) for mark in ',"?/;'
)
# Stand-ins for keys. A number's shape is under 32, and a fraction adds 32.
_NAME, _START, _LARGEST, _PAIR, _COUNT = map(np.uint64, range(100, 105))
_MOST_NUMBERS = 8

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]


class WordFacts(NamedTuple):
    traits: NDArray[np.uint8]  # by word, as are the next three
    zipf: Floats
    ages: Floats  # of acquisition
    vector_rows: NDArray[np.int32]
    vectors: NDArray[np.int8]


class Grams(NamedTuple):
    """Sparse rows. Each of a row's entries is 1 / sqrt(their number)."""

    bounds: Ints
    buckets: NDArray[np.int32]


@inlined
def _join(first: np.uint64, second: np.uint64) -> np.uint64:
    mixed = (first ^ (first >> np.uint64(29))) * _MULTIPLIER + second
    return (mixed ^ (mixed >> np.uint64(31))) * _MULTIPLIER


@allocating
def measure(tokens: w.Tokens, firsts: Ints, ends: Ints, facts: WordFacts) -> tuple[Floats, Ints]:
    """For each window its measures, near 0 and of spread near 1, then its topic; and its form."""
    out = np.zeros((len(firsts), MEASURES + facts.vectors.shape[1]), np.float32)
    forms = np.zeros(len(firsts), np.int64)
    for window in range(len(firsts)):
        row, topic = out[window], out[window, MEASURES:]
        sorts, over, oldest = np.zeros(w.MARK + 1), np.zeros(4), np.full(3, 4.0)
        sentences = held = squares = letters = long = commas = quotes = topical = 0
        zipfs = ages = topic_zipfs = topic_ages = 0.0
        asks = False
        for at in range(firsts[window], ends[window]):
            sort, word, key = tokens.flags[at] & w.SORT, tokens.words[at], tokens.keys[at]
            sorts[sort] += 1
            if sort == w.MARK:
                commas += (key == _COMMA) + 2 * (key == _SEMICOLON)
                quotes += key == _QUOTE
                asks |= key == _QUERY
                continue
            if tokens.flags[at] & w.STARTS_SENTENCE or not sentences:
                sentences, held = sentences + 1, 0
            squares, held = squares + 2 * held + 1, held + 1
            if sort in (w.NAME, w.NUMBER):
                continue
            age = facts.ages[word] if sort == w.WORD else UNKNOWN_AGE
            zipf = facts.zipf[word] if sort == w.WORD else UNKNOWN_ZIPF
            size = min(tokens.ends[at] - tokens.starts[at], 16)
            zipfs, ages, letters, long = zipfs + zipf, ages + age, letters + size, long + (size > 7)
            for step in range(4):
                over[step] += age > 6.5 + 1.5 * step
            if sort != w.WORD:
                continue
            asks |= facts.traits[word] & w.ASKS > 0
            if age > oldest[0]:
                oldest[0] = age
                oldest.sort()
            if zipf < TOPIC_ZIPF and facts.vector_rows[word] >= 0:
                topical, topic_zipfs, topic_ages = topical + 1, topic_zipfs + zipf, topic_ages + age
                vector = facts.vectors[facts.vector_rows[word]]
                for axis in range(len(topic)):
                    topic[axis] += vector[axis]
        length, read = max(sorts[: w.MARK].sum(), 1), sorts[w.WORD] + sorts[w.UNKNOWN]
        read += sorts[w.FOREIGN] + 1  # one ordinary word more steadies a short window
        sentence = length / max(sentences, 1)
        topic *= 4 / 127 / (topical + 2)
        row[0], row[1] = 1, np.log(length / 50)
        row[2], row[3] = 3 * np.log(sentence / 14), 3 * np.log((squares + 1) / length / 18)
        row[4], row[5] = min(sentence, 30) / 5 - 3, np.log(max(sentences, 1))
        row[6], row[7] = 5 * ((zipfs + 5.8) / read - 5.8), 2 * ((ages + 5.5) / read - 5.5)
        row[8] = 4 * ((topic_zipfs + 4.7) / (topical + 1) - 4.7)
        row[9] = (topic_ages + 6.5) / (topical + 1) - 6.5
        row[10], row[11] = 2 * ((letters + 4.3) / read - 4.3), 12 * long / read - 1
        for step in range(4):
            row[12 + step] = 8 * np.sqrt(over[step] / read) - 3 + step / 2
        row[16], row[17] = (oldest[2] - 9) / 2, (oldest.mean() - 8) / 2
        row[18] = 6 * np.sqrt((sorts[w.UNKNOWN] + sorts[w.FOREIGN]) / read)
        row[19], row[20] = 4 * np.sqrt(sorts[w.NAME] / length), np.log1p(sorts[w.NUMBER])
        row[21], row[22] = 2 * np.log1p(commas / max(sentences, 1)), 5 * np.sqrt(quotes / length)
        row[23] = 8 * (topical / read - 0.4)
        if length > PARAGRAPH_WORDS:
            forms[window] = PASSAGE
        elif asks and 40 * sorts[w.NUMBER] >= min(length, 41):
            forms[window] = PROBLEM
        else:
            forms[window] = LINE if length <= LINE_WORDS or sentences == 1 else PARAGRAPH
    return out, forms


@inlined
def _term(tokens: w.Tokens, at: int, first: int, traits: NDArray[np.uint8]) -> np.uint64:
    """A token without what should not matter: whose name it is, and a number's digits."""
    sort, word = tokens.flags[at] & w.SORT, tokens.words[at]
    if sort == w.NUMBER:
        return np.uint64(
            word % w.SHAPES + w.SHAPES * (at > first and tokens.keys[at - 1] == _SLASH)
        )
    if sort == w.NAME and (word < 0 or traits[word] & w.PERSON):
        return _NAME
    return tokens.keys[at]


@allocating
def hash_grams(
    tokens: w.Tokens, firsts: Ints, ends: Ints, forms: Ints, traits: NDArray[np.uint8]
) -> Grams:
    """Distinct words and pairs of words. The grade of a sum lies in its numbers, so a problem also
    has each pair of their shapes, each word beside the largest shape, and whether that number is a
    multiple of the next."""
    room = 4 * (ends - firsts).max() + _MOST_NUMBERS**2 if len(firsts) else 0
    keys, shapes = np.empty(room, np.uint64), np.empty(_MOST_NUMBERS, np.uint64)
    values = np.empty(_MOST_NUMBERS, np.int64)
    problems = (forms == PROBLEM).sum()
    buckets = np.empty(4 * (ends - firsts).sum() + _MOST_NUMBERS**2 * problems, np.int32)
    bounds, met = np.zeros(len(firsts) + 1, np.int64), np.zeros(1 << BITS, np.bool_)
    for window in range(len(firsts)):
        first, form = firsts[window], np.uint64(forms[window] + 200)
        size, numbers, last = 0, 0, _START
        for at in range(first, ends[window]):
            term = _term(tokens, at, first, traits)
            keys[size], keys[size + 1] = _join(term, _START), _join(last, term)
            keys[size + 2] = _join(term, form)
            size, last = size + 3, term
            if tokens.flags[at] & w.SORT == w.NUMBER and numbers < _MOST_NUMBERS:
                shapes[numbers], values[numbers] = term, tokens.words[at] // w.SHAPES
                numbers += 1
        if forms[window] == PROBLEM and numbers:
            shapes[:numbers].sort()
            largest, whole = _join(shapes[numbers - 1], _LARGEST), _COUNT
            for at in range(first, ends[window]):
                keys[size], size = _join(largest, _term(tokens, at, first, traits)), size + 1
            for n in range(numbers):
                whole = _join(whole, shapes[n])
                for m in range(n):
                    keys[size], size = _join(_join(shapes[m], _PAIR), shapes[n]), size + 1
            counted = _join(largest, np.uint64(numbers + 300))
            values[:numbers].sort()
            top, next_top = values[numbers - 1], values[max(numbers - 2, 0)]
            relation = 0 if top == next_top else 1 if next_top > 1 and top % next_top == 0 else 2
            related = _join(_join(largest, shapes[max(numbers - 2, 0)]), np.uint64(relation))
            for copy in range(6):  # repeated, so that the penalty on weights holds these less
                keys[size], keys[size + 1] = _join(whole, np.uint64(copy)), counted
                keys[size + 2] = _join(largest, np.uint64(copy + 400))
                keys[size + 3] = _join(related, np.uint64(copy))
                size, counted = size + 4, _join(counted, _COUNT)
        count = bounds[window]
        for key in keys[:size]:
            if not met[key >> _SHIFT]:
                met[key >> _SHIFT], buckets[count] = True, key >> _SHIFT
                count += 1
        for bucket in buckets[bounds[window] : count]:
            met[bucket] = False
        bounds[window + 1] = count
    return Grams(bounds, buckets[: bounds[-1]])


@allocating
def gram_scores(grams: Grams, weights: Floats) -> Floats:
    """For each sparse row, its product with `weights`, which is by bucket."""
    scores = np.zeros(len(grams.bounds) - 1, np.float32)
    for row in range(len(scores)):
        total, own = 0.0, grams.buckets[grams.bounds[row] : grams.bounds[row + 1]]
        for bucket in own:
            total += weights[bucket]
        scores[row] = total / np.sqrt(max(len(own), 1))
    return scores
