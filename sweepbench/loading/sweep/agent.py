"""Reads an agent, from a kind's name or in full."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, get_args

from pydantic import HttpUrl, ValidationError

from sweepbench.diagnostics import Place, listing, shown
from sweepbench.loading.fields import check_name, expand_shorthands, read_valid_fields
from sweepbench.loading.in_place.edits import code_in_place, key_of
from sweepbench.loading.sweep.prompt import read_descriptions, read_prompt
from sweepbench.spec.agent import (
    OWN_KINDS,
    SINGLE_LOOP,
    AgentKind,
    AgentSpec,
    OnlyFor,
    checks_out_of_reach,
)
from sweepbench.spec.domain import Code, Domain
from sweepbench.spec.record import marked
from sweepbench.spec.study import Dataset

KINDS: tuple[str, ...] = get_args(AgentKind)
_NAMES_A_SECRET = re.compile(r"(?i)(?:[\w-]*[-_]|api|access|auth)?(?:key|token|secret|password)")
_CLAUDE_PERMISSIONS = re.compile(r"(?i)--(\S*permission|allowed-?tools|settings)|CLAUDE_CONFIG_DIR")
_EXAMPLES = {
    "factory": "agent.py:build",
    "command": "[python, agent.py]",
    "url": "http://127.0.0.1:9000/answer",
}
_SHELL_OPERATORS = frozenset({"|", "||", "&&", ";", "&", "<", ">", ">>", "2>", "2>&1"})
# Each of these starts the variables that hold the address or password of our own servers.
_OUR_VARIABLES = ("SWEEPBENCH_", "CELERY_")


def read_agent(value: Any, place: Place, folder: Path) -> AgentSpec | None:
    if isinstance(value, str) and value not in KINDS:
        fix = f"The kinds are {listing(KINDS)}. Your own is {{name: ..., factory: ...}}."
        place.report_unknown(f"there is no agent kind {shown(value)}.", value, KINDS, fix)
        return None
    if isinstance(value, dict) and "command" in value:
        value = value | {"command": _split_command(value["command"], place / "command")}
    value = expand_shorthands(AgentSpec, value)
    if not isinstance(value, dict):
        place.report(f"found {shown(value)}. Write a kind's name, or a mapping.")
        return None

    value = value | {
        key: read(value.get(key), folder, place / key)
        for key, read in (("system_prompt", read_prompt), ("tool_descriptions", read_descriptions))
    }
    fields = {key: item for key, item in value.items() if item is not None}
    if own := next((kind for kind, key in OWN_KINDS.items() if key in fields), None):
        fields.setdefault("kind", own)
    elif fields.get("name") in KINDS:
        fields.setdefault("kind", fields["name"])
    default_name = str(fields.get("factory") or fields.get("kind", "react"))
    agent = read_valid_fields(AgentSpec, fields, {"name": default_name}, place)
    check_name(agent.name, place / "name")
    if agent.kind == fields.get("kind", "react"):
        _check_options(agent, place)
        _check_variables(agent, place / "env")
    if agent.url:
        _check_url(agent.url, place / "url")
    return agent


def check_agent_models(agent: AgentSpec, other_models: Sequence[str], place: Place) -> None:
    for asked, name in agent.models.items():
        if name not in other_models:
            what = f"`other_models` has no model {shown(name)}."
            fix = f"Add it there, as {{name: {name}, provider: ..., model: ...}}."
            (place / "models" / asked).report_unknown(what, name, other_models, fix)


def check_agent_tasks(
    agent: AgentSpec, datasets: Sequence[Dataset], domains: Mapping[str, Domain], place: Place
) -> None:
    tools = dict.fromkeys(tool.name for domain in domains.values() for tool in domain.tools)
    for name in agent.tools or ():
        if name not in tools:
            what = f"no domain in this sweep has a tool {shown(name)}."
            fix = f"Their tools are {listing(tools)}." if tools else "Remove it."
            (place / "tools").report_unknown(what, name, tools, fix)
    if agent.retrieve_context and not any(domain.documents for domain in domains.values()):
        what = "no domain in this sweep has a documents/ folder, so nothing will be retrieved."
        (place / "retrieve_context").notice(what)
    has_workspace = agent.own_tools and any(domain.workspace for domain in domains.values())
    if agent.sandbox and "sandbox" in agent.model_fields_set and not has_workspace:
        what = "only a program with `own_tools`, on a task with a workspace, runs in the sandbox."
        (place / "sandbox").report(f"{what} Remove this, or add what is missing.")
    if agent.works_in_workspace and any(t.check_command for d in datasets for t in d.tasks):
        _check_can_work(agent, place)
    for dataset in datasets if agent.own_tools else ():
        ids = [
            task.task_id
            for task in dataset.tasks
            if checks_out_of_reach(
                agent, task, {n: domains[n] for n in task.domains if n in domains}
            )
        ]
        if ids:
            (place / "own_tools").notice(
                f"in {dataset.name}, the checks of {listing(ids)} look at the state of our tools, "
                "which this agent never changes. Those jobs will end `error`."
            )


def check_tasks_hidden(
    agent: AgentSpec, in_place: Mapping[str, Code], task_files: Sequence[Path], place: Place
) -> None:
    """The sandbox shows the code that a program runs in place, so no task may be among it."""
    code = in_place.get(key_of(agent.files_key))
    if code and code.in_place and agent.works_in_workspace and agent.sandbox:
        for source, file in product(code_in_place(code.in_place), task_files):
            if file.is_relative_to(source):
                what = f"it needs {source} in the sandbox, so it could read the checks in {file}."
                (place / "command").report(f"{what} Keep the tasks apart from it.")


def _check_can_work(agent: AgentSpec, place: Place) -> None:
    if agent.own_model and agent.sandbox:
        what = "in the sandbox it reaches only the gateway, and so no model of its own."
        (place / "own_model").report(f"{what} Add `sandbox: false`.")
    is_claude_code = any(Path(word).name == "claude" for word in agent.command[:1])
    has_rules = _CLAUDE_PERMISSIONS.search(" ".join([*agent.command, *agent.env]))
    if is_claude_code and not has_rules:
        (place / "command").report(
            "Claude Code asks before each edit, and nobody would answer, so every run would fail. "
            "Add --dangerously-skip-permissions or --allowedTools."
        )


def _split_command(command: Any, place: Place) -> Any:
    """A command as a list of words. One that is written as a line is split as a shell would."""
    if not isinstance(command, str):
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        place.report("a quotation mark is not closed. Write the command as a list.")
        return [command]
    if operator := next((word for word in words if word in _SHELL_OPERATORS), None):
        what = f"no shell runs this command, so {shown(operator)} would be an argument."
        place.report(f"{what} Put the line in a script, and name that.")
    return words


def _check_options(agent: AgentSpec, place: Place) -> None:
    for option, only_for in marked(AgentSpec, OnlyFor).items():
        kinds = only_for.kinds
        if option in agent.model_fields_set and agent.kind not in kinds:
            what = f"a {agent.kind} agent does not take this option; it is for {listing(kinds)}."
            (place / option).report(f"{what} Remove it, or change the kind.")
    retrieves = agent.retrieve_context or agent.kind not in SINGLE_LOOP
    if "top_k" in agent.model_fields_set and not retrieves:
        what = "this agent retrieves nothing. Add `retrieve_context: true`, or remove top_k."
        (place / "top_k").report(what)
    if agent.handoffs and agent.is_own and not agent.own_tools:
        what = "without `own_tools: true`, none of the agent's own tools is scored."
        (place / "handoffs").report(f"{what} Add that, or remove handoffs.")
    if agent.own_model and agent.reply_from == "model":
        what = "with `own_model`, the model's text cannot be seen."
        fix = "Print only the reply, or write it to the file that SWEEPBENCH_REPLY names."
        (place / "reply_from").report(f"{what} {fix}")
    if (key := OWN_KINDS.get(agent.kind)) and not getattr(agent, key):
        place.report(f"a {agent.kind} agent needs a {key}, such as `{key}: {_EXAMPLES[key]}`.")


def _check_variables(agent: AgentSpec, place: Place) -> None:
    for index, name in enumerate(agent.env):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            # The text is not shown, since it may well be a key.
            what = "this is not a variable's name. Give the name alone, and export its value."
            (place / index).report(what)
        elif name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY") and not agent.own_model:
            what = f"{name} is set to the gateway's token, so that model calls are metered."
            (place / index).notice(f"{what} Pass a real key under another name.")
        elif name.startswith(_OUR_VARIABLES):
            what = f"{name} is sweepbench's own, and an agent may not see its database or queue."
            (place / index).report(f"{what} Remove it.")


def _check_url(url: str, place: Place) -> None:
    try:
        address = HttpUrl(url)
    except ValidationError:
        place.report(f"this is not an address. Write one like {_EXAMPLES['url']}.")
        return
    if address.username or address.password:
        place.report("the address is stored, so it may hold no password. Remove it.")
    elif any(_NAMES_A_SECRET.fullmatch(name) for name, _ in address.query_params()):
        place.report("the address is stored, so it may hold no key. Remove it.")
