"""Find and run the installed Pythia 8 and Delphes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from pileup.errors import PileupError
from pileup.execution.shards import digest
from pileup.simulation.settings import RECIPES

CMS_CARD = "delphes_card_CMS_PileUp.tcl"
OUTPUT = "delphes.root"
INSTALL = "conda create -p ~/delphes -c conda-forge 'delphes>=3.5.1'; export PATH=$PATH:~/delphes/bin"
# Delphes 3.5.1 reads past the end of an array for its faulty flags, which we ignore, and crashes if the heap ends
# there. This makes glibc keep 256 MB of untouched address space above the heap.
_SPARE_HEAP = {"MALLOC_TOP_PAD_": str(256 << 20)}


def installation() -> Path:
    """The folder that holds Delphes's cards, with its programs in it or in bin/."""
    program = shutil.which("DelphesPythia8")
    if program is None:
        raise PileupError(
            "Simulation needs Delphes with Pythia 8, and DelphesPythia8 is not on PATH. Install both with:\n"
            f"    {INSTALL}"
        )
    for folder in Path(program).resolve().parents[:2]:
        if (folder / "cards" / CMS_CARD).is_file():
            return folder
    raise PileupError(f"{program} came without cards/{CMS_CARD}. Use conda-forge's delphes package.")


def recipe_text(*names: str) -> str:
    return "\n".join((RECIPES / name).read_text(encoding="utf-8") for name in names)


def read_text(path: Path) -> str:
    """A card or a command file. Their comments come in any encoding."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise PileupError(f"{path}: {error.strerror}.") from None


def fingerprint(*recipes: str) -> str:
    """Changes when one of the recipes, the installed card or Pythia's version does."""
    home = installation()
    installed = [home / "cards" / CMS_CARD, home / "share/Pythia8/xmldoc/Version.xml"]
    return digest(recipe_text("common.cmnd", *recipes), [path.read_bytes() for path in installed if path.exists()])


def generate(folder: Path, card: str, commands: str, events: int, seed: int) -> str:
    """Run Pythia's `commands` through the text of a card, to OUTPUT in `folder`, and return what was printed."""
    # "*/" ends a comment that the commands may have left open.
    ours = f"*/\nMain:numberOfEvents = {events}\nRandom:setSeed = on\nRandom:seed = {seed}\n"
    (folder / "pythia.cmnd").write_text(f"{recipe_text('common.cmnd')}\n{commands}\n{ours}", encoding="utf-8")
    return run_card(folder, "DelphesPythia8", card, "pythia.cmnd", OUTPUT)


def run_card(folder: Path, program: str, card: str, *arguments: str) -> str:
    (folder / "card.tcl").write_text(card, encoding="utf-8")
    return run(folder, program, "card.tcl", *arguments)


class ProgramError(PileupError):
    """A program failed. `printed` is all that it said."""

    printed = ""


def complaints(printed: str) -> str:
    """The last errors in what Pythia and Delphes printed, each with the line that follows it."""
    found = re.findall(
        r"^.*(?:ERROR|PYTHIA (?:Error|Abort)|\* Break \*).*(?:\n(?!\*\*| PYTHIA).+)?", printed, re.MULTILINE
    )
    return " ".join(" ".join(found[-3:]).split())


def run(folder: Path, program: str, *arguments: str) -> str:
    environment = os.environ | _SPARE_HEAP
    pythia_data = installation() / "share/Pythia8/xmldoc"
    if pythia_data.is_dir():  # conda sets this only in an activated environment
        environment["PYTHIA8DATA"] = str(pythia_data)
    result = subprocess.run(
        [Path(shutil.which(program) or program).absolute(), *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        cause = complaints(result.stdout) or " ".join(result.stdout.split()[-40:])
        error = ProgramError(f"{program} failed with status {result.returncode}: {cause}")
        error.printed = result.stdout
        raise error
    return result.stdout
