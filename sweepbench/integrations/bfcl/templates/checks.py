from sweepbench import Run


def made_a_call(run: Run) -> bool | str:
    """BFCL's rule for relevance: any readable call will do, whatever its arguments."""
    if any(call.kind == "task" and call.status != "malformed" for call in run.tool_calls):
        return True
    return "The request needs one of the task's tools, and none was called."
