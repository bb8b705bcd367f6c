PYTHON ?= python3
SAMPLES ?= $(PILEUP_SHARED)/data
BIN := .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/installed
	$(BIN)/pileup demo --out demo --overwrite

# One thread for each of two workers: the tests' networks are too small to share out.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

benchmarks: .venv/installed
	$(BIN)/python benchmarks/run.py $(SAMPLES) --out docs/benchmarks.md

# torch goes first, at the tested release, so that nothing else picks another build.
.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[onnx,dask,dev]"
	touch $@
