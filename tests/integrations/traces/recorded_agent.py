"""An agent under real instrumentation: `python recorded_agent.py KIND FILE MESSAGE...`."""

import json
import os
import sys

SYSTEM = "You handle refunds."


def find_customer(email: str) -> str:
    """Find a customer."""
    return '{"id": "cus_81"}'


def get_invoice(number: int) -> str:
    """Look an invoice up."""
    return '{"amount": 40}'


def refund(customer_id: str, number: int, reason: str) -> str:
    """Refund an invoice."""
    return "OK"


FUNCTIONS = {function.__name__: function for function in (find_customer, get_invoice, refund)}


def definitions():
    from pydantic import TypeAdapter

    for name, function in FUNCTIONS.items():
        yield name, function.__doc__, TypeAdapter(function).json_schema()


def with_openai(asked, wrap=lambda client: client):
    from openai import OpenAI

    client, messages = wrap(OpenAI()), [{"role": "system", "content": SYSTEM}]
    tools = [
        {"type": "function", "function": {"name": n, "description": d, "parameters": p}}
        for n, d, p in definitions()
    ]
    for words in asked:
        messages.append({"role": "user", "content": words})
        while messages[-1]["role"] != "assistant":
            response = client.chat.completions.create(model="m", messages=messages, tools=tools)
            messages.append(response.choices[0].message.model_dump(exclude_none=True))
            for call in response.choices[0].message.tool_calls or ():
                result = FUNCTIONS[call.function.name](**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def with_anthropic(asked):
    from anthropic import Anthropic

    client, messages = Anthropic(), []
    tools = [{"name": n, "description": d, "input_schema": p} for n, d, p in definitions()]
    for content in asked:
        while content:
            messages.append({"role": "user", "content": content})
            said = client.messages.create(
                model="m", max_tokens=100, system=SYSTEM, messages=messages, tools=tools
            )
            messages.append({"role": "assistant", "content": said.content})
            content = [
                {
                    "type": "tool_result",
                    "tool_use_id": b.id,
                    "content": FUNCTIONS[b.name](**b.input),
                }
                for b in said.content
                if b.type == "tool_use"
            ]


def with_pydantic_ai(asked):
    from pydantic_ai import Agent

    Agent.instrument_all()
    agent, history = Agent("openai-chat:m", instructions=SYSTEM, tools=FUNCTIONS.values()), None
    for words in asked:
        history = agent.run_sync(words, message_history=history).all_messages()


def with_langchain(asked):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="m"), list(FUNCTIONS.values()), system_prompt=SYSTEM)
    messages = []
    for words in asked:
        messages = agent.invoke({"messages": [*messages, ("user", words)]})["messages"]


def export_to(path):
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.json.file import FileSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(FileSpanExporter(path)))
    trace.set_tracer_provider(provider)


def main(kind, path, *asked):
    if kind.startswith("langsmith"):
        from langsmith import Client, tracing_context
        from langsmith.wrappers import wrap_openai

        client = Client(api_url=path, api_key="none", auto_batch_tracing=False)
        with tracing_context(enabled=True, client=client):
            return with_langchain(asked) if "langchain" in kind else with_openai(asked, wrap_openai)
    export_to(path)
    if kind == "pydantic-ai":
        return with_pydantic_ai(asked)
    if kind == "openinference-anthropic":
        from openinference.instrumentation.anthropic import AnthropicInstrumentor

        AnthropicInstrumentor().instrument()
        return with_anthropic(asked)
    if kind == "openinference-langchain":
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument()
        return with_langchain(asked)
    if kind == "openinference":
        from openinference.instrumentation.openai import OpenAIInstrumentor
    else:
        from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
    if kind == "genai":
        os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    OpenAIInstrumentor().instrument()
    return with_openai(asked)


if __name__ == "__main__":
    main(*sys.argv[1:])
