import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given
from hypothesis import strategies as st

from sweepbench.errors import InputError
from sweepbench.loading.domains.domain import DomainFile
from sweepbench.loading.load import SPEC_KEYS, load_study, study_from_mapping
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import restore
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task
from sweepbench.system.bundled import bundled
from tests.support.randomized import seeded
from tests.support.spec_folder import BILLING, SPEC, spec_folder  # noqa: F401


def test_defaults(folder):
    study = folder.load()
    assert (study.source, study.spec.name, study.notices) == ("spec.yaml", "spec", ())
    assert study.spec.domain_counts == ("own",)
    assert [(agent.name, agent.kind) for agent in study.spec.agents] == [("react", "react")]
    assert len(study.resources.distractors) == 42
    assert study.resources.domains == {}


def test_every_mistake_is_listed_with_its_line(folder):
    folder.write(
        "spec.yaml",
        """
        models: [olama/qwen3]
        datasets: [tasks.jsonl, customer_suport_v1]
        repeat: 3
        positions: [frist]
        max_turns: 0
        agents: [superviser]
        """,
    )
    folder.tasks({}, {"domains": ["biling"]})
    problems = folder.problems()
    for start, part in [
        ("spec.yaml:1: models[0]", "'olama'. Did you mean 'ollama'"),
        ("spec.yaml:2: datasets[1]", "Did you mean 'customer_support_v1'"),
        ("spec.yaml:3: repeat", "Did you mean 'repeats'?"),
        ("spec.yaml:4: positions[0]", "Did you mean 'first'?"),
        ("spec.yaml:5: max_turns", "found 0, but it must be greater than 0"),
        ("spec.yaml:6: agents[0]", "Did you mean 'supervisor'?"),
        ("spec.yaml: judge", "Add `judge: provider/model`"),
        ("tasks.jsonl:2: domains", "Did you mean 'billing'?"),
        ("tasks.jsonl:2", "'t1' is also used at tasks.jsonl:1"),
    ]:
        assert any(p.startswith(f"{start}: ") and part in p for p in problems), (start, problems)
    assert len(problems) == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": []}, "at least one model"),
        ({"datasets": None}, "at least one dataset"),
        ({"models": ["sim/a", "sim/a"]}, "model name 'sim/a' is also used"),
        ({"datasets": ["tasks.jsonl", "./tasks.jsonl"]}, "dataset name 'tasks' is also used"),
        ({"agents": ["react", {"name": "react", "tools": []}]}, "agent name 'react' is also used"),
        ({"agents": [{"kind": "swarm", "tools": []}]}, "it is for react, text_react"),
        ({"agents": [{"kind": "oracle", "system_prompt": "x"}]}, "does not take this option"),
        ({"agents": [{"name": "supervisor", "retrieve_context": True}]}, "does not take"),
        ({"agents": [{"kind": "react", "top_k": 2}]}, "retrieves nothing"),
        ({"agents": ["custom"]}, "needs a factory"),
        ({"agents": [{"name": "a", "tools": ["refund"]}]}, "no domain in this sweep has a tool"),
        ({"name": "a\0b"}, "control character"),
        ({"repeats": True}, "must be a whole number"),
        ({"repeats": 1.5}, "found 1.5"),
        ({"seed": 2**70}, "less than"),
        ({"stop_below": 10}, "less than or equal to 1"),
        ({"budget_usd": "$25"}, "no unit"),
        ({"domain_counts": []}, "the list is empty"),
        ({"domain_counts": ["every"]}, "'own' or 'all'"),
        ({"domain_counts": [43]}, "43 domains cannot be filled: a task of tasks reaches 42"),
        ({"distractors": ["payrol"]}, "Did you mean 'payroll'?"),
        ({"distractors": "distractor_v1"}, "Did you mean 'distractors_v1'?"),
        ({"domain_paths": ["domain"]}, "Did you mean 'domains'?"),
        ({"datasets": [{"path": "tasks.jsonl", "domain": "billing"}]}, "Did you mean 'domains'"),
        ({"datasets": [{"path": "tasks.jsonl", "domains": "biling"}]}, "datasets[0].domains: "),
    ],
)
def test_refused(folder, change, message):
    folder.spec(**change)
    assert message in folder.problem()


