"""A local server's real context: asked for before any job, and held against every reply."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import sweepbench
from sweepbench.llm import local_servers
from tests.support.provider import Provider, well_behaved, write_sweep

CONTEXT = 4096
OLLAMA = {"provider": "ollama"}
PAGES = {
    "ollama": {"/api/ps": {"models": [{"name": "mock:latest", "context_length": CONTEXT}]}},
    "llamacpp": {"/props?model=mock": {"default_generation_settings": {"n_ctx": CONTEXT}}},
    "vllm": {
        "/v1/models": {
            "data": [{"id": "other", "max_model_len": 99}, {"id": "mock", "max_model_len": CONTEXT}]
        }
    },
    "lmstudio": {
        "/api/v0/models": {
            "data": [{"id": "mock", "max_context_length": 131072, "loaded_context_length": CONTEXT}]
        }
    },
}


@pytest.fixture
def server():
    with Provider() as provider:
        yield provider


@pytest.fixture(autouse=True)
def _nothing_is_remembered(monkeypatch):
    monkeypatch.setattr(local_servers, "_REMEMBERED_SECONDS", 0)


def serve(provider, pages):
    provider.pages = {path: (lambda page=page: page) for path, page in pages.items()}


def plan(folder, server, **model):
    models = [server.model(**model)]
    return sweepbench.plan(write_sweep(folder / "s", server, models=models, domain_counts=[1, 11]))


def unsupported(estimate):
    return [cell.unsupported_jobs for cell in estimate.cells]


@pytest.mark.parametrize("kind", PAGES)
def test_plan_knows_which_cells_cannot_fit_and_says_what_to_do(tmp_path, server, kind):
    serve(server, PAGES[kind])
    estimate = plan(tmp_path, server, provider=kind)
    assert unsupported(estimate) == [0, 3]
    [notice] = estimate.notices
    assert "4,096 tokens" in notice
    assert local_servers.HOW_TO_RAISE[kind] in notice
    assert not server.requests


def test_ollama_is_made_to_load_the_model_and_its_maximum_is_not_believed(tmp_path, server):
    serve(server, {"/api/ps": {"models": []}, "/api/show": {"llama.context_length": 131072}})
    server.pages["/api/generate"] = lambda: serve(server, PAGES["ollama"])
    assert unsupported(plan(tmp_path, server, **OLLAMA)) == [0, 3]


@pytest.mark.parametrize(("declared", "expected"), [(10**6, [0, 3]), (10, [3, 3])])
def test_the_smaller_of_the_declared_and_the_real_context_holds(
    tmp_path, server, declared, expected
):
    serve(server, PAGES["ollama"])
    assert unsupported(plan(tmp_path, server, context_tokens=declared, **OLLAMA)) == expected


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "page", [None, [], "<html>", {"default_generation_settings": {"n_ctx": 0}}, {"error": "No."}]
)
def test_a_server_that_does_not_say_rules_nothing_out(tmp_path, server, page):
    serve(server, {"/props?model=mock": page})
    assert unsupported(plan(tmp_path, server, provider="llamacpp")) == [0, 0]


def test_plan_needs_no_running_server_and_reckons_one_call_at_a_time(tmp_path, server):
    server.close()
    estimate = plan(tmp_path, server, **OLLAMA)
    assert estimate.duration_seconds == 20 * estimate.model_calls
    four = plan(tmp_path, server, limits={"concurrent": 4}, **OLLAMA)
    assert four.duration_seconds == estimate.duration_seconds / 4


@pytest.mark.parametrize(("counts", "expected"), [(None, [0, 0]), ("[0, 10]", [0, 3])])
def test_the_readmes_spec_fits_a_default_ollama(tmp_path, server, counts, expected):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    [spec] = re.findall(r"```yaml\n(.*?)```", readme, re.DOTALL)
    spec = re.sub(r"models: \[.*?\]", f"models: [{server.model(**OLLAMA)}]", spec)
    if counts:
        spec = re.sub(r"domain_counts: \[.*?\]", f"domain_counts: {counts}", spec)
    (tmp_path / "support.yaml").write_text(spec)
    (tmp_path / "agent.py").write_text("print('Hello.')")
    serve(server, PAGES["ollama"])
    estimate = sweepbench.plan(tmp_path / "support.yaml")
    assert unsupported(estimate) == expected
    assert counts or max(cell.prompt_tokens for cell in estimate.cells) < 0.6 * CONTEXT


def like_ollama(keeps=CONTEXT, written=10):
    """Drops the oldest messages until the rest fits. Of what is still too long, it `keeps` some."""

    def answer(request):
        sizes = {False: [], True: []}
        for message in request.messages:
            sizes[message["role"] == "system"].append(len(message["content"] or "") // 4 + 5)
        spoken, fixed = sizes[False], sum(sizes[True]) + 300
        while fixed + sum(spoken) > CONTEXT and len(spoken) > 1:
            spoken.pop(0)
        read = fixed + sum(spoken)
        usage = {"prompt_tokens": keeps if read > CONTEXT else read, "completion_tokens": written}
        return replace(well_behaved(request), usage=usage)

    return answer


def tokens(count):
    """Text that is this many tokens to the server, and far fewer by our own cautious count."""
    return "abcdefghijklmno " * (count // 4)


def run_on_ollama(sweep, script, prompt=0, result=0):
    serve(sweep.provider, PAGES["ollama"])
    sweep.script(script)
    tool = {"name": "look_up", "description": "Counts.", "returns": tokens(result) or "3"}
    tool["parameters"] = {"type": "object", "properties": {"item": {"type": "integer"}}}
    [outcome] = sweep.run(
        model=OLLAMA,
        domain={"tools": [tool]},
        task={"prompt": f"How many of item 1 are there? {tokens(prompt)}"},
    )
    return outcome


@pytest.mark.parametrize("keeps", [CONTEXT, CONTEXT // 2 + 2], ids=["a context", "half of one"])
def test_a_first_request_that_is_just_too_long_is_unsupported(sweep, keeps):
    assert run_on_ollama(sweep, like_ollama(keeps), prompt=3900) == ("unsupported", "context")


def test_a_dropped_question_is_found_though_the_count_still_rises(sweep):
    outcome = run_on_ollama(sweep, like_ollama(), prompt=600, result=3300)
    assert outcome == ("failed", "context_overflow")
    first, second = (request.usage["prompt_tokens"] for request in sweep.requests()[:2])
    assert first < second < CONTEXT - 100


def test_a_conversation_that_only_just_fits_is_scored(sweep):
    assert run_on_ollama(sweep, like_ollama(), prompt=600, result=3000) == ("passed", None)
    assert len(sweep.calls()) == 2


def test_a_conversation_with_room_to_spare_costs_no_second_count(sweep):
    assert run_on_ollama(sweep, like_ollama(), prompt=600, result=600) == ("passed", None)
    assert len(sweep.requests()) == 2


def test_a_reply_that_runs_past_the_context_is_the_models_failure(sweep):
    outcome = run_on_ollama(sweep, like_ollama(written=2000), prompt=2400)
    assert outcome == ("failed", "truncation")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("provider", "read", "written", "reason"),
    [
        ("llamacpp", 900, 50, "truncation"),
        ("llamacpp", CONTEXT - 20, 20, "truncation"),
        ("llamacpp", CONTEXT - 50, 49, None),
        (None, 900, 50, "truncation"),
    ],
)
def test_a_cut_reply_that_is_called_completed(sweep, provider, read, written, reason, stream):
    serve(sweep.provider, PAGES["llamacpp"])
    usage = {"prompt_tokens": read, "completion_tokens": written}
    sweep.script(lambda r: replace(well_behaved(r), usage=usage) if r.turn else well_behaved(r))
    model = {"provider": provider, "api": "responses", "max_output_tokens": 50, "stream": stream}
    assert sweep.run(model=model) == [("failed" if reason else "passed", reason)]
