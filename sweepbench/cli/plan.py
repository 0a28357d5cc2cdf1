from sweepbench.cli.options import (
    AsJson,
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
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS


def plan(
    spec: Spec,
    name: Name = None,
    model: Models = None,
    judge: Judge = None,
    max_tasks: MaxTasks = None,
    fresh: Fresh = False,
    workers: Workers = None,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    as_json: AsJson = False,
) -> None:
    """Validate a spec and estimate its jobs, cost and time. Calls no model, needs no server."""
    import json
    from dataclasses import asdict

    from sweepbench.render.terminal.plan import print_estimate
    from sweepbench.render.terminal.printing import say
    from sweepbench.scheduler.planning.estimate import estimate
    from sweepbench.scheduler.planning.plan import make_plan, missing_keys

    planned = make_plan(study_of(spec, name, model, judge, max_tasks, fresh))
    slots = (workers or DEFAULT_WORKERS) * concurrency
    estimated = estimate(planned, slots)
    for warning in (*planned.notices, *missing_keys(planned)):
        say(f"Warning: {warning}", stderr=True)
    if as_json:
        print(json.dumps(asdict(estimated), indent=2))
    else:
        print_estimate(estimated, slots, planned.study.spec)
