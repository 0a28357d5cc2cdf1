"""`check` exits 0 only on evidence, and otherwise says what is missing."""

import json
from xml.etree import ElementTree

import pytest

from benchmarks.gates import RACES, Suite, exit_codes
from sweepbench.cli.comparing import check
from sweepbench.errors import Exit
from sweepbench.records.runs import ModelStep, ToolCall
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task


def suite(outcomes, task_class="general", cost=0.01, labels=None, **fields):
    """A task for each word of `outcomes`. A dash leaves that task out."""
    fields.setdefault("steps", (ModelStep(text="", cost_usd=cost),))
    return [
        run
        for number, letters in enumerate(outcomes.split())
        for run in runs_of(
            task(f"{task_class}{number}", **{"task_class": task_class} | (labels or {})),
            letters.strip("-"),
            **fields,
        )
    ]


@pytest.fixture
def gate(db, servers):
    def gate(old, new, *options):
        store_sweep(db, "new", suite(new) if isinstance(new, str) else new)
        if old:
            store_sweep(db, "old", suite(old) if isinstance(old, str) else old)
            options += ("--baseline", "old")
        return invoke(check, servers, "new", *options)

    return gate


def test_a_task_that_does_not_fit_counts_against_the_pass_rate(gate):
    done = gate(None, "U " * 18 + "P P", "--min-pass-rate", 0.95)
    assert done.exit_code == 1
    assert done.stdout.startswith("Failed: new. Pass rate 10.0%; cost per run $0.01.\n")
    assert "18 tasks that the model cannot fit" in done.stdout


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("old", "new", "code", "said"),
    [
        ("P " * 20, "U " * 18 + "P P", 1, "100.0% to 10.0%"),
        ("P " * 20, "U " * 20, 1, "100.0% to 0.0%"),
        ("U U " + "P " * 18, "U U " + "P " * 18, 0, "on 18 tasks"),
        ("U " * 18 + "P P", "F " * 18 + "P P", 3, "scored only 2 of this sweep's 20 tasks"),
        ("E " * 18 + "P P", "F " * 18 + "P P", 3, "no result for 18 of 20 runs"),
        ("PEE " * 20, "PPP " * 20, 3, "no result for 40 of 60 runs"),
        ("E " * 5 + "P " * 55, "F " * 5 + "P " * 55, 3, "5 not scored in the baseline"),
        ("E " * 5 + "P " * 15, "P " * 20, 0, "on 15 tasks"),
        ("P " * 20, "S " * 18 + "P P", 3, "18 not scored in this sweep"),
        ("P " * 20, "- " + "P " * 19, 3, "1 gone from this sweep"),
        ("F " + "P " * 19, "- " + "P " * 19, 0, "on 19 tasks"),
        ("P P", "P P " + "F " * 18, 3, "scored only 2 of this sweep's 20 tasks"),
        ("P " * 20, "P " * 20 + "F F", 0, "on 20 tasks"),
        ("P " * 20, "- " * 10 + "F " * 10, 1, "a regression"),
    ],
)
def test_what_was_not_compared_never_passes_for_evidence(gate, old, new, code, said):
    done = gate(old, new)
    assert (done.exit_code, said in done.stdout) == (code, True), done.stdout


@pytest.mark.sample(1)
@pytest.mark.parametrize(("edited", "code"), [(2, 0), (3, 3), (20, 3)])
def test_a_few_tasks_may_be_edited_without_a_new_baseline(gate, edited, code):
    new = suite("F " * edited, labels={"state": {"a": 1}})
    new += suite("- " * edited + "P " * (20 - edited))
    assert gate("P " * 20, new).exit_code == code


@pytest.mark.sample(1)
@pytest.mark.parametrize("lost", [{"model": "big"}, {"domain_count": 9}, {"dataset": "more"}])
def test_a_cell_that_vanished_is_missing_evidence(gate, lost):
    done = gate(suite("P " * 9) + suite("P " * 9, "other", **lost), "P " * 9)
    assert done.exit_code == 3 and "this sweep has no such cell" in done.stdout


def test_sweeps_with_nothing_in_common_cannot_tell(gate):
    done = gate("P " * 9, suite("F " * 9, domain_count=9))
    assert done.exit_code == 3
    assert done.stdout.startswith("Cannot tell: new against old. Pass rate unknown to 0.0%;")


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("P", "F", 3),
        ("P P P P", "F F F F", 3),
        ("P P P P", "F P P P", 3),
        ("P " * 5, "F " * 5, 1),
        ("P " * 6, "F F F F P P", 3),
        ("P " * 20, "F " * 4 + "P " * 16, 3),
        ("PPPPP " * 40, "FFFFF " * 2 + "PPPPP " * 38, 3),
        ("P", "P", 0),
        ("P F P", "P F P", 0),
        ("P F P", "F P P", 0),
        ("P " * 20, "F " + "P " * 19, 0),
        ("PPFPP PFPPP PPPPP", "PFFPP PPPPP PPPFP", 0),
    ],
)
def test_a_fall_that_the_test_cannot_confirm_passes_only_as_noise(gate, old, new, code):
    assert gate(old, new).exit_code == code


