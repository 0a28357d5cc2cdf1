"""Arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sweepbench.spec.study import Study

Spec = Annotated[str, typer.Argument(help="A spec's path, or a bundled example's name.")]
Sweep = Annotated[str, typer.Argument(help="The sweep's name.")]
Name = Annotated[str | None, typer.Option(help="The sweep's name, in place of the spec's.")]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", help="provider/model, in place of the spec's models. Repeatable."),
]
Judge = Annotated[str | None, typer.Option(help="provider/model, in place of the spec's judge.")]
MaxTasks = Annotated[
    int | None, typer.Option(min=1, help="Use a seeded sample of this many tasks per dataset.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Add a timestamp to the name.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Worker processes on the local stack. Default: up to 2.")
]
Concurrency = Annotated[int, typer.Option(min=1, help="Jobs that each worker holds at once.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def study_of(
    spec: str,
    name: str | None,
    models: list[str] | None,
    judge: str | None,
    max_tasks: int | None,
    fresh: bool,
) -> "Study":
    from sweepbench.loading.load import load_study
    from sweepbench.spec.study import Overrides

    overrides = Overrides(
        name=name, models=tuple(models or ()), judge=judge, max_tasks=max_tasks, fresh=fresh
    )
    return load_study(spec, overrides)
