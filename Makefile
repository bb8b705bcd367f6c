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
default-model: TRAININGS = configs/train/default_model
default-model: .venv/installed
	$(if $(RECORDED),,$(error Name the recorded events, as in RECORDED=miniaod.root))
	$(BIN)/pileup simulate default_model --out samples
	set -e; for training in $(TRAININGS)/[1-9].yaml; do \
		model=samples/model_$$(basename $$training .yaml); \
		cat $(TRAININGS)/shared.yaml $$training > $$model.yaml; \
		test -d $$model || $(BIN)/pileup train $$model.yaml --target "$(RECORDED)" --out $$model; \
	done; \
	cp $$model/model.json $$model/weights.safetensors models/default

.venv/installed: setup.cfg pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[onnx,dask,parquet,coffea,dev]"
	touch $@

# The runtime of CMSSW 13, which has no wheel past Python 3.10.
.venv-onnx/installed:
	$(PYTHON_3_10) -m venv .venv-onnx
	.venv-onnx/bin/pip install --quiet "onnxruntime==1.14.*" "numpy<2"
	touch $@
