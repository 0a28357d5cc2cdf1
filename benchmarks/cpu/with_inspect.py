"""The workload on Inspect AI: use_tools, generate and model_graded_qa, with its default log."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolDef

from benchmarks.cpu import workload


def make_tool(name, description):
    async def execute(item: int, warehouse: str) -> str:
        return workload.RESULT

    return ToolDef(execute, name=name, description=description, parameters=workload.PARAMETERS)


def main(url, case_name, runs, concurrency):
    case = workload.CASES[case_name]
    agent, judge = (
        get_model(f"openai/{name}", base_url=url, api_key="unused", responses_api=False)
        for name in ("agent", "judge")
    )
    tools = [make_tool(*tool).as_tool() for tool in case.tool_descriptions.items()]
    task = Task(
        dataset=[Sample(workload.question(n), target=workload.CRITERION) for n in range(int(runs))],
        solver=[system_message(case.system_prompt), use_tools(tools), generate()],
        scorer=model_graded_qa(model=judge),
    )
    [log] = eval(task, model=agent, max_connections=int(concurrency), display="none")
    assert log.status == "success", log.error
    assert log.results.scores[0].metrics["accuracy"].value == 1


if __name__ == "__main__":
    main(*sys.argv[1:])
