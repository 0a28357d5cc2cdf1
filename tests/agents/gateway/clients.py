"""One small agent in each client, written as its manual would. Each reads only the environment.

Each returns its final text, and the input and output tokens that the client counted.
The libraries take many seconds to import, which a process that only collects the tests is spared.
"""

import asyncio
import json
import os

from tests.agents.gateway.harness import ASK, CHAT_TOOLS, PROMPT, SCHEMA, STOCK_TOOL

INSTRUCTIONS = "You keep the shop."


def stock(item: str) -> str:
    """Count an item."""
    return f"3 {item}"


def openai_chat(stream):
    import openai

    messages, usages = [{"role": "developer", "content": INSTRUCTIONS}, *ASK], []
    with openai.OpenAI() as client:
        while True:
            request = {"model": "gpt-4o", "messages": messages, "tools": CHAT_TOOLS}
            if stream:
                options = {"include_usage": True}
                with client.chat.completions.stream(**request, stream_options=options) as events:
                    reply = events.get_final_completion()
            else:
                reply = client.chat.completions.create(**request)
            usages.append((reply.usage.prompt_tokens, reply.usage.completion_tokens))
            messages.append(said := reply.choices[0].message)
            if not said.tool_calls:
                return said.content, _total(usages)
            for call in said.tool_calls:
                result = stock(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def openai_responses(stream):
    """Sends only what is new, and leaves the history to the server."""
    import openai

    request = {"model": "gpt-4o", "instructions": INSTRUCTIONS, "input": PROMPT}
    request["tools"], usages = [{"type": "function", **STOCK_TOOL}], []
    with openai.OpenAI() as client:
        while True:
            if stream:
                with client.responses.stream(**request) as events:
                    reply = events.get_final_response()
            else:
                reply = client.responses.create(**request)
            usages.append((reply.usage.input_tokens, reply.usage.output_tokens))
            if not (calls := [item for item in reply.output if item.type == "function_call"]):
                return reply.output_text, _total(usages)
            request["previous_response_id"] = reply.id
            request["input"] = [
                {
                    "type": "function_call_output",
                    "call_id": call.call_id,
                    "output": stock(**json.loads(call.arguments)),
                }
                for call in calls
            ]


def anthropic_messages(stream):
    import anthropic

    tools = [{"name": "stock", "description": "Count an item.", "input_schema": SCHEMA}]
    request = {"model": "claude", "max_tokens": 500, "system": INSTRUCTIONS, "tools": tools}
    messages, usages = list(ASK), []
    with anthropic.Anthropic() as client:
        while True:
            if stream:
                with client.messages.stream(**request, messages=messages) as events:
                    reply = events.get_final_message()
            else:
                reply = client.messages.create(**request, messages=messages)
            usages.append((reply.usage.input_tokens, reply.usage.output_tokens))
            if reply.stop_reason != "tool_use":
                return reply.content[0].text, _total(usages)
            results = [
                {"type": "tool_result", "tool_use_id": block.id, "content": stock(**block.input)}
                for block in reply.content
                if block.type == "tool_use"
            ]
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})


def google_genai(stream):
    from google import genai

    config = {"system_instruction": INSTRUCTIONS, "tools": [stock]}
    config["automatic_function_calling"] = {"disable": True}
    message, usages = PROMPT, []
    with genai.Client() as client:
        chat = client.chats.create(model="gemini-3-pro", config=config)
        while True:
            [reply] = chat.send_message_stream(message) if stream else [chat.send_message(message)]
            usage = reply.usage_metadata
            usages.append((usage.prompt_token_count, usage.candidates_token_count))
            if not reply.function_calls:
                return reply.text, _total(usages)
            message = [
                genai.types.Part.from_function_response(
                    name=call.name, response={"result": stock(**call.args)}
                )
                for call in reply.function_calls
            ]


def langchain_agent(stream):
    import openai
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    with openai.DefaultHttpxClient() as http:
        model = ChatOpenAI(model="gpt-4o", streaming=stream, stream_usage=True, http_client=http)
        graph = create_agent(model, [stock], system_prompt=INSTRUCTIONS)
        said = [m for m in graph.invoke({"messages": ASK})["messages"] if m.type == "ai"]
    usages = [(m.usage_metadata["input_tokens"], m.usage_metadata["output_tokens"]) for m in said]
    return said[-1].text, _total(usages)


def agents_sdk(stream, **equipment):
    import agents

    return asyncio.run(
        _run_agents_sdk(stream, equipment or {"tools": [agents.function_tool(stock)]})
    )


def agents_sdk_over_mcp():
    from agents.mcp import MCPServerStreamableHttp

    async def run():
        async with MCPServerStreamableHttp({"url": os.environ["SWEEPBENCH_MCP_URL"]}) as server:
            return await _run_agents_sdk(False, {"mcp_servers": [server]})

    return asyncio.run(run())


async def _run_agents_sdk(stream, equipment):
    import agents
    import openai

    agent = agents.Agent(name="keeper", instructions=INSTRUCTIONS, **equipment)
    # The SDK's default client outlives a run, and a test's token and event loop do not.
    async with openai.AsyncOpenAI() as client:
        provider = agents.OpenAIProvider(openai_client=client)
        config = agents.RunConfig(model_provider=provider, tracing_disabled=True)
        if stream:
            result = agents.Runner.run_streamed(agent, PROMPT, run_config=config)
            async for _ in result.stream_events():
                pass
        else:
            result = await agents.Runner.run(agent, PROMPT, run_config=config)
    usage = result.context_wrapper.usage
    return result.final_output, (usage.input_tokens, usage.output_tokens)


def pydantic_agent(model, stream, **equipment):
    import pydantic_ai

    async def run():
        options = equipment or {"tools": [stock]}
        async with pydantic_ai.Agent(model, instructions=INSTRUCTIONS, **options) as agent:
            handler = _drain if stream else None
            result = await agent.run(PROMPT, event_stream_handler=handler)
        return result.output, (result.usage.input_tokens, result.usage.output_tokens)

    return asyncio.run(run())


def pydantic_agent_over_mcp():
    from pydantic_ai.mcp import MCPToolset

    toolset = MCPToolset(os.environ["SWEEPBENCH_MCP_URL"])
    return pydantic_agent("openai:gpt-4o", False, toolsets=[toolset])


async def _drain(_context, events):
    async for _ in events:
        pass


def _total(usages):
    return tuple(map(sum, zip(*usages, strict=True)))
