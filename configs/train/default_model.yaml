# The pretrained model's first training. `make default-model RECORDED=FILE` simulates its events and trains it.
source: samples/train_*.root
target_entries: "0:1250" # of the recorded events, which are the target; the others are for testing
method: overlay
overlay: {steps: 0.08}
correct_priors: false
check: false
inputs: {dz: null, dz_error: null, time: null, time_error: null}
generator: {beside_truth: 1}
epochs: 8
batch_events: 8
validation: 0.02
redraw_period: 1
memory_gb: 16 # holds all events at once, so that successive batches mix detectors, processes and pileup levels
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
