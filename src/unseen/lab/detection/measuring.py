"""Runs the tests on one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unseen.inference.cache import DiskCache
from unseen.items.item import Item
from unseen.lab.detection.figures import Key, Values, figure_of, uses_context, values_of
from unseen.lab.detection.scoring import Score, Scorer, scores_of
from unseen.lab.detection.texts import texts_of
from unseen.lab.detection.wording import likeliest_wording
from unseen.lab.progress import OnProgress, Progress
from unseen.results.detection import Figure


@dataclass(frozen=True)
class Measured:
    model: str
    wording: str
    uses_context: bool
    values: dict[Key, Values]
    figures: dict[Key, Figure | None]
    left_out: int  # texts that are too long for the model


def measure(
    scorer: Scorer,
    items: Sequence[Item],
    reworded: Mapping[str, Item],
    seed: int,
    cache: DiskCache,
    progress: OnProgress,
) -> Measured:
    def scoring(activity: str) -> Score:
        def tell(done: int, total: int) -> None:
            progress(Progress(f"{activity} {scorer.name}", done, total))

        return lambda texts: scores_of(scorer, texts, cache, tell)

    trying = scoring("trying wordings on")
    wording = likeliest_wording(scorer, items, trying)
    learns = uses_context(trying)
    texts = texts_of(items, reworded, wording, seed)
    scores = scoring("scoring characters with")(texts.all())
    values = values_of(texts, scores)
    figures = {key: figure_of(key[0], each) for key, each in values.items()}
    left_out = sum(not each.size for text, each in scores.items() if text)
    return Measured(scorer.name, str(wording), learns, values, figures, left_out)
