# StruRW with its defaults spelled out:
#   pileup train configs/train/strurw.yaml --source sim.root --target data.root --out runs/strurw
method: strurw-erm
model: sage
balanced: true
epochs: 20
graph:
  kind: knn
  k: 16
optimiser:
  rate: 0.007
strurw:
  lambda: 1.0
  start: 0
  period: 10
  ratio: neighbourhood
  average: pooled
  labels: charged
