"""An agent on LangGraph. It runs inside the worker, with the model and tools that it is given."""

from langchain.agents import create_agent


def build(model, tools, system_prompt):
    return create_agent(model, tools, system_prompt=system_prompt)
