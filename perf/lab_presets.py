"""The tables and plots of docs/lab-results.md, from the folders of finished runs.

`python -m perf.lab_presets DIR...` prints the tables, and copies to docs/lab/ the plots that the
page shows. A plot's name there is that of its run's folder, then its own.
"""

import argparse
import re
import shutil
from pathlib import Path

import orjson

from unseen.reporting.lab_tables import Table, overlap_table, score_table
from unseen.results.lab import RESULTS, RUN_FORMAT, Overlap, Score
from unseen.results.records import from_json

DOCS = Path(__file__).resolve().parents[1] / "docs"


def markdown(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="DIR")
    shown = set(re.findall(r"\(lab/(.+?\.svg)\)", (DOCS / "lab-results.md").read_text("utf-8")))
    for run in parser.parse_args().runs:
        for plot in (run / "plots").glob("*.svg"):
            if (name := f"{run.name}-{plot.name}") in shown:
                shutil.copyfile(plot, DOCS / "lab" / name)
        result = orjson.loads((run / RESULTS).read_bytes())
        if result["format"] != RUN_FORMAT:
            continue
        print(f"## {run.name}: {result['seconds']:.0f} s, {result['cpu_seconds']:.0f} s of CPU\n")
        for part in ("scores", "differences"):
            print(markdown(score_table(from_json(list[Score], result[part]))))
        print(markdown(overlap_table(from_json(list[Overlap], result["overlap"]))))
        print(result["filtering"] or "", *result["notes"], sep="\n")


if __name__ == "__main__":
    main()
