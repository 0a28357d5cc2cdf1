"""Every recipe in db/queries, and every query in the SQL manual."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from sweepbench.db.reading.query import read_only
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from tests.support.stored import runs_of, store_sweep

ROOT = Path(__file__).parents[2]
EXPECTED = {
    "overload_curve": [
        {"model": "big", "domain_count": 1, "change_from_control": 0},
        {"model": "small", "domain_count": 1, "pass_rate": 0.5},
        {"model": "small", "domain_count": 4, "change_from_control": -0.25},
    ],
    "cheapest_per_class": [
        {"domain_count": 1, "model": "small", "cost_per_success_usd": Decimal("0.02")},
    ],
    "never_passed": [{"task_id": "hard", "failures": 4, "usual_reason": "wrong_call"}],
    "flaky_tasks": [{"task_id": "easy", "domain_count": 4, "passed": 1, "scored": 2}],
    "tempting_distractors": [{"tool": "hire", "calls": 2, "tasks": 1}],
    "spend": [
        {"called_model": "big", "known_cost_usd": 2, "cached_share": Decimal("0.4")},
        {"called_model": "small", "known_cost_usd": Decimal("0.06"), "calls_of_unknown_cost": 2},
    ],
    "left_out": [{"model": "big", "outcome": "error", "jobs": 1}],
    "judge_disagreements": [{"criterion": "polite", "passed_by": "one", "failed_by": "two"}] * 2,
}


@pytest.fixture
def stored(db):
    store_sweep(db, "earlier", runs_of("other", "FEU"))
    split = {"one": [Verdict("polite", True, "")], "two": [Verdict("polite", False, "")]}
    lured = (ModelStep(text=""), ToolCall(name="hire", kind="distractor"))
    dear = (ModelStep(text="", cost_usd=1, input_tokens=100, cached_tokens=40),)
    runs = [
        *runs_of("easy", "PP", verdicts=split),
        *runs_of("hard", "FF"),
        *runs_of("easy", "PF", domain_count=4),
        *runs_of("hard", "FF", domain_count=4, steps=lured),
        *runs_of("easy", "PE", model="big", steps=dear),
    ]
    store_sweep(db, "demo", runs, judge="one")
    return db


def answer(db, query):
    with read_only(db, query) as result:
        return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def test_every_recipe_gives_its_known_answer(stored):
    recipes = {path.stem: path.read_text() for path in (ROOT / "db/queries").glob("*.sql")}
    assert set(recipes) == set(EXPECTED)
    for name, query in recipes.items():
        pairs = zip(answer(stored, query), EXPECTED[name], strict=True)
        assert [{key: row[key] for key in wanted} for row, wanted in pairs] == EXPECTED[name], name


def test_the_manual_names_every_recipe_and_its_queries_run(stored):
    manual = (ROOT / "docs/sql.md").read_text(encoding="utf-8")
    assert [name for name in EXPECTED if f"{name}.sql" not in manual] == []
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert queries
    assert [query for query in queries if not answer(stored, query)] == []


def test_recipes_keep_apart_cells_that_differ_only_by_axes(db):
    cold, warm = ({"axes": {"params.temperature": value}} for value in (0, 1))
    runs = [
        *runs_of("easy", "PP", **cold),
        *runs_of("easy", "FF", **warm),
        *runs_of("easy", "FF", domain_count=4, **cold),
        *runs_of("easy", "FF", domain_count=4, **warm),
    ]
    store_sweep(db, "demo", runs)

    def recipe(name):
        return answer(db, (ROOT / "db/queries" / f"{name}.sql").read_text())

    assert recipe("flaky_tasks") == []
    assert [row["change_from_control"] for row in recipe("overload_curve")] == [0, -1, 0, 0]
    assert [row["axes"] for row in recipe("cheapest_per_class")] == [cold["axes"]]
