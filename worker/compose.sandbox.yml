# Lets workers start the sandbox, for sweeps that use `shell` or `check_command`:
#   docker compose -f docker-compose.yml -f worker/compose.sandbox.yml up --build --detach
# It loosens the container's own confinement, which is why it is not the default.
services:
  worker:
    security_opt:
      # Docker's default profiles forbid new user namespaces and mounts.
      - seccomp=unconfined
      - apparmor=unconfined
      # The kernel mounts a new /proc only where no part of the old one is masked.
      - systempaths=unconfined
    # These cover what the sandbox cannot count, such as the kernel's own memory.
    mem_limit: ${WORKER_MEMORY:-8g}
    pids_limit: 8192
