"""Find a Delphes card, and let Delphes tell what it holds."""

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pileup.errors import PileupError, unknown_name
from pileup.simulation import programs
from pileup.simulation.settings import RECIPES

_SOURCE = re.compile(r"""^[ \t]*source[ \t]+(?:"([^"$\[\n]+)"|\{([^}\n]+)\}|([^\s$\[]+))[ \t]*$""", re.MULTILINE)


@dataclass(frozen=True)
class Module:
    name: str
    type: str
    parameters: dict[str, list[str]]  # those that describe.tcl asks for

    def first(self, parameter: str, default: str = "") -> str:
        return (self.parameters.get(parameter) or [default])[0]

    def output(self, parameter: str, default: str) -> str:
        return f"{self.name}/{self.first(parameter, default)}"


def card_text(card: str) -> str:
    """The card with a name or at a path, and in place of each `source` line that file's text."""
    if Path(card).is_absolute():
        path = Path(card)
    else:
        known = _named_cards()
        if card not in known:
            with_pileup = [name for name, each in known.items() if "PileUpMerger" in programs.read_text(each)]
            raise unknown_name("card", card, with_pileup)
        path = known[card]
    return _with_sources(path, [path.parent, programs.installation() / "cards"], ())


def _named_cards() -> dict[str, Path]:
    paths = [*(programs.installation() / "cards").rglob("*.tcl"), *(RECIPES / "cards").glob("*.tcl")]
    return {path.stem.removeprefix("delphes_card_"): path for path in sorted(paths)}


def _with_sources(path: Path, folders: list[Path], parents: tuple[Path, ...]) -> str:
    def included(line: re.Match[str]) -> str:
        name = line[1] or line[2] or line[3]
        named = _named_cards().get(Path(name).stem.removeprefix("delphes_card_"))
        places = [*(folder / name for folder in folders), *([named] if named else [])]
        # A card may extend the installed one of its own name.
        found = next((each for each in places if each.is_file() and each.resolve() not in chain), None)
        if found is None:
            raise PileupError(
                f"{path} includes {name}, which is neither beside it nor an installed card. Put it there."
            )
        return _with_sources(found, [found.parent, *folders], chain)

    chain = (*parents, path.resolve())
    return _SOURCE.sub(included, programs.read_text(path))


def modules_of(text: str) -> list[Module]:
    """The modules that a card runs, in order."""
    printed = cause = ""
    try:
        with TemporaryDirectory(prefix="pileup-") as folder:
            card = f"{text}\n{programs.recipe_text('describe.tcl')}"
            programs.run_card(Path(folder), "DelphesHepMC3", card, programs.OUTPUT)
    except programs.ProgramError as error:  # as describe.tcl intends
        printed, cause = error.printed, programs.complaints(error.printed) or str(error)
    parameters: dict[str, dict[str, list[str]]] = {}
    for line in re.findall(r"^@ (.*)", printed, re.MULTILINE):
        module, parameter, *words = line.split()
        parameters.setdefault(module, {})[parameter] = words
    if "Card" not in parameters:
        raise PileupError(f"Delphes cannot read it. Correct this: {cause.rpartition('card.tcl')[2].strip()}")
    types = {name: type_ for type_, name in re.findall(r"adding module +(\S{25}|\S+) *(\S+)", printed)}
    return [Module(name, types.get(name, ""), parameters.get(name, {})) for name in parameters["Card"]["ExecutionPath"]]
