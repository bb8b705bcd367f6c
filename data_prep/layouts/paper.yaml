# The files of the StruRW paper, and those that `pileup simulate` writes.
particles:
  pt: PF.PT
  eta: PF.Eta
  phi: PF.Phi
  charge: PF.Charge
  type: PF.PdgID | PF.PID?
  vertex: {branch: PF.IsRecoPU, codes: {0: LC, 1: OC, -1: unassociated}}
  truth: {branch: PF.IsPU, codes: {0: LC, 1: OC}}
  share: PF.HardEnergyFraction?
  columns:  # from the leading vertex, in cm and ns
    dz: {branch: "PF.VertexDZ?", tracks_only: true}
    dz_error: {branch: "PF.VertexDZError?", tracks_only: true}
    time: {branch: "PF.VertexDT?", tracks_only: true}
    time_error: {branch: "PF.VertexDTError?", tracks_only: true}
generated:
  pt: Particle.PT
  eta: Particle.Eta
  phi: Particle.Phi
  type: Particle.PID?
  status: Particle.Status?
  is_pileup: Particle.IsPU?
event:
  run: run?
  lumi: luminosityBlock | lumi?
  event: event | Event.Number?
  n_vertices: Vertex_size?
