# One image for the migration, the scheduler, the workers and Flower.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY sweepbench sweepbench
COPY migrations migrations
COPY domains domains
COPY datasets datasets
COPY examples examples
RUN python -m venv /opt/sweepbench
RUN /opt/sweepbench/bin/pip install --no-cache-dir --constraint constraints.txt '.[all]'

FROM python:3.11-slim
# The sandbox for `shell` and `check_command`. See worker/compose.sandbox.yml.
# Some bundled coding tasks run node in it.
RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap nodejs \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/sweepbench /opt/sweepbench
ENV PATH=/opt/sweepbench/bin:$PATH PYTHONUNBUFFERED=1
RUN useradd --create-home --uid 10001 sweepbench
USER sweepbench
WORKDIR /home/sweepbench
# The secret scanner compiles its rules once, into the cache.
RUN python -c "import kingfisher_sdk; kingfisher_sdk.Rules()"
CMD ["sweepbench", "worker"]
