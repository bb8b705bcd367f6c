# Events for choosing between models (val_*) and for scoring the chosen one (test_*).
# The test samples share no collision, hard or pileup, with any training or validation sample.
defaults:
  pool: test
  events: 2000

samples:
  val_gg_PU140: {process: gg, pileup: 140, seed: 201, pool: train, pool_size: 100000}
  val_zvv_PU140: {process: zvv, pileup: 140, seed: 202, pool: train, pool_size: 100000}
  val_ttbar_PU200: {process: ttbar, pileup: 200, events: 1200, seed: 203, pool: train, pool_size: 100000}
  test_gg_PU140: {process: gg, pileup: 140, seed: 301}
  test_zvv_PU140: {process: zvv, pileup: 140, seed: 302}
  test_ttbar_PU200: {process: ttbar, pileup: 200, seed: 303}
  test_gg_PU10: {process: gg, pileup: 10, seed: 304}
  test_gg_PU50: {process: gg, pileup: 50, seed: 306}
  test_tuned_ttbar_PU60: {card: CMS_Tuned, process: ttbar, pileup: 60, seed: 310}
  test_atlas_ttbar_PU140: {card: ATLAS_PileUp, vertexing: realistic, process: ttbar, pileup: 140, seed: 311}
  test_phase2_ttbar_PU200: {card: CMS_PhaseII_200PU_v04, vertexing: timed, process: ttbar, pileup: 200, seed: 312}
  test_haa_PU140: {process: haa, pileup: 140, events: 500, seed: 313}
  test_zll_PU140: {process: zll, pileup: 140, events: 500, seed: 314}
