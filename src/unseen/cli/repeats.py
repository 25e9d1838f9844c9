"""Refuses a repeated flag that takes one value, since the parser would keep only the last."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup

from unseen.errors import UnseenError


class RefusesRepeats(TyperGroup):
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
