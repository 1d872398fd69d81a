PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint test-arm test-heavy

demo: .venv/demo.installed
	$(BIN)/plumewatch demo

test: .venv/dev.installed
	tests/install_tools.sh
	$(BIN)/pytest -n 2 --dist loadfile -q

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/development.md says what these two need.
test-arm: .venv/dev.installed
	$(BIN)/pytest -m heavy -q tests/arm $(ARGS)

test-heavy: .venv/dev.installed
	$(BIN)/pytest -m heavy -s --timeout 3600 $(ARGS)

.venv/%.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
