"""Kernels on a first run, and in a batch container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pileup
from pileup.execution.compiled import kernel

# Until it has finished loading, nothing that uses np.sqrt compiles.
SLOW_EXTENSION = """
import time
import numpy
from numba.core.compiler_lock import global_compiler_lock

def init():
    whole, numpy.sqrt = numpy.sqrt, None
    time.sleep(0.5)
    with global_compiler_lock:  # outlast any thread that has begun to compile
        numpy.sqrt = whole
"""


def run(script, folder, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_", "MPL"))}
    path = os.pathsep.join([str(folder), str(Path(pileup.__file__).parents[1])])
    environment = inherited | {"PYTHONPATH": path, "NUMBA_OPT": "0"} | environment
    result = subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_threads_wait_for_numba_s_extensions(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_EXTENSION)
    (tmp_path / "slow-1.dist-info").mkdir()
    (tmp_path / "slow-1.dist-info/METADATA").write_text("Name: slow\nVersion: 1\n")
    (tmp_path / "slow-1.dist-info/entry_points.txt").write_text("[numba_extensions]\ninit = slow:init\n")
    script = "import sys, pileup; pileup.convert(pileup.demo_file('gg_PU140'), 'a.h5'); assert 'slow' in sys.modules"
    run(script, tmp_path, NUMBA_CACHE_DIR=tmp_path / "empty", NUMBA_NUM_THREADS="4")


def test_a_read_only_install_needs_no_home(tmp_path):
    """Files stand where the caches would go, which stops even the superuser."""
    shutil.copytree(Path(pileup.__file__).parent, tmp_path / "pileup", ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    script = """if True:
        import os, pileup
        assert pileup.__file__.startswith(os.getcwd())
        events = pileup.read(pileup.demo_file("gg_PU10"), entries="0:4")
        pileup.apply(pileup.train(events, epochs=1), events, "weights.root")
        pileup.inspect(events, picture="event.png")"""
    run(script, tmp_path, HOME=tmp_path / "home")
    assert (tmp_path / "weights.root").exists() and (tmp_path / "event.png").exists()


def test_a_kernel_never_narrows_its_arguments():
    double = kernel()(lambda x: 2 * x)
    assert (double(1), double(0.25)) == (2, 0.5)
