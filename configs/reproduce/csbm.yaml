# StruRW (Liu et al., 2023), Table 2: block models whose classes mix more in the target than in the source.
methods: [erm, dann, cdan, udagcn, eerm, mixup, strurw-erm, strurw-adv, strurw-mix]
seeds: 5
every_task: {kind: csbm}
tasks: [{q: 0.016}, {q: 0.014}, {q: 0.012}, {q: 0.01}, {q: 0.006}, {q: 0.001}]

settings:
  network: {widths: [20, 10], dropout: 0.1}
  epochs: 300
  optimiser: {rate: 0.007, weight_decay: 0, schedule: step, decay: 0.8, period: 50}
  target_labels: 0.2 # as in the paper, they pick the epoch and enter B
  select: target
  strurw: {lambda: 1, start: 100, period: 10, ratio: density}
  adversary: {width: 10, ramp: 1.5, cap: 1}

define:
  udagcn:
    settings:
      network.widths: [128, 16]
      adversary: {width: 40, ramp: 1, cap: 0.05}
      optimiser: {rate: 0.003, schedule: constant}
      epochs: 200
  eerm:
    settings: {eerm: {environments: 5, learn: false}, optimiser: {rate: 0.005, schedule: constant}, epochs: 200}
  mixup: &mixup
    settings:
      network: {widths: [20, 20], dropout: 0.5}
      optimiser: {rate: 0.004, schedule: constant}
      epochs: 200
      strurw: {start: 50, period: 5}
  strurw-mix: *mixup
  strurw-adv: {settings: {strurw.period: 15}}

variants:
  blind: {settings: {target_labels: 0, select: source}}
  gcn: {settings: {model: gcn}}
  mlp: {settings: {model: mlp}}
  neighbourhood: {settings: {strurw.ratio: neighbourhood}}
  lambda=0.2: {settings: {strurw.lambda: 0.2}}
  lambda=0.4: {settings: {strurw.lambda: 0.4}}
  lambda=0.6: {settings: {strurw.lambda: 0.6}}
  lambda=0.8: {settings: {strurw.lambda: 0.8}}

tables:
  main: {title: Block models, statistics: [exact_css, css]}
  blind:
    title: Without target labels
    methods: [erm@blind, dann@blind, cdan@blind, udagcn@blind, eerm@blind, mixup@blind, strurw-erm@blind,
              strurw-adv@blind, strurw-mix@blind, pair-align@blind, cmd@blind, kmm@blind, sr-gnn@blind]
    tasks: [q=0.016]
  backbones:
    title: Other backbones, and the other ratio
    methods: [erm, erm@mlp, erm@gcn, strurw-erm@gcn, strurw-erm@neighbourhood]
    tasks: [q=0.016]
  lambda:
    title: Strength of the reweighting
    methods: [erm, strurw-erm@lambda=0.2, strurw-erm@lambda=0.4, strurw-erm@lambda=0.6, strurw-erm@lambda=0.8, strurw-erm]
    tasks: [q=0.016]

published:
  accuracy:
    erm: {q=0.016: 36.52, q=0.014: 41.62, q=0.012: 48.66, q=0.01: 57.29, q=0.006: 89.72, q=0.001: 100}
    dann: {q=0.016: 64.25, q=0.014: 72.56, q=0.012: 79.63, q=0.01: 86.29, q=0.006: 96.88, q=0.001: 100}
    cdan: {q=0.016: 67.53, q=0.014: 75.38, q=0.012: 82.51, q=0.01: 89.73, q=0.006: 97.03, q=0.001: 100}
    udagcn: {q=0.016: 51.98, q=0.014: 57.83, q=0.012: 59.74, q=0.01: 65.97, q=0.006: 98.25, q=0.001: 100}
    eerm: {q=0.016: 57.36, q=0.014: 65.88, q=0.012: 70.12, q=0.01: 72.87, q=0.006: 95.01, q=0.001: 100}
    mixup: {q=0.016: 62.54, q=0.014: 69.21, q=0.012: 74.92, q=0.01: 82.87, q=0.006: 96.89, q=0.001: 100}
    strurw-erm: {q=0.016: 85.24, q=0.014: 87.92, q=0.012: 90.26, q=0.01: 93.84, q=0.006: 98.28, q=0.001: 100}
    strurw-adv: {q=0.016: 86.37, q=0.014: 89.22, q=0.012: 91.53, q=0.01: 94.08, q=0.006: 98.40, q=0.001: 100}
    strurw-mix: {q=0.016: 88.48, q=0.014: 89.76, q=0.012: 92.08, q=0.01: 94.26, q=0.006: 98.35, q=0.001: 100}
