"""What each built-in kind of agent sends, and what it makes of the replies."""

import subprocess
import sys
from dataclasses import replace

import pytest

from sweepbench.agents.first_request import first_request_of
from sweepbench.episode.checking import check
from sweepbench.loading.load import study_from_mapping
from sweepbench.protocols.request import encode
from sweepbench.simulator.play import Player
from sweepbench.spec.agent import AgentSpec
from tests.support.episodes import assign, play_scripted, play_simulated, trail
from tests.support.replies import call, calls, text

DATASETS = ["customer_support_v1", "cross_domain_v1", "public_health_v1"]
KINDS = ["react", "text_react", "supervisor", "swarm", "tool_search"]
SUPPORT, CALENDAR = "transfer_to_customer_support", "transfer_to_calendar_scheduling"
LOOK_UP = ("get_org_info", {"org_id": "org_1041"})
SEND = ("send_email", {"to": "a@example.com", "subject": "Hi", "body": "Done."})
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = {"models": ["sim/dry"], "judge": "sim/judge", "datasets": DATASETS}
    return study_from_mapping(spec | {"domain_counts": ["all"]}, tmp_path_factory.mktemp("study"))


@pytest.fixture
def job(study):
    def make(kind, dataset=0, task=0, options=None, **domain_set):
        agent = AgentSpec(name=kind, kind=kind, **options or {})
        return assign(
            study, study.datasets[dataset].tasks[task], agent, **{"count": 7} | domain_set
        )

    return make


def first_request(assignment):
    return play_scripted(assignment, text("Final Answer: Done."))[1][0]


def instructed_in(request, study):
    """The domains whose instructions the request holds, in its order."""
    domains = study.resources.domains.values()
    places = {d.name: request.text.find(d.instructions.strip()) for d in domains}
    return sorted((name for name, place in places.items() if place >= 0), key=places.get)


def tools_of(study, *names):
    return [tool.name for name in names for tool in study.resources.domains[name].tools]


@each_kind
def test_no_agent_can_tell_which_domains_the_task_needs(job, kind):
    honest = job(kind, position="middle")
    lying = replace(
        honest, domain_set=replace(honest.domain_set, own=(honest.domain_set.domains[0].name,))
    )
    assert first_request(honest).raw == first_request(lying).raw


@pytest.mark.parametrize(
    ("kind", "options"), [*((kind, {}) for kind in KINDS), ("react", {"retrieve_context": True})]
)
def test_the_plan_knows_the_first_request(job, kind, options):
    assignment = job(kind, dataset=2, options=options)
    request = first_request(assignment)
    tools = encode(request.body["tools"]) if request.functions else b""
    opening = first_request_of(assignment.domain_set, assignment.agent, assignment.task.prompt)
    assert opening.characters == len(request.messages[0]["content"]) + len(tools)
    assert (opening.tool_count, opening.certain) == (len(request.functions), True)


def test_planning_imports_no_graph_library():
    code = "import sys, sweepbench.agents.first_request; sys.exit('langgraph' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each_kind
def test_positions_hold(job, study, kind):
    for position, place in (("first", 0), ("last", -1)):
        request = first_request(job(kind, position=position))
        transfers = [name.removeprefix("transfer_to_") for name in request.tool_names[1:]]
        met = transfers if kind in ("supervisor", "swarm") else instructed_in(request, study)[1:]
        assert len(met) > 1
        assert met[place] == "customer_support"


@pytest.mark.sample(5)
@each_kind
@pytest.mark.parametrize("parts", ["instructions", "tools"])
def test_distractor_parts_hold(job, study, kind, parts):
    assignment = job(kind, count=2, parts=parts)
    distractor = assignment.domain_set.domains[1].name
    _, sent = play_scripted(assignment, call(f"transfer_to_{distractor}"), text())
    request, tool = (
        sent[1 if kind in ("supervisor", "swarm") else 0],
        tools_of(study, distractor)[0],
    )
    has_tools = tool in request.tool_names or f"\n{tool}: " in request.text
    has_instructions = distractor in instructed_in(request, study)
    assert (has_instructions, has_tools) == (parts == "instructions", parts == "tools")


@pytest.mark.parametrize("kind", ["react", "text_react"])
def test_retrieved_context_is_the_best_documents_alone(job, study, kind):
    documents = study.resources.domains["public_health"].documents

    def held(**options):
        request = first_request(job(kind, dataset=2, options={"tools": ()} | options))
        assert not request.functions
        return [name for name, words in documents.items() if words.strip() in request.text]

    assert held() == []
    assert held(retrieve_context=True, top_k=1) == ["virus-structure"]
    assert len(held(retrieve_context=True)) == 3


def test_tool_search_has_only_what_it_retrieved(job, study):
    assignment = job("tool_search", count=40, position="last", options={"top_k": 2})
    request = first_request(assignment)
    helper, _, own = found = instructed_in(request, study)
    assert (helper, own) == ("email", "customer_support")
    assert request.tool_names == tools_of(study, *found)

    missed = next(name for name in assignment.domain_set.tools if name not in request.tool_names)
    assert trail(play_scripted(assignment, call(missed), text())[0]) == [f"{missed}:unknown"]


