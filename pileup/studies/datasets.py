"""Node-classification datasets, from files or from PyG's downloads."""

import inspect
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from pileup.errors import PileupError, unknown_name
from pileup.events import Array
from pileup.execution.cache import cache_folder
from pileup.studies.node_data import NodeData, undirected

_ARXIV = "https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip"
_SPARSE_BELOW = 0.1  # features with fewer non-zero entries are bags of words


@lru_cache(maxsize=3)
def load_dataset(name: str) -> NodeData:
    """`name` is an absolute path to a .mat file or a dataset's folder, ogbn-arxiv, or PyG's `Class[/name]`."""
    try:
        return _read(Path(name)) if Path(name).is_absolute() else _download(name)
    except (OSError, ValueError, KeyError, IndexError, scipy.io.matlab.MatReadError) as error:
        raise PileupError(f"Cannot get the dataset {name}: {error}. Give --data a folder that holds it.") from error


@lru_cache(maxsize=3)
def with_normalised_rows(data: NodeData) -> NodeData:
    """Each bag of words sums to 1. Other features stay as they are."""
    if isinstance(data.features, np.ndarray):
        return data
    x = data.features.copy()
    x.data /= np.repeat(abs(x).sum(axis=1), np.diff(x.indptr))
    return NodeData(x, data.adjacency, data.labels, data.test_nodes, data.years)


def _read(path: Path) -> NodeData:
    if path.is_file():  # ArnetMiner; a paper with two labels keeps the first
        arrays = scipy.io.loadmat(path, spmatrix=False)
        return _assemble(arrays["attrb"], np.array(arrays["network"].nonzero()), arrays["group"].argmax(axis=1))
    raw = path / "raw" if (path / "raw").is_dir() else path
    if (raw / "node_year.csv.gz").exists():  # ogbn-arxiv
        x, edges, y, years = (
            _table(raw / f"{name}.csv.gz") for name in ("node-feat", "edge", "node-label", "node_year")
        )
        return _assemble(x, edges.T, y, years=years)
    if documents := next(raw.glob("*_docs.txt"), None):  # the six-class ACM and DBLP
        stem = documents.name.removesuffix("docs.txt")
        x, edges, y = (_table(raw / f"{stem}{name}.txt") for name in ("docs", "edgelist", "labels"))
        return _assemble(x, edges.T, y)

    from torch_geometric.io import read_planetoid_data  # PyG's dataset class would write beside the raw files

    return _from_pyg(read_planetoid_data(str(raw), path.name))


def _download(name: str) -> NodeData:
    from torch_geometric import data, datasets

    cache = cache_folder() / "datasets"
    if name == "ogbn-arxiv":
        if not (cache / "arxiv" / "raw" / "node_year.csv.gz").exists():
            data.extract_zip(data.download_url(_ARXIV, str(cache)), str(cache))
        return _read(cache / "arxiv")
    if name.endswith(".mat"):
        raise FileNotFoundError("no such file")
    kind, *variant = name.split("/")[-2:]
    if kind not in datasets.__all__:
        raise unknown_name("dataset (no such path, and no class of PyG)", kind, datasets.__all__)
    accepted = inspect.signature(getattr(datasets, kind)).parameters
    if "name" in accepted and not variant:
        raise PileupError(f"{kind} holds several datasets. Name one, as in Planetoid/Cora.")
    options = {"root": str(cache / kind), "name": "".join(variant)}
    return _from_pyg(getattr(datasets, kind)(**{key: options[key] for key in options if key in accepted})[0])


def _table(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",")


def _from_pyg(graph: Any) -> NodeData:
    if any(getattr(graph, name, None) is None for name in ("x", "y")) or graph.y.numel() != len(graph.x):
        raise ValueError("it does not have features and one class for every node")
    test = graph.test_mask.numpy() if "test_mask" in graph else None
    test_nodes = None if test is None else np.flatnonzero(test.reshape(len(test), -1)[:, 0])
    years = graph.node_year.numpy().ravel() if "node_year" in graph else None
    x = graph.x.to_dense().numpy()
    return _assemble(x, graph.edge_index.numpy(), graph.y.numpy(), test_nodes, years)


def _assemble(x: Any, edges: Array, y: Array, test_nodes: Array | None = None, years: Array | None = None) -> NodeData:
    if scipy.sparse.issparse(x) or np.count_nonzero(x) < _SPARSE_BELOW * x.size:
        x = scipy.sparse.csr_array(x).astype(np.float32)
    return NodeData(x, undirected(edges[0], edges[1], x.shape[0]), y.ravel().astype(np.int64), test_nodes, years)
