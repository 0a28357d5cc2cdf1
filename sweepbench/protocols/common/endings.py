"""Tells a reply that may be scored from one that the server broke off."""

from sweepbench.protocols.common.thinking import without_thinking
from sweepbench.protocols.completion import Completion, ErrorInBody

# How servers say that the model stopped of its own accord, in lower case.
_NORMAL = frozenset(
    {"stop", "stop_sequence", "stop_word", "stop_token", "stopped", "end", "end_turn", "endturn"}
    | {"eos", "eos_token", "eot", "end_of_turn", "end_of_sequence", "endoftext", "normal", "done"}
    | {"complete", "completed", "finish", "finished", "success"}
    | {"tool_calls", "tool_call", "tool_use", "function_call", "function_calls"}
)
# How servers say that they do not know.
_UNSTATED = ("", "null", "none")


def checked(completion: Completion, detail: str = "") -> Completion:
    """The completion with its thinking set apart, or `ErrorInBody` if its ending is not known.

    Such a reply may be cut short through no fault of the model's. It is not used even if it looks
    whole, since keeping only the good ones would raise the pass rate.
    """
    completion = without_thinking(completion)
    finish = (completion.finish_reason or "").lower()
    if completion.ending or finish in _NORMAL:
        return completion
    if finish not in _UNSTATED:
        said = f"the generation ended in {completion.finish_reason}"
        message = f"{said}: {detail}" if detail else said
        raise ErrorInBody({"code": completion.finish_reason, "message": message})
    if completion.is_empty:
        raise ErrorInBody("the reply is empty, and does not say why it ended")
    return completion
