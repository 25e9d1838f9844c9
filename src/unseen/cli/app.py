"""The `unseen` command. Errors become exit codes here, and nowhere else."""

import atexit
import gc
import io
import os
import re
import sys
import traceback
import warnings
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import unseen
from unseen.cli import benchmarks, boundary, lab, rescore, results, scan, splits, vault
from unseen.cli.options import with_groups
from unseen.cli.project import ProjectCommand
from unseen.cli.terminal import BAD_INPUT, safe
from unseen.common.messages import UnseenError, UnseenWarning

# How the system, its loader and native libraries say it.
_NO_MEMORY = re.compile(
    "(cannot|failed to) allocate|bad_alloc|failed to map segment|can't start new thread", re.I
)


class RefusesRepeats(TyperGroup):
    """Of a repeated flag that takes one value, the parser would keep only the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        command: Any = self
        rest = list(args)
        while rest and rest[0] in getattr(command, "commands", ()):
            command = command.commands[rest.pop(0)]
        lenient = command.context_class(command, resilient_parsing=True)
        _, _, given = command.make_parser(lenient).parse_args(rest)
        for option, count in Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if count > 1 and not option.multiple and not is_switch:
                name = " or ".join([*option.opts, *option.secondary_opts])
                raise UnseenError(f"{name} is given {count} times", fix="give it once")
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=RefusesRepeats,
    help="Know and control what a language model has seen.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("scan", cls=ProjectCommand)(with_groups(scan.command))
for each in (scan.merge, results.report, results.diff, results.clean):
    app.command(cls=ProjectCommand)(with_groups(each))
app.command("rescore", cls=ProjectCommand)(with_groups(rescore.command))
for command in (benchmarks.index, benchmarks.expand, scan.demo, splits.audit, splits.split):
    app.command()(with_groups(command))
app.add_typer(boundary.app, name="boundary")
app.add_typer(lab.app, name="lab")
app.add_typer(vault.app, name="vault")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"unseen {unseen.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _forestall_imports() -> None:
    """Arrow imports pandas, and Numba SciPy, to learn once whether they are installed. That is a
    fifth of a short scan, which uses neither through them."""

    class Refusing:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name in ("pandas", "scipy.linalg"):
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, refusing := Refusing())
    try:
        import numba.np.arraymath  # noqa: F401
        import pyarrow

        pyarrow.array([0]).to_numpy()
    finally:
        sys.meta_path.remove(refusing)


def main() -> None:
    # Workers are the only parallelism. These libraries would each start a thread for every core.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # Items and the compiler's objects live long. At its default, the collector keeps walking them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and would walk them all once more on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that are not UTF-8
    arguments = sys.argv[1:]
    if arguments[:1] == ["scan"]:
        arguments[1:] = scan.spread_against(arguments[1:])
    try:
        # Commands print these themselves.
        with warnings.catch_warnings(action="ignore", category=UnseenWarning):
            if arguments[:1] in (["scan"], ["clean"]) and not {"-h", "--help"} & {*arguments}:
                _forestall_imports()
            app(arguments, prog_name="unseen")
    except UnseenError as error:
        print("error:", "\n".join(map(safe, str(error).split("\n"))), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception as error:  # Python would exit with 1, which says that a gate failed
        # With its causes, since a library that cannot be loaded says only that it was not found.
        if isinstance(error, MemoryError) or _NO_MEMORY.search(traceback.format_exc()):
            fix = "fewer --workers, or a machine with more; with --out, finished work is kept"
            print(f"error: out of memory\n  try: {fix}", file=sys.stderr)
        else:
            traceback.print_exc()
        sys.exit(BAD_INPUT)
