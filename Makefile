PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-unit lint install test-tools bench docs lock

run: install
	@if [ -f config.toml ]; then exec $(BIN)/auditor serve; else exec $(BIN)/auditor demo; fi

test: lint test-tools
	$(BIN)/pytest -n 3 --dist loadfile

test-unit: .venv/installed
	$(BIN)/pytest -q -n auto tests/unit/$(ONLY) --hypothesis-profile=quick

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/installed
	@scripts/install.sh browser

test-tools: install
	@scripts/install.sh test-tools

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/installed
	$(BIN)/python -m scripts.rules_doc > docs/rules.md

# Later soupsieve refuses Python 3.11.2, which is Debian 12's.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[queue,dev]' 'soupsieve<3'
	build/lock/bin/pip freeze --all --exclude webmcp-auditor --exclude pip > requirements.lock

.venv/installed: pyproject.toml requirements.lock
	@PYTHON=$(PYTHON) scripts/install.sh python
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[queue,dev]'
	$(BIN)/python -m compileall -q auditor dashboards
	@touch $@
