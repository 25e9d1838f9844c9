"""What keys require of each other."""

from collections.abc import Iterator

from unseen.errors import UnseenError
from unseen.lab.config.presets import SECTIONS
from unseen.lab.config.sections import Config, Problems, Steps

_BUILT_IN_GRADES = (2, 5, 8)


def check_consistency(config: Config) -> None:
    for is_wrong, cause, fix in _rules(config):
        if is_wrong:
            raise UnseenError(cause, fix=fix)


def _rules(config: Config) -> Iterator[tuple[object, str, str]]:
    used = {name: getattr(config, name) for name in SECTIONS[config.recipe]}
    yield not config.seeds, "seeds is empty", "seeds = [0, 1, 2]"
    yield (
        config.scoring.method == "tests" and not config.scoring.run_tests,
        "scoring.method is `tests`, which runs the model's code on this machine, with no sandbox",
        "scoring.run_tests = true, in a container",
    )
    for name, section in used.items():
        if isinstance(section, Problems):
            is_empty = not section.path and not section.items
            yield is_empty, f"{name}.items is 0, and {name}.path is empty", "set either"
    if "boundary" in used:
        yield from _bounded_rules(config)
    if "benchmark" in used:
        yield from _tuned_rules(config)


def _bounded_rules(config: Config) -> Iterator[tuple[object, str, str]]:
    for name in {"tests", "problems"}.intersection(SECTIONS[config.recipe]):
        source = getattr(config, name)
        is_ungraded = source.task == "puzzles" and not source.path
        yield is_ungraded, f"{name}.task is puzzles, which have no grade", "arithmetic"
    yield (
        not config.boundary.path and config.boundary.grade not in _BUILT_IN_GRADES,
        f"boundary.grade is {config.boundary.grade}, for which there is no built-in filter",
        "2, 5 or 8, or boundary.path",
    )
    is_idle = config.boundary.random_arm and config.recipe != "twins"
    yield is_idle, "boundary.random_arm is only for twins", "boundary.random_arm = false"
    if config.recipe == "intervene":
        yield (
            config.grpo.batch_size % config.grpo.generations,
            "grpo.batch_size is not a multiple of grpo.generations",
            f"grpo.batch_size = {4 * config.grpo.generations}",
        )
        yield (
            config.pretraining.size in config.intervene.sizes,
            "intervene.sizes holds pretraining.size, which is trained anyway",
            "only other sizes",
        )
    if config.recipe == "inject":
        concept = config.concept
        yield not concept.doses, "concept.doses is empty", "concept.doses = [0, 100]"
        yield (
            bool(concept.path) != bool(concept.questions),
            "concept.path and concept.questions go together",
            "set both, or neither",
        )
        yield not concept.path and not concept.items, "concept.items is 0", "concept.items = 100"
        for key in ("steps", "steps_after"):
            is_uneven = getattr(concept, key) % concept.score_every
            yield (
                is_uneven,
                f"concept.{key} is not a multiple of concept.score_every",
                "one that is",
            )


def _tuned_rules(config: Config) -> Iterator[tuple[object, str, str]]:
    is_dose = config.recipe == "dose"
    kinds = (config.dose.kind,) if is_dose else config.contaminate.arms
    yield config.benchmark.items == 1, "benchmark.items is 1, which has no halves", "2 or more"
    yield (
        config.benchmark.path
        and not config.duplicates.path
        and {"semantic", "template"} & {*kinds},
        "duplicates.path is empty, and only a generated benchmark makes its own duplicates",
        "unseen expand BENCHMARK --out FILE; rewordings take --endpoint URL --model NAME too",
    )
    yield (
        config.duplicates.path and not config.benchmark.path,
        "duplicates.path is set, and benchmark.path is not",
        "the benchmark that they duplicate",
    )
    if not is_dose:
        yield "clean" not in kinds, "contaminate.arms lacks clean, the baseline", "add it"
        yield (
            bool(config.contaminate.genre) != ("same-genre" in kinds),
            "contaminate.genre and the arm same-genre go together",
            "set both, or neither",
        )
        return
    yield 0 not in config.dose.rates, "dose.rates lacks 0, the baseline", "add it"
    examples = examples_trained(config.tuning)
    for rate in filter(None, config.dose.rates):
        yield (
            round(rate * examples) < 1,
            f"dose.rates: {rate:g} of {examples:,} examples is less than one duplicate",
            f"raise tuning.steps times tuning.batch_size to {round(1 / rate):,} or more",
        )


def examples_trained(steps: Steps) -> int:
    return steps.steps * steps.batch_size
