from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field


class Plan(BaseModel):
    """What to do next."""

    item: str = Field(description="The item, such as thé.")
    count: int = 1


def graph(model, tools, system_prompt):
    return create_agent(model, tools, system_prompt=system_prompt, name="clerk")


def steps(model, tools, system_prompt):
    by_name = {tool.name: tool for tool in tools}

    def play(messages):
        messages = [SystemMessage(system_prompt), *messages]
        plan = model.with_structured_output(Plan).invoke(messages)
        model.with_structured_output(Plan, method="function_calling").invoke(messages)
        messages.append(HumanMessage([{"type": "text", "text": f"Get {plan.item}."}], name="boss"))
        turn = model.bind_tools(tools, tool_choice="look_up").invoke(messages)
        messages += [turn, *(by_name[call["name"]].invoke(call) for call in turn.tool_calls)]
        model.bind_tools(tools, tool_choice="any", parallel_tool_calls=False).invoke(messages)
        return model.invoke(messages, stop=["END"], temperature=0.5)

    return play
