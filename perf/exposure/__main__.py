"""`python -m perf.exposure`: the tables of docs/lab-results.md, and the record that `detect` shows.

With `--work DIR` it first runs each unit that has no file in `--results`. Delete those files to
run it all again. A stopped unit goes on from where it was, and several can run at once.
"""

import argparse
from pathlib import Path

import orjson

from perf.exposure.tables import record, tables
from perf.exposure.units import UNITS, Arm, run_unit
from perf.tables import machine
from unseen.lab.detection.conclusion import RECORD
from unseen.lab.extra import versions
from unseen.results.records import from_json, to_document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, metavar="DIR", help="for models: about 30 GB")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
    parser.add_argument("--unit", action="append", choices=UNITS, help="only these")
    given = parser.parse_args()
    paths = {unit: given.results / f"{unit}.json" for unit in UNITS}
    for unit in (given.unit or UNITS) if given.work else ():
        if not paths[unit].exists():
            arms = run_unit(unit, given.work)
            stored = {"machine": machine(), "versions": versions(), "arms": arms}
            given.results.mkdir(exist_ok=True)
            paths[unit].write_bytes(orjson.dumps(stored, option=orjson.OPT_APPEND_NEWLINE))
    done = {
        unit: from_json(list[Arm], orjson.loads(path.read_bytes())["arms"])
        for unit, path in paths.items()
        if path.exists()
    }
    RECORD.write_bytes(to_document(record(done)))
    print(tables(done))
    if missing := [unit for unit in UNITS if unit not in done]:
        print("Not run:", ", ".join(missing))


if __name__ == "__main__":
    main()
