import json

import pytest

from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.cli.comparing import compare as command
from sweepbench.db import sweeps
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, Verdict
from sweepbench.render.comparing.comparison import compare
from sweepbench.review.rescoring import adopt
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.model import ModelSpec
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task


def tasks_with(outcomes, task_class="general", **fields):
    """A task for each word of `outcomes`."""
    return [
        run
        for number, letters in enumerate(outcomes.split())
        for run in runs_of(task(f"{task_class}{number}", task_class=task_class), letters, **fields)
    ]


def costing(cost, latency=0, served=None):
    return {"steps": (ModelStep(text="", cost_usd=cost, latency_ms=latency, served_model=served),)}


def caveats(db):
    return [(c.topic, c.message) for c in compare(db, Side("a"), Side("b")).caveats]


@pytest.fixture
def regressed(db):
    before, after = costing(0.01, 100), costing(0.03, 50)
    a = tasks_with("P " * 8, "edit", **before) + tasks_with("P F", "debug", **before)
    b = tasks_with("F " * 8, "edit", **after) + tasks_with("P P", "debug", **after)
    store_sweep(db, "a", a)
    return store_sweep(db, "b", b, simulated=["small"])


def test_a_comparison_worked_out_by_hand(servers, regressed):
    found = json.loads(invoke(command, servers, "a", "b", "--json").stdout)
    figures = ("task_class", "tasks", "difference", "p_value", "p_corrected", "significant")
    assert [[gap[figure] for figure in figures] for gap in found["gaps"]] == [
        [None, 10, -0.7, 20 / 512, 2 * 20 / 512, False],
        ["debug", 2, 0.5, 1, 1, False],
        ["edit", 8, -1, 2 / 256, 3 * 2 / 256, True],
    ]
    overall, debug, _ = found["gaps"]
    assert (overall["cost_per_run_usd_a"], overall["cost_per_run_usd_b"]) == (0.01, 0.03)
    assert (overall["latency_p95_ms_a"], overall["latency_p95_ms_b"]) == (100, 50)
    assert debug["detectable_difference"] is None
    assert [flip["task_id"] for flip in found["flips"]] == [
        *(f"edit{n}" for n in range(8)),
        "debug1",
    ]
    assert found["flips"][0]["failed_job_id"] == regressed[0]
    assert found["simulated"]


def test_the_tables_end_in_a_plain_finding(servers, regressed):
    printed = invoke(command, servers, "a", "b").stdout
    for text in ("Simulated", "+200%", "-50%", "8 worse in B, 1 better"):
        assert text in printed
    assert "B is worse than A by 100.0 points in tasks, small, react, 1 domain, edit" in printed
    assert printed.count("tasks, small, react") == 2


def test_noise_is_called_noise(db, servers):
    store_sweep(db, "a", tasks_with("PPF PFF PPP " * 10))
    store_sweep(db, "b", tasks_with("PFF PPP PPF " * 10))
    printed = invoke(command, servers, "a", "b").stdout
    assert "No difference is significant" in printed
    assert "the smallest detectable gap is about 27 points" in printed


@pytest.mark.parametrize("axis", ["model", "agent"])
def test_two_models_or_agents_of_one_sweep_meet_at_each_domain_count(db, servers, axis):
    outcomes = {("x", 1): "P P", ("y", 1): "P F", ("x", 4): "P P", ("y", 4): "F F", ("z", 1): "F F"}
    runs = [
        run
        for (name, count), letters in outcomes.items()
        for run in tasks_with(letters, domain_count=count, **{axis: name})
    ]
    store_sweep(db, "s", runs)
    options = (f"--{axis}-a", "x", f"--{axis}-b", "y", "--json")
    gaps = json.loads(invoke(command, servers, "s", *options).stdout)["gaps"]
    assert [(gap["tasks"], gap["difference"]) for gap in gaps] == [(2, -0.75), (2, -0.5), (2, -1)]
    assert [gap["cell_b"] and gap["cell_b"][axis] for gap in gaps] == [None, "y", "y"]


def test_a_lone_model_meets_its_successor_and_a_dataset_its_next_version(db):
    store_sweep(db, "a", tasks_with("P P", model="old", dataset="tasks_v1"))
    store_sweep(db, "b", tasks_with("P F P", model="new", dataset="tasks_v2"))
    [gap] = compare(db, Side("a"), Side("b")).gaps
    assert gap.cell_label == "tasks_v1 vs tasks_v2, old vs new, react, 1 domain"
    assert (gap.tasks, gap.difference) == (2, -0.5)


