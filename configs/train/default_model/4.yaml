# The second look at jets. Its gradient is faint, and takes large batches.
init: samples/model_3
source: samples/more_*.root
overlay: {steps: 0.1, jets: 1.5}
seed: 3
network:
  jets: {seeds: {vertex: [lc], min_pt: 2}}
frozen: [stages, share, gain]
generator: {flow: 0.003, jet_pt: 0.3, jet_mass: 0.3, met: 0.25}
epochs: 4
optimiser: {rate: 0.003}
batch_events: 16
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
