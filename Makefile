VENV := .venv
BIN := $(VENV)/bin
PYTHON ?= python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL := $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -q

.PHONY: run test quick lint install hypopg pgbouncer activerecord matrix practice faults bench demo-runs pictures constraints

# With no terminal to draw on, the same steps run hands-free.
run: install
	@if [ -t 0 ] && [ -t 1 ]; then $(BIN)/opsconsole; else $(BIN)/opsconsole run postgres --yes; fi

test: install hypopg pgbouncer activerecord lint
	$(BIN)/pytest -n 2 --dist worksteal --durations 10

# The tests that need no outside program.
quick: $(VENV)/installed
	$(BIN)/pytest -n 2 tests/unit

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed
	$(BIN)/opsconsole doctor --fix --yes

# The product never needs it. Without it, the tests of --estimate are skipped.
hypopg: install
	-@for server in /usr/lib/postgresql/*/bin/initdb; do \
		[ -e "$$server" ] || continue; version=$$(echo "$$server" | cut -d/ -f5); \
		[ -e "/usr/share/postgresql/$$version/extension/hypopg.control" ] || { \
			$(SUDO) apt-get update -q && $(APT_INSTALL) "postgresql-$$version-hypopg"; }; \
	done

# For the tests behind a pooler, which start one of their own and are skipped without it. The
# package's service is not needed, so it is turned off again.
pgbouncer: install
	-@command -v pgbouncer >/dev/null || [ -x /usr/sbin/pgbouncer ] || { \
		$(SUDO) apt-get update -q && $(APT_INSTALL) pgbouncer && \
		{ $(SUDO) systemctl disable --now pgbouncer || $(SUDO) service pgbouncer stop || true; } 2>/dev/null; }

# For the test that applies a Rails migration, which is skipped without it.
activerecord: install
	-@ruby -ractive_record -rpg -e '' 2>/dev/null || { \
		$(SUDO) apt-get update -q && $(APT_INSTALL) --no-install-recommends ruby ruby-activerecord ruby-pg; }

# Debian and Ubuntu ship Python without the part that puts pip in an environment.
$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
		$(SUDO) apt-get update -q && $(APT_INSTALL) \
			"python$$($(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])')-venv"; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

# Repeated runs and full matrices.
matrix: install
	$(BIN)/pytest -m matrix

practice: install
	$(BIN)/pytest -m matrix tests/integration/postgres/practice tests/integration/pyspy/practice

faults: install
	$(BIN)/pytest -m matrix tests/e2e/test_faults*.py

bench: install hypopg
	$(BIN)/python -m tests.benchmarks

demo-runs: install
	$(BIN)/python -m tests.recording.demo_runs

pictures: install
	$(BIN)/python -m tests.recording.readme_pictures

constraints: $(VENV)/installed
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --upgrade \
		--no-header --no-annotate pyproject.toml -o constraints.txt