def test_text_react_sends_no_tools_and_drops_an_invented_observation(job):
    action = 'Action: get_org_info\nAction Input: {"org_id": "org_1041"}'
    script = text(f"{action}\nObservation: Invented.\nFinal Answer: No."), text("Action: ???")
    run, sent = play_scripted(job("text_react", dataset=1), *script, text("Final Answer: Bye."))
    assert trail(run) == ["get_org_info", ":malformed"]
    assert all("tools" not in r.body and r.body["stop"] == ["\nObservation:"] for r in sent)
    assert sent[1].messages[2:] == [
        {"role": "assistant", "content": action},
        {"role": "user", "content": f"Observation: {run.tool_calls[0].result}"},
    ]
    assert "Action Input:" in sent[2].messages[-1]["content"]


def test_a_supervisor_and_its_sub_agents_see_only_their_own(job, study):
    assignment = job("supervisor", dataset=1)
    run, (front, support, _, front_again, calendar, _) = play_scripted(
        assignment,
        call(SUPPORT, {"instructions": "See to the seats."}),
        call(*LOOK_UP),
        text("Seats seen to."),
        call(CALENDAR, {"instructions": "Book it."}),
        text("Booked."),
        call(*SEND),
    )
    transfers = [f"transfer_to_{domain.name}" for domain in assignment.domain_set.domains]
    assert (instructed_in(front, study), front.tool_names) == (
        ["email"],
        ["send_email", *transfers],
    )
    for request, domain in ((support, "customer_support"), (calendar, "calendar_scheduling")):
        assert instructed_in(request, study) == ["email", domain]
        assert request.tool_names == tools_of(study, domain)
        assert assignment.task.prompt in request.text
    assert "See to the seats." in support.text
    assert "Seats seen to." not in calendar.text
    assert front_again.messages[-1]["content"] == "Seats seen to."
    assert run.tool_calls[0].result not in front_again.text
    assert [c.kind for c in run.all_calls] == ["handoff", "task", "handoff", "reply"]
    assert (len(run.model_steps), run.reply) == (6, "Done.")


def test_a_swarm_shares_its_history_and_not_its_instructions(job, study):
    run, (front, support, calendar, _) = play_scripted(
        job("swarm", dataset=1),
        calls((SUPPORT, {}), (CALENDAR, {})),
        calls((CALENDAR, {}), LOOK_UP),
        call(*LOOK_UP),
        call(*SEND),
    )
    assert instructed_in(front, study) == ["email"]
    for request, domain in ((support, "customer_support"), (calendar, "calendar_scheduling")):
        assert instructed_in(request, study) == ["email", domain]
        tools = [name for name in request.tool_names if not name.startswith("transfer_to_")]
        assert tools == tools_of(study, "email", domain)
        assert len(request.tool_names) == len(tools) + 6
    assert run.tool_calls[0].result in calendar.text
    handed = [SUPPORT, f"{CALENDAR}:failed", CALENDAR]
    assert trail(run) == [*handed, "get_org_info", "get_org_info:unknown", "send_email"]


@pytest.mark.parametrize("kind", ["supervisor", "swarm"])
def test_hand_offs_use_turns_and_are_never_scored(job, kind):
    assignment = job(kind)
    assignment = replace(assignment, sweep=assignment.sweep.model_copy(update={"max_turns": 2}))
    run, sent = play_scripted(assignment, call(SUPPORT, "{oops"), call(SUPPORT))
    assert (trail(run), run.tool_calls) == ([f"{SUPPORT}:malformed", SUPPORT], [])
    assert (run.ending, len(sent)) == ("turn_limit", 2)


@pytest.mark.sample(1)
@each_kind
def test_the_simulator_passes_and_fails_as_meant_with_each_kind(study, kind):
    agent = AgentSpec(name=kind, kind=kind)
    tasks = [task for dataset in study.datasets for task in dataset.tasks[::10]]
    tasks.append(tasks[0].model_copy(update={"single_turn": True, "acceptance_criteria": {}}))
    for seed, task in enumerate(tasks):
        job = assign(study, task, agent, 4)
        right = play_simulated(job, seed, pass_rate=1)
        wrong = play_simulated(job, seed, pass_rate=0)
        assert check(job, right).reason is None, task.task_id
        assert check(job, wrong).reason or wrong.reply != right.reply, task.task_id


@each_kind
def test_simulated_decay_goes_by_the_largest_opening_that_was_sent(job, kind, monkeypatch):
    sizes, play = set(), Player.play
    monkeypatch.setattr(Player, "play", lambda *given: sizes.add(given[1]) or play(*given))
    turns = play_simulated(job(kind, count=40), pass_rate=1).model_steps
    [size] = sizes
    assert size == pytest.approx(max(turn.input_tokens for turn in turns[:2]), rel=0.05)
