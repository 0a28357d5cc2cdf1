"""What made a result is stored with it, and a resume says when that has changed."""

from dataclasses import replace

import pytest

from sweepbench.agents import provenance
from sweepbench.db.provenance import of_sweep
from sweepbench.episode import prefix as prompt
from sweepbench.scorers.judging.prompt import GRADES, VERDICTS
from sweepbench.spec.provenance import Provenance, differences
from sweepbench.spec.sweep import SweepSpec
from sweepbench.version import VERSION
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401


@pytest.fixture
def upgraded(monkeypatch):
    """Lets a test change the installation, as a later release might."""
    provenance.current.cache_clear()
    yield monkeypatch
    provenance.current.cache_clear()


def test_each_run_says_what_made_it(sweep):
    sweep.run()
    [run] = sweep.rows("runs")
    assert run.provenance["version"] == VERSION
    assert run.provenance["defaults"]["max_turns"] == 20
    assert of_sweep(sweep.db, sweep.id) == [provenance.current()]
    assert provenance.resume_notices(sweep.db, sweep.id) == []


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("holder", "name", "value", "said"),
    [
        (prompt, "DEFAULT_OPENING", "Be brief.", "the built-in agents' prompts"),
        (provenance, "VERDICTS", replace(VERDICTS, corrections=()), "the judge's prompt ("),
        (provenance, "GRADES", replace(GRADES, instructions="Be harsh."), "for rubrics"),
        (provenance, "SCORING_REVISION", 99, "the scoring rules"),
        (provenance, "VERSION", "9.0", f"sweepbench {VERSION} and 9.0"),
        (SweepSpec.model_fields["max_turns"], "default", 30, "default of max_turns (20 and 30)"),
    ],
)
def test_a_resume_names_what_has_changed_and_nothing_else(
    sweep, upgraded, holder, name, value, said
):
    sweep.run()
    upgraded.setattr(holder, name, value)
    provenance.current.cache_clear()
    [notice] = provenance.resume_notices(sweep.db, sweep.id)
    assert said in notice
    assert ";" not in notice


def test_a_sweep_with_no_result_yet_has_nothing_to_mix(sweep, upgraded):
    sweep.submit()
    upgraded.setattr(provenance, "VERSION", "9.0")
    assert provenance.resume_notices(sweep.db, sweep.id) == []


def test_the_prompts_and_defaults_are_still_those_of_the_first_release(db):
    [(content,)] = db.run("SELECT content FROM store.provenances WHERE id = 1")
    found = differences(Provenance.model_validate(content), provenance.current())
    assert [clause for clause in found if "prompt" in clause or "default" in clause] == []
