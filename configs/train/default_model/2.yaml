# Truth for particles now leads.
init: samples/model_1
source: samples/train_*.root
overlay: {steps: 0.1, jets: 1.5}
seed: 1
epochs: 8
optimiser: {rate: 0.003}
batch_events: 8
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
