"""The simulated judge. It ignores the criteria, and compares the reply with the reference reply."""

import json
import random
from typing import Any

from sweepbench.protocols.endpoint import RequestError
from sweepbench.scorers.judging.prompt import GRADES, reply_in, rubrics_by_key
from sweepbench.scorers.overlap import measure_overlap
from sweepbench.scorers.reference import reference_text
from sweepbench.simulator.prompt import Prompt, Speech
from sweepbench.spec.task import PlannedCall, Task

_ENOUGH_OVERLAP = 0.5
_REASONS = {
    True: "Simulated verdict: the reply agrees with the reference reply.",
    False: "Simulated verdict: the reply departs from the reference reply.",
}
_FLIPPED = "Simulated verdict: wrong on purpose, at the judge's declared rate."


def convinces(task: Task, reply: str) -> bool:
    reference = reference_text(task)
    # Where there is no reference reply, an oracle plan may end by sending one.
    planned = task.oracle_plan[-1].arguments.values() if task.oracle_plan else ()
    if reply.strip() == reference.strip() or reply in planned:
        return True
    overlap = measure_overlap(reference, "", reply)
    return overlap is not None and overlap.share >= _ENOUGH_OVERLAP


def give_verdicts(task: Task, accuracy: float, seed: str, prompt: Prompt) -> Speech:
    """Each verdict is flipped with a probability of one minus `accuracy`.

    A pass on a rubric is its highest score, and a failure its lowest.
    """
    deserved = convinces(task, reply_in(prompt.messages[-1].text))
    verdicts: dict[str, Any] = {}
    for key, wanted in _wanted(prompt).items():
        is_right = random.Random(f"judge {seed} {key}").random() < accuracy
        reason = _REASONS[deserved] if is_right else _FLIPPED
        if GRADES.field in wanted.get("properties", ()):
            score = rubrics_by_key(task)[key].scale[deserved == is_right]
            verdicts[key] = {"reason": reason, "score": score}
        else:
            verdicts[key] = {"reason": reason, "passed": deserved == is_right}
    if prompt.tools.functions:
        name = prompt.tools.functions[0]["name"]
        return Speech(calls=(PlannedCall(tool_name=name, arguments=verdicts),))
    return Speech(json.dumps(verdicts))


def _wanted(prompt: Prompt) -> dict[str, Any]:
    """The schema of each key, which the judge gives in a function or in the response format."""
    if prompt.tools:
        return dict(prompt.tools.functions[0]["parameters"]["properties"])
    if (wanted := prompt.request.response_format) and wanted.json_schema:
        return dict(wanted.json_schema["schema"]["properties"])
    raise RequestError("The judge needs the criteria's keys, in a function or in response_format.")
