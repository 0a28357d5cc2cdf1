"""Refuses a task that any run would pass, or that none could. These checks need no domain."""

import re
from collections.abc import Iterator

from sweepbench.diagnostics import Place, shown
from sweepbench.json_schema.tool_schema import validity_problems
from sweepbench.loading.fields import items_of
from sweepbench.loading.tasks.scorers import check_scores
from sweepbench.scorers.matching.matchers import could_match_text, matcher_problems
from sweepbench.scorers.overlap import adds_keywords
from sweepbench.spec.task import REFUSAL_CRITERION, ExpectedAnswer, Task

_FOR_CONVERSATIONS = (
    "earlier_messages",
    "agent_greeting",
    "conversation_limits",
    "reference_replies",
)
_TOLERANCE = re.compile(r"(?:\d*\.)?\d+(?:[eE]-?\d\d?)? ?%?")
_AMBIGUOUS_DATE = re.compile(r"0?(1[0-2]|\d)[/-]0?(?!\1\b)(1[0-2]|\d)[/-]\d{4}")
_MOST_WORDS = 8


def check_task(task: Task, place: Place) -> None:
    if task.is_conversation:
        _check_conversation(task, place)
    else:
        for field in filter(lambda name: getattr(task, name), _FOR_CONVERSATIONS):
            (place / field).report("it is for a conversation. Add follow_ups or simulated_user.")
    _check_message_numbers(task, place)
    check_scores(task, place)
    _check_reply_form(task, place)
    _check_answer(task, place)
    if task.should_refuse and REFUSAL_CRITERION in task.acceptance_criteria:
        what = f"should_refuse adds a criterion called {REFUSAL_CRITERION!r}. Rename this one."
        (place / "acceptance_criteria").report(what)
    if task.check_command is not None and not "".join(task.check_command).strip():
        (place / "check_command").report("it is empty. Give a command, or remove it.")
    if task.check_files and task.check_command is None:
        what = "nothing would run these files. Add check_command, or put them under `metadata`."
        (place / "check_files").report(what)
    if task.exact_state and task.expected_tool_calls is None:
        what = "it needs a reference solution. Add oracle_plan or expected_tool_calls."
        (place / "exact_state").report(what)
    _check_can_fail(task, place)


def _check_can_fail(task: Task, place: Place) -> None:
    programmed = task.check or task.check_command or task.tau2_criteria or task.min_scores
    if task.criteria or programmed or task.expected_state or task.exact_state:
        return
    if task.reply_arguments or task.reply_matches is not None or task.reply_schema is not None:
        return
    if task.expected_answer or (task.gold_end_state is not None and task.min_overlap > 0):
        return
    if task.expected_tool_calls is None:
        fix = "Add expected_tool_calls, expected_answer, acceptance_criteria or another check."
    elif task.match == "advisory":
        fix = "Advisory calls give metrics only: set `match: exact`, or add another check."
    elif task.match == "in_order" and not task.required_calls:
        fix = "With `in_order` and no required call any run passes: use `match: exact`."
    else:
        return
    if task.scorers:
        fix += " A score decides a run only if min_scores names it."
    place.report(f"the task {shown(task.task_id)} has no check. {fix}")


def _check_conversation(task: Task, place: Place) -> None:
    if task.single_turn:
        (place / "single_turn").report("a conversation has several turns. Remove one of the two.")
    if task.earlier_messages and not task.agent_greeting:
        (place / "earlier_messages").report("they lead up to agent_greeting. Add that.")
    if task.follow_ups and not task.prompt:
        (place / "follow_ups").report("they follow the prompt, and the task has none. Give it one.")
    texts = items_of(task.follow_ups, place / "follow_ups")
    texts += items_of(task.reference_replies, place / "reference_replies")
    if user := task.simulated_user:
        at = place / "simulated_user"
        texts += [(user.instructions, at), *items_of(user.script, at / "script")]
        texts += items_of(user.stop_tokens, at / "stop_tokens")
        for text in task.script:
            if any(token.strip() and token in text for token in user.stop_tokens):
                what = f"the message {shown(text)} holds a stop token, but the agent is sent it."
                at.report(f"{what} Leave it out: a script ends by itself.")
    for text, at in texts:
        if not text.strip():
            at.report("it is empty. Write the text, or remove it.")
    if task.reference_replies and (given := len(task.reference_replies)) != len(task.script):
        what = f"there are {given}, but the user's messages number {len(task.script)}."
        (place / "reference_replies").report(f"{what} Give one for each, the prompt included.")
    if task.reference_replies and task.reference_reply is not None:
        (place / "reference_reply").report("reference_replies holds the last reply too. Keep one.")
    for call, at in items_of(task.expected_tool_calls, place / "expected_tool_calls"):
        if any(needed.reply for needed in call.prerequisites):
            at.report("`reply` is only for reply_after.")


