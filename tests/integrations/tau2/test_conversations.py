"""tau2's rules of conversation and its reward, on the stand-in checkout."""

import json
import sys

import pytest
import yaml

from sweepbench.agents import kinds
from sweepbench.episode.checking import check
from sweepbench.episode.episode import open_episode
from sweepbench.integrations.tau2.convert import import_tau2
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.llm.transport import Route
from sweepbench.loading.load import load_study
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.terminal.report import print_overview
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import assign, meter_for
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import Provider
from tests.support.replies import call, calls, text
from tests.support.tau2.replay import STAND_IN

GREETING = "Hire desk, good morning."
HIRE = ("hire", {"bike": "b2", "rider": "Ann"})
BELL, LAMP = (("add_extra", {"bike": "b2", "extra": extra}) for extra in ("bell", "lamp"))
PRICE = text("That is 1,200 yen.")
HELLO, BYE = text("Hello."), text("Thanks. <bye>")


def imported(folder, tasks=None, **settings):
    file = folder / "given.json"
    file.write_text(json.dumps(tasks))
    import_tau2(STAND_IN, "telecom", folder, tasks=tasks and file)
    spec = folder / "spec.yaml"
    spec.write_text(yaml.safe_dump(yaml.safe_load(spec.read_text()) | settings))
    return load_study(str(spec))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("tau2"), max_turns=1, domain_counts=[1, 3])


class Played:
    """One conversation, in which each side gives its replies in order."""

    def __init__(self, study, task_id, *, agent=(), user=(HELLO, BYE), count=None, ledgers=None):
        task = next(task for task in study.datasets[0].tasks if task.task_id == task_id)
        assignment = assign(study, task, count=count)
        scripts = {"agent": iter(agent), "user": iter(user)}
        self.ledgers = ledgers or {side: MemoryLedger() for side in scripts}
        with Provider(lambda request: next(scripts[request.model])) as provider:
            agents, users = (
                meter_for(
                    ModelSpec(name=side, model=side, base_url=provider.url, max_retries=0),
                    Route(provider.url, {}, direct=True),
                    self.ledgers[side],
                )
                for side in scripts
            )
            with open_episode(assignment, agents, user_meter=users) as episode:
                kinds.play(episode)
                self.run = episode.run()
                checks = check(assignment, self.run)
        assert [list(script) for script in scripts.values()] == [[], []]
        self.reason, self.detail = checks.reason, checks.detail
        self.agent, self.user = (provider.seen(model=side) for side in scripts)


def messages(request):
    return [(message["role"], message.get("content") or "") for message in request.messages]


def test_each_side_is_sent_what_tau2_would_send(study):
    agent = [calls(HIRE, BELL, LAMP, text="One moment."), PRICE]
    played = Played(study, "hire", agent=agent)
    assert played.reason is None
    assert messages(played.agent[-1]) == [
        ("system", "[Staff the hire desk.]\n[One bike for each rider. A hired bike unlocks.]"),
        *[("assistant", GREETING), ("user", "Hello."), ("assistant", "One moment.")],
        *[("tool", "Hired."), ("tool", "Added."), ("tool", "Added.")],
    ]
    assert messages(played.user[-1]) == [
        ("system", "Play a cyclist.\n[You are Ann, and want b2 with a bell and a lamp.]"),
        *[("user", GREETING), ("assistant", "Hello."), ("user", "That is 1,200 yen.")],
    ]
    assert played.agent[0].tool_names == ["free_bikes", "hire", "add_extra", "charge"]
    assert played.user[0].tool_names == []


