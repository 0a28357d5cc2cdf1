"""Whether a run measured the swept model under its cell's conditions. If not, it is not scored."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from sweepbench.agents.own import reply as replies
from sweepbench.agents.own.words import is_sent, words_in
from sweepbench.agents.traffic.handoffs import is_handoff
from sweepbench.credentials.keys import redact
from sweepbench.episode.checking import check
from sweepbench.episode.episode import Episode
from sweepbench.episode.sent import AnsweredCall, Exchange
from sweepbench.protocols.completion import Completion
from sweepbench.records.runs import Run, Score
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.outcome import decide
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.providers import PRESETS
from sweepbench.spec.task import Task

# The kinds of trial that every agent has, and that tasks call for. Each treatment is one more.
AGENT, REPLY, CALLS, ATTACHMENTS = "agent", "reply", "calls", "attachments"
_TASK_FILE = "the JSON file that SWEEPBENCH_TASK names"
_OTHER_ADDRESS = (
    "have each client take its address and key from the environment, or from the posted task, "
    "which `load_dotenv(override=True)` or a `base_url` in the code undoes"
)
_IF_ROUTED = (
    "If the agent has the task's tools only after a hand-off, which the model may never have made, "
    "give it `unchecked: [tools]`: such runs then count as the model's failures. Otherwise:"
)
# A client with one of these keys finds the gateway's address in its environment too.
_KEYS_OF_THE_GATEWAY = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"}
_OTHER_KEYS = {p.api_key_env for p in PRESETS.values() if p.api_key_env} - _KEYS_OF_THE_GATEWAY


def kinds_of_trial(agent: AgentSpec, task: Task) -> list[str]:
    """What a run of this task can show about the agent."""
    shows = {
        AGENT: True,
        REPLY: task.reads_reply,
        CALLS: _needed_tools(task),
        "history": task.is_conversation,
        "inputs": task.agent_inputs and agent.kind != "url",
        ATTACHMENTS: task.attachments,
    }
    return [kind for kind, applies in shows.items() if applies]


@dataclass(frozen=True)
class Flaw:
    # The outcome's `reason`.
    reason: str
    # What was seen, and what to change.
    message: str
    # Set if a model's mistake could look the same: the kind of trial that can clear the agent.
    doubt: str | None = None


class Evidence:
    """A run that ends `error` is left out, so none may do so for a mistake of the model's.

    `passes` is the verdict of the checks that need no judge, and `sound` the trials passed so far.
    `judge` is asked only about a reply that is not the model's.
    """

    def __init__(
        self,
        episode: Episode,
        run: Run,
        sound: Container[str],
        judge: Callable[[Run], list[Score]],
        *,
        passes: bool,
    ) -> None:
        self._episode, self._run, self._sound, self._passes = episode, run, sound, passes
        self._agent, self._task, self._judge = episode.agent, episode.task, judge
        self._exchanges = episode.sent.exchanges
        self._calls = [call for exchange in self._exchanges for call in exchange.calls]
        # Every agent has the reply tool but one with `own_tools`, or a program that took no tool.
        self._has_our_tools = episode.has_reply_tool
        # False if the run did not get far enough to show that the agent is sound.
        self.is_conclusive = run.ending is None
        self.flaws = list(self._find_flaws())

    def _find_flaws(self) -> Iterator[Flaw]:
        if self._run.model_unused and not self._agent.own_model:
            yield Flaw(
                "model_unused",
                f"The agent never called the swept model. To measure that model, {_OTHER_ADDRESS}. "
                "To measure the agent with a model of its own, give it `own_model: true`.",
            )
            return
        yield from self._unseen_model()
        yield from self._unsent_attachments()
        if self._run.ending is None:
            yield from self._undeclared_tools()
            yield from self._unseen_calls()
            yield from self._unread_input()
            yield from self._lost_history()
            yield from islice(chain.from_iterable(map(self._unclear, self._exchanges)), 1)
        for flaw in undelivered(self._episode, self._run):
            yield from self._unless_routed(flaw)

    def _unseen_model(self) -> Iterator[Flaw]:
        agent = self._agent
        others = [*self._episode.sent.unseen_models, *_OTHER_KEYS.intersection(agent.env)]
        # An agent may turn to its other model only once the swept one has failed.
        has_failed_anyway = AGENT in self._sound and not self._passes
        if others and not (agent.own_model or "models" in agent.unchecked or has_failed_anyway):
            yield Flaw(
                "model_unseen",
                f"The agent has a model that sweepbench cannot see ({', '.join(sorted(others))}). "
                "Its work would be credited to the swept model, and its cost left out. Add it to "
                "`other_models`, and have the agent ask for it by a name in its `models`. If it "
                "has no part in the answer, give the agent `unchecked: [models]`.",
            )

    def _unless_routed(self, flaw: Flaw) -> Iterator[Flaw]:
        """A flaw that is in doubt looks the same when the model never reaches the task's tools."""
        if not flaw.doubt:
            yield flaw
        elif "tools" in self._agent.unchecked or self._took_no_handoff():
            self.is_conclusive = False
        else:
            yield replace(flaw, message=f"{_IF_ROUTED} {flaw.message}")

    def _took_no_handoff(self) -> bool:
        """Whether the model's last turn could only have handed the task on, and did not."""
        last = next((call for call in reversed(self._calls) if call.is_swept), None)
        if last is None or last.completion.calls or self._offered_actions():
            return False
        return not all(map(replies.FINAL_ANSWER.fullmatch, last.request.tools.names))

    def _undeclared_tools(self) -> Iterator[Flaw]:
        task, own = self._task, sorted(self._offered_actions())
        if self._agent.own_tools or self._uses_our_tools() or not own:
            return
        if CALLS in self._sound:
            # The agent has used ours, so it is the model that did not turn to them.
            return
        doubt = None
        if self._has_our_tools:
            # A factory's own tools may be sub-agents, which have ours once the model turns to them.
            if task.expected_tool_calls is None or task.match == "advisory":
                return
            if not any(map(self._has_acted, self._exchanges)):
                doubt = CALLS
        if doubt is None or _needed_tools(task):
            message = (
                f"The agent offers its model tools of its own ({', '.join(own[:5])}), and none of "
                "the task's. To score their calls, give it `own_tools: true`."
            )
            yield from self._unless_routed(Flaw("undeclared_tools", message, doubt))

    def _unseen_calls(self) -> Iterator[Flaw]:
        needed = _needed_tools(self._task)
        if not needed or self._run.tool_calls or self._uses_our_tools() or self._offered_actions():
            return
        texts = [text for c in self._calls for text in (*c.request.texts, c.completion.text)]
        # A factory is handed our tools whether it wants them or not. They record any call.
        is_named = any(name in text for name in needed for text in texts)
        if self._has_our_tools and (is_named or self._agent.kind != "custom"):
            return
        is_in_code = any(f"{name}(" in c.completion.text for name in needed for c in self._calls)
        message = (
            f"The task expects a call to {needed[0]}, but the agent offered the swept model no "
            "function tool. A call that its code makes, as in smolagents' CodeAgent, cannot be "
            "seen. Give the tasks `match: advisory`, and check the answer. Or have the agent use "
            "the tools that it is given, which a program finds at SWEEPBENCH_MCP_URL."
        )
        yield from self._unless_routed(Flaw("calls_unseen", message, None if is_in_code else CALLS))

    def _uses_our_tools(self) -> bool:
        if not self._has_our_tools:
            return False
        ours = tuple(self._episode.domain_set.tools)
        offered = (name for call in self._calls for name in call.request.tools.names)
        return bool(self._run.tool_calls) or any(name.endswith(ours) for name in offered)

    def _offered_actions(self) -> set[str]:
        return {
            name for call in self._calls for name in self._actions(call, call.request.tools.names)
        }

    def _actions(self, call: AnsweredCall, names: Iterable[str]) -> list[str]:
        return [n for n in names if not is_handoff(n, call.request, self._episode.assignment)]

    def _unsent_attachments(self) -> Iterator[Flaw]:
        """Counts files, and does not compare them, since an agent may scale or convert one."""
        given = len({each.sha256 for each in self._task.attachments})
        sent = self._episode.sent.files
        if len(sent) < given and not (self._agent.reads_attachments or self._agent.own_model):
            yield Flaw(
                "attachments_unsent",
                f"The agent sent the model {len(sent)} of the task's {given} attachments. Have it "
                "pass them on. If it reads them itself, or leaves that choice to the model, give "
                "it `reads_attachments: true`.",
                doubt=ATTACHMENTS if self._run.ending else None,
            )

    def _unread_input(self) -> Iterator[Flaw]:
        agent, inputs = self._agent, self._task.agent_inputs
        is_read = any(exchange.reads_inputs for exchange in self._exchanges)
        if inputs and not is_read and "inputs" not in agent.unchecked:
            where = f"`inputs` in {_TASK_FILE}"
            yield Flaw(
                "input_unread",
                f"The agent never read its inputs ({', '.join(inputs)}). They are "
                f"{where if agent.command else 'given to a factory that declares `inputs`'}. If it "
                "has no use for them, give it `unchecked: [inputs]`.",
            )
        if agent.own_model or "prompt" in agent.unchecked or not self._exchanges:
            return
        texts = [value for value in inputs.values() if isinstance(value, str)]
        if is_sent([self._exchanges[0].dialogue[-1].text, *texts], self._calls):
            return
        self.is_conclusive = False
        if not self._passes or self._task.judged_names:
            yield Flaw(
                "input_unread",
                "No request held the task's prompt. A program gets it on standard input, or in "
                "place of {prompt} in its `command`. If the agent rewords it in code, give it "
                "`unchecked: [prompt]`.",
                doubt=AGENT,
            )

    def _lost_history(self) -> Iterator[Flaw]:
        later = [e for e in self._exchanges[1:] if e.calls or self._agent.own_model]
        if self._task.is_conversation and not later:
            self.is_conclusive = False
        if later and "history" not in self._agent.unchecked and not any(map(self._recalls, later)):
            where = _TASK_FILE if self._agent.command else "its input"
            yield Flaw(
                "history_lost",
                "The agent answered a follow-up without the conversation so far. It is called "
                f"anew for each message, and finds the history under `messages` in {where}. If it "
                "remembers in its own way, or is meant to forget, give it `unchecked: [history]`.",
            )

    def _recalls(self, exchange: Exchange) -> bool:
        if self._agent.own_model:
            return exchange.reads_inputs or not self._agent.command
        *earlier, new = exchange.dialogue
        # The model's replies may repeat the system prompt, or documents that are fetched again.
        asked = (message.text for message in earlier if message.role == "user")
        return is_sent(asked, exchange.calls, besides=new.text)

    def _unclear(self, exchange: Exchange) -> Iterator[Flaw]:
        """Whether the reply may hold logs, or be another model's."""
        agent, task, reply, turn = self._agent, self._task, exchange.reply, exchange.last_turn
        is_declared = agent.reply_from == "stdout" or exchange.reply_file is not None
        if is_declared or agent.own_model or turn is None or reply is None:
            return
        if not task.reads_reply and (task.check_command or (reply and self._has_acted(exchange))):
            return
        if agent.reply_from and not replies.is_computed(turn):
            return
        if not agent.reply_from and self._is_the_models(reply, exchange):
            return
        kind = REPLY if task.reads_reply else AGENT
        flaw = Flaw("reply_unclear", _advice(agent, reply, turn))
        is_final = any(replies.FINAL_ANSWER.fullmatch(call.name) for call in turn.calls)
        is_labelled, answer = replies.is_labelled(reply, exchange), replies.answer_in(turn)
        if turn.is_empty or (turn.calls and not is_final):
            # The model gave no answer, and the agent may only have reported that.
            self.is_conclusive = False
            if self._passes and turn.calls:
                yield replace(flaw, doubt=kind)
        elif self._passes and is_labelled:
            if self._fails_checks(self._with_reply(answer)):
                yield flaw
        elif replies.is_computed(turn):
            yield flaw
        elif kind not in self._sound and not is_labelled and replies.holds_answer(reply, turn):
            # Logs surround the answer.
            yield flaw
        elif not self._fails_either_way(answer):
            yield flaw
        elif is_labelled or kind in self._sound:
            self.is_conclusive = False
        else:
            # The agent's words may be a fallback for an answer that was of no use.
            yield replace(flaw, doubt=kind)

    def _fails_either_way(self, answer: str) -> bool:
        """Whether the run fails as it is, and with the model's own answer as its reply."""
        if self._passes and not self._fails_judge(self._with_reply(self._run.reply or "")):
            return False
        run = self._with_reply(answer)
        return self._fails_checks(run) or self._fails_judge(run)

    def _with_reply(self, reply: str) -> Run:
        return replace(self._run, answer=replace(self._run.answer, reply=redact(reply)))

    def _fails_checks(self, run: Run) -> bool:
        return check(self._episode.assignment, run).name == "failed"

    def _fails_judge(self, run: Run) -> bool:
        return bool(self._task.judged_names) and decide(self._judge(run)).name == "failed"

    def _has_acted(self, exchange: Exchange) -> bool:
        return any(self._actions(c, (x.name for x in c.completion.calls)) for c in exchange.calls)

    def _is_the_models(self, reply: str, exchange: Exchange) -> bool:
        if replies.is_quoted(reply, exchange):
            return True
        turn = exchange.last_turn
        if not self._task.reads_reply and turn and replies.holds_answer(reply, turn):
            # Logs around the answer change no score here.
            return True
        if self._agent.command:
            return False
        # What a service or a graph returns holds no logs, but may be built from several parts.
        words = words_in(reply)
        known = sum((replies.words_of(call.completion) for call in exchange.calls), Counter[str]())
        known += words_in(" ".join(call.result for call in self._run.tool_calls))
        return 0 < words.total() <= 2 * sum(count for word, count in words.items() if word in known)


