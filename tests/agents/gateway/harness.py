"""Opens the gateway on a run of the shop, in this process, in front of a scripted provider."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import urllib3
import yaml

from sweepbench.agents.gateway.access import open_gateway
from sweepbench.episode.episode import open_episode
from sweepbench.llm.transport import Route
from sweepbench.loading.load import load_study
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import assign, meter_for, provider_saying
from tests.support.shop import STOCK, write_shop

PROMPT = "Order five nails."
ASK = [{"role": "user", "content": PROMPT}]
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
STOCK_TOOL = {"name": "stock", "description": "Count an item.", "parameters": SCHEMA}
CHAT_TOOLS = [{"type": "function", "function": STOCK_TOOL}]


def shop_job(folder, task=None, *, own_tools=True, distractors=(), position="first", **settings):
    """An assignment in the shop. Each distractor has the one tool `NAME_report`."""
    for name in distractors:
        tool = {"name": f"{name}_report", "description": "Report.", "returns": f"{name} is fine"}
        tool["parameters"] = {"type": "object", "properties": {}}
        domain = folder / "domains" / name / "domain.yaml"
        domain.parent.mkdir(parents=True)
        domain.write_text(yaml.safe_dump({"instructions": f"Mind the {name}.", "tools": [tool]}))
    if distractors:
        settings |= {"distractors": list(distractors), "domain_counts": ["all"]}
    task = {"expected_tool_calls": [STOCK]} | (task or {})
    study = load_study(write_shop(folder, {"t": task}, **settings))
    agent = AgentSpec(name="mine").model_copy(update={"own_tools": own_tools})
    count = len(study.datasets[0].tasks[0].domains) + len(distractors)
    return assign(study, agent=agent, count=count, position=position)


@dataclass
class Served:
    access: Any
    episode: Any
    provider: Any
    # Set when the gateway has closed.
    run: Any = None

    @property
    def requests(self):
        return self.provider.requests

    def openai(self, **options):
        import openai

        url, key = (self.access.variables[f"OPENAI_{name}"] for name in ("BASE_URL", "API_KEY"))
        return openai.OpenAI(**{"base_url": url, "api_key": key} | options)

    def anthropic(self, **options):
        import anthropic

        url, key = (self.access.variables[f"ANTHROPIC_{name}"] for name in ("BASE_URL", "API_KEY"))
        return anthropic.Anthropic(**{"base_url": url, "api_key": key} | options)

    def google(self):
        from google import genai

        address = self.access.variables["GOOGLE_GEMINI_BASE_URL"]
        return genai.Client(api_key="any", vertexai=False, http_options={"base_url": address})

    def post(self, path, body, **options):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with urllib3.PoolManager(retries=False) as pool:
            return pool.request("POST", self.access.openai_url + path, body=content, **options)

    def chat(self, messages=ASK, **fields):
        """The assistant's message, as a client without an SDK gets it."""
        response = self.post("/chat/completions", {"messages": messages} | fields)
        assert response.status == 200, response.data
        return response.json()["choices"][0]["message"]


@contextmanager
def serving(job, *script, ledger=None, embedder=None, **model):
    """`embedder` has the settings of a second model, which the agent asks for as `theirs`."""
    with provider_saying(*script) as provider:
        spec = ModelSpec(name="mock", model="mock", base_url=provider.url, max_retries=0, **model)
        meter = meter_for(spec, Route(provider.url, {}, direct=True), ledger)
        others = {}
        if embedder is not None:
            other = ModelSpec(name="vectors", model="vectors", base_url=provider.url, **embedder)
            others["vectors"] = meter_for(other, Route(provider.url), ledger)
            job = replace(job, agent=job.agent.model_copy(update={"models": {"theirs": "vectors"}}))
        with open_episode(job, meter, others) as episode:
            with open_gateway(episode) as access:
                yield (served := Served(access, episode, provider))
            served.run = episode.run()


def result_for(message, text="3", place=0):
    return {"role": "tool", "tool_call_id": message["tool_calls"][place]["id"], "content": text}


def tokens_of(run):
    steps = run.model_steps
    return sum(step.input_tokens for step in steps), sum(step.output_tokens for step in steps)
