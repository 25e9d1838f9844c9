"""`python -m perf.exposure`: the table of docs/lab.md, and the record that `detect` shows.

With `--work DIR` it first runs each unit that has no file in `--results`. Delete those files to
run it all again. A stopped unit goes on from where it was, and several can run at once.

The second table has every arm. "Scan" is the items of the seen and of the unseen half that a scan
of the arm's data found. A test's figures are means in percent, for questions and then for answers,
and each `!` is one model's alarm. "Order" is the least p-value of exchangeability. The reference is
the untuned model. GPT-2 is older than the nine benchmarks that it is tested on.

Three MMLU items leak between the roles, as texts that differ only in case, spaces or punctuation:
mmlu-64, mmlu-1679 and mmlu-4329. The rule's conditions for servers, tiny models and references
were tightened, and the arm "file, reworded" was added, after some figures on GSM8K had been read.
"""

import argparse
from pathlib import Path

from perf.exposure.tables import record, summary, tables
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
    print(summary(done), tables(done), sep="\n")
    if missing := [unit for unit in UNITS if unit not in done]:
        print("Not run:", ", ".join(missing))


if __name__ == "__main__":
    main()
