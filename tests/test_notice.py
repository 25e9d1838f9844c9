"""What ships was fitted only on sources whose licence allows it, and NOTICE credits each."""

import re
import tomllib
from pathlib import Path

import pytest

from fitting import sources

ROOT = Path(__file__).parents[1]
NOTICE = " ".join((ROOT / "NOTICE").read_text("utf-8").split())
SCANS_PART = NOTICE.partition("src/unseen/data/boundary")[0]
TABLES = sources.SETS, sources.DUPLICATES, sources.NLTK, sources.DICTIONARIES, sources.CODE
SOURCES = {source for table in TABLES for source in table.values()}


def test_every_source_is_credited_under_its_licence():
    credited = dict(re.findall(r"\* ([^:*]+): ([^*]+)", SCANS_PART))
    assert [(name, terms) for name, terms in SOURCES if name not in credited.get(terms, "")] == []


def test_no_source_is_for_non_commercial_use_or_forbids_training():
    assert not re.search(
        "NC|non-commercial|MultiPL-E|Reuters|Brown|word2vec", f"{SOURCES}{SCANS_PART}"
    )
    with pytest.raises(SystemExit, match="not among the sources"):
        sources.rows("corpus/codealpaca")


def test_a_file_of_duplicates_gives_only_its_allowed_sources(shared_data):
    used = {row["source"].partition("/")[0] for row in sources.rows("wide/duplicates/humaneval")}
    assert used == {"humaneval-xl", "recode"}


def test_the_metadata_names_the_licences_of_the_files():
    terms = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["license"]
    assert terms.split(" AND ") == ["Apache-2.0", "CC-BY-SA-4.0", "CC-BY-NC-SA-4.0"]
    for file in (ROOT / "src/unseen/data").glob("*.*"):
        assert file.name in NOTICE
