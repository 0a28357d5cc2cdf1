"""Chooses the kind of environment for a domain. No other code knows which kinds there are."""

from sweepbench.episode.environments.in_process import InProcessEnvironment
from sweepbench.episode.environments.protocol import Environment, EnvironmentConfig
from sweepbench.episode.environments.shell import ShellEnvironment


def environment_for(config: EnvironmentConfig) -> Environment:
    """Build the environment that `config.domain` asks for, without opening it."""
    if config.domain.shell:
        return ShellEnvironment(config)
    return InProcessEnvironment(config)
