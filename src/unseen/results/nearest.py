"""An item's nearest window as a pair, which the judge or a review can make a match."""

from unseen.items.cores import is_programming_task
from unseen.items.item import Item
from unseen.results.match import Match, Neighbour, Span


def as_pair(near: Neighbour, item: Item) -> Match:
    shared = {name: value for name, value in vars(near).items() if name not in ("rank", "cosine")}
    judge = near.judge if near.judge and near.judge.verdict == "confirmed" else None
    return Match(
        **shared,
        spans=(Span(near.field, near.start, near.end, "question"),),
        kind="code" if is_programming_task(item) else "paraphrase",
        certainty="certain" if judge else "likely",
        score=(judge and judge.confidence) or 0.0,
        signals={"tier": "judge" if judge else "nearest", "cosine": near.cosine},
        answer_seen=None if item.answer is None else False,
        problem="variant" if judge and judge.relation == "subset" else "same",
    )
