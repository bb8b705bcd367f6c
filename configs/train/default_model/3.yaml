# On fresh events. The score now hears how active the leading collision is.
init: samples/model_2
source: samples/more_*.root
overlay: {steps: 0.1, jets: 1.5}
seed: 2
network:
  activity:
    - {of: one, over: {vertex: [lc], leptons: false, max_pt: 1}, log: 10, shift: 3.5}
    - {of: one, over: {vertex: [lc], leptons: false, min_pt: 1, max_pt: 3}, log: 10, shift: 3.5}
    - {of: one, over: {vertex: [lc], leptons: false, min_pt: 3}, log: 10, shift: 3}
    - {of: pt, over: {vertex: [lc], leptons: false}, log: 10, shift: 5}
generator: {beside_truth: 0.06, forward_met: 1}
epochs: 6
optimiser: {rate: 0.002}
batch_events: 16
track_errors: {events: 0.1, misassigned: 0.05, lost: 0.1}