@pytest.mark.parametrize(
    ("agent", "failure"),
    [
        ([calls(HIRE, BELL, LAMP, text="1200 YEN"), text("Done.")], None),
        ([call("free_bikes"), call("fly"), calls(BELL, LAMP, HIRE), PRICE], None),
        ([calls(HIRE, LAMP, BELL), PRICE], "DB: the end state differs from the gold one in db/b"),
        ([calls(HIRE, BELL, LAMP, ("charge", {})), PRICE], "db/receipts"),
        ([calls(HIRE, BELL, LAMP, ("hire", {"bike": "b3", "rider": "A"})), PRICE], "db/bikes/b3"),
        ([calls(HIRE, BELL, LAMP, ("hire", {"bike": "b3", "rider": "Kim"})), PRICE], None),
        ([calls(HIRE, BELL, LAMP), text("1 200 yen")], "COMMUNICATE"),
    ],
    ids=["beside", "detour", "list order", "extra", "other record", "same value", "unsaid"],
)
def test_the_database_and_what_was_said_decide(study, agent, failure):
    played = Played(study, "hire", agent=agent)
    assert failure in played.detail if failure else played.reason is None


def test_wrong_calls_get_the_answers_of_tau2s_code(study):
    agent = [calls(("open_lock", {}), ("hire", {"bike": 7, "rider": "Kim"})), text("No.")]
    played = Played(study, "refuse", agent=agent)
    results = [made.result for made in played.run.all_calls]
    assert results == ["Oops: Nobody here can open_lock", "Oops: No such bike"]
    assert played.reason is None


def test_the_users_tools_share_the_agents_world(study):
    agent = [call("free_bikes"), call("hire", {"bike": "b1", "rider": "Bob"}), text("Try now.")]
    user = [call("look_at_lock"), HELLO, call("open_lock", text="<bye>"), BYE]
    played = Played(study, "unlock", agent=agent, user=user)
    assert played.reason is None
    assert played.run.all_calls[0].result == "b1"
    assert [made.result for made in played.run.user_calls] == ["red", "Click."]
    assert played.user[0].tool_names == ["look_at_lock", "open_lock"]
    assert "at the lock" in played.user[0].text
    assert messages(played.agent[0])[1:] == [("assistant", GREETING), ("user", "Hello.")]


def test_assertions_and_actions_each_count(study):
    agent = [call("hire", {"bike": "b1", "rider": "Bo"}), text("Try now.")]
    unopened = Played(study, "unlock", agent=agent, user=[call("open_lock"), HELLO, BYE])
    assert "ENV_ASSERTION: lock_is_open" in unopened.detail
    assert "no call matches open_lock" not in unopened.detail
    unseen = Played(study, "unlock", agent=agent, user=[HELLO, call("open_lock"), BYE])
    assert unseen.detail == "ACTION: no call matches look_at_lock({})."


@pytest.mark.parametrize("token", ["<bye>", "<passed on>", "<lost>"])
def test_a_user_may_stop_before_the_agent_has_spoken(study, token):
    assert Played(study, "refuse", user=[text(f"Never mind {token}")]).reason is None
    assert Played(study, "hire", user=[text(token)]).reason == "check"


def test_the_errors_of_both_sides_end_a_run_after_their_batch(study):
    agent = [calls(("fly", {}), ("hire", {}), ("free_bikes", {}))]
    played = Played(study, "refuse", agent=agent, user=[call("open_lock"), HELLO])
    assert (played.reason, len(played.run.all_calls)) == ("tool_errors", 3)


def test_the_step_limit_wins_even_over_a_stop(tmp_path):
    tasks = [{"id": "chat", "user_scenario": "Chat."}]
    study = imported(tmp_path, {"tasks": tasks, "info": {"max_steps": 5}})
    assert Played(study, "chat", agent=[text()]).reason is None
    assert Played(study, "chat", agent=[call("free_bikes"), text()]).reason == "step_limit"
    # A call that is made at the limit still gets its result.
    pending = Played(study, "chat", agent=[text()] * 2, user=[HELLO, HELLO, call("look_at_lock")])
    assert (pending.reason, pending.run.user_calls[0].result) == ("step_limit", "red")


