# Events for choosing between models (val_*) and for scoring the chosen one (test_*).
# The test samples share no collision, hard or pileup, with any training or validation sample.
defaults:
  pool: test

samples:
  val_gg_PU140: {process: gg, pileup: 140, events: 2000, seed: 201, pool: train}
  test_gg_PU140: {process: gg, pileup: 140, events: 2000, seed: 301}
  test_zvv_PU140: {process: zvv, pileup: 140, events: 2000, seed: 302}
  test_ttbar_PU200: {process: ttbar, pileup: 200, events: 2000, seed: 303}
  test_gg_PU10: {process: gg, pileup: 10, events: 1000, seed: 304}
  test_gg_PU30: {process: gg, pileup: 30, events: 1000, seed: 305}
  test_gg_PU50: {process: gg, pileup: 50, events: 1000, seed: 306}
  test_gg_PU100: {process: gg, pileup: 100, events: 1000, seed: 307}
  test_gg_PU200: {process: gg, pileup: 200, events: 1000, seed: 308}
  test_gammajet_PU140: {process: gammajet, pileup: 140, events: 500, seed: 309}
