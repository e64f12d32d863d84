PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: serve test lint test-system bench generated constraints

serve: $(VENV)/.serve
	$(BIN)/stickbreaker serve $(ARGS)

test: $(VENV)/.test
	$(BIN)/python -c "import stickbreaker.web.app as app; app.compile_everything()"  # compile the kernels once, not once per test process
	$(BIN)/pytest -n 2 $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-system: $(VENV)/.test $(VENV)/.system
	$(BIN)/pytest tests/system $(ARGS)

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

generated: $(VENV)/.serve
	$(BIN)/stickbreaker openapi > openapi/openapi.json
	$(BIN)/python -m stickbreaker.library.stub > service/stickbreaker/__init__.pyi

constraints: $(VENV)/.system
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --no-header --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One stamp for each set of dependencies, so that a target installs only what it needs.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(if $(filter-out serve,$*),[$*])'
	touch $@
