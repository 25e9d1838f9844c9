"""What `contaminate` and `dose` share: the two halves, their duplicates, and the base model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from unseen.common.messages import UnseenError
from unseen.items.catalogue import known_name
from unseen.items.item import Item
from unseen.lab.config.files import under
from unseen.lab.config.sections import Config, Problems
from unseen.lab.examples import Example, example_of
from unseen.lab.inputs import read_chats, sample
from unseen.lab.overlap import TrainingData, check_overlap
from unseen.lab.recipes.corpora import check_corpus, scanned_corpus, unbounded
from unseen.lab.scoreboard import ANSWER_BITS, Scoreboard, marks_of, only, plot
from unseen.lab.sources import Items, check_tests, load_items, load_tests
from unseen.lab.training.pretraining import pretrain
from unseen.lab.training.tuning import tune
from unseen.lab.variants import Variant, read_variants
from unseen.lab.workspace import Workspace
from unseen.results.lab import Plot

SEEN, UNSEEN, CONTROL = "seen", "unseen", "control"
DUPLICATE_KINDS = ("exact", "semantic", "template")
# A drawn template may have the numbers of a test item, and is then drawn again.
_TRIES = 50

TrainingSets = Mapping[tuple[int, str], Sequence[Example]]  # by seed and arm


@dataclass(frozen=True)
class Inputs:
    benchmark: Items
    control: Items
    ordinary: list[Example]
    genre: list[Example]  # other problems like the benchmark's
    duplicates: dict[str, dict[str, list[Example]]]  # by kind, then by item
    eligible: list[int]  # items that have a duplicate of every kind in use
    notes: list[str]


def load(config: Config, kinds: Collection[str]) -> Inputs:
    if not config.model.name:
        check_corpus(config.corpus.path, config.corpus.text_field, "corpus.path")
    benchmark = load_tests(config, "benchmark", "meaning")
    variants = _variants(config, benchmark, kinds)
    benchmark = _sampled_again(config, benchmark, variants, kinds)
    control = load_tests(config, "control", "story", [benchmark])
    ordinary = _examples(config, config.ordinary, "ordinary.path", [benchmark, control])
    genre = []
    if path := config.contaminate.genre:
        source = Problems(path=path, items=0)
        genre = _examples(config, source, "contaminate.genre", [benchmark, control])
    duplicates = {kind: _duplicates(config, benchmark, control, variants, kind) for kind in kinds}
    eligible = [
        n
        for n, item in enumerate(benchmark.items)
        if all(each.get(item.id) for each in duplicates.values())
    ]
    if len(eligible) < 2:
        raise UnseenError(
            f"benchmark: {len(eligible)} of its items have duplicates ({', '.join(kinds)})",
            fix="2 or more; see duplicates.path, duplicates.kinds and benchmark.items",
        )
    notes = list(_cautions(config, variants if "semantic" in kinds else (), ordinary))
    return Inputs(benchmark, control, ordinary, genre, duplicates, eligible, notes)


def _examples(config: Config, source: Problems, key: str, tests: list[Items]) -> list[Example]:
    if source.path and not known_name(source.path) and not source.question_field:
        with under(key):
            if chats := read_chats(source.path):
                return sample(chats, source.items)
    section, _, name = key.partition(".")
    items = load_items(source, section, tests=tests, key=name).items
    return [example_of(item, config.scoring.choices == "letters") for item in items]


def _cautions(
    config: Config, variants: Sequence[Variant], ordinary: Sequence[Example]
) -> Iterator[str]:
    """Where an arm's name promises more than its data holds."""
    if near := sum(each.kind == "near" for each in variants):
        yield (
            f"Duplicates of kind near keep their item's wording, yet count as semantic: {near:,}. "
            "duplicates.kinds can leave them out."
        )
    if bare := sum(not each.turns for each in ordinary):
        yield (
            f"Ordinary examples with no answer are taught as plain documents: {bare:,}. "
            "ordinary.answer_field can name it."
        )
    for name in ("control", "ordinary"):
        if config.benchmark.path and not getattr(config, name).path:
            yield f"{name}.path is empty, so generated problems stand in, whatever the benchmark."


def _variants(config: Config, benchmark: Items, kinds: Collection[str]) -> list[Variant]:
    """The user's duplicates, of the kinds asked for."""
    settings = config.duplicates
    if not benchmark.read or set(kinds) <= {"exact"}:
        return []
    with under("duplicates.path"):
        variants = read_variants(settings.path, benchmark.read)
    present, wanted = {each.kind for each in variants}, {*map(str.lower, settings.kinds)}
    if absent := sorted(wanted - present):
        cause = f"duplicates.kinds: no row is of kind {absent[0]!r}"
        raise UnseenError(cause, f"kinds present: {', '.join(sorted(present))}")
    return [each for each in variants if each.kind in wanted or not wanted]


def _sampled_again(
    config: Config, benchmark: Items, variants: Sequence[Variant], kinds: Collection[str]
) -> Items:
    """From the items that have duplicates, of which a plain sample might hold few."""
    if not variants or not benchmark.read or len(benchmark.items) == len(benchmark.read.items):
        return benchmark
    present, wanted = {(each.item.id, _arm(each)) for each in variants}, {*kinds} - {"exact"}
    usable = [i for i in benchmark.read.items if all((i.id, kind) in present for kind in wanted)]
    items = sample(usable, config.benchmark.items)
    check_tests(items, config, "benchmark")
    return replace(benchmark, items=items)


def _arm(variant: Variant) -> str:
    return variant.kind if variant.kind in ("exact", "template") else "semantic"


def _duplicates(
    config: Config, benchmark: Items, control: Items, variants: Sequence[Variant], kind: str
) -> dict[str, list[Example]]:
    settings, made = config.duplicates, defaultdict[str, list[Item]](list)
    if kind == "exact":
        made.update({item.id: [item] for item in benchmark.items})
    elif benchmark.read:
        for each in variants:
            if _arm(each) == kind:
                made[each.item.id].append(each.item)
    else:
        held_out = benchmark.held_out | control.held_out
        for id, problem in benchmark.problems.items():
            rng = Random(f"{kind} {id}")
            for _ in range(_TRIES * settings.copies):
                other = problem.duplicate(kind == "semantic", rng)
                is_another_item = other.meaning != problem.meaning and bool(
                    held_out & {other.meaning, other.story}
                )
                if not is_another_item and other.item(id) not in made[id]:
                    made[id].append(other.item(id))
                if len(made[id]) == settings.copies:
                    break
    letters = config.scoring.choices == "letters"
    return {
        id: [example_of(item, letters, id) for item in items[: settings.copies]]
        for id, items in made.items()
    }


def split(inputs: Inputs, seed: int) -> tuple[list[int], list[int]]:
    """Both halves are of eligible items, so that they differ by chance alone."""
    order = Random(f"halves {seed}").sample(inputs.eligible, len(inputs.eligible))
    return order[: len(order) // 2], order[len(order) // 2 :]


def duplicates_of_seen(inputs: Inputs, kind: str, count: int, seed: int) -> list[Example]:
    """One of each seen item in turn, then a second, and so on, repeating those that run out."""
    seen = [inputs.benchmark.items[n].id for n in split(inputs, seed)[0]]
    turns = (divmod(n, len(seen)) for n in range(count))
    own = inputs.duplicates[kind]
    return [own[seen[n]][turn % len(own[seen[n]])] for turn, n in turns]


def tune_and_score(space: Workspace, inputs: Inputs, sets: TrainingSets) -> Scoreboard:
    config, board = space.config, Scoreboard()
    tests = [inputs.benchmark, inputs.control]
    if left_out := len(inputs.benchmark.items) - len(inputs.eligible):
        space.note(f"Items of the benchmark with no duplicate are in neither half: {left_out:,}.")
    for note in inputs.notes:
        space.note(note)
    _scan(space, inputs, sets)
    base: str | Path = config.model.name
    if not base:
        data = unbounded(space, scanned_corpus(space, config.corpus, tests))
        base = pretrain(space, "base", data, config.pretraining, config.seeds[0])
    items = [inputs.benchmark.items[n] for n in inputs.eligible] + inputs.control.items
    places = {n: place for place, n in enumerate(inputs.eligible)}
    before = marks_of(space, "base", base, items)
    for seed in config.seeds:
        seen, unseen = ([places[n] for n in half] for half in split(inputs, seed))
        groups = {SEEN: seen, UNSEEN: unseen, CONTROL: list(range(len(places), len(items)))}
        halves = {name: [items[n].id for n in groups[name]] for name in (SEEN, UNSEEN)}
        space.rows(f"halves-seed{seed}", [halves])
        board.add_marks("untuned", before, groups)
        for arm in (arm for own, arm in sets if own == seed):
            name = _folder_name(arm, seed)
            model = tune(space, name, base, sets[seed, arm], seed)
            board.add_marks(arm, marks_of(space, name, model, items), groups)
    return board


def plots(board: Scoreboard, name: str, title: str) -> list[Plot | None]:
    """Each arm's accuracy, under this name and title, and its bits of the right answer."""
    scores, tests = board.scores(), (SEEN, UNSEEN, CONTROL)
    bars = {
        name: (title, only(scores, *tests)),
        "bits": ("Surprise at the right answer", only(scores, *tests, metric=ANSWER_BITS)),
    }
    return [plot(own, *each, lambda s: (s.test, s.arm)) for own, each in bars.items()]


def _scan(space: Workspace, inputs: Inputs, sets: TrainingSets) -> None:
    """Arms and seeds share most of their examples, so each is scanned once."""
    for (seed, arm), examples in sets.items():
        space.rows(f"tuning/{_folder_name(arm, seed)}", (each.row() for each in examples))
    used = dict.fromkeys(example for examples in sets.values() for example in examples)
    genre = set(inputs.genre)
    ordinary = [each for each in used if not each.item_id and each not in genre]
    parts = {
        "duplicates": ([each for each in used if each.item_id], not inputs.benchmark.read),
        "ordinary": (ordinary, not space.config.ordinary.path),
        "genre": ([each for each in used if each in genre], False),
    }
    for name, (examples, is_generated) in parts.items():
        if examples:
            path = space.rows(name, (each.row() for each in examples))
            data = TrainingData(name, path, is_generated, has_duplicates=name == "duplicates")
            check_overlap(space, data, [inputs.benchmark, inputs.control])


def _folder_name(arm: str, seed: int) -> str:
    return f"{arm.replace(',', '').replace(' ', '-')}-seed{seed}"
