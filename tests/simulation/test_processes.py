import gzip

import numpy as np
import pytest
from delphes_runs import SETTINGS, needs_delphes, simulated

import pileup
from pileup.errors import PileupError
from pileup.simulation.processes import Process
from pileup.simulation.settings import Sample

ENERGIES = [50, 100, 200, 400, 800]  # of each of two photons, in five events


def lhe(beam=6500):
    init = f"<init>\n2212 2212 {beam} {beam} 0 0 0 0 3 1\n1 0 1 1\n</init>\n"
    events = (
        f"<event>\n4 1 1 10 0.0078 0.1\n2 -1 0 0 501 0 0 0 {e} {e} 0 0 9\n-2 -1 0 0 0 501 0 0 -{e} {e} 0 0 9\n"
        f"22 1 1 2 0 0 {e} 0 0 {e} 0 0 9\n22 1 1 2 0 0 -{e} 0 0 {e} 0 0 9\n</event>\n"
        for e in ENERGIES
    )
    return f'<LesHouchesEvents version="1.0">\n{init}{"".join(events)}</LesHouchesEvents>\n'


def hepmc3():
    events = (
        f"E {e} 1 5\nU GEV MM\nP 1 0 2212 0 0 6500 6500 0.938 4\nP 2 0 2212 0 0 -6500 6500 0.938 4\nV -1 0 [1,2]\n"
        f"P 3 -1 22 {e} 0 0 {e} 0 1\nP 4 -1 22 -{e} 0 0 {e} 0 1\nP 5 -1 12 0 9 0 9 0 1\n"
        for e in ENERGIES
    )
    listing = "HepMC::Asciiv3-{}_EVENT_LISTING\n".format
    return f"HepMC::Version 3.02.05\n{listing('START')}{''.join(events)}{listing('END')}"


def hepmc2():
    events = (
        f"E {e} 0 0 0 0 0 0 1 1 2 0 0\nU MEV MM\nV -1 0 0 0 0 0 2 2 0\nP 1 2212 0 0 65e5 65e5 938 4 0 0 -1 0\n"
        f"P 2 2212 0 0 -65e5 65e5 938 4 0 0 -1 0\n"
        f"P 3 22 {e}e3 0 0 {e}e3 0 1 0 0 0 0\nP 4 22 -{e}e3 0 0 {e}e3 0 1 0 0 0 0\n"
        for e in ENERGIES
    )
    listing = "HepMC::IO_GenEvent-{}_EVENT_LISTING\n".format
    return f"\nHepMC::Version 2.06.09\n{listing('START')}{''.join(events)}{listing('END')}"


def written(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@needs_delphes
@pytest.mark.parametrize(("name", "text"), [("a b;.lhe.gz", lhe), ("a.hepmc", hepmc2), ("a.hepmc3", hepmc3)])
def test_each_event_of_a_file_is_simulated_once_in_order(reference, tmp_path, name, text):
    settings = SETTINGS | {"process": written(tmp_path / name, text()), "events": None}
    events = pileup.read(pileup.simulate(out=tmp_path / "out.root", **settings))
    for particles in events, events.generated:
        np.testing.assert_allclose(np.maximum.reduceat(particles.pt, particles.offsets[:-1]), ENERGIES, rtol=0.25)
    assert events.truth.is_lc[events.pt > 40].all() and events.pileup_level().mean() > 10


@needs_delphes
def test_commands_may_name_a_les_houches_file_beside_them(reference, tmp_path):
    written(tmp_path / "run.lhe", lhe())
    text = "Beams:frameType = 4\nBeams:LHEF = run.lhe\nPartonLevel:ISR = off\nPartonLevel:FSR = off\n/* open"
    events = simulated(reference, tmp_path, process=written(tmp_path / "a.cmnd", text), events=2)
    np.testing.assert_allclose(events.generated.pt[events.generated.pt > 30], [50, 50, 100, 100], rtol=0.1)


@needs_delphes
def test_an_event_that_pythia_rejects_is_left_out(reference, tmp_path):
    good = "22 1 1 2 0 0 100 0 0 100 0 0 9"
    path = written(tmp_path / "a.lhe", lhe().replace(good, good.replace("22 1 1 2 0", "21 1 1 2 777")))
    assert len(simulated(reference, tmp_path, process=path, events=None)) == 4


@needs_delphes
def test_the_energy_reaches_pythia(reference, tmp_path):
    low = simulated(reference, tmp_path, energy=900)
    assert len(low.generated.pt) < 0.6 * len(pileup.read(reference).generated.pt)


@needs_delphes
@pytest.mark.parametrize(("text", "message"), [("HardQCD:al = on", "HardQCD:al"), ("", "gives no events")])
def test_faulty_commands_fail_before_the_pool_is_made(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr("pileup.simulation.production.make_pool_part", None)
    with pytest.raises(PileupError, match=message):
        pileup.simulate(process=written(tmp_path / "a.cmnd", text), pileup=5, events=6, out=tmp_path / "a.root")


def process(path, **changes):
    return Process.for_sample(Sample.parse(SETTINGS | {"process": path, "events": 5} | changes))


@pytest.mark.parametrize(
    ("name", "text", "energy"),
    [
        ("a.lhe", lhe(6800), 13_600),
        ("a.hepmc", hepmc2().replace("65e5", "7e6"), 14_000),
        ("a.hepmc", hepmc3().replace("6500", "4000"), 8000),
        ("a.cmnd", "beams:ecm = 14000. ! HL-LHC\n/*\nBeams:eCM = 900\n*/\n! Beams:eCM = 7000", 14_000),
    ],
    ids=["lhe", "hepmc2", "hepmc3", "cmnd"],
)
def test_pileup_takes_the_energy_of_the_file(tmp_path, name, text, energy):
    path = written(tmp_path / name, text)
    assert process(path).energy == energy
    with pytest.raises(PileupError, match=f"is for {energy} GeV, not 13000"):
        process(path, energy=13_000)


@pytest.mark.parametrize(
    ("name", "text", "changes", "message"),
    [
        ("a.lhe", lhe(), {"events": 6}, "holds 5 events, not 6"),
        ("a.lhe", lhe()[:-60], {}, "cut short"),
        ("a.hepmc", hepmc3()[:-60], {}, "cut short"),
        ("a.lhe", hepmc3(), {}, "no events in LHE"),
        ("a.lhe", lhe().replace("2212 2212", "11 -11"), {}, "other than protons"),
        ("a.cmnd", "Beams:idB = -2212", {}, "other than protons"),
        ("a.cmnd", "Main:subrun = 1", {}, "Remove that line"),
        ("a.cmnd", "Beams:frameType = 4\nBeams:LHEF = absent.lhe", {}, "names no file"),
        ("a.cmnd", "Top:all = on", {"events": None}, "--events"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files_are_explained(tmp_path, name, text, changes, message):
    with pytest.raises(PileupError, match=message):
        process(written(tmp_path / name, text), **changes)


def test_commands_that_read_other_events_draw_other_pileup(tmp_path):
    commands, streams = written(tmp_path / "a.cmnd", "Beams:frameType = 4\nBeams:LHEF = run.lhe"), set()
    for text in lhe(), lhe().replace("800", "900"):
        written(tmp_path / "run.lhe", text)
        streams.add(process(commands).stream)
    assert len(streams) == 2