def test_missing_spec_suggests_a_neighbour(folder):
    with pytest.raises(InputError, match=r"Did you mean 'spec\.yaml'"):
        load_study("spek.yaml")


def test_lone_values_stand_for_lists_and_repeated_axis_values_count_once(folder):
    folder.spec(models="sim/a", datasets="tasks", positions="last", domain_counts=[2, 0, 2])
    spec = folder.load().spec
    assert (spec.models[0].name, spec.positions, spec.domain_counts) == ("sim/a", ("last",), (2, 0))


def test_only_the_distractors_in_use_are_read_and_they_fill_every_cell(folder):
    folder.tasks({"domains": ["customer_support"]})
    folder.spec(domain_counts=[1, 3])
    resources = folder.load().resources
    assert list(resources.domains) == ["customer_support", "email", *resources.distractors[:2]]
    assert len(choose_domains(resources, ("customer_support",), 3).domains) == 3


def test_the_seed_ranks_distractors_whatever_their_listed_order(folder):
    def ranked(**spec):
        folder.spec(**spec)
        return folder.load().resources.distractors

    names = ["payroll", "facilities", "recruiting", "procurement"]
    assert ranked(distractors=names) == ranked(distractors=names[::-1])
    assert ranked(distractors=names) == tuple(name for name in ranked() if name in names)
    assert ranked(seed=1) != ranked()


def test_distractor_list_file(folder):
    folder.write("domains/mine.txt", "# ours\r\nbilling\r\n\r\npayroll  # bundled\r\n")
    folder.spec(distractors="mine", domain_counts="all")
    assert set(folder.load().resources.domains) == {"billing", "payroll"}


def test_tool_names_clash_only_where_domains_meet(folder):
    folder.write("domains/shop/domain.yaml", "tools: [{name: refund}]")
    folder.tasks({"domains": ["billing"]}, {"task_id": "t2", "domains": ["shop"]})
    folder.spec(distractors=["shop"])
    assert set(folder.load().resources.domains) == {"billing", "shop"}
    folder.spec(distractors=["shop"], domain_counts=["all"])
    assert "'refund' is also used by shop" in folder.problem()


def test_domain_paths_come_before_bundled_domains(folder):
    folder.write("mine/payroll/domain.yaml", "instructions: Mine.")
    folder.tasks({"domains": ["payroll"]})
    folder.spec(domain_paths=["mine"])
    assert folder.load().resources.domains["payroll"].instructions == "Mine."


def test_domains_beside_a_dataset_are_found_but_may_not_shadow_each_other(folder):
    folder.spec(datasets=["other/tasks.jsonl"])
    folder.write("other/domains/shop/domain.yaml", "instructions: Sell.")
    folder.write("other/domains/billing/domain.yaml", BILLING)
    folder.tasks({"domains": ["shop", "billing"]}, file="other/tasks.jsonl")
    assert set(folder.load().resources.domains) == {"shop", "billing"}
    folder.write("other/domains/billing/domain.yaml", "instructions: Another.")
    assert "are different domains of one name" in folder.problem()


def test_samples_are_seeded_nested_and_in_file_order(folder):
    def sample(size):
        return [int(task.task_id) for task in folder.load(max_tasks=size).datasets[0].tasks]

    folder.tasks(*({"task_id": number} for number in range(30)))
    small, large = sample(5), sample(12)
    assert (len(small), len(large), len(sample(99))) == (5, 12, 30)
    assert set(small) < set(large)
    assert large == sorted(large) != list(range(12))
    folder.spec(seed=1)
    assert sample(5) != small
    assert folder.problem(max_tasks=0).startswith("--max-tasks: ")


