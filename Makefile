# Needs Python 3.11 or later and make. Whatever else a target needs, it installs.
PYTHON ?= python3
TEST_PROCESSES ?= 3

BIN := .venv/bin

# uv is several times faster. pip takes over where only pip knows the way to a package index.
install = $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt $(1) \
	|| $(BIN)/python -m pip install --quiet --constraint constraints.txt $(1)

pytest = $(BIN)/pytest -n $(TEST_PROCESSES) --dist loadgroup --no-loadscope-reorder -ra -m "$(1)"

download_pgbouncer = apt-get download -qq pgbouncer 'libevent-2.1-7*' 'libc*ares2'

# Some Python images set this, and uv compiles nothing: each process would then compile every library.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-unit test-full lint style types pytest browser servers

demo: .venv/.runtime
	@$(BIN)/sweepbench demo

# A first run of mypy takes half a minute, so the checks go on beside the downloads and the tests.
test: .venv/.dev
	@$(MAKE) --no-print-directory --jobs 5 style types pytest MARKS="not slow"

# The ignored folders start other programs, or load large libraries or datasets.
test-unit: TEST_PROCESSES = 2
test-unit: .venv/.dev
	$(call pytest,not slow and not server) \
		$(addprefix --ignore tests/,acceptance agents bundled integrations local release sandbox system)

# The slow tests wait more, so more of them can run at once.
test-full: TEST_PROCESSES = 4
test-full: .venv/.dev
	@$(MAKE) --no-print-directory --jobs 5 style types pytest MARKS= TEST_PROCESSES=$(TEST_PROCESSES)

pytest: .venv/.compiled servers browser .venv/pgbouncer
	$(call pytest,$(MARKS))

# Otherwise every test process would compile the same modules at once. The real run shows any error.
.venv/.compiled: .venv/.dev
	@$(BIN)/pytest --collect-only >/dev/null || true
	@touch $@

lint: style types

style: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports

types: .venv/.dev
	$(BIN)/mypy
	@# Each domain's file is a module named `tools`, so they cannot be checked together.
	for tools in domains/*/tools.py; do $(BIN)/mypy --no-error-summary "$$tools" || exit 1; done

# The tests would fetch Postgres and Redis themselves, but only after the browser is installed.
servers: .venv/.dev
	@$(BIN)/python -c 'from sweepbench.local.servers import binaries; binaries.server_binaries(print)'

# Where neither way works, the tests that need a browser skip and say so.
browser: .venv/.dev
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq \
			&& DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium \
				>/dev/null \
			&& command -v chromium >/dev/null; } \
		|| $(BIN)/playwright install chromium \
		|| echo "Could not install Chromium."

# Unpacked and not installed, since Debian's package would start a service. Its test skips without it.
# It waits for the browser, since apt runs one command at a time.
.venv/pgbouncer: | browser
	@mkdir -p $@ && cd $@ && { command -v pgbouncer >/dev/null \
		|| { { $(download_pgbouncer) || { apt-get update -qq && $(download_pgbouncer); }; } \
			&& for package in *.deb; do dpkg -x "$$package" . && rm "$$package"; done; } 2>/dev/null \
		|| echo "Could not get PgBouncer."; }

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "sweepbench needs Python 3.11 or later. Try: make PYTHON=python3.11"; exit 1; }
	@[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing sweepbench into .venv"
	@$(call install,--editable .)
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing sweepbench and its test tools into .venv"
	@$(call install,--editable '.[dev]')
	@touch $@ .venv/.runtime
