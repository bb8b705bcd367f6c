# SR-GNN (Zhu et al., 2021): citation graphs whose few labels lie close together. Seed n takes the nth training set.
methods: [gcn-iid, mlp, deepwalk, dgi, gcn, gat, sgc, appnp, cmd, kmm, sr-gnn, sr-gcn, sr-dgi]
seeds: 10
every_task: {kind: localised, sampler: lists, reference: stratified}
tasks:
  cora:
    {dataset: citation/Planetoid/Cora, lists: citation/srgnn_localized_seeds/cora.json, pool: 1500, alpha: 0.01}
  citeseer:
    {dataset: citation/Planetoid/CiteSeer, lists: citation/srgnn_localized_seeds/citeseer.json, pool: 1000, test: standard}
  pubmed:
    {dataset: citation/Planetoid/PubMed, lists: citation/srgnn_localized_seeds/pubmed.json, pool: 10000, test: standard}
  cora:alpha=0.01: {dataset: citation/Planetoid/Cora, pool: 1500, sampler: ppr, alpha: 0.01}
  cora:alpha=0.1: {dataset: citation/Planetoid/Cora, pool: 1500, sampler: ppr, alpha: 0.1}
  cora:alpha=0.4: {dataset: citation/Planetoid/Cora, pool: 1500, sampler: ppr, alpha: 0.4}

settings:
  model: appnp
  network: {widths: [32], dropout: 0.5, activation: tanh}
  epochs: 200
  optimiser: {rate: 0.01, weight_decay: 0.0005, schedule: constant}
  cmd.weight: 1
  adversary: {width: 32, ramp: 1, cap: 1}

define:
  appnp: {settings: {method: erm}}
  cmd: {base: appnp}
  kmm: {base: appnp}
  sr-gnn: {base: appnp}
  dann: {base: appnp}
  gcn: {settings: {method: erm, model: gcn-loops}}
  gcn-iid: {settings: {method: erm, model: gcn-loops}, task: {sampler: iid}, base: gcn}
  sr-gcn: {settings: {method: cmd, model: gcn-loops}, base: gcn}
  dann-gcn: {settings: {method: dann, model: gcn-loops}, base: gcn}
  gat: {settings: {method: erm, model: gat, network.widths: [32, 32]}}
  sr-gat: {settings: {method: cmd, model: gat, network.widths: [32, 32]}, base: gat}
  sgc: {settings: {method: erm, model: sgc}}
  mlp: {settings: {method: erm, model: mlp}}
  deepwalk: {settings: {method: erm, model: deepwalk}}
  dgi: {settings: {method: erm, model: dgi, network.widths: [512], optimiser.weight_decay: 0}}
  sr-dgi:
    settings: {method: kmm, kmm.space: embedding, model: dgi, network.widths: [512], optimiser.weight_decay: 0}
    base: dgi

variants:
  blind: {task: {reference: uniform}}
  depth=3: {settings: {network.widths: [32, 32]}}
  depth=4: {settings: {network.widths: [32, 32, 32]}}
  heads=4: {settings: {network.heads: 4}}
  heads=8: {settings: {network.heads: 8}}

tables:
  lists: {title: All of the authors' lists, methods: [appnp, sr-gnn], tasks: [cora, citeseer], seeds: 100}
  main: {title: Localised labels, tasks: [cora, citeseer]}
  macro: {title: "Localised labels, macro F1", tasks: [cora, citeseer], metric: f1}
  standard: {title: On the standard test nodes, methods: [gcn, gcn-iid, sr-gcn], tasks: [cora], metric: standard_accuracy}
  blind: {title: Reference nodes drawn without labels, methods: [appnp, sr-gnn, sr-gnn@blind], tasks: [cora, citeseer]}
  shift: {title: F1 against CMD, methods: [gcn, gcn-iid], tasks: [cora, citeseer], against: cmd}
  dann: {title: DANN against CMD, methods: [gcn, dann-gcn, sr-gcn, appnp, dann, cmd], tasks: [cora, citeseer]}
  alpha: {title: The sampler's restart probability, methods: [appnp, sr-gnn], tasks: [cora:alpha=0.01, cora:alpha=0.1, cora:alpha=0.4]}
  depth: {title: GCN depth, methods: [gcn, sr-gcn, gcn@depth=3, sr-gcn@depth=3, gcn@depth=4, sr-gcn@depth=4], tasks: [cora]}
  heads: {title: GAT heads, methods: [gat, sr-gat, gat@heads=4, sr-gat@heads=4, gat@heads=8, sr-gat@heads=8], tasks: [cora]}

# For gcn, appnp and sr-gnn, the accuracies are those that the authors give for their released lists.
published:
  accuracy:
    gcn-iid: {cora: 80.8, citeseer: 70.3, pubmed: 79.8}
    mlp: {cora: 49.7, citeseer: 55.1, pubmed: 51.3}
    deepwalk: {cora: 57.6, citeseer: 38.5, pubmed: 60.4}
    dgi: {cora: 71.7, citeseer: 62.6, pubmed: 58.0}
    gcn: {cora: 68.3, citeseer: 62.1, pubmed: 59.4}
    gat: {cora: 58.4, citeseer: 58.0, pubmed: 55.2}
    sgc: {cora: 70.2, citeseer: 65.4, pubmed: 61.8}
    appnp: {cora: 71.2, citeseer: 63.7, pubmed: 65.8}
    cmd: {cora: 72.1, citeseer: 63.9, pubmed: 69.4}
    kmm: {cora: 72.0, citeseer: 66.1, pubmed: 66.4}
    sr-gnn: {cora: 74.0, citeseer: 67.2, pubmed: 70.5}
    sr-gcn: {cora: 69.6, citeseer: 64.7, pubmed: 67.0}
    sr-dgi: {cora: 74.3, citeseer: 65.8, pubmed: 62.0}
  f1:
    gcn-iid: {cora: 80.1, citeseer: 66.8, pubmed: 78.8}
    mlp: {cora: 48.3, citeseer: 52.7, pubmed: 41.8}
    deepwalk: {cora: 56.2, citeseer: 38.6, pubmed: 56.6}
    dgi: {cora: 69.2, citeseer: 60.0, pubmed: 52.4}
    gcn: {cora: 66.4, citeseer: 60.4, pubmed: 56.0}
    gat: {cora: 58.5, citeseer: 55.0, pubmed: 46.0}
    sgc: {cora: 68.0, citeseer: 62.5, pubmed: 57.4}
    appnp: {cora: 69.2, citeseer: 61.2, pubmed: 58.7}
    cmd: {cora: 69.8, citeseer: 61.8, pubmed: 67.6}
    kmm: {cora: 69.5, citeseer: 63.4, pubmed: 64.0}
    sr-gnn: {cora: 71.4, citeseer: 64.0, pubmed: 70.2}
    sr-gcn: {cora: 68.2, citeseer: 62.0, pubmed: 65.2}
    sr-dgi: {cora: 72.6, citeseer: 62.6, pubmed: 57.8}
