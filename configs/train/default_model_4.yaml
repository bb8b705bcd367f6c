# The pretrained model's last training, of the second look at jets. Its gradient is faint, and takes large batches.
source: samples/more_*.root
target_entries: "0:1250"
method: overlay
overlay: {steps: 0.1, jets: 1.5}
correct_priors: false
check: false
seed: 3
network:
  jets: {seeds: {vertex: [lc], min_pt: 2}}
frozen: [stages, share, gain]
generator: {flow: 0.003, jet_pt: 0.3, jet_mass: 0.3, met: 0.25}
epochs: 4
optimiser: {rate: 0.003}
batch_events: 16
validation: 0.02
redraw_period: 1
memory_gb: 16
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
