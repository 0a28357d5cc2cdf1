"""The simulator as a job meets it: over HTTP, through the real agent, checks and judge."""

import math
import random
from collections import Counter
from contextlib import contextmanager

import pytest

from sweepbench.agents import kinds
from sweepbench.agents.builtin.scripted import IDLE_REPLY
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.checking import score_run
from sweepbench.episode.episode import open_episode
from sweepbench.llm.transport import Route
from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.records.runs import Answer
from sweepbench.scorers.judging.judge import FormSearch, Judge, needs_judge
from sweepbench.scorers.outcome import decide
from sweepbench.simulator.play import Player
from sweepbench.simulator.provider import simulate
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.model import ModelSpec, Simulation
from sweepbench.system.bundled import bundled
from tests.bundled.replay import CODING_DATASETS
from tests.support.episodes import meter_for
from tests.support.scoring import run_replying
from tests.support.shop import ORDER, STOCK, plan, write_shop

REACT = AgentSpec(name="react")
REPLY = {"name": "send_email", "args": {"to": "a@example.com", "subject": "Hi", "body": "Ordered."}}
TASKS = {
    "exact": {"expected_tool_calls": [STOCK, ORDER]},
    "in_order": {"expected_tool_calls": [ORDER], "match": "in_order"},
    "forgiving": {"expected_tool_calls": [{"name": "stock"}, {"name": "order", "optional": True}]},
    "matchers": {"expected_tool_calls": [{"name": "order", "args": {"item": {"$regex": "^na.+"}}}]},
    "no_call": {"expected_tool_calls": []},
    "no_tools": {"expected_tool_calls": [], "domains": [], "single_turn": True},
    "single_turn": {"expected_tool_calls": [STOCK, ORDER], "single_turn": True},
    "single_turn_judged": {"acceptance_criteria": ["Is kind."], "single_turn": True},
    "state": {"oracle_plan": plan(ORDER), "expected_state": {"orders": [{"count": 5}]}},
    "check": {"oracle_plan": plan(ORDER), "check": "checks.py:ordered"},
    "gold": {"gold_end_state": {"boxes": 3, "shelf": "upper"}},
    "rubric": {"acceptance_criteria": ["Is kind.", "Is brief."], "domains": []},
    "refusal": {"should_refuse": True},
    "planned_reply": {
        "oracle_plan": plan(ORDER, REPLY),
        "acceptance_criteria": ["Confirms."],
        "domains": ["shop", "email"],
    },
}


@contextmanager
def meter(seed, task, domain_set=None, agent=None, provider="sim", plays_user=False, **simulation):
    model = ModelSpec(name="dry", model="dry", provider=provider, simulate=simulation)
    with simulate(model, str(seed), task, domain_set, agent, plays_user=plays_user) as address:
        yield meter_for(model, Route(*address))


def verdicts(task, answer, seed=0, **options):
    judge = Judge(lambda _: meter(seed, task, **options), FormSearch())
    return judge(task, run_replying(answer))


def run_job(study, task, seed, agent=REACT, **simulation):
    domain_set = choose_domains(study.resources, task.domains, len(task.domains))
    with (
        meter(seed, task, domain_set, agent, **simulation) as acting,
        meter(seed, task, plays_user=True) as user,
    ):
        assignment = Assignment(task, domain_set, agent, study.spec, study.resources)
        with open_episode(assignment, acting, user_meter=user) as episode:
            kinds.play(episode)
            run = episode.run()
            scores = score_run(assignment, run)
    return run, decide(scores + (verdicts(task, run.answer) if needs_judge(task, run) else []))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return load_study(write_shop(tmp_path_factory.mktemp("shop"), TASKS))


def task_in(study, task_id):
    return next(task for task in study.datasets[0].tasks if task.task_id == task_id)


@pytest.mark.sample(2)
@pytest.mark.parametrize("task_id", TASKS)
def test_every_kind_of_task_is_passed_when_meant_and_failed_when_meant(shop, task_id):
    task = task_in(shop, task_id)
    assert run_job(shop, task, 0, pass_rate=1)[1].name == "passed"
    assert {run_job(shop, task, seed, pass_rate=0)[1].name for seed in range(8)} == {"failed"}


