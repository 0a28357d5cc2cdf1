from typing import Annotated

import typer

from sweepbench.cli.options import AsJson


def compare(
    a: Annotated[str, typer.Argument(help="The sweep to compare against.")],
    b: Annotated[str | None, typer.Argument(help="The other sweep; A again by default.")] = None,
    model_a: Annotated[str | None, typer.Option(help="Only this model of A.")] = None,
    model_b: Annotated[str | None, typer.Option(help="Only this model of B.")] = None,
    agent_a: Annotated[str | None, typer.Option(help="Only this agent of A.")] = None,
    agent_b: Annotated[str | None, typer.Option(help="Only this agent of B.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare two sweeps, models or agents task by task, and say whether the gap is real."""
    from sweepbench.analysis.comparing.compare import compare as compare_sides
    from sweepbench.analysis.comparing.sides import Side
    from sweepbench.cli.connect import database
    from sweepbench.render.terminal.compare import comparison_json, print_comparison

    sides = Side(a, model_a, agent_a), Side(a if b is None else b, model_b, agent_b)
    with database() as db:
        comparison = compare_sides(db, *sides)
    if as_json:
        print(comparison_json(comparison))
    else:
        print_comparison(comparison)
