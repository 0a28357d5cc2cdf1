"""Turns one of tau2's tasks into one of ours."""

from dataclasses import dataclass
from typing import Any

from sweepbench.integrations.tau2.checkout import Checkout, ConversationRules
from sweepbench.integrations.tau2.domain import ImportedDomain
from sweepbench.integrations.tau2.reward import failure, is_made, is_said
from sweepbench.integrations.tau2.world import INITIAL_STATE, World
from sweepbench.spec.tau2 import Tau2Action, Tau2Assertion, Tau2Criteria

_PLAIN_REPLY = "I have dealt with your request."


@dataclass(frozen=True)
class ImportedTask:
    # The line of tasks.jsonl.
    fields: dict[str, Any]
    # How many of its gold calls raise an error.
    failing_gold_calls: int
    # Why its gold calls do not earn the reward, if they do not.
    gold_failure: str | None


@dataclass(frozen=True)
class TaskConverter:
    checkout: Checkout
    domain: ImportedDomain
    rules: ConversationRules
    metadata: dict[str, Any]

    def convert(self, written: dict[str, Any]) -> ImportedTask:
        """This raises whatever tau2's code raises for a task that it cannot run."""
        loaded = self.domain.loaded
        task = loaded.modules.tasks.Task.model_validate(written)
        wanted = task.evaluation_criteria or loaded.modules.tasks.EvaluationCriteria()
        start = written.get("initial_state")
        history = (task.initial_state and task.initial_state.message_history) or []
        gold = tuple(_action(action, action.compare_args) for action in wanted.actions or ())
        criteria = _criteria(wanted, gold, history)
        judged = (wanted.nl_assertions or []) if "NL_ASSERTION" in wanted.reward_basis else []
        plan, failing = self._oracle_plan(gold, criteria, start)
        reply = " ".join([_PLAIN_REPLY, *(wanted.communicate_info or ())])
        opening = _opening(history) if history else {"agent_greeting": self.rules.greeting}
        greeting = [] if history else [self.rules.greeting]
        idle_failure = failure(loaded, start, criteria, said=greeting)
        fields = {
            "task_id": task.id,
            "domains": [self.domain.name],
            "simulated_user": self._user(task),
            **opening,
            "conversation_limits": {
                # A prompt is a step to us, but tau2 counts no message of the history.
                "max_steps": self.rules.max_steps + ("prompt" in opening),
                "max_tool_errors": self.rules.max_errors,
            },
            "state": {INITIAL_STATE: start} if start else None,
            "tau2_criteria": criteria.model_dump(mode="json", exclude_defaults=True),
            "acceptance_criteria": list(dict.fromkeys(judged)) or None,
            "judge_sees": "everything" if judged else None,
            # These only feed the figures for tool precision and recall.
            "expected_tool_calls": [
                {"name": call.name, "args": call.arguments}
                for call in plan
                if call.requestor == "assistant"
            ],
            "match": "advisory",
            "oracle_plan": [{"tool_name": c.name, "arguments": c.arguments} for c in plan],
            "reference_reply": reply,
            # It stays unknown where only the judge could fail such a run.
            "doing_nothing_passes": False if idle_failure else None if judged else True,
            "metadata": self.metadata,
        }
        return ImportedTask(
            {name: value for name, value in fields.items() if value is not None},
            failing,
            failure(loaded, start, criteria, made=plan, said=[*greeting, reply]),
        )

    def _user(self, task: Any) -> dict[str, Any]:
        offered = self.domain.user_tools
        chosen = getattr(task, "user_tools", None)
        tools = [name for name in offered if chosen is None or name in chosen]
        if unknown := set(chosen or ()) - set(offered):
            raise ValueError(f"the domain has no user tool {', '.join(sorted(unknown))}")
        guidelines = self.checkout.user_guidelines(with_tools=bool(tools))
        prompt = self.rules.user_template.format(
            instructions=str(task.user_scenario),
            global_user_sim_guidelines=guidelines,
            global_user_sim_guidelines_with_persona=guidelines,
        )
        user = {"instructions": prompt, "verbatim": True, "stop_tokens": self.rules.stop_tokens}
        return user if chosen is None else user | {"tools": tools}

    def _oracle_plan(
        self, gold: tuple[Tau2Action, ...], criteria: Tau2Criteria, start: dict[str, Any] | None
    ) -> tuple[list[Tau2Action], int]:
        """The gold calls, less those that raise to no effect, and the number that raise."""
        world = World(self.domain.loaded, start)
        plan, failing = [], 0
        for call in gold:
            writes = world.may_write(call.name)
            before = world.changes() if writes else None
            failed = world.call(call.name, call.arguments, call.requestor).failed
            failing += failed
            if not failed or call in criteria.actions or (writes and world.changes() != before):
                plan.append(call)
        return plan, failing


def _criteria(wanted: Any, gold: tuple[Tau2Action, ...], history: list[Any]) -> Tau2Criteria:
    """The parts in `reward_basis`, less what the task's earlier messages already fulfil."""
    made = [_action(call) for m in history for call in getattr(m, "tool_calls", None) or ()]
    said = [m.content for m in history if m.role == "assistant" and m.content]
    parts = wanted.reward_basis
    # With neither list, tau2 does not look at the databases at all.
    has_end_state = wanted.actions is not None or wanted.env_assertions is not None
    assertions = wanted.env_assertions if "ENV_ASSERTION" in parts else None
    information = wanted.communicate_info if "COMMUNICATE" in parts else None
    return Tau2Criteria(
        db=gold if "DB" in parts and has_end_state else None,
        env_assertions=tuple(
            Tau2Assertion(**assertion.model_dump(include=set(Tau2Assertion.model_fields)))
            for assertion in assertions or ()
        ),
        actions=tuple(a for a in gold if "ACTION" in parts and not is_made(a, made)),
        communicate_info=tuple(text for text in information or () if not is_said(text, said)),
    )


def _action(call: Any, compare_args: list[str] | None = None) -> Tau2Action:
    fields = {"name": call.name, "arguments": call.arguments, "requestor": call.requestor}
    return Tau2Action(**fields, compare_args=compare_args)


def _opening(history: list[Any]) -> dict[str, Any]:
    """The user's last words become the prompt, and the agent's last words the greeting."""
    earlier, fields = list(history), {}
    for role, field in (("user", "prompt"), ("assistant", "agent_greeting")):
        if earlier and earlier[-1].role == role and not earlier[-1].tool_calls:
            fields[field] = earlier.pop().content
    if earlier and "agent_greeting" not in fields:
        raise ValueError(
            "its message_history must end in a text of the agent's, or in the user's answer to one"
        )
    # In tau2, the results follow their calls in order.
    results = (message.content or "" for message in earlier if message.role == "tool")
    messages = [
        {
            "role": message.role,
            "text": message.content or "",
            "calls": [
                {"name": call.name, "arguments": call.arguments, "result": next(results)}
                for call in message.tool_calls or ()
            ],
        }
        for message in earlier
        if message.role != "tool"
    ]
    return fields | {"earlier_messages": messages or None}
