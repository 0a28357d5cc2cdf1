import re
from pathlib import Path

import pytest

from sweepbench.analysis.reporting.contrasts import Overload
from sweepbench.cli.report import report
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render.glossary import REASONS
from sweepbench.render.reporting.choices import frontiers
from sweepbench.render.reporting.findings import find_findings
from sweepbench.render.reporting.headline import find_headline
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
    assert findings(db, runs)[3].startswith(
        "Of the models, z is significantly better than c, and does not differ significantly from b."
        " Its lead in points, over the cells that they share: +10 on b (p = 1.000), +100 on c"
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
    assert "The rates leave out 4 runs: 2 pending" in output
    assert "0.0%" not in output


def choices(db, runs):
    store_sweep(db, "s", runs)
    [frontier] = frontiers(describe_sweep(db, "s"))
    return [name for name, _ in frontier.choices], frontier.contests["1 domain"]


def test_a_choice_is_level_with_the_best_and_not_matched_on_all_three(db):
    good, close = "P" * 18 + "FF", "P" * 17 + "FFF"
    runs = cell(good, model="top", **using(0.05, 900)) + cell(close, model="cheap", **using(0, 900))
    runs += cell(close, model="twin", **using(0, 900)) + cell("UU", model="unfit")
    runs += cell(close, model="dear", **using(0.05, 900))
    runs += cell("PF" * 10, model="fast", **using(0, 5))
    runs += cell(close, model="unpriced", **using(None, 1))
    chosen, contest = choices(db, runs)
    assert chosen == ["top", "cheap", "twin", "unpriced"]
    assert contest["dear"].beaten_by == ("cheap", "top", "twin")
    assert [contest[name].standing for name in ("fast", "unfit")] == ["worse", "unscored"]


@pytest.mark.parametrize(
    ("best", "cheap", "expected"),
    [
        ("PP", "FF", ["best"]),
        ("PPPP", "PFFF", ["best"]),
        ("PPPPPP", "PPFFFF", ["best"]),
        ("PFFFFF", "FFFFFF", ["best"]),
        ("FF", "FF", []),
    ],
)
def test_too_few_tasks_to_separate_do_not_make_a_poor_model_a_choice(db, best, cheap, expected):
    runs = cell(best, model="best", **using(1, 900)) + cell(cheap, model="cheap", **using(0, 5))
    assert choices(db, runs)[0] == expected


def test_the_headline_pools_datasets_and_says_what_holds_up_at_what_cost(db, servers):
    runs = [
        run
        for dataset in ("one", "two")
        for agent, late, cost in (
            ("react", "PFFFFF", 0.08),
            ("swarm", "PPPPPP", 0.02),
            ("x", "U", 0),
        )
        for count, letters in ((1, "PPPPPP"), (4, "PPPPPP"), (9, late))
        for n, letter in enumerate(letters)
        for run in runs_of(
            f"{dataset}{n}",
            letter,
            dataset=dataset,
            agent=agent,
            domain_count=count,
            **using(cost, 1),
        )
    ]
    store_sweep(db, "s", runs)
    headline = find_headline(describe_sweep(db, "s"))
    assert headline.claim == (
        "At 9 domains, swarm agent passes most: it goes from 100% to 100%, at $0.0200 a run. "
        "The steepest fall is that of react agent: from 100% to 17%, at $0.0800 a run."
    )
    assert headline.evidence.startswith(
        "The fall is significant for react agent. The lead of swarm agent is significant. "
        "Nothing could be compared there for x agent. This rests on the 12 tasks"
    )
    assert headline.set_ups[1].p_corrected == pytest.approx(3 * 2 / 2**10)
    output = invoke(report, servers, "s").output
    assert output.index(headline.claim) < output.index("Findings on one")


def test_the_headline_claims_no_lead_that_may_be_chance(db):
    runs = [run for model in "ab" for run in cell("PPP", model=model)]
    runs += cell("PPF", model="a", domain_count=4) + cell("PFF", model="b", domain_count=4)
    store_sweep(db, "s", runs)
    evidence = find_headline(describe_sweep(db, "s")).evidence
    assert evidence.startswith("No fall is significant. The data cannot separate a from b.")


def test_on_one_dataset_the_headline_agrees_with_the_findings(db):
    # Seven tasks fall, which is significant among three tests and not among seven.
    runs = [r for m in "ab" for n in (1, 2, 3) for r in cell("P" * 7, model=m, domain_count=n)]
    runs += cell("P" * 7, model="a", domain_count=4) + cell("F" * 7, model="b", domain_count=4)
    assert "b is not significantly worse" in " ".join(findings(db, runs))
    assert find_headline(describe_sweep(db, "s")).evidence.startswith("No fall is significant.")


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
    assert ["small", "dates", "1", "50.0%", "0-100%", "0"] in table
    assert ["small", "missing_call", "1", f"sweepbench show {failed}"] in table
    assert ["small", "error", "server_error", "1", f"sweepbench show {erred}"] in table
    assert ["small", "1", "1,500 ms", "1,500 ms", "$0.0200", "$0.0400"] in table
    assert ["small", "1", "10 ms", "10 ms", "-", "-"] in table
    assert ["small", "1", "50.0%", "-", "-", "-"] in table
    assert output.endswith(f"missing_call. It never booked.\n  sweepbench show {failed}\n")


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
