PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: install demo test quick lint bench

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/mtrain train configs/base.yaml --overwrite
	$(BIN)/mtrain translate --ckpt runs/base "Two dogs play." "The woman has not read the old book."
	$(BIN)/mtrain evaluate --ckpt runs/base --min-bleu 90

# DATA is the data folder, or else MTRAIN_DATA is. It takes up to two hours: see docs/results.md.
bench: $(READY)
	$(BIN)/python -m scripts peers --record $(if $(DATA),--data "$(DATA)") $(OPTIONS)

# Idle OpenMP threads must sleep, or the two test processes slow each other a hundredfold.
# The slow tests lie together, so a process that is done takes work from the other.
test: $(READY)
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q --numprocesses 2 --dist worksteal $(OPTIONS)

quick:
	$(MAKE) test OPTIONS='-m "not slow"'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
