import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from sweepbench.agents.builtin.scripted import play_script
from sweepbench.audit.study import audit
from sweepbench.cli.importing import import_
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.checking import check
from sweepbench.episode.episode import open_episode
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.bfcl.answers import expected_arguments
from sweepbench.integrations.bfcl.convert import import_bfcl
from sweepbench.integrations.bfcl.schema import json_schema
from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.scorers.matching.matchers import arguments_match, matcher_problems
from sweepbench.scorers.reference import complete_call
from sweepbench.scorers.variants import with_a_call_dropped, with_an_argument_changed
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.task import PlannedCall
from tests.support.randomized import seeded

DATA = Path(__file__).parents[3] / "shared" / "data" / "bfcl"
PUBLISHED = {"multiple": 200, "parallel": 200, "irrelevance": 240}
ABSENT = object()


def domain_set_of(study, task):
    return choose_domains(study.resources, task.domains, len(task.domains))


def reason(study, task, calls):
    """Why these calls fail, through the real environment and checks; None if they pass."""
    oracle = AgentSpec(name="oracle", kind="oracle")
    domain_set = domain_set_of(study, task)
    job = Assignment(task, domain_set, oracle, study.spec, study.resources)
    with open_episode(job) as episode:
        play_script(episode, calls, "")
        return check(job, episode.run()).reason


def function(name="f", required=(), **properties):
    parameters = {"type": "dict", "properties": properties, "required": list(required)}
    return {"name": name, "description": f"Does {name}.", "parameters": parameters}


def entry(*functions, answer=None, messages=(("user", "Do it."),), **fields):
    turn = [{"role": role, "content": content} for role, content in messages]
    return {"question": [turn], "function": list(functions), "answer": answer} | fields


def write_category(folder, category, *entries):
    file = folder / f"BFCL_v4_{category}.json"
    rows = [{"id": f"{category}_{number}"} | row for number, row in enumerate(entries)]
    answers = [{"id": r["id"], "ground_truth": a} for r in rows if (a := r.pop("answer"))]
    file.write_text("\n".join(map(json.dumps, rows)))
    if answers:
        (folder / "possible_answer").mkdir(exist_ok=True)
        (folder / "possible_answer" / file.name).write_text("\n".join(map(json.dumps, answers)))
    return file


def imported_study(folder, category, *entries, **options):
    import_bfcl(write_category(folder, category, *entries), folder / category, **options)
    return load_study(folder / category / "spec.yaml")


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
PLAIN = entry(function(x=WHOLE), answer=[{"f": {"x": [1]}}])


