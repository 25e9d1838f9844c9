"""unseen.toml: a project's defaults for the flags of `scan`, and for what counts as seen."""

import os
import tomllib
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand

from unseen.cli import scan
from unseen.cli.options import seen_flags, valued, with_groups
from unseen.cli.terminal import print_errors
from unseen.common.messages import UnseenError, under
from unseen.items.layout import ItemFields
from unseen.results.records import refuse_unknown, setting_of

NAME = "unseen.toml"
_SEEN = tuple(signature(seen_flags).parameters)
_PATHS = ("corpus", "out", "ignore", "forms", "probes", "decoys", "review", "baseline")
_NOT_KEYS = ("json", "dry_run")
_DECOYS = {"decoys", "no_decoys"}  # two spellings of one setting
_ROLES = tuple(vars(ItemFields()))


def _flags(
    config: Annotated[
        str | None, valued("FILE", "Take defaults from this, not the nearest unseen.toml.")
    ] = None,
    no_config: Annotated[bool, typer.Option("--no-config", help="Read no unseen.toml.")] = False,
) -> None:
    """A signature for Typer to make two options from."""


class ProjectCommand(TyperCommand):
    """A command whose defaults come from the project's file. A flag replaces its key whole."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        holder = typer.Typer(add_completion=False)
        holder.command()(_flags)
        self.params += typer.main.get_command(holder).params

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if self.name != "scan":
            super().format_options(ctx, formatter)
            return
        records = {each.name: each.get_help_record(ctx) for each in self.params}
        records["help"] = self.get_params(ctx)[-1].get_help_record(ctx)
        for title, names in {"Arguments": "corpus", **scan.GROUPS}.items():
            with formatter.section(title):
                formatter.write_dl([records[name] for name in names.split()])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parsed, _, _ = self.make_parser(ctx).parse_args(list(args))
        flags = {name: value for name, value in parsed.items() if _is_given(value)}
        used = {} if flags.keys() & {"no_config", "help"} else self._defaults(flags)
        benchmarks = used.get("against")
        ctx.default_map = used | ({"against": [NAME]} if benchmarks else {})
        rest = super().parse_args(ctx, args)
        if benchmarks:  # they have names and fields, which the parser's strings would lose
            ctx.params["against"] = benchmarks
        del ctx.params["config"], ctx.params["no_config"]
        return rest

    def _defaults(self, flags: dict[str, Any]) -> dict[str, Any]:
        path = Path(flags["config"]).expanduser() if "config" in flags else _nearest()
        if path is None:
            return {}
        given = {*flags, *(_DECOYS if flags.keys() & _DECOYS else ())}
        shared = (*_SEEN, "fail_above", "baseline") if self.name == "merge" else _SEEN
        used = {
            name: value
            for name, value in _read(path).items()
            if name not in given and (self.name == "scan" or name in shared)
        }
        if used:
            print_errors([f"Using {path}: {', '.join(used)}"])
        return used


def _is_given(value: object) -> bool:
    return isinstance(value, str | bool | list | tuple) and value != ()


def _nearest() -> Path | None:
    """In this folder or one above it, as far as the repository's root."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / NAME).is_file():
            return Path(os.path.relpath(folder / NAME))
        if (folder / ".git").exists():
            break
    return None


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UnseenError(f"cannot read {path}: {cause}") from None
    hints = get_type_hints(with_groups(scan.command))
    with under(path):
        return _values(stored, {k: v for k, v in hints.items() if k not in _NOT_KEYS}, path)


def _values(stored: dict[str, Any], hints: dict[str, Any], path: Path) -> dict[str, Any]:
    """Each is checked by its flag's type. The parser would take `true` for 1, and name no file."""
    values: dict[str, Any] = {}
    for name, value in _with_known_keys(stored, [*hints]).items():
        kind = get_args(hints[name])[0] if type(None) in get_args(hints[name]) else hints[name]
        is_list = get_origin(kind) is list
        listed = value if is_list and isinstance(value, list) else [value]
        if name == "against":
            values[name] = [_benchmark(each, path) for each in listed]
            continue
        for each in listed:
            setting_of(str if is_list or kind is Path else kind, each, name)
        if name in _PATHS and (name, listed) != ("decoys", ["all"]):
            listed = [_beside(path, each) for each in listed]
        elif name == "tokenizer" and Path(_beside(path, value)).exists():  # or else a model's name
            listed = [_beside(path, value)]
        elif name == "stage":
            parts = (each.partition("=") for each in listed)
            listed = [f"{stage}={_beside(path, at)}" if at else stage for stage, _, at in parts]
        values[name] = listed if is_list else listed[0]
    return values


def _with_known_keys(table: dict[str, Any], known: list[str]) -> dict[str, Any]:
    table = {key.replace("-", "_"): value for key, value in table.items()}
    refuse_unknown(table, known)
    return table


def _beside(file: Path, given: str) -> str:
    return given if "://" in given else str(file.parent / os.path.expanduser(given))  # noqa: PTH111


def _benchmark(entry: Any, file: Path) -> Any:
    from unseen.items.catalogue import known_name
    from unseen.scanning.index.against import Described

    keys = ["path", "name", *(f"{role}_field" for role in _ROLES)]
    table = _with_known_keys(entry if isinstance(entry, dict) else {"path": entry}, keys)
    if not table.get("path") or not all(isinstance(each, str) for each in table.values()):
        raise UnseenError(f"against: {entry!r} is not a path, or a table of strings with a path")
    path = _beside(file, table["path"])
    is_name = bool(known_name(table["path"])) and not Path(path).exists()
    fields = ItemFields(*(table.get(f"{role}_field") for role in _ROLES))
    return Described(table["path"] if is_name else path, table.get("name"), fields)
