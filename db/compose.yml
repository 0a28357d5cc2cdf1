# Postgres and its migration. Alone:
#   docker compose --env-file .env --file db/compose.yml up --build --detach
name: sweepbench

services:
  postgres:
    image: postgres:17
    # Failed statements are not logged, because their values hold prompts and replies.
    # JIT is off, because compiling a view's query takes longer than running it.
    command: [postgres, --max_connections=400, --jit=off, --log_min_error_statement=panic]
    environment:
      POSTGRES_USER: sweepbench
      POSTGRES_DB: sweepbench
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8
      PGPORT: ${POSTGRES_PORT:-5432}
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:${POSTGRES_PORT:-5432}:${POSTGRES_PORT:-5432}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the image's first-time setup answers on the Unix socket alone.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=sweepbench]
      interval: 2s
      retries: 5
      start_period: 5m
    stop_grace_period: 1m
    restart: unless-stopped

  migrate:
    build: ..
    command: [sweepbench, migrate]
    environment:
      SWEEPBENCH_DATABASE_URL: postgresql://sweepbench:${POSTGRES_PASSWORD:?Set it in .env}@${POSTGRES_HOST:-postgres}:${POSTGRES_PORT:-5432}/sweepbench
      # The two URLs are set as a pair. Migration never connects to this one.
      SWEEPBENCH_REDIS_URL: redis://${REDIS_HOST:-redis}:${REDIS_PORT:-6379}/0
      SWEEPBENCH_ANALYST_PASSWORD: ${SWEEPBENCH_ANALYST_PASSWORD:-}
    depends_on:
      postgres: {condition: service_healthy}

volumes:
  postgres:
