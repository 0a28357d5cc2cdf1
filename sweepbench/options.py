"""The options of `plan`, `run` and `submit`, on the command line and in the Python API alike.

Each field here is both a flag and a keyword argument, so adding a field adds the option to all six.
This module imports nothing heavy, since `--help` reads it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from sweepbench.errors import SweepbenchError
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS, check_pool_name

# Of `improve`.
DEFAULT_MAX_RUNS = 1000


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line."""

    help: str
    # Without the dashes. By default it is the field's name.
    name: str | None = None
    minimum: int | None = None
    repeatable: bool = False
    # For a default that depends on the machine, and that the help describes in words instead.
    hide_default: bool = False


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Options that stand in for parts of the spec."""

    name: Annotated[str | None, Flag("The sweep's name, in place of the spec's.")] = None
    models: Annotated[
        str | Sequence[str],
        Flag(
            "provider/model, in place of the spec's models. Repeatable.",
            name="model",
            repeatable=True,
        ),
    ] = ()
    judge: Annotated[str | None, Flag("provider/model, in place of the spec's judge.")] = None
    user_model: Annotated[
        str | None, Flag("provider/model, in place of the spec's user_model.")
    ] = None
    max_tasks: Annotated[
        int | None, Flag("Use a seeded sample of this many tasks per dataset.", minimum=1)
    ] = None
    fresh: Annotated[bool, Flag("Add a timestamp to the name.")] = False
    reuse: Annotated[
        str | None,
        Flag("Answer each request from this sweep's replies where it made the same one."),
    ] = None

    def __post_init__(self) -> None:
        # The API accepts a single name. From here on, `models` is always a tuple of names.
        models = (self.models,) if isinstance(self.models, str) else tuple(self.models)
        object.__setattr__(self, "models", models)
        named = (*models, self.judge or "", self.user_model or "")
        if not all(isinstance(model, str) for model in named):
            raise SweepbenchError(
                "models=, judge= and user_model= take names, such as 'provider/model'. "
                "Describe a model in full in the spec itself."
            )


@dataclass(frozen=True, kw_only=True)
class SweepOptions(Overrides):
    """The overrides, and the options that say how the sweep is run."""

    workers: Annotated[
        int,
        Flag(
            "Worker processes on the local stack. Default: up to 2.", minimum=1, hide_default=True
        ),
    ] = DEFAULT_WORKERS
    concurrency: Annotated[int, Flag("Jobs that each worker holds at once.", minimum=1)] = (
        DEFAULT_CONCURRENCY
    )
    pool: Annotated[
        str | None, Flag("The pool of a shared fleet that runs it, in place of the spec's.")
    ] = None

    def __post_init__(self) -> None:
        check_pool_name(self.pool)
        for argument, value in {"workers": self.workers, "concurrency": self.concurrency}.items():
            if value < 1:
                raise SweepbenchError(f"{argument} is {value}. Use 1 or more.")
        super().__post_init__()

    @property
    def slots(self) -> int:
        """How many jobs the workers hold at once."""
        return self.workers * self.concurrency
