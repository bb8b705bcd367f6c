# Every kind of adaptation on the default network, across pileup levels, vertexing and detectors.
# `pileup simulate adaptation --out samples` makes all files but recorded.root, for which see docs/results.md.
methods: [unadapted, erm, dann, cdan, udagcn, mixup, eerm, cmd, kmm, sr-gnn, pair-align, strurw-erm, strurw-adv,
          strurw-mix, remix, overlay, masked-target, in-situ, default, adapt, target]
seeds: 3
every_task: {source_entries: "0:60", target_entries: "300:600", truth_free: true}
tasks:
  PU10->140: {source: samples/cms_PU10.root, target: samples/cms_PU140.root}
  PU140->10: {source: samples/cms_PU140.root, target: samples/cms_PU10.root}
  clean->realistic: {source: samples/cms.root, target: samples/realistic.root}
  CMS->tuned: {source: samples/cms.root, target: samples/tuned.root}
  tuned->ATLAS: {source: samples/tuned.root, target: samples/atlas.root}
  ATLAS->PhaseII: {source: samples/atlas.root, target: samples/phase2.root}
  PhaseII->CMS: {source: samples/phase2.root, target: samples/cms.root}
  tuned->recorded: {source: samples/tuned.root, target: samples/recorded.root}

define:
  udagcn: {settings: {model: pileupnet}} # its two penalties
  unadapted: {settings: {method: erm, correct_priors: false}}
  default: {settings: {method: remix+in-situ, check: true}}
  adapt: {settings: {method: erm, check: true}, task: {adapt: true}}
  target: {settings: {method: erm, correct_priors: false}, task: {train_on: target}}

tables:
  log_loss: {title: Central neutrals, metric: log_loss}
  auc: {title: Central neutrals, metric: auc}
  jet_pt: {title: Against tuned PUPPI, metric: puppi_ratio_jet_pt_calibrated_gen}
  masked_tracks: {title: Without truth, metric: masked_tracks_log_loss}
  overlay: {title: Without truth, metric: overlay_log_loss}
