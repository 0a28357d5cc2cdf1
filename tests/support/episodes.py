"""Plays one episode in this process, over HTTP, with a ledger in memory and no limits."""

from contextlib import contextmanager

from sweepbench.agents import kinds
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.episode import open_episode
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.llm.limits.limiter import CallPermit
from sweepbench.llm.meter import Meter
from sweepbench.llm.transport import Route
from sweepbench.simulator.provider import simulate
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.model import ModelSpec
from tests.support.provider import Provider, in_turn


class _NoWaiting:
    """Stands for the limiter and the lease, so that no server is needed."""

    @contextmanager
    def permit(self, *args, **options):
        yield CallPermit()

    def wait(self, seconds=0):
        pass


def meter_for(model, route, ledger=None):
    ledger = ledger or MemoryLedger()
    return Meter(model, route, ledger, _NoWaiting(), _NoWaiting(), retry_seconds=0)


def assign(study, task=None, agent=None, count=None, position="first", parts="both"):
    """The study's first task and agent, with no distractor, unless others are given."""
    task, agent = task or study.datasets[0].tasks[0], agent or study.spec.agents[0]
    domain_set = choose_domains(
        study.resources, task.domains, count or len(task.domains), position, parts
    )
    return Assignment(task, domain_set, agent, study.spec, study.resources)


@contextmanager
def provider_saying(*script):
    """The script is one function of the request, or the replies in order."""
    with Provider(script[0] if callable(script[0]) else in_turn(*script)) as provider:
        yield provider


def play_against(provider, assignment, ledger=None, user=None):
    """`user` is the provider of the user's model, for a task with a simulated_user."""
    return _play(assignment, _meter_at(provider, ledger), user and _meter_at(user))


def _meter_at(provider, ledger=None):
    model = ModelSpec(name="mock", model="mock", base_url=provider.url, max_retries=0)
    return meter_for(model, Route(provider.url, {}, direct=True), ledger)


def play_scripted(assignment, *script):
    """The run, and the requests that it made."""
    with provider_saying(*script) as provider:
        return play_against(provider, assignment), provider.requests


def play_simulated(assignment, seed=0, **simulation):
    model = ModelSpec(name="dry", model="dry", provider="sim", simulate=simulation)
    job = (assignment.task, assignment.domain_set, assignment.agent)
    with (
        simulate(model, str(seed), *job, faults=assignment.faults) as agent,
        simulate(model, str(seed), *job, plays_user=True) as user,
    ):
        return _play(assignment, meter_for(model, Route(*agent)), meter_for(model, Route(*user)))


def _play(assignment, meter, user_meter=None):
    with open_episode(assignment, meter, user_meter=user_meter) as episode:
        kinds.play(episode)
        return episode.run()


def trail(run):
    """Each call's name, with its status unless that is ok."""
    return [c.name if c.status == "ok" else f"{c.name}:{c.status}" for c in run.all_calls]
