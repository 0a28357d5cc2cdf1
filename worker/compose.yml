# Workers, which are all that an extra machine runs. With POSTGRES_HOST and REDIS_HOST set in .env:
#   docker compose --env-file .env --file worker/compose.yml up --build --detach
# Sweeps that use `shell` or `check_command` also need --file worker/compose.sandbox.yml.
name: sweepbench

services:
  worker:
    build: ..
    command:
      [sweepbench, worker, --concurrency, "${WORKER_CONCURRENCY:-32}", --pool, "${WORKER_POOL:-default}"]
    # Only workers get the API keys.
    env_file: ../.env
    environment:
      SWEEPBENCH_DATABASE_URL: postgresql://sweepbench:${POSTGRES_PASSWORD:?Set it in .env}@${POSTGRES_HOST:-postgres}:${POSTGRES_PORT:-5432}/sweepbench
      SWEEPBENCH_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@${REDIS_HOST:-redis}:${REDIS_PORT:-6379}/0
      # A model at 127.0.0.1, such as ollama/..., is on the machine and not in this container.
      SWEEPBENCH_LOOPBACK_HOST: ${SWEEPBENCH_LOOPBACK_HOST:-host.docker.internal}
    extra_hosts: ["host.docker.internal:host-gateway"]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, python, -m, sweepbench.local.health, worker]
      interval: 15s
      start_period: 1m
    init: true
    # SIGTERM drains a worker: it waits for the calls in flight, which are already paid for.
    stop_grace_period: 30m
    restart: unless-stopped
