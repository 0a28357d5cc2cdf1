import pytest

from sweepbench.analysis.trace import read_trace
from sweepbench.render.trace import describe
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import text

CHECKS = """
import json

def only_asserts(run):
    assert run.reply

def parses(run):
    return json.loads(run.reply)["total"] == 230
"""


def test_a_wrong_final_answer_is_stored_and_shown(sweep):
    sweep.script(text("230/2 = 115. A: 115"))
    sweep.run(1, task={"expected_tool_calls": [], "expected_answer": 230})
    [run] = sweep.rows("runs")
    assert (run.outcome, run.reason) == ("failed", "wrong_answer")
    assert run.detail == 'The reply answers "115", but the expected answer is "230".'
    sections = {section.title: section for section in describe(read_trace(sweep.db, run.job_id))}
    assert sections["Expected answer"].entries[0].body == '"230"'


@pytest.mark.parametrize(("check", "outcome"), [("only_asserts", "passed"), ("parses", "failed")])
def test_a_worker_reads_the_source_of_a_stored_check(sweep, check, outcome):
    sweep.folder.mkdir()
    (sweep.folder / "checks.py").write_text(CHECKS)
    sweep.script(text("No idea."))
    sweep.run(1, task={"expected_tool_calls": [], "check": f"checks.py:{check}"})
    assert [run.outcome for run in sweep.rows("runs")] == [outcome]
