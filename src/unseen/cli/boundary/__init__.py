"""`unseen boundary`: a file for each command. Its flags go to the job of the same name."""

import typer

from unseen.cli.boundary import dial, explain, filter, fit, label, validate

app = typer.Typer(help="Bound a corpus to a school grade.", no_args_is_help=True)
app.command("filter")(filter.command)
app.command("dial")(dial.command)
app.command("explain")(explain.command)
app.command("label")(label.command)
app.command("fit")(fit.command)
app.command("validate")(validate.command)
