from contextlib import ExitStack
from typing import Annotated

import typer

from sweepbench.cli.options import AsJson, Spec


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
    from sweepbench.render.terminal.printing import say

    study = load_study(spec)
    for notice in study.notices:
        say(notice, stderr=True)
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
