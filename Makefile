# Every target builds .venv first if it is missing or out of date.
# ARGS goes to the command: make demo ARGS=--no-serve, make test ARGS="-k commission".

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --only-binary :all:
INSTALL := $(BIN)/python $(PIP_INSTALL) --constraint constraints.txt
# Workers take one test at a time, in the order of tests/selection.py. ARGS="-n 0" runs without workers.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses logical --maxprocesses 8 --maxschedchunk 1
REQUIRE_PYTHON = $(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 16))' 2>/dev/null || { \
	echo "Pitbook needs Python 3.11 to 3.15, and $(PYTHON) is $$($(PYTHON) --version 2>/dev/null || echo missing)." \
		"Name another like this: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }

.PHONY: help demo test test-all faults bench browsers lint format schema install constraints
.NOTPARALLEL:

help:
	@echo "make demo         simulate a floor, print last night's hold report and serve the pages"
	@echo "make test         run the quick tests, on every core"
	@echo "make test-all     run every test: also the slow ones, the browser, the drill, deployment and fuzzing"
	@echo "make faults       play 100,000 hands on each set-up while killing its processes"
	@echo "make bench        measure speed and memory beside the peers"
	@echo "make browsers     check the pages against MDN's browser data; needs Node.js 20"
	@echo "make lint         check style, types, imports and migrations"
	@echo "make format       fix what ruff can"
	@echo "make schema       write docs/openapi.json afresh"
	@echo "make install      only build $(VENV), with $(BIN)/pitbook in it"
	@echo "make constraints  pin every dependency's version afresh, from pyproject.toml"

install: $(VENV)/installed

demo: $(VENV)/installed
	@$(BIN)/python manage.py demo $(ARGS)

test: $(VENV)/installed-dev
	$(PYTEST) -m "not exhaustive and not slow" $(ARGS)

test-all: $(VENV)/installed-dev
	$(PYTEST) $(ARGS)

faults: $(VENV)/installed-dev
	$(BIN)/python -m tests.faults --setup postgres $(ARGS)
	$(BIN)/python -m tests.faults --setup embedded $(ARGS)

bench: $(VENV)/installed-dev .venv-peers/installed
	@$(BIN)/python -m benchmarks $(ARGS)

# pybaccarat imports a Windows-only module, for a keyboard prompt that the benchmark never reaches.
.venv-peers/installed: benchmarks/peers.txt
	@$(PYTHON) -m venv --clear .venv-peers
	@echo "import getpass, subprocess, sys, types; sys.modules['msvcrt'] = types.SimpleNamespace(getch=None)" \
		> "$$(.venv-peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/no_keyboard.pth"
	@.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $< >&2
	@touch $@

browsers:
	tests/compatibility/run

schema: $(VENV)/installed
	@home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
		PITBOOK_HOME="$$home" $(BIN)/python manage.py spectacular --format openapi-json --file docs/openapi.json

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
		PITBOOK_HOME="$$home" DATABASE_URL= $(BIN)/python manage.py makemigrations --check --dry-run

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

constraints:
	@$(REQUIRE_PYTHON)
	@scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		$(PYTHON) -m venv "$$scratch" && \
		"$$scratch/bin/python" $(PIP_INSTALL) --upgrade setuptools --editable ".[dev]" && \
		"$$scratch/bin/python" -m pip list --format freeze \
			--exclude pip --exclude pitbook --exclude numpy --exclude scipy > "$$scratch/pins" && \
		{ echo "# Every version but NumPy's and SciPy's, which pyproject.toml pins for each Python. \`make constraints\` writes this file."; cat "$$scratch/pins"; } > constraints.txt

# Once this Python is uninstalled the link dangles, which make takes as missing.
$(BIN)/python:
	@$(REQUIRE_PYTHON)
	@$(PYTHON) -m venv --clear $(VENV) || { rm -f $@; exit 1; }

# Setuptools goes in first, so that the build uses its pinned version too.
$(VENV)/installed: pyproject.toml constraints.txt $(BIN)/python
	@echo "Installing Pitbook into $(VENV)." >&2
	@$(INSTALL) setuptools >&2
	@$(INSTALL) --no-build-isolation --editable . >&2
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	@echo "Installing the development tools." >&2
	@$(INSTALL) --no-build-isolation --editable ".[dev]" >&2
	@touch $@