@pytest.mark.parametrize(
    ("schema", "allowed", "accepted", "rejected"),
    [
        (TEXT, ["New York", "NYC"], ["new-york", "N.Y.C."], ["York", "", ABSENT, None]),
        (TEXT, ["it's"], ['IT"S'], ["its"]),
        (TEXT, ["a", ""], ["A", "", ABSENT], ["b", None]),
        (TEXT | {"enum": ["celsius", "kelvin"]}, ["celsius"], ["Celsius"], ["kelvin"]),
        (TEXT, ["", None], [None, ABSENT], ["a"]),
        (WHOLE, [1, ""], [1, ABSENT], [2, "1", True, ""]),
        (WHOLE, [0, "zero"], [0], ["zero", False]),
        (WHOLE | {"maximum": 5}, [9], [9], [5]),
        ({"type": "float"}, [2.0], [2, 2.0], [2.1, "2"]),
        ({"type": "boolean"}, [False], [False], [0, ABSENT]),
        ({"type": "any"}, ["My Data"], ["my_data"], ["data"]),
        (TEXTS, [["A b", "c"]], [["ab", "C"]], [["c", "A b"], ["A b"], []]),
        (TEXTS, [["a"], ""], [["a"], [], ABSENT], [["b"]]),
        (TEXTS, ["data['x']"], ["data['x']"], ["DATA['x']", ["data['x']"]]),
        ({"type": "array", "items": TEXTS}, [[["a"]]], [[["a"]]], [[["A"]]]),
        ({"type": "tuple", "items": {"type": "float"}}, [[1.5, 2.0]], [[1.5, 2]], [[2, 1.5]]),
        (
            {"type": "dict", "properties": {"a": TEXT, "b": WHOLE}, "required": ["a", "b"]},
            [{"a": ["X y"], "b": [1, ""]}],
            [{"a": "xy"}, {"a": "X y", "b": 1}],
            [{"b": 1}, {"a": "xy", "b": 2}, {"a": "xy", "c": 1}, {"a": ["X y"]}],
        ),
        (
            {"type": "array", "items": {"type": "dict"}},
            [[{"$ref": ["A"]}, {"k": [["B"]]}]],
            [[{"$ref": "a"}, {"k": ["B"]}]],
            [[{"k": ["B"]}, {"$ref": "a"}], [{"$ref": "a"}, {"k": ["b"]}]],
        ),
        ({"type": "long"}, [42], [42], ["42L"]),
        ({"type": "ArrayList", "items": {"type": "String"}}, [["id", 7]], [["ID", 7]], [["id"]]),
        ({"type": "HashMap"}, [{"format": "epoch"}], [{"format": "epoch"}], [{"format": "e"}]),
        ({"type": "Boolean"}, [True], [True], ["true"]),
    ],
)
def test_values_are_matched_by_bfcls_rules(tmp_path, schema, allowed, accepted, rejected):
    row = entry(function(x=schema, other=TEXT), answer=[{"f": {"x": allowed}}])
    study = imported_study(tmp_path, "simple_python", row)
    [task] = study.datasets[0].tasks

    def outcome(value, **more):
        arguments = more if value is ABSENT else {"x": value} | more
        return reason(study, task, [PlannedCall(tool_name="f", arguments=arguments)])

    assert reason(study, task, task.oracle_plan) is None
    assert [outcome(value) for value in accepted] == [None] * len(accepted)
    assert [outcome(value) for value in rejected] == ["wrong_arguments"] * len(rejected)
    assert outcome(accepted[0], other="unasked") == "wrong_arguments"


KEYS = st.sampled_from(["a", "b", "$any_of"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.just(0.5) | st.text("aB ,", max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS, st.lists(inner, min_size=1, max_size=2))
    ),
    max_leaves=6,
)
TYPES = st.sampled_from(["string", "integer", "float", "boolean", "array", "dict", "any"])
SCHEMAS = st.recursive(
    st.fixed_dictionaries({"type": TYPES}),
    lambda inner: st.fixed_dictionaries(
        {
            "type": TYPES,
            "items": inner,
            "properties": st.dictionaries(KEYS, inner),
            "required": st.lists(KEYS),
        }
    ),
    max_leaves=3,
)


@seeded(150)
@given(SCHEMAS, st.lists(st.lists(VALUES, min_size=1, max_size=3), min_size=1, max_size=2))
def test_the_oracle_fits_matcher_and_schema_whatever_the_answers(written, calls):
    schema = json_schema({"type": "dict", "properties": {"x": written}})
    for expected in [expected_arguments({"x": allowed}, schema) for allowed in calls]:
        assert not matcher_problems(expected.matcher)
        assert arguments_match(expected.matcher, expected.literal)
        Draft202012Validator(schema).validate(expected.literal)


def test_each_task_left_out_is_named_with_its_reason(tmp_path):
    turns = [[{"role": "user", "content": "Hi"}]] * 2
    reasons = {
        "it is multi-turn (2 turns)": PLAIN | {"question": turns},
        "earlier assistant message": entry(messages=[("assistant", "Hello"), ("user", "Hi")]),
        "no user message": entry(messages=[("system", "Be brief.")]),
        "no entry with its id": entry(function()),
        "calls g, which is not among": entry(function(), answer=[{"g": {}}]),
        "undeclared parameter y": entry(function(), answer=[{"f": {"y": [1]}}]),
        "requires x": entry(function(required="x", x=TEXT), answer=[{"f": {}}]),
        "no value for x": entry(function(x=TEXT), answer=[{"f": {"x": []}}]),
        "unknown type 'blob'": entry(function(x={"type": "blob"})),
        "ground_truth.0 is not in BFCL's format": entry(function(), answer=["f(x=1)"]),
        "function is not in BFCL's format": PLAIN | {"function": None},
    }
    file = write_category(tmp_path, "live_simple", *reasons.values(), PLAIN)
    result = CliRunner().invoke(import_, ["bfcl", str(file), "--out", str(tmp_path / "out")])
    lines = result.stdout.splitlines()
    for number, why in enumerate(reasons):
        assert lines[number].startswith(f"Left out live_simple_{number}: ")
        assert why in lines[number]
    assert "Imported 1 of 12 tasks of live_simple" in result.stdout


