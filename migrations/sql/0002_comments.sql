-- What psql shows for \d+ and \dv+.

DO $do$
DECLARE
    views CONSTANT jsonb := $${
    "sweeps": "One row for each sweep: its state and what it has cost.",
    "runs": "One row for each job, finished or not: what the agent did, and the outcome.",
    "model_calls": "Every reply received from a model, over all attempts. This is the bill.",
    "tool_calls": "Every tool call of every run, the reply included. Hand-offs between agents are left out.",
    "verdicts": "The answer of the sweep's judge on each criterion of each run.",
    "all_verdicts": "The verdicts of every judge that has scored the sweep.",
    "pass_rates": "The pass rate of each cell, with its 95% interval.",
    "pass_rates_by_task_class": "The pass rate of each cell and task class.",
    "pass_rates_by_task_type": "The pass rate of each cell and task type.",
    "pass_rates_by_tag": "The pass rate of each cell and tag. A task counts under each of its tags.",
    "pass_rates_by_criterion": "How often the judge passed each criterion in a cell's scored runs.",
    "pass_rates_by_trajectory_length": "The pass rate of each cell on short and on long tasks. Tasks that specify no calls are left out.",
    "pass_k": "How reliably each cell passes when a task is tried k times.",
    "failure_reasons": "The failed runs of each cell, counted by reason.",
    "tool_failures": "The calls of each cell's scored runs, counted by tool and by what went wrong.",
    "metrics_by_task_class": "Latency, cost and tool use of the scored runs in each cell and task class."
    }$$;
    -- A column means the same in every view, unless it also has an entry as view.column.
    columns CONSTANT jsonb := $${
    "sweep": "The sweep's name.",
    "dataset": "The dataset's name.",
    "model": "The name that the spec gives the agent's model.",
    "agent": "The agent's name.",
    "domain_count": "Domains in the prompt, the task's own included.",
    "position": "Where the task's own domains stand: first, middle or last.",
    "distractor_parts": "What distractors add to the prompt: both, instructions or tools.",
    "simulated": "The model or the judge is simulated, so this says nothing about a real model.",
    "is_control": "The cell has no distractors.",

    "state": "active, paused, cancelled or finished.",
    "pause_reason": "Why the sweep is paused.",
    "judge": "The name of the judge's model.",
    "sweeps.judge": "The judge that outcomes follow.",
    "sweeps.simulated": "The judge or at least one of the models is simulated.",
    "created_at": "When the sweep was first submitted.",
    "last_finished_at": "When a job last finished.",
    "budget_usd": "The most that the sweep may spend; NULL for no limit.",
    "spent_usd": "The cost of all calls: agents, judges and probes, over all attempts. NULL if any is unknown.",
    "unsettled_usd": "Held against the budget for calls whose cost is not known: in flight, or lost.",

    "job_id": "The job, as `sweepbench show` takes it.",
    "task_id": "The task's id in its dataset.",
    "task_class": "The task's class; by default the dataset's name.",
    "task_type": "The task's type; NULL if it has none.",
    "tags": "The task's tags.",
    "repeat": "Which repeat of the task this is, from 1.",
    "outcome": "Scored: passed, failed. Left out of rates: unsupported, error, unjudged, skipped, cancelled, pending, running.",
    "reason": "Why the run did not pass, such as wrong_call or rubric.",
    "detail": "The reason in plain words.",
    "expected_length": "Calls that the task requires, the reply aside; NULL if it specifies none.",
    "input_tokens": "Input tokens, cached ones included; NULL if unknown.",
    "cached_tokens": "The part of the input that came from the provider's cache; NULL if unknown.",
    "output_tokens": "Output tokens, reasoning included; NULL if unknown.",
    "cost_usd": "Cost in US dollars; NULL if the price or the tokens are unknown.",
    "runs.cost_usd": "Cost of the agent's final trajectory, without the judge; NULL if any part is unknown.",
    "runs.latency_ms": "Model time plus tool time, without waiting.",
    "wait_ms": "Time spent waiting for the rate limiter and between retries.",
    "runs.prompt_tokens": "Input tokens of the first request.",
    "tool_count": "Tools offered in the first request.",
    "model_turns": "Replies from the agent's model.",
    "calls_made": "Tool calls, without the reply and hand-offs.",
    "distractor_calls": "Calls to a distractor's tools.",
    "overlap": "Keyword overlap with the gold answer, from 0 to 1; NULL without one.",
    "repeated_call": "The run made an identical call more than once.",
    "unrecovered_failure": "The run replied after a failed tool call that it never made good.",
    "served_model": "The model that the provider says it served.",
    "trace_id": "The LangSmith trace, if tracing was on.",
    "attempts": "How many times a worker has taken the job up.",
    "attempt_errors": "A list of {attempt, error} for earlier attempts that went wrong.",
    "sanitized": "Something that Postgres cannot hold (NUL, a lone surrogate, NaN) was replaced.",
    "queued_at": "When the job was handed to the queue.",
    "started_at": "When a worker took the job up.",
    "finished_at": "When the job reached its outcome.",
    "task_fingerprint": "A hash of the task. Equal hashes mean identical tasks, in any sweep.",
    "prompt": "The task's prompt.",
    "reply": "The agent's final answer.",
    "reply_fields": "The reply tool's other arguments, such as an email's recipient.",
    "diff": "What the agent changed in its workspace.",
    "trajectory": "The steps in order, each of type model or tool. It may be partial unless the run is scored.",

    "model_calls.model": "The name of the job's model, even in a judge's call. For a probe, the model probed.",
    "model_calls.job_id": "The job. For a probe it is NULL, as are the cell's columns but sweep and model.",
    "attempt": "The attempt that received the reply.",
    "role": "agent, judge, or probe: a call that tests a model before its jobs start.",
    "called_model": "The name of the model that was called: the judge in a judge's call.",
    "reasoning_tokens": "The part of the output spent on reasoning; NULL if unknown.",
    "latency_ms": "How long the call took.",
    "tries": "Requests sent to get this reply.",
    "rejected": "The reply was paid for but could not be used.",
    "received_at": "When the reply was stored.",

    "call_number": "The call's place in its run, from 1.",
    "tool": "The tool's name, as the agent gave it.",
    "status": "ok, failed (the tool raised or timed out), invalid (against its schema), malformed (unreadable) or unknown (no such tool).",
    "is_reply": "The call is to the reply tool, which carries the final answer.",
    "is_distractor": "The tool belongs to a distractor.",
    "arguments": "The call's arguments.",
    "raw_arguments": "What the model wrote, if it could not be read as arguments.",
    "result": "What went back to the agent.",

    "criterion": "The criterion's name. A should_refuse task has one named declines.",
    "verdicts.passed": "Whether the reply meets the criterion.",
    "all_verdicts.passed": "Whether the reply meets the criterion.",
    "verdicts.reason": "The judge's reason.",
    "all_verdicts.reason": "The judge's reason.",
    "adopted": "Outcomes follow this judge.",
    "judged_at": "When the verdict was stored.",

    "tag": "One of the task's tags.",
    "length_group": "<3 or >=3 expected calls.",
    "tasks": "Tasks with at least one scored run: the sample size.",
    "scored": "Runs that passed or failed.",
    "passed": "Runs that passed.",
    "pass_rate": "The mean of the tasks' pass rates, from 0 to 1; NULL if nothing is scored.",
    "ci_low": "The low end of the 95% interval. Tasks are the sample, not runs.",
    "ci_high": "The high end of the 95% interval. Tasks are the sample, not runs.",
    "unscored": "Jobs left out: all that have neither passed nor failed.",
    "pass_rate_min": "The pass rate if every error and unjudged run had failed.",
    "pass_rate_max": "The pass rate if every error and unjudged run had passed.",
    "prompt_tokens": "The median input tokens of the scored runs' first requests.",
    "pass_rates_by_criterion.scored": "Scored runs that have a verdict on the criterion, or failed it by giving no reply.",
    "pass_rates_by_criterion.passed": "Scored runs that met the criterion.",
    "pass_rates_by_criterion.unscored": "Jobs with this criterion that are not scored, or on which the judge failed.",
    "pass_rates_by_criterion.pass_rate_min": "The rate if every error, unjudged run and missing verdict had failed.",
    "pass_rates_by_criterion.pass_rate_max": "The rate if every error, unjudged run and missing verdict had passed.",

    "k": "The number of tries.",
    "pass_k.tasks": "Tasks with at least k scored repeats. Only these enter the row.",
    "pass_hat_k": "pass^k: the chance that all k tries of a task pass.",
    "pass_at_k": "pass@k: the chance that at least one of k tries passes.",

    "failure_reasons.failures": "Runs that failed for this reason.",
    "share": "This reason's share of the cell's failed runs.",
    "example_job_id": "One job with such a failure, for `sweepbench show`.",
    "calls": "Calls to the tool.",
    "tool_failures.failures": "Calls that went wrong, in any of the four ways.",
    "failed_calls": "Calls in which the tool raised or timed out.",
    "invalid_calls": "Calls whose arguments broke the tool's schema.",
    "malformed_calls": "Calls that could not be read.",
    "unknown_calls": "Calls to a tool that the agent was not offered.",
    "tool_failure_rate": "Failed, invalid, malformed and unknown calls over all calls, the reply included.",

    "latency_p50_ms": "The median latency of a run.",
    "latency_p95_ms": "The 95th percentile of a run's latency, interpolated.",
    "metrics_by_task_class.input_tokens": "The agent's input tokens in all; NULL if any run's are unknown.",
    "metrics_by_task_class.cached_tokens": "The cached part of the input; NULL if any run's is unknown.",
    "metrics_by_task_class.output_tokens": "The agent's output tokens in all; NULL if any run's are unknown.",
    "metrics_by_task_class.cost_usd": "The agent's cost in all; NULL if any run's is unknown.",
    "cost_per_success_usd": "cost_usd over passed runs; NULL if none passed.",
    "tool_precision": "Correct calls over calls made, in tasks that specify calls.",
    "tool_recall": "Required calls made over calls required.",
    "efficiency": "The mean of oracle steps over agent steps, each at most 1, for passed runs only.",
    "refusal_rate": "The share of runs of should_refuse tasks that declined. A reply with no verdict is left out."
    }$$;
    view_name text;
    column_name text;
BEGIN
    FOR view_name IN SELECT jsonb_object_keys(views) LOOP
        EXECUTE format('COMMENT ON VIEW public.%I IS %L', view_name, views ->> view_name);
        FOR column_name IN
            SELECT attname FROM pg_attribute WHERE attrelid = ('public.' || view_name)::regclass
        LOOP
            EXECUTE format(
                'COMMENT ON COLUMN public.%I.%I IS %L', view_name, column_name,
                coalesce(columns ->> (view_name || '.' || column_name), columns ->> column_name)
            );
        END LOOP;
    END LOOP;
END
$do$;
