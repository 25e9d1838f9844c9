"""`unseen boundary`."""

import typer

app = typer.Typer(help="Bound a corpus to a school grade.", no_args_is_help=True)
