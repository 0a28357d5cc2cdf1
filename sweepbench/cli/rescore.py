"""`rescore`, with a progress bar."""

from typing import Annotated

import typer

from sweepbench.cli.connect import stored_sweep
from sweepbench.cli.console import say, tell
from sweepbench.cli.options import Sweep
from sweepbench.errors import Exit, SweepbenchError

_JUDGE_HELP = (
    "provider/model, the name of a model in the sweep, or a model as in a spec: "
    "a YAML file or '{name: ..., ...}'."
)
_SCORER_HELP = "file.py:function, which takes a run and returns its scores. May be repeated."


def rescore(
    sweep: Sweep,
    judge: Annotated[str | None, typer.Option(help=_JUDGE_HELP)] = None,
    scorer: Annotated[list[str] | None, typer.Option(help=_SCORER_HELP)] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Let outcomes follow the judge.")] = False,
    concurrency: Annotated[int, typer.Option(min=1, help="Runs to score at once.")] = 16,
) -> None:
    """Score a sweep's stored runs with another judge or a new scorer, with no agent call."""
    from rich.console import Console
    from rich.progress import Progress

    from sweepbench.api.rescoring import Rescorer, RescoringStopped
    from sweepbench.db.reading.rates import read_rates
    from sweepbench.render.names import Names
    from sweepbench.render.terminal.agreement import print_agreement
    from sweepbench.render.terminal.summary import print_scores
    from sweepbench.render.text import SIMULATED

    if (judge is None) == (not scorer):
        raise SweepbenchError("Give either --judge MODEL or --scorer file.py:function.")
    if adopt and scorer:
        raise SweepbenchError("--adopt is for a judge. An added scorer decides no outcome.")
    bar = Progress(console=Console(stderr=True), transient=True)
    row = bar.add_task("Scoring", total=None)

    def show_progress(done: int, total: int) -> None:
        bar.update(row, completed=done, total=total)

    with stored_sweep(sweep) as (db, found):
        try:
            with bar:
                rescorer = Rescorer(db, found, concurrency, tell, show_progress)
                if judge is not None:
                    rescored = rescorer.ask_judge(judge, adopt=adopt)
                else:
                    rescored = rescorer.add_scorers(scorer or [])
        except RescoringStopped as stopped:
            tell(str(stopped))
            raise typer.Exit(Exit.INCOMPLETE) from None
        if rescored.scores:
            print_scores(rescored.scores, Names(read_rates(db, found.name)))
    if rescored.agreement:
        print_agreement(rescored.agreement, found.judge or "", rescored.judge or "")
        follows = rescored.judge if adopt else f"{found.judge}, until you add --adopt"
        say(f"Outcomes follow {follows}. The view all_verdicts holds every judge's verdicts.")
    if rescored.simulated and (rescored.scores or rescored.agreement):
        say(SIMULATED)
    if rescored.unknowns:
        tell("\n".join(rescored.unknowns))
        raise typer.Exit(Exit.INCOMPLETE)
