import pytest

from pileup.errors import PileupError
from pileup.settings import merged, parse_assignments, read_yaml
from pileup.training.config import TrainConfig

TEXT = "# Läufe\nepochs: 010\noptimiser:\n  rate: 1e-3\nstrurw:\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    (tmp_path / "a.yaml").write_text(TEXT, encoding=encoding, newline=newline)
    config = TrainConfig.parse(read_yaml(tmp_path / "a.yaml"))
    assert (config.epochs, config.optimiser.rate, config.strurw.strength) == (10, 0.001, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "line 2.*twice"),
        ("a:\n\tb: 1", "line 2"),
        ("- 1", "key: value"),
        ("a: !!python/name:id", "YAML"),
    ],
)
def test_ambiguous_files_are_refused(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(PileupError, match=message):
        read_yaml(tmp_path / "a.yaml")


def test_assignments_override_single_keys():
    overrides = parse_assignments(["a.b=0.5", "c=[1, 2]"])
    assert merged({"a": {"b": 1, "d": 2}}, overrides) == {"a": {"b": 0.5, "d": 2}, "c": [1, 2]}
