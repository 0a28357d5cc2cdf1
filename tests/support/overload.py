"""The overload example, pointed at a stand-in for Anthropic, with a model that solves its tasks."""

import yaml

from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.scorers.reference import reference_calls, reference_text, reply_call
from sweepbench.spec.domain_set import choose_domains
from tests.support.protocols.stand_ins import Anthropic
from tests.support.replies import call, text, verdicts


def write_overload(folder, provider, **changes):
    example = load_study("overload", Overrides())
    claude = {"api": "messages", "price": Anthropic.PRICE, "limits": {"group": folder.name}}
    spec = {
        "name": folder.name,
        "models": [provider.model("claude-sonnet-5", **claude)],
        "judge": "claude-sonnet-5",
        "datasets": [dataset.name for dataset in example.datasets],
        "domain_counts": list(example.spec.domain_counts),
        "repeats": example.spec.repeats,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec | changes), encoding="utf-8")
    return folder / "spec.yaml"


class Solver:
    """A script that plays each task's reference solution, one call a turn."""

    def __init__(self, study):
        self._turns = {}
        for task in (task for dataset in study.datasets for task in dataset.tasks):
            domains = choose_domains(study.resources, task.domains, len(task.domains))
            reply = reply_call(task, domains, reference_text(task, domains))
            planned = [*reference_calls(task, domains), *filter(None, [reply])]
            self._turns[task.prompt] = [call(each.tool_name, each.arguments) for each in planned]

    def __call__(self, request):
        if request.criteria:
            return verdicts(True)
        turns = self._turns.get(request.body["messages"][0]["content"][0]["text"], ())
        return turns[request.turn] if request.turn < len(turns) else text("Done.")
