"""Embeddings and token counts, and what a sweep records of the gateway's work."""

from decimal import Decimal

import pytest

from sweepbench.analysis.trace import read_trace
from sweepbench.cli.reading import report
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.render.terminal.trace import print_trace
from tests.agents.gateway.harness import ASK, serving, shop_job
from tests.support.commands import command_agent
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import error, raw, text, vectors

TEXTS = ["nails", "wood screws"]
ANY_REPLY = {"expected_tool_calls": []}
SEARCH = """
    def embed(*texts):
        post(os.environ["OPENAI_BASE_URL"] + "/embeddings", {"model": "theirs", "input": texts})

    for _ in range(10):
        embed("nails", "wood screws")
    print(ask(sys.stdin.read())["content"])
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return shop_job(tmp_path_factory.mktemp("shop"), max_turns=1)


def embed_with_openai(served):
    with served.openai() as client:
        reply = client.embeddings.create(model="theirs", input=TEXTS, dimensions=2)
    return [each.embedding for each in reply.data]


def embed_with_google(served):
    with served.google() as client:
        config = {"output_dimensionality": 2}
        reply = client.models.embed_content(model="theirs", contents=TEXTS, config=config)
    return [each.values for each in reply.embeddings]


@pytest.mark.sample(2)
@pytest.mark.parametrize("api", ["chat", "gemini"])
@pytest.mark.parametrize("embed", [embed_with_openai, embed_with_google])
def test_embeddings_are_metered_and_replayed(job, embed, api):
    ledger, attempts = MemoryLedger(), []
    for _ in range(2):
        with serving(job, vectors, ledger=ledger, embedder={"api": api}) as served:
            assert embed(served) == [[5, 1], [11, 1]]
        attempts.append(served)
    [request], [step] = attempts[0].requests, attempts[0].run.model_steps
    assert (request.model, b"theirs" in request.raw) == ("vectors", False)
    assert b'"dimensions":2' in request.raw or b'"outputDimensionality":2' in request.raw
    assert (step.model, step.embedded, step.input_tokens) == ("vectors", 2, 10)
    assert (attempts[1].requests, attempts[1].run.steps) == ([], (step,))
    # A crash after only this could not be the swept model's doing.
    assert not served.episode.has_model_reply


def test_a_fault_of_the_embedding_model_is_not_the_swept_models(job):
    with serving(job, text(), error(400, code="context_length_exceeded"), embedder={}) as served:
        served.chat()
        assert served.post("/embeddings", {"model": "theirs", "input": "Hi"}).status == 400
    assert (served.episode.fault.reason, served.run.ending) == ("context", None)


def run_search(sweep, embedder="ranker", price=1, **settings):
    def answer(request):
        if request.embeds:
            return vectors(request)
        return text() if request.model == "mock" else error(404, "This is not a chat model.")

    sweep.provider.script = answer
    agent = command_agent(sweep.folder, SEARCH, models={"theirs": embedder}, own_tools=True)
    other = sweep.provider.model(embedder, price={"input": price, "output": 0})
    free = {"price": {"input": 0, "output": 0}}
    return sweep.run(agents=[agent], task=ANY_REPLY, model=free, other_models=[other], **settings)


@pytest.mark.sample(1)
@pytest.mark.parametrize("embedder", ["ranker", "text-embedding"])
def test_embeddings_count_in_the_cost_and_not_in_the_turns(sweep, embedder):
    assert run_search(sweep, embedder, budget_usd=1, max_turns=1) == [("passed", None)]
    [run] = sweep.rows("runs")
    assert (run.cost_usd, run.model_turns, sweep.pauses()) == (Decimal("0.0001"), 1, {})
    assert [call.called_model for call in sweep.calls()] == [embedder] * 10 + ["mock"]


def test_embeddings_stop_at_the_budget(sweep):
    # Each call costs $0.10, and about $1 is set aside for it.
    run_search(sweep, "embedder", price=10_000, budget_usd=1.8)
    [stored] = sweep.rows("sweeps")
    assert (stored.state, 0 < stored.spent_usd <= Decimal("1.8")) == ("paused", True)
    assert 0 < len(sweep.calls()) < 10


def test_a_simulated_model_embeds_for_a_dry_run(sweep):
    agent = command_agent(sweep.folder, SEARCH, models={"theirs": "dry"}, own_tools=True)
    others = [{"name": "dry", "provider": "sim"}]
    assert sweep.run(agents=[agent], task=ANY_REPLY, other_models=others) == [("passed", None)]


def count_with_anthropic(served):
    with served.anthropic() as client:
        return client.messages.count_tokens(model="theirs", messages=ASK).input_tokens


def count_with_openai(served):
    with served.openai() as client:
        return client.responses.input_tokens.count(model="theirs", input=ASK).input_tokens


def count_with_google(served):
    with served.google() as client:
        return client.models.count_tokens(model="theirs", contents=ASK[0]["content"]).total_tokens


COUNTS = {
    "messages": count_with_anthropic,
    "responses": count_with_openai,
    "gemini": count_with_google,
}


@pytest.mark.parametrize("api", COUNTS)
def test_a_provider_of_the_same_protocol_counts_the_tokens(job, api):
    with serving(job, raw({"input_tokens": 777, "totalTokens": 777}), api=api) as served:
        assert COUNTS[api](served) == 777
    assert ([request.model for request in served.requests], served.run.steps) == (["mock"], ())


@pytest.mark.parametrize("api", COUNTS)
def test_any_other_count_is_an_estimate_and_the_run_says_so(job, api):
    with serving(job, text()) as served:
        assert 4 < COUNTS[api](served) < 40
        served.chat()
    assert [step.left_out for step in served.run.model_steps] == [["exact token counts"]]


@pytest.mark.slow
def test_show_and_the_report_say_what_was_left_out(sweep, capsys):
    body = "print(ask(sys.stdin.read(), seed=1, logit_bias={'7': 1})['content'])"
    models = [sweep.provider.model("same"), sweep.provider.model("other", api="responses")]
    sweep.script(text())
    agent = command_agent(sweep.folder, body, own_tools=True)
    sweep.run(agents=[agent], task=ANY_REPLY, models=models)
    for run in sweep.rows("runs"):
        print_trace(read_trace(sweep.db, run.job_id))
        said = "Left out of the agent's requests: logit_bias, seed" in capsys.readouterr().out
        assert said == (run.model == "other")
    page = sweep.folder / "report.html"
    invoke(report, sweep.runtime.servers, sweep.name, "--html", str(page))
    assert "(mine to other: logit_bias, seed)" in page.read_text()
