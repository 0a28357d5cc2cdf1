"""The workload on sweepbench, as `sweepbench run` does it on the local stack, Flower included."""

import json
import sys

from benchmarks.cpu import workload

_TOOL = '''
def {name}(state: dict, item: int, warehouse: str) -> str:
    """{description}

    Args:
        item: {item}
        warehouse: {warehouse}
    """
    return {result!r}
'''


def command(folder, url, case_name, runs, concurrency):
    case = workload.CASES[case_name]
    tools = (
        _TOOL.format(name=name, description=text, result=workload.RESULT, **workload.PARAMETERS)
        for name, text in case.tool_descriptions.items()
    )
    tasks = (
        {
            "task_id": f"t{n}",
            "prompt": workload.question(n),
            "domains": ["stock"],
            "expected_tool_calls": [{"name": name} for name in workload.CALLED_TOOLS],
            "acceptance_criteria": {"count": workload.CRITERION},
        }
        for n in range(runs)
    )
    agent, judge = ({"name": name, "model": name, "base_url": url} for name in ("agent", "judge"))
    files = {
        "domains/stock/domain.yaml": json.dumps({"instructions": case.system_prompt}),
        "domains/stock/tools.py": "".join(tools),
        "tasks.jsonl": "\n".join(map(json.dumps, tasks)),
        "cpu.yaml": json.dumps({"models": [agent], "judge": judge, "datasets": ["tasks.jsonl"]}),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    options = ["--workers", "1", "--concurrency", str(concurrency)]
    return [sys.executable, "-m", "sweepbench", "run", "cpu.yaml", *options]
