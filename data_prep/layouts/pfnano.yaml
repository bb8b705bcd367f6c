# CMS PFNano made with allPF. MiniAOD is decoded to the same branches.
particles:
  pt: PFCands_pt
  eta: PFCands_eta
  phi: PFCands_phi
  charge: PFCands_charge
  type: PFCands_pdgId?
  cms_vertex:
    from_pv: PFCands_fromPV | PFCands_fromPV0?
    dz: PFCands_dz?
    own_vertex: PFCands_vertexRef?
    puppi_weight: PFCands_puppiWeight
    quality: PFCands_pvAssocQuality?
  stored_weight: PFCands_puppiWeight
  columns:
    stored_weight_no_lep: PFCands_puppiWeightNoLep?
    dz: {branch: "PFCands_dz?", tracks_only: true, unknown: -1}
    dz_error: {branch: "PFCands_dzErr?", tracks_only: true, unknown: -1}
    time: PFCands_dtime?
    time_error: {branch: "PFCands_timeError?", unknown: -1}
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
  tracks_per_collision: 8.4  # over the number of pileup collisions, in 30 fully simulated events
