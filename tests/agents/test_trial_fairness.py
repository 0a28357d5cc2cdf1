"""The trial stops no sound agent, and leaves out no run that the model failed."""

import json
import sys

import pytest

from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.sent import identical_cells
from sweepbench.render.status import needs_attention
from sweepbench.scorers.judging.prompt import reply_in
from tests.agents.test_own_figures import factory_agent
from tests.agents.test_trial import (
    ANSWER,
    PASSED,
    WAITING,
    WITH_TOOLS,
    run,
    stop_message,
)
from tests.support.media import image
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import call, text, verdicts

WRONG, UNCLEAR = ("failed", "wrong_answer"), ("error", "reply_unclear")
FALLS_BACK = "said = ask(input())['content']; print(said if said.isdigit() else 'Unknown.')"
ROUTES = """
    def answer(messages):
        routed = model.bind_tools([sub_agent("stock"), sub_agent("chat")]).invoke(messages)
        if routed.tool_calls[0]["name"] == "chat":
            return model.bind_tools([sub_agent("joke")]).invoke(messages)
        made = model.bind_tools(tools).invoke(messages).tool_calls[0]
        next(tool for tool in tools if tool.name == made["name"]).invoke(made["args"])
        return model.invoke(messages)
    sub_agent = lambda name: {"type": "function", "function": {"name": name, "parameters": {}}}
    return answer
"""


def by_item(sweep, *replies):
    sweep.script(lambda request: replies[request.item - 1])


def with_prompts(*prompts, **fields):
    tasks = [{"task_id": f"t{n}", "prompt": prompt} for n, prompt in enumerate(prompts)]
    return {"datasets": [{"name": "own", "tasks": tasks, "expected_answer": 3} | fields]}


@pytest.mark.slow
def test_a_fallback_for_a_useless_answer_is_the_models_failure(sweep):
    by_item(sweep, text("No idea."), text("3"), text("Who knows?"), text("It is 3."))
    # The last reply drops a right answer, which is the agent's doing.
    assert run(sweep, FALLS_BACK, 4) == [WAITING, PASSED, WRONG, UNCLEAR]
    assert [sweep.attempt(job) for job in sweep.queue()] == ["failed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fallback", "after_a_useless_answer"),
    [("Unknown.", ("failed", "rubric")), ("I guess 3.", UNCLEAR)],
)
def test_the_judge_tells_whether_the_model_had_failed_too(sweep, fallback, after_a_useless_answer):
    def answer(request):
        if request.role == "probe":
            return well_behaved(request)
        if request.criteria:
            return verdicts("3" in reply_in(request.messages[-1]["content"]))
        return text(["3", "No idea.", "It is 3."][request.item - 1])

    sweep.provider.script = answer
    body, task = FALLS_BACK.replace("Unknown.", fallback), ANSWER | {"expected_answer": None}
    outcomes = run(sweep, body, 3, task=task, spec={"judged": True})
    assert outcomes == [PASSED, after_a_useless_answer, UNCLEAR]
    assert len({request.raw for request in sweep.requests("judge")}) == len(sweep.calls("judge"))


def test_a_program_with_another_providers_key_is_not_taken_on_trust(sweep, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "gsk-only-for-this-test")
    body, fields = "ask(input()); print(3)", {"reply_from": "stdout", "env": ["GROQ_API_KEY"]}
    assert run(sweep, body, **fields) == [("error", "model_unseen"), WAITING]
    assert "GROQ_API_KEY" in stop_message(sweep)
    assert run(sweep, body, unchecked=["models"], **fields) == [PASSED] * 2


def test_a_factory_that_calls_a_model_of_its_own_is_not_taken_on_trust(sweep):
    body = """
        from langchain_core.language_models import FakeListChatModel
        other = FakeListChatModel(responses=["3"])
        return lambda messages: model.invoke(messages) and other.invoke(messages)
    """
    agents = [factory_agent(sweep.folder, body, reply_from="stdout")]
    assert sweep.run(2, task=ANSWER, agents=agents) == [("error", "model_unseen"), WAITING]
    assert "FakeListChatModel" in stop_message(sweep)


@pytest.mark.slow
@pytest.mark.parametrize("own_tools", [False, True])
def test_a_model_that_takes_no_handoff_in_any_trial_has_failed(sweep, own_tools):
    sweep.script(text("I cannot say."))
    body, spec = WITH_TOOLS.replace("NAME", "'transfer_back_to_stock'"), {"domain_counts": [2]}
    outcomes = run(sweep, body, 4, task={}, spec=spec, own_tools=own_tools)
    assert outcomes == [("failed", "missing_call")] * 4


