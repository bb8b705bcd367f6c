# The training settings that `model: pileupnet` starts from. Any of them may be overridden, as in
#   --set network.stages.first.hears.lc_tracks.k=12
# A bundle stores all of `network`, so a change here moves no stored model.
graph: {max_eta: 5.2, min_pt: 0}
optimiser: {rate: 0.005, clip: 1}
strurw: {labels: pseudo, start: 2}
network:
  widths: [16, 64, 32] # light, wide and embedding
  dropout: 0
  features:
    - {of: log_pt}
    - {of: abs_eta, shift: 2}
    - {of: log_twice_energy, shift: 2}
    - {of: photon}
    - {of: unassociated}
    - {of: abs_eta, above: 1.55} # the endcap
    - {of: beyond_tracker}
  context: # the amount of pileup, and signs of misassigned tracks
    - {of: one, over: {vertex: [oc]}, log: 10, shift: 6.5}
    - {of: one, over: {vertex: [lc], max_pt: 1}, log: 10, shift: 3.5}
    - {of: one, over: {vertex: [lc], min_pt: 0.99999994}, log: 10, shift: 3.5} # from 1 GeV on
    - {of: pt, over: {vertex: [lc]}, log: 10, shift: 5}
    - {of: one, over: {vertex: [unassociated]}, log: 10, shift: 2.3}
  edge_features: # none changes under a rotation in phi or a mirror image
    track:
      - &distance {of: log_dr, shift: -1}
      - &closeness {of: dr2, inverse: 0.02, scale: 0.04}
      - &outwards {of: outwards, scale: 2, limit: 2}
      - &pt {of: log_pt}
      - &bend {of: bend, scale: 2, limit: 2}
    impact:
      - *distance
      - *closeness
      - *outwards
      - *pt
      - *bend
      - {of: landing_log_dr, shift: -1}
      - {of: landing_d_eta, scale: 8, limit: 2}
      - {of: landing_d_phi, scale: 8, limit: 2}
      - {of: lc}
      - {of: pt, scale: 0.1, limit: 4}
    pair:
      - *distance
      - *closeness
      - *outwards
      - *pt
      - {of: d_phi, scale: 2, absolute: true, limit: 2}
      - {of: log_pair_mass, shift: -2, absolute: true, limit: 2} # from the neutral pion's
  cones: [0.1, 0.25, 0.6]
  stages:
    first:
      reads: [own]
      hears:
        lc_tracks: {receivers: {margin: 0.3}, senders: {vertex: [lc]}, k: 10, features: track, width: light}
      widths: [embedding]
    second:
      reads: [first]
      hears:
        neutrals: {k: 6, features: pair, width: light}
      widths: [embedding]
      adds_to: first
    third:
      receivers: &hard {min_pt: 2, margin: 0.3, forward_min_pt: 7} # their errors dominate jets and MET
      reads: [own, second]
      hears:
        jet_tracks: {senders: {vertex: [lc], min_pt: 1}, k: 12, features: impact, width: half_wide, deep: true}
        impacts:
          {senders: {vertex: [lc, oc], min_pt: 0.7}, k: 5, at_calorimeter: true, features: impact, width: half_wide, deep: true}
        oc_tracks: {senders: {vertex: [oc], min_pt: 1.5}, k: 6, features: track, width: light, deep: true}
      widths: [wide, wide]
    fourth:
      receivers: *hard
      reads: [third]
      hears:
        hard_neutrals: {k: 6, features: pair, width: half_wide, deep: true}
      widths: [wide]
      project: embedding
      adds_to: second
  balance: true
