"""Which item a sample is a result for. A sample is left unjoined rather than guessed at."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from unseen.eval_logs.prompts import PromptIndex
from unseen.eval_logs.samples import Sample
from unseen.items.item import Benchmark

# A shorter question can turn up inside another's prompt, so its choices or passage must too.
_DISTINCTIVE_TOKENS = 8
# A log is numbered as its benchmark is if so many samples, and so large a share of them, join by
# text, and nearly all of those have their item's number. Less would trust a coincidence.
_WITNESSES, _WITNESS_SHARE, _AGREEMENT = 3, 0.1, 0.9

Twins = tuple[int, ...]  # an item's position, and those of the items that repeat it
# The samples that lead to an item: position, texts, and whether one is the question and no more.
Claims = defaultdict[Twins, list[tuple[int, tuple[str, ...], bool]]]


@dataclass
class Joined:
    """By a sample's position in its log."""

    by_text: dict[int, Twins] = field(default_factory=dict)
    by_id: dict[int, Twins] = field(default_factory=dict)
    doubt: str | None = None  # about ids that are bare numbers

    @property
    def items(self) -> dict[int, Twins]:
        return self.by_text | self.by_id


def as_tokens(text: str) -> str:
    """Tokens with a space on each side, so that `in` finds only whole ones. Signs count."""
    tokens = re.findall(r"\w+|[^\w\s]", unicodedata.normalize("NFKC", text).casefold())
    return f" {' '.join(tokens)} "


def _upheld(claims: Claims) -> dict[int, Twins]:
    found: dict[int, Twins] = {}
    for twins, claimants in claims.items():
        # Many prompts that lead to one item hold it as an example, and ask something else.
        is_example = len({texts for _, texts, _ in claimants}) > len(twins)
        found |= {n: twins for n, _, is_whole in claimants if is_whole or not is_example}
    return found


