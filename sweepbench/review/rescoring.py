"""Has the fleet apply another judge or scorer to stored runs, and lets outcomes follow a judge."""

from sweepbench.db import models, sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.outcomes import judged_runs, labels, scores
from sweepbench.db.outcomes.scores import AddedCode, StoredScorer
from sweepbench.db.queue import rescorings
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError
from sweepbench.llm.prices import why_no_budget
from sweepbench.review.labels import apply, outcome_with
from sweepbench.search.driver import reconsider
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.scorer import ScorerSpec


def add_judge(tx: Transaction, sweep: StoredSweep, model: ModelSpec) -> int:
    """The judge's id in the sweep. Refuses one that could not be kept to the budget."""
    if sweep.spec.budget_usd is not None and (why := " ".join(why_no_budget(model))):
        raise SweepbenchError(why)
    for model_id, known in sweep.models.items():
        if known.name != model.name:
            continue
        if models.identity(known) != models.identity(model):
            raise SweepbenchError(
                f"The sweep already has a different model named {model.name!r}, and their verdicts "
                "could not be told apart. Give this judge another `name`."
            )
        # The spec governs the models that the sweep calls. Any other takes the settings given here.
        if model_id in sweep.roles.values() or any(m.name == known.name for m in sweep.spec.models):
            return model_id
    return models.upsert(tx, sweep.id, model, needs_tools=False, called=False)


def start(
    tx: Transaction, sweep_id: int, model: ModelSpec, pool: str, concurrency: int
) -> tuple[int, int | None]:
    """The ids of the judge and its rescoring. The sweep's own judge gets no rescoring."""
    sweeps.lock(tx, sweep_id)
    sweep = sweeps.load(tx, sweep_id)
    judge_id = add_judge(tx, sweep, model)
    if judge_id == sweep.judge_id:
        return judge_id, None
    return judge_id, rescorings.start(tx, sweep_id, judge_id, pool, concurrency)


def start_scorer(
    tx: Transaction, sweep_id: int, scorer: ScorerSpec, code: AddedCode, pool: str, concurrency: int
) -> tuple[int, bool]:
    """The id of its rescoring, and whether it replaces another version, with all its scores."""
    sweeps.lock(tx, sweep_id)
    stored, reference = scores.scorers_of(tx, sweep_id), scorer.definition
    earlier = stored.get(scorer.name)
    for other in stored.values():
        if scorer.name in (other.name, *other.score_names) and not (
            other is earlier and other.added
        ):
            raise SweepbenchError(_name_taken(scorer.name, other))
    is_same = earlier and (earlier.definition, earlier.added) == (reference, code)
    if earlier and is_same:
        scorer_id = earlier.id
    else:
        if earlier:
            scores.remove(tx, earlier.id)
        scorer_id = scores.add(tx, sweep_id, scorer.name, reference, code)
    rescoring_id = rescorings.start_scorer(tx, sweep_id, scorer_id, pool, concurrency)
    return rescoring_id, bool(earlier and not is_same)


def withdraw_if_clashing(tx: Transaction, sweep_id: int, name: str) -> str | None:
    """Remove an added scorer that has turned out to give another's score, and say so."""
    sweeps.lock(tx, sweep_id)
    stored = scores.scorers_of(tx, sweep_id)
    added = stored.pop(name, None)
    for other in stored.values():
        if added and (shared := {other.name, *other.score_names} & {*added.score_names}):
            scores.remove(tx, added.id)
            return _name_taken(min(shared), other)
    return None


def _name_taken(name: str, owner: StoredScorer) -> str:
    return (
        f"The sweep already has the score {name!r}, from {owner.definition}, and two definitions "
        "cannot share a name. Rename the new one."
    )


def require_at_rest(tx: Transaction, sweep: StoredSweep) -> None:
    if not judged_runs.is_at_rest(tx, sweep.id):
        raise SweepbenchError(
            f"{sweep.spec.name} is still running under its present judge. Let it finish, or pause "
            "it, before adopting another."
        )


def adopt(tx: Transaction, sweep: StoredSweep, judge_id: int) -> None:
    sweeps.lock(tx, sweep.id)
    require_at_rest(tx, sweep)
    # In this order, so that no verdict can be stored after the runs are read.
    is_under_way = rescorings.is_under_way(tx, sweep.id, judge_id)
    runs = judged_runs.read(tx, sweep.id)
    if is_under_way or not all(run.given_by(judge_id) for run in runs):
        raise SweepbenchError("More runs have finished meanwhile. Run the same command again.")
    given = {job_id: labels.of_job(tx, job_id) for job_id in labels.labelled_jobs(tx, sweep.id)}
    outcomes = {
        run.job_id: outcome_with(
            given.get(run.job_id, {}),
            run.checks + run.grades.get(judge_id, []),
            run.verdicts.get(judge_id, []),
        )
        for run in runs
    }
    judged_runs.set_outcomes(tx, sweep.id, judge_id, outcomes)
    # This also records what the new judge alone would have made of each labelled run.
    for job_id in given:
        apply(tx, job_id)
    reconsider(tx, sweep.id, "under the adopted judge")
