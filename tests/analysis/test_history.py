"""`list` and `history`."""

import json
from dataclasses import replace

import pytest

from sweepbench.cli.comparing import compare
from sweepbench.cli.reading import history, list_
from sweepbench.errors import SweepbenchError
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep

RERUNS = ["weekly", "weekly-20270104-090000-000", "weekly-20270111-090000-000"]


def each_once(letters):
    return [run for n, letter in enumerate(letters) for run in runs_of(f"t{n}", letter)]


@pytest.fixture
def stored(db):
    for name, letters in zip(RERUNS, ("P" * 12, "P" * 11 + "F", "F" * 11 + "E"), strict=True):
        store_sweep(db, name, each_once(letters))
    store_sweep(db, "weekly-\x1b[31mother", each_once("P."), simulated=["small"], state="active")


def test_list_shows_every_sweep_with_its_counts_and_cost(stored, servers):
    listed = json.loads(invoke(list_, servers, "--json").stdout)
    assert [row["sweep"] for row in listed[1:]] == RERUNS[::-1]
    assert [listed[1][key] for key in ("jobs", "scored", "passed", "spent_usd")] == [
        12,
        11,
        0,
        0.12,
    ]
    said = invoke(list_, servers).stdout
    assert "weekly-\\x1b[31mother *" in said and "* Simulated" in said


def test_list_of_an_empty_database_says_how_to_begin(servers):
    assert "sweepbench run" in invoke(list_, servers).stdout
    assert json.loads(invoke(list_, servers, "--json").stdout) == []


def test_history_follows_a_name_and_tells_a_real_fall_from_noise(stored, servers):
    reruns = json.loads(invoke(history, servers, "weekly", "--json").stdout)
    assert [rerun["summary"]["sweep"] for rerun in reruns] == RERUNS
    assert [rerun["change"] and rerun["change"]["significant"] for rerun in reruns] == [
        None,
        False,
        True,
    ]
    said = invoke(history, servers, RERUNS[1]).stdout
    assert all(words in said for words in ("100.0%", "91.7%", "no clear change", "-100.0", "worse"))
    with pytest.raises(SweepbenchError, match="Did you mean 'weekly'"):
        invoke(history, servers, "weekli")


@pytest.mark.slow
def test_each_cell_has_its_own_verdict_and_a_task_flips_once(db, servers):
    def sweep(a, b):
        return [replace(r, model=m) for m, runs in (("a", a), ("b", b)) for r in each_once(runs)]

    store_sweep(db, RERUNS[0], sweep("F" * 14 + "P" * 10, "P" * 24))
    store_sweep(db, RERUNS[1], sweep("P" * 24, "F" * 13 + "P" * 11))

    _, rerun = json.loads(invoke(history, servers, "weekly", "--json").stdout)

    verdicts = {one["cell"]["model"]: one["verdict"] for one in rerun["cells"]}
    assert verdicts == {"a": "better", "b": "worse"}
    said = invoke(history, servers, "weekly").stdout
    assert "better in 1 cell and worse in 1 cell" in said and "no clear change" not in said
    for form in ([], ["--markdown"]):
        assert "14 tasks flipped" in invoke(compare, servers, *RERUNS[:2], *form).stdout

    store_sweep(db, RERUNS[2], sweep("F" * 6 + "P" * 18, "F" * 6 + "P" * 18))
    said = invoke(history, servers, "weekly").stdout
    assert "perhaps worse in 1 cell and better in 1 cell" in said
