"""What happens to those who used a bundled dataset before it had a successor."""

import shutil

import pytest

import sweepbench
from sweepbench.bundled import bundled
from sweepbench.db.inputs import datasets
from sweepbench.loading.load import load_study
from sweepbench.loading.versions import version_among
from sweepbench.local.kept_datasets import with_stored_datasets
from sweepbench.options import Overrides
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit

SAMPLE = Overrides(max_tasks=2)


def notices_of(dataset):
    spec = {"models": ["sim/any"], "judge": "sim/judge", "datasets": [dataset]}
    return sweepbench.plan(spec).notices


def submit_on_first_versions(db, example, overrides=SAMPLE):
    """Stores the example as release 1 had it."""
    names = [dataset.name[:-1] + "1" for dataset in load_study(example).datasets]
    submit(db, make_plan(load_study(example, overrides, datasets=names)))
    return names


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


@pytest.mark.parametrize(
    ("stored", "kept"),
    [
        (set(), "cross_domain_v2"),
        ({"cross_domain_v1"}, "cross_domain_v1"),
        ({"cross_domain_v1", "cross_domain_v2"}, "cross_domain_v2"),
        ({"customer_support_v1", "cross_domain_v99"}, "cross_domain_v2"),
    ],
)
def test_only_a_bundled_version_of_the_same_dataset_is_kept(stored, kept):
    assert version_among("cross_domain_v2", stored) == kept


@pytest.mark.parametrize("example", ["coding", "demo", "overload", "tool-configurations"])
def test_a_stored_example_resumes_on_its_own_datasets(db, example):
    names = submit_on_first_versions(db, example)

    resumed = with_stored_datasets(db, load_study(example, SAMPLE), SAMPLE)
    submitted = submit(db, make_plan(resumed))

    assert (submitted.added_jobs, submitted.other_jobs) == (0, 0)
    assert datasets.names_in(db, example) == set(names)
    assert f"began on {', '.join(names)}, and stays there" in resumed.notices[0]


def test_a_new_name_or_a_users_own_spec_gets_the_datasets_that_it_names(db, tmp_path):
    submit_on_first_versions(db, "demo")
    own = shutil.copy(bundled("examples") / "demo.yaml", tmp_path)

    for spec, overrides in [("demo", Overrides(fresh=True)), (own, SAMPLE)]:
        study = load_study(spec, overrides)
        assert with_stored_datasets(db, study, overrides) is study


def test_running_an_example_again_after_an_upgrade_adds_nothing(fleet):
    options = Overrides(name="upgraded", max_tasks=1, models="steady")
    submit_on_first_versions(fleet.db, "demo", options)

    code, _, stderr = fleet.cli(
        "run", "demo", "--name", "upgraded", "--max-tasks", 1, "--model", "steady"
    )

    assert code == 0, stderr
    assert "began on customer_support_v1" in " ".join(stderr.split())
    assert datasets.names_in(fleet.db, "upgraded") == {"customer_support_v1"}
