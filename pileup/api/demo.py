"""The main job from end to end, on the sample that ships in the package."""

from typing import Any

from pileup.api.convert import convert
from pileup.api.demo_files import demo_file
from pileup.api.evaluate import evaluate
from pileup.api.train import train
from pileup.execution.outputs import PathLike, atomic_folder
from pileup.execution.progress import log


def demo(out: PathLike, *, overwrite: bool = False) -> dict[str, Any]:
    """Train at PU10 with and without StruRW, and compare them at PU140 with the default model and PUPPI.

    The folder `out` gets the graphs, the two bundles, report.html and metrics.json, whose figures are returned.
    """
    with atomic_folder(out, overwrite) as folder:
        log.info("Building graphs.")
        source, target = (convert(demo_file(name), folder / f"{name}.h5") for name in ("gg_PU10", "gg_PU140"))
        models: dict[str, Any] = {}
        for method in ("erm", "strurw-erm"):
            log.info("Training %s at PU10, for PU140.", method)
            models[method] = train(source, target, folder / method, method=method, model="sage", balanced=True)
        log.info("Evaluating at PU140.")
        return evaluate(models | {"default": "default"}, demo_file("gg_PU140"), folder, overwrite=True)
