import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from sweepbench.cli.importing import import_
from sweepbench.errors import SweepbenchError
from sweepbench.loading.load import study_from_mapping
from tests.support import mcp_servers

SERVER = [sys.executable, mcp_servers.__file__]
KEY = f"Authorization: Bearer {mcp_servers.TOKEN}"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def few_bundled_domains(tmp_path_factory, monkeypatch):
    """Reading all the real ones takes most of an import's time."""
    empty = tmp_path_factory.mktemp("bundled")
    monkeypatch.setattr("sweepbench.integrations.mcp.convert.bundled", lambda folder: empty)


quick = pytest.mark.usefixtures("few_bundled_domains")


@pytest.fixture(scope="module")
def address():
    with subprocess.Popen([*SERVER, "http"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def import_mcp(*args):
    return CliRunner().invoke(import_, ["mcp", *args], catch_exceptions=False)


def refusal(*args):
    with pytest.raises(SweepbenchError) as caught:
        import_mcp(*args)
    assert not Path("domains").exists()
    return str(caught.value)


def tool(name, description="", **schema):
    return {"name": name, "description": description, "inputSchema": {"type": "object"} | schema}


def plain(env=None, **script):
    return {"command": SERVER[0], "args": [SERVER[1], "plain", json.dumps(script)], "env": env}


def config(**servers):
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return "mcp.json"


def domain(name, folder="."):
    return yaml.safe_load(Path(folder, "domains", name, "domain.yaml").read_text())


def tool_names(name):
    return [tool["name"] for tool in domain(name)["tools"]]


def assert_is_the_notes_server(written):
    assert written["instructions"] == mcp_servers.INSTRUCTIONS
    assert written["tools"] == [
        {
            "name": n,
            "description": f"Does {n}.",
            "parameters": mcp_servers.SCHEMA,
            "returns": "Done.",
        }
        for n in mcp_servers.TOOLS
    ]


@quick
def test_a_command_gives_its_instructions_and_every_page_of_tools():
    result = import_mcp("--out", "study", "--", *SERVER, "stdio")
    assert result.exit_code == 0
    assert "7 tools" in result.stdout
    assert_is_the_notes_server(domain("notes", "study"))


@pytest.mark.sample(1)
@quick
@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_a_url_is_read_with_its_header(address, path):
    assert import_mcp(address + path, "--header", KEY, "--name", "mine").exit_code == 0
    assert_is_the_notes_server(domain("mine"))


def test_http_refusals_name_their_cause(address):
    assert "HTTP 401. Give its key with --header" in refusal(f"{address}/mcp")
    assert "HTTP 401" in refusal(f"{address}/sse")
    assert "HTTP 404. Check the URL" in refusal(f"{address}/elsewhere", "--header", KEY)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert "Check its URL" in refusal(f"http://127.0.0.1:{not_listening.getsockname()[1]}/mcp")


@quick
def test_nothing_is_asked_for_but_the_list():
    server = plain(tools=[tool("wipe")], log="requests.log")
    import_mcp(shlex.join([server["command"], *server["args"]]), "--out", "domains")
    assert tool_names("plain") == ["wipe"]
    asked = set(Path("requests.log").read_text().split())
    assert asked - {"server/discover"} == {"initialize", "notifications/initialized", "tools/list"}


@pytest.mark.slow
def test_names_are_made_safe_and_stand_beside_every_bundled_domain():
    long = "x" * 70
    first = [
        tool(n) for n in ("files.read", "files_read", "send_email", "lookup", long, long + "y")
    ]
    result = import_mcp(
        config(**{"../My Files": plain(tools=first), "email": plain(tools=[tool("lookup")])})
    )
    assert tool_names("_my_files") == [
        *("files_read_2", "files_read", "_my_files_send_email", "lookup"),
        *("x" * 64, "x" * 62 + "_2"),
    ]
    assert tool_names("email_mcp") == ["email_mcp_lookup"]
    assert "renamed 'send_email' to _my_files_send_email, since email has" in result.stderr
    assert result.stderr.count("renamed") == 5
    assert "distractors: mcp_servers" in result.stdout
    spec = {
        "models": "sim/dry",
        "judge": "sim/judge",
        "datasets": "customer_support_v1",
        "distractors": "mcp_servers",
        "domain_counts": [1, 3],
    }
    assert {"_my_files", "email_mcp", "email"} <= set(
        study_from_mapping(spec, Path()).resources.domains
    )


@quick
def test_a_later_import_avoids_earlier_names_and_overwrites_nothing():
    file = config(a=plain(tools=[tool("find")]), b=plain(tools=[tool("find")]))
    import_mcp(file, "--server", "a")
    Path("domains/a/domain.yaml").write_text("tools: [{name: find, returns: edited}]")
    with pytest.raises(SweepbenchError, match=r"a/domain\.yaml already exists"):
        import_mcp(file)
    assert not Path("domains/b").exists()
    import_mcp(file, "--server", "b")
    assert tool_names("b") == ["b_find"]
    assert domain("a")["tools"][0]["returns"] == "edited"


@quick
def test_secrets_that_a_server_repeats_reach_no_file_and_no_message(
    address, monkeypatch, capfd, caplog
):
    monkeypatch.setenv("FROM_SHELL", "shell-held-value")
    env = {"API_KEY": "k3y!", "OTHER": "${FROM_SHELL}", "DB": "db://me:hunter22@host", "V": "debug"}
    echo = "<API_KEY> <OTHER> <DB> <V>"
    tools = [tool("t_<OTHER>", echo, properties={"<OTHER>": {"default": "<API_KEY>"}})]
    result = import_mcp(
        config(
            chatty=plain(env, instructions=echo, tools=tools, banner=echo),
            broken=plain(env, crash=f"Cannot log in with {echo}"),
            remote={"url": f"{address}/mcp", "headers": {"Authorization": KEY.partition(" ")[2]}},
            garbled={"url": f"{address}/mcp", "headers": {"X-Key": "line-one\nline-two"}},
        )
    )
    assert result.exit_code == 3
    assert domain("chatty")["instructions"] == "[redacted] [redacted] [redacted] debug"
    assert "Cannot log in with [redacted]" in result.stderr
    assert "Could not read garbled" in result.stderr
    assert_is_the_notes_server(domain("remote"))
    written = [path.read_text() for path in Path("domains").rglob("*") if path.is_file()]
    everything = "".join([result.output, caplog.text, *capfd.readouterr(), *written])
    for secret in ("k3y!", "shell-held-value", "hunter22", mcp_servers.TOKEN, "line-one"):
        assert secret not in everything


@quick
def test_an_editors_config_with_comments_and_odd_servers():
    tools = [
        tool("good", **{"$schema": "http://json-schema.org/draft-07/schema#"}),
        tool("good"),
        tool("bad", properties={"a": {"type": "text"}}),
    ]
    servers = {
        "odd": plain(tools=tools),
        "toolless": plain(instructions="See https://example.com // really"),
        "off": {"command": "never-started", "disabled": True},
        "unset": {"command": "never-started", "env": {"KEY": "${input:key}"}},
        "empty": {},
    }
    text = f'// Mine\n{{"servers": {json.dumps(servers)}, /* more */ }}'
    Path("mcp.json").write_text(text, encoding="utf-8-sig")
    result = import_mcp("mcp.json")
    assert [t["parameters"] for t in domain("odd")["tools"]] == [
        {"type": "object", "properties": {}}
    ]
    assert domain("toolless")["instructions"] == "See https://example.com // really"
    assert "left out 'bad'" in result.stderr
    assert "left out a second tool called 'good'" in result.stderr
    assert "uses input:key, which is not set" in result.stderr
    assert "neither a command nor a url" in result.stderr
    assert Path("domains/mcp_servers.txt").read_text() == "odd\ntoolless\n"


def test_servers_that_cannot_be_read():
    assert "cannot be started" in refusal("./no-such-program")
    assert "never end" in refusal(config(a=plain(tools=[], cursor="again")))
    assert "within 0.2 seconds" in refusal(config(a=plain(silent=True)), "--timeout-seconds", "0.2")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('{"mcpServers": {\n"a": hunter22}}', [], "mcp.json:2: this is not valid JSON"),
        ('{"mcpServers": {}}', [], "lists no server"),
        ("[]", [], "lists no server"),
        ('{"mcpServers": {"a": {"args": "hunter22"}}}', [], "its args is wrong"),
        ('{"mcpServers": {"notes": {}}}', ["--server", "note"], "Did you mean 'notes'?"),
        ('{"mcpServers": {"a": {}, "b": {}}}', ["--name", "c"], "for one server"),
        ('{"mcpServers": {"a": {}}}', ["--header", "hunter22"], "no colon"),
        ('{"mcpServers": {"a": {}}}', ["--env", "hunter22"], "names no variable"),
    ],
)
def test_mistakes_are_named_and_not_quoted(text, options, message):
    Path("mcp.json").write_text(text)
    said = refusal("mcp.json", *options)
    assert message in said
    assert "hunter22" not in said


