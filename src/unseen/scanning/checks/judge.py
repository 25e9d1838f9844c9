"""Puts uncertain pairs to the judge, within a budget."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence

from unseen.common.messages import UnseenError
from unseen.inference.chat import Chat, Prompt
from unseen.inference.judge import DUPLICATES, Opinion, prompt_for
from unseen.items.item import Benchmark
from unseen.results.match import Judgement, Match, Neighbour
from unseen.results.summary import OVER_BUDGET, Judging

Pair = Match | Neighbour


class Judge:
    """First `consult` on all the pairs, then take each one's `judgement`."""

    def __init__(self, chat: Chat, budget: int, benchmarks: Sequence[Benchmark]) -> None:
        self._chat, self._budget = chat, budget
        self._items = {(each.name, item.id): item for each in benchmarks for item in each.items}
        self._answers: dict[bytes, Opinion | Exception] = {}
        self._verdicts: Counter[str] = Counter()
        self._why_undecided: Counter[str] = Counter()

    def consult(self, pairs: Iterable[tuple[float, Pair]]) -> None:
        """The budget goes to the pairs that come with the lowest numbers. Equal pairs of texts
        cost one call, and cached ones none."""
        wanted: dict[bytes, tuple[float, Prompt[Opinion]]] = {}

        def first() -> list[bytes]:
            return heapq.nsmallest(
                self._budget, wanted, lambda key: (wanted[key][0], wanted[key][1].user)
            )

        for turn, pair in pairs:
            prompt = self._prompt(pair)
            key = self._chat.key(prompt)
            if (key not in wanted or turn < wanted[key][0]) and self._chat.cached(prompt) is None:
                wanted[key] = turn, prompt
            if len(wanted) > 2 * self._budget:
                wanted = {key: wanted[key] for key in first()}
        keys = first()
        answers = self._chat.ask_all([wanted[key][1] for key in keys])
        self._answers.update(zip(keys, answers, strict=True))

    def judgement(self, pair: Pair) -> Judgement:
        prompt = self._prompt(pair)
        answer = self._answers.get(self._chat.key(prompt)) or self._chat.cached(prompt)
        if not isinstance(answer, Opinion):
            found = Judgement("undecided", None, None, str(answer or OVER_BUDGET))
            self._why_undecided[found.reason] += 1
        elif answer.relation in DUPLICATES:
            found = Judgement("confirmed", answer.relation, answer.confidence, answer.reason)
        else:
            found = Judgement("rejected", answer.relation, answer.confidence, answer.reason)
        self._verdicts[found.verdict] += 1
        return found

    def summary(self) -> Judging:
        counts = (self._verdicts[name] for name in ("confirmed", "rejected", "undecided"))
        confirmed, rejected, undecided = counts
        chat, why = self._chat, dict(self._why_undecided.most_common())
        if self._answers and not confirmed + rejected:
            cause = f"the judge at {chat.url} decided nothing: {next(iter(self._answers.values()))}"
            raise UnseenError(cause, fix="check --judge and --judge-model")
        return Judging(
            chat.url, chat.model, len(self._answers), confirmed, rejected, undecided, why
        )

    def _prompt(self, pair: Pair) -> Prompt[Opinion]:
        item = self._items[pair.benchmark, pair.item_id]
        parts = [item.passage, item.question, *item.choices, *item.statements]
        if isinstance(pair, Match) and all(span.part == "answer" for span in pair.spans):
            parts.append(f"Answer: {item.answer}")
        return prompt_for("\n".join(filter(None, parts)), pair.excerpt)