class Joiner:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self._ids = {item.id: n for n, item in enumerate(benchmark.items)}

    @cached_property
    def _questions(self) -> dict[str, dict[frozenset[str], list[int]]]:
        """The items of each question, by their choices and passage."""
        questions: dict[str, dict[frozenset[str], list[int]]] = {}
        for n, item in enumerate(self.benchmark.items):
            context = frozenset(as_tokens(t) for t in (item.passage, *item.choices) if t.strip())
            if item.question.strip():
                questions.setdefault(as_tokens(item.question), {}).setdefault(context, []).append(n)
        return questions

    @cached_property
    def _by_rarest_token(self) -> dict[str, list[str]]:
        counts = Counter(token for question in self._questions for token in set(question.split()))
        index = defaultdict(list)
        for question in self._questions:
            index[min(question.split(), key=counts.__getitem__, default="")].append(question)
        return dict(index)

    @cached_property
    def _prompts(self) -> PromptIndex:
        return PromptIndex(self.benchmark.items)

    @cached_property
    def _by_number(self) -> dict[str, int]:
        """By the number that ends an id, as in `mbpp-12`. Empty if the numbers repeat."""
        ends = {re.split(r"\D", given)[-1]: n for given, n in self._ids.items()}
        return ends if len(ends) == len(self._ids) else {}

    def join(self, samples: Sequence[Sample], trusts_numbers: bool) -> Joined:
        joined = Joined(self._join_texts(samples))
        rest = {n: s for n, s in enumerate(samples) if s.id and n not in joined.by_text}
        numbers: dict[int, str] = {}
        for n, sample in rest.items():
            if not str(sample.id).isdecimal():
                if sample.id in self._ids:
                    joined.by_id[n] = (self._ids[sample.id],)
            elif not sample.texts or (trusts_numbers and not joined.by_text):
                numbers[n] = str(sample.id)  # never against the word of a text
        if numbers:
            ids, joined.doubt = self._numbering(set(numbers.values()), trusts_numbers)
            joined.by_id |= {n: (ids[given],) for n, given in numbers.items() if given in ids}
        if reworded := self._reworded(samples, joined):
            joined.by_id |= reworded
            joined.doubt = (
                f"{len(reworded):,} samples are worded otherwise than in {self.benchmark.name}, "
                "and joined by their numbers, which agree wherever the wording does"
            )
        return joined

    def _reworded(self, samples: Sequence[Sample], joined: Joined) -> dict[int, Twins]:
        """An edition such as MBPP's sanitized one rewords many items, and keeps their numbers."""
        own = [self._by_number.get(sample.id) if sample.id else None for sample in samples]
        agreeing = {own[n] for n, twins in joined.by_text.items() if own[n] in twins}
        needed = _WITNESSES, _WITNESS_SHARE * len(samples), _AGREEMENT * len(joined.by_text)
        if len(agreeing) < max(needed):
            return {}
        found = joined.items
        taken = agreeing | {twins[0] for n, twins in found.items() if own[n] not in twins}
        free = {n: item for n, item in enumerate(own) if item is not None and item not in taken}
        return {n: (item,) for n, item in free.items() if n not in found}

    def _numbering(self, given: set[str], is_trusted: bool) -> tuple[dict[str, int], str | None]:
        """Bare numbers fit any benchmark, and start again in each part of one."""
        name, count = self.benchmark.name, len(self._ids)
        if given == self._ids.keys():
            return self._ids, None
        if given == set(map(str, range(count))):
            # Ids that count up show that the benchmark's rows have not been shuffled.
            ends = [int(each) for each in self._by_number if each]
            if is_trusted or (len(ends) == count and ends == sorted(ends)):
                doubt = f"its ids are taken for the rows of {name}, which holds only in one order"
                return {str(n): n for n in range(count)}, None if is_trusted else doubt
            doubt = f"its ids count the rows, which {name} may have in another order; if the order "
            return {}, doubt + "is the same, name their field with --id-field"
        if given.isdisjoint(self._ids):
            return {}, None
        if "0" in self._ids and "0" not in given and str(count) in given - self._ids.keys():
            return {}, f"its ids seem to count from 1, and those of {name} count from 0"
        if is_trusted:
            return self._ids, None
        doubt = f"its ids are bare numbers for a part of {name}; if they are its own, name "
        return {}, doubt + "their field with --id-field"

    def _join_texts(self, samples: Sequence[Sample]) -> dict[int, Twins]:
        claims: Claims = defaultdict(list)
        for n, sample in enumerate(samples):
            texts = tuple(map(as_tokens, sample.texts))
            whole = [text for text in texts if text in self._questions]
            if twins := self._best([*whole, *self._last_asked(texts)], texts):
                is_whole = as_tokens(self.benchmark.items[twins[0]].question) in whole
                own = None if str(sample.id).isdecimal() else self._ids.get(sample.id or "")
                claims[(own,) if own in twins else twins].append((n, texts, is_whole))
        found = _upheld(claims)
        claims.clear()
        for n, sample in enumerate(samples):
            if n not in found and sample.texts and (twins := self._prompts.find(sample.texts)):
                claims[twins].append((n, sample.texts, False))
        return found | _upheld(claims)

    def _last_asked(self, texts: tuple[str, ...]) -> list[str]:
        """The questions inside a prompt. Worked examples come first, so the last one is asked."""
        for text in texts:
            tokens = set(text.split())
            held = [q for t in tokens for q in self._by_rarest_token.get(t, ()) if q in text]
            held = [q for q in held if self._best([q], texts)]
            if held:
                # One that lies inside another, or is a choice of it, is not the one that is asked.
                outer = [q for q in held if not any(self._holds(o, q) for o in held if o != q)]
                return sorted(outer or held, key=lambda q: (text.rfind(q), q))[-1:]
        return []

    def _holds(self, question: str, part: str) -> bool:
        contexts = self._questions[question]
        return part in question or any(part in text for each in contexts for text in each)

    def _best(self, questions: list[str], texts: tuple[str, ...]) -> Twins | None:
        """Among items with one question, the choices and the passage decide. A tie is no answer."""
        ranked = []
        for question in set(questions):
            for context, twins in self._questions[question].items():
                held = [part for part in context if any(part in text for text in texts)]
                share = len(held) / len(context) if context else 0.0
                # A short question may be word for word a choice of another.
                is_sure = question.count(" ") > _DISTINCTIVE_TOKENS or texts == (question,)
                is_sure |= question in texts and not context
                # Where a question is shared, the rest of the item is all that tells.
                is_shared = len(self._questions[question]) > 1
                if share > 0.5 or (is_sure and not (is_shared and context)):
                    whole = len({question, *context}.intersection(texts))
                    rank = share, whole, len(question + "".join(held))
                    ranked.append((rank, tuple(twins)))
        ranked.sort(reverse=True)
        if not ranked or (len(ranked) > 1 and ranked[0][0] == ranked[1][0]):
            return None
        return ranked[0][1]
