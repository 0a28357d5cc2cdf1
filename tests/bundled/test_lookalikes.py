"""The look-alike distractors: easy to mistake for the real tools, and no way to do a task."""

import re

import pytest

from sweepbench.loading.load import study_from_mapping
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.system.bundled import bundled

IMITATED = ("customer_support", "calendar_scheduling", "email")


def names_in(pool):
    return (bundled("domains") / f"{pool}.txt").read_text().split()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Both pools at once, which would not load if any two tools had one name."""
    spec = {
        "models": ["sim/any"],
        "judge": "sim/judge",
        "datasets": ["cross_domain_v2"],
        "distractors": names_in("lookalikes_v1") + names_in("distractors_v1"),
        "domain_counts": ["all"],
    }
    return study_from_mapping(spec, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def pool(study):
    return [study.resources.domains[name] for name in names_in("lookalikes_v1")]


def test_they_are_ten_new_domains_of_the_usual_size(study, pool):
    assert (len(pool), len(study.resources.distractors)) == (10, 52)
    assert all(2 <= len(domain.tools) <= 4 for domain in pool)
    assert make_plan(study).notices == []


def test_every_real_tool_has_a_lookalike_with_its_verb_and_noun(study, pool):
    def ends(tool):
        return tool.name.split("_")[0], tool.name.split("_")[-1]

    real = [tool for name in IMITATED for tool in study.resources.domains[name].tools]
    assert {ends(tool) for tool in real} <= {ends(t) for domain in pool for t in domain.tools}


def test_none_can_reply_or_knows_a_record_that_a_task_needs(study, pool):
    real = "".join(study.resources.domains[name].stored() for name in IMITATED)
    record = re.compile(r"[\w.]+@[\w.]+\.example\.com|\borg_\d+")
    assert record.search(real)
    for domain in pool:
        assert domain.reply_tool is None
        assert not record.search(domain.stored()), domain.name
