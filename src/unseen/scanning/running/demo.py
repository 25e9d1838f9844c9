"""A scan of a small built-in example, beside what the usual n-gram rule finds in it."""

from dataclasses import dataclass
from pathlib import Path

from unseen.engine.control import OnProgress
from unseen.results.folder import ScanResult
from unseen.scanning.running.scan import scan
from unseen.scanning.running.settings import Depth

EXAMPLE = Path(__file__).parents[2] / "data" / "demo"  # model-written
NGRAM_WORDS = 13  # GPT-3's rule, and the default of many filters since


@dataclass(frozen=True)
class DemoResult:
    scan: ScanResult
    ngram_item_ids: list[str]  # items that share 13 words in a row with some document


def demo(
    out: str | Path | None = None, *, depth: Depth = "semantic", progress: OnProgress | None = None
) -> DemoResult:
    """Scans a corpus that holds copies, rewordings and look-alikes of a small benchmark's items."""
    corpus, quiz = EXAMPLE / "corpus.jsonl", EXAMPLE / "quiz.jsonl"
    result = scan(corpus, quiz, out, progress=progress, depth=depth, workers=1, ngram=NGRAM_WORDS)
    rule = result.summary.benchmarks[0].ngram
    return DemoResult(result, rule.item_ids if rule else [])
