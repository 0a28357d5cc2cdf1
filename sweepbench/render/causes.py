"""What newly failing runs have in common, in a sentence."""

from sweepbench.analysis.explaining.causes import Breakdown
from sweepbench.render.numbers import counted


def top_cause_sentence(breakdown: Breakdown) -> str:
    if (cause := breakdown.top_cause) is None:
        return f"No run of {breakdown.model} newly fails."
    what = {
        "distractor_tool": f"calls {cause.name}, a tool of the distractor {cause.domain}",
        "distractor": f"calls a tool of the distractor {cause.name}",
        "divergence": cause.name,
        "criterion": f"misses the criterion {cause.name}",
    }[cause.kind]
    share = f"{cause.runs:,} of {counted(breakdown.examined, 'run')}"
    return (
        f"Where {breakdown.model} newly fails, it most often {what} ({share}; job {cause.job_id})."
    )
