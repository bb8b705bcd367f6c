# What the pretrained model's trainings share. `make default-model` puts this before each numbered file, and runs them.
target_entries: "0:1250" # of the recorded events, which are the target; the others are for testing
method: overlay
correct_priors: false
check: false
validation: 0.02
redraw_period: 1
memory_gb: 16 # holds all events at once, so that successive batches mix detectors, processes and pileup levels
