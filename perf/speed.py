"""Speed of unseen beside its peers, on one core, with all 16 benchmarks indexed.

A rate is what a whole mix adds to its first fifth, so that nothing that is done once counts. Each
run of unseen starts with an empty cache.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

if not __package__:
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from perf import benchmarks, tables
from perf.mixes import MIXES, mix
from perf.options import chosen_tools, parser_for
from perf.tool import Job, Outcome, Tool, write_corpus

PARTS = ("streaming", "set-up", "compiling", "files")
SMALLER = 0.2
LINE = ["The ferry leaves at noon."]
FILES, BYTES_A_FILE = 20_000, 200


@dataclass(frozen=True)
class Rate:
    tool: str
    mix: str
    megabytes: float
    cpu_seconds: float

    @property
    def value(self) -> float:
        """Not a number if the whole mix took no longer than its first fifth."""
        return self.megabytes / self.cpu_seconds if self.cpu_seconds > 0 else float("nan")


@contextmanager
def empty_cache(variable: str = "UNSEEN_CACHE") -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, {variable: folder}):
        yield


def run(tool: Tool, texts: list[str], shards: int = 1) -> tuple[float, Outcome]:
    """Also gives the megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        size = write_corpus(Path(scratch, "corpus"), texts, shards)
        print(f"{tool.name}: {size:.1f} MB", file=sys.stderr)
        return size, tool.run(Job(Path(scratch, "corpus"), Path(scratch), 1, benchmarks.ALL))


def rate(tool: Tool, name: str) -> Rate:
    texts, sizes, seconds = mix(name, tool.megabytes), [], []
    for some in (texts[: max(1, round(SMALLER * len(texts)))], texts):
        with empty_cache():
            size, outcome = run(tool, some)
        sizes.append(size)
        seconds.append(outcome.timing.streaming_cpu_seconds)
    return Rate(tool.name, name, sizes[1] - sizes[0], seconds[1] - seconds[0])


def streaming(tools: list[Tool], mixes: list[str], repeats: int) -> list[Rate]:
    """The median of each. Tools take turns, so that a busy spell slows them alike."""
    rounds = [[rate(tool, name) for name in mixes for tool in tools] for _ in range(repeats)]
    return [sorted(runs, key=lambda r: r.value)[repeats // 2] for runs in zip(*rounds, strict=True)]


def streaming_table(rates: list[Rate]) -> str:
    decon = {each.mix: each.value for each in rates if each.tool == "decon"}
    rows = [
        [
            *(each.mix, each.tool, f"{each.megabytes:.1f}", f"{each.cpu_seconds:.2f}"),
            f"{each.value:.3g}",
            f"{each.value / decon[each.mix]:.3g}" if decon else "-",
        ]
        for each in rates
    ]
    return tables.markdown(["Text", "Tool", "MB", "CPU s", "MB a CPU s", "Times decon"], rows)


def seconds_of(tool: Tool, texts: list[str], shards: int = 1) -> float:
    """Of CPU, for the whole command."""
    return run(tool, texts, shards)[1].usage.cpu_seconds


def set_up_table(tools: list[Tool]) -> str:
    seconds = {}
    for tool in tools:
        with empty_cache():
            seconds[tool.name] = [seconds_of(tool, LINE) for _ in range(2)]
    decon = seconds["decon"][1] if "decon" in seconds else float("nan")
    rows = [[name, f"{a:.1f}", f"{b:.2f}", f"{b / decon:.3f}"] for name, (a, b) in seconds.items()]
    return tables.markdown(["One line, CPU s", "First scan", "Second scan", "Times decon"], rows)


def compiling_table(tools: list[Tool]) -> str:
    """What an empty cache of kernels adds to a first scan."""
    rows = []
    for tool in tools:
        with empty_cache("NUMBA_CACHE_DIR"):
            seconds = []
            for _ in range(2):
                with empty_cache():
                    seconds.append(seconds_of(tool, LINE))
        rows.append([tool.name, f"{seconds[0]:.1f}", f"{seconds[0] - seconds[1]:.1f}"])
    return tables.markdown(["One line, CPU s", "First run", "Compiling"], rows)


def files_table(tools: list[Tool]) -> str:
    text, rows = " ".join(mix("web", 5)), []
    texts = [text[n * BYTES_A_FILE :][:BYTES_A_FILE] for n in range(FILES)]
    for tool in tools:
        one, many = (seconds_of(tool, texts, shards) for shards in (1, FILES))
        rows.append([tool.name, f"{one:.1f}", f"{many:.1f}", f"{many / one:.2f}"])
    return tables.markdown(["4 MB, CPU s", "One file", f"{FILES:,} files", "Ratio"], rows)


def main() -> None:
    parser = parser_for(__doc__, peers=["decon", "13-gram"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--mixes", nargs="+", choices=list(MIXES), default=list(MIXES))
    parser.add_argument("--repeats", type=int, default=1, help="rounds of the streaming part")
    arguments = parser.parse_args()
    tools = chosen_tools(arguments)
    ours = tools[: len(arguments.depths)]
    for tool in ours:  # compiles kernels and fetches models, which happens once
        run(tool, [text for name in MIXES for text in mix(name, 0.02)])
    print(tables.machine(), end="\n\n")
    if "streaming" in arguments.parts:
        rates = streaming(tools, arguments.mixes, arguments.repeats)
        print(streaming_table(rates), flush=True)
        tables.save(arguments.out / "speed.json", {"streaming": rates})
    if "set-up" in arguments.parts:
        print(set_up_table(tools), flush=True)
    if "compiling" in arguments.parts:
        print(compiling_table(ours), flush=True)
    if "files" in arguments.parts:
        print(files_table(ours), flush=True)


if __name__ == "__main__":
    main()
