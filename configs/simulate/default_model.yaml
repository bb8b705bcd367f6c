# The simulated events that the default model is trained on. Jets come mostly from the flat spectrum and from top
# pairs, so that the model leans on no one range of pT. The first two trainings read train_*, and the others more_*.
defaults:
  pool: train
  pool_size: 100000
  pileup: 0-210
  seed: 101

samples:
  train_cms_qcd_busy: {process: qcd_flat, pileup: 110-210, events: 4000}
  train_cms_ttbar_busy: {process: ttbar, pileup: 110-210, events: 3500}
  train_cms_qcd: {process: qcd_flat, events: 4000}
  train_cms_ttbar: {process: ttbar, events: 2500}
  train_cms_zvv: {process: zvv, events: 1500}
  train_cms_gg: {process: gg, events: 1500}
  train_cms_vbf: {process: vbf, events: 1200}
  train_cms_gammajet: {process: gammajet, events: 600}
  train_cms_zll: {process: zll, events: 600}
  train_cms_haa: {process: haa, events: 400}
  train_cms_qq: {process: qq, events: 400}
  train_cms_qcd_quiet: {process: qcd_flat, pileup: 0-30, events: 1500}
  train_cms_qcd_realistic: {process: qcd_flat, vertexing: realistic, events: 900}
  train_cms_ttbar_timed: {process: ttbar, vertexing: timed, events: 900}

  train_tuned_qcd: {card: CMS_Tuned, process: qcd_flat, events: 1500}
  train_tuned_ttbar: {card: CMS_Tuned, process: ttbar, events: 1200}
  train_tuned_vbf: {card: CMS_Tuned, process: vbf, pileup: 0-120, events: 600}
  train_tuned_qcd_quiet: {card: CMS_Tuned, process: qcd_flat, pileup: 0-50, events: 1200}
  train_tuned_zll_quiet: {card: CMS_Tuned, process: zll, pileup: 0-50, events: 800}

  train_atlas_qcd: {card: ATLAS_PileUp, process: qcd_flat, events: 1500}
  train_atlas_ttbar: {card: ATLAS_PileUp, process: ttbar, vertexing: realistic, events: 1200}
  train_atlas_vbf: {card: ATLAS_PileUp, process: vbf, events: 500}
  train_atlas_zvv_quiet: {card: ATLAS_PileUp, process: zvv, pileup: 0-50, vertexing: realistic, events: 800}

  train_phase2_qcd: {card: CMS_PhaseII_200PU_v04, process: qcd_flat, vertexing: timed, events: 1100}
  train_phase2_ttbar: {card: CMS_PhaseII_200PU_v04, process: ttbar, events: 1000}
  train_phase2_vbf: {card: CMS_PhaseII_200PU_v04, process: vbf, vertexing: realistic, events: 500}
  train_phase2_qcd_quiet: {card: CMS_PhaseII_200PU_v04, process: qcd_flat, pileup: 0-50, vertexing: realistic, events: 700}

  more_cms_qcd_busy: {process: qcd_flat, pileup: 110-210, events: 4500, seed: 102}
  more_cms_ttbar_busy: {process: ttbar, pileup: 110-210, events: 4000, seed: 102}
  more_cms_qcd: {process: qcd_flat, events: 2500, seed: 102}
  more_cms_ttbar: {process: ttbar, events: 1500, seed: 102}
  more_cms_zvv: {process: zvv, pileup: 50-210, events: 3000, seed: 102}
  more_cms_gg: {process: gg, pileup: 50-210, events: 2000, seed: 102}
  more_cms_vbf: {process: vbf, events: 1000, seed: 102}
  more_cms_gammajet: {process: gammajet, events: 500, seed: 102}
  more_cms_zll: {process: zll, events: 1200, seed: 102}
  more_cms_haa: {process: haa, events: 500, seed: 102}
  more_cms_qcd_quiet: {process: qcd_flat, pileup: 0-30, events: 1300, seed: 102}
  more_cms_qcd_realistic: {process: qcd_flat, vertexing: realistic, events: 900, seed: 102}
  more_cms_ttbar_timed: {process: ttbar, vertexing: timed, events: 900, seed: 102}

  more_tuned_qcd: {card: CMS_Tuned, process: qcd_flat, events: 1200, seed: 102}
  more_tuned_ttbar: {card: CMS_Tuned, process: ttbar, events: 1200, seed: 102}
  more_tuned_vbf: {card: CMS_Tuned, process: vbf, pileup: 0-120, events: 600, seed: 102}
  more_tuned_qcd_quiet: {card: CMS_Tuned, process: qcd_flat, pileup: 0-50, events: 1200, seed: 102}
  more_tuned_zll_quiet: {card: CMS_Tuned, process: zll, pileup: 0-50, events: 800, seed: 102}

  more_atlas_qcd: {card: ATLAS_PileUp, process: qcd_flat, events: 1200, seed: 102}
  more_atlas_ttbar: {card: ATLAS_PileUp, process: ttbar, vertexing: realistic, events: 1200, seed: 102}
  more_atlas_vbf: {card: ATLAS_PileUp, process: vbf, events: 500, seed: 102}
  more_atlas_zvv_quiet: {card: ATLAS_PileUp, process: zvv, pileup: 0-50, vertexing: realistic, events: 800, seed: 102}

  more_phase2_qcd: {card: CMS_PhaseII_200PU_v04, process: qcd_flat, vertexing: timed, events: 900, seed: 102}
  more_phase2_ttbar: {card: CMS_PhaseII_200PU_v04, process: ttbar, events: 900, seed: 102}
  more_phase2_vbf: {card: CMS_PhaseII_200PU_v04, process: vbf, vertexing: realistic, events: 400, seed: 102}
  more_phase2_qcd_quiet: {card: CMS_PhaseII_200PU_v04, process: qcd_flat, pileup: 0-50, vertexing: realistic, events: 700, seed: 102}
