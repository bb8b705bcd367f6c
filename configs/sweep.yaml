# Five methods on two shifts: pileup sweep configs/sweep.yaml --out runs/comparison
# Both files of a task need truth, the target's for scoring alone. docs/methods.md explains every key.
methods: [erm, dann, strurw-erm, pair-align, remix]
tasks:
  - {source: samples/gg_PU10.root, target: samples/gg_PU140.root}
  - {source: samples/gg_PU140.root, target: samples/gg_PU10.root}
seeds: 3

settings: {model: sage, balanced: true}
search:
  optimiser.rate: [0.003, 0.007]
