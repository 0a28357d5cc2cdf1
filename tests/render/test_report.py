import random
import re
from pathlib import Path

import pytest

from sweepbench.analysis.reporting.contrasts import Overload
from sweepbench.cli.reading import report
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render.glossary import REASONS
from sweepbench.render.reporting.findings import find_findings
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.terminal.summary import print_summary
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task


def cell(letters, **fields):
    """A task for each letter, run once."""
    return [run for n, letter in enumerate(letters) for run in runs_of(f"t{n}", letter, **fields)]


def using(cost, latency):
    return {"steps": (ModelStep(text="", cost_usd=cost, latency_ms=latency),)}


def findings(db, runs):
    store_sweep(db, "s", runs)
    return list(map(str, find_findings(describe_sweep(db, "s"))["tasks"]))


def rows(output):
    return [re.split(r"\s{2,}", line.strip()) for line in output.splitlines()]


def test_the_summary_gives_rates_counts_and_no_rate_where_nothing_is_scored(db, capsys):
    store_sweep(db, "s", cell("PPPFE") + cell("UU", domain_count=8), simulated=["small"])
    print_summary(db, "s")
    _, header, _, control, crowded, notice = rows(capsys.readouterr().out)
    assert header == ["model", "domains", "pass rate", "95% CI", "scored", "left out"]
    [(low, high)] = db.run("SELECT ci_low, ci_high FROM pass_rates WHERE domain_count = 1")
    assert control == ["small", "1", "75.0%", f"{low * 100:.0f}-{high * 100:.0f}%", "4", "1"]
    assert crowded == ["small", "8", "-", "-", "0", "2"]
    assert notice[0].startswith("Simulated results")


def test_the_summary_fits_80_columns_and_marks_only_the_simulated_model(db, capsys):
    runs = [
        run
        for dataset in ("calendar_scheduling_v1", "customer_support_v1")
        for model in ("ollama/qwen3:8b", "dry")
        for agent in ("react", "supervisor")
        for position in ("first", "middle")
        for run in cell(
            "PP", dataset=dataset, model=model, agent=agent, position=position, domain_count=4
        )
    ]
    store_sweep(db, "s", runs, simulated=["dry"])
    print_summary(db, "s")
    output = capsys.readouterr().out
    assert max(map(len, output.splitlines())) <= 80
    assert output.count("100.0%") == 16 and output.count("supervisor, middle") == 4
    assert "dry (simulated)" in output and "8b (simulated)" not in output


def test_the_first_significant_drop_is_named_with_its_corrected_p_value(db):
    runs = cell("P" * 10) + cell("FF" + "P" * 8, domain_count=2)
    runs += cell("F" * 8 + "PP", domain_count=4) + cell("F" * 10, domain_count=8)
    # Eight tasks move one way: 2 / 2**8, doubled for being the second smallest of three.
    assert findings(db, runs + cell("S" * 10, domain_count=16))[0] == (
        "small is first significantly worse than its control at 4 domains. It passes 20% against "
        "100% (10 tasks, p = 0.016). Nothing could be compared at 16 domains."
    )


def test_a_drop_that_only_an_uncorrected_test_would_find_is_not_claimed(db):
    runs = cell("P" * 10) + cell("P" * 10, domain_count=2) + cell("FFFFFFPPPP", domain_count=4)
    first = findings(db, runs)[0]
    contrasts = describe_sweep(db, "s").contrasts
    assert min(found.difference.p_value for found in contrasts.values()) < 0.05
    assert first.startswith("small is not significantly worse than its control up to 4 domains.")
    assert "The data cannot tell" in first


def test_a_gain_is_not_called_a_drop(db):
    first = findings(db, cell("F" * 10) + cell("P" * 10, domain_count=4))[0]
    assert "is not significantly worse" in first and "significantly better at 4 domains" in first


def test_without_a_control_the_smallest_count_is_the_baseline(db):
    first = findings(db, cell("P" * 8, domain_count=3) + cell("F" * 8, domain_count=9))[0]
    assert first.startswith("small is first significantly worse at 9 domains than at 3 domains.")


def test_every_position_is_tested_against_the_one_control(db):
    runs = cell("P" * 10) + cell("P" * 10, domain_count=4)
    found = findings(db, runs + cell("F" * 10, domain_count=4, position="middle"))
    assert found[0].startswith("small (middle position) is first significantly worse")
    assert found[1].startswith("small (first position) is not significantly worse")
    assert found[2].startswith("Of the positions, first is significantly better than middle.")
    assert sum(isinstance(q, Overload) for q in describe_sweep(db, "s").contrasts) == 2


def test_models_are_ranked_only_as_far_as_the_data_allows(db):
    runs = cell("P" * 10, model="z") + cell("F" + "P" * 9, model="b") + cell("F" * 10, model="c")
    assert findings(db, runs)[0].startswith(
        "Of the models, z is significantly better than c, and does not differ significantly from b."
        " Its lead in points: +10 on b (p = 1.000), +100 on c"
    )


def test_repeats_of_few_tasks_prove_nothing(db):
    runs = [
        run
        for name in ("a", "b", "c")
        for run in runs_of(name, "P" * 20) + runs_of(name, "F" * 20, domain_count=4)
    ]
    assert "too few tasks for any gap to be significant" in findings(db, runs)[0]


