# Each target sets up .venv with what it needs. ARGS goes to the command: make verify ARGS="--scope horizon=6"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify lean test lint bench

verify: .venv/has-core
	$(BIN)/python -m verifier.cli verify --out build $(ARGS)

lean: .venv/has-core
	$(BIN)/python -m verifier.cli verify --lean --out build $(ARGS)

test: .venv/has-test
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

.venv/ready:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "exactrl needs Python 3.11 or later: make PYTHON=python3.11")'
	"$(PYTHON)" -m venv .venv
	@touch $@

.venv/has-%: pyproject.toml verifier/pytest_plugin.py .venv/ready
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(if $(filter core,$*),,[$*])"
	@$(BIN)/python -m compileall -q verifier theorems
	@touch $@ .venv/has-core
