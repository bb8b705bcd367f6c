import pytest

import pileup
from pileup.api.simulate import _configured_samples
from pileup.errors import PileupError
from pileup.simulation.settings import Sample


def sample(**changes):
    return Sample.parse({"process": "gg", "pileup": 10, "events": 5} | changes)


@pytest.mark.parametrize(("written", "meant"), [(0, (0, 0)), ("140", (140, 140)), ("10 - 200", (10, 200))])
def test_pileup_is_a_level_or_a_range(written, meant):
    assert sample(pileup=written).pileup == meant


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"process": "ttbr"}, "Did you mean 'ttbar'"),
        ({"process": "../minimum_bias"}, "Unknown process"),
        ({"process": "absent.lhe"}, "absent.lhe: no such file"),
        ({"card": "absent.tcl"}, "absent.tcl: no such file"),
        ({"card": "CMS; set x 1"}, "name of a card"),
        ({"energy": 13.6}, "energy: .*GeV"),
        ({"energy": "13000\nRandom:seed = 1"}, "energy"),
        ({"vertexing": "real"}, "'realistic'"),
        ({"pileup": -1}, "from 0 to 500"),
        ({"pileup": 501}, "from 0 to 500"),
        ({"pileup": "50-10"}, "range such as"),
        ({"pileup": "10-50", "poisson": True}, "one mean"),
        ({"events": 0}, "events"),
        ({"seed": -1}, "seed"),
        ({"pool": "tset"}, "'train' or 'test'"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(PileupError, match=message):
        sample(**changes)


def test_samples_that_differ_draw_other_random_numbers_even_at_equal_seeds():
    changes = [{}, {"seed": 1}, {"pileup": 30}, {"process": "qq"}, {"poisson": True}, {"pool": "test"}]
    changes += [{"card": "ATLAS_PileUp"}, {"energy": 14_000}, {"vertexing": "timed"}]
    assert len({sample(**change).stream for change in changes}) == len(changes)


def test_the_default_detector_keeps_the_random_numbers_of_earlier_releases():
    assert sample().stream == sample(card="CMS_PileUp", energy=13_000, vertexing="ideal").stream == "0cf9dfe4dfc0"


def test_a_file_counts_by_its_content_and_is_found_beside_its_config(tmp_path):
    for name, text in ("a", "Top:all = on"), ("b", "Top:all = on"), ("c", "HardQCD:all = on"):
        (tmp_path / f"{name}.cmnd").write_text(text)
    a, b, c = (sample(process=tmp_path / f"{name}.cmnd").stream for name in "abc")
    assert a == b != c
    (config := tmp_path / "samples.yaml").write_text("samples: {one: {process: c.cmnd, pileup: 10, events: 5}}")
    assert [each.stream for each in _configured_samples(config, tmp_path, (), {}).values()] == [c]


def test_shipped_configs_keep_training_and_test_apart(tmp_path):
    samples = {
        path.stem: sample
        for config in ("default_model", "validation")
        for path, sample in _configured_samples(config, tmp_path, (), {}).items()
    }
    assert len({sample.stream for sample in samples.values()}) == len(samples)
    assert all((sample.pool == "test") == name.startswith("test_") for name, sample in samples.items())


def test_the_papers_grid_takes_overrides(tmp_path):
    samples = _configured_samples("paper", tmp_path, (), {"events": 7}).values()
    expected = {(process, (level, level), 7) for process in ("gg", "zvv") for level in (10, 30, 50, 140)}
    assert {(sample.process, sample.pileup, sample.events) for sample in samples} == expected


@pytest.mark.parametrize(
    ("samples", "message"),
    [("{a: {}, b: {events: 9}}", "a and b would share events"), ("{../a: {}}", "cannot name a file")],
)
def test_bad_configs_are_refused(tmp_path, samples, message):
    config = tmp_path / "samples.yaml"
    config.write_text(f"defaults: {{process: gg, pileup: 10, events: 5}}\nsamples: {samples}\n")
    with pytest.raises(PileupError, match=message):
        pileup.simulate(config, out=tmp_path / "out")


def test_without_delphes_the_message_installs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PileupError, match="conda create .* conda-forge .delphes"):
        pileup.simulate(process="gg", pileup=10, events=5, out=tmp_path / "gg.root")
    assert not list(tmp_path.iterdir())


def test_another_file_is_not_overwritten(tmp_path):
    out = tmp_path / "gg.root"
    out.write_text("precious")
    with pytest.raises(PileupError, match="already exists"):
        pileup.simulate(process="gg", pileup=10, events=5, out=out)
    assert out.read_text() == "precious"
