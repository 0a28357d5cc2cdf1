"""Shows sweepbench's own model calls in LangSmith. LangChain traces those of a user's agent."""

from typing import Any

import langsmith
from langsmith.utils import tracing_is_enabled

from sweepbench.db.storable import storable
from sweepbench.llm.completion import Completion
from sweepbench.llm.messages import Message
from sweepbench.llm.meter import Caller
from sweepbench.llm.request import Request
from sweepbench.llm.wire.chat import chat_message
from sweepbench.spec.model import ModelSpec


def keep_secrets_out_of_traces() -> None:
    """This covers the traces of a user's graph too, since LangChain uses the same client."""
    if tracing_is_enabled():
        langsmith.configure(client=langsmith.Client(anonymizer=storable))


def complete(caller: Caller, model: ModelSpec, request: Request) -> Completion:
    """Make the call, and trace it if the user has turned tracing on."""
    if not tracing_is_enabled():
        return caller.call(request).completion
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
