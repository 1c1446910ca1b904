PYTHON ?= python3
ARGS ?= --demo
MARKS = not slow
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(VENV) --constraint requirements.txt --editable

# uv compiles nothing ahead, so without a cache every process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all install lint bench apps routines chaos pins

run: install
	@exec $(BIN)/handrail up $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m '$(MARKS)' $(OPTIONS)

test-all: MARKS =
test-all: test

install: $(VENV)/installed

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: install
	$(INSTALL) '.[bench]'
	$(BIN)/python -m bench.speed $(OPTIONS)

apps: install
	$(INSTALL) '.[apps]'
	@exec $(BIN)/python -m bench.apps $(OPTIONS)

routines: install
	@exec $(BIN)/python -m bench.routines $(or $(OPTIONS),score)

chaos: install
	$(BIN)/python -m bench.chaos $(OPTIONS)

# After a change to the dependencies in pyproject.toml. OPTIONS=--upgrade moves every pin.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command 'make pins' --output-file requirements.txt $(OPTIONS) pyproject.toml

$(VENV)/installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) '.[agent,browser,dev]'
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Handrail needs Python 3.11 or later: make PYTHON=python3.13")'
	@echo 'Installing into $(VENV). This takes a minute, once.'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt uv
