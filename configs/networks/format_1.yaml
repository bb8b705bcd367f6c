# What release 0.1.0 had in its code and left out of its files. Migration fills it in, so never change it.
blueprint:
  detector: {tracker_eta: 2.5, field: 3.8, calorimeter_radius: 1.29, calorimeter_half_length: 3, tracks_per_collision: 8.7}
  follows_detector: false
  inputs: {}
  heads:
    score: {logit: class, answers: &inferred {vertex: [neutral, unassociated]}, link: sigmoid, protected: false}
    weight: {logit: class, answers: *inferred, link: sigmoid, protected: true}
  protection: {photon_pt: 20}
  fallback:
    cone: [0.01, 0.4]
    reference_eta: 2
    forward_eta: 3
    cuts: [0.2, 1.7, 2]
    cuts_per_vertex: [0.015, 0.08, 0.08]
    median_factors: [1, 0.9, 0.75]
    rms_factors: [1, 1.2, 0.95]
    min_weight: 0.01
    protected_pt: [20, 200]

# The training settings whose defaults have changed since.
settings: {min_weight: 0, check: false, processes: 1, optimiser: {kind: adam}, protection: {forward_gain: 25}}
pileupnet_settings:
  optimiser: {rate: 0.005}
  network: {widths: [16, 64, 32], dropout: 0}
  strurw: {labels: pseudo, start: 2, period: 10, acts_on: messages}

# The keys of config.yaml, in the order in which they entered a checkpoint's name.
config_keys: [
  method, model, network, balanced, epochs, seed, device, optimiser, select, select_by, target_labels, source, target,
  layout, target_layout, max_events, validation, graph, features, batch_events, memory_gb, redraw_period,
  correct_priors, protection, track_errors, strurw, adversary, mixup, eerm, pair_align, cmd, kmm,
]

pileupnet_tensors: # the start of each name, then and now
  lc_tracks.: stages.first.hears.lc_tracks.
  first.: stages.first.update.
  neutrals.: stages.second.hears.neutrals.
  second.: stages.second.update.
  tracks.: stages.third.hears.
  third.: stages.third.update.
  hard_neutrals.: stages.fourth.hears.hard_neutrals.
  fourth.0.: stages.fourth.update.
  fourth.1.: stages.fourth.project.

pileupnet:
  features:
    - {of: log_pt}
    - {of: abs_eta, shift: 2}
    - {of: log_twice_energy, shift: 2}
    - {of: photon}
    - {of: unassociated}
    - {of: abs_eta, above: 1.55}
    - {of: beyond_tracker}
  context:
    - {of: one, over: {vertex: [oc]}, log: 10, shift: 6.5}
    - {of: one, over: {vertex: [lc], max_pt: 1}, log: 10, shift: 3.5}
    - {of: one, over: {vertex: [lc], min_pt: 0.99999994}, log: 10, shift: 3.5}
    - {of: pt, over: {vertex: [lc]}, log: 10, shift: 5}
    - {of: one, over: {vertex: [unassociated]}, log: 10, shift: 2.3}
  edge_features:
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
      - {of: log_pair_mass, shift: -2, absolute: true, limit: 2}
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
      receivers: &hard {min_pt: 2, margin: 0.3, forward_min_pt: 7}
      reads: [own, second]
      hears:
        jet_tracks: {senders: {vertex: [lc], min_pt: 1}, k: 12, features: impact, width: half_wide, deep: true}
        impacts:
          {senders: {vertex: [lc, oc], min_pt: 0.7}, k: 5, landing: senders, features: impact, width: half_wide, deep: true}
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
  gain: null
  balance: true
