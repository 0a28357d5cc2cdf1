from pathlib import Path
from typing import Annotated

import typer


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
    import shlex

    from sweepbench.integrations.tau2.convert import import_tau2
    from sweepbench.render.terminal.printing import say

    imported = import_tau2(checkout, domain, out, split=split, tasks=tasks)
    for notice in imported.notices:
        say(f"Warning: {notice}", stderr=True)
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
