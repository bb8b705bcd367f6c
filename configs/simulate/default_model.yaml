# The events that the default model is trained on.
defaults:
  pool: train
  pileup: 5-210

samples:
  train_gg_PU140: {process: gg, pileup: 140, events: 2000, seed: 101}
  train_gg_mixed: {process: gg, events: 3000, seed: 102}
  train_ttbar_mixed: {process: ttbar, events: 1500, seed: 103}
  train_zvv_mixed: {process: zvv, events: 1000, seed: 104}
  train_gammajet_mixed: {process: gammajet, events: 1000, seed: 105}
  train_qq_mixed: {process: qq, events: 1000, seed: 106}
  train_gg_PU10: {process: gg, pileup: 10, events: 1000, seed: 107}
  # Pools of their own, so that the network cannot learn the rare hard pileup collisions by heart.
  train_gg_busy_a: {process: gg, pileup: 100-200, events: 4000, seed: 108, pool: own, pool_size: 50000}
  train_gg_busy_b: {process: gg, pileup: 100-200, events: 4000, seed: 109, pool: own, pool_size: 50000}
