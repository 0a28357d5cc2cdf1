"""What MCP's specification asks of a client, and what is then not the model's doing."""

import subprocess

import pytest

from tests.support.live import SERVER, evaluate, finish, plain_server, play, results_in, start
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call

PASSED, UNAVAILABLE = ("passed", None), ("error", "tool_unavailable")
PLAIN = {"mcp": {"command": plain_server()}}


@pytest.fixture(scope="module")
def modern():
    with subprocess.Popen([*SERVER, "modern", "http"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {"mcp": {"url": f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"}}
        finally:
            server.kill()


def result(text, **fields):
    return evaluate(repr({"content": [{"type": "text", "text": text}]} | fields))


@pytest.mark.slow
def test_a_marked_argument_is_copied_into_a_header(sweep, modern):
    play(sweep, call("issues", {"owner": "ada"}), call("names"))
    start(sweep, domain=modern)
    assert finish(sweep) == [PASSED]
    assert results_in(sweep.requests()[-1]) == ["ada has no issues.", "Ada\nGrace"]


def test_a_tool_that_asks_a_person_is_not_scored(sweep, modern):
    play(sweep, call("delete"))
    start(sweep, domain=modern)
    assert finish(sweep) == [UNAVAILABLE]
    assert "asks the client for a person's input" in sweep.rows("runs")[0].detail


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("error", "outcome"),
    [("Client does not support form elicitation.", UNAVAILABLE), ("No such sample.", PASSED)],
)
def test_a_server_may_word_that_as_the_tools_own_error(sweep, error, outcome):
    play(sweep, result(error, isError=True))
    start(sweep, domain=PLAIN)
    assert finish(sweep) == [outcome]


def test_structured_content_is_shown_once(sweep):
    orders = {"orders": [4, 7]}
    play(
        sweep,
        result("Found 2 orders.", structuredContent=orders),
        result('{\n "orders": [4, 7]}', structuredContent=orders),
        result("Done.", structuredContent={"result": "Done."}),
    )
    start(sweep, domain=PLAIN)
    assert finish(sweep) == [PASSED]
    assert results_in(sweep.requests()[-1]) == [
        'Found 2 orders.\n{"orders": [4, 7]}',
        '{\n "orders": [4, 7]}',
        "Done.",
    ]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("python", "outcome"), [("told['tools'].append({'name': 'more'})", UNAVAILABLE), ("1", PASSED)]
)
def test_a_run_in_which_the_tools_change_is_not_scored(sweep, python, outcome):
    play(sweep, evaluate(python))
    start(sweep, domain={"mcp": {"command": plain_server(capability={"listChanged": True})}})
    assert finish(sweep) == [outcome]


@pytest.mark.slow
@pytest.mark.parametrize("ignores_its_input", [False, True])
def test_a_server_gets_to_clean_up(sweep, tmp_path, monkeypatch, ignores_its_input):
    monkeypatch.setattr("sweepbench.mcp.server.SECONDS_TO_STOP", 1)
    clean_up = f"lambda *_: os.mkdir({str(tmp_path / 'cleaned')!r})"
    at_exit = "__import__('atexit').register"
    stays = f"{at_exit}(__import__('time').sleep, 600), __import__('signal').signal(15, {clean_up})"
    play(sweep, evaluate(stays if ignores_its_input else f"{at_exit}({clean_up})"))
    start(sweep, domain=PLAIN)
    assert finish(sweep) == [PASSED]
    assert (tmp_path / "cleaned").is_dir()
