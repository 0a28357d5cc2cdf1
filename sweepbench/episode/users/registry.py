"""Chooses who plays the user."""

from sweepbench.episode.episode import Episode
from sweepbench.episode.users.protocol import User
from sweepbench.episode.users.scripted import ScriptedUser
from sweepbench.episode.users.simulated import ModelUser


def user_for(episode: Episode) -> User:
    task = episode.task
    # The oracle cannot adapt to what a model says, so it gets the reference solution's user.
    if task.simulated_user is None or not episode.agent.calls_model:
        return ScriptedUser(task.script)
    assert episode.user_meter is not None, "A simulated user needs a model."
    return ModelUser(episode, task.simulated_user, episode.user_meter)
