"""Truth from generator links against uproot's read of them, and simulation against the whole CMS card."""

import re
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uproot
from commands import run
from timing import Row, compare

import pileup
from pileup.io.formats.delphes import derive_shares
from pileup.io.formats.root import TTree
from pileup.simulation import programs
from pileup.simulation.apparatus import Apparatus
from pileup.simulation.blocks import Block, run_detector, simulate_block
from pileup.simulation.pool import Pool, make_pool_part
from pileup.simulation.processes import Process
from pileup.simulation.settings import Sample

CANDIDATES = "ParticleFlowCandidate"


def measure(samples: Path) -> Iterator[Row]:
    yield _links(samples / "stock" / "delphes-3.5.1_gg_PU50.root")
    if shutil.which("DelphesPythia8"):
        for level in 10, 200:
            with TemporaryDirectory() as folder:
                yield _simulation(Path(folder), level)


def _links(path: Path) -> Row:
    tree = uproot.open(path, array_cache=None)["Delphes"]
    needed = [f"{CANDIDATES}.{leaf}" for leaf in ("Particles", "Eem", "Ehad", "Etrk")]
    needed += [f"Particle.{leaf}" for leaf in ("fUniqueID", "IsPU", "E", "PID")]
    name, repeats = f"{CANDIDATES}/{CANDIDATES}.{{}}".format, 5
    unread = [TTree(tree) for _ in range(repeats + 1)]  # a tree keeps what it has decoded
    for each in unread:
        derive_shares(each)
        for leaf in "PT", "Eta", "Charge":
            each.read(name(leaf), 0, tree.num_entries)
    return compare(
        "truth from links, 10 events at PU50",
        lambda: unread.pop().read(name("LinkedShare"), 0, tree.num_entries),
        "uproot reading the same branches",
        lambda: [tree[leaf].array() for leaf in needed],
        repeats,
    )


def _simulation(folder: Path, level: int) -> Row:
    sample = Sample.parse({"process": "gg", "pileup": level, "events": 50, "pool_size": 1000})
    process = Process.for_sample(sample)
    pool = Pool.for_sample(sample, process, folder)
    (part,) = pool.parts(folder)
    make_pool_part(part.task, part.path)
    pool.assemble([part])
    block = Block(sample, 0, process, Apparatus.for_sample(sample, process.energy), pool.path)
    installed = (programs.installation() / "cards" / programs.CMS_CARD).read_text()
    whole_card = f"""
        {re.findall(r"set ExecutionPath {[^}]*}", installed)[0]}
        set ExecutionPath [lreplace $ExecutionPath end end]
        set ParticlePropagator::InputArray PileUpMerger/stableParticles
        set Output::Branch {{
            Delphes/stableParticles Particle GenParticle
            EFlowMergerAllTracks/eflow {CANDIDATES} {CANDIDATES}
        }}
    """

    def stock() -> None:
        with TemporaryDirectory() as scratch:
            run_detector(block, Path(scratch), whole_card)

    ours = partial(simulate_block, block, folder / "block.root")
    row = compare(f"simulate 50 events at PU{level}, one core", ours, "Delphes with the whole CMS card", stock, 1)
    start = time.perf_counter()
    pileup.simulate(out=folder / "small.root", process="gg", pileup=level, events=10, pool_size=1000)
    small = time.perf_counter() - start
    large, _ = run(f"simulate --process gg --pileup {level} --events 300 --pool-size 1000 --out OUT.root")
    return row._replace(more={"10 and a pool, from Python": f"{small:.3g} s", "300, by command": f"{large:.3g} s"})
