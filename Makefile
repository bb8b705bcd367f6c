# FastJet, h5py and ONNX Runtime have no build for Python 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
PYTHON_3_10 ?= PYENV_VERSION=3.10 python3.10
SAMPLES ?= $(PILEUP_SHARED)/data
BIN := .venv/bin

.PHONY: demo test test-old-onnx lint benchmarks default-model

demo: .venv/installed
	$(BIN)/pileup demo --out demo --overwrite

# One thread for each of two workers: the tests' networks are too small to share out.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

test-old-onnx: .venv/installed .venv-onnx/installed
	OMP_NUM_THREADS=1 PILEUP_OLD_ONNX_PYTHON=$(CURDIR)/.venv-onnx/bin/python $(BIN)/pytest tests/test_old_onnx_runtime.py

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

.venv/installed: setup.cfg pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[onnx,dask,parquet,coffea,dev]"
	touch $@

# The runtime of CMSSW 13, which has no wheel past Python 3.10.
.venv-onnx/installed:
	$(PYTHON_3_10) -m venv .venv-onnx
	.venv-onnx/bin/pip install --quiet "onnxruntime==1.14.*" "numpy<2"
	touch $@
