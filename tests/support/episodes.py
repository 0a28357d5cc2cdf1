"""Plays one episode in this process, over HTTP, with no journal, limiter or retries."""

from contextlib import contextmanager
from types import SimpleNamespace

from sweepbench.agents import kinds
from sweepbench.episode.episode import Assignment, Episode
from sweepbench.llm.classify import classify
from sweepbench.llm.completion import parse_body, read_completion, read_usage
from sweepbench.llm.transport import Route, post
from sweepbench.simulator.session import simulate
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.model import ModelSpec
from tests.support.provider import Provider, in_turn


class _BareMeter:
    rejections = 0

    def __init__(self, spec, route):
        self.spec, self._route = spec, route

    def call(self, request):
        response = post(self._route, request.path, request.body, 60)
        body = parse_body(response.body)
        if response.status != 200:
            raise classify(self.spec, response.status, response.headers, body)
        unmetered = {"cost_usd": 0, "latency_ms": 0, "wait_ms": 0, "served_model": ""}
        entry = SimpleNamespace(**vars(read_usage(body)), **unmetered, id=request.hash)
        return SimpleNamespace(completion=read_completion(body, request.hash), entry=entry)


def meter_for(model, route):
    return _BareMeter(model, route)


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


def play_against(provider, assignment):
    model = ModelSpec(name="mock", model="mock", base_url=provider.url)
    return _play(assignment, _BareMeter(model, Route(provider.url, {}, direct=True)))


def play_scripted(assignment, *script):
    """The run, and the requests that it made."""
    with provider_saying(*script) as provider:
        return play_against(provider, assignment), provider.requests


def play_simulated(assignment, seed=0, **simulation):
    model = ModelSpec(name="dry", model="dry", provider="sim", simulate=simulation)
    job = (assignment.task, assignment.domain_set, assignment.agent)
    with simulate(model, str(seed), *job) as (base_url, headers):
        return _play(assignment, _BareMeter(model, Route(base_url, headers)))


def _play(assignment, meter):
    episode = Episode(assignment, meter)
    kinds.play(episode)
    return episode.run()


def trail(run):
    """Each call's name, with its status unless that is ok."""
    return [c.name if c.status == "ok" else f"{c.name}:{c.status}" for c in run.all_calls]
