"""A domain with `shell: true`: its Python tools, and commands in the sandbox on the same files."""

from sweepbench.environments.in_process import InProcessEnvironment
from sweepbench.environments.protocol import EnvironmentConfig, State, ToolResult
from sweepbench.sandbox.command import Command, shell_line
from sweepbench.sandbox.running import run
from sweepbench.sandbox.workspace import Workspace
from sweepbench.spec.domain import RUN_COMMAND, Tool


class ShellEnvironment(InProcessEnvironment):
    """Between commands the workspace is only data, so an open environment holds no resource."""

    def __init__(self, config: EnvironmentConfig) -> None:
        super().__init__(config)
        self._workspace = Workspace(config.domain.workspace_binaries)

    def call(self, tool: Tool, arguments: State) -> ToolResult:
        if tool.name != RUN_COMMAND.name:
            return super().call(tool, arguments)
        domain, state = self.domain, self.end_state()
        assert domain.workspace is not None
        texts = state.get(domain.workspace, {})
        result = run(
            Command(
                shell_line(arguments["command"]),
                self._workspace.with_texts(texts),
                self.config.tool_timeout_seconds,
                domain.sandbox_environment,
                domain.sandbox_programs,
            )
        )
        if result.files is not None:
            state[domain.workspace] = self._workspace.take_texts(result.files, texts)
        # A test that fails is an answer, not a failure of the tool.
        failed = result.stopped_because is not None
        text = "\n".join(filter(None, [result.output.rstrip("\n"), f"[{result.ending}]"]))
        return ToolResult(text, failed, result.latency_ms)

    def workspace(self) -> Workspace:
        return self._workspace
