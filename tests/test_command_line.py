import json
import subprocess
import sys
from pathlib import Path

import pytest

import pileup
from pileup.cli.options import spread_file_lists

PILEUP = str(Path(sys.executable).with_name("pileup"))


def test_the_demo_adapts_and_beats_puppi(tmp_path):
    subprocess.run([PILEUP, "demo", "--out", tmp_path / "demo"], check=True)
    rows = json.loads((tmp_path / "demo/metrics.json").read_text())["rows"]
    erm, strurw = (rows[name]["neutrals"]["central"]["balanced_accuracy"]["value"] for name in ("erm", "strurw-erm"))
    assert strurw > erm + 0.05
    ours, puppi = (rows[name]["tuned_puppi_ratio"]["generator"]["central"]["met"] for name in ("default", "puppi"))
    assert ours["value"] > max(1, 1.3 * puppi["value"])
    assert "<html" in (tmp_path / "demo/report.html").read_text()


def test_a_mistake_gets_one_line_and_no_output(tmp_path):
    (tmp_path / "run.yaml").write_text("strurw:\n  perod: 3\n")
    result = subprocess.run([PILEUP, "train", "run.yaml", "--out", "run"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (
        1,
        "Error: run.yaml: strurw: Unknown key 'perod'. Did you mean 'period'?\n",
    )
    assert not (tmp_path / "run").exists()


def test_a_shell_glob_after_a_file_option_is_a_list():
    typed = "train --source a.root b.h5 c.root:tree run.yaml --target d.root --out e.root"
    meant = "train --source a.root --source b.h5 --source c.root:tree run.yaml --target d.root --out e.root"
    assert spread_file_lists(typed.split()) == meant.split()


@pytest.mark.parametrize("name", ["b.pool.root.1", "B.ROOT:T", "https://host/a.h5?authz=x", "run*/part*", "."])
def test_a_file_list_takes_any_kind_of_input(name):
    assert spread_file_lists(["--source", "a.root", name, "run"]) == ["--source", "a.root", "--source", name, "run"]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import pileup.cli", "numpy"),
        ("pileup.inspect(f); pileup.convert(f, 'a.h5'); pileup.apply('puppi', f, 'a.root')", "torch"),
        ("pileup.apply('default', f, entries='0:1')", "torch_geometric"),
    ],
)
def test_slow_imports_wait_until_needed(code, unwanted, tmp_path):
    script = f"import sys, pileup; f = sys.argv[1]; {code}; assert {unwanted!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", script, pileup.demo_file("gg_PU10")], cwd=tmp_path, check=True)
