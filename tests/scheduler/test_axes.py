"""The spec's own axes and the per-task draw, from the spec to the views and the findings."""

import json
from collections import Counter, defaultdict

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.db.reading.query import VIEWS
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.gating.checked import check
from sweepbench.render.reporting.findings import find_findings, method
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved, write_sweep
from tests.support.replies import text

TEMPERATURE = "params.temperature"
WITHOUT_ROWS = (
    *("pass_rates_by_tag", "failure_reasons", "labels", "replies"),
    *("breaking_points", "standings", "scores", "mean_scores", "fault_effects"),
)


def fails_when_hot(request):
    return text("No idea.") if request.body.get("temperature") else well_behaved(request)


def test_each_combination_is_sent_and_stored_under_its_labels(sweep):
    sweep.folder.mkdir()
    (sweep.folder / "long.md").write_text("Be thorough.\n")
    axes = {
        TEMPERATURE: [0, 0.7, None],
        "params.reasoning.effort": {"quick": "low"},
        "system_prompt": {"short": "Be brief.", "long": {"file": "long.md"}},
    }
    sweep.run(judged=True, axes=axes, model={"params": {"temperature": 1, "reasoning": {"a": 1}}})

    sent = {
        (r.body.get("temperature"), r.messages[0]["content"].partition("\n")[0])
        for r in sweep.requests()
    }
    assert sent == {(t, p) for t in (0, 0.7, None) for p in ("Be brief.", "Be thorough.")}
    assert all(r.body["reasoning"] == {"a": 1, "effort": "low"} for r in sweep.requests())
    assert not any("temperature" in r.body for r in sweep.requests("judge"))
    turns = [s for run in sweep.rows("runs") for s in run.trajectory if s["type"] == "model"]
    assert {tuple(turn["treatments"]) for turn in turns} == {("system_prompt", "params")}
    expected = {(t, "quick", p) for t in (0, 0.7, None) for p in ("short", "long")}
    for view in VIEWS.keys() - {"sweeps", *WITHOUT_ROWS}:
        stored = [row.axes for row in sweep.rows(view) if row.axes is not None]
        assert {tuple(labels[name] for name in axes) for labels in stored} == expected, view


def test_an_input_reaches_the_users_own_agent(sweep):
    sweep.folder.mkdir()
    (sweep.folder / "agent.py").write_text(
        "def build(model, tools, system_prompt, inputs):\n"
        "    return lambda _: str(sorted(inputs.items()))\n"
    )
    agents = [{"name": "mine", "factory": "agent.py:build", "own_model": True}]
    sweep.run(agents=agents, axes={"inputs.top_k": [3, 10]}, task={"agent_inputs": {"a": 1}})
    replies = {run.axes["inputs.top_k"]: run.reply for run in sweep.rows("runs")}
    assert replies == {3: "[('a', 1), ('top_k', 3)]", 10: "[('a', 1), ('top_k', 10)]"}


@pytest.mark.parametrize(
    "bound", ["temperature=1, top_p=0.5", "extra_body={'temperature': 1, 'top_p': 0.5}"]
)
def test_an_axis_outranks_what_the_users_own_agent_binds(sweep, bound):
    sweep.folder.mkdir()
    (sweep.folder / "agent.py").write_text(
        f"def build(model, tools, system_prompt):\n    return model.bind({bound})\n"
    )
    agents = [{"name": "mine", "factory": "agent.py:build"}]
    sweep.run(agents=agents, axes={TEMPERATURE: [0, 0.7, None]})
    sent = {(r.body.get("temperature"), r.body["top_p"]) for r in sweep.requests()}
    assert sent == {(0, 0.5), (0.7, 0.5), (None, 0.5)}


def test_one_stated_price_cannot_stand_for_several_service_tiers(sweep):
    priced = {"price": {"input": 1, "output": 1}}
    with pytest.raises(InputError, match="that of one service tier"):
        sweep.submit(model=priced, axes={"params.service_tier": ["flex", "priority"]})


def test_the_estimate_prices_each_cell_with_its_own_params(sweep):
    def costs(models, **settings):
        spec = write_sweep(sweep.folder, sweep.provider, models=models, **settings)
        return [cell.cost_usd for cell in estimate(make_plan(load_study(spec)), 1).cells]

    tiers, listed = ["flex", "priority"], {"provider": "openai", "model": "gpt-5"}
    apart = costs([listed | {"name": tier, "params": {"service_tier": tier}} for tier in tiers])
    assert costs([listed], axes={"params.service_tier": tiers}) == apart
    assert apart[0] < apart[1]


