# The pretrained model. From the repository's root:
#   pileup simulate default_model --out samples
#   pileup train configs/train/default_model.yaml --out models/default --overwrite
source: samples/train_*.root
model: pileupnet
epochs: 16
batch_events: 8
validation: 0.02
redraw_period: 8
memory_gb: 32 # holds all events at once, so that every batch mixes processes and pileup levels
track_errors: {events: 0.2, misassigned: 0.1, lost: 0.1}
