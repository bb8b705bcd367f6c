"""Finding the tree and the layout of a ROOT file, or saying what it lacks."""

from difflib import get_close_matches

from pileup.errors import PileupError
from pileup.io.advice import JET_CONSTITUENTS, PARTICLE_FLOW
from pileup.io.layout import BUILT_IN, Layout, built_in
from pileup.io.trees import Tree

_EVENT_TREES = ("Events", "Delphes")


def missing(tree: Tree, names: list[str | None]) -> list[str]:
    """Those of a branch map's names that must exist and do not."""
    return [name for name in names if name and not name.endswith("?") and not tree.find(name)]


def _lacking(tree: Tree, layout: Layout) -> list[str]:
    measured = [name for collection in layout.particles for name in collection.measured]
    return missing(tree, [*measured, *(name for _, name in layout.event)])


def _why_not(tree: Tree, layout: Layout) -> str:
    name = _lacking(tree, layout)[0]
    if name.endswith("IsRecoPU"):
        return (
            f"the vertex association {name} is missing, so pileup tracks cannot be told from others. "
            "Delphes writes it from 3.5.1 on, with a pileup card; simulate again, or name another branch with --layout."
        )
    nearest = get_close_matches(name, [branch.rsplit("/", 1)[-1] for branch in tree.branches], n=1, cutoff=0.8)
    hint = f" The nearest is {nearest[0]}." if nearest else ""
    return f"the branch {name} is missing (layout {layout.name}).{hint} Write it, or name another with --layout."


def _no_particles(trees: list[Tree]) -> str:
    for collection in "PFCand", "JetPFCands", "FatJetPFCands", "JetPFCandsAK4", "JetPFCandsAK8":
        if any(tree.find(f"{collection}_pt | {collection}_jetIdx") for tree in trees):
            return f"{collection}_* holds {JET_CONSTITUENTS}"
    if any(tree.find("Event_size | Particle.PT | Jet.PT") for tree in trees):
        return f"no particle-flow branch. {PARTICLE_FLOW}"
    return "no particle-flow branch in a known layout. Describe the branches in a YAML map and pass it with --layout."


def choose(trees: dict[str, Tree], layout: Layout | None) -> tuple[Tree, Layout]:
    """The one tree that holds particles, and its layout."""
    layouts = [layout] if layout else [built_in(name) for name in BUILT_IN]
    fitting = {
        name: (tree, fit)
        for name, tree in trees.items()
        if (fit := next((each for each in layouts if not _lacking(tree, each)), None))
    }
    if len(fitting) > 1:
        raise PileupError(
            f"several trees hold particles ({', '.join(fitting)}). Name one, as in FILE.root:{next(iter(fitting))}."
        )
    if fitting:
        return fitting.popitem()[1]
    # A skim that keeps no event may write no branches.
    main = [tree for name, tree in trees.items() if name in _EVENT_TREES] or list(trees.values())
    if not any(tree.n_events for tree in main):
        return main[0], layouts[0]
    for each in layouts:
        for tree in trees.values():
            if any(tree.find(name) for name in each.particles[0].measured):
                raise PileupError(_why_not(tree, each))
    raise PileupError(_why_not(next(iter(trees.values())), layout) if layout else _no_particles(list(trees.values())))