def test_many_inconclusive_set_ups_share_one_sentence(db):
    runs = [r for m in "abcdef" for n in (1, 2) for r in cell("PF", model=m, domain_count=n)]
    assert findings(db, runs)[0].startswith("In 6 set-ups, no change with more domains is")


def test_a_sweep_with_nothing_scored_concludes_nothing(db, servers):
    store_sweep(db, "s", cell("..RE"), state="active")
    output = invoke(report, servers, "s").output
    assert "No run is scored" in output and "is incomplete" in output
    assert ["small", "pending", "-", "2"] in [row[:4] for row in rows(output)]
    assert "0.0%" not in output


def test_the_reports_rates_are_those_of_the_views(db):
    chance = random.Random(0)
    tasks = [
        task(
            f"t{n}",
            task_class=chance.choice("ab"),
            expected_tool_calls=chance.choice([None, [], [{"name": "a"}] * 3]),
            doing_nothing_passes=chance.choice([None, None, True, False]),
        )
        for n in range(14)
    ]
    runs = [
        run
        for what in tasks
        for count in (1, 2, 3)
        for run in runs_of(
            what,
            chance.choices("PPPFFEUS" if count < 3 else "EU", k=chance.randint(1, 4)),
            domain_count=count,
            reason="goal" if count == 2 else None,
            steps=(ModelStep(text="", input_tokens=chance.randint(1, 99)),),
        )
    ]
    store_sweep(db, "s", runs)
    overview = describe_sweep(db, "s")

    for rates, view, group in (
        (overview.rates, "pass_rates", "''"),
        (overview.by_class, "pass_rates_by_task_class", "task_class"),
        (overview.by_length, "pass_rates_by_trajectory_length", "length_group"),
    ):
        stored = db.run(
            f"""
            SELECT domain_count, {group}::text, simulated, is_control, tasks, scored, unscored,
                   pass_rate, ci_low, ci_high, prompt_tokens, stopped_early, doing_nothing_rate
            FROM {view} ORDER BY 1, ({group}::text) COLLATE "C"
            """
        )
        own = [(rate.cell.domain_count, *list(vars(rate).values())[1:13]) for rate in rates]
        assert own == [pytest.approx(tuple(row)) for row in stored]


def test_every_reason_in_the_manual_is_explained():
    manual = (Path(__file__).parents[2] / "docs/scoring.md").read_text(encoding="utf-8")
    table = manual.partition("| `reason` | Meaning |")[2].partition("\n\n")[0]
    first_column = "".join(re.findall(r"^\|([^|]+)", table, re.MULTILINE))
    assert {"rubric"} < set(re.findall(r"`(\w+)`", first_column)) <= set(REASONS)


def test_the_report_has_each_table_and_leads_to_the_failed_jobs(db, servers):
    steps = (
        ModelStep(text="", cost_usd=0.02, latency_ms=1500),
        ToolCall(name="a"),
        ToolCall(name="a", status="failed"),
    )
    long = task("long", task_class="edit", tags=["dates"], expected_tool_calls=[{"name": "a"}] * 3)
    short = task("short", task_class="debug", expected_tool_calls=[])
    runs = runs_of(long, "PF", steps=steps, reason="missing_call", detail="It never booked.")
    runs += runs_of(short, "P", **using(None, 10)) + runs_of(short, "E", reason="server_error")
    _, failed, _, erred = store_sweep(db, "s", runs)
    output = invoke(report, servers, "s").output
    table = rows(output)
    assert "3 runs scored, 1 left out, cost unknown" in output
    assert all(words in output for words in ("by task class", "under 3 calls", "3 or more calls"))
    assert ["small", "dates", "1", "50.0%", "0-100%"] in table
    assert ["missing_call", "1", "1", f"sweepbench show {failed}"] in table
    assert ["small", "error", "server_error", "1", f"sweepbench show {erred}"] in table
    assert ["small", "1", "1,500 ms", "1,500 ms", "$0.02", "$0.04"] in table
    assert ["small", "1", "10 ms", "10 ms", "-", "-"] in table
    assert ["small", "1", "50.0%", "-", "-", "-"] in table


def test_markup_and_escape_codes_stay_text(db, servers):
    odd = "[red]x[/]\x1b[2J"
    what = task(odd, task_class=odd, tags=[odd])
    store_sweep(db, odd, runs_of(what, "FE", model=odd, dataset=odd, detail=odd))
    output = invoke(report, servers, odd).output
    assert "\x1b" not in output and "[red]x[/]\\x1b[2J passes 0%" in output


def test_bad_input_names_the_fix_and_leaves_no_file(db, servers, tmp_path):
    store_sweep(db, "nightly", cell("P"))
    with pytest.raises(SweepbenchError, match="Did you mean 'nightly'"):
        invoke(report, servers, "nighty", "--html", tmp_path / "page.html")
    with pytest.raises(SweepbenchError, match="Cannot write"):
        invoke(report, servers, "nightly", "--html", tmp_path / "absent" / "page.html")
    assert list(tmp_path.iterdir()) == []
