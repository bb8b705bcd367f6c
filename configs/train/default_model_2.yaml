# The pretrained model's second training, which starts from the first. Truth for particles now leads.
source: samples/train_*.root
target_entries: "0:1250"
method: overlay
overlay: {steps: 0.1, jets: 1.5}
correct_priors: false
check: false
seed: 1
epochs: 8
optimiser: {rate: 0.003}
batch_events: 8
validation: 0.02
redraw_period: 1
memory_gb: 16
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
