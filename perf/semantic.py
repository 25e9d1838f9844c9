"""Recall beside the peers, at equal false matches.

A peer that matches by meaning gets the lowest threshold at which it matches no more of the clean
texts than the scan does. The others run at their defaults.

Clean texts are other problems in the benchmarks' style. As rows, texts stand alone, which suits the
peers best. In pages, the peers embed every window. For their speed, see `perf.speed`.
"""

import argparse
from dataclasses import replace

from perf import scoring, tables
from perf.accuracy import Trial, chosen_rows, sample, try_tool
from perf.cache import cache_folder
from perf.peers.catalogue import PEERS, by_meaning
from perf.rows import Case, Row
from perf.scanner import unseen_at
from perf.tool import Tool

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
    return [max((hit.score or 1 for hit in each), default=-1) for each in hits]


def line(name: str, scores: dict[str, list[float]], above: float) -> tuple[list[str], float]:
    """Also gives the share of all duplicates that is found."""
    found = {key: [score > above for score in scores[key]] for key in (CLEAN, *KEYS)}
    shares = [f"{sum(found[key]) / len(found[key]):.0%}" for key in KEYS]
    every = [each for key in KEYS for each in found[key]]
    false = f"{sum(found[CLEAN])} of {len(found[CLEAN])}"
    cells = [name, false, *shares, str(scoring.wilson(sum(every), len(every)))]
    return cells, sum(every) / len(every)


def compare(unit: str, cases: dict[Row, list[Case]], models: list[str]) -> dict[str, float]:
    """Prints a table, and gives each tool's recall."""

    def scores_of(tool: Tool) -> dict[str, list[float]]:
        return {row.key: best_scores(row, trial) for row, trial in try_tool(tool, cases, 1).items()}

    fixed = unseen_at("semantic"), unseen_at("lexical"), PEERS["decon"], PEERS["13-gram"]
    scored = {tool.name: scores_of(tool) for tool in fixed}
    lines = {name: line(name, scores, -1) for name, scores in scored.items()}
    clean = scored[fixed[0].name][CLEAN]
    allowed = {"": sum(score > -1 for score in clean), " lax": round(LAX_SHARE * len(clean))}
    for model in models:
        scores = scores_of(tool := by_meaning(model, unit, LOWEST))
        false = sorted([*scores[CLEAN], LOWEST], reverse=True)
        for suffix, count in allowed.items():
            above = max(false[count], LOWEST)
            lines[tool.name + suffix] = line(f"{model}, above {above:.3f}", scores, above)
    header = [f"As {unit}", "False", *KEYS, "All"]
    print(tables.markdown(header, (cells for cells, _ in lines.values())), flush=True)
    return {name: recall for name, (_, recall) in lines.items()}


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
    units = {"rows": rows, "windows": cases}
    recall = {unit: compare(unit, each, arguments.models) for unit, each in units.items()}
    tables.save(cache_folder() / "results/semantic.json", recall)


if __name__ == "__main__":
    main()