def test_only_identical_tasks_scored_on_both_sides_are_paired(db):
    a = [*runs_of("same", "P"), *runs_of("edited", "P"), *runs_of("gone", "P"), *runs_of("u", "P")]
    edited = task("edited", prompt="Something else.")
    b = [*runs_of("same", "P"), *runs_of(edited, "F"), *runs_of("new", "F"), *runs_of("u", "E")]
    store_sweep(db, "a", [*a, *runs_of("same", "P", domain_count=9)])
    store_sweep(db, "b", b)
    [gap] = compare(db, Side("a"), Side("b")).gaps
    assert (gap.tasks, gap.difference, gap.unscored_a, gap.unscored_b) == (1, 0, 0, 1)
    assert caveats(db) == [
        ("incomplete", "The sweep b is incomplete: some jobs have no result (1 error)."),
        ("cells", "Cells that only a has are left out: (tasks, small, react, 9 domains)."),
        ("tasks", "Tasks that differ between the two are left out: edited."),
        ("tasks", "Tasks that only a has are left out: gone."),
        ("tasks", "Tasks that only b has are left out: new."),
        ("tasks", "Tasks with no scored run on one side of a cell are left out: u."),
    ]


def test_a_judge_that_is_adopted_during_a_comparison_scores_neither_side(db, monkeypatch):
    judged = task("t", acceptance_criteria={"kind": "Is kind."})
    verdicts = {name: [Verdict("kind", name == "mild", "So.")] for name in ("mild", "harsh")}
    runs = [run for name in "ab" for run in runs_of(judged, "P", model=name, verdicts=verdicts)]
    store_sweep(db, "s", runs, judge="mild")
    [(sweep_id, harsh)] = db.run("SELECT sweep_id, id FROM store.models WHERE name = 'harsh'")

    def read_and_adopt(reader, side):
        results = read_side(reader, side)
        with db.transaction() as tx:
            adopt(tx, sweeps.load(db, sweep_id), harsh)
        return results

    monkeypatch.setattr("sweepbench.analysis.comparing.compare.read_side", read_and_adopt)
    during, after = (compare(db, Side("s", "a"), Side("s", "b")).gaps[0] for _ in range(2))
    assert (during.pass_rate_a, during.pass_rate_b) == (1, 1)
    assert (after.pass_rate_a, after.pass_rate_b) == (0, 0)


def test_an_unknown_cost_is_not_averaged_away(db):
    store_sweep(db, "a", [*runs_of("t", "P"), *runs_of("t", "P", **costing(None))])
    store_sweep(db, "b", [*runs_of("t", "P"), *runs_of("t", "E", **costing(None))])
    [gap] = compare(db, Side("a"), Side("b")).gaps
    assert (gap.cost_per_run_usd_a, gap.cost_per_run_usd_b) == (None, 0.01)


def changed_model(**fields):
    return {"spec": {"models": [ModelSpec(name="small", model="small", **fields)]}}


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("change", "topic", "named"),
    [
        ({"manifest": {"domains": {"billing": "2"}}}, "domains", "billing"),
        ({"manifest": {"distractors": ["legal", "hr"]}}, "distractors", "legal, hr"),
        ({"manifest": {"code": {"agent.py:make": "2"}}}, "settings", "agent.py:make"),
        ({"judge": "stricter"}, "judge", "stricter"),
        ({"judge": None}, "judge", "none in b"),
        ({"served": "small-0601"}, "served_model", "small-0601"),
        ({"spec": {"max_turns": 5}}, "settings", "max_turns"),
        ({"spec": {"agents": [AgentSpec(name="react", top_k=9)]}}, "settings", "top_k"),
        (changed_model(params={"temperature": 1}), "settings", "params"),
        (changed_model(limits={"concurrent": 1}), None, None),
        ({"manifest": {"distractors": ["hr", "legal", "never reached"]}}, None, None),
    ],
)
def test_whatever_else_differs_is_said(db, change, topic, named):
    def store(name, served="small-0101", manifest=None, judge="j", **options):
        usual = {"domains": {"billing": "1"}, "distractors": ["hr", "legal"]}
        usual["code"] = {"agent.py:make": "1"}
        runs = runs_of("t", "P", domain_count=2, **costing(0, served=served))
        store_sweep(db, name, runs, manifest=usual | (manifest or {}), judge=judge, **options)

    store("a")
    store("b", **change)
    found = [(found_topic, named in message) for found_topic, message in caveats(db)]
    assert found == ([(topic, True)] if topic else [])


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a"], "with themselves"),
        (["a", "--model-a", "small"], "with themselves"),
        (["a", "a", "--model-a", "smal", "--model-b", "big"], "Did you mean 'small'"),
        (["a", "wider"], "no cell in common"),
        (["a", "edited"], "no identical task"),
        (["a", "widr"], "Did you mean 'wider'"),
    ],
)
def test_what_cannot_be_compared_is_refused(db, servers, arguments, message):
    store_sweep(db, "a", [*runs_of("t", "P"), *runs_of("t", "P", model="big")])
    store_sweep(db, "wider", runs_of("t", "P", domain_count=5))
    store_sweep(db, "edited", runs_of(task("t", prompt="Other."), "P"))
    with pytest.raises(SweepbenchError, match=message):
        invoke(command, servers, *arguments)
