"""Few-shot prompts, in several styles."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from unseen.items.item import Item
from unseen.lab.answers import final_answer
from unseen.lab.config.sections import Config, Style
from unseen.lab.examples import asking, example_of
from unseen.lab.training.tokenizer import END

# How a question is put, and what comes between solved problems.
_STYLES = {
    "plain": ("Question: {}\nAnswer:", "\n\n"),
    "documents": ("Question: {}\nAnswer:", END),  # as problems follow each other in pretraining
    "bare": ("Q: {}\nA:", "\n\n"),  # and the answers lose their working
    "dialogue": ("Teacher: {}\nStudent:", "\n"),
}


def few_shot_prompts(
    items: Sequence[Item], solved: Sequence[Item], style: Style, config: Config, seed: int
) -> list[str]:
    """The solved problems are of the item's standard, or failing that its grade, or any."""
    form, between = _STYLES[style]
    letters, shots = config.scoring.choices == "letters", config.intervene.shots
    fields = ("standard", config.boundary.field, "")
    alike = defaultdict(list)
    for each in solved:
        for field in dict.fromkeys(fields):
            alike[field, each.metadata.get(field)].append(each)
    prompts = []
    for item in items:
        pools = (alike[field, item.metadata.get(field)] for field in fields)
        pool = next((pool for pool in pools if len(pool) >= shots), solved)
        parts = []
        for shown in Random(f"{seed} {item.id}").sample(pool, min(shots, len(pool))):
            reply = example_of(shown, letters).reply
            reply = final_answer(reply) if style == "bare" and not shown.choices else reply
            parts.append(f"{form.format(asking(shown, letters))} {reply}")
        prompts.append(between.join([*parts, form.format(asking(item, letters))]))
    return prompts
