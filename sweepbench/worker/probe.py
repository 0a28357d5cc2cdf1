"""Small calls that show whether a model can do its work, before a sweep spends anything on it."""

import logging
import time
from contextlib import AbstractContextManager, suppress
from functools import partial

from sweepbench.db import models
from sweepbench.db.journal import Account
from sweepbench.db.models import ProbeClaim
from sweepbench.llm.faults import Blocked, Fault, Interrupted, ModelFailure
from sweepbench.llm.meter import Meter
from sweepbench.llm.prompt_check import LEAST_TOKENS_TO_CHECK
from sweepbench.llm.tracing import complete
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import NO_TOOLS, Request, ToolSet
from sweepbench.records.runs import Answer
from sweepbench.scorers.judging.judge import verdicts_on
from sweepbench.scorers.judging.verdicts import NoVerdict
from sweepbench.simulator.provider import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.system.logs import about
from sweepbench.worker import outages
from sweepbench.worker.leases import Lease
from sweepbench.worker.runtime import Runtime

log = logging.getLogger(__name__)

# Some servers refuse tools only when they are sent, so a model that will need them gets one.
# It is most of the request, so the token count of a server that drops it is plainly too low.
_FILLER = " ".join(["pad"] * LEAST_TOKENS_TO_CHECK)
_TOOLS = ToolSet(
    [
        {
            "type": "function",
            "function": {
                "name": "ping",
                "description": f"Checks the connection. There is no need to call it. {_FILLER}",
                "parameters": {"type": "object", "properties": {"note": {"type": "string"}}},
            },
        }
    ]
)


def probe_model(runtime: Runtime, model_id: int) -> str:
    db, asked_at = runtime.db, time.monotonic()
    claim = models.claim_probe_if_queued(db, model_id, runtime.pool, runtime.timing.lease_seconds)
    if claim is None:
        return "ignored"
    with about(probe=claim.spec.name), runtime.leases.holding(claim, asked_at) as lease:
        try:
            runtime.catalog.require_ready(claim.sweep_id)
            return _Probe(runtime, claim, lease).make()
        except Blocked as blocked:
            log.warning("failed: %s", blocked)
            models.pause(db, model_id, runtime.pool, str(blocked))
            return "stopped"
        except Interrupted as stop:
            log.info("stopped: %s", stop)
            models.end_probe_if_held(db, claim, ready=False)
            return "stopped"
        except Exception as error:
            log.warning("failed: %s", error, exc_info=not isinstance(error, Fault))
            models.pause(db, model_id, runtime.pool, _why_paused(claim.spec, error))
            return "paused"


def _why_paused(model: ModelSpec, error: Exception) -> str:
    if isinstance(error, Fault) and error.is_forbidden:
        return outages.forbidden(model, error)
    return f"its probe failed: {str(error).rstrip('.')}."


class _Probe:
    def __init__(self, runtime: Runtime, claim: ProbeClaim, lease: Lease) -> None:
        self._runtime, self._db, self._claim, self._lease = runtime, runtime.db, claim, lease

    def make(self) -> str:
        claim = self._claim
        if claim.outage_seconds is not None:
            if self._is_still_down(claim.outage_seconds):
                return "held back"
            log.info("the outage is over")
        else:
            if claim.has_other_work:
                self._ask_for_a_reply()
            if claim.is_judge:
                self._ask_for_a_verdict()
        models.end_probe_if_held(self._db, claim, ready=True)
        return "ready"

    def _ask_for_a_reply(self) -> None:
        model = self._claim.spec
        tools = _TOOLS if self._claim.needs_tools and model.max_tools != 0 else NO_TOOLS
        request = Request([Message("user", outages.TEST_PROMPT)], tools)
        # A bad answer still shows that the model can be reached.
        with self._open_meter(model) as meter, suppress(ModelFailure):
            if self._claim.may_embed:
                outages.chat_or_embed(meter, request)
            else:
                complete(meter, model, request)

    def _ask_for_a_verdict(self) -> None:
        """A real judging request, in each form until one works. Either verdict will do."""
        search = self._runtime.meters.form_search(self._claim.model_id)
        # The server may have been changed since a form was stored.
        search.found = None
        # The keys are those of a real task, so that the schema is one that jobs will send.
        names = models.some_criterion_names(self._db, self._claim.sweep_id) or ["says_ok"]
        task = Task(
            task_id="probe",
            task_class="probe",
            prompt=outages.TEST_PROMPT,
            acceptance_criteria=dict.fromkeys(names, "The reply is the word OK."),
        )
        with self._open_meter(self._claim.spec, task) as meter:
            try:
                verdicts_on(task, Answer("OK"), meter, search)
            except NoVerdict as last:
                raise Fault(
                    "asked for a schema, a function call and plain JSON, it gave no verdict that "
                    f"could be read. Of its last answer: {last}. Choose another judge, or raise "
                    "its `max_output_tokens` if it needs room to think"
                ) from None

    def _is_still_down(self, outage_seconds: float) -> bool:
        model = self._claim.spec
        with self._open_meter(model.model_copy(update={"max_retries": 0})) as meter:
            fault = outages.why_down(meter, may_embed=self._claim.may_embed)
        if fault is None:
            return False
        if outage_seconds > model.max_outage_seconds:
            raise Blocked(outages.too_long(model, fault))
        pause = outages.pause_between_tests(outage_seconds, self._runtime.timing.retry_seconds)
        models.prolong_outage_if_held(self._db, self._claim, str(fault), pause)
        return True

    def _open_meter(
        self, model: ModelSpec, task: Task | None = None
    ) -> AbstractContextManager[Meter]:
        claim = self._claim
        account = Account(sweep_id=claim.sweep_id, model_id=claim.model_id, role="probe")
        return self._runtime.meters.open(account, model, self._lease, partial(simulate, task=task))
