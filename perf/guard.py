"""The audit on real tables and on a million rows, and the vault under a boosting attack."""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import unseen
from perf import data, leaks, tables
from perf.process import measure

Ask = Callable[[np.ndarray], float]

SEEDS = range(100, 105)  # none that the tests use
KEY = "a key for vaults that last a minute"
PUBLISHED_FOLDER = data.DATA / "wide/tables"
# Each one's label, and how pandas reads it.
PUBLISHED: dict[str, tuple[str, dict]] = {
    "titanic.csv": ("Survived", {}),
    "telco_churn.csv": ("Churn", {}),
    "adult.data": ("14", {"header": None}),
    "bank-additional.csv": ("y", {"sep": ";"}),
    "beijing_pm25.csv.gz": ("pm2.5", {}),
    "ozone.txt": ("maxO3", {"sep": " "}),
}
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


def published(name: str) -> tuple[pd.DataFrame, str]:
    label, options = PUBLISHED[name]
    return pd.read_csv(PUBLISHED_FOLDER / name, **options), label


def on_published_tables() -> str:
    rows, wide = [], leaks.many_dates(np.random.default_rng(SEEDS[0]))
    for name in (*PUBLISHED, "150 columns, made up"):
        frame, label = published(name) if name in PUBLISHED else (wide, leaks.LABEL)
        splits = (leaks.at_random(frame, np.random.default_rng(seed)) for seed in SEEDS)
        results = [unseen.audit(*each, label) for each in splits]
        found = Counter(
            f"{each.pattern} {each.severity} ({each.columns[0]})"
            for result in results
            for each in result.findings
            if each.severity != "info"
        )
        failed, most = sum(not r.passed for r in results), max(len(r.findings) for r in results)
        named = "; ".join(f"{what}: {count}" for what, count in found.items())
        rows.append([name, f"{failed} of {len(SEEDS)}", str(most), named])
    return tables.markdown(["Table", "Random splits with an error", "Most findings", "Found"], rows)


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
    ask: Ask, items: int, rng: np.random.Generator, queries: int, submitters: int
) -> list[np.ndarray]:
    """Blum and Hardt's attack: votes of the random guesses that scored over a half, and of those
    that raised a score. Submitters take turns, and pool what they are told. For a third vote they
    weigh each guess that was given a score of its own, the low ones too."""
    guesses = rng.integers(0, 2, (queries - 2, items))
    scores = np.array([ask(each) for each in guesses])
    raised, is_own = np.zeros((2, len(scores)), bool)
    for turns in (slice(n, None, submitters) for n in range(submitters)):
        raised[turns] = scores[turns] > np.maximum.accumulate(np.r_[0.5, scores[turns][:-1]])
        is_own[turns] = np.diff(scores[turns], prepend=-1) != 0
    votes = [guesses[each].sum(axis=0) > each.sum() / 2 for each in (scores > 0.5, raised)]
    votes.append((scores - 0.5)[is_own] @ (guesses[is_own] - 0.5) > 0)
    return [each.astype(int) for each in votes]


def vault_of(labels: np.ndarray, folder: Path, budget: int = 1000, submitters: int = 1) -> Ask:
    ids, names = pa.array(map(str, range(len(labels)))), [f"team {n}" for n in range(submitters)]
    settings = {"id_field": "id", "label_field": "y", "metric": "accuracy", "budget": budget}
    data, turns = pa.table({"id": ids, "y": labels}), itertools.cycle(names)
    vault = unseen.Vault.create(data, folder, key=KEY, submitters=names, **settings)
    return lambda guess: (
        vault.score(pa.table({"id": ids, "prediction": guess}), who=next(turns)).score
    )


def attack(
    labels: np.ndarray, ask: Ask, seed: int, queries: int = 1000, submitters: int = 1
) -> float:
    """The gain over a half, in the released score or the true one, whichever is greater. A lone
    submitter casts the first two votes, and several the last two."""
    finals = boosted(ask, len(labels), np.random.default_rng(seed), queries, submitters)
    finals = finals[:2] if submitters == 1 else finals[1:]
    return max(max(ask(each), np.mean(each == labels)) for each in finals) - 0.5


def under_collusion() -> str:
    rows = []
    for items, submitters in itertools.product((1000, 4000), (5, 20)):
        results = []
        with tempfile.TemporaryDirectory() as scratch:
            for seed in SEEDS[:3]:
                labels, folder = (
                    np.random.default_rng([seed, 1]).integers(0, 2, items),
                    Path(scratch, str(seed)),
                )
                gain = attack(
                    labels, vault_of(labels, folder, 1000, submitters), seed, 1000, submitters
                )
                results.append((gain, unseen.Vault(folder).status(card=False).optimism))
        rows.append(
            [f"{items:,}", str(submitters), *(f"{100 * each:.1f}" for each in np.mean(results, 0))]
        )
    return tables.markdown(["Items", "Submitters", "Gain", "Optimism in status"], rows)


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


PARTS = {
    "tables": on_real_tables,
    "published": on_published_tables,
    "million": on_a_million_rows,
    "attack": under_attack,
    "collusion": under_collusion,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    for part in parser.parse_args().parts:
        print(PARTS[part](), flush=True)
