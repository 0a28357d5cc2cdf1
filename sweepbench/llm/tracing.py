"""Shows sweepbench's own model calls in LangSmith. LangChain traces those of a user's agent."""

import os
import sys
from typing import Any

from sweepbench.db.storable import storable
from sweepbench.llm.meter import Caller
from sweepbench.protocols.chat.wire import chat_message
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

_SWITCHES = (
    "LANGSMITH_TRACING",
    "LANGSMITH_TRACING_V2",
    "LANGCHAIN_TRACING",
    "LANGCHAIN_TRACING_V2",
)


def _is_tracing() -> bool:
    """LangSmith is slow to import, so it is not asked unless something could have turned it on."""
    is_loaded = hasattr(sys.modules.get("langsmith.run_helpers"), "tracing_context")
    if not is_loaded and not any(map(os.environ.get, _SWITCHES)):
        return False
    from langsmith.utils import tracing_is_enabled

    return bool(tracing_is_enabled())


def keep_secrets_out_of_traces() -> None:
    """This covers the traces of a user's graph too, since LangChain uses the same client."""
    if _is_tracing():
        import langsmith

        langsmith.configure(client=langsmith.Client(anonymizer=storable))


def complete(caller: Caller, model: ModelSpec, request: Request) -> Completion:
    """Make the call, and trace it if the user has turned tracing on."""
    if not _is_tracing():
        return caller.call(request).completion
    import langsmith

    # LangSmith displays messages in Chat Completions form, whatever protocol carried them.
    inputs = {
        "messages": [*map(chat_message, request.messages)],
        "tools": request.tools.definitions,
    }
    metadata = {"ls_provider": model.provider or "openai", "ls_model_name": model.model}
    with langsmith.trace(model.name, "llm", inputs=inputs, metadata=metadata) as run:
        reply = caller.call(request)
        said = chat_message(Message.from_completion(reply.completion))
        outputs: dict[str, Any] = {
            "choices": [{"message": said, "finish_reason": reply.completion.finish_reason}]
        }
        if counts := reply.token_counts:
            outputs["usage_metadata"] = counts
        run.end(outputs=outputs)
    return reply.completion
