import numpy as np
import pytest
import scipy.sparse
from small_graphs import dense, random_graph

from pileup import PileupError
from pileup.graphs.blocks import conditional_structure_shift
from pileup.studies.biased_samples import iid_sample, listed_sample, ppr_sample, push_pagerank
from pileup.studies.csbm import MEANS, draw_csbm, edge_probabilities
from pileup.studies.datasets import load_dataset, with_normalised_rows
from pileup.studies.node_tasks import SplitTask
from pileup.training.config import resolve_config


@pytest.mark.parametrize(("q", "css"), [(0.016, 2.625), (0.014, 2.286), (0.012, 1.944), (0.01, 1.6), (0.006, 0.889)])
def test_exact_css_of_the_block_models(q, css):
    assert conditional_structure_shift(edge_probabilities(0.002), edge_probabilities(q)) == pytest.approx(css, abs=5e-4)


def test_a_block_model_has_its_probabilities_and_features():
    data = draw_csbm(0.006, 1000, np.random.default_rng(0))
    np.testing.assert_allclose(data.density(np.arange(3000), 3), edge_probabilities(0.006), rtol=0.05)
    matrix = data.adjacency.to_scipy()
    assert not (matrix != matrix.T).nnz and matrix.max() == 1
    noise = (data.features - MEANS[data.labels]).reshape(3, 1000, 2)
    assert np.abs(noise.mean(axis=1)).max() < 0.1 and noise.std() == pytest.approx(0.8, abs=0.03)


def test_pushes_approach_pagerank_within_their_bound():
    edges = random_graph(60).adjacency
    step = dense(edges) / np.maximum(edges.degrees, 1)[:, None]
    exact = 0.1 * np.linalg.inv(np.eye(60) - 0.9 * step)[5]
    missing = exact - push_pagerank(edges.indptr, edges.senders, 5, 0.1, 1e-4)
    assert (missing > -1e-12).all() and (missing <= 1e-4 * edges.degrees + 1e-12).all()


def test_biased_samples_of_cora_are_local(shared):
    cora = load_dataset(str(shared / "data/citation/Planetoid/Cora"))
    assert cora.features.shape == (2708, 1433) and len(cora.adjacency.senders) == 10556 and len(cora.test_nodes) == 1000
    np.testing.assert_allclose(with_normalised_rows(cora).features.sum(axis=1), 1, rtol=1e-5)
    pool, rng, matrix = np.arange(1500), np.random.default_rng(0), cora.adjacency.to_scipy()
    listed = listed_sample(str(shared / "data/citation/srgnn_localized_seeds/cora.json"), 3, len(cora))
    samples = iid_sample(cora, pool, 20, rng), ppr_sample(cora, pool, 20, 0.1, rng), listed
    for sample in samples:
        assert np.bincount(cora.labels[np.unique(sample)]).tolist() == [20] * 7 and sample.max() < 1500
    unbiased, *biased = (matrix[sample][:, sample].nnz for sample in samples)
    assert min(biased) > 3 * unbiased


@pytest.mark.parametrize("by", ["degree", "word"])
def test_cora_splits_into_domains_that_train(by, shared):
    task = SplitTask(dataset="Planetoid/Cora", by=by).located(shared / "data/citation")
    source, target = task.sides(None)
    key = source.data.adjacency.degrees if by == "degree" else np.diff(source.data.features.indptr)
    assert key[source.nodes].max() <= key[target.nodes].min() and len(source.nodes) == len(target.nodes) == 1354
    settings = {"method": "strurw-erm", "epochs": 25, "strurw.start": 15, "optimiser.rate": 0.05}
    assert task.run(resolve_config(task.defaults(), settings))["accuracy"] > 0.6  # the largest class is 0.3


def test_arnetminer_graphs_load(shared):
    dblp = load_dataset(str(shared / "data/citation/Citation/dblpv7.mat"))
    assert dblp.features.shape == (5484, 6775) and dblp.classes == 5 and scipy.sparse.issparse(dblp.features)


@pytest.mark.parametrize(
    "names",
    [
        ("node-feat.csv.gz", "edge.csv.gz", "node-label.csv.gz", "node_year.csv.gz"),
        ("acm_docs.txt", "acm_edgelist.txt", "acm_labels.txt"),
    ],
)
def test_folders_in_the_layouts_of_arxiv_and_acm(names, tmp_path):
    graph, years = random_graph(), 2000 + np.arange(30)
    one_way = np.argwhere(np.triu(dense(graph.adjacency)))
    for name, table in zip(names, (graph.x.numpy(), one_way, graph.labels, years), strict=False):
        np.savetxt(tmp_path / name, table, delimiter=",")
    data = load_dataset(str(tmp_path))
    np.testing.assert_array_equal(dense(data.adjacency), dense(graph.adjacency))
    np.testing.assert_array_equal(data.labels, graph.labels)
    task = SplitTask(dataset=str(tmp_path), by="time", source=(1950, 2012), target=(2018, 2030))
    if len(names) == 4:
        assert [side.nodes.tolist() for side in task.sides(None)] == [list(range(12)), list(range(18, 30))]
    else:
        with pytest.raises(PileupError, match="no years"):
            task.sides(None)


def test_pyg_datasets_by_name():
    assert len(load_dataset("KarateClub").adjacency.senders) == 156  # it is built in, so nothing is downloaded
    with pytest.raises(PileupError, match="Did you mean 'Planetoid'"):
        load_dataset("Planetoids/Cora")
