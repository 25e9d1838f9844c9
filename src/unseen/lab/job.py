"""`run`: checks a config file, and runs or plans its experiment."""

from pathlib import Path

from unseen.engine.control import silent
from unseen.lab.config.files import read_config
from unseen.lab.extra import require_extra
from unseen.lab.progress import OnProgress
from unseen.results.lab import Plan, RunResult


def run(
    config: str | Path,
    out: str | Path,
    *,
    restart: bool = False,
    progress: OnProgress | None = None,
) -> RunResult:
    """Runs the experiment that the file `config` describes, in the folder `out`.

    What an earlier run finished there is kept, and training goes on from its last checkpoint,
    unless `restart` is set. Under torchrun, every process calls this and gets the result.
    """
    settings = read_config(config)
    require_extra()
    from unseen.lab.experiment import conduct

    file, out = (Path(path).expanduser() for path in (config, out))
    return conduct(settings, file, out, restart, progress or silent)


def plan(config: str | Path) -> Plan:
    """Checks the config and its inputs, and counts the models' parameters. Writes nothing."""
    settings = read_config(config)
    require_extra()
    from unseen.lab.experiment import make_plan

    return make_plan(settings)