def test_a_task_may_begin_with_data_and_earlier_messages(tmp_path):
    hire = {"id": "1", "name": "hire", "arguments": {"bike": "b1", "rider": "Di"}}
    history = [
        {"role": "user", "content": "b1, please."},
        {"role": "assistant", "tool_calls": [hire]},
        {"role": "tool", "id": "1", "content": "Hired."},
        {"role": "assistant", "content": "It costs 5."},
        {"role": "user", "content": "What else is free?"},
    ]
    data = {"agent_data": {"bikes": {"b1": {}, "b7": {}}}}
    task = {
        "id": "later",
        "user_scenario": "You are Di.",
        "initial_state": {"initialization_data": data, "message_history": history},
        "evaluation_criteria": {
            "actions": [hire],
            "communicate_info": ["costs 5"],
            "reward_basis": ["DB", "ACTION", "COMMUNICATE"],
        },
    }
    study = imported(tmp_path, [task])
    played = Played(study, "later", agent=[call("free_bikes"), text("b7.")], user=[BYE])
    assert (played.reason, played.run.all_calls[0].result) == (None, "b7")
    assert messages(played.agent[0])[1:] == [(m["role"], m.get("content", "")) for m in history]
    assert messages(played.user[0])[1:] == [
        *[("assistant", "b1, please."), ("user", "It costs 5.")],
        *[("assistant", "What else is free?"), ("user", "b7.")],
    ]


def test_a_resumed_run_gets_the_same_ids_and_so_pays_for_nothing_twice(study):
    first = Played(study, "refuse", agent=[call("charge"), call("charge"), text("Charged.")])
    ids = [made.result for made in first.run.all_calls]
    assert len(set(ids)) == 2
    again = Played(study, "refuse", user=(), ledgers=first.ledgers)
    assert [made.result for made in again.run.all_calls] == ids


def test_distractors_follow_tau2s_prompt_and_leave_the_reward_alone(study):
    plain = Played(study, "refuse", agent=[text("No.")])
    other = assign(study, count=3).domain_set.domains[1].tools[0].name
    crowded = Played(study, "refuse", agent=[call(other), text("No.")], count=3)
    assert crowded.reason is None
    assert crowded.run.all_calls[0].kind == "distractor"
    assert messages(crowded.agent[0])[0][1].startswith(messages(plain.agent[0])[0][1] + "\n\n# ")
    assert crowded.user[0].body == plain.user[0].body


@pytest.mark.slow
def test_the_report_shows_what_doing_nothing_scores(fleet, tmp_path, capsys):
    agents = ["react", "oracle", "do_nothing"]
    models = [{"name": "dry", "provider": "sim", "simulate": {"pass_rate": 1}}]
    imported(tmp_path, name="idle", agents=agents, models=models)
    ran = fleet.cli("run", tmp_path / "spec.yaml")
    assert ran.code == 0, ran.stderr
    runs = fleet.db.run("SELECT * FROM runs WHERE sweep = 'idle' AND task_id <> 'judged'")
    overview = describe_sweep(fleet.db, "idle")
    assert {(r.agent, r.task_id) for r in runs if r.outcome != "passed"} == {
        ("do_nothing", "hire"),
        ("do_nothing", "unlock"),
    }
    assert [rate.doing_nothing_rate for rate in overview.rates] == [0.25] * 3
    print_overview(overview)
    assert "doing nothing" in capsys.readouterr().out


def test_a_worker_without_the_extra_pauses_the_sweep_before_it_pays(sweep, tmp_path, monkeypatch):
    model = sweep.provider.model()
    study = imported(tmp_path, models=[model], user_model=model, judge=model, domain_counts=[1])
    sweep.id = submit(sweep.db, make_plan(study)).sweep_id
    sweep.probe()
    monkeypatch.setitem(sys.modules, "addict", None)
    assert sweep.attempt(sweep.queue()[0]) == "stopped"
    assert "pip install 'sweepbench[tau2]'" in str(sweep.pauses())
    assert {request.role for request in sweep.provider.requests} == {"probe"}
