import typer

from sweepbench.cli.options import Fresh
from sweepbench.options import SweepOptions

_WHAT_NEXT = """\
What to try next:
  {program} report {sweep}
  {program} sql "SELECT model, domain_count, pass_rate FROM pass_rates"
  {program} init my-study
  {program} run overload --model provider/name --judge provider/name --max-tasks 5
"""


def demo(fresh: Fresh = False) -> None:
    """Run a small overload sweep on simulated models. Needs no key."""
    import shutil
    import sys
    from pathlib import Path

    from sweepbench.local.head_start import head_start

    options = SweepOptions(fresh=fresh)
    with head_start(options):
        from sweepbench.cli.follow import follow
        from sweepbench.loading.load import load_study
        from sweepbench.local.launch import launch
        from sweepbench.render.html.page import write_html
        from sweepbench.render.terminal.printing import say
        from sweepbench.system.bundled import bundled

        study = load_study(bundled("examples") / "demo.yaml", options)
        page = Path.cwd() / "sweepbench-demo.html"
        with launch(study, options) as launched:
            exit_code = follow(launched)
            write_html(launched.connected.db, study.spec.name, page)
    # After `make demo` the command is not on PATH, so name it as it was called.
    is_script = Path(sys.argv[0]).name == "sweepbench" and not shutil.which("sweepbench")
    say()
    say(
        _WHAT_NEXT.format(program=sys.argv[0] if is_script else "sweepbench", sweep=study.spec.name)
    )
    say(f"Report: {page}")
    raise typer.Exit(exit_code)
