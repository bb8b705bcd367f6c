# Three citation graphs from ArnetMiner (Shen et al., 2020). The StruRW paper used other versions of ACM and DBLP,
# with six classes, so its scores do not apply.
methods: [erm, dann, cdan, udagcn, eerm, mixup, strurw-erm, strurw-adv, strurw-mix, pair-align]
seeds: 3
every_task: {kind: pair}
tasks:
  - {source: citation/Citation/acmv9.mat, target: citation/Citation/dblpv7.mat}
  - {source: citation/Citation/dblpv7.mat, target: citation/Citation/acmv9.mat}
  - {source: citation/Citation/acmv9.mat, target: citation/Citation/citationv1.mat}
  - {source: citation/Citation/citationv1.mat, target: citation/Citation/acmv9.mat}
  - {source: citation/Citation/citationv1.mat, target: citation/Citation/dblpv7.mat}
  - {source: citation/Citation/dblpv7.mat, target: citation/Citation/citationv1.mat}

settings:
  model: gcn-loops
  network: {widths: [32, 16], dropout: 0.5}
  epochs: 60
  optimiser: {rate: 0.02, weight_decay: 0.005, schedule: constant}
  target_labels: 0.2 # as in the StruRW paper, they pick the epoch and enter B
  select: target
  strurw: {lambda: 1, start: 20, period: 5, ratio: density}
  pair_align.period: 5

define:
  udagcn: {settings: {model: udagcn}}

variants:
  blind: {settings: {target_labels: 0, select: source}}
  neighbourhood: {settings: {strurw.ratio: neighbourhood}}

tables:
  main: {title: Citation graphs, statistics: [css]}
  blind: {title: Without target labels, methods: [erm@blind, dann@blind, strurw-erm@blind, strurw-erm@blind@neighbourhood]}