@pytest.mark.slow
def test_a_router_in_text_that_never_hands_off_is_told_how_to_go_on(sweep):
    sweep.script(text("chat"))
    body, fields = "print(ask(input())['content'])", {"task": {}, "own_tools": True}
    assert run(sweep, body, 4, **fields) == [*[("error", "calls_unseen")] * 3, WAITING]
    assert "`unchecked: [tools]`" in needs_attention(read_progress(sweep.db, sweep.id))[0]
    assert run(sweep, body, 4, unchecked=["tools"], **fields) == [("failed", "missing_call")] * 4


@pytest.mark.slow
def test_a_warning_beside_a_wrong_answer_does_not_excuse_it_or_pass_it(sweep):
    by_item(sweep, text("3"), text("Perhaps 4."), text("Unsure."))
    body = """
        if not (said := ask(input())["content"]).isdigit():
            print("Check it, please" if "4" in said else "The cache says 3")
        print(said)
    """
    assert run(sweep, body, 3) == [PASSED, WRONG, UNCLEAR]


@pytest.mark.slow
def test_a_label_is_no_log_unless_it_spoils_the_answer(sweep):
    by_item(sweep, text("It is 4."), text("It is **3**."))
    body = "print('**Support bot:**', ask(input())['content'].replace('*', ''), end='\\n\\n')"
    assert run(sweep, body) == [WRONG, PASSED]


@pytest.mark.slow
def test_a_label_that_breaks_the_form_is_not_the_models_failure(sweep):
    sweep.script(text('{"count": 3}'))
    task = ANSWER | {"expected_answer": None, "reply_schema": {"required": ["count"]}}
    assert run(sweep, "print('Bot:', ask(input())['content'])", task=task) == [UNCLEAR, WAITING]


@pytest.mark.slow
def test_an_agent_may_show_what_the_model_says_beside_its_calls(sweep):
    sweep.script(call("count", text="Let me look."), text("It is 3."))
    body = WITH_TOOLS.replace("NAME", "'count'").replace(
        "        messages += [", "        print(said['content']); messages += ["
    )
    assert run(sweep, body, 1, own_tools=True) == [PASSED]


def test_none_is_no_reply_though_no_check_reads_it(sweep):
    sweep.script(call("look_up", {"item": 1}), text(""))
    body = WITH_TOOLS.replace("NAME", "'look_up'").replace('"I gave up."', "None")
    assert run(sweep, body, 1, task={}, own_tools=True) == [("failed", "no_reply")]


@pytest.mark.slow
def test_logs_may_not_become_a_conversations_history(sweep):
    body = """
        messages = json.load(open(os.environ["SWEEPBENCH_TASK"]))["messages"]
        print("Asking the model\\n" + ask(messages=messages)["content"])
    """
    task = {"domains": [], "expected_tool_calls": [], "follow_ups": ["And now?"]}
    assert run(sweep, body, 1, task=task) == [UNCLEAR]


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        ("Сколько осталось гвоздей?", "json.dumps({'question': prompt})"),
        ("还剩多少钉子", "f'请回答{prompt}谢谢'"),
        ("Count\nthe\nnails", "repr(prompt)"),
        ("What's Bo's count?", "html.escape(prompt)"),
    ],
)
def test_a_prompt_is_known_in_any_spelling(sweep, prompt, sent):
    sweep.script(text("4"))
    body = f"""
        import html, json
        return (lambda messages: messages[-1].text) | RunnableLambda(lambda prompt: {sent}) | model
    """.replace("import html", "from langchain_core.runnables import RunnableLambda; import html")
    agents = [factory_agent(sweep.folder, body)]
    assert sweep.run(1, agents=agents, **with_prompts(prompt)) == [WRONG]


@pytest.mark.slow
def test_json_taken_from_a_fence_is_the_models(sweep):
    sweep.script(text("```json\n" + json.dumps({"note": "Thé\nvert", "count": 3}) + "\n```"))
    body = "print(json.loads(ask(input())['content'][7:-3])['note'], 3)"
    assert run(sweep, body, 1) == [PASSED]


@pytest.mark.slow
def test_a_few_common_words_do_not_vouch_for_the_history(sweep):
    sweep.script(text("I can help with 3."))
    body = "print(ask('I can help with stock. Say what is the count. ' + input())['content'])"
    spec = with_prompts("What is the number of nails on my last order?", follow_ups=["Sure?"])
    assert run(sweep, body, spec=spec) == [("error", "history_lost")]


@pytest.mark.slow
def test_an_agent_that_rewords_the_prompt_does_not_lose_only_its_failures(sweep):
    sweep.script(*[text("3")] * 3, text("4"))
    assert run(sweep, "print(ask('Count.')['content'])", 4) == [*[PASSED] * 3, WRONG]


