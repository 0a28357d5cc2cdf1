"""A model that retries a failed look-up, and an unchanged program for each protocol."""

import sys

from tests.support.provider import well_behaved
from tests.support.replies import call, text

REAL = '{"in_stock": 3}'
# It has its own look_up, and gives every call's result to the model, until the model is done.
PROGRAM = """\
import json, os, sys
from urllib.request import Request, urlopen

TOOL = {"name": "look_up", "description": "My own words."}
SCHEMA = {"type": "object", "properties": {"item": {"type": "integer", "description": "Mine."}}}
RESULT, PROMPT = '{"in_stock": 3}', sys.stdin.read()


def post(url, **body):
    headers = {"content-type": "application/json"}
    headers["authorization"] = "Bearer " + os.environ["OPENAI_API_KEY"]
    return json.load(urlopen(Request(url, json.dumps(body).encode(), headers)))


def chat(history=[{"role": "user", "content": PROMPT}]):
    tools = [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    said = post(url, model="any", messages=history, tools=tools)["choices"][0]["message"]
    if not said.get("tool_calls"):
        return said["content"]
    ids = [call["id"] for call in said["tool_calls"]]
    results = [{"role": "tool", "tool_call_id": id, "content": RESULT} for id in ids]
    return chat([*history, said, *results])


def responses(history=[{"role": "user", "content": PROMPT}]):
    tools = [TOOL | {"type": "function", "parameters": SCHEMA}]
    url = os.environ["OPENAI_BASE_URL"] + "/responses"
    said = post(url, model="any", input=history, tools=tools)["output"]
    if not (ids := [item["call_id"] for item in said if item["type"] == "function_call"]):
        return said[-1]["content"][0]["text"]
    results = [{"type": "function_call_output", "call_id": id, "output": RESULT} for id in ids]
    return responses([*history, *said, *results])


def messages(history=[{"role": "user", "content": PROMPT}]):
    tools = [TOOL | {"input_schema": SCHEMA}]
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    said = post(url, model="any", max_tokens=99, messages=history, tools=tools)["content"]
    if not (ids := [block["id"] for block in said if block["type"] == "tool_use"]):
        return said[-1]["text"]
    results = [{"type": "tool_result", "tool_use_id": id, "content": RESULT} for id in ids]
    turns = [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
    return messages([*history, *turns])


def gemini(history=[{"role": "user", "parts": [{"text": PROMPT}]}]):
    tools = [{"functionDeclarations": [TOOL | {"parametersJsonSchema": SCHEMA}]}]
    url = os.environ["GOOGLE_GEMINI_BASE_URL"].rstrip("/") + "/v1beta/models/any:generateContent"
    said = post(url, contents=history, tools=tools)["candidates"][0]["content"]
    if not (calls := [part["functionCall"] for part in said["parts"] if "functionCall" in part]):
        return said["parts"][-1]["text"]
    answer = {"response": {"output": RESULT}}
    results = [{"functionResponse": {"name": call["name"]} | answer} for call in calls]
    return gemini([*history, said, {"role": "user", "parts": results}])


print(globals()[sys.argv[1]]())
"""


def program(folder, protocol, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agent.py").write_text(PROGRAM)
    command = [sys.executable, "-S", "agent.py", protocol]
    return {"name": protocol, "command": command, "own_tools": True} | fields


def results_in(request):
    """The tool results that the provider received, in their order."""
    if request.api == "responses":
        return [m["output"] for m in request.messages if m.get("type") == "function_call_output"]
    roles = [message["role"] for message in request.messages]
    later = request.messages[roles.index("user") + 1 :]
    return [message["content"] for message in later if message["role"] != "assistant"]


def persistent(request):
    """Looks the item up until it has the whole result, but at most four times."""
    if request.role != "agent":
        return well_behaved(request)
    results = results_in(request)
    if len(results) == 4 or any(result.startswith(REAL) for result in results):
        return text("There are 3.")
    return call("look_up", {"item": request.item})
