# The samples of the StruRW paper's pileup study. Each serves as a source in one task and as a target in another,
# so each keeps a pileup pool of its own.
defaults:
  events: 200
  seed: 1

samples:
  gg_PU10: {process: gg, pileup: 10}
  gg_PU30: {process: gg, pileup: 30}
  gg_PU50: {process: gg, pileup: 50}
  gg_PU140: {process: gg, pileup: 140}
  zvv_PU10: {process: zvv, pileup: 10}
  zvv_PU30: {process: zvv, pileup: 30}
  zvv_PU50: {process: zvv, pileup: 50}
  zvv_PU140: {process: zvv, pileup: 140}
