# CMS PFNano made with allPF. Its vertex label is the PUPPI weight of charged particles;
# pvAssocQuality only grades the link to a particle's own vertex.
particles:
  pt: PFCands_pt
  eta: PFCands_eta
  phi: PFCands_phi
  charge: PFCands_charge
  type: PFCands_pdgId?
  vertex: {branch: PFCands_puppiWeight, codes: {0: OC, 1: LC}, otherwise: unassociated}
  stored_weight: PFCands_puppiWeight
  columns:
    stored_weight_no_lep: PFCands_puppiWeightNoLep?
generated:
  pt: GenCands_pt
  eta: GenCands_eta
  phi: GenCands_phi
  type: GenCands_pdgId
event:
  run: run?
  lumi: luminosityBlock?
  event: event?
  n_vertices: PV_npvsGood?
detector:
  tracks_per_collision: 12.3  # over Pileup_nPU, in ten fully simulated events
