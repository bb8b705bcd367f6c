# From scratch, with the generator particles leading.
source: samples/train_*.root
overlay: {steps: 0.08}
inputs: {dz: null, dz_error: null, time: null, time_error: null}
generator: {beside_truth: 1}
epochs: 8
batch_events: 8
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
