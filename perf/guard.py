"""The audit on real tables and on a million rows, and the vault under a boosting attack."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import unseen
from perf import leaks, tables
from perf.process import measure

SEEDS = range(100, 105)  # none that the tests use
_OURS = """
import sys, unseen
print(*{each.pattern for each in unseen.audit(*sys.argv[1:], "label").findings})
"""
_PEER = """
import sys, pandas as pd
read = pd.read_csv if sys.argv[1].endswith("csv") else pd.read_parquet
pd.concat(map(read, sys.argv[1:])).duplicated().sum()
"""


def on_real_tables() -> str:
    rows = []
    for name in leaks.TABLES:
        missed = [leak for leak in leaks.LEAKS if not leaks.is_found(leak, name, SEEDS[0])]
        splits = (
            leaks.at_random(leaks.table(name), np.random.default_rng(n)) for n in range(100, 120)
        )
        alarms = sum(not unseen.audit(*each, leaks.LABEL).passed for each in splits)
        found = f"{len(leaks.LEAKS) - len(missed)} of {len(leaks.LEAKS)}"
        rows.append([name, found, "; ".join(missed), f"{alarms} of 20"])
    return tables.markdown(["Table", "Leaks found", "Missed", "Random splits with an error"], rows)


def large_table(count: int) -> pa.Table:
    """30 columns, with a thousand copies in the test rows, an entity, a time and a leak."""
    rng = np.random.default_rng(0)
    columns = {f"x{n}": rng.normal(size=count) for n in range(18)}
    columns |= {f"n{n}": rng.poisson(3 + n, count) for n in range(4)}
    columns |= {
        f"c{n}": np.char.add("kind ", rng.integers(0, 5**n, count).astype(str)) for n in range(1, 5)
    }
    columns["customer_id"] = rng.integers(0, count // 5, count)
    columns["created"] = np.datetime64("2020-01-01") + rng.integers(0, 10**8, count).astype("m8[s]")
    columns["label"] = (columns["x0"] + rng.normal(size=count) > 0).astype(int)
    columns["refund"] = columns["label"] + rng.normal(0, 0.05, count)
    return pa.table(columns).take(np.r_[: count - 1000, :1000])


def on_a_million_rows() -> str:
    whole, rows = large_table(1_000_000), []
    for suffix, write in (("csv", pa.csv.write_csv), ("parquet", pa.parquet.write_table)):
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, f"{part}.{suffix}") for part in ("train", "test")]
            write(whole[:800_000], files[0])
            write(whole[800_000:], files[1])
            ours = measure([sys.executable, "-c", _OURS, *files], 1, log := Path(scratch, "log"))
            found = ", ".join(sorted(log.read_text().split()))
            peer = measure([sys.executable, "-c", _PEER, *files], 1, log)
        seconds = f"{ours.wall_seconds:.0f}", f"{ours.cpu_seconds:.0f}"
        ratios = ours.cpu_seconds / peer.cpu_seconds, ours.peak_megabytes / peer.peak_megabytes
        rows.append(
            [
                suffix,
                *seconds,
                f"{ratios[0]:.1f}",
                f"{ours.peak_megabytes:,.0f}",
                f"{ratios[1]:.1f}",
                found,
            ]
        )
    return tables.markdown(
        ["One core", "Wall s", "CPU s", "Times pandas", "Peak MB", "Times pandas", "Found"], rows
    )


def boosted(
    ask: Callable[[np.ndarray], float], items: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Blum and Hardt's attack, in 1,000 queries: votes of the random guesses that scored over a
    half, and of those that raised the score."""
    guesses = rng.integers(0, 2, (998, items))
    scores = np.array([ask(each) for each in guesses])
    raised = scores > np.maximum.accumulate(np.r_[0.5, scores[:-1]])
    return [
        (guesses[each].sum(axis=0) > each.sum() / 2).astype(int) for each in (scores > 0.5, raised)
    ]


def vault_of(labels: np.ndarray, folder: Path, budget: int = 1000) -> Callable[[np.ndarray], float]:
    ids = pa.array(map(str, range(len(labels))))
    settings = {"id_field": "id", "label_field": "y", "metric": "accuracy", "budget": budget}
    vault = unseen.Vault.create(pa.table({"id": ids, "y": labels}), folder, key="k", **settings)
    return lambda guess: vault.score(pa.table({"id": ids, "prediction": guess})).score


def attack(labels: np.ndarray, ask: Callable[[np.ndarray], float], seed: int) -> float:
    """The gain over a half, in the released score or the true one, whichever is greater."""
    finals = boosted(ask, len(labels), np.random.default_rng(seed))
    return max(max(ask(each), np.mean(each == labels)) for each in finals) - 0.5


def under_attack() -> str:
    rows = []
    for items in (1000, 4000):
        gains, wins = [], 0
        with tempfile.TemporaryDirectory() as scratch:
            for seed in SEEDS[:3]:
                labels = np.random.default_rng([seed, 1]).integers(0, 2, items)
                asks = (
                    lambda g, y=labels: np.mean(g == y),
                    vault_of(labels, Path(scratch, f"a{seed}")),
                )
                gains.append([attack(labels, ask, seed) for ask in asks])
            for seed in range(100):
                ask, rng = vault_of(labels, Path(scratch, f"b{seed}")), np.random.default_rng(seed)
                worse, better = (ask(labels ^ (rng.random(items) > skill)) for skill in (0.7, 0.75))
                wins += better > worse
        plain, guarded = np.array(gains).T
        points = [f"{100 * each.mean():.1f}" for each in (plain, guarded)]
        rows.append([f"{items:,}", *points, f"{(guarded / plain).max():.2f}", f"{wins} of 100"])
    header = ["Items", "Gain, plain", "Gain, vault", "Largest ratio", "75% scores above 70%"]
    return tables.markdown(header, rows)


PARTS = {"tables": on_real_tables, "million": on_a_million_rows, "attack": under_attack}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    for part in parser.parse_args().parts:
        print(PARTS[part](), flush=True)
