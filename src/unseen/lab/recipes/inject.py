"""Adds one concept to a bounded model, and follows it being learned and then kept or lost."""

from dataclasses import dataclass, fields, replace
from random import Random

from unseen.common.messages import UnseenError
from unseen.lab.config.sections import Config, Corpus, Layout, Problems
from unseen.lab.examples import example_of
from unseen.lab.inputs import documents, sample
from unseen.lab.overlap import TrainingData, check_overlap
from unseen.lab.recipes.corpora import WITHIN, bounded, check_corpus, scanned_corpus, sides
from unseen.lab.scoreboard import ANSWER_BITS, Findings, Scoreboard, marks_of, only, plot
from unseen.lab.sources import Items, check_tests, load_items, load_tests
from unseen.lab.tasks.arithmetic import SKILLS
from unseen.lab.training.pretraining import Tokenised, pretrain, pretrain_more
from unseen.lab.training.shards import spread
from unseen.lab.training.tokenizer import open_tokenizer
from unseen.lab.workspace import Workspace
from unseen.results.lab import Score

PAPER = "LittleLearner (arXiv 2608.13545) proposes this experiment, and reports no result for it."
CONCEPT = "concept"


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    questions: Items
    within: Items  # shows whether the rest is harmed
    lessons: list[str]  # as many as the largest dose


def prepare(config: Config) -> Inputs:
    concept, corpus = config.concept, config.corpus
    check_corpus(corpus.path, corpus.text_field, "corpus.path")
    check_corpus(concept.path, concept.text_field, "concept.path")
    source = Problems(skills=(concept.skill,), largest=corpus.largest, items=concept.items)
    layout = {key.name: getattr(concept, key.name) for key in fields(Layout)}
    own = replace(source, path=concept.questions, **layout)
    questions = load_items(own, CONCEPT, "story", key="questions")
    check_tests(questions.items, config, "concept.questions")
    most = max(concept.doses)
    if concept.path:
        lessons = sample(list(documents(concept.path, concept.text_field)), max(most, 1))
        if not lessons:
            raise UnseenError(f"concept.path: no documents in {concept.path}")
    else:
        drawn = load_items(replace(source, items=most or 1), "lessons", None, [questions])
        lessons = [example_of(item).text for item in drawn.items]
        if not (others := tuple(s for s in corpus.skills or SKILLS if s != concept.skill)):
            raise UnseenError("corpus.skills holds only concept.skill, which is left out of it")
        corpus = replace(corpus, skills=others)
    tests = load_tests(config, "tests", "story")
    within = [tests.items[n] for n in sides(tests, config.boundary, (WITHIN,))[WITHIN]]
    return Inputs(corpus, questions, replace(tests, items=within), lessons)


def conduct(space: Workspace, inputs: Inputs) -> Findings:
    config, concept, board = space.config, space.config.concept, Scoreboard()
    tests = [inputs.questions, inputs.within]
    corpus = scanned_corpus(space, inputs.corpus, tests)
    path = space.rows("lessons", ({"text": text} for text in inputs.lessons))
    check_overlap(space, TrainingData("lessons", path, not concept.path), tests)
    data = bounded(space, corpus)
    inserts = {
        (seed, dose): _inserts(config, data, inputs.lessons, dose, seed)
        for seed in config.seeds
        for dose in concept.doses
    }
    more = replace(
        config.pretraining,
        steps=concept.steps + concept.steps_after,
        learning_rate=concept.learning_rate,
        save_every=concept.score_every,
    )
    items, first = inputs.questions.items + inputs.within.items, len(inputs.questions.items)
    groups = {CONCEPT: range(first), WITHIN: range(first, len(items))}
    for seed in config.seeds:
        base = pretrain(space, f"bounded-seed{seed}", data, config.pretraining, seed)
        before = marks_of(space, base.name, base, items)
        for dose in concept.doses:
            name = f"dose-{dose}-seed{seed}"
            model = pretrain_more(space, name, base, data, inserts[seed, dose], more, seed)
            board.add_marks(_arm(dose), before, groups, 0)
            for step in range(concept.score_every, more.steps + 1, concept.score_every):
                marks = marks_of(space, f"{name}-step{step}", model / f"step-{step}", items)
                board.add_marks(_arm(dose), marks, groups, step)
    scores = board.scores()

    def by_step(score: Score) -> tuple[str, float]:
        return score.arm, score.step or 0

    curves = {
        "concept": ("The concept, taught until the dashed line", only(scores, CONCEPT)),
        "concept-bits": ("Surprise at the concept", only(scores, CONCEPT, metric=ANSWER_BITS)),
        "within": ("What the model knew before", only(scores, WITHIN)),
    }
    plots = [plot(name, *curve, by_step, "step", concept.steps) for name, curve in curves.items()]
    return Findings(scores, board.differences(_arm(min(concept.doses))), plots, PAPER)


def _arm(dose: int) -> str:
    return f"{dose:,} documents"


def _inserts(
    config: Config, data: Tokenised, lessons: list[str], dose: int, seed: int
) -> dict[int, list[int]]:
    """A dose holds every smaller one. Lessons are repeated if there are too few."""
    order = Random(seed).sample(lessons, len(lessons))
    chosen = [order[n % len(order)] for n in range(dose)]
    tokens = [each.ids for each in open_tokenizer(data.tokenizer).encode_batch(chosen)]
    sequences = config.concept.steps * config.pretraining.batch_size
    if (inserts := spread(tokens, sequences, config.pretraining.context)) is None:
        raise UnseenError(
            f"concept.doses: {dose:,} documents do not fit in {config.concept.steps:,} steps",
            fix="a lower dose or more concept.steps, and --restart",
        )
    return inserts
