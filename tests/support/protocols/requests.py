"""Reads a request of a native protocol as far as a test's script needs it."""


def in_chat_form(api, body):
    if api == "messages":
        system, turns = (
            body.get("system", ()),
            [(m["role"], m["content"]) for m in body["messages"]],
        )
        tools = [tool | {"parameters": tool.get("input_schema")} for tool in body.get("tools", ())]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
    elif api == "gemini":
        system = body.get("systemInstruction", {}).get("parts", ())
        turns = [
            (c.get("role", "user").replace("model", "assistant"), c["parts"])
            for c in body["contents"]
        ]
        tools = [
            function | {"parameters": function.get("parametersJsonSchema")}
            for tool in body.get("tools", ())
            for function in tool.get("functionDeclarations", ())
        ]
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
    else:
        return body
    turns = [("system", system)] * bool(system) + turns
    asked = {
        "messages": [{"role": role, "content": _words(c)} for role, c in turns],
        "tools": tools,
    }
    if schema and all(
        "passed" in p.get("properties", ()) for p in schema.get("properties", {}).values()
    ):
        asked["response_format"] = {"json_schema": {"name": "verdicts", "schema": schema}}
    return asked


def _words(content):
    if isinstance(content, str):
        return content
    return "".join(
        part.get("text")
        or _words(part.get("content", ""))
        or "".join(map(str, part.get("functionResponse", {}).get("response", {}).values()))
        for part in content
    )
