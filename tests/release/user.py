"""What a user does and sees. The recorder does it with a release, and the tests with this code."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.rows import dict_row

from tests.release.releases import PROVIDER_URL
from tests.support.fleet import SHORT_TIMINGS, Fleet, cli, wait_until

ENVIRONMENT = {**SHORT_TIMINGS, "SHOP_KEY": "not-a-real-key"}
# Each spec whose outcomes release 1 recorded, with its options.
RERUN_SPECS = {
    "agent-kinds": (),
    "judge-by-format": (),
    "judge-on-responses": (),
    "judge-by-format-on-responses": (),
    "bundled": ("--max-tasks", "1"),
}
ABLATION = "SELECT sweep FROM sweeps WHERE starts_with(sweep, 'misled-ablation-')"
_JOB = "dataset, model, agent, domain_count, position, distractor_parts, task_id, repeat"


class User:
    """Works in a copy of `project/` whose specs name the provider."""

    def __init__(self, folder, servers, provider):
        self.folder, self.servers, self.provider = folder, servers, provider
        source = Path(__file__).parent / "project"
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
        for spec in folder.glob("*.yaml"):
            spec.write_bytes(
                spec.read_bytes().replace(PROVIDER_URL.encode(), provider.url.encode())
            )

    @contextmanager
    def running_a_fleet(self, logs):
        """The lease is long, since one that ran out on a busy machine would repeat a request."""
        environment = {**ENVIRONMENT, "SWEEPBENCH_LEASE_SECONDS": "120"}
        with Fleet(self.servers, logs, environment) as self.fleet:
            self.fleet.start_scheduler()
            self.fleet.start_worker(concurrency=16, name="worker")
            self.fleet.wait_for_workers(1)
            yield

    def cli(self, *args, code=0, servers=None):
        environment = {**(servers or self.servers).environment(), **ENVIRONMENT}
        done = cli(*args, environment=environment, cwd=self.folder)
        assert done.code == code, f"{args} exited with {done.code}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def query(self, statement, *values, servers=None):
        url = (servers or self.servers).database_url
        with psycopg.connect(url, row_factory=dict_row, options="-c jit=off") as connection:
            return connection.execute(statement, values or None).fetchall()

    def state(self, sweep):
        return self.query("SELECT state FROM sweeps WHERE sweep = %s", sweep)[0]["state"]

    def run(self, sweep, arguments):
        self.cli("run", *arguments.split(), "--name", sweep)

    def resume(self, sweep):
        self.cli("resume", sweep)
        self.wait_for(sweep)

    def go_on(self, sweep, arguments):
        """Take a stopped sweep up in the way that ends its name."""
        if sweep.endswith("-then-run"):
            self.run(sweep, arguments)
        else:
            self.resume(sweep)

    def wait_for(self, sweep):
        wait_until(lambda: self.state(sweep) != "active", what=f"{sweep} to come to rest")

    def rescore_strictly(self):
        price = {"input": 3, "output": 4}
        judge = self.provider.model("strict", max_output_tokens=200, price=price)
        self.cli("rescore", "finished", "--judge", json.dumps(judge))

    @contextmanager
    def watching_requests(self):
        """Yield a list that is filled at the end. Probes are left out: they may change."""
        start, requests = len(self.provider.requests), []
        yield requests
        requests += [seen for seen in self.provider.requests[start:] if seen.role != "probe"]

    def run_anew(self, spec):
        self.cli("run", f"{spec}.yaml", "--name", f"new-{spec}", *RERUN_SPECS[spec])
        return self.outcomes(f"new-{spec}")

    def outcomes(self, sweep):
        """By job: the outcome, its reason, the agent's tokens and cost, and the replies bought."""
        rows = self.query(
            f"""
            SELECT concat_ws(' ', {_JOB}) AS job, outcome, reason, input_tokens, output_tokens,
                   cost_usd::float8, coalesce(replies, 0) AS replies
            FROM runs LEFT JOIN (
                SELECT job_id, count(*) AS replies FROM model_calls WHERE sweep = %s GROUP BY 1
            ) AS bought USING (job_id)
            WHERE sweep = %s ORDER BY 1
            """,
            sweep,
            sweep,
        )
        return {row.pop("job"): list(row.values()) for row in rows}

    def cell_outcomes(self, sweep):
        """How many jobs of each cell ended in each way."""
        rows = self.query(
            """
            SELECT concat_ws(', ', domain_count, axes ->> 'arm', outcome, reason) AS kind, count(*)
            FROM runs WHERE sweep = %s GROUP BY 1 ORDER BY 1
            """,
            sweep,
        )
        return {row["kind"]: row["count"] for row in rows}

    def simulate(self):
        self.cli("run", "simulated.yaml", "--max-tasks", "5")
        return self.outcomes("simulated")

    def task_fingerprints(self, specs, idle_servers):
        """Submit these specs where no worker runs."""
        for spec in specs:
            self.cli("submit", spec, servers=idle_servers)
        rows = self.query(
            "SELECT DISTINCT dataset, task_id, task_fingerprint FROM runs ORDER BY 1, 2",
            servers=idle_servers,
        )
        return {f"{row['dataset']} {row['task_id']}": row["task_fingerprint"] for row in rows}

    def json_keys(self, command, code):
        printed = json.loads(self.cli(*command.split(), code=code))
        return sorted(set(_key_paths(printed)))

    def view_rows(self, views, servers=None):
        """By view, the rows in these columns, each of which is a name and a type."""
        rows = {}
        for view, columns in views.items():
            # A sum of floats depends on the order of its rows, so only a real's digits count.
            listed = ", ".join(
                f'"{name}"::real' if kind == "double precision" else f'"{name}"'
                for name, kind in columns
            )
            found = self.query(f"SELECT {listed} FROM public.{view}", servers=servers)
            rows[view] = sorted(found, key=repr)
        return rows

    def view_columns(self, servers=None):
        """By view: each column's name and type, in order."""
        rows = self.query(
            """
            SELECT relname, array_agg(ARRAY[attname::text, format_type(atttypid, atttypmod)]
                                      ORDER BY attnum) AS columns
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relkind = 'v' AND relnamespace = 'public'::regnamespace
            GROUP BY 1 ORDER BY 1
            """,
            servers=servers,
        )
        return {row["relname"]: row["columns"] for row in rows}


def _key_paths(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _key_paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
