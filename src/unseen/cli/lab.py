"""`unseen lab`."""

import typer

app = typer.Typer(help="Measure what exposure does to a model.", no_args_is_help=True)
