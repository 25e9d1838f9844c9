"""What the manual and `lab detect` say of the lab is what its stored results give."""

from pathlib import Path

import pytest

pytest.importorskip("trl", reason="needs the `lab` extra")

from perf.exposure.tables import record, summary
from perf.exposure.units import RESULTS, read_results
from unseen.lab.detection.conclusion import RECORD
from unseen.results.records import to_document


def test_the_shipped_record_is_that_of_the_rule():
    assert RECORD.read_bytes() == to_document(record(read_results(RESULTS)))


def test_the_manual_has_the_table():
    table = summary(read_results(RESULTS))
    assert table in (Path(__file__).parents[2] / "docs/lab.md").read_text("utf-8")
