"""Scores a run that a test has written, for a task that needs no domain."""

import re

from sweepbench.episode.checking import score_run
from sweepbench.episode.episode import Assignment
from sweepbench.records.runs import Answer, Run
from sweepbench.scorers.outcome import decide
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.study import Resources
from sweepbench.spec.sweep import SweepSpec

_RESOURCES = Resources({})
_SWEEP = SweepSpec.model_construct(name="s")


def scores_of(task, run):
    agent, domain_set = AgentSpec(name="react", kind="react"), choose_domains(_RESOURCES, (), 0)
    return score_run(Assignment(task, domain_set, agent, _SWEEP, _RESOURCES), run)


def check_run(task, run):
    return decide(scores_of(task, run))


def by_name(scores):
    return {score.name: score.value for score in scores}


def run_replying(answer):
    return Run(task_id="t", prompt="", answer=Answer(answer) if isinstance(answer, str) else answer)


def scored_sweep(sweep, code, tasks, more_scorers=(), **settings):
    """Runs a `one_thread` sweep with each function of the code as a scorer."""
    sweep.folder.mkdir(exist_ok=True)
    (sweep.folder / "m.py").write_text(f"number = lambda run: int(run.task_id[1:])\n{code}\n")
    scorers = [f"m.py:{name}" for name in re.findall(r"def (\w+)", code)]
    return sweep.run(tasks, scorers=[*scorers, *more_scorers], **settings)
