"""What happens to those who used a bundled dataset before it had a successor."""

import pytest

import sweepbench


def notices_of(dataset):
    spec = {"models": ["sim/any"], "judge": "sim/judge", "datasets": [dataset]}
    return sweepbench.plan(spec).notices


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("family", "blind_spot"),
    [
        ("customer_support", "wrong person"),
        ("calendar_scheduling", "wrong person"),
        ("cross_domain", "wrong person"),
        ("public_health", "denies them"),
        ("simple_edit", "never runs the code"),
        ("multi_file_refactor", "never runs the code"),
        ("debug_from_error", "never runs the code"),
        ("add_test_coverage", "never runs the tests"),
    ],
)
def test_plan_says_what_a_first_version_cannot_see(family, blind_spot):
    [notice] = notices_of(f"{family}_v1")
    assert blind_spot in notice
    assert f"{family}_v2 has the same tasks" in notice
    assert notices_of(f"{family}_v2") == []


def test_a_users_own_file_of_that_name_gets_no_notice(tmp_path):
    own = tmp_path / "public_health_v1.jsonl"
    own.write_text('{"id": "a", "prompt": "Capital of France?", "gold_end_state": "Paris"}')
    assert notices_of(str(own)) == []
