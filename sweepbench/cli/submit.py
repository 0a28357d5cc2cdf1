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


def submit(
    spec: Spec,
    name: Name = None,
    model: Models = None,
    judge: Judge = None,
    max_tasks: MaxTasks = None,
    fresh: Fresh = False,
    workers: Workers = None,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
) -> None:
    """Submit a spec and return at once. On the local stack this implies `up`."""
    import shlex

    from sweepbench.cli.follow import announce
    from sweepbench.local.launch import launch
    from sweepbench.render.terminal.printing import say

    study = study_of(spec, name, model, judge, max_tasks, fresh)
    with launch(study, workers=workers, concurrency=concurrency, keep=True) as launched:
        announce(launched)
    say(study.spec.name)
    say(f"Follow it with `sweepbench status {shlex.quote(study.spec.name)}`.", stderr=True)
