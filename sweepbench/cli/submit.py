from sweepbench.cli.options import Spec, with_sweep_options
from sweepbench.options import SweepOptions


@with_sweep_options
def submit(spec: Spec, options: SweepOptions) -> None:
    """Submit a spec and return at once. On the local stack this implies `up`."""
    import shlex

    from sweepbench.local.head_start import head_start

    with head_start(options):
        from sweepbench.cli.follow import announce
        from sweepbench.loading.load import load_study
        from sweepbench.local.launch import launch
        from sweepbench.render.terminal.printing import say

        study = load_study(spec, options)
        with launch(study, options, keep=True) as launched:
            announce(launched)
    say(study.spec.name)
    say(f"Follow it with `sweepbench status {shlex.quote(study.spec.name)}`.", stderr=True)
