"""`unseen lab`."""

import typer

from unseen.cli.groups import with_groups
from unseen.cli.lab import detect, init, probe, run

app = typer.Typer(help="Measure what exposure does to a model.", no_args_is_help=True)
app.command("init")(init.command)
app.command("run")(run.command)
app.command("probe")(with_groups(probe.command))
app.command("detect")(with_groups(detect.command))