def test_files_that_cannot_be_imported_leave_nothing(tmp_path):
    def refusal(file, **options):
        with pytest.raises(SweepbenchError) as caught:
            import_bfcl(file, tmp_path / "out", **options)
        assert not (tmp_path / "out").exists()
        return str(caught.value)

    simple = write_category(tmp_path, "simple", PLAIN)
    answers = tmp_path / "possible_answer" / simple.name
    unanswered = write_category(tmp_path, "parallel", entry(function()))
    assert "multi-turn" in refusal(write_category(tmp_path, "multi_turn_base", PLAIN))
    assert "multi-turn" in refusal(write_category(tmp_path, "new", entry(involved_classes=["A"])))
    assert "not the one in possible_answer" in refusal(answers)
    assert "--answers" in refusal(unanswered)
    assert "answers no id" in refusal(unanswered, answers=answers)
    assert "does not exist" in refusal(tmp_path / "missing.json")
    assert "no user message" in refusal(write_category(tmp_path, "irrelevance", entry(messages=[])))
    simple.write_text(simple.read_text() + "\n" + simple.read_text() + '\n{"id": ')
    assert "simple.json:2: the id 'simple_0' is also used" in refusal(simple)
    assert "simple.json:3" in refusal(simple)


def test_answers_may_be_elsewhere_and_the_file_renamed(tmp_path):
    file = write_category(tmp_path, "simple", PLAIN)
    answers = (tmp_path / "possible_answer" / file.name).rename(tmp_path / "key.json")
    imported = import_bfcl(file.rename(tmp_path / "q.json"), tmp_path / "out", answers=answers)
    assert (imported.category, imported.tasks) == ("simple", 1)


def test_system_messages_reach_their_own_task_alone(tmp_path):
    messages = [("system", "Answer in Spanish."), ("user", "Hola."), ("user", "Adios.")]
    rows = entry(function("a"), messages=messages), entry(function("b")), entry()
    study = imported_study(tmp_path, "live_irrelevance", *rows)
    first, second, _ = study.datasets[0].tasks
    assert first.prompt == "Hola.\n\nAdios."
    assert study.resources.domains[first.domains[0]].instructions == "Answer in Spanish."
    assert "relevance" not in first.domains[0]
    assert study.resources.distractors == second.domains


def test_stubs_that_a_single_turn_never_runs_bring_no_warning(tmp_path):
    assert imported_study(tmp_path, "simple", PLAIN).notices == ()


def test_relevance_passes_on_any_call_and_fails_on_none(tmp_path):
    row = entry(function("a", required="x", x=WHOLE), function("b"))
    study = imported_study(tmp_path, "live_relevance", row)
    result = audit(study)
    assert (result.findings, result.datasets[0].wrong_versions) == ((), 1)


def test_names_that_collide_once_made_safe_stay_apart(tmp_path):
    both = entry(function("flight.book"), function("flight_book"), answer=[{"flight.book": {}}])
    twin = entry(function("Flight.Book", x=TEXT), answer=[{"Flight.Book": {}}])
    study = imported_study(tmp_path, "multiple", both, twin, PLAIN)
    task, _, plain = study.datasets[0].tasks
    tools = study.resources.domains[task.domains[0]].tools
    assert [tool.name for tool in tools] == ["flight_book_2", "flight_book"]
    assert task.expected_tool_calls[0].name == "flight_book_2"
    assert study.resources.distractors == plain.domains


@pytest.mark.parametrize(
    ("options", "name"), [([], "f"), (["--keep-names"], "f"), (["--hash-names"], "f_[0-9a-f]{6}")]
)
def test_a_tool_keeps_its_published_name_unless_a_hash_is_asked_for(tmp_path, options, name):
    file = write_category(tmp_path, "simple", PLAIN)
    CliRunner().invoke(import_, ["bfcl", str(file), "--out", str(tmp_path / "out"), *options])
    [task] = load_study(tmp_path / "out/spec.yaml").datasets[0].tasks
    assert re.fullmatch(name, task.expected_tool_calls[0].name)


