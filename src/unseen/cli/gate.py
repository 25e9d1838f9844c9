"""--fail-above: a scan as a check that can fail."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from unseen.cli.options import valued
from unseen.cli.terminal import GATE_FAILED, UNCHECKED, print_errors
from unseen.common.messages import UnseenError

if TYPE_CHECKING:
    from unseen.results.folder import ScanResult
    from unseen.results.seen import SeenOptions

FailAbove = Annotated[
    float | None,
    valued("SHARE", "Exit 1 if over this share of a benchmark is seen; 3 if some went unchecked."),
]
Baseline = Annotated[
    Path | None, valued("DIR", "An earlier scan: the gate counts only matches that are new since.")
]


class Gate:
    """Made before the scan, so that a bad flag is refused before it and not after."""

    def __init__(
        self,
        limit: float | None,
        baseline: Path | None = None,
        out: Path | None = None,
        **options: "Unpack[SeenOptions]",
    ) -> None:
        from unseen.results.folder import read_result
        from unseen.results.pairing import Side
        from unseen.results.seen import Seen

        if limit is not None and not 0 <= limit <= 1:
            raise UnseenError(f"--fail-above must be from 0 to 1, not {limit}", fix="0.01 for 1%")
        self._limit, self._seen, self._baseline = limit, Seen.of(options), None
        if baseline and out and baseline.expanduser().resolve() == out.expanduser().resolve():
            cause = "--out would replace the baseline, and a second run would then pass the gate"
            raise UnseenError(cause, fix="a copy of that folder as --baseline")
        if baseline:
            self._baseline = Side(read_result(baseline), self._seen)
        if limit is None and (baseline or self._seen != Seen()):
            note = "note: a scan keeps every match; what counts as seen matters to --fail-above"
            print_errors([note])

    def exit_code(self, result: "ScanResult") -> int:
        """Says why, for each benchmark. A gate passes only if everything was checked."""
        from unseen.results import gaps
        from unseen.results.pairing import Side
        from unseen.results.tally import Tally

        if self._limit is None:
            return UNCHECKED if any(gaps.failures(result.summary)) else 0
        unchecked = list(gaps.unchecked(result.summary))
        # A review outlives the documents that were removed after it.
        seen = replace(self._seen, refuses_strays=False)
        if seen.review.by_place:
            note = (
                "note: this review is of version 1, so a mark applies only to its file and row; "
                "to make it last, save it again from `unseen report DIR --review FILE`"
            )
            print_errors([note])
        matches, how = seen.matches(result), "seen"
        if self._baseline is not None:
            matches, how = Side(result, seen).beyond(self._baseline), "seen in new matches"
        tally, has_failed = Tally(matches), False
        for benchmark in result.summary.benchmarks:
            found = tally.all[benchmark.name].found(benchmark.items)
            certain = len(tally.certain[benchmark.name].kinds)
            if 2 * (lost := len(benchmark.unscannable)) > benchmark.items:
                has_failed = True
                line = (
                    f"gate failed: {benchmark.name}: {lost:,} of {benchmark.items:,} items are "
                    "unscannable, so most of it was not checked; --dry-run shows how it is read"
                )
                print_errors([line])
                continue
            is_over = found.share > self._limit
            has_failed |= is_over
            verdict = "failed" if is_over else "undecided" if unchecked else "passed"
            line = (
                f"gate {verdict}: {benchmark.name}: {found.items:,} of "
                f"{benchmark.items:,} items {how} ({found.share:.2%}; {certain:,} certain), "
                f"and the limit is {self._limit * 100:g}%"
            )
            if found.variant:
                line += f"; {found.variant:,} only as variants, which --same-only leaves out"
            if benchmark.unscannable:
                line += f"; {len(benchmark.unscannable):,} unscannable, so not checked"
            print_errors([line])
        print_errors(f"  {each}" for each in unchecked)
        if result.summary.skipped_count:
            print_errors(
                ["  try: repair or convert what was skipped, or move it out of the corpus"]
            )
        return GATE_FAILED if has_failed else UNCHECKED if unchecked else 0
