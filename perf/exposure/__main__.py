"""`python -m perf.exposure`: the tables of docs/lab-results.md, and the record that `detect` shows.

With `--work DIR` it first runs each unit that has no file in `--results`. Delete those files to
run it all again. A stopped unit goes on from where it was, and several can run at once.
"""

import argparse
from pathlib import Path

from perf.exposure.tables import record, tables
from perf.exposure.units import RESULTS, UNITS, read_results, run_unit
from perf.tables import machine
from unseen.corpus.storage.staging import write_whole
from unseen.lab.detection.conclusion import RECORD
from unseen.lab.extra import versions
from unseen.results.records import to_document, to_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, metavar="DIR", help="for models: about 30 GB")
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--unit", action="append", choices=UNITS, help="only these")
    given = parser.parse_args()
    for unit in (given.unit or UNITS) if given.work else ():
        if not (path := given.results / f"{unit}.json").exists():
            arms = run_unit(unit, given.work)
            stored = {"machine": machine(), "versions": versions(), "arms": arms}
            write_whole(path, to_lines([stored]))
    done = read_results(given.results)
    if given.results == RESULTS and (tallies := record(done)):
        RECORD.write_bytes(to_document(tallies))
    print(tables(done))
    if missing := [unit for unit in UNITS if unit not in done]:
        print("Not run:", ", ".join(missing))


if __name__ == "__main__":
    main()
