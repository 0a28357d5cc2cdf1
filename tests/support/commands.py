"""Small command agents, on the standard library alone so that they start quickly."""

import sys
from textwrap import dedent

HEAD = """\
import json, os, subprocess, sys, threading, time
from http.client import HTTPConnection

def post(url, body):
    _, _, host, path = url.split("/", 3)
    connection = HTTPConnection(host)
    connection.request("POST", "/" + path, json.dumps(body), {
        "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"],
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    })
    response = connection.getresponse()
    if response.status != 200:
        sys.exit(response.read().decode())
    return json.load(response)

def ask(text="Hello.", model="any", **fields):
    body = {"model": model, "messages": [{"role": "user", "content": text}]} | fields
    return post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)["choices"][0]["message"]

def tool(name, **arguments):
    call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return post(os.environ["SWEEPBENCH_MCP_URL"], {"jsonrpc": "2.0", "id": 1} | call)["result"]

"""


def command_agent(folder, body, **fields):
    """Writes agent.py, and returns an entry for a spec's `agents`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agent.py").write_text(HEAD + dedent(body))
    return {"name": "mine", "command": [sys.executable, "-S", "agent.py"]} | fields
