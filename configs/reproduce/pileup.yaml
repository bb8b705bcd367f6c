# StruRW (Liu et al., 2023), Table 4: LC against OC neutrals, across pileup levels and processes.
methods: [erm, dann, strurw-erm, strurw-adv, pair-align]
seeds: 3
every_task: {source_entries: "0:80", target_entries: "100:200"} # 60 events train, 20 validate and 80 test
tasks:
  - {source: samples/gg_PU30.root, target: samples/gg_PU10.root}
  - {source: samples/gg_PU10.root, target: samples/gg_PU30.root}
  - {source: samples/gg_PU140.root, target: samples/gg_PU50.root}
  - {source: samples/gg_PU50.root, target: samples/gg_PU140.root}
  - {source: samples/gg_PU50.root, target: samples/zvv_PU50.root}
  - {source: samples/zvv_PU50.root, target: samples/gg_PU50.root}
  - {source: samples/gg_PU10.root, target: samples/gg_PU140.root}
  - {source: samples/gg_PU140.root, target: samples/gg_PU10.root}

# The paper's protocol, with its 300 epochs and their schedules shortened tenfold.
settings:
  model: gcn
  network: {widths: [50, 50], dropout: 0.1}
  graph: {kind: radius, radius: 0.4}
  features: paper
  balanced: true
  batch_events: 1
  validation: 0.25
  epochs: 30
  optimiser: {rate: 0.007, schedule: step, decay: 0.8, period: 5}
  target_labels: 0.2 # they pick the epoch and enter B
  select: target
  select_by: balanced_accuracy
  strurw: {lambda: 1, start: 10, period: 2, ratio: density, average: mean, labels: pseudo}
  adversary: {width: 10, ramp: 1.5, cap: 0.1}

define:
  target: {settings: {method: erm}, task: {train_on: target}}
  udagcn: {settings: {model: udagcn, adversary: {width: 40, ramp: 1, cap: 0.05}}}
  mixup: {settings: {model: gcn-root}}
  strurw-mix: {settings: {model: gcn-root}}
  pair-align: &pair-align
    settings: {model: sage, network: {widths: [50, 50, 50], dropout: 0.5}, optimiser: {rate: 0.003, decay: 0.9}}
  pair-align-edges: *pair-align
  pair-align-labels: *pair-align

variants:
  blind: {settings: {target_labels: 0, select: source}}
  long: {settings: {epochs: 300, optimiser.period: 50, strurw: {start: 100, period: 10}, pair_align.period: 10}}
  sage: {from_defaults: true, settings: {model: sage, balanced: true, validation: 0.25}}
  radius: {settings: {graph.kind: radius}}
  pileupnet: {from_defaults: true, settings: {balanced: true, validation: 0.25, graph: {max_eta: 2.5, min_pt: 0.5}}}
  unbalanced: # Pair-Align's protocol, on the same events
    settings:
      model: sage
      network: {widths: [50, 50, 50], dropout: 0.5}
      optimiser: {rate: 0.003, decay: 0.9}
      balanced: false
      correct_priors: false
      select_by: f1

tables:
  main: {title: The paper's protocol}
  blind: {title: The paper's protocol without target labels, methods: [erm@blind, strurw-erm@blind]}
  long: {title: All 300 epochs, methods: [erm@long, strurw-erm@long], tasks: [gg_PU30->gg_PU10]}
  sage:
    title: Our default settings on sage
    methods: [erm@sage, target@sage, dann@sage, cdan@sage, udagcn@sage, eerm@sage, mixup@sage, strurw-erm@sage,
              strurw-adv@sage, strurw-mix@sage, pair-align@sage, cmd@sage, kmm@sage, sr-gnn@sage, remix@sage]
  radius:
    title: The same on radius graphs
    methods: [erm@sage@radius, target@sage@radius, strurw-erm@sage@radius, remix@sage@radius]
  pileupnet:
    title: Our default network
    methods: [erm@pileupnet, target@pileupnet, strurw-erm@pileupnet, remix@pileupnet]
  unbalanced:
    title: Unbalanced training
    metric: f1
    methods: [erm@unbalanced, pair-align-edges@unbalanced, pair-align-labels@unbalanced, pair-align@unbalanced]
    tasks: [gg_PU30->gg_PU10, gg_PU10->gg_PU30]

published:
  accuracy:
    erm: {gg_PU30->gg_PU10: 69.83, gg_PU10->gg_PU30: 70.73, gg_PU140->gg_PU50: 68.70, gg_PU50->gg_PU140: 68.28,
          gg_PU50->zvv_PU50: 63.09, zvv_PU50->gg_PU50: 66.53}
    dann: {gg_PU30->gg_PU10: 70.14, gg_PU10->gg_PU30: 71.29, gg_PU140->gg_PU50: 69.01, gg_PU50->gg_PU140: 68.98,
           gg_PU50->zvv_PU50: 63.15, zvv_PU50->gg_PU50: 66.24}
    strurw-erm: {gg_PU30->gg_PU10: 71.35, gg_PU10->gg_PU30: 71.95, gg_PU140->gg_PU50: 69.43, gg_PU50->gg_PU140: 69.05,
                 gg_PU50->zvv_PU50: 63.55, zvv_PU50->gg_PU50: 67.73}
    strurw-adv: {gg_PU30->gg_PU10: 70.77, gg_PU10->gg_PU30: 71.96, gg_PU140->gg_PU50: 69.88, gg_PU50->gg_PU140: 70.54,
                 gg_PU50->zvv_PU50: 64.36, zvv_PU50->gg_PU50: 66.91}
