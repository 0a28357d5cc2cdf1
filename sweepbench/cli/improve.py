"""`improve`: asks, shows the search as it goes, and prints its verdict."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer

from sweepbench.cli.console import confirm, print_json, say, tell
from sweepbench.cli.options import AsJson, Spec, Yes, with_sweep_options
from sweepbench.errors import Exit
from sweepbench.options import DEFAULT_MAX_RUNS, SweepOptions

if TYPE_CHECKING:
    from sweepbench.local.connect import Connected
    from sweepbench.scheduler.improving.experiment import Experiment

_PROPOSER_HELP = "The model that writes new texts, given as for `rescore --judge`."
_EDIT_HELP = "system_prompt (the default), tools, or tools.NAME for one tool. Repeatable."
_RUNS_HELP = "The most runs of the search and the test together."
_BUDGET_HELP = "The most that it may spend. Default: the spec's budget."
_OUT_HELP = "A folder for the new texts, a diff and a spec. Default: the sweep's name."


@with_sweep_options
def improve(
    spec: Spec,
    options: SweepOptions,
    *,
    proposer: Annotated[str, typer.Option(help=_PROPOSER_HELP)],
    edit: Annotated[list[str] | None, typer.Option(help=_EDIT_HELP)] = None,
    max_runs: Annotated[int, typer.Option(min=1, help=_RUNS_HELP)] = DEFAULT_MAX_RUNS,
    budget_usd: Annotated[float | None, typer.Option(min=0, help=_BUDGET_HELP)] = None,
    out: Annotated[Path | None, typer.Option(help=_OUT_HELP)] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Propose a better prompt or tool description, and prove it on tasks the search never saw."""
    from sweepbench.api.improving import ImproveOptions, run_improvement, write_improvement
    from sweepbench.cli.follow import stop_on_signals
    from sweepbench.render.improving.sentences import describe_result
    from sweepbench.render.numbers import counted, dollars
    from sweepbench.render.text import SIMULATED

    def before_spending(experiment: "Experiment", connected: "Connected") -> None:
        if not yes and experiment.most_cost_usd != 0:
            confirm()
        stop_on_signals(connected)
        if connected.viewer_url:
            query = urlencode({"sweep": experiment.study.spec.name})
            tell(f"Viewer: {connected.viewer_url}/improvement?{query}")

    given = ImproveOptions(
        **vars(options),
        proposer=proposer,
        edit=edit or "system_prompt",
        max_runs=max_runs,
        budget_usd=budget_usd,
        out=out,
    )
    found = run_improvement(spec, given, tell, before_spending)
    show = tell if as_json else say
    for line in describe_result(found):
        show(line)
    spent = "an unknown amount" if found.spent_usd is None else dollars(found.spent_usd)
    show(f"It made {counted(found.runs, 'run')}, and spent {spent}.")
    if found.simulated:
        show(SIMULATED)
    if as_json:
        print_json(found, indent=2)
    if found.test:
        folder = write_improvement(found, spec, given)
        texts = "new" if found.verdict == "improved" else "unproven"
        show(f"The {texts} texts, their diff and a spec that compares the two are in {folder}.")
    if found.verdict == "incomplete":
        raise typer.Exit(Exit.INCOMPLETE)
