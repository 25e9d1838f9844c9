"""Two models from scratch, alike in all but their corpus."""

from dataclasses import dataclass, replace
from pathlib import Path

from unseen.items.layout import ItemFields
from unseen.lab.config.files import under
from unseen.lab.config.sections import Config
from unseen.lab.inputs import BITS_PER_BYTE, check_fields, read_texts
from unseen.lab.probes.groups import groups_of
from unseen.lab.recipes.corpora import (
    BEYOND,
    WITHIN,
    bounded,
    by_field,
    check_corpus,
    scanned_corpus,
    sides,
)
from unseen.lab.scoreboard import Findings, Scoreboard, marks_of, only, open_tested, plot
from unseen.lab.sources import Items, load_tests
from unseen.lab.training.pretraining import pretrain, tokenise
from unseen.lab.training.shards import Blocks
from unseen.lab.workspace import Workspace
from unseen.results.lab import Score

PAPER = (
    "LittleLearner (arXiv 2608.13545), 0.6B to 5B parameters: on science questions the K-5 model "
    "falls from 17% within the boundary to about 0% beyond it. Its twin holds about 30% on both."
)


@dataclass(frozen=True)
class Inputs:
    tests: Items
    groups: dict[str, list[int]]
    texts: Items | None


def prepare(config: Config) -> Inputs:
    check_corpus(config.corpus.path, config.corpus.text_field, "corpus.path")
    tests = load_tests(config, "tests", "story")
    groups = sides(tests, config.boundary, (WITHIN, BEYOND))
    groups |= by_field(tests, config.boundary.field) | by_field(tests, "standard")
    texts = None
    if config.texts.path:
        fields = ItemFields(question=config.texts.text_field or None)
        with under("texts.path"):
            texts = Items("texts", read_texts(config.texts.path, fields, [config.texts.field]))
            check_fields(texts.items, [config.texts.field])
    return Inputs(tests, groups, texts)


def conduct(space: Workspace, inputs: Inputs) -> Findings:
    config, board = space.config, Scoreboard()
    corpus = scanned_corpus(space, config.corpus, [*filter(None, (inputs.tests, inputs.texts))])
    within = bounded(space, corpus)
    arms = {"bounded": within, "twin": tokenise(space, "unfiltered", corpus, within.tokenizer)}
    if config.boundary.random_arm:  # it tells the boundary's effect from that of less data
        size = Blocks(within.shards, config.pretraining.context, 0, 0).available
        arms["random"] = replace(arms["twin"], name="randomly sampled", sample=size)
    for seed in config.seeds:
        for arm, data in arms.items():
            name = f"{arm}-seed{seed}"
            model = pretrain(space, name, data, config.pretraining, seed)
            board.add_marks(arm, marks_of(space, name, model, inputs.tests.items), inputs.groups)
            if inputs.texts:
                _add_bits(space, board, arm, model, inputs.texts)
    scores, grade, ease = board.scores(), config.boundary.field, config.texts.field

    def by_group(score: Score) -> tuple[str, str]:
        return score.arm, score.test.removeprefix("texts ")

    groups = groups_of(inputs.texts.items, ease) if inputs.texts else []
    centres = {f"texts {ease}: {g.name}": g.centre for g in groups if g.centre is not None}
    is_ranged = len(centres) == len(groups)

    def by_ease(score: Score) -> tuple[str, str | float]:
        return (score.arm, centres[score.test]) if is_ranged else by_group(score)

    plots = [
        plot("sides", "Within the boundary and beyond", only(scores, WITHIN, BEYOND), by_group),
        plot("grades", f"By {grade}", only(scores, f"{grade}:"), by_group),
        plot("standards", "By Common Core standard", only(scores, "standard:"), by_group),
        plot(
            "texts",
            f"Bits per byte against {ease}",
            only(scores, f"texts {ease}:", metric=BITS_PER_BYTE),
            by_ease,
            ease if is_ranged else "",
        ),
    ]
    return Findings(scores, board.differences("twin"), plots, PAPER)


def _add_bits(space: Workspace, board: Scoreboard, arm: str, model: Path, texts: Items) -> None:
    field, strings = space.config.texts.field, [item.question for item in texts.items]
    bits = space.value(
        f"scores/{model.name}-texts",
        list[float],
        lambda: open_tested(space, model.name, model).bits(strings),
    )
    groups = {"texts": list(range(len(strings)))}
    groups |= {f"texts {field}: {g.name}": g.members for g in groups_of(texts.items, field)}
    for test, members in groups.items():
        value = sum(bits[n] for n in members) / sum(len(strings[n].encode()) for n in members)
        board.add(arm, test, BITS_PER_BYTE, value, len(members))
