"""The workload on LangSmith's `evaluate`, with `create_agent`, a model as judge and no upload."""

import sys
from datetime import UTC, datetime
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langsmith import Client, evaluate
from langsmith.schemas import Example
from pydantic import BaseModel, Field

from benchmarks.cpu import workload


class Arguments(BaseModel):
    item: int = Field(description=workload.PARAMETERS["item"])
    warehouse: str = Field(description=workload.PARAMETERS["warehouse"])


class Grade(BaseModel):
    reason: str
    passed: bool


class MutedClient(Client):
    """Even with `upload_results=False`, LangChain's tracer hands its runs to the client."""

    def create_run(self, *args, **kwargs):
        pass

    update_run = create_run


def main(url, case_name, runs, concurrency, muted=False):
    case = workload.CASES[case_name]
    model, judge = (ChatOpenAI(model=m, base_url=url, api_key="unused") for m in ("agent", "judge"))
    tools = [
        StructuredTool.from_function(
            lambda **_: workload.RESULT, name=name, description=text, args_schema=Arguments
        )
        for name, text in case.tool_descriptions.items()
    ]
    agent = create_agent(model, tools, system_prompt=case.system_prompt)
    grader = judge.with_structured_output(Grade)

    def target(inputs):
        messages = agent.invoke({"messages": [("user", inputs["question"])]})["messages"]
        calls = [call["name"] for m in messages for call in getattr(m, "tool_calls", ())]
        return {"reply": messages[-1].text, "calls": calls}

    def correct(inputs, outputs):
        grade = grader.invoke(f"{inputs['question']}\n{outputs['reply']}\n{workload.CRITERION}")
        return grade.passed and tuple(outputs["calls"]) == workload.CALLED_TOOLS

    dataset = {"dataset_id": uuid4(), "created_at": datetime.now(UTC), "outputs": {}}
    results = evaluate(
        target,
        data=[
            Example(id=uuid4(), inputs={"question": workload.question(n)}, **dataset)
            for n in range(int(runs))
        ],
        evaluators=[correct],
        max_concurrency=int(concurrency),
        upload_results=False,
        client=MutedClient(auto_batch_tracing=False, info={}) if muted else None,
    )
    assert [row["evaluation_results"]["results"][0].score for row in results] == [True] * int(runs)


if __name__ == "__main__":
    main(*sys.argv[1:])
