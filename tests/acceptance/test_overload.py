"""The overload study: what the model is sent in each cell, and the example as a whole."""

import re

import pytest

from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import call


def sections(request):
    return re.findall(r"^# ([a-z_]+)$", request.messages[0]["content"], re.MULTILINE)


def first_requests(provider):
    return [request for request in provider.seen(role="agent") if request.turn == 0]


@pytest.mark.slow
def test_distractors_nest_and_prompts_are_the_same_everywhere(fleet, tmp_path):
    # Another process, with another order for any set that might leak into a prompt.
    second = fleet.start_worker(concurrency=16, environment={"PYTHONHASHSEED": "7"})
    fleet.wait_for_workers(2)
    with Provider() as provider:
        models = [provider.model("one"), provider.model("two")]
        spec = write_sweep(
            tmp_path, provider, name="nests", models=models, domain_counts=[1, 3, 7], repeats=3
        )
        assert fleet.cli("run", spec).code == 0
    second.stop()

    by_count = {}
    for request in first_requests(provider):
        opening = (request.messages[0]["content"], request.raw.partition(b',"model"')[0])
        by_count.setdefault(len(sections(request)), {})[opening] = request
    assert {count: len(openings) for count, openings in by_count.items()} == {1: 1, 3: 1, 7: 1}
    assert len(first_requests(provider)) == 54
    one, three, seven = (next(iter(by_count[count].values())) for count in (1, 3, 7))
    assert sections(one) == ["stock"]
    assert sections(seven)[:3] == sections(three)
    assert seven.tool_names[: len(three.tool_names)] == three.tool_names
    assert "sweep=nests" in second.log
    assert "sweep=nests" in fleet.workers[0].log


def test_positions_and_parts_shape_both_prompt_and_tools(fleet, tmp_path):
    def script(request):
        others = [name for name in request.tool_names if name not in ("look_up", "ping")]
        return call(others[0], {}) if others and request.turn == 0 else well_behaved(request)

    with Provider(script) as provider:
        spec = write_sweep(
            tmp_path,
            provider,
            tasks=1,
            name="axes",
            domain_counts=[5],
            positions=["first", "middle", "last"],
            distractor_parts=["both", "instructions", "tools"],
        )
        assert fleet.cli("run", spec).code == 0

    def place(items, own):
        where = items.index(own)
        return (
            "alone"
            if len(items) == 1
            else {0: "first", len(items) - 1: "last"}.get(where, "middle")
        )

    requests = first_requests(provider)
    seen = {(place(sections(r), "stock"), place(r.tool_names, "look_up")): r for r in requests}
    runs = fleet.db.run("SELECT * FROM runs WHERE sweep = 'axes'")
    assert len(runs) == len(seen) == 9
    for run in runs:
        has_tools = run.distractor_parts != "instructions"
        in_prompt = "alone" if run.distractor_parts == "tools" else run.position
        request = seen[in_prompt, run.position if has_tools else "alone"]
        assert run.prompt_tokens == request.usage["prompt_tokens"]
        assert run.tool_count == len(request.tool_names)
        assert run.distractor_calls == has_tools


@pytest.mark.slow
def test_the_example_runs_and_the_stop_rule_drops_a_model(fleet):
    name, tasks = "whole", 6

    code, stdout, stderr = fleet.cli(
        "run", "overload", "--name", name, "--max-tasks", tasks, timeout=600
    )

    assert code == 0, stderr
    assert "Simulated" in stdout
    runs = fleet.db.run(
        """
        SELECT model, outcome, simulated, prompt_tokens,
               job_id IN (SELECT job_id FROM model_calls WHERE sweep = %(name)s) AS called
        FROM runs WHERE sweep = %(name)s
        """,
        name=name,
    )
    assert len(runs) == 5 * (2 * tasks) * 7 * 3
    assert all(run.simulated for run in runs)
    assert {run.outcome for run in runs} == {"passed", "failed", "skipped"}
    assert {run.model for run in runs if run.outcome == "skipped"} == {"brittle"}
    assert not any(run.called for run in runs if run.outcome == "skipped")
    assert max(run.prompt_tokens or 0 for run in runs) > 77_000
    assert fleet.db.run("SELECT FROM pass_rates_by_tag WHERE sweep = %(name)s", name=name)
