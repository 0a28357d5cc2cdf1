import json
import os
import sys
from urllib.request import Request, urlopen

COUNT_STOCK = {
    "name": "count_stock",
    "description": "Say how many of an item are in stock.",
    "parameters": {"type": "object", "properties": {"item": {"type": "integer"}}},
}


def ask(messages):
    tools = [{"type": "function", "function": COUNT_STOCK}]
    request = Request(
        f"{os.environ['OPENAI_BASE_URL']}/chat/completions",
        json.dumps({"model": "mine", "messages": messages, "tools": tools}).encode(),
        {
            "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
            "Content-Type": "application/json",
        },
    )
    with urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


messages = [{"role": "user", "content": sys.stdin.read()}]
while (reply := ask(messages)).get("tool_calls"):
    messages.append(reply)
    for call in reply["tool_calls"]:
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "3"})
print(reply["content"])
