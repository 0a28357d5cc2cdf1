"""What a report's own words and its reason codes mean, for a reader who has not seen the manual."""

TERMS = {
    "Run": "One try at one task. It is scored if it passed or failed.",
    "Domain": "The instructions and tools for one area of work, such as a calendar.",
    "Distractor": "A domain that is in the prompt though the task does not need it.",
    "Cell": "One combination of dataset, model, agent, domain count and any other setting varied.",
    "Control": "A cell without distractors: the agent is given only the domains that a task needs.",
    "Interval": "The range of pass rates that these tasks cannot rule out, at 95% confidence.",
    "Significant": "Too large to put down to chance, allowing for how many gaps were tested.",
    "p50, p95": "The time within which half of the runs, and 95% of them, finished.",
    "Left out": "Neither passed nor failed, as when a provider was down, and so in no rate.",
}

# In the order in which they are tried: a failed run's reason is the first that applies.
REASONS = {
    "context_overflow": "The conversation outgrew the model's context.",
    "truncation": "The model reached its output limit.",
    "refusal": "The model or its provider refused a task that it should have done.",
    "turn_limit": "The agent used all of its turns.",
    "step_limit": "The conversation reached the task's limit of steps.",
    "tool_errors": "The conversation reached the task's limit of failed tool calls.",
    "time_limit": "The agent ran out of time.",
    "agent_exited": "The agent's program failed after the model had answered.",
    "malformed_call": "A tool call could not be read, or named a tool that was not offered.",
    "wrong_call": "Calls came in the wrong order, or one was made in place of another.",
    "missing_call": "A required tool call was not made.",
    "extra_call": "A call was made that the task does not allow.",
    "wrong_arguments": "The right tool was called with a wrong argument.",
    "premature_call": "A call or the reply did not wait for a look-up or for the user's consent.",
    "no_reply": "The reply is missing or blank.",
    "wrong_reply": "The reply had the wrong form or recipient, was sent twice, or was not last.",
    "low_score": "A score was below the task's minimum.",
    "state": "The tools' data did not end up as the task expects.",
    "wrong_answer": "The reply's final answer is not the expected one.",
    "overlap": "The reply has too few of the gold answer's keywords.",
    "tests": "The task's tests failed.",
    "check": "The task's own Python check failed.",
    "rubric": "The judge found that the reply misses a criterion.",
    "label": "A person marked the run as failed.",
}
