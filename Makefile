PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable

.PHONY: demo dev test test-cluster lint bench lock

demo: .venv/.base
	@$(BIN)/lake-pipeline init >/dev/null 2>&1
	$(BIN)/lake-pipeline load

dev: .venv/.base
	$(BIN)/lake-pipeline dev

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test-cluster: .venv/.dev .venv/.cluster
	$(BIN)/pytest -m cluster tests/cluster

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate --quiet \
		--output-file requirements.lock

.venv/.base: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	$(BIN)/python -m compileall -q lake_pipeline
	@touch $@

.venv/.dev .venv/.cluster .venv/.bench: .venv/.%: .venv/.base
	$(INSTALL) ".[$*]"
	@touch $@
