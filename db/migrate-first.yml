# The order of starting when the three parts share a machine. It is kept out of the parts, which
# could not otherwise run alone.
services:
  scheduler:
    depends_on:
      migrate: {condition: service_completed_successfully}
  worker:
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
  viewer:
    depends_on:
      migrate: {condition: service_completed_successfully}