@pytest.mark.sample(1)
@pytest.mark.parametrize("size", [1, 3, 5])
def test_a_small_class_that_collapses_in_a_large_suite_does_not_pass(gate, size):
    old = suite("P F " * 5 + "P " * 30) + suite("P " * size, "rare")
    new = suite("F P " * 5 + "P " * 30) + suite("F " * size, "rare")
    done = gate(old, new, "--json")
    assert done.exit_code == 3
    findings = json.loads(done.stdout)["findings"]
    assert [f["task_class"] for f in findings if f["status"] == "unknown"] == ["rare"]


@pytest.mark.sample(1)
@pytest.mark.parametrize(("limit", "code"), [(0.25, 0), (0.2, 1)])
def test_max_drop_decides_a_fall_that_the_test_cannot(gate, limit, code):
    assert gate("P P P P", "F P P P", "--max-drop", limit).exit_code == code


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("new", "option", "said"),
    [
        (suite("P P") + suite("P", "x", cost=None), "--max-cost-usd", "give the model a `price`"),
        (suite("P P"), "--max-tool-failure-rate", "no tool call was seen"),
        (suite("U U"), "--max-p95-ms", "nothing was scored"),
        (suite("S S"), "--min-pass-rate", "nothing was scored"),
        (suite("P S S"), "--min-pass-rate", "only 1 of 3 tasks are scored"),
        (suite("P U U"), "--max-cost-usd", "only 1 of 3 tasks are scored"),
    ],
)
def test_a_limit_on_an_unknown_figure_cannot_tell(gate, new, option, said):
    done = gate(None, new, option, 1)
    assert (done.exit_code, said in done.stdout) == (3, True), done.stdout


def test_a_class_may_need_no_tool(gate):
    new = suite("P", "chat") + suite("P", steps=(ToolCall(name="f"),))
    assert gate(None, new, "--max-tool-failure-rate", 0).exit_code == 0


@pytest.mark.sample(1)
@pytest.mark.parametrize(("limit", "code"), [(0.2, 0), (0.19999, 1)])
def test_the_cost_limit_is_on_the_mean_run(gate, limit, code):
    new = suite("PFP", cost=0.1) + suite("- F", cost=0.5)
    done = gate(None, new, "--max-cost-usd", limit)
    assert done.exit_code == code and "cost per run 0.20" in done.stdout


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("before", "after", "limit", "code"),
    [
        *((0.01, 0.011, limit, code) for limit, code in ((0.1, 0), (0.099, 1))),
        *((0.01, 0.03, limit, code) for limit, code in ((2, 0), (1.5, 1))),
        (0.01, 0.001, 0, 0),
        (0, 0, 0, 0),
        (0, 0.01, 9, 1),
        (None, 0.01, 9, 3),
        (0.01, None, 9, 3),
    ],
)
def test_cost_may_rise_by_a_fraction(gate, before, after, limit, code):
    old, new = suite("P P", cost=before), suite("P P", cost=after)
    assert gate(old, new, "--max-cost-rise", limit, "--json").exit_code == code


def test_every_format_opens_with_the_change_in_pass_rate_and_cost(gate, servers, tmp_path):
    done = gate("P P P P", suite("F F P P", cost=0.03), "--junit", junit := tmp_path / "j.xml")
    line = (
        "Cannot tell: new against old. Pass rate 100.0% to 50.0% (-50.0 points) on 4 tasks; "
        "cost per run $0.01 to $0.03 (+200%)."
    )
    assert done.stdout.splitlines()[0] == line
    markdown, as_json = (
        invoke(check, servers, "new", "--baseline", "old", form).stdout
        for form in ("--markdown", "--json")
    )
    assert markdown.splitlines()[0].replace("`", "") == f"### {line}"
    assert "too few tasks fell" in markdown and "held" not in markdown
    assert json.loads(as_json)["verdict"] == line
    [cases] = ElementTree.parse(junit).getroot()
    assert (cases.get("errors"), cases.get("failures")) == ("1", "0")
    assert cases.findtext("system-out") == line and cases.find("testcase/error") is not None


@pytest.mark.slow
def test_an_unchanged_noisy_agent_mostly_passes_a_small_suite():
    assert exit_codes(Suite(tasks=12, repeats=3, classes=3), 100)[Exit.DONE] >= 88


@pytest.mark.slow
def test_false_alarms_stay_rare_after_a_goal_stopped_cells_early():
    assert exit_codes(RACES[0], 1000)[Exit.DONE] >= 950
