"""`import`, with a subcommand for each outside source."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sweepbench.cli.console import say, tell
from sweepbench.errors import Exit

import_ = typer.Typer(help="Make domains and datasets from outside sources.", no_args_is_help=True)


@import_.command()
def traces(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="OTLP, Jaeger, Tempo, Langfuse, LangSmith or request logs; may be .gz."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for these tasks alone.")],
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep N tasks, spread over the kinds of calls."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample.")] = 0,
) -> None:
    """Turn your agent's traces into tasks, with tools that answer as they were recorded."""
    from sweepbench.integrations.traces.convert import import_traces
    from sweepbench.render.terminal.imported_traces import print_import

    imported = import_traces(files, out, sample=sample, seed=seed)
    print_import(imported, out)
    raise typer.Exit(Exit.DONE if imported.tasks else Exit.INCOMPLETE)


@import_.command()
def mcp(
    source: Annotated[
        list[str],
        typer.Argument(help="A server's URL, an mcpServers JSON file, or a command after `--`."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Each server becomes DIR/domains/NAME.")
    ] = Path(),
    name: Annotated[
        str | None, typer.Option(help="The domain's name, when there is one server.")
    ] = None,
    server: Annotated[
        list[str] | None, typer.Option(help="Only this server of the file. Repeatable.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(help="NAME or NAME=VALUE, to pass to a command. Repeatable."),
    ] = None,
    header: Annotated[
        list[str] | None, typer.Option(help="'Name: value', to send to a URL. Repeatable.")
    ] = None,
    timeout_seconds: Annotated[
        float, typer.Option(min=0.1, help="How long each server may take.")
    ] = 60,
    live: Annotated[
        bool, typer.Option("--live", help="Have runs call the servers for real.")
    ] = False,
) -> None:
    """Turn MCP servers' instructions and tool lists into domains. Calls no tool."""
    from sweepbench.integrations.mcp.convert import import_mcp
    from sweepbench.integrations.mcp.sources import find_servers

    servers = find_servers(
        source, name=name, only=server or (), env=env or (), headers=header or ()
    )
    imported = import_mcp(servers, out, timeout_seconds, live=live)
    for note in (*imported.notes, *imported.failures):
        tell(note)
    for path, tools in imported.tool_counts.items():
        say(f"Wrote {path}: {tools:,} {'tool' if tools == 1 else 'tools'}.")
    say(f"To use as distractors, put this in a spec:\n  distractors: {imported.distractors}")
    raise typer.Exit(Exit.INCOMPLETE if imported.failures else Exit.DONE)


@import_.command()
def bfcl(
    file: Annotated[Path, typer.Argument(help="A category's questions: BFCL_v4_NAME.json.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for this category alone.")],
    answers: Annotated[
        Path | None, typer.Option(help="Default: its namesake in possible_answer/ beside FILE.")
    ] = None,
    keep_names: Annotated[
        bool,
        typer.Option(
            "--keep-names/--hash-names",
            help="A hash after each tool's name lets categories share a prompt, but a small model "
            "may fail to copy it.",
        ),
    ] = True,
) -> None:
    """Turn a single-turn category of the Berkeley Function Calling Leaderboard into a dataset."""
    from sweepbench.integrations.bfcl.convert import import_bfcl

    imported = import_bfcl(file, out, answers=answers, keep_names=keep_names)
    for notice in imported.notices:
        tell(f"Warning: {notice}")
    for task_id, why in imported.left_out.items():
        say(f"Left out {task_id}: {why}")
    say(
        f"Imported {imported.tasks:,} of {imported.tasks + len(imported.left_out):,} tasks of "
        f"{imported.category} into {out}, with {imported.domains:,} domains, "
        f"{imported.distractors:,} of them listed as distractors."
    )
    say("Run it on a simulated model, which needs no key:")
    say(f"  sweepbench run {shlex.quote(str(out / 'spec.yaml'))}")


@import_.command()
def tau2(
    checkout: Annotated[Path, typer.Argument(help="Your clone of sierra-research/tau2-bench.")],
    domain: Annotated[str, typer.Option(metavar="NAME", help="retail, airline or telecom.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for this domain alone.")],
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as test. Default: base, or all of --tasks."),
    ] = None,
    tasks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An array of tau2 tasks, or a results file; may be .gz."),
    ] = None,
) -> None:
    """Turn a domain of tau2-bench into conversations with its tools, prompts and reward."""
    from sweepbench.integrations.tau2.convert import import_tau2

    imported = import_tau2(checkout, domain, out, split=split, tasks=tasks)
    for notice in imported.notices:
        tell(f"Warning: {notice}")
    say(
        f"Imported {imported.tasks:,} {domain} {'task' if imported.tasks == 1 else 'tasks'} into "
        f"{out}, from tau2-bench {imported.version}, commit {imported.commit}."
    )
    if imported.judged:
        say(f"A judge is needed for {imported.judged:,} of them.")
    more = imported.left_to_judge
    say(
        f"Doing nothing passes {imported.passed_by_doing_nothing:,} of {imported.tasks:,}"
        + (f", and up to {more:,} more if the judge allows." if more else ".")
    )
    say("Run it on simulated models, which need no key:")
    say(f"  sweepbench run {shlex.quote(str(out / 'spec.yaml'))}")
