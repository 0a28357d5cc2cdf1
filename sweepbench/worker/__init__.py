"""The Celery app: one job from claim to verdict."""
