from typing import Annotated

import typer

from sweepbench.cli.options import AsJson, AsMarkdown, require_one_format
from sweepbench.errors import SweepbenchError

_AxisChoices = Annotated[
    list[str] | None,
    typer.Option(metavar="AXIS=LABEL", help="Only this value of an axis on that side. Repeatable."),
]


def compare(
    a: Annotated[str, typer.Argument(help="The sweep, or archive file, to compare against.")],
    b: Annotated[str | None, typer.Argument(help="The other sweep; A again by default.")] = None,
    model_a: Annotated[str | None, typer.Option(help="Only this model of A.")] = None,
    model_b: Annotated[str | None, typer.Option(help="Only this model of B.")] = None,
    agent_a: Annotated[str | None, typer.Option(help="Only this agent of A.")] = None,
    agent_b: Annotated[str | None, typer.Option(help="Only this agent of B.")] = None,
    as_json: AsJson = False,
    axis_a: _AxisChoices = None,
    axis_b: _AxisChoices = None,
    as_markdown: AsMarkdown = False,
    score: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare this score, and not pass rates.")
    ] = None,
) -> None:
    """Compare two sweeps, models or agents task by task, and say whether the gap is real."""
    from sweepbench.analysis.comparing.sides import Side
    from sweepbench.archive.restoring import TEMPORARY_IDS, with_archives
    from sweepbench.cli.connect import database
    from sweepbench.render.comparing.comparison import compare as compare_sides
    from sweepbench.render.markdown import comparison_markdown
    from sweepbench.render.terminal.compare import comparison_json, print_comparison
    from sweepbench.render.terminal.printing import say

    require_one_format(as_json, as_markdown)
    sides = (
        Side(a, model_a, agent_a, _choices(axis_a)),
        Side(a if b is None else b, model_b, agent_b, _choices(axis_b)),
    )
    with database() as stored, with_archives(stored, [side.sweep for side in sides]) as db:
        comparison = compare_sides(db, *sides, score)
    if as_json:
        print(comparison_json(comparison))
    elif as_markdown:
        print(comparison_markdown(comparison))
    else:
        print_comparison(comparison)
    if db is not stored and score is None and (comparison.flips or comparison.top_causes):
        say(TEMPORARY_IDS, stderr=True)


def _choices(written: list[str] | None) -> tuple[tuple[str, str], ...]:
    parts = [choice.partition("=") for choice in written or ()]
    if bad := [axis for axis, equals, _ in parts if not equals]:
        raise SweepbenchError(f"{bad[0]!r} names no value. Write it as params.temperature=0.7.")
    return tuple((axis, label) for axis, _, label in parts)
