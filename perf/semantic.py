"""Recall beside the peers that match by meaning, at equal false matches.

A peer's threshold is the lowest at which it matches no more of the clean texts than the scan does.
Those are look-alikes: other problems in the benchmarks' style. As rows, texts stand alone, which
suits the peers best. In pages, the peers embed every window. For their speed, see `perf.speed`.
"""

import argparse
from dataclasses import replace

from perf import scoring, tables
from perf.accuracy import Trial, chosen_rows, sample, try_tool
from perf.peers.catalogue import by_meaning
from perf.rows import Case, Row
from perf.scanner import unseen_at

CLEAN = "lookalikes"
KEYS = ["gsm8k-paraphrases", "mmlu-paraphrases", "templates", "translations", "humaneval", "mbpp"]
LOWEST = 0.5  # cosine of the sweep
LAX_SHARE = 0.05  # of the clean texts, for a second threshold that favours the peers


def alone(case: Case) -> Case:
    text = case.document[case.start : case.end]
    return replace(case, document=text, start=0, end=len(text))


def best_scores(row: Row, trial: Trial) -> list[float]:
    """For each case, that of its best right hit; or for a clean one, of its best false hit."""
    hits = (
        scoring.right_hits(case, trial.hits) or scoring.false_hits(row, case, trial.hits)
        for case in trial.cases
    )
    return [max((hit.score or 0 for hit in each), default=-1) for each in hits]


def line(name: str, scores: dict[str, list[float]], above: float) -> list[str]:
    found = {key: [score > above for score in scores[key]] for key in (CLEAN, *KEYS)}
    shares = [f"{sum(found[key]) / len(found[key]):.0%}" for key in KEYS]
    every = [each for key in KEYS for each in found[key]]
    false = f"{sum(found[CLEAN])} of {len(found[CLEAN])}"
    return [name, false, *shares, str(scoring.wilson(sum(every), len(every)))]


def table(unit: str, cases: dict[Row, list[Case]], models: list[str]) -> str:
    tools = [unseen_at("semantic"), *(by_meaning(model, unit, LOWEST) for model in models)]
    ours, *peers = (
        {row.key: best_scores(row, trial) for row, trial in try_tool(tool, cases, 1).items()}
        for tool in tools
    )
    lines = [line(tools[0].name, ours, -1)]
    equal, lax = sum(score > -1 for score in ours[CLEAN]), round(LAX_SHARE * len(ours[CLEAN]))
    for model, scores in zip(models, peers, strict=True):
        false = sorted([*scores[CLEAN], LOWEST], reverse=True)
        for above in (max(false[allowed], LOWEST) for allowed in (equal, lax)):
            lines.append(line(f"{model}, above {above:.3f}", scores, above))
    return tables.markdown([f"As {unit}", "False", *KEYS, "All"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["minilm", "semhash"])
    parser.add_argument("--cases", type=int, default=100, help="a row; five times as many clean")
    arguments = parser.parse_args()
    cases = {
        row: sample(row, row.cases(), arguments.cases * (5 if row.key == CLEAN else 1), 0)
        for row in chosen_rows([CLEAN, *KEYS])
    }
    rows = {row: [*map(alone, each)] for row, each in cases.items()}
    print(table("rows", rows, arguments.models), flush=True)
    print(table("windows", cases, arguments.models))


if __name__ == "__main__":
    main()
