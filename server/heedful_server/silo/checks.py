"""What would stop a run, found before any silo has spent anything on it."""

from pathlib import Path

from heedful.errors import InputError
from heedful_export.data.files import read_labelled
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.result import Result
from heedful_server.silo.settings import Run
from heedful_server.silo.strategy import STRATEGIES


def check(run: Run) -> PublicModel:
    """The run's base, if all is well."""
    _check_strategy(run)
    base, out = PublicModel(run.base), Path(run.out)
    kind = run.names[0] if base.reads_windows(run.names) else None
    if run.validation:
        read_labelled(run.validation, kind)
    if out.exists():
        raise InputError(f"{out} exists: name another out, and pass this as resume to go on")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch()  # a folder that cannot be written must not cost a round's budget
    out.unlink()
    if run.resume:
        earlier = Result.read(Path(run.resume))
        earlier.check(base)
        if earlier.names != run.names:
            raise InputError(f"{run.resume} trained {','.join(earlier.names)}: name those heads")
    return base


def _check_strategy(run: Run) -> None:
    if run.strategy not in STRATEGIES:
        raise InputError(f"the strategy must be one of {', '.join(STRATEGIES)}")
    if run.silos < (fewest := STRATEGIES[run.strategy].fewest(run.hostile)):
        raise InputError(
            f"{run.strategy} needs {fewest} silos to withstand {run.hostile} hostile: "
            "raise silos, or choose another strategy"
        )
    if run.select_best and not run.validation:
        raise InputError("select-best scores each silo's model: pass a validation file")
