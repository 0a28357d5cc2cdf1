"""A sweep whose model is misled by chosen distractors, and a way to ablate it in one thread."""

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.explanation import prepare_ablation, read_explanation
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.search.ablation.running import read_stage
from tests.support.provider import well_behaved
from tests.support.replies import text

POOL = ["payroll", "facilities", "recruiting", "procurement", "localization", "status_page"]
SETTINGS = {"distractors": POOL, "domain_counts": ["own", "all"]}


def instructions_in(request):
    return {name for name in POOL if f"\n# {name}\n" in request.messages[0]["content"]}


def fails_if(is_misled):
    """A script that gives up, with no call, on the requests that mislead it."""

    def script(request):
        is_lost = request.role == "agent" and is_misled(request)
        return text("I give up.") if is_lost else well_behaved(request)

    return script


def run_stage(sweep, experiment, jobs=None):
    """Submits and runs the next stage, or so many of its jobs. False if there is none."""
    if (arms := read_stage(sweep.db, experiment).to_submit) is None:
        return False
    sweep.id = submit(sweep.db, make_plan(experiment.with_arms(arms))).sweep_id
    sweep.probe()
    queued = "SELECT id FROM store.jobs WHERE state = 'queued' ORDER BY id"
    sweep.queue()
    for (job_id,) in sweep.db.run(queued)[:jobs]:
        sweep.attempt(job_id)
    return True


def prepared(sweep, **options):
    return prepare_ablation(sweep.db, Side(sweep.name), **options)[0]


def ablate(sweep):
    """Builds the experiment anew for each stage, as a command that takes over would."""
    while run_stage(sweep, prepared(sweep)):
        pass
    return read_explanation(sweep.db, Side(sweep.name))
