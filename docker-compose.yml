# The whole system on one machine. Copy .env.example to .env, fill it in, then:
#   docker compose up --build --detach --wait
name: sweepbench

include:
  - path:
      - db/compose.yml
      - scheduler/compose.yml
      - worker/compose.yml
      - db/migrate-first.yml
