"""A sweep whose model is misled by chosen distractors, and a way to ablate it in one thread."""

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.explanation import prepare_ablation
from sweepbench.db.connection import Transaction
from sweepbench.render.explanation import read_explanation
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.search.driver import advance_sweeps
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


def prepared(sweep, **options):
    return prepare_ablation(sweep.db, Side(sweep.name), **options)


def start(sweep, **options):
    """Submits the ablation, as its command does. From now on `sweep.id` is the ablation's."""
    study = prepared(sweep, **options).study
    sweep.id = submit(sweep.db, make_plan(study)).sweep_id
    sweep.probe()
    return study


def run_stage(sweep, jobs=None):
    """One tick of the scheduler, and then the open jobs, or so many. False if there are none."""
    with sweep.db.engine.connect() as connection:
        advance_sweeps(Transaction(connection))
    sweep.queue()
    queued = sweep.db.run("SELECT id FROM store.jobs WHERE state = 'queued' ORDER BY id")
    for (job_id,) in queued[:jobs]:
        sweep.attempt(job_id)
    return bool(queued)


def run_stages(sweep):
    while run_stage(sweep):
        pass
    return read_explanation(sweep.db, Side(sweep.name))


def ablate(sweep):
    start(sweep)
    return run_stages(sweep)
