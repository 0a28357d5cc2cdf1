"""A conversation at the help desk: the user asks for seats, and then confirms."""

from sweepbench.episode.checking import check
from tests.support.desk import LOOK, SET, TO_ANN, desk_study
from tests.support.episodes import assign, play_against, provider_saying
from tests.support.replies import call

ASKED, CONFIRMED = "From: ann@example.com\n\nGive me five seats.", "Yes, go ahead."
QUESTION, DONE = "You have one seat. Shall I make it five?", "You now have five seats."
CHECKS = {
    "prompt": ASKED,
    "expected_tool_calls": [LOOK, SET | {"after": "look", "after_message": 2}],
    "reply_arguments": TO_ANN,
    "reference_replies": [QUESTION, DONE],
}
FIXED = CHECKS | {"follow_ups": [CONFIRMED]}
PART = "You want five seats on account a."
SIMULATED = CHECKS | {"simulated_user": {"instructions": PART, "script": [CONFIRMED]}}


def send(body, to="ann@example.com"):
    return "send", {"to": [to], "body": body}


LOOKS, SETS = ("look", LOOK["args"]), ("set_seats", SET["args"])
WELL_DONE = [call(*LOOKS), call(*send(QUESTION)), call(*SETS), call(*send(DONE))]


def job_of(folder, task, **settings):
    return assign(desk_study(folder, task, **{"user_model": "sim/user"} | settings))


def play(job, agent, user=(None,)):
    """The run, its checks, and the requests of the agent and of the user."""
    with provider_saying(*agent) as agents, provider_saying(*user) as users:
        run = play_against(agents, job, user=users)
    return run, check(job, run), agents.requests, users.requests


def said(request):
    """Each message after the system prompt, as its role and text."""
    return [(m["role"], m.get("content") or "") for m in request.messages if m["role"] != "system"]
