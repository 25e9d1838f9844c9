"""The word-counting and notation stages in plain Python. The kernels must agree with it."""

import re
from dataclasses import dataclass

from unseen.boundary.model import Level
from unseen.boundary.stages import notation
from unseen.boundary.stages.word_counts import FOREIGN_SHARE
from unseen.boundary.text import typography
from unseen.boundary.text.lexicon import Lexicon
from unseen.boundary.text.tokens import WINDOW_WORDS
from unseen.kernels.boundary import words as w
from unseen.kernels.boundary.passages import LONGEST

_LETTER = "[A-Za-zÀ-ÖØ-öø-ɿ]"
_ADDRESS_MARK = rf"(?:@{_LETTER}|://|\.(?:com|org|net|edu|gov)(?!{_LETTER}))"
_TOKEN = re.compile(
    rf"(?P<address>[^\0- *#\xa0]*?{_ADDRESS_MARK}[^\0- ]*?(?=\.?(?:[\0- ]|\Z)))"
    rf"|(?P<word>{_LETTER}+(?:['’]{_LETTER}+)*)(?:-(?={_LETTER}))?"
    r"|(?P<number>[0-9]+(?:,[0-9]{3}[0-9]*)*(?:\.[0-9]+)?)"
    r"|(?P<line>\n)|(?P<mark>(?<= )\*(?= )|(?<!\A)\*(?=[0-9])|[^\0- *#\xa0])"
)
_STARTS_WITH_LETTER = re.compile(_LETTER).match


@dataclass
class Token:
    text: str
    sort: int
    word: int = -1
    starts_sentence: bool = False


class Reference:
    def __init__(self, lexicon: Lexicon, levels: tuple[Level, ...] = ()) -> None:
        self.numbers, self.levels = lexicon.numbers, levels
        self.traits, self.ages = lexicon.table.traits.tolist(), lexicon.ages.tolist()
        self.bases = [lexicon.words[base] for base in lexicon.bases]
        names = dict.fromkeys(name for level in levels for name in level.notations)
        self.patterns = [re.compile(notation.NOTATIONS[name].pattern, re.ASCII) for name in names]
        rules = (level.vocabulary for level in levels if level.vocabulary)
        self.age_rules = [(rule, set(rule.taught)) for rule in rules]
        self.later = [set(level.frequency.words) for level in levels]
        terms = (term for level in levels for term in level.frequency.terms)
        self.terms = [f" {self._base_forms(self.tokens(term))} " for term in terms]

    def tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        has_ended = may_have_ended = opens_line = True
        after_title = False
        for found in _TOKEN.finditer(text):
            kind = found.lastgroup
            own, is_small = found[kind], False
            if kind == "line":
                has_ended, may_have_ended, opens_line = has_ended or opens_line, True, True
                continue
            if kind == "word":
                token, is_small = self._word(own, after_title), not "A" <= own[0] <= "Z"
                is_small &= not "À" <= own[0] <= "Þ"
                after_title = not is_small and token.word >= 0 and self.traits[token.word] & w.TITLE
            elif kind == "mark":
                is_foreign = "\u0380" <= own <= "\ud7ff" and not "\u2000" <= own <= "\u2fff"
                token = Token(own, w.FOREIGN if is_foreign else w.MARK)
                if own == "." and not after_title and not _STARTS_WITH_LETTER(text, found.end()):
                    has_ended = True
                may_have_ended |= own in "!?"
                after_title = after_title and own in ".*"
            else:
                token, after_title = Token(own, w.NUMBER if kind == "number" else w.NAME), False
                is_small = own[0].islower()
            if token.sort != w.MARK:
                token.starts_sentence = has_ended or (may_have_ended and not is_small)
                has_ended = may_have_ended = opens_line = False
            tokens.append(token)
        return tokens

    def _word(self, text: str, after_title: bool) -> Token:
        small = text.lower().replace("’", "'")
        word = self.numbers.get(small, -1)
        if word < 0 and "'" in small:
            word = self.numbers.get(small.rpartition("'")[0], -1)
        traits = self.traits[word] if word >= 0 else w.PROPER
        is_capital = "A" <= text[0] <= "Z" or "À" <= text[0] <= "Þ"
        is_acronym = text[0].isascii() and "A" <= text[1:2] <= "Z"
        if is_capital and (traits & w.PERSON or after_title):
            return Token(text, w.NAME, word)
        if traits & w.ALIEN and not (is_capital and traits & w.PROPER):
            return Token(text, w.FOREIGN, word)
        if is_capital and traits & w.PROPER and not is_acronym:
            return Token(text, w.NAME, word)
        return Token(text, w.WORD if word >= 0 else w.UNKNOWN, word)

    def _base_forms(self, tokens: list[Token]) -> str:
        return " ".join(self.bases[t.word] if t.word >= 0 else t.text.lower() for t in tokens)

    def windows(self, tokens: list[Token]) -> list[list[Token]]:
        left = sum(token.sort != w.MARK for token in tokens)
        wanted, held, windows = (left + WINDOW_WORDS // 2) // WINDOW_WORDS, 0, [[]]
        for token in tokens:
            is_due = (token.starts_sentence and held * wanted >= left) or (
                held >= LONGEST * WINDOW_WORDS
            )
            if wanted > 1 and is_due and left - held >= WINDOW_WORDS // 2:
                windows.append([])
                left, held, wanted = left - held, 0, wanted - 1
            windows[-1].append(token)
            held += token.sort != w.MARK
        return windows

    def stage_failed(self, text: str) -> str | None:
        written, text = text, re.sub(typography.INVISIBLE, "", text)
        tokens = self.tokens(text)
        sorts = [token.sort for token in tokens]
        english, unknown, foreign = map(sorts.count, (w.WORD, w.UNKNOWN, w.FOREIGN))
        if foreign + unknown / 2 > FOREIGN_SHARE * (english + unknown + foreign):
            return "input"
        if not english and w.NUMBER not in sorts:
            return "input"
        windows = [
            (
                [t.word for t in own if t.sort == w.WORD],
                sum(t.sort in (w.UNKNOWN, w.FOREIGN) for t in own),
            )
            for own in self.windows(tokens)
        ]
        for rule, taught in self.age_rules:
            for words, others in windows:
                count = len(words) + others
                late = sum(self.ages[n] > rule.age and self.bases[n] not in taught for n in words)
                if late > rule.late_share * count + rule.spare_words:
                    return "vocabulary"
                if others > rule.unknown_share * count + rule.spare_words:
                    return "vocabulary"
        bare = re.sub(notation.ADDRESS, " ", re.sub(notation.ODD_SPACE, " ", text))
        if any(pattern.search(bare) for pattern in self.patterns):
            return "notation"
        for level, later in zip(self.levels, self.later, strict=True):
            for words, others in windows:
                allowed = (
                    level.frequency.share * (len(words) + others) + level.frequency.spare_words
                )
                if sum(self.bases[n] in later for n in words) > allowed + 1e-9:
                    return "frequency"
        others = {typography.plain(written, gap) for gap in ("", " ")} - {text}
        spelled = "\n".join(f" {self._base_forms(t)} " for t in [tokens, *map(self.tokens, others)])
        return "frequency" if any(term in spelled for term in self.terms) else None
