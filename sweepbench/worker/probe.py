"""One small call that shows whether a model answers, before a sweep spends anything on it."""

import logging
import time

from sweepbench.db import models
from sweepbench.db.journal import Account
from sweepbench.llm.faults import Fault, Interrupted, ModelFailure
from sweepbench.llm.messages import Message
from sweepbench.llm.prompt_check import LEAST_TOKENS_TO_CHECK
from sweepbench.llm.request import NO_TOOLS, Request, ToolSet
from sweepbench.llm.tracing import complete
from sweepbench.logs import about
from sweepbench.worker.meters import SimulatorInput, open_meter
from sweepbench.worker.runtime import Runtime

log = logging.getLogger(__name__)

_PROMPT = "This is a connection test. Reply with the single word OK."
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
    claim = models.claim_probe_if_queued(db, model_id, runtime.timing.lease_seconds)
    if claim is None:
        return "ignored"
    account = Account(sweep_id=claim.sweep_id, model_id=model_id, role="probe")
    tools = _TOOLS if claim.needs_tools and claim.spec.max_tools != 0 else NO_TOOLS
    with about(probe=claim.spec.name), runtime.leases.holding(claim, asked_at) as lease:
        try:
            with open_meter(
                runtime.services, account, claim.spec, lease, SimulatorInput()
            ) as meter:
                complete(meter, claim.spec, Request([Message("user", _PROMPT)], tools))
        except ModelFailure:
            pass  # A bad answer still shows that the model can be reached.
        except Interrupted as stop:
            log.info("stopped: %s", stop)
            models.end_probe_if_held(db, claim, ready=False)
            return "stopped"
        except Exception as error:
            log.warning("failed: %s", error, exc_info=not isinstance(error, Fault))
            models.pause(db, model_id, f"its probe failed: {str(error).rstrip('.')}.")
            return "paused"
        models.end_probe_if_held(db, claim, ready=True)
    return "ready"