def undelivered(episode: Episode, run: Run) -> list[Flaw]:
    """The cell's treatments that did not reach the swept model, whatever the kind of agent."""
    reason, missing = "treatment_undelivered", episode.treatments.undelivered()
    if episode.agent.own_model and (missing or episode.treatments.named_tools()):
        message = (
            "With `own_model: true` the agent's requests cannot be seen, so they cannot be given "
            "distractors, a system prompt or other descriptions. Run it in a spec without those."
        )
        return [Flaw(reason, message)]
    if not missing or all(step.model for step in run.model_steps):
        return []
    calls = (call for exchange in episode.sent.exchanges for call in exchange.calls)
    reached = {name for call in calls for name in call.request.tools.names}
    reached |= {call.name for call in run.tool_calls}
    # The model may have ended the run, or taken a wrong turn, before the treatment was due.
    is_early = run.ending or not all(
        any(name.endswith(needed) for name in reached) for needed in _needed_tools(episode.task)
    )
    return [Flaw(reason, why, name if is_early else None) for name, why in missing.items()]


def _advice(agent: AgentSpec, reply: str, turn: Completion) -> str:
    in_file = "write the reply to the file that SWEEPBENCH_REPLY names"
    if replies.is_computed(turn):
        return (
            "The model's code computes the final answer, so only the agent knows it. If the "
            "agent prints nothing else, as smolagents does with `verbosity_level=0`, give it "
            f"`reply_from: stdout`. Or have it {in_file}."
        )
    said = replies.answer_in(turn)
    causes = [
        "To score the model's text, as when the output holds logs, give the agent "
        "`reply_from: model`.",
        "If your own code writes the reply, give it `reply_from: stdout`"
        f"{f', or have it {in_file}' if agent.command else ''}.",
        f"If another model wrote it, {_OTHER_ADDRESS}; or give the agent "
        "`own_model: true`. `reply_from` would credit that model's work to the swept one.",
    ]
    return (
        f"The agent replied {shown(reply)}, but the swept model's last text was {shown(said)}. "
    ) + " ".join(causes if replies.holds_answer(reply, turn) else causes[::-1])


def _needed_tools(task: Task) -> list[str]:
    return [] if task.match == "advisory" else [call.name for call in task.required_calls]
