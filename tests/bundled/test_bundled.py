"""What is promised of the bundled domains, datasets and examples."""

import hashlib
import re
from collections import Counter

import pytest

from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN, ToolSet
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.system.bundled import bundled

# Users' databases hold these under their names. To change a task, add the next version.
FROZEN = {
    "add_test_coverage_v1": "0c97da05f2c2cf1856139276",
    "add_test_coverage_v2": "3f84d8b82fe01a64c140b7a6",
    "calendar_scheduling_v1": "108944892a5486c0b148c8ca",
    "calendar_scheduling_v2": "583f96e9dba34433da08721a",
    "cross_domain_v1": "88ff05a54572d55e42950572",
    "cross_domain_v2": "af9bfff0fc040d6fc004eb4f",
    "customer_support_v1": "4d4405ecc212b27b294f30d1",
    "customer_support_v2": "0b19ba3def136f077c55fee2",
    "debug_from_error_v1": "1322837023eadcdcd1c9f50c",
    "debug_from_error_v2": "1143369416d9f4560fb68ae2",
    "multi_file_refactor_v1": "6317e5ec5f00acee382ee900",
    "multi_file_refactor_v2": "7b20bb5da66fb04033c81a88",
    "public_health_v1": "195d184830dcb3d2034bf1fd",
    "public_health_v2": "c4c0e01f66c61d6ed77045e9",
    "simple_edit_v1": "6148771b743c37e97667181f",
    "simple_edit_v2": "72158e292575667b112bae2b",
    "support_conversations_v1": "2814b63362867fc189e0a02b",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = {
        "name": "everything",
        "models": ["sim/any"],
        "judge": "sim/judge",
        "user_model": "sim/user",
        "datasets": [path.stem for path in bundled("datasets").glob("*.jsonl")],
        "domain_counts": ["all"],
    }
    return study_from_mapping(spec, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def pool(study):
    return [study.resources.domains[name] for name in study.resources.distractors]


def test_frozen_datasets_and_the_pools_list_have_not_changed(study):
    assert {d.name: d.frozen_fingerprint[:24] for d in study.datasets} == FROZEN
    ranked = " ".join(study.resources.distractors)
    assert hashlib.sha256(ranked.encode()).hexdigest()[:16] == "f57f982b286710e9"


def test_the_pool_is_large_enough(pool):
    tools = ToolSet(tool.definition() for domain in pool for tool in domain.tools)
    characters = sum(len(domain.instructions) for domain in pool) + len(tools.as_json)

    assert len(pool) >= 40
    assert all(2 <= len(domain.tools) <= 4 for domain in pool)
    assert len(tools.names) == len(tools) <= 118
    assert characters / CHARACTERS_PER_TOKEN >= 77_000


def test_no_two_distractors_share_a_passage(pool):
    passages = Counter()
    for domain in pool:
        words = re.findall(r"\w+", domain.instructions.lower())
        passages.update({tuple(words[at : at + 12]) for at in range(len(words) - 11)})
    assert [" ".join(passage) for passage, count in passages.items() if count > 1] == []


def test_every_bundled_cell_fits_128_tools(study):
    batches = [batch for batches in make_plan(study).cells.values() for batch in batches]
    assert max(batch.first_request.tool_count for batch in batches) == 128


def test_providers_accept_every_description(study):
    tools = [tool for domain in study.resources.domains.values() for tool in domain.tools]
    assert all(0 < len(tool.description) <= 1024 for tool in tools)


@pytest.mark.sample(3)
@pytest.mark.parametrize("path", sorted(bundled("examples").glob("*.yaml")), ids=lambda p: p.stem)
def test_examples_load_by_name_and_cost_nothing(path):
    spec = make_plan(load_study(path.stem)).study.spec
    assert all(model.simulated for model in (*spec.models, spec.judge))
    assert spec.user_model is None or spec.user_model.simulated
