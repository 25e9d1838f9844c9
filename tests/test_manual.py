"""Every example in the README and the manual runs, but for those marked `not run`."""

import gzip
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import unseen
from tests.support import write, write_review

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (
        blocks := [
            (language, code)
            for is_marked, language, code in BLOCK.findall(page.read_text("utf-8"))
            if language in ("sh", "python") and not is_marked
        ]
    )
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "project"
    runpy.run_path(str(ROOT / "docs/examples.py"))["main"](folder)
    return folder


@pytest.mark.filterwarnings("ignore:StandardScaler.fit was given")
@pytest.mark.parametrize("page", [page for page in PAGES if page != "tutorial.md"])
def test_the_examples_run(page, project, tmp_path, monkeypatch, run):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    if any(re.search(r'scan/|"scan"', code) for _, code in PAGES[page]):
        unseen.scan("corpus/", "benchmarks/", "scan", depth="lexical")
    follow(page, run)


def test_the_tutorial_prints_what_it_says(shared_data, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    for path, name in {
        "mix/code_alpaca.json": "corpus/codealpaca",
        "mix/word_problems.jsonl": "lookalikes/gsm8k_train",
        "benchmarks/gsm8k.jsonl": "benchmarks/gsm8k",
        "benchmarks/humaneval.jsonl": "benchmarks/humaneval",
        "later/alpaca.json": "wide/corpus/alpaca",
        "later/mbpp.jsonl": "benchmarks/mbpp",
    }.items():
        write(Path(path), gzip.decompress((shared_data / f"{name}.jsonl.gz").read_bytes()))
    first = unseen.scan("mix/", "benchmarks/", "scan")
    marks = ((match, "right" if match.score > 0.7 else "wrong") for match in first.matches)
    write_review(Path("review.json"), first, marks)
    printed = follow("tutorial.md", run)
    print(printed)
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8"))
    quoted = [line for _, kind, text in blocks if kind == "text" for line in text.splitlines()]
    assert len(quoted) > 5

    def shape(text):
        """The counts are the models', which differ a little between kinds of CPU."""
        return re.sub(r"\b\d[\d,]*( \(.*?%\))?", "N", " ".join(text.split()))

    for line in quoted:
        assert shape(line) in shape(printed)


def follow(page, run):
    """Runs a page's examples, and gives what they printed."""
    names, printed = {"unseen": unseen}, ""
    for language, code in PAGES[page]:
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("uv run "), comments=True)
            if words[:1] == ["cp"]:
                subprocess.run(words, check=True)
            elif words and words != ["pytest"]:
                assert words[0] == "unseen", f"mark it as not run: {line}"
                expanded = (sorted(Path().glob(w)) if "*" in w else [w] for w in words[1:])
                status, out, error = run(*(word for each in expanded for word in each))
                assert status == int("exits 1" in line), f"{line}\n{error}"
                printed += out
    return printed


def test_the_site_builds_with_every_page_listed_and_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
