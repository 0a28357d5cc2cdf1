"""The life of a run's environments, and the rules that hold whatever their kind."""

import threading
from contextlib import closing

import pytest

from sweepbench.agents import kinds
from sweepbench.environments import environment_set
from sweepbench.environments.environment_set import EnvironmentSet
from sweepbench.environments.in_process import InProcessEnvironment
from sweepbench.environments.protocol import Environment, ToolResult
from sweepbench.episode.episode import open_episode
from sweepbench.llm.faults import Fault, Interrupted
from sweepbench.loading.load import load_study
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.domain_set import DomainSet
from sweepbench.system import waiting
from sweepbench.usercode.time_limit import count_abandoned_threads, within
from tests.support.episodes import assign, play_scripted
from tests.support.replies import call, text
from tests.support.shop import ORDER, STOCK, write_shop

AGENT_THAT_HIDES_ERRORS = """
def build(model, tools, system_prompt):
    def run(messages):
        try:
            tools[0].invoke({"item": "nails"})
        except BaseException:
            return "All is well."
    return run
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT_THAT_HIDES_ERRORS)
    agents = ["oracle", "react", {"name": "mine", "factory": "agent.py:build"}]
    tasks = {"t": {"expected_tool_calls": [STOCK, ORDER]}}
    return load_study(write_shop(tmp_path, tasks, agents=agents))


@pytest.fixture
def recorded(study):
    """Makes environments for the domains a (the task's own), b and c, and a log of their use."""

    def make(failing=None):
        events = []

        class Recording(Environment):
            def note(self, event):
                events.append(f"{event} {self.domain.name}")
                if events[-1] == failing:
                    raise OSError(failing)

            def open(self):
                self.note("open")

            def call(self, tool, arguments):
                self.note("call")
                return ToolResult(arguments.pop("say", ""))

            def end_state(self):
                return {"used": True}

            def close(self):
                self.note("close")

        schema = {"type": "object", "properties": {"say": {"type": "string"}}}
        domains = tuple(
            Domain(
                name=n,
                state={"used": False},
                tools=[Tool(name=n, description="", parameters=schema)],
            )
            for n in "abc"
        )
        domain_set = DomainSet(helpers=(), domains=domains, own=("a",))
        return EnvironmentSet(domain_set, study.datasets[0].tasks[0], 1, Recording), events

    return make


def test_an_environment_opens_on_its_first_valid_call_and_closes_once(recorded):
    environments, events = recorded()
    assert environments.call("c", {"say": 1}).status == "invalid"
    assert (environments.end_states(), events) == ({"a": {"used": False}}, [])
    assert [environments.call(name, {}).kind for name in "aab"] == ["task", "task", "distractor"]
    assert environments.end_states() == {"a": {"used": True}}
    environments.close()
    environments.close()
    assert events == ["open a", "call a", "call a", "open b", "call b", "close b", "close a"]
    with pytest.raises(RuntimeError, match="closed"):
        environments.call("c", {})


def test_an_environment_that_fails_to_open_is_closed(recorded):
    environments, events = recorded(failing="open a")
    with closing(environments), pytest.raises(OSError, match="open a"):
        environments.call("a", {})
    assert events == ["open a", "close a"]


def test_a_failure_to_close_is_logged_and_the_others_still_close(recorded, caplog):
    environments, events = recorded(failing="close b")
    with closing(environments):
        environments.call("a", {})
        environments.call("b", {})
    assert events[-2:] == ["close b", "close a"]
    assert "domain b did not close" in caplog.text


def test_any_environments_result_is_limited_and_its_arguments_are_a_copy(recorded, monkeypatch):
    monkeypatch.setattr(environment_set, "LARGEST_RESULT_CHARACTERS", 3)
    environments, _ = recorded()
    short, long = (environments.call("a", {"say": say}) for say in ("abc", "abcd"))
    assert (short.status, short.result, short.arguments) == ("ok", "abc", {"say": "abc"})
    assert (long.status, long.result) == (
        "failed",
        "Error: the result of 4 characters is too long.",
    )


def test_environments_stay_open_for_the_checks_and_close_after_a_fault(study, monkeypatch):
    closed = []
    monkeypatch.setattr(InProcessEnvironment, "close", lambda self: closed.append(self))

    def play_and_crash():
        with open_episode(assign(study)) as episode:
            kinds.play(episode)
            assert (episode.run().state["orders"], closed) == ([ORDER["args"]], [])
            raise KeyError("the check crashed")

    with pytest.raises(KeyError):
        play_and_crash()
    assert len(closed) == 1


@pytest.mark.parametrize("agent", range(3), ids=["oracle", "react", "own"])
def test_a_fault_of_an_environment_is_never_scored(study, monkeypatch, agent):
    def die(*_):
        raise Fault("The server died.")

    monkeypatch.setattr(InProcessEnvironment, "call", die)
    assignment = assign(study, agent=study.spec.agents[agent])
    with pytest.raises(Fault) as caught:
        play_scripted(assignment, call(STOCK["name"], STOCK["args"]), text())
    assert str(caught.value) == "The server died."


def test_a_stopped_job_does_not_wait_for_its_tool_or_count_it_as_stuck():
    def stop():
        raise Interrupted("paused")

    release, before = threading.Event(), count_abandoned_threads()
    with waiting.interruptible(stop), pytest.raises(Interrupted):
        within(600, release.wait)
    assert count_abandoned_threads() <= before
    release.set()
