"""Chooses the kind of environment for a domain. No other code knows which kinds there are."""

from collections.abc import Collection, Iterable

from sweepbench.environments.in_process import InProcessEnvironment
from sweepbench.environments.journal import Recovery
from sweepbench.environments.protocol import Environment, EnvironmentConfig
from sweepbench.environments.recorded import RecordedEnvironment
from sweepbench.environments.shell import ShellEnvironment
from sweepbench.integrations.tau2.environment import Tau2Environment
from sweepbench.sandbox.running import require_sandbox
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.task import Task
from sweepbench.system import extras, imports


def environment_for(config: EnvironmentConfig) -> Environment:
    """Build the environment that `config.domain` asks for, without opening it."""
    if config.domain.mcp:
        # The SDK takes a second to import.
        with imports.lock:
            from sweepbench.environments.mcp_server import McpEnvironment

        return McpEnvironment(config)
    if config.domain.tau2:
        return Tau2Environment(config)
    if config.domain.shell:
        return ShellEnvironment(config)
    if config.domain.recorded:
        return RecordedEnvironment(config)
    return InProcessEnvironment(config)


def require_ready(
    domains: Collection[Domain],
    tasks: Collection[Task],
    agents: Iterable[AgentSpec] = (),
    distractors: Iterable[str] = (),
) -> None:
    """Raise `MissingExtra` or `SandboxUnavailable` if this machine cannot run these."""
    if any(domain.tau2 for domain in domains):
        extras.TAU2.require()
    has_checks = any(task.check_command for task in tasks)
    is_sandboxed = any(agent.works_in_workspace and agent.sandbox for agent in agents)
    only_distract = set(distractors).difference(*(task.domains for task in tasks))
    for domain in domains:
        hosts_an_agent = is_sandboxed and domain.name not in only_distract
        if domain.shell or (domain.workspace and (has_checks or hosts_an_agent)):
            require_sandbox(domain.sandbox_environment, domain.sandbox_programs)


def recovery_of(domain: Domain, tool: Tool) -> Recovery:
    """How a new attempt gets back to where a call of this tool left the run."""
    if tool.served_as:
        return Recovery.SKIP if domain.is_shared else Recovery.RUN_AGAIN
    if tool.is_stub or domain.tau2:
        return Recovery.NOT_NEEDED
    if runs_programs(domain) or domain.setup:
        return Recovery.RUN_AGAIN
    return Recovery.RESTORE_STATE


def runs_programs(domain: Domain) -> bool:
    """Whether its tools run outside the worker, where they may read and write anything."""
    return bool(domain.shell or domain.mcp)


def opens_eagerly(domain: Domain) -> bool:
    """Whether a task's own domain opens before the agent starts, and not at its first call."""
    return bool(domain.mcp or domain.setup or domain.teardown)
