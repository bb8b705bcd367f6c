"""ROOT files: TTrees and RNTuples."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from pileup.errors import PileupError
from pileup.events import Array
from pileup.io.layout import NOTE, Layout
from pileup.io.paths import Location
from pileup.io.recognition import choose
from pileup.io.tree_files import TreeFile
from pileup.io.trees import Tree

RAW_BYTES = uproot.AsJagged(uproot.AsDtype("u1"))


class TTree(Tree):
    def __init__(self, tree: Any) -> None:
        branches: dict[str, Any] = {}
        for name, branch in tree.iteritems():
            branches.setdefault(name, branch)  # old Delphes writes two branches called Particle
        super().__init__(tree.num_entries, branches)

    def counts(self, name: str) -> Array:
        branch = self.branch(name)
        # The parent of a split TClonesArray holds its length.
        in_clones_array = branch.parent.member("fType", none_if_missing=True) == 3
        counter = branch.parent if in_clones_array else branch.count_branch
        if counter is None or not isinstance(counter.interpretation, uproot.AsDtype):
            return super().counts(name)
        return counter.array(library="np", array_cache=None)[: self.n_events].astype(np.int64)

    def _block_edges(self, name: str) -> Sequence[int]:
        return [*(edge for edge in self.branch(name).entry_offsets if edge < self.n_events), self.n_events]


class RNTuple(Tree):
    def __init__(self, ntuple: Any) -> None:
        # uproot's own listing takes time quadratic in the number of fields, and NanoAOD has thousands.
        paths: list[str] = []
        for index, field in enumerate(ntuple.field_records):
            parent = "" if field.parent_field_id == index else paths[field.parent_field_id]
            paths.append(parent if field.field_name == "_0" else f"{parent}.{field.field_name}".lstrip("."))
        super().__init__(ntuple.num_entries, dict.fromkeys(paths))
        self._ntuple = ntuple

    def branch(self, name: str) -> Any:
        return self._ntuple[name]

    def _block_edges(self, name: str) -> Sequence[int]:
        return [*(cluster.num_first_entry for cluster in self._ntuple.cluster_summaries), self.n_events]


_READERS = {"TTree": TTree, "TNtuple": TTree, "ROOT::RNTuple": RNTuple}


def open_trees(file: Any, wanted: str | None) -> dict[str, Tree]:
    """The wanted tree of an uproot file, or else the latest cycle of each of its trees."""
    classes = {key: kind for key, kind in file.classnames().items() if kind in _READERS}
    names = {key.rpartition(";")[0]: kind for key, kind in classes.items()}
    if not names:
        raise PileupError("no tree in this file. The job that wrote it probably died; run it again.")
    if wanted:
        if wanted not in classes | names:
            raise PileupError(f"no tree called {wanted}. The file has: {', '.join(names)}.")
        names = {wanted: (classes | names)[wanted]}
    return {name: _READERS[kind](file[name]) for name, kind in names.items()}


def _is_from_cmssw(file: Any) -> bool:
    """Whether the events are CMSSW's own objects. NanoAOD has the same trees, but no EventAuxiliary."""
    return "Events" in file and file.classname_of("Events") == "TTree" and "EventAuxiliary" in file["Events"]


class RootFile(TreeFile):
    def __init__(self, location: Location, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(str(location), layout, truth, generated)
        self._location = location

    def _open(self) -> tuple[Tree, Layout]:
        (path, wanted), remote = self._location, self._location.is_remote
        # Plain reads beat fsspec's threads on a local disk, and unlike a memory map they leave nothing resident.
        options = {} if remote else {"handler": uproot.MultithreadedFileSource, "use_threads": False}
        file = self._file = uproot.open({path: None}, array_cache=None, **options)
        if not remote and (size := Path(path).stat().st_size) < (whole := file.file.fEND):
            raise PileupError(f"the file is truncated, to {size:,} of {whole:,} bytes. Copy it again.")
        layout = self._chosen or (Layout.parse(json.loads(file[NOTE]), NOTE) if NOTE in file else None)
        wanted = wanted or (layout.tree if layout else None)
        if wanted in (None, "Events") and _is_from_cmssw(file):
            from pileup.io.formats.miniaod import MiniAod, miniaod_layout

            return choose({"Events": MiniAod(file["Events"])}, layout or miniaod_layout())
        tree, layout = choose(open_trees(file, wanted), layout)
        if self.truth and any(each.links for each in layout.particles):
            from pileup.io.formats.delphes import derive_shares  # numba is slow to import

            derive_shares(tree)
        return tree, layout
