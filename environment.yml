# From the repository's root:  conda env create -f environment.yml && conda activate pileup
name: pileup
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - delphes>=3.5.1  # brings Pythia 8 and ROOT; only `pileup simulate` needs it
  - pip
  - pip:
      - -e .[onnx,dask,dev]
