"""A gate cannot be passed by loosening a Python check."""

import pytest

from sweepbench.analysis.gating.gates import Gates
from sweepbench.errors import Exit
from sweepbench.render.gating.checked import check
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401

CHECKS = """
WANTED = "3"

def mentions(reply):
    return WANTED in reply

def ok(run):
    return mentions(run.reply)

def other(run):
    return False
"""


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("mentions(run.reply)", "True", Exit.INCOMPLETE),
        ('"3"', '""', Exit.INCOMPLETE),
        ("return False", "return True", Exit.DONE),
        ("def ok", "# A comment.\ndef ok", Exit.DONE),
    ],
)
def test_a_task_whose_check_was_edited_needs_a_new_baseline(sweep, old, new, code):
    baseline, candidate = sweep.name, f"{sweep.name}-2"
    sweep.folder.mkdir(exist_ok=True)
    for name, source in {baseline: CHECKS, candidate: CHECKS.replace(old, new)}.items():
        (sweep.folder / "checks.py").write_text(source)
        sweep.name = name
        assert sweep.run(task={"check": "checks.py:ok"}, name=name) == [("passed", None)]
        sweep.db.run("UPDATE store.sweeps SET state = 'finished' WHERE name = %(name)s", name=name)
    assert check(sweep.db, candidate, Gates(baseline=baseline)).exit_code == code