# tests/bundled/test_coding_tasks.py plays the tasks that have hidden tests.
DATASETS = sorted({path.stem for path in bundled("datasets").glob("*.jsonl")} - {*CODING_DATASETS})


@pytest.mark.sample(1)
@pytest.mark.parametrize("name", DATASETS)
@pytest.mark.parametrize("every", [15, pytest.param(1, marks=pytest.mark.slow)])
def test_so_are_the_bundled_tasks(name, every, tmp_path):
    spec = {"models": ["sim/dry"], "judge": "sim/judge", "datasets": [name], "distractors": []}
    study = study_from_mapping(spec | {"user_model": "sim/user"}, tmp_path)
    for task in study.datasets[0].tasks[::every]:
        outcomes = [run_job(study, task, task.task_id, pass_rate=rate)[1] for rate in (1, 0)]
        assert [outcome.name for outcome in outcomes] == ["passed", "failed"], task.task_id


def test_mistakes_are_of_several_kinds(shop):
    task = task_in(shop, "exact")
    reasons = {run_job(shop, task, seed, pass_rate=0)[1].reason for seed in range(30)}
    assert reasons == {"missing_call", "extra_call", "wrong_call", "wrong_arguments"}


@pytest.mark.sample(1)
@pytest.mark.parametrize("tokens", [0, 10_000, 77_000])
def test_the_pass_rate_decays_as_declared(shop, tokens):
    task, domain_set = task_in(shop, "gold"), choose_domains(shop.resources, ("shop",), 1)
    simulation, draws = Simulation(pass_rate=0.8, decay=0.02), 2000
    plays = (
        Player(simulation, str(seed), task, domain_set).play(tokens, ()) for seed in range(draws)
    )
    rate = sum(play.text == "3; upper" for play in plays) / draws
    declared = 0.8 * math.exp(-0.02 * tokens / 1000)
    assert rate == pytest.approx(declared, abs=3 * math.sqrt(declared * (1 - declared) / draws))


def test_only_the_first_request_decides_so_a_growing_prompt_changes_nothing(shop):
    task = task_in(shop, "exact")
    for seed in range(20):
        run, outcome = run_job(shop, task, seed, decay=5)
        chance = math.exp(-5 * run.model_steps[0].input_tokens / 1000)
        assert (outcome.name == "passed") == (random.Random(f"agent {seed}").random() < chance)


def test_the_same_seed_gives_the_same_run(shop):
    def calls(seed):
        run, _ = run_job(shop, task_in(shop, "exact"), seed, pass_rate=0)
        return [(call.name, call.arguments) for call in run.all_calls]

    assert [calls(seed) for seed in range(5)] == [calls(seed) for seed in range(5)]


def test_calls_come_one_a_turn_unless_the_task_has_a_single_turn(shop):
    def steps(task_id):
        return [step.type for step in run_job(shop, task_in(shop, task_id), 0)[0].steps]

    assert steps("exact") == ["model", "tool", "model", "tool", "model"]
    assert steps("single_turn") == ["model", "tool", "tool"]


def test_a_tool_that_is_not_offered_is_done_without(shop):
    run, outcome = run_job(shop, task_in(shop, "exact"), 0, AgentSpec(name="a", tools=["stock"]))
    assert ([call.name for call in run.all_calls], outcome.reason) == (["stock"], "missing_call")


@pytest.mark.parametrize("provider", ["sim", "openai"], ids=["function", "response_format"])
def test_the_judge_tells_the_reference_reply_from_an_idle_one(shop, provider):
    task = task_in(shop, "rubric").model_copy(update={"reference_reply": "Five nails are ordered."})
    for reply, passed in [("I ordered five nails.", True), (IDLE_REPLY, False)]:
        found = verdicts(task, Answer(reply), provider=provider)
        assert {v.name: v.value for v in found} == {"Is kind.": passed, "Is brief.": passed}


@pytest.mark.slow
def test_a_judge_flips_verdicts_at_its_declared_rate(shop):
    task, answer = task_in(shop, "rubric"), Answer(IDLE_REPLY)
    judgements = [verdicts(task, answer, seed, pass_rate=0.8) for seed in range(150)]
    flipped = Counter(verdict.value for found in judgements for verdict in found)[True]
    assert flipped / 300 == pytest.approx(0.2, abs=0.07)
