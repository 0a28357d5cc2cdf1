"""A built-in agent's model calls appear inside its LangSmith trace."""

from unittest.mock import Mock

import langsmith

from sweepbench.loading.load import load_study
from tests.support.episodes import assign, play_scripted
from tests.support.provider import Provider, well_behaved, write_sweep


def test_each_model_call_is_a_run_of_the_agents_trace(tmp_path):
    with Provider() as provider:
        study = load_study(write_sweep(tmp_path, provider, tasks=1))
    client = Mock(spec=langsmith.Client)
    with langsmith.tracing_context(enabled=True, client=client):
        run, requests = play_scripted(assign(study), well_behaved)

    started = [call.kwargs for call in client.create_run.call_args_list]
    calls = [one for one in started if one["run_type"] == "llm"]
    assert [str(one["trace_id"]) for one in calls] == [run.trace_id] * 2
    assert [one["inputs"]["messages"] for one in calls] == [sent.messages for sent in requests]
    ended = {call.kwargs["run_id"]: call.kwargs for call in client.update_run.call_args_list}
    outputs = ended[calls[-1]["id"]]["outputs"]
    assert outputs["choices"][0]["message"]["content"] == "There are 3."
    assert outputs["usage_metadata"]["input_tokens"] == requests[-1].prompt_tokens
