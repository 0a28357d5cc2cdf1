import typer

from sweepbench.cli.options import Spec, with_sweep_options
from sweepbench.options import SweepOptions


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