def _check_message_numbers(task: Task, place: Place) -> None:
    sent = len(task.script)
    keys = {
        "expected_tool_calls": "after_message",
        "oracle_plan": "after_message",
        "reply_after": "reply",
    }
    for field, key in keys.items():
        for index, item in enumerate(getattr(task, field) or ()):
            if (number := getattr(item, key)) is None:
                continue
            at, names = place / field / index / key, f"it names message {number}"
            if not task.simulated_user and number > sent:
                fix = "The prompt is message 1, and follow_ups come next."
                at.report(f"{names}, but the user sends only {sent}. {fix}")
            elif task.simulated_user and number > task.most_user_messages:
                at.report(f"{names}, which is more than the user's max_turns. Raise that.")
            elif number > sent:
                fix = "Add the user's messages as simulated_user.script."
                at.notice(f"{names}, which the oracle and the simulator never reach. {fix}")


def _check_reply_form(task: Task, place: Place) -> None:
    if task.reply_matches is not None:
        problems = matcher_problems(task.reply_matches)
        if not (problems or could_match_text(task.reply_matches)):
            problems = ["no text can match this. Give text, or a matcher such as {$regex: ...}."]
        for what in problems:
            (place / "reply_matches").report(what)
    if task.reply_schema is not None:
        for path, what in validity_problems(task.reply_schema):
            (place / "reply_schema").under(path).report(what)


def _check_answer(task: Task, place: Place) -> None:
    """With the prompt and, if that is sound, with each of its paraphrases."""
    problems = list(_answer_problems(task, place))
    for at, what in problems:
        at.report(what)
    for index, text in enumerate(() if problems else task.paraphrases):
        at = place / "paraphrases" / index
        if not task.prompt:
            at.report("it rewords the prompt, and the task has none. Give it one.")
        elif not text.strip() or text in (task.prompt, *task.paraphrases[:index]):
            at.report("it is empty, or repeats a wording. Write another.")
        else:
            for _, what in _answer_problems(task.reworded(index + 1), place):
                at.report(f"with this wording, the answer cannot be checked: {what}")


def _answer_problems(task: Task, place: Place) -> Iterator[tuple[Place, str]]:
    question = task.question
    if task.expected_answer:
        yield from _final_answer_problems(task.expected_answer, question, place / "expected_answer")
    if task.gold_end_state is not None and not adds_keywords(task.gold_end_state, question):
        what = "it has no keyword that the prompt lacks, so echoing the question would pass."
        yield place / "gold_end_state", f"{what} Use expected_answer."


def _final_answer_problems(
    expected: ExpectedAnswer, question: str, place: Place
) -> Iterator[tuple[Place, str]]:
    # Imported late, since its patterns take time to compile.
    from sweepbench.scorers.answers.kinds import kind_of
    from sweepbench.scorers.answers.numeric import OneValue
    from sweepbench.scorers.answers.textual import Text

    if expected.tolerance and not _TOLERANCE.fullmatch(expected.tolerance):
        what = f"found {shown(expected.tolerance)}, but it must be a size such as 0.01 or 2%."
        yield place / "tolerance", what
        return
    for value in expected.value:
        kind = kind_of(value, question, expected.tolerance)
        if not value.strip():
            yield place, "it is empty. Give the answer, or remove it."
        elif expected.tolerance and not (isinstance(kind, OneValue) and kind.is_number):
            yield place / "tolerance", f"it is for a number, and {shown(value)} is none. Remove it."
        elif _AMBIGUOUS_DATE.fullmatch(value.strip()):
            yield place, f"{shown(value)} may give the day or the month first. Write YYYY-MM-DD."
        elif isinstance(kind, Text) and len(re.findall(r"\w\w+", value)) > _MOST_WORDS:
            what = f"{shown(value)} is too long for a reply to give word for word."
            yield place, f"{what} Use gold_end_state or acceptance_criteria."
