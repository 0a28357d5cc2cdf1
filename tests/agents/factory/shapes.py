"""The source of factories for the shop, and the calls that their model makes."""

import pytest

from tests.support.shop import ORDER, STOCK

HEAD = """\
import asyncio, threading, time
from concurrent.futures import ThreadPoolExecutor
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, wrap_model_call, wrap_tool_call
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import SystemMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from pydantic import BaseModel

class Count(BaseModel):
    count: int

def loop(think, tools):
    graph = StateGraph(MessagesState).add_node("think", think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_edge("tools", "think")
    return graph.add_conditional_edges("think", tools_condition).compile()

def build(model, tools, system_prompt):
    system, bound = SystemMessage(system_prompt), model.bind_tools(tools)
"""
FIRST_LINE = HEAD.count("\n") + 1
ONE_LINE = "return create_agent(model, tools, system_prompt=system_prompt)"
BY_HAND = """
    def run(messages):
        messages = [system, *messages]
        while (said := bound.invoke(messages)).tool_calls:
            by_name = {tool.name: tool for tool in tools}
            messages += [said, *(by_name[c["name"]].invoke(c) for c in said.tool_calls)]
        return said
"""
LOOPS = {
    "create_agent": ONE_LINE,
    "checkpointer": ONE_LINE[:-1] + ", checkpointer=InMemorySaver())",
    "graph": 'return loop(lambda s: {"messages": bound.invoke([system, *s["messages"]])}, tools)',
    "async_node": """
        async def think(state):
            return {"messages": await bound.ainvoke([system, *state["messages"]])}
        return loop(think, tools)
    """,
    "graph_in_a_chain": ONE_LINE + ".with_retry() | (lambda state: state)",
    "over_a_list": BY_HAND + "    return RunnableLambda(run)",
}
LOOK, BUY = (STOCK["name"], STOCK["args"]), (ORDER["name"], ORDER["args"])
SEND = ("send_email", {"to": "a@example.com", "subject": "Nails", "body": "Ordered."})
each_loop = pytest.mark.parametrize("body", LOOPS.values(), ids=LOOPS)
