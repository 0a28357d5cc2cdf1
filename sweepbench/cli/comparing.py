"""Commands that hold a sweep against another, or against gates."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.connect import database
from sweepbench.cli.console import tell
from sweepbench.cli.options import AsJson, AsMarkdown, Sweep, require_one_format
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
    from sweepbench.render.comparing.comparison import compare as compare_sides
    from sweepbench.render.markdown import comparison_markdown
    from sweepbench.render.terminal.compare import comparison_json, print_comparison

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
        tell(TEMPORARY_IDS)


def _choices(written: list[str] | None) -> tuple[tuple[str, str], ...]:
    parts = [choice.partition("=") for choice in written or ()]
    if bad := [axis for axis, equals, _ in parts if not equals]:
        raise SweepbenchError(f"{bad[0]!r} names no value. Write it as params.temperature=0.7.")
    return tuple((axis, label) for axis, _, label in parts)


def check(
    sweep: Sweep,
    min_pass_rate: Annotated[
        float | None, typer.Option(help="The lowest pass rate of any cell and class, from 0 to 1.")
    ] = None,
    max_p95_ms: Annotated[
        float | None, typer.Option(help="The highest p95 latency of any cell and class.")
    ] = None,
    max_tool_failure_rate: Annotated[
        float | None, typer.Option(help="The highest share of failed tool calls, from 0 to 1.")
    ] = None,
    max_cost_usd: Annotated[
        float | None, typer.Option(help="The highest mean cost of a run in any cell and class.")
    ] = None,
    min_score: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="The lowest mean of a score. May be repeated."),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="Fail if significantly worse than this sweep or archive.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(help="Also fail on a larger drop from the baseline, significant or not."),
    ] = None,
    max_cost_rise: Annotated[
        float | None,
        typer.Option(help="The most that a cell's cost may rise over the baseline: 0.2 is 20%."),
    ] = None,
    task_class: Annotated[
        list[str] | None, typer.Option(help="Check only this class. May be repeated.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Also write this JUnit XML file.")] = None,
    as_json: AsJson = False,
    as_markdown: AsMarkdown = False,
) -> None:
    """Gate a sweep in CI: exit 1 on a breach, and 3 if the evidence is missing."""
    from sweepbench.analysis.gating.gates import Gates
    from sweepbench.archive.restoring import with_archives
    from sweepbench.render.formats import destination
    from sweepbench.render.gating.checked import check as apply_gates
    from sweepbench.render.markdown import checked_markdown
    from sweepbench.render.terminal.gates import checked_json, checked_junit, print_checked

    require_one_format(as_json, as_markdown)
    gates = Gates(
        min_pass_rate=min_pass_rate,
        max_p95_ms=max_p95_ms,
        max_tool_failure_rate=max_tool_failure_rate,
        max_cost_usd=max_cost_usd,
        min_scores=_minimums(min_score or []),
        baseline=baseline,
        max_drop=max_drop,
        max_cost_rise=max_cost_rise,
        task_classes=tuple(task_class or ()),
    )
    with database() as stored, with_archives(stored, [sweep, baseline or sweep]) as db:
        checked = apply_gates(db, sweep, gates)
    if as_json:
        print(checked_json(checked))
    elif as_markdown:
        print(checked_markdown(checked))
    else:
        print_checked(checked)
    if junit:
        with destination(junit) as file:
            file.write(checked_junit(checked))
    raise typer.Exit(checked.exit_code)


def _minimums(written: list[str]) -> dict[str, float]:
    minimums = {}
    for text in written:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if name in minimums:
            raise SweepbenchError(f"--min-score names {name!r} twice. Keep one of the two.")
        with suppress(ValueError):
            minimums[name] = float(value)
        if not name or name not in minimums:
            raise SweepbenchError(f"--min-score is {text!r}. Write a name and a number: tone=4.")
    return minimums
