# Events for choosing between models (val_*) and for scoring the chosen one (test_*).
# The test samples share no collision, hard or pileup, with any training or validation sample.
defaults:
  pool: test
  events: 2000

samples:
  val_gg_PU140: {process: gg, pileup: 140, seed: 201, pool: train, pool_size: 100000}
  val_zvv_PU140: {process: zvv, pileup: 140, seed: 202, pool: train, pool_size: 100000}
  val_ttbar_PU200: {process: ttbar, pileup: 200, events: 1200, seed: 203, pool: train, pool_size: 100000}
