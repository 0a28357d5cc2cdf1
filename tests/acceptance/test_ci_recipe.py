"""The workflow in docs/ci.md: actionlint accepts it, and its steps gate a change."""

import os
import subprocess

import pytest
import yaml

from sweepbench.system import binaries
from tests.support.fleet import PATIENCE_SECONDS
from tests.support.local import local_home
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import text
from tests.support.tutorial import blocks

[WORKFLOW] = [code for _, _, code in blocks("ci.md") if "runs-on:" in code]
STEPS = yaml.safe_load(WORKFLOW)["jobs"]["evals"]["steps"]
# GitHub's runners no longer have Node 20, which actionlint does not know.
FIRST_ON_NODE_24 = {"actions/checkout": 5, "actions/setup-python": 6, "actions/upload-artifact": 6}
# What GitHub would put in place of each expression.
EXPRESSIONS = {
    "${{ secrets.OPENAI_API_KEY }}": "not-a-real-key",
    "${{ github.token }}": "not-a-real-token",
    "${{ github.event.number }}": "7",
}
# Stands in for GitHub's own command, and prints the comment.
GH = 'gh() { [ "$1 $2 $3 $4" = "pr comment 7 --body-file" ] && cat "$5"; }\n'


def lint(workflow):
    programs = binaries.fetch("actionlint", ("actionlint", "shellcheck"))
    command = [programs / "actionlint", "-shellcheck", programs / "shellcheck", "-"]
    done = subprocess.run(command, input=workflow, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
def test_actionlint_accepts_the_workflow():
    assert lint(WORKFLOW) == (0, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("cancelled()", "canceled()", 'undefined function "canceled"'),
        ("runs-on:", "run-on:", '"runs-on" section is missing'),
        ('"$GITHUB_STEP_SUMMARY"', "$GITHUB_STEP_SUMMARY", "SC2086"),
    ],
)
def test_actionlint_would_find_a_mistake(right, wrong, complaint):
    code, printed = lint(WORKFLOW.replace(right, wrong))
    assert code == 1 and complaint in printed


def test_every_action_runs_on_node_24():
    majors = dict(step["uses"].split("@v") for step in STEPS if "uses" in step)
    assert majors.keys() == FIRST_ON_NODE_24.keys()
    assert [name for name, first in FIRST_ON_NODE_24.items() if int(majors[name]) < first] == []


def bash(script, folder, variables):
    def filled(value):
        for expression, replacement in EXPRESSIONS.items():
            value = value.replace(expression, replacement)
        return value

    return subprocess.run(
        ["bash", "-e", "-c", GH + filled(script)],
        cwd=folder,
        env=os.environ | {name: filled(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=4 * PATIENCE_SECONDS,
    )


def run_job(folder):
    """Each step after `Install`, as a runner would: only `!cancelled()` outlasts a failure."""
    done, summary = {}, {"GITHUB_STEP_SUMMARY": "summary.md"}
    for step in STEPS:
        has_failed = any(each.returncode for each in done.values())
        is_due = not has_failed or step.get("if") == "${{ !cancelled() }}"
        if is_due and "run" in step and step["name"] != "Install":
            done[step["name"]] = bash(step["run"], folder, summary | step.get("env", {}))
    return done


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "code"),
    [(well_behaved, 0), (lambda request: text("I give up."), 1)],
    ids=["unchanged", "worse"],
)
def test_the_job_fails_only_a_worse_agent_and_always_leaves_its_evidence(tmp_path, script, code):
    [make_baseline] = [code for _, _, code in blocks("ci.md") if "--name baseline" in code]
    with Provider() as provider:
        model = provider.model(api_key_env="OPENAI_API_KEY")
        spec = write_sweep(tmp_path / "evals", provider, tasks=20, models=[model])
        spec.rename(spec.with_name("support.yaml"))
        with local_home(tmp_path / "laptop"):
            made = bash(make_baseline, tmp_path, {"OPENAI_API_KEY": "another-unreal-key"})
            assert made.returncode == 0, made.stderr
        provider.script = lambda seen: (well_behaved if seen.role == "probe" else script)(seen)
        with local_home(tmp_path / "runner"):
            done = run_job(tmp_path)

    codes = {name: step.returncode for name, step in done.items()}
    assert codes == {"Measure": 0, "Gate": code, "Report": 0, "Comment": 0}, done
    assert "candidate" in done["Comment"].stdout
    for file in ("summary.md", *STEPS[-1]["with"]["path"].split()):
        assert (tmp_path / file).stat().st_size > 0
