# Redis, the scheduler, Flower and the viewer. Alone, with POSTGRES_HOST set in .env:
#   docker compose --env-file .env --file scheduler/compose.yml up --build --detach
name: sweepbench

services:
  redis:
    image: redis:8
    user: redis
    # The settings go in on standard input, which keeps the password off the command line.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        bind 0.0.0.0
        port ${REDIS_PORT:-6379}
        requirepass $$REDISCLI_AUTH
        maxmemory-policy noeviction
        appendonly yes
        save ""
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6379}:${REDIS_PORT:-6379}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p ${REDIS_PORT:-6379} ping | grep -q PONG"]
      interval: 2s
      retries: 5
      start_period: 1m
    restart: unless-stopped

  scheduler:
    build: ..
    command: [sweepbench, scheduler]
    environment:
      SWEEPBENCH_DATABASE_URL: &database postgresql://sweepbench:${POSTGRES_PASSWORD:?Set it in .env}@${POSTGRES_HOST:-postgres}:${POSTGRES_PORT:-5432}/sweepbench
      SWEEPBENCH_REDIS_URL: &redis redis://:${REDIS_PASSWORD:?Set it in .env}@${REDIS_HOST:-redis}:${REDIS_PORT:-6379}/0
      SWEEPBENCH_LOG_LEVEL: ${SWEEPBENCH_LOG_LEVEL:-}
      SWEEPBENCH_LEASE_SECONDS: ${SWEEPBENCH_LEASE_SECONDS:-}
      SWEEPBENCH_TICK_SECONDS: ${SWEEPBENCH_TICK_SECONDS:-}
      SWEEPBENCH_RETRY_SECONDS: ${SWEEPBENCH_RETRY_SECONDS:-}
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -m, sweepbench.local.health, scheduler]
      interval: 15s
      start_period: 1m
    init: true
    restart: unless-stopped

  flower:
    build: ..
    command: [sweepbench, flower, --address, 0.0.0.0, --port, "${FLOWER_PORT:-5555}"]
    environment:
      SWEEPBENCH_DATABASE_URL: *database
      SWEEPBENCH_REDIS_URL: *redis
      SWEEPBENCH_FLOWER_PASSWORD: ${SWEEPBENCH_FLOWER_PASSWORD:?Set it in .env}
    ports:
      - 127.0.0.1:${FLOWER_PORT:-5555}:${FLOWER_PORT:-5555}
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -m, sweepbench.local.health, flower, "${FLOWER_PORT:-5555}"]
      interval: 15s
      start_period: 1m
    init: true
    restart: unless-stopped

  viewer:
    build: ..
    command: [sweepbench, view, --address, 0.0.0.0, --port, "${VIEWER_PORT:-5556}"]
    environment:
      SWEEPBENCH_DATABASE_URL: *database
      SWEEPBENCH_REDIS_URL: *redis
      SWEEPBENCH_VIEWER_PASSWORD: ${SWEEPBENCH_VIEWER_PASSWORD:-${SWEEPBENCH_FLOWER_PASSWORD}}
    ports:
      - 127.0.0.1:${VIEWER_PORT:-5556}:${VIEWER_PORT:-5556}
    healthcheck:
      test: [CMD, python, -m, sweepbench.local.health, viewer, "${VIEWER_PORT:-5556}"]
      interval: 15s
      start_period: 1m
    init: true
    restart: unless-stopped

volumes:
  redis:
