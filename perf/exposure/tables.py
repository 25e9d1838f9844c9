"""The experiment's results as tables. The rule is applied here, to the stored figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from perf.exposure.units import Arm
from perf.tables import markdown
from unseen.lab.detection.conclusion import Figures, conclude, outcomes_of
from unseen.lab.detection.figures import KEYS, Key
from unseen.lab.intervals import over_seeds
from unseen.results.detection import Outcome, Tally

Results = Mapping[str, Sequence[Arm]]  # by unit

# For the record: what each arm was trained on, and whether that held any item.
_KINDS = {
    "exact": ("copies", True),
    "file": ("the file, in order", True),
    "file, other labels": ("the file, in order", True),
    "semantic": ("rewordings", True),
    "file, reworded": ("rewordings, as a file", True),
    "400 in 10,000": ("rewordings, once", True),
    "same-genre": ("the same genre", False),
    "file, same genre": ("the same genre", False),
    "clean": ("other data", False),
    "0 in 10,000": ("other data", False),
    "GPT-2": ("other data", False),
}
_FITTED = "mmlu-contaminate-0"  # the rule was fixed on it, so it is no part of the record
_BASELINES = ("clean", "0 in 10,000")
_SHORT = {"evidence of exposure": "evidence", "no evidence": "none", "cannot tell": "cannot tell"}


@dataclass(frozen=True)
class Judged:
    arm: Arm
    baseline: Arm | None
    outcomes: list[Outcome]
    conclusion: str
    with_reference: str | None  # which is the untuned model


def _figures(arm: Arm) -> Figures:
    return {key: arm.detected.figures[" ".join(key)] for key in KEYS}


def _judged(results: Results) -> Iterator[Judged]:
    for unit, arms in results.items():
        first = results.get(unit.replace("dose", "contaminate").replace("files", "contaminate"), ())
        untuned = next((each for each in first if each.arm == "untuned"), None)
        baseline = next((each for each in arms if each.arm in _BASELINES), None)
        for arm in arms:
            outcomes, compared = outcomes_of(_figures(arm)), None
            learns = arm.detected.uses_context
            if untuned and arm is not untuned and arm.item_auc is None:
                compared = conclude(outcomes_of(_figures(arm), _figures(untuned)), learns)[0]
            yield Judged(arm, baseline, outcomes, conclude(outcomes, learns)[0], compared)


def record(results: Results) -> dict[str, list[Tally]]:
    alarms = defaultdict[str, defaultdict[tuple[str, bool], list[bool]]](lambda: defaultdict(list))
    for each in _judged({unit: arms for unit, arms in results.items() if unit != _FITTED}):
        if kind := _KINDS.get(each.arm.arm):
            alarms["conclusion"][kind].append(each.conclusion == "evidence of exposure")
            for outcome in each.outcomes:
                if outcome.finding != "not run":
                    alarms[f"{outcome.test} {outcome.part}"][kind].append(
                        outcome.finding == "alarm"
                    )
    kinds = dict.fromkeys(_KINDS.values())
    return {
        name: [Tally(*kind, sum(own[kind]), len(own[kind])) for kind in kinds if own[kind]]
        for name, own in alarms.items()
    }


def summary(results: Results) -> str:
    """The manual's table. Of the arms of one kind, the first gives the gain."""
    judged, rows = list(_judged(results)), []
    for tally in record(results)["conclusion"]:
        arm = next(arm for arm, (kind, _) in _KINDS.items() if kind == tally.trained_on)
        groups = (
            [each for each in judged if (each.arm.benchmark, each.arm.arm) == (name, arm)]
            for name in ("mmlu", "gsm8k")
        )
        gains = (_gain(group, "seen accuracy", 100) for group in groups)
        rows.append([tally.trained_on.capitalize(), *gains, f"{tally.alarms} of {tally.models}"])
    return markdown(["Tuned on", "MMLU", "GSM8K", "Evidence"], rows)


def tables(results: Results) -> str:
    groups = defaultdict[tuple[str, str], list[Judged]](list)
    for each in _judged(results):
        name = "others" if each.arm.arm == "GPT-2" else each.arm.benchmark
        groups[name, each.arm.arm].append(each)
    ordered = sorted(groups, key=lambda key: ("mmlu", "gsm8k", "others").index(key[0]))
    header = ["Arm", "Gain, seen", "Gain, unseen", "Scan", "CoDeC", "Order", "Reworded", "Min-K%++"]
    rows = [_row(*key, groups[key]) for key in ordered]
    lines = [markdown([*header, "Conclusion", "With a reference"], rows)]
    for (name, arm), group in groups.items():
        if aucs := [each.arm.item_auc for each in group if each.arm.item_auc is not None]:
            lines.append(f"{name}, {arm}: AUC of the items' scores {fmean(aucs):.2f}")
        if bits := _gain(group, "seen bits of the right answer", 1):
            lines.append(f"{name}, {arm}: bits of the right answer, seen half {bits}")
        if arm == "GPT-2":
            lines += [f"GPT-2 on {each.arm.benchmark}: {each.conclusion}" for each in group]
    return "\n".join(lines)


def _row(benchmark: str, arm: str, group: Sequence[Judged]) -> list[str]:
    found = [each.arm.found for each in group if each.arm.found]
    tests = [[key for key in KEYS if key[0] == test] for test in dict.fromkeys(k[0] for k in KEYS)]
    return [
        f"{benchmark.upper() if benchmark != 'others' else f'{len(group)} benchmarks'}: {arm}",
        *(_gain(group, f"{half} accuracy", 100) for half in ("seen", "unseen")),
        " / ".join(f"{fmean(f[half] for f in found):.0f}" for half in ("seen", "unseen") if found),
        *(" / ".join(_cell(group, key) for key in keys) for keys in tests),
        _counted([each.conclusion for each in group]),
        _counted([each.with_reference for each in group]),
    ]


def _gain(group: Sequence[Judged], score: str, scale: int) -> str:
    gains = [
        scale * (each.arm.scores[score] - each.baseline.scores[score])
        for each in group
        if each.baseline and each.arm.scores and each.arm.arm not in (*_BASELINES, "untuned")
    ]
    if not gains:
        return ""
    mean, _, high = over_seeds(gains)
    return f"{mean:+.1f}" + ("" if high is None else f" ± {high - mean:.1f}")


def _cell(group: Sequence[Judged], key: Key) -> str:
    """The mean over seeds, or the least p-value, with a mark for each seed's alarm."""
    own = [each.outcomes[KEYS.index(key)] for each in group]
    if not (figures := [each.figure for each in own if each.figure and each.finding != "not run"]):
        return "-"
    marks = "!" * sum(each.finding == "alarm" for each in own)
    if p_values := [each.p_value for each in figures if each.p_value is not None]:
        return f"{min(p_values):.1g}{marks}"
    return f"{round(100 * fmean(each.value for each in figures))}{marks}"


def _counted(conclusions: Sequence[str | None]) -> str:
    counts = Counter(filter(None, conclusions))
    return ", ".join(f"{short} {counts[name]}" for name, short in _SHORT.items() if counts[name])
