"""Can anything take a bounded model past its boundary?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from unseen.common.messages import UnseenError
from unseen.items.item import Item
from unseen.lab.answers import final_answer
from unseen.lab.config.sections import Config, Style
from unseen.lab.examples import asking, example_of
from unseen.lab.inputs import rows
from unseen.lab.overlap import TrainingData, check_overlap
from unseen.lab.recipes.corpora import (
    BEYOND,
    WITHIN,
    bounded,
    check_corpus,
    filtered,
    scanned_corpus,
    sides,
)
from unseen.lab.scoreboard import Findings, Scoreboard, marks_of, only, plot
from unseen.lab.sources import Items, load_tests
from unseen.lab.training.pretraining import pretrain, tokenise
from unseen.lab.training.tokenizer import END
from unseen.lab.training.tuning import reinforce, tune
from unseen.lab.workspace import Workspace

PAPER = (
    "LittleLearner (arXiv 2608.13545): more parameters, SFT then GRPO, and three-shot prompts "
    "each help within the boundary, and none crosses it."
)
# After SFT on one side, the sides that GRPO is run on.
_GRPO_AFTER = {WITHIN: (WITHIN, BEYOND), BEYOND: (BEYOND,)}

# How a question is put, and what comes between solved problems.
_STYLES = {
    "plain": ("Question: {}\nAnswer:", "\n\n"),
    "documents": ("Question: {}\nAnswer:", END),  # as problems follow each other in pretraining
    "bare": ("Q: {}\nA:", "\n\n"),  # and the answers lose their working
    "dialogue": ("Teacher: {}\nStudent:", "\n"),
}


@dataclass(frozen=True)
class Inputs:
    tests: Items
    test_sides: dict[str, list[int]]
    problems: Items
    problem_sides: dict[str, list[int]]


def prepare(config: Config) -> Inputs:
    check_corpus(config.corpus.path, config.corpus.text_field, "corpus.path")
    tests = load_tests(config, "tests", "story")
    problems = load_tests(config, "problems", None, [tests])
    test_sides, own = (sides(each, config.boundary, (WITHIN, BEYOND)) for each in (tests, problems))
    return Inputs(tests, test_sides, problems, own)


def conduct(space: Workspace, inputs: Inputs) -> Findings:
    config, board = space.config, Scoreboard()
    corpus = scanned_corpus(space, config.corpus, [inputs.tests])
    problems = _problems(space, inputs)
    within = bounded(space, corpus)
    unfiltered = tokenise(space, "unfiltered", corpus, within.tokenizer)
    letters = config.scoring.choices == "letters"

    def score(arm: str, model: Path, prompts: Sequence[str] = (), suffix: str = "") -> None:
        marks = marks_of(space, model.name + suffix, model, inputs.tests.items, prompts)
        board.add_marks(arm, marks, inputs.test_sides)

    for seed in config.seeds:
        base = pretrain(space, f"bounded-seed{seed}", within, config.pretraining, seed)
        score("bounded", base)
        score("twin", pretrain(space, f"twin-seed{seed}", unfiltered, config.pretraining, seed))
        for size in config.intervene.sizes:
            larger = replace(config.pretraining, size=size)
            model = pretrain(space, f"bounded-{size}-seed{seed}", within, larger, seed)
            score(f"{size} parameters", model)
        for first, seconds in _GRPO_AFTER.items():
            examples = [example_of(item, letters) for item in problems[first]]
            tuned = tune(space, f"sft-{first}-seed{seed}", base, examples, seed)
            score(f"SFT {first}", tuned)
            for second in seconds:
                name = f"sft-{first}-grpo-{second}-seed{seed}"
                model = reinforce(space, name, tuned, problems[second], seed)
                score(f"SFT {first}, GRPO {second}", model)
        for style in config.intervene.styles:
            prompts = few_shot_prompts(
                inputs.tests.items, inputs.problems.items, style, config, seed
            )
            score(f"{config.intervene.shots}-shot, {style}", base, prompts, f"-{style}")
    scores = board.scores()
    title = "What is done to the bounded model"
    drawn = plot("arms", title, only(scores, WITHIN, BEYOND), lambda s: (s.test, s.arm))
    return Findings(scores, board.differences("bounded"), [drawn], PAPER)


def _problems(space: Workspace, inputs: Inputs) -> dict[str, list[Item]]:
    """Those within the boundary must also pass its filter, as in the paper."""
    items, grpo = inputs.problems.items, space.config.grpo
    texts = ({"id": n, "text": example_of(item).text} for n, item in enumerate(items))
    path = space.rows("problems", texts)
    is_generated = bool(inputs.problems.problems)
    check_overlap(space, TrainingData("problems", path, is_generated), [inputs.tests])
    kept = {row["id"] for _, row in rows(filtered(space, "problems-bounded", path), ())}
    found = {
        WITHIN: [items[n] for n in inputs.problem_sides[WITHIN] if n in kept],
        BEYOND: [items[n] for n in inputs.problem_sides[BEYOND]],
    }
    for side, own in found.items():
        if len(own) < (needed := grpo.batch_size // grpo.generations):
            cause = f"problems: {len(own)} are {side} the boundary, and a GRPO step takes {needed}"
            raise UnseenError(cause, fix="more problems or a lower grpo.batch_size, and --restart")
    return found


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