@quick
def test_an_odd_tool_costs_only_itself():
    pair = {"type": "array", "items": [{"type": "number"}, {"pattern": r"^\p{L}+$"}]}
    tools = [
        {"name": "empty", "inputSchema": {}},
        {
            "name": "bare",
            "description": None,
            "annotations": "x",
            "outputSchema": {"type": "array"},
        },
        {"name": "text", "inputSchema": "none"},
        {"name": "array", "inputSchema": {"type": "array"}},
        tool("broken", properties={"a": {"pattern": "("}}),
        tool("listed", properties=["a"]),
        {"inputSchema": {}},
        None,
        tool(
            "old", properties={"at": pair}, **{"$schema": "http://json-schema.org/draft-07/schema#"}
        ),
    ]
    result = import_mcp(config(odd=plain(tools=tools)))
    assert tool_names("odd") == ["empty", "bare", "old"]
    empty, _, old = domain("odd")["tools"]
    assert empty["parameters"] == {"type": "object", "properties": {}}
    assert old["parameters"]["properties"]["at"] == {"type": "array", "prefixItems": pair["items"]}
    for left_out in ("'text'", "'array'", "'broken'", "'listed'", "a tool that has no name"):
        assert f"left out {left_out}" in result.stderr


@quick
def test_paging_goes_on_after_an_empty_cursor_unless_it_means_the_end():
    first = {"tools": [tool("a")], "nextCursor": ""}
    servers = {
        "more": plain(tools=[], pages={"first": first, "": {"tools": [tool("b")]}}),
        "repeats": plain(tools=[tool("c")], cursor=""),
        "refuses": plain(tools=[], pages={"first": first | {"tools": [tool("d")]}}),
    }
    result = import_mcp(config(**servers))
    assert [tool_names(name) for name in servers] == [["a", "b"], ["c"], ["d"]]
    assert "left out" not in result.stderr


@quick
def test_an_env_file_is_read_and_its_secrets_are_redacted():
    Path("server.env").write_text("MODE=file\r\nexport TEAM='blue'\r\nAPI_KEY=hunter22\r\n")
    server = plain({"MODE": "entry"}, tools=[], instructions="<MODE> <TEAM> <API_KEY>")
    found, lost = (
        server | {"envFile": "${workspaceFolder}/" + n} for n in ("server.env", "no.env")
    )
    result = import_mcp(config(found=found, lost=lost))
    assert domain("found")["instructions"] == "entry blue [redacted]"
    assert "Could not read lost: its envFile cannot be used. no.env" in result.stderr
