"""A user's folder with a spec, a dataset and a domain, which a test then alters."""

import json
from textwrap import dedent

import pytest
import yaml

from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides

SPEC = {"models": ["sim/steady"], "judge": "sim/judge", "datasets": ["tasks.jsonl"]}
TASK = {"task_id": "t1", "prompt": "Refund invoice 7.", "acceptance_criteria": ["Is polite."]}
BILLING = """
    instructions: Look the customer up first.
    state: {invoices: []}
    reply_tool: respond
    tools:
      - name: refund
        parameters: {type: object, properties: {invoice: {type: integer}}}
      - name: respond
        parameters: {type: object, properties: {to: {type: string}, body: {type: string}}}
"""


class SpecFolder:
    def __init__(self, path):
        self.path = path
        self.spec()
        self.tasks({})
        self.write("domains/billing/domain.yaml", BILLING)

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        file.write_bytes(dedent(content).lstrip("\n").encode() if is_text else content)
        return file

    def spec(self, **changes):
        self.write("spec.yaml", yaml.safe_dump(SPEC | changes, sort_keys=False))

    def tasks(self, *changes, file="tasks.jsonl"):
        self.write(file, "".join(json.dumps(TASK | change) + "\n" for change in changes))

    def load(self, **overrides):
        return load_study("spec.yaml", Overrides(**overrides))

    def task(self):
        [task] = self.load().datasets[0].tasks
        return task

    def problems(self, **overrides):
        with pytest.raises(InputError) as caught:
            self.load(**overrides)
        return [str(problem) for problem in caught.value.problems]

    def problem(self, **overrides):
        problems = self.problems(**overrides)
        assert len(problems) == 1, problems
        return problems[0]


@pytest.fixture(name="folder")
def spec_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return SpecFolder(tmp_path)
