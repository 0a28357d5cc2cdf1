"""Commands that make a first study, and test its tasks."""

import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.console import say, tell
from sweepbench.cli.options import AsJson, Fresh, Spec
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
    from sweepbench.local.head_start import head_start

    options = SweepOptions(fresh=fresh)
    with head_start(options):
        from sweepbench.cli.follow import follow
        from sweepbench.loading.load import load_study
        from sweepbench.local.launch import launch
        from sweepbench.render.html.page import write_html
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


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to write. It is made if need be.")
    ] = Path(),
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Add an example agent: openai, openai-agents, pydantic-ai, anthropic, node or "
            "langgraph.",
        ),
    ] = None,
) -> None:
    """Write a small spec, domain and dataset that run at once. Overwrites nothing."""
    from sweepbench.integrations.starter import example_named, write_starter

    example = None if agent is None else example_named(agent)
    for path in write_starter(folder, example):
        say(f"Wrote {path}")
    if example and example.packages:
        say(f"\nInstall what the agent needs:\n  pip install {shlex.join(example.packages)}")
    say("\nRun it on a simulated model, which needs no key:")
    say(f"  sweepbench run {shlex.quote(str(folder / 'spec.yaml'))}")


def audit(
    spec: Spec,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have the spec's judge grade the reference replies.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Count warnings as findings, and so exit 1 on them.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Test the tasks themselves: exit 1 if a right solution fails or a wrong one passes."""
    from sweepbench.audit.study import audit as audit_study
    from sweepbench.loading.load import load_study
    from sweepbench.render.terminal.audit import audit_json, print_audit

    study = load_study(spec)
    for notice in study.notices:
        tell(notice)
    # A spec with criteria always has a judge, so without one there is nothing to grade.
    model = study.spec.judge if judge else None
    with ExitStack() as stack:
        ask = None
        if model is not None:
            from sweepbench.audit.judge import open_judge
            from sweepbench.local.connect import connect

            servers = stack.enter_context(connect()).servers
            ask = stack.enter_context(open_judge(servers, model, study.spec.budget_usd))
        result = audit_study(study, ask, strict=strict)
    if as_json:
        print(audit_json(result, model))
    else:
        print_audit(result, model)
    raise typer.Exit(result.exit_code)