@pytest.mark.slow
def test_a_lucky_last_try_does_not_clear_a_prompt_that_is_never_read(sweep):
    sweep.script(text("4"), text("4"), text("3"))
    unread = ("error", "input_unread")
    assert run(sweep, "print(ask()['content'])", 4) == [unread, unread, PASSED, WAITING]
    assert "standard input" in needs_attention(read_progress(sweep.db, sweep.id))[0]


@pytest.mark.slow
def test_a_wrong_turn_before_the_tools_and_the_treatment_is_the_models_failure(sweep):
    def answer(request):
        if "chat" in request.tool_names:
            cut = text("Hm", finish_reason="length")
            return [call("stock"), call("chat"), cut][request.item - 1]
        has_ours = "look_up" in request.tool_names
        return call("look_up", {"item": request.item}) if has_ours else text("3")

    sweep.script(answer)
    outcomes = sweep.run(3, agents=[factory_agent(sweep.folder, ROUTES)], domain_counts=[2])
    assert outcomes == [PASSED, ("failed", "missing_call"), ("failed", "truncation")]


@pytest.mark.slow
def test_a_model_that_fails_before_the_attachments_are_due_has_failed(sweep):
    sweep.folder.mkdir()
    (sweep.folder / "shelf.png").write_bytes(image())
    by_item(sweep, text("3"), text("Hm", finish_reason="length"))
    body = "return lambda messages: model.invoke(messages[-1].text) and model.invoke(messages)"
    task = ANSWER | {"attachments": ["shelf.png"]}
    outcomes = sweep.run(2, task=task, agents=[factory_agent(sweep.folder, body)])
    assert outcomes == [PASSED, ("failed", "truncation")]


@pytest.mark.slow
def test_a_label_cannot_give_the_answer(sweep):
    sweep.script(text("Lyon"))
    task = ANSWER | {"expected_answer": None, "reply_matches": {"$contains": "Paris"}}
    assert run(sweep, "print('Found Paris:', ask(input())['content'])", 1, task=task) == [UNCLEAR]


@pytest.mark.slow
def test_cells_differ_by_a_hosted_tool_and_not_by_a_sessions_id(sweep):
    body = """
        task = json.load(open(os.environ["SWEEPBENCH_TASK"]))
        tools = [{"type": "web_search"}] if task["inputs"]["depth"] > 2 else []
        asked = {"input": task["prompt"], "tools": tools, "prompt_cache_key": os.urandom(8).hex()}
        post(os.environ["OPENAI_BASE_URL"] + "/responses", asked)
    """
    sweep.script(text("3"))
    spec = {"axes": {"inputs.depth": [1, 2, 3]}, "model": {"api": "responses"}}
    assert run(sweep, body, 1, spec=spec, reply_from="model") == [PASSED] * 3
    [pair] = identical_cells(sweep.db, sweep.name)
    assert {cell["inputs.depth"] for cell in pair} == {1, 2}


SDKS = {
    "chat": """
        from openai import OpenAI
        asked = [{"role": "system", "content": "Mine."}, {"role": "user", "content": prompt}]
        stream = OpenAI().chat.completions.create(model="any", messages=asked, stream=True)
        pieces = (chunk.choices[0].delta.content for chunk in stream if chunk.choices)
    """,
    "responses": """
        from openai import OpenAI
        asked = {"model": "any", "instructions": "Mine.", "input": prompt}
        stream = OpenAI().responses.create(**asked, stream=True)
        pieces = (event.delta for event in stream if event.type == "response.output_text.delta")
    """,
    "messages": """
        from anthropic import Anthropic
        asked = {"system": "Mine.", "messages": [{"role": "user", "content": prompt}]}
        stream = Anthropic().messages.create(model="any", max_tokens=99, stream=True, **asked)
        pieces = (event.delta.text for event in stream if event.type == "content_block_delta")
    """,
    "gemini": """
        from google.genai import Client
        client = Client()
        asked = {"contents": prompt, "config": {"system_instruction": "Mine."}}
        pieces = (part.text for part in client.models.generate_content_stream(model="any", **asked))
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("api", SDKS)
def test_a_streaming_sdk_gets_its_treatments_and_is_scored(sweep, api):
    sweep.script(text("It is 3."))
    body = f"""
        prompt = json.dumps({{"question": input()}})
        {SDKS[api]}
        for piece in pieces:
            print(piece or "", end="")
    """
    spec = {"domain_counts": [1], "distractors": ["stock"], "model": {"api": api}}
    agent = {"system_prompt": "Count well.", "command": [sys.executable, "agent.py"]}
    assert run(sweep, body, 1, spec=spec, **agent) == [PASSED]
    [request] = sweep.requests()
    held = [words in request.raw for words in (b"Count well.", b"Look the item up", b"Mine.")]
    assert held == [True, True, False]
