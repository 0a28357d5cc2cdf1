import typer

from sweepbench.cli.options import (
    Concurrency,
    Fresh,
    Judge,
    MaxTasks,
    Models,
    Name,
    Spec,
    Workers,
    study_of,
)
from sweepbench.settings import DEFAULT_CONCURRENCY


def run(
    spec: Spec,
    name: Name = None,
    model: Models = None,
    judge: Judge = None,
    max_tasks: MaxTasks = None,
    fresh: Fresh = False,
    workers: Workers = None,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
) -> None:
    """Submit a spec, show its progress and print its results. Running it again resumes it."""
    from sweepbench.cli.follow import follow
    from sweepbench.local.launch import launch

    study = study_of(spec, name, model, judge, max_tasks, fresh)
    with launch(study, workers=workers, concurrency=concurrency) as launched:
        exit_code = follow(launched)
    raise typer.Exit(exit_code)