@pytest.mark.slow
def test_every_published_distractor_can_join_its_own_category(tmp_path):
    if not DATA.is_dir():
        pytest.skip("BFCL's data is not beside the checkout")
    import_bfcl(DATA / "BFCL_v4_multiple.json", tmp_path)
    spec = {"models": "sim/dry", "datasets": "tasks.jsonl", "distractors": "bfcl_multiple"}
    study = study_from_mapping(spec | {"domain_counts": [1, "all"]}, tmp_path)
    assert len(study.resources.distractors) == 88


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The three categories side by side, with every domain a distractor for every task."""
    if not DATA.is_dir():
        pytest.skip("BFCL's data is not beside the checkout")
    folder = tmp_path_factory.mktemp("bfcl")
    for category, count in PUBLISHED.items():
        file = DATA / f"BFCL_v4_{category}.json"
        imported = import_bfcl(file, folder / category, keep_names=False)
        assert (imported.tasks, imported.left_out) == (count, {})
    spec = {
        "models": "sim/dry",
        "datasets": [{"path": f"{name}/tasks.jsonl", "name": name} for name in PUBLISHED],
        "distractors": sorted({path.parent.name for path in folder.glob("*/domains/*/*.yaml")}),
        "domain_counts": [1, "all"],
    }
    return study_from_mapping(spec, folder)


def wrong_answers(task, domain_set):
    calls = task.oracle_plan
    for *_, changed in with_an_argument_changed(task, calls):
        yield "wrong value", changed, "wrong_arguments"
    for _, fewer in with_a_call_dropped(calls):
        yield "missing call", fewer, "missing_call"
    for place, call in enumerate(calls):
        padded = PlannedCall(tool_name=call.tool_name, arguments=call.arguments | {"unheard": 1})
        yield "unknown parameter", (*calls[:place], padded, *calls[place + 1 :]), "wrong_arguments"
    for name in domain_set.tools:
        yield "needless call", (*calls, complete_call(name, {}, domain_set)), "extra_call"


@pytest.mark.slow
def test_the_oracle_passes_every_published_task_and_wrong_answers_fail(published):
    tried = Counter()
    for task in (task for dataset in published.datasets for task in dataset.tasks):
        assert reason(published, task, task.oracle_plan) is None, task.task_id
        assert reason(published, task, task.oracle_plan[::-1]) is None, task.task_id
        tried["oracle"] += 1
        for kind, calls, expected in wrong_answers(task, domain_set_of(published, task)):
            assert reason(published, task, calls) == expected, (task.task_id, kind, calls)
            tried[kind] += 1
    print(dict(tried))
    assert tried["oracle"] == sum(PUBLISHED.values())
    assert len(tried) == 5


def spelled_out(value):
    """An allowed value as a model would send it, with each key's last choice."""
    if isinstance(value, dict):
        lasts = {key: [c for c in choices if c != ""][-1:] for key, choices in value.items()}
        return {key: spelled_out(last[0]) for key, last in lasts.items() if last}
    return [spelled_out(item) for item in value] if isinstance(value, list) else value


@pytest.mark.slow
def test_every_value_that_the_published_answers_allow_passes(published):
    tasks = {task.task_id: task for dataset in published.datasets for task in dataset.tasks}
    tried, failed = 0, []
    for file in sorted((DATA / "possible_answer").glob("*.json")):
        for row in map(json.loads, file.read_text().splitlines()):
            task = tasks[row["id"]]
            for place, (call, truth) in enumerate(
                zip(task.oracle_plan, row["ground_truth"], strict=True)
            ):
                [allowed] = truth.values()
                for name, value in ((n, v) for n, vs in allowed.items() for v in vs if v != ""):
                    calls = list(task.oracle_plan)
                    arguments = call.arguments | {name: spelled_out(value)}
                    calls[place] = PlannedCall(tool_name=call.tool_name, arguments=arguments)
                    tried += 1
                    if reason(published, task, calls):
                        failed.append((task.task_id, name, value))
    print({"allowed value": tried})
    assert tried > 2000
    assert failed == []
