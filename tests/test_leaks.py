"""No output holds a token, or the folder of an input, of the run or of the package."""

import re
from pathlib import Path

from ntuples import pf_branches, write_tree
from servers import TOKEN, serving
from toys import toy_events

import pileup

PRIVATE = "private_folder"


def run_everything(path, url):
    """Every command gets a file by its absolute path and one by its URL."""
    out, layout = path("out"), path("map.yaml")
    Path(layout).write_text((pileup.demo_file("gg_PU10").parents[1] / "layouts/paper.yaml").read_text())
    pileup.convert(url("data.root:Delphes"), "data.h5", layout=layout)
    sim, test = ([path(name), url(f"{name}:Delphes")] for name in ("sim.root", "test.root"))
    data = [path("data.root"), url("data.root"), url("data.h5")]
    for folder in "graphs", "graphs.h5":
        pileup.convert(data, f"{out}/{folder}")
    pileup.train(sim, data, f"{out}/trained", model="mlp", epochs=1, layout=layout)
    pileup.adapt(f"{out}/trained", data, f"{out}/adapted", epochs=1, layout=layout)
    pileup.apply(f"{out}/adapted", data, f"{out}/weights")
    for name, files in ("test", test), ("data", data), ("data_by_url", data[::-1]):
        pileup.evaluate([f"{out}/trained", f"{out}/adapted"], files, f"{out}/{name}", layout=layout)
    pileup.export(f"{out}/adapted", f"{out}/model.onnx")
    tasks = [{"source": sim[::-1], "target": test}]
    grid = {"methods": ["erm"], "tasks": tasks, "seeds": 1, "search": {"layout": [layout]}}
    pileup.sweep(grid, f"{out}/sweep", settings={"epochs": 1})


def test_outputs_can_be_shared(tmp_path, monkeypatch):
    folder = tmp_path / PRIVATE
    folder.mkdir()
    monkeypatch.chdir(folder)
    write_tree("sim.root", pf_branches(toy_events(6)))
    write_tree("test.root", pf_branches(toy_events(6, seed=1)))
    write_tree("data.root", pf_branches(toy_events(6, seed=2), IsPU=None))
    with serving(folder) as url:
        run_everything(lambda name: str(folder / name), lambda name: url(name).replace("//", f"//ada:{TOKEN}@"))

    secret = re.compile(f"{TOKEN}|{PRIVATE}|{re.escape(str(Path(pileup.__file__).parent))}/".encode())
    files = [file for file in Path().rglob("*") if file.is_file()]
    assert len(files) > 30
    assert [str(file) for file in files if secret.search(bytes(file) + file.read_bytes())] == []
