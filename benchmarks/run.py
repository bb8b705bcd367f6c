"""Run the benchmarks and write their table: python benchmarks/run.py DATA_FOLDER [TOPIC...] [--out FILE]."""

import argparse
import os
from importlib import import_module
from pathlib import Path

TOPICS = (
    *("files", "jobs", "commands", "cores", "host", "latency"),
    *("graphs", "baselines", "training", "methods", "simulation"),
)
HEADING = """# Benchmarks

`make benchmarks SAMPLES=FOLDER` writes this page; the folder holds the large test files. Each ratio is ours over the
reference's, from one run in which the two take turns, so less is better. Times are the best of several warm runs,
except for long jobs, which are single runs. Measured on {cores} cores of {processor}, with torch {torch}.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("topics", nargs="*", default=TOPICS)
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    lines = []
    for topic in arguments.topics:
        module = import_module(topic)
        rows = [row.cells() for row in module.measure(arguments.samples.resolve())]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        table = [columns, *([row.get(name, "") for name in columns] for row in rows)]
        head, *body = (f"| {' | '.join(row)} |" for row in table)
        section = [f"## {topic.capitalize()}\n\n{module.__doc__}\n", head, "|---" * len(columns) + "|", *body, ""]
        print(*section, sep="\n", flush=True)
        lines += section
    if arguments.out:
        processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip("\t: ")
        heading = HEADING.format(cores=os.cpu_count(), processor=processor, torch=import_module("torch").__version__)
        arguments.out.write_text("\n".join([heading, *lines]), encoding="utf-8")


if __name__ == "__main__":
    main()
