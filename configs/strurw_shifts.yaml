# StruRW with its default settings against ERM and a model trained on the target. Copy it beside the samples/ folder.
methods: [erm, strurw-erm, target, erm@radius, strurw-erm@radius, target@radius]
seeds: 5
settings: {model: sage, balanced: true}
every_task: {source_entries: "0:100", target_entries: "100:200"}
tasks:
  - {source: samples/gg_PU10.root, target: samples/gg_PU140.root}
  - {source: samples/gg_PU140.root, target: samples/gg_PU10.root}
  - {source: samples/gg_PU10.root, target: samples/gg_PU30.root}
  - {source: samples/gg_PU30.root, target: samples/gg_PU10.root}
  - {source: samples/gg_PU50.root, target: samples/gg_PU140.root}
  - {source: samples/gg_PU140.root, target: samples/gg_PU50.root}
  - {source: samples/gg_PU50.root, target: samples/zvv_PU50.root}
  - {source: samples/zvv_PU50.root, target: samples/gg_PU50.root}
  - {source: samples/gg_PU140.root, target: samples/zvv_PU140.root}
  - {source: samples/zvv_PU140.root, target: samples/gg_PU140.root}
define:
  target: {settings: {method: erm}, task: {train_on: target}}
variants:
  radius: {settings: {graph.kind: radius}}
tables:
  main: {title: Balanced accuracy on target neutrals, metric: balanced_accuracy}
