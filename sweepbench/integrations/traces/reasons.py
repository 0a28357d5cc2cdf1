"""Why a trace did not become a task, in the words of the summary."""

FOR_REVIEW = {
    "error": "an error was recorded",
    "bad_feedback": "the feedback is bad",
    "unclear_feedback": "the feedback is neutral, or its scale or meaning is unknown",
    "bad_call": "a call does not fit its tool",
    "incomplete": "the recording is incomplete",
    "contradicted": "as many or more recordings of the same request made other calls",
    "media": "the user sent an image or a file, which the task lacks",
    "called_by_code": "the program called the tools, and the model did not",
    "no_tools": "no tool was offered, so only the reply can be checked",
}
LEFT_OUT = {
    "not_sampled": "not in the sample",
    "no_content": "the messages were not recorded",
    "no_start": "the user's first message is not in these files",
    "no_model_call": "no call to a model",
    "side_call": "only a router's, a guard's or another side call",
}
HOW_TO_RECORD_CONTENT = """\
To record messages, set what your instrumentation reads, and export new traces:
  OpenTelemetry GenAI: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
  OpenInference: OPENINFERENCE_HIDE_INPUTS=false and OPENINFERENCE_HIDE_OUTPUTS=false
  OpenLLMetry: TRACELOOP_TRACE_CONTENT=true
  Google ADK: ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true
  LangSmith: LANGSMITH_HIDE_INPUTS=false and LANGSMITH_HIDE_OUTPUTS=false
  pydantic-ai: include_content=True
  Langfuse: export the observations, with their input and output"""
