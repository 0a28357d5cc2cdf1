import pytest

from sweepbench.audit.study import audit
from tests.support.desk import desk_study

ANSWERS = ["42 kg", "-40", "0", "3/4", "10:30", "2027-03-08", "South Korea", "12,5", "$1,200", "B"]


def findings(tmp_path, **checks):
    study = desk_study(tmp_path, {"domains": [], "prompt": "What is it?"} | checks)
    return [(finding.kind, finding.detail) for finding in audit(study).findings]


@pytest.mark.sample(1)
@pytest.mark.parametrize("field", ["expected_answer", "gold_end_state"])
def test_no_near_miss_passes_by_default(tmp_path, field):
    assert [found for one in ANSWERS for found in findings(tmp_path, **{field: one})] == []


@pytest.mark.parametrize(
    ("checks", "miss"),
    [
        ({"gold_end_state": "South Korea", "min_overlap": 0.4}, '"Zorblat Korea"'),
        ({"expected_answer": {"value": 3.14, "tolerance": 1}}, '"4.14"'),
        ({"expected_answer": {"value": 0.3, "tolerance": 0.7}}, '"0.4"'),
    ],
)
def test_a_task_that_passes_one_fails_the_audit(tmp_path, checks, miss):
    [(kind, detail)] = findings(tmp_path, **checks)
    assert kind == "near_miss_passes"
    assert miss in detail
