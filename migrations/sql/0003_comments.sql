-- What psql shows for \d+ and \dv+.

DO $do$
DECLARE
    changed CONSTANT text[] := $${
        sweeps, runs, labels, replies, model_calls, tool_calls, verdicts, all_verdicts,
        pass_rates, pass_rates_by_task_class, pass_rates_by_task_type, pass_rates_by_tag,
        pass_rates_by_criterion, pass_rates_by_trajectory_length, pass_k,
        failure_reasons, tool_failures, metrics_by_task_class
    }$$;
    -- A column means the same in every view, unless it also has an entry as view.column.
    -- One without an entry means what it does in `runs`.
    columns CONSTANT jsonb := $${
    "provenance": "What made the run: the version of sweepbench, its defaults, and the revisions of its prompts and scoring rules.",
    "reused_from": "The sweep whose replies the agent was given with --reuse, so that this run is no fresh sample.",
    "agent_ms": "The time that your own agent spent outside model and tool calls; part of latency_ms.",
    "model_unused": "Your own agent finished without calling the model, so the run says nothing of it and its cost is unknown.",
    "pass_rates.model_unused": "Scored runs in which your own agent never called the model.",
    "log": "The end of what a command agent wrote to standard error.",
    "axes": "The cell's label on each axis that the spec defines under `axes`; {} if there is none.",
    "overruled": "People's labels have changed the outcome.",
    "machine_outcome": "The outcome that the checks and the judge gave, whatever people have said since.",
    "labels.criterion": "The criterion; NULL for a label on the whole run.",
    "labels.passed": "The person's verdict.",
    "machine_passed": "The machine's verdict on the same thing; NULL if it gave none.",
    "author": "Who gave the label.",
    "note": "Why.",
    "blind": "It was given on a run dealt at random, without sight of the judge's verdict.",
    "outranked": "It is blind, and a label on the same thing that is not blind counts in its place.",
    "labelled_at": "When the label was last set.",
    "user_turns": "Messages that the user sent, the first and the closing one included. NULL unless the task is a conversation.",
    "ended_by": "Why a conversation ended: user, script, max_turns, limit, agent or error.",
    "agreed_and_left": "The simulated user agreed to something and hung up in the same message, so the agent could not act on it.",
    "user_cost_usd": "What the simulated user cost, over all attempts. It is no part of cost_usd.",
    "user_model": "The model that plays the user in conversations.",
    "reply_number": "Which of the user's messages it answers, from 1.",
    "replies.reply": "What the agent said.",
    "replies.latency_ms": "How long the user waited for it, without our own waits.",
    "doing_nothing_rate": "The share of the scored tasks that an agent passes by doing nothing. NULL unless the tasks say so in doing_nothing_passes.",
    "cache_write_tokens": "The part of the input that was written to the provider's cache; NULL if not reported.",
    "first_token_ms": "The time until a streamed reply began; NULL if it was not streamed.",
    "runs.first_token_ms": "The time until the run's first reply began; NULL if it was not streamed."
    }$$;
    view_name text;
    column_name text;
    meaning text;
BEGIN
    FOR view_name, column_name IN
        SELECT c.relname, a.attname
        FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'public'::regnamespace AND c.relname = ANY (changed)
          AND col_description(c.oid, a.attnum) IS NULL
    LOOP
        meaning := coalesce(columns ->> (view_name || '.' || column_name), columns ->> column_name, (
            SELECT col_description(attrelid, attnum) FROM pg_attribute
            WHERE attrelid = 'public.runs'::regclass AND attname = column_name
        ));
        EXECUTE format('COMMENT ON COLUMN public.%I.%I IS %L', view_name, column_name, meaning);
    END LOOP;
END
$do$;

COMMENT ON COLUMN public.runs.latency_ms IS
    'Model time, tool time and agent_ms, without waiting.';
COMMENT ON COLUMN public.model_calls.role IS
    'agent, judge, user, or probe: a call that tests a model before its jobs start.';
