import json

import pytest

from sweepbench.cli.comparing import check, compare
from sweepbench.cli.reading import report, show
from sweepbench.db import provenance
from sweepbench.records.runs import Verdict
from sweepbench.spec.provenance import Provenance
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep


def made_by(version="1.0", max_turns=20, judge_prompt="1"):
    revisions = {"judge_prompt": judge_prompt}
    return Provenance(version=version, defaults={"max_turns": max_turns}, revisions=revisions)


def store(db, name, **differences):
    runs = runs_of("t", "PP", verdicts={"j": [Verdict("polite", True, "It is.")]})
    return store_sweep(db, name, runs, judge="j", provenance=made_by(**differences))


def remake(db, table, job_id, **differences):
    """As if one run or verdict had been made after an upgrade."""
    statement = f"UPDATE store.{table} SET provenance_id = %(id)s WHERE job_id = %(job_id)s"
    db.run(statement, id=provenance.store(db, made_by(**differences)), job_id=job_id)


def notes(servers, command, *arguments):
    """The notes in the JSON, having checked that the text gives the same ones."""
    text, as_json = (invoke(command, servers, *arguments, *more) for more in ([], ["--json"]))
    assert (text.exit_code, as_json.exit_code) == (0, 0)
    caveats = json.loads(as_json.stdout)["caveats"]
    assert all(caveat["topic"] == "provenance" for caveat in caveats)
    printed = [line for line in text.stdout.splitlines() if line.startswith("Note: ")]
    assert printed == [f"Note: {caveat['message']}" for caveat in caveats]
    return [caveat["message"] for caveat in caveats]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("change", "clause"),
    [
        ({"version": "2.0"}, "sweepbench 1.0 and 2.0"),
        ({"max_turns": 30}, "the default of max_turns (20 and 30)"),
        ({"judge_prompt": "2"}, "the judge's prompt (revisions 1 and 2)"),
    ],
)
def test_two_sweeps_that_were_made_differently_are_noted(db, servers, change, clause):
    store(db, "a")
    store(db, "b", **change)
    expected = [f"The sweeps a and b differ in what made their results: {clause}."]
    assert notes(servers, compare, "a", "b") == expected
    assert notes(servers, check, "b", "--baseline", "a") == expected
    assert notes(servers, check, "b", "--min-pass-rate", 1) == []


def test_sweeps_that_were_made_alike_get_no_note(db, servers):
    store(db, "a")
    store(db, "b")
    assert notes(servers, compare, "a", "b") == []
    assert "mixes" not in invoke(report, servers, "a").stdout


@pytest.mark.slow
@pytest.mark.parametrize("table", ["results", "judgements"])
def test_a_sweep_that_mixes_runs_or_verdicts_is_noted_everywhere(db, servers, tmp_path, table):
    store(db, "a")
    remake(db, table, store(db, "b")[1], version="2.0")
    mixed = "The sweep b mixes results that differ in what made them: sweepbench 1.0 and 2.0."
    between = "The sweeps a and b differ in what made their results: sweepbench 1.0 and 2.0."
    assert notes(servers, check, "b", "--min-pass-rate", 1) == [mixed]
    assert notes(servers, check, "b", "--baseline", "a") == [mixed, between]
    assert notes(servers, compare, "a", "b") == [mixed, between]
    assert mixed in invoke(report, servers, "b").stdout
    invoke(report, servers, "b", "--html", tmp_path / "b.html")
    assert f'<p class="warning">{mixed}</p>' in (tmp_path / "b.html").read_text(encoding="utf-8")


def test_two_models_of_a_mixed_sweep_get_one_note(db, servers):
    runs = [*runs_of("t", "P", model="x"), *runs_of("t", "P", model="y")]
    remake(db, "results", store_sweep(db, "s", runs, provenance=made_by())[1], version="2.0")
    [note] = notes(servers, compare, "s", "--model-a", "x", "--model-b", "y")
    assert note.startswith("The sweep s mixes")


def test_show_gives_the_version_of_each_run(db, servers):
    old, new, waiting = store_sweep(db, "s", runs_of("t", "PP."), provenance=made_by())
    remake(db, "results", new, version="2.0")
    assert "Run by: sweepbench 1.0" in invoke(show, servers, old).stdout
    assert "Run by: sweepbench 2.0" in invoke(show, servers, new).stdout
    assert "Run by" not in invoke(show, servers, waiting).stdout
    assert json.loads(invoke(show, servers, new, "--json").stdout)["provenance"]["version"] == "2.0"
