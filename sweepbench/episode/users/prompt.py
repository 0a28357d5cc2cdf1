"""What the model that plays the user is told. It never sees the agent's tools or the checks."""

from sweepbench.spec.task import SimulatedUser

# Some providers refuse a request that does not begin with a message of the other side.
OPENING_CUE = "(You have reached the assistant. Write your first message.)"

_GUIDELINES = """\
You play a person who is writing to an assistant. Your part is described at the end. The messages \
that you receive are the assistant's replies.

- Write only the person's next message, in their own words. Never write the assistant's side, and \
never say that you are playing a part.
- Know only what your part tells you. If you are asked for anything else, say that you do not \
know it. Make nothing up.
- Give details as the conversation calls for them, and hold back what your part says to hold back.
- When the assistant asks you to confirm or to choose, answer and then wait for its reply. It \
cannot act on a message that ends the conversation.
- Once your request has been carried out, or it is clear that it will not be, end the \
conversation with a message that holds only {stop_token}

# Your part

{instructions}"""


def system_prompt(user: SimulatedUser) -> str:
    if user.verbatim:
        return user.instructions
    return _GUIDELINES.format(
        stop_token=user.stop_tokens[0], instructions=user.instructions.strip()
    )
