"""python -m perf.fuzz TARGET [SECONDS]: exits 0 if no input crashed the parser or hung it.

Kernels run compiled, with bounds checks on, so Atheris sees only the Python around them.
"""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from perf.cache import cache_folder

HANG_SECONDS = 60  # the first input compiles kernels, so it is run before the clock starts


def main() -> None:
    os.environ |= {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(cache_folder() / "checked-kernels"),
    }
    import atheris

    # Before Atheris looks, since Numba cannot compile what it has instrumented.
    for module in pkgutil.iter_modules(import_module("unseen.kernels").__path__):
        import_module(f"unseen.kernels.{module.name}")
    import_module("unseen.corpus.records.ends")
    with atheris.instrument_imports(include=["unseen"]):
        import unseen.scanning.running.scan
        import unseen.scanning.running.scanner  # noqa: F401
        from perf.fuzz import boundary, guard, scanning

    name, seconds = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "600"
    # libFuzzer exits without unwinding, so these stay: the inputs found are the next run's start.
    inputs = cache_folder() / "fuzz" / name
    (scratch := inputs.with_suffix(".scratch")).mkdir(parents=True, exist_ok=True)
    inputs.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        made = (each.targets(Path(folder)) for each in (boundary, guard, scanning))
        target = next(targets[name] for targets in made if name in targets)
    for number, seed in enumerate(target.seeds):
        (inputs / f"seed-{number}").write_bytes(seed)
        target.run(seed, scratch)
    flags = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", "-rss_limit_mb=4096"]
    flags += ["-print_final_stats=1", f"-artifact_prefix={inputs}-"]
    atheris.Setup([sys.argv[0], str(inputs), *flags], lambda data: target.run(data, scratch))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
