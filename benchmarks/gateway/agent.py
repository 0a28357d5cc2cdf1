"""The agent that every harness runs, and how it is timed. It needs only OpenAI's client."""

import time

PROMPT = "How many of item 1 are there?"
REPLY = "There are 3."
CALLS_PER_RUN = 3
_SCHEMA = {"type": "object", "properties": {"item": {"type": "integer"}}, "required": ["item"]}
_TOOL = {"name": "look_up", "description": "Count an item.", "parameters": _SCHEMA}
_WARM_UP_RUNS = 5


async def answer(client, model):
    messages = [
        {"role": "system", "content": "You keep the stock."},
        {"role": "user", "content": PROMPT},
    ]
    while True:
        reply = await client.chat.completions.create(
            model=model, messages=messages, tools=[{"type": "function", "function": _TOOL}]
        )
        messages.append(said := reply.choices[0].message)
        if not said.tool_calls:
            assert (said.content, len(messages)) == (REPLY, 2 * CALLS_PER_RUN + 1)
            return
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": "3"} for call in said.tool_calls
        ]


def print_ms_per_call(play, runs):
    """`play(count)` makes that many runs. A short batch is subtracted, to leave out its set-up."""

    def seconds(count):
        before = time.process_time()
        play(count)
        return time.process_time() - before

    play(_WARM_UP_RUNS)
    extra = seconds(_WARM_UP_RUNS + runs) - seconds(_WARM_UP_RUNS)
    print(extra * 1000 / (runs * CALLS_PER_RUN))
