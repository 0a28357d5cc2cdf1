def ordered_once(run):
    assert run.reply == run.answer.reply
    assert all(step.input_tokens and step.output_tokens for step in run.model_steps)
    assert run.state["orders"] == run.states["shop"]["orders"]
    return [call.name for call in run.tool_calls if call.status == "ok"].count("order") == 1
