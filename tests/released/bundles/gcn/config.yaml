method: erm
model: gcn
network:
  widths:
  - 6
  - 4
  dropout: 0.1
  activation: relu
  heads: 1
balanced: true
epochs: 4
seed: 0
device: auto
optimiser:
  rate: 0.007
  weight_decay: 0.0
  schedule: cosine
  decay: 0.8
  period: 50
  clip: null
select: last
select_by: loss
target_labels: 0.0
source:
- sim.root
target: []
layout: null
target_layout: null
max_events: 6
validation: 0.1
graph:
  kind: radius
  k: 16
  radius: 0.4
  max_eta: 2.5
  min_pt: 0.5
features: paper
batch_events: null
memory_gb: 2.0
redraw_period: 4
correct_priors: true
protection:
  photon_floor: 0.96
  forward_gain: 25.0
track_errors:
  events: 0.0
  misassigned: 0.1
  lost: 0.1
strurw:
  lambda: 1.0
  start: 0
  period: 10
  average: pooled
  ratio: neighbourhood
  labels: charged
  resample: true
adversary:
  width: 10
  ramp: 1.5
  cap: 0.1
  entropy: 0.01
mixup:
  concentration: 4.0
eerm:
  environments: 3
  mean_weight: 1.0
  learn: true
pair_align:
  weights: both
  period: 4
  edge_penalty: 0.0001
  label_penalty: 0.005
  smoothing: 0.0001
cmd:
  weight: 0.1
kmm:
  space: neighbourhood
  alpha: 0.1
  floor: 0.2
