PYTHON ?= python3
PYTHON_3_10 ?= PYENV_VERSION=3.10 python3.10
SAMPLES ?= $(PILEUP_SHARED)/data
BIN := .venv/bin
END_TO_END ?= tests/test_*.py tests/api tests/execution tests/io

.PHONY: demo test test-oldest lint benchmarks default-model

demo: .venv/installed
	$(BIN)/pileup demo --out demo --overwrite

# One thread for each of two workers: the tests' networks are too small to share out.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

test-oldest: .venv-oldest/installed .venv-onnx/installed
	OMP_NUM_THREADS=1 PILEUP_OLD_ONNX_PYTHON=$(CURDIR)/.venv-onnx/bin/python .venv-oldest/bin/pytest $(END_TO_END)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

benchmarks: .venv/installed
	$(BIN)/python benchmarks/run.py $(SAMPLES) --out docs/benchmarks.md

# RECORDED is the MiniAOD file that models/default/README.md names. An interrupted run resumes.
default-model: TRAIN = $(BIN)/pileup train --target $(RECORDED)
default-model: .venv/installed
	$(if $(RECORDED),,$(error Name the recorded events, as in RECORDED=miniaod.root))
	$(BIN)/pileup simulate default_model --out samples
	test -d samples/first || $(TRAIN) configs/train/default_model.yaml --out samples/first
	test -d samples/second || $(TRAIN) configs/train/default_model_2.yaml --init samples/first --out samples/second
	test -d samples/third || $(TRAIN) configs/train/default_model_3.yaml --init samples/second --out samples/third
	$(TRAIN) configs/train/default_model_4.yaml --init samples/third --out models/default --overwrite

# torch goes first, at the tested release, so that nothing else picks another build.
.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[onnx,dask,parquet,coffea,dev]"
	touch $@

# Every `name>=version` of setup.cfg, held at that version.
.venv-oldest/installed: setup.cfg
	$(PYTHON) -m venv .venv-oldest
	sed -nE 's/^ +([[:alnum:]_-]+)(\[.*\])?>=/\1==/p' setup.cfg > .venv-oldest/constraints.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/constraints.txt --editable ".[onnx,dask,parquet,dev]"
	touch $@

# The runtime of CMSSW 13, which has no wheel for Python 3.11.
.venv-onnx/installed:
	$(PYTHON_3_10) -m venv .venv-onnx
	.venv-onnx/bin/pip install --quiet "onnxruntime==1.14.*" "numpy<2"
	touch $@