def test_overrides(folder):
    big = {"name": "big", "model": "m", "base_url": "http://127.0.0.1:9/v1"}
    folder.spec(models=["sim/a", big], judge=None)
    spec = folder.load(name="n", models=("big", "sim/b"), judge="big", fresh=True).spec
    assert [(model.name, model.model) for model in spec.models] == [("big", "m"), ("sim/b", "b")]
    assert spec.judge == spec.models[0]
    assert re.fullmatch(r"n-\d{8}-\d{6}-\d{3}", spec.name)
    assert "Did you mean 'big'?" in folder.problem(models=("bigg",), judge="big")


def test_a_mapping_loads_like_a_file(folder):
    data = SPEC | {"name": "spec", "datasets": (Path("tasks.jsonl"),)}
    study = study_from_mapping(data, folder.path)
    assert (study.spec, study.datasets) == (folder.load().spec, folder.load().datasets)
    with pytest.raises(InputError, match="spec: budget_usd: nan is not JSON data"):
        study_from_mapping(SPEC | {"budget_usd": float("nan")}, folder.path)


@pytest.mark.slow
def test_everything_bundled_loads_together_and_survives_storage(folder):
    datasets = [path.stem for path in bundled("datasets").glob("*.jsonl")]
    folder.spec(datasets=datasets, domain_counts=[1, "all"], user_model="sim/user")
    study = folder.load()
    assert [n for n in study.notices if "_v1 can overstate a pass rate" not in n] == []
    assert all(dataset.frozen_fingerprint for dataset in study.datasets)
    assert restore(SweepSpec, study.spec.stored()) == study.spec
    for domain in study.resources.domains.values():
        assert restore(Domain, domain.stored()) == domain


@pytest.mark.slow
def test_loading_imports_no_agent_library(folder):
    folder.spec(datasets=["customer_support_v1"])
    script = (
        "import sys; from sweepbench.loading.load import load_study; load_study(sys.argv[1]);"
        "print([name for name in sys.modules if name.startswith(('langchain', 'langgraph'))])"
    )
    command = [sys.executable, "-c", script, folder.path / "spec.yaml"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True) == "[]\n"


_KEYS = {
    *SPEC_KEYS,
    *ModelSpec.model_fields,
    *AgentSpec.model_fields,
    *Task.model_fields,
    *DomainFile.model_fields,
}
_KEYS |= {"path", "args", "tool_name", "parameters", "type", "properties", "$fields", "$ref"}
words = st.sampled_from(
    ["", "x", "\0", "sim", "sim/a", "react", "billing", "refund", "object", "x" * 300]
)
anything = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, 10**30]) | words,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(sorted(_KEYS)), inner, max_size=2)
    ),
    max_leaves=4,
)


def changes(keys):
    return st.dictionaries(st.sampled_from(list(keys)), anything, max_size=2)


@seeded(150, suppress_health_check=list(HealthCheck))
@given(
    spec=changes(SPEC_KEYS),
    model=changes(ModelSpec.model_fields),
    agent=changes(AgentSpec.model_fields),
    task=changes(Task.model_fields),
    domain=changes(DomainFile.model_fields),
)
def test_any_input_gives_a_study_or_messages(folder, spec, model, agent, task, domain):
    folder.spec(**{"models": [{"provider": "sim"} | model], "agents": [agent]} | spec)
    folder.tasks({"domains": ["billing"]} | task)
    folder.write("domains/billing/domain.yaml", yaml.safe_dump(yaml.safe_load(BILLING) | domain))
    try:
        study = folder.load()
    except InputError as error:
        assert all(problem.what.endswith((".", "?")) for problem in error.problems)
    else:
        assert restore(SweepSpec, study.spec.stored()) == study.spec
        assert all(restore(Task, task.stored()) == task for task in study.datasets[0].tasks)
