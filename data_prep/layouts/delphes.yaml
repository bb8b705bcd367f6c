# Stock Delphes with all particle-flow candidates in one branch.
particles:
  pt: ParticleFlowCandidate.PT
  eta: ParticleFlowCandidate.Eta
  phi: ParticleFlowCandidate.Phi
  charge: ParticleFlowCandidate.Charge
  type: ParticleFlowCandidate.PID?
  vertex: {branch: ParticleFlowCandidate.IsRecoPU, codes: {0: LC, 1: OC}}
  columns:  # derived, where the card measures them
    dz: {branch: "ParticleFlowCandidate.VertexDZ?", tracks_only: true}
    dz_error: {branch: "ParticleFlowCandidate.VertexDZError?", tracks_only: true}
    time: {branch: "ParticleFlowCandidate.VertexDT?", tracks_only: true}
    time_error: {branch: "ParticleFlowCandidate.VertexDTError?", tracks_only: true}
  links: ParticleFlowCandidate
  truth: {branch: ParticleFlowCandidate.IsPU, codes: {0: LC, 1: OC}}
  share: ParticleFlowCandidate.HardEnergyFraction?
generated:
  pt: Particle.PT
  eta: Particle.Eta
  phi: Particle.Phi
  type: Particle.PID
  status: Particle.Status
  is_pileup: Particle.IsPU?
event:
  event: Event.Number?
  n_vertices: Vertex_size?