def test_a_value_under_a_new_label_is_not_paid_for_again(sweep):
    sweep.run(axes={TEMPERATURE: [0, 0.7]})
    with pytest.raises(InputError, match=r"the label 0\.7 of params.temperature has become 'warm'"):
        sweep.submit(axes={TEMPERATURE: {"warm": 0.7}})


def test_a_sweep_grows_by_a_value_and_refuses_a_changed_one(sweep):
    sweep.run(axes={"system_prompt": {"a": "One."}})
    sweep.run(axes={"system_prompt": {"b": "Two."}})
    sweep.run(axes={"system_prompt": {"a": "One.", "b": "Two."}})
    assert len(sweep.requests()) == 4
    with pytest.raises(InputError, match="the value 'a' of system_prompt has changed"):
        sweep.submit(axes={"system_prompt": {"a": "Three."}})


@pytest.mark.slow
def test_findings_compare_and_check_tell_the_values_apart(sweep):
    sweep.script(fails_when_hot)
    sweep.run(12, axes={TEMPERATURE: [0, 0.7]})

    said = " ".join(map(str, find_findings(describe_sweep(sweep.db, sweep.name))["tasks"]))
    assert "temperature 0 is significantly better than temperature 0.7" in said
    cold, hot = (Side(sweep.name, axes=((TEMPERATURE, value),)) for value in ("0", "0.7"))
    gap = compare(sweep.db, cold, hot).gaps[0]
    assert (gap.pass_rate_a, gap.pass_rate_b) == (1, 0)
    assert "temperature 0 vs temperature 0.7" in gap.cell_label
    [breach] = check(sweep.db, sweep.name, Gates(min_pass_rate=0.5)).breaches
    assert breach.cell.columns["axes"] == {TEMPERATURE: 0.7}


@pytest.mark.parametrize(
    ("axes", "said"),
    [
        ({"temperature": [0]}, "write `params.temperature`"),
        ({"params": {"temperature": [0]}}, "its own line"),
        ({"positions": ["last"]}, "Move it out of `axes`"),
        ({TEMPERATURE: []}, "no value"),
        ({TEMPERATURE: [0, 0.0]}, "paid for twice"),
        ({TEMPERATURE: {"a": 1, "b": 1}}, "paid for twice"),
        ({"params.stop": [["a"], ["b"]]}, "results need a name"),
        ({"params.api_key": ["one", "two"]}, "must not hold a key"),
        ({"params.n": [1, 5]}, "only one reply is read"),
        ({"params.a": [1], "params.a.b": [1]}, "a part of the axis"),
        ({"system_prompt": [{"file": "gone.md"}]}, "there is no file"),
        ({"system_prompt": [3]}, "a prompt is text"),
        ({"inputs.top_k": [1, 2]}, "only your own agent gets inputs"),
        ({f"params.p{n}": list(range(10)) for n in range(9)}, "over the limit of 1,000"),
        ([TEMPERATURE], "it must map each axis"),
    ],
)
def test_a_bad_axis_is_refused(sweep, axes, said):
    with pytest.raises(InputError, match=f"spec.yaml.*axes.*{said}"):
        sweep.submit(axes=axes)


def distractors_by_task(sweep):
    """For each task, the tools that it was offered, from the smallest domain count up."""
    offered = defaultdict(list)
    for request in sweep.requests():
        if request.turn == 0:
            offered[request.item].append(request.tool_names)
    return {item: sorted(lists, key=len) for item, lists in offered.items()}


def test_each_task_draws_its_own_distractors_and_they_nest(sweep):
    sweep.run(6, domain_counts=[1, 2, 4], distractor_draw="per_task", repeats=2)
    offered = distractors_by_task(sweep)
    for control, _, few, few_again, many, _ in offered.values():
        assert few == few_again
        assert (control, few) == (many[: len(control)], many[: len(few)])
    assert len({json.dumps(lists[-1]) for lists in offered.values()}) == 6
    assert "unlucky" not in method(describe_sweep(sweep.db, sweep.name))
    with pytest.raises(InputError, match="distractor_draw: it has changed"):
        sweep.submit(6, domain_counts=[1, 2, 4])


def test_a_shared_draw_says_what_it_cannot_tell(sweep):
    sweep.run(3, domain_counts=[1, 4])
    assert len(Counter(json.dumps(lists) for lists in distractors_by_task(sweep).values())) == 1
    assert "one unlucky distractor" in method(describe_sweep(sweep.db, sweep.name))


def test_the_estimate_shows_what_a_draw_per_task_costs_in_caching(sweep):
    def uncached(draw):
        spec = write_sweep(
            sweep.folder, sweep.provider, 10, domain_counts=[8], distractor_draw=draw
        )
        return estimate(make_plan(load_study(spec)), 1).uncached_prompt_tokens

    assert 8 < uncached("per_task") / uncached("shared") < 12
