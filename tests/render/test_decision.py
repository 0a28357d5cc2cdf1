"""The sentences that open a report, and the choice in `report --json`."""

import json
import re

import pytest

from sweepbench.cli.reading import report
from sweepbench.records.runs import ModelStep
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.spec.agent import AgentSpec
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task

GOOD, CLOSE, POOR = "P" * 18 + "FF", "F" + "P" * 17 + "FF", "P" * 8 + "F" * 12


def cell(letters, model="small", cost=0.01, latency=900, first=0, of=(), **fields):
    """A task for each letter, run once. `of` holds fields of the tasks."""
    steps = (ModelStep(text="", cost_usd=cost, latency_ms=latency),)
    return [
        run
        for n, letter in enumerate(letters, first)
        for run in runs_of(task(f"t{n}", **dict(of)), letter, model=model, steps=steps, **fields)
    ]


def reported(db, runs, **fields):
    store_sweep(db, "s", runs, **fields)
    found = as_record(describe_sweep(db, "s"))
    assert len(re.findall(r"\.(?: |$)", " ".join(found["summary"]))) == len(found["summary"]) <= 5
    return found


def chosen(found):
    return found["choice"] and found["choice"]["model"]


def test_what_does_not_fit_counts_against_the_one_that_it_does_not_fit(db, servers):
    runs = cell("P" * 5 + "U" * 15, cost=0.001) + cell("P" * 16 + "F" * 4, "big", 0.5, 1200)
    store_sweep(db, "s", runs)

    found = json.loads(invoke(report, servers, "s", "--json").stdout)

    why = (
        "passes more often than small (80% of 20 tasks, against 25%; small cannot take 15 of them)"
    )
    assert found["choice"].items() >= {"model": "big", "agent": "react", "axes": {}}.items()
    assert found["choice"]["why"] == f"It {why}."
    assert found["summary"][0] == f"Choose big: it {why}, at $0.50 a run and a p95 of 1,200 ms."
    rates = [(one["model"], one["pass_rate"], one["unscored"]) for one in found["cells"]]
    assert rates == [("big", 0.8, 0), ("small", 1, 15)]
    assert invoke(report, servers, "s").output.startswith("\n".join(found["summary"]))


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("a", "b", "choice", "said"),
    [
        ((GOOD, 0.2), (CLOSE, 0.01), "b", "about as often as a (85% of 20 tasks, against 90%)"),
        ((GOOD, 0.2), (GOOD, 0.01), "b", "costs 1/20 as much"),
        ((GOOD, 0.2), (POOR, 0.01), "a", "more often than b"),
        ((GOOD, 0.01), ("P" * 15 + "F" * 5, 0.02), "a", "at least as often as b"),
        ((GOOD, 0.01, 900), (GOOD, 0.01, 300), "b", "is faster"),
        ((GOOD, 0.2), ("P" * 15 + "F" * 5, 0.01), None, "the lead of a over b, 15 points, is real"),
        ((GOOD, 0.01), (GOOD, 0.0101, 800), None, "cannot choose between a, which passes 90%"),
        ((GOOD, 0.2), (GOOD, None), None, "at an unknown cost"),
        (("PPP", 0.2), ("PPP", 0.01), None, "more tasks would"),
        (("PPPP", 0.2), ("FFFF", 0.01), None, "about 7 more tasks would"),
        (("P" + "F" * 19, 0.2), ("F" * 20, 0.01), None, "cannot choose"),
        (("F" * 8, 0.2), ("F" * 8, 0.01), None, "no set-up passes any task"),
        ((GOOD, 0.2), ("PP" + "E" * 18, 0.01), None, "too few tasks have a result for b"),
        ((GOOD, 0.2), ("U" * 20,), "a", "b cannot take 20 of them"),
        (("P" * 200, 0.2), ("F" * 8 + "P" * 192, 0.01), "a", "more often than b"),
    ],
)
def test_a_set_up_is_chosen_only_for_a_reason(db, a, b, choice, said):
    found = reported(db, cell(a[0], "a", *a[1:]) + cell(b[0], "b", *b[1:]))

    assert chosen(found) == choice
    assert said in " ".join(found["summary"])


def test_set_ups_are_compared_on_the_tasks_that_all_have(db):
    # Faults have taken the hard tasks from one, which leaves it the higher rate.
    found = reported(db, cell("P" * 11 + "FFE" + "E" * 6, "lucky") + cell("P" * 13 + "F" * 7, "b"))

    rates = [(one["model"], one["tasks"], one["pass_rate"]) for one in found["set_ups"]]
    assert rates == [("b", 13, 1), ("lucky", 13, 11 / 13)]


def test_errors_in_a_hard_cell_do_not_raise_the_rate_of_the_set_up_that_met_them(db):
    runs = [
        run
        for model, hard in (("steady", "FFF"), ("flaky", "FEE"))
        for fault, letters in (("none", "PPP"), ("timeout", hard))
        for n in range(20)
        for run in runs_of(f"t{n}", letters, model=model, axes={"tool_faults": fault})
    ]

    found = reported(db, runs)

    assert found["choice"] is None
    assert [one["pass_rate"] for one in found["set_ups"]] == [0.5, 0.5]


