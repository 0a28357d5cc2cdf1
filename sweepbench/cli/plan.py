from sweepbench.cli.options import AsJson, Spec, with_sweep_options
from sweepbench.options import SweepOptions


@with_sweep_options
def plan(spec: Spec, options: SweepOptions, *, as_json: AsJson = False) -> None:
    """Validate a spec and estimate its jobs, cost and time. Calls no model, needs no server."""
    import json
    from dataclasses import asdict

    from sweepbench.api.planning import plan_sweep
    from sweepbench.render.terminal.plan import print_estimate
    from sweepbench.render.terminal.printing import say

    preview = plan_sweep(spec, options)
    for warning in preview.warnings:
        say(f"Warning: {warning}", stderr=True)
    if as_json:
        print(json.dumps(asdict(preview.estimate), indent=2))
    else:
        print_estimate(preview.estimate, options.slots, preview.spec)
