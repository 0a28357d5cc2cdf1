"""One agent's request in each protocol."""

from tests.agents.gateway.harness import SCHEMA, STOCK_TOOL

PATHS = {
    "chat": "/chat/completions",
    "responses": "/responses",
    "messages": "/messages",
    "gemini": "/models/theirs:generateContent",
}
MARK = {"cache_control": {"type": "ephemeral"}}
BILLING = {"type": "text", "text": "x-anthropic-billing-header: cc_version=2; cch=1a2b3;"}
PATCH = {"type": "custom", "name": "patch", "format": {"type": "grammar", "definition": "start: X"}}
# In each, the agent has tools, has made a call, and uses what only its own protocol has.
SENT = {
    "chat": {
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "Mine.", **MARK}]},
            {"role": "user", "name": "ann", "content": "Order five nails."},
            {
                "role": "assistant",
                "tool_calls": [
                    {
                        "id": "a",
                        "type": "function",
                        "function": {"name": "stock", "arguments": "{ }"},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": "a", "content": "3"},
            {"role": "system", "content": "Be brief."},
        ],
        "tools": [
            {"type": "function", "function": STOCK_TOOL | {"strict": False}},
            {"type": "custom", "custom": {"name": "patch"}},
        ],
        "max_completion_tokens": 900,
        "top_k": 5,
        "store": False,
        "reasoning_effort": "low",
        "response_format": {"type": "json_object"},
        "user": "session-1",
    },
    "responses": {
        "instructions": "Mine.",
        "input": [
            {"type": "additional_tools", "role": "developer", "tools": [PATCH]},
            {"role": "developer", "content": [{"type": "input_text", "text": "Sandboxed."}]},
            {"role": "user", "content": "Order five nails."},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"},
            {"role": "assistant", "phase": "commentary", "content": "Looking."},
            {"type": "custom_tool_call", "call_id": "a", "name": "patch", "input": "X"},
            {"type": "custom_tool_call_output", "call_id": "a", "output": "3"},
        ],
        "tools": [
            {"type": "namespace", "name": "shop", "tools": [{"type": "function", **STOCK_TOOL}]},
            {"type": "apply_patch"},
        ],
        "max_output_tokens": 900,
        "reasoning": {"effort": "low", "mode": "pro"},
        "truncation": "auto",
        "store": False,
        "prompt_cache_key": "session-1",
    },
    "messages": {
        "system": [
            BILLING,
            {"type": "text", "text": "Mine.", **MARK},
            {"type": "text", "text": "Today.", **MARK},
        ],
        "messages": [
            {"role": "user", "content": "Order five nails."},
            {"role": "user", "content": [{"type": "text", "text": "Now."}]},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"},
                    {"type": "tool_use", "id": "a", "name": "bash", "input": {"command": "ls"}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "a",
                        "is_error": True,
                        "content": [{"type": "tool_reference", "tool_name": "stock"}],
                        **MARK,
                    },
                    {"type": "text", "text": "Go on."},
                ],
            },
            {"role": "system", "content": "Be brief."},
        ],
        "tools": [
            {"name": "stock", "description": "Count an item.", "input_schema": SCHEMA}
            | {"strict": True, "defer_loading": True, "input_examples": [{"item": "nails"}]},
            {"type": "bash_20250124", "name": "bash"},
        ],
        "max_tokens": 9000,
        "thinking": {"type": "enabled", "budget_tokens": 4000},
        "top_k": 5,
        "context_management": {"edits": [{"type": "clear_thinking_20251015"}]},
        "metadata": {"user_id": "session-1"},
    },
    "gemini": {
        "systemInstruction": {"role": "user", "parts": [{"text": "Mine."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Order five nails."}]},
            {
                "role": "model",
                "parts": [
                    {"functionCall": {"name": "stock", "args": {}}, "thoughtSignature": "c2ln"}
                ],
            },
            {
                "role": "user",
                "parts": [{"functionResponse": {"name": "stock", "response": {"n": 3}}}],
            },
        ],
        "tools": [
            {
                "functionDeclarations": [
                    STOCK_TOOL
                    | {"parameters": {"type": "OBJECT", "properties": {"item": {"type": "STRING"}}}}
                ]
            }
        ],
        "generationConfig": {"topK": 5, "maxOutputTokens": 900, "responseLogprobs": True},
        "safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}],
        "labels": {"run": "session-1"},
    },
}
