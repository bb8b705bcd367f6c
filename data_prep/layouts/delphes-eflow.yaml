# Stock Delphes with tracks and two kinds of tower. Each event's particles are joined in this order.
particles:
  - pt: EFlowTrack.PT
    eta: EFlowTrack.Eta
    phi: EFlowTrack.Phi
    charge: EFlowTrack.Charge
    type: EFlowTrack.PID
    vertex: {branch: EFlowTrack.IsRecoPU, codes: {0: LC, 1: OC}}
    columns:  # derived, where the card measures them
      dz: {branch: "EFlowTrack.VertexDZ?", tracks_only: true}
      dz_error: {branch: "EFlowTrack.VertexDZError?", tracks_only: true}
      time: {branch: "EFlowTrack.VertexDT?", tracks_only: true}
      time_error: {branch: "EFlowTrack.VertexDTError?", tracks_only: true}
    links: EFlowTrack
    truth: {branch: EFlowTrack.IsPU, codes: {0: LC, 1: OC}}
  - pt: EFlowPhoton.ET
    eta: EFlowPhoton.Eta
    phi: EFlowPhoton.Phi
    all_are: photon
    links: EFlowPhoton
    truth: {branch: EFlowPhoton.IsPU, codes: {0: LC, 1: OC}}
    share: EFlowPhoton.HardEnergyFraction?
  - pt: EFlowNeutralHadron.ET
    eta: EFlowNeutralHadron.Eta
    phi: EFlowNeutralHadron.Phi
    all_are: neutral_hadron
    links: EFlowNeutralHadron
    truth: {branch: EFlowNeutralHadron.IsPU, codes: {0: LC, 1: OC}}
    share: EFlowNeutralHadron.HardEnergyFraction?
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