def test_an_open_choice_names_the_set_up_that_passes_most(db):
    runs = cell("P" * 20, "top", 0.2) + cell("F" + "P" * 19, "cheap") + cell("F" * 20, "bad")

    found = reported(db, runs + cell(CLOSE, "cheapest", 0.001))

    assert found["summary"][0].startswith("The data cannot choose among 3 of the 4 set-ups; top ")


def test_each_class_has_one_choice(db):
    easy, hard = {"of": {"task_class": "easy"}}, {"of": {"task_class": "hard"}, "first": 12}
    runs = [
        run for model in (("big", 0.2), ("small", 0.01)) for run in cell("P" * 12, *model, **easy)
    ]
    runs += cell("P" * 9 + "FFF", "big", 0.2, **hard) + cell("F" * 12, "small", 0.01, **hard)

    found = reported(db, runs)

    assert chosen(found) == "big"
    assert {one["task_class"]: chosen(one) for one in found["classes"]} == {
        "easy": "small",
        "hard": "big",
    }
    assert found["summary"][1].startswith("big is weakest on the class hard, where it passes 75%")


def test_the_choice_is_made_at_the_largest_count_and_says_where_each_breaks(db):
    runs = [run for model in ("steady", "fading") for run in cell("P" * 20, model)]
    runs += cell(GOOD, "steady", domain_count=7) + cell(POOR, "fading", domain_count=7)
    runs += cell("P" * 16 + "F" * 4, "steady", domain_count=43, reason="missing_call")
    runs += cell("U" * 20, "fading", domain_count=43)

    decision, breaks, fails, doubt = reported(db, runs)["summary"]

    assert decision.startswith("At 43 domains, choose steady: it passes more often than fading")
    assert breaks == (
        "steady shows no clear fall up to 43 domains (100% to 80%); "
        "fading breaks at 7 domains (100% to 40%)."
    )
    assert fails.startswith("steady most often fails because a required tool call was not made")
    assert "(missing_call, 4 of 6 failures)" in fails
    assert re.fullmatch(r".* the fall of steady by 20 points is real; about \d+ more .*", doubt)


def test_a_single_position_is_not_named_though_the_control_has_none(db):
    later = cell(CLOSE, latency=131_086, domain_count=6, position="last")
    decision, fall, *_ = reported(db, cell(GOOD) + later)["summary"]
    assert decision == (
        "At 6 domains, small passes 85% of 20 tasks, at $0.01 a run and a p95 of 131.1 s."
    )
    assert fall == "small shows no clear fall up to 6 domains (90% to 85%)."


def test_pooled_datasets_show_a_fall_that_none_shows_alone(db):
    runs = [
        run
        for first, dataset in ((0, "one"), (6, "two"))
        for count, letters in ((1, "PPPPPP"), (9, "PFFFFF"))
        for run in cell(letters, first=first, dataset=dataset, domain_count=count)
    ]

    found = reported(db, runs)

    assert found["choice"] is None
    assert found["summary"][1] == (
        "small breaks at the largest count, over all datasets (100% to 17%)."
    )


def test_a_condition_is_never_chosen_but_another_axis_is(db):
    runs = [
        run
        for prompt, cells in (("old", (POOR, POOR)), ("new", ("P" * 20, "P" * 15 + "F" * 5)))
        for fault, letters in zip(("none", "timeout"), cells, strict=True)
        for run in cell(letters, axes={"system_prompt": prompt, "tool_faults": fault})
    ]

    found = reported(db, runs)

    assert found["choice"]["axes"] == {"system_prompt": "new"}
    assert (found["choice"]["tasks"], found["choice"]["pass_rate"]) == (20, 35 / 40)
    assert re.search("is weakest with .*timeout.*, where it passes 75%", found["summary"][1])


def test_neither_the_oracle_nor_a_simulated_model_is_chosen_over_a_real_one(db):
    runs = cell(GOOD, "a") + cell(POOR, "b") + cell("P" * 20, "dry", 0)
    runs += cell("P" * 20, "a", 0, agent="oracle")
    agents = [AgentSpec(name="react"), AgentSpec(name="oracle", kind="oracle")]

    choice = reported(db, runs, simulated=["dry"], spec={"agents": agents})["choice"]

    assert (choice["model"], choice["agent"]) == ("a", "react")


def test_a_set_up_that_the_stop_rule_ended_has_lost(db):
    runs = cell(GOOD, "a") + cell(POOR, "b") + cell(CLOSE, "a", domain_count=4)

    found = reported(db, runs + cell("S" * 20, "b", domain_count=4, reason="stop_below"))

    assert found["summary"][0].startswith("At 4 domains, choose a: it outlasted b")


def test_a_sweep_under_way_decides_only_so_far(db):
    found = reported(db, cell(GOOD + ".", "a") + cell(POOR + "R", "b"), state="active")

    assert found["summary"][0].startswith("So far, choose a")
