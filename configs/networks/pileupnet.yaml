# The training settings that `model: pileupnet` starts from. Any of them may be overridden, as in
#   --set network.stages.first.hears.lc_tracks.k=12
# A bundle stores all of `network`, so a change here moves no stored model.
#
# features, context  the state `own`: quantities of a particle, and their sums `over` particles of its event
# a feature          the quantity `of`, then any of log (of x plus this), inverse (likewise), above, shift, scale,
#                    absolute and limit, in that order. An unknown quantity is answered with the known ones.
# edge_features      named lists of quantities of a pair, or of the sender
# cones              the radii of the smooth pT sums that every neighbourhood also gives
# a stage            its receivers, the earlier states that it reads, the neighbourhoods that it hears, its layers'
#                    widths, and optionally a linear layer to project by and a stage that it adds_to
# a neighbourhood    k, features and width; optionally receivers, senders, radius, deep (a second layer) and landing
#                    (senders or both are placed where they reach the calorimeter). Without senders, the stage's
#                    particles hear each other, states included.
# a selection        vertex, leptons, min_pt, max_pt and margin, the most by which |eta| may pass the tracker's.
#                    Particles beyond it pass above forward_min_pt.
# gain               the particles that have one, up to most_log_gain
# jets               optional: a second look at the gains, in cones of `radius` above `min_pt` around the hardest `seeds`.
#                    Each lists k particles, and reads the hardest `members` of them with layers of `width`.
# activity           optional: features like those of context, for the score alone, so they may count LC tracks
graph: {max_eta: 5.2, min_pt: 0}
optimiser: {kind: soap, rate: 0.004, clip: 1}
strurw: {acts_on: candidates}
min_weight: 0.03
network:
  widths: [16, 64, 32] # light, wide and embedding
  dropout: 0
  gain: {vertex: [lc, neutral, unassociated], leptons: false}
  features:
    - {of: log_pt}
    - {of: abs_eta, shift: 2}
    - {of: log_twice_energy, shift: 2}
    - {of: photon}
    - {of: lc}
    - {of: unassociated}
    - {of: abs_eta, above: 1.55} # the endcap
    - {of: past_tracker, scale: 3, limit: 1}
    - {of: field, shift: 3, scale: 0.5, limit: 1}
    - {of: tracker_eta, shift: 3, limit: 1}
  context: # the amount of pileup, and the detector's yields of soft particles; never the leading collision's balance
    - {of: one, over: {vertex: [oc, unassociated], min_pt: 0.5}, log: 10, shift: 6}
    - {of: one, over: {vertex: [oc], min_pt: 0.5}, log: 10, shift: 6}
    - {of: one, over: {vertex: [oc, unassociated], max_pt: 0.5}, log: 10, shift: 5}
    - {of: photon, over: {max_pt: 2, margin: 0}, log: 10, shift: 5.5}
    - {of: one, over: {vertex: [neutral], min_pt: 1, max_pt: 3, margin: 0}, log: 10, shift: 5}
    - {of: beyond_tracker, over: {max_pt: 0.7}, log: 10, shift: 5}
    - {of: beyond_tracker, over: {min_pt: 0.7, max_pt: 4}, log: 10, shift: 5.5}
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
      - {of: tower_log_dr, shift: -1}
      - {of: tower_d_eta, scale: 8, limit: 2}
      - {of: tower_d_phi, scale: 8, limit: 2}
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
  stages: # LC leptons are in no list, so that they attract no neutrals
    first:
      reads: [own]
      hears:
        lc_tracks:
          receivers: {margin: 0.3}
          senders: {vertex: [lc], leptons: false}
          k: 10
          radius: 1.6
          features: track
          width: light
      widths: [embedding]
    second:
      reads: [first]
      hears:
        neutrals: {k: 6, radius: 0.6, features: pair, width: light}
      widths: [embedding]
      adds_to: first
    third:
      receivers: &hard {min_pt: 2, margin: 0.3, forward_min_pt: 7} # their errors dominate jets and MET
      reads: [own, second]
      hears:
        jet_tracks:
          senders: {vertex: [lc], leptons: false, min_pt: 1}
          k: 12
          radius: 1
          features: impact
          width: half_wide
          deep: true
        impacts:
          senders: {vertex: [lc, oc, unassociated], leptons: false, min_pt: 0.7}
          k: 5
          radius: 0.4
          landing: both
          features: impact
          width: half_wide
          deep: true
        oc_tracks: {senders: {vertex: [oc], min_pt: 1.5}, k: 6, radius: 0.8, features: track, width: light, deep: true}
      widths: [wide, wide]
    fourth:
      receivers: *hard
      reads: [third]
      hears:
        hard_neutrals: {k: 8, radius: 0.8, features: pair, width: half_wide, deep: true}
      widths: [wide]
      project: embedding
      adds_to: second
