"""Commands that start a sweep, and show how far it has come."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib import import_module
from typing import Annotated

import typer

from sweepbench.cli.console import say, tell
from sweepbench.cli.options import AsJson, Spec, with_sweep_options
from sweepbench.options import SweepOptions

_MOST_SWEEPS = 20


@with_sweep_options
def plan(spec: Spec, options: SweepOptions, *, as_json: AsJson = False) -> None:
    """Validate a spec and estimate its jobs, cost and time. Calls no model, needs no server."""
    from sweepbench.api.planning import plan_sweep
    from sweepbench.render.terminal.plan import print_estimate

    preview = plan_sweep(spec, options)
    for warning in preview.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print(json.dumps(asdict(preview.estimate), indent=2))
    else:
        print_estimate(preview.estimate, options.slots, preview.spec)


@with_sweep_options
def run(spec: Spec, options: SweepOptions) -> None:
    """Submit a spec, show its progress and print its results. Running it again resumes it."""
    from sweepbench.local.head_start import head_start

    with head_start(options):
        from sweepbench.cli.follow import follow
        from sweepbench.loading.load import load_study
        from sweepbench.local.launch import launch

        with launch(load_study(spec, options), options) as launched:
            exit_code = follow(launched)
    raise typer.Exit(exit_code)


@with_sweep_options
def submit(spec: Spec, options: SweepOptions) -> None:
    """Submit a spec and return at once. On the local stack this implies `up`."""
    from sweepbench.local.head_start import head_start

    with head_start(options):
        from sweepbench.cli.follow import announce
        from sweepbench.loading.load import load_study
        from sweepbench.local.launch import launch

        study = load_study(spec, options)
        with launch(study, options, keep=True) as launched:
            announce(launched)
    say(study.spec.name)
    tell(f"Follow it with `sweepbench status {shlex.quote(study.spec.name)}`.")


def status(
    sweep: Annotated[str | None, typer.Argument(help="Leave out for the latest sweeps.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far sweeps have come, and why anything waits."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.db.queue.progress import is_any_active, read_progress, recent_sweep_ids
    from sweepbench.db.reading.failures import read_unknown_errors
    from sweepbench.local.connect import connect
    from sweepbench.render.status import why_waiting

    with connect() as connected:
        db = connected.db
        ids = [require_sweep(db, sweep).id] if sweep else recent_sweep_ids(db, _MOST_SWEEPS)
        # These take as long to load as Postgres takes to count a million jobs, so both go at once.
        libraries = ["rich.console", "redis"] if is_any_active(db, ids) else ["rich.console"]
        with ThreadPoolExecutor(1) as loader:
            loader.map(import_module, libraries)
            found = [read_progress(db, sweep_id) for sweep_id in ids]
        explained = []
        for progress in found:
            has_faults = progress.jobs.keys() & {"error", "unjudged"}
            errors = read_unknown_errors(db, progress.sweep) if has_faults else []
            explained.append((progress, why_waiting(progress, connected.servers.redis_url), errors))
    from sweepbench.render.terminal.status import as_record, print_status, print_unknown_errors

    if as_json:
        records = [as_record(*one) for one in explained]
        print(json.dumps(records[0] if sweep else records, indent=2))
        return
    for progress, notes, errors in explained:
        print_status(progress, notes, by_model=bool(sweep))
        print_unknown_errors(errors)
    if not explained:
        say(
            "There is no sweep yet. Start one with `sweepbench run SPEC`, or try `sweepbench demo`."
        )
