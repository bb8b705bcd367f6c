# The samples of `pileup reproduce adaptation`: one process, at three levels of pileup and in five detectors.
# The study uses the first 600 events of each. Settings are chosen on the others.
defaults:
  process: gg
  pileup: 50
  events: 900
  pool: train
  pool_size: 100000

samples:
  cms_PU10: {pileup: 10, seed: 401}
  cms_PU140: {pileup: 140, seed: 402}
  cms: {seed: 403}
  realistic: {vertexing: realistic, seed: 404}
  tuned: {card: CMS_Tuned, seed: 405}
  atlas: {card: ATLAS_PileUp, seed: 406}
  phase2: {card: CMS_PhaseII_200PU_v04, seed: 407}
