DROP VIEW public.mean_scores, public.scores, store.run_scores, store.score_names;
DELETE FROM store.rescorings WHERE scorer_id IS NOT NULL;
ALTER TABLE store.rescorings DROP COLUMN scorer_id, ALTER COLUMN judge_id SET NOT NULL;
DROP TABLE store.scores, store.scorers;
