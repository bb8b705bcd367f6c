"""The hard process: Pythia's commands, a file of events, or both."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pileup.errors import PileupError
from pileup.execution.shards import digest
from pileup.simulation import programs
from pileup.simulation.event_files import EventFile
from pileup.simulation.particle_flow import count_events
from pileup.simulation.settings import DEFAULT_ENERGY, PROCESS_FILE, Sample, identity

_SPARE_EVENTS = 2  # Delphes counts the rare event that Pythia gives up on, and does not replace it
_REHEARSED_EVENTS = 20
_SETTING = re.compile(r"^[ \t]*([A-Za-z]\w*:+\w+)[ \t=]+([^\s=]+)", re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*/\*.*?(?:^[ \t]*\*/|\Z)", re.MULTILINE | re.DOTALL)
_LHE_READ = "end of Les Houches Event File"


@dataclass(frozen=True)
class Process:
    name: str
    stream: str  # the sample's, and also tells apart the files that its commands read
    events: int
    energy: float  # GeV
    commands: str
    inputs: dict[str, Path]  # the files that the commands read, by their names in the working folder
    file: EventFile | None

    @classmethod
    def for_sample(cls, sample: Sample) -> Self:
        name, path = sample.process, Path(sample.process)
        commands, file, energy = "", None, None
        inputs: dict[str, Path] = {}
        if not (suffix := PROCESS_FILE.fullmatch(name)):
            commands = programs.recipe_text(f"processes/{name}.cmnd")
        elif suffix["commands"]:
            commands, inputs, file, energy = _read_commands(path)
        else:
            file = EventFile.index(path, bool(suffix["lhe"]))
        if file is not None:
            energy = file.energy()
        if energy and sample.energy and abs(energy - sample.energy) > 1:
            raise PileupError(f"{name} is for {energy:g} GeV, not {sample.energy:g}. Leave out --energy.")
        if file is not None and (sample.events or 0) > len(file):
            raise PileupError(f"{file.path} holds {len(file)} events, not {sample.events}. Leave out --events.")
        if not (events := sample.events or (file and len(file))):
            raise PileupError(f"Say how many events of {name} to make, with --events.")
        read = [*inputs.values(), *([file.path] if file is not None and file.path != path else [])]
        stream = digest(sample.stream, [identity(str(each)) for each in read]) if read else sample.stream
        return cls(name, stream, events, energy or sample.energy or DEFAULT_ENERGY, commands, inputs, file)

    def piece(self, start: int, events: int) -> Self:
        return replace(self, events=events, file=self.file and self.file.piece(start, events))

    def run(self, folder: Path, card: str, seed: int) -> str:
        """Send the events through the text of a card, to OUTPUT in `folder`, and return what was printed."""
        for name, path in self.inputs.items():
            (folder / name).symlink_to(path)
        beams = f"Beams:eCM = {self.energy}"
        if self.file is not None:
            (folder / "events").write_bytes(self.file.text())
            if self.file.format != "LHE":
                return programs.run_card(folder, f"Delphes{self.file.format}", card, programs.OUTPUT, "events")
            beams = "Beams:frameType = 4\nBeams:LHEF = events"
        return programs.generate(folder, card, f"{self.commands}\n{beams}", self.events + _SPARE_EVENTS, seed)

    def rehearse(self) -> None:
        """Fail on a faulty process now, before the minutes that a pool takes."""
        few = self.piece(0, min(self.events, _REHEARSED_EVENTS))
        with TemporaryDirectory(prefix="pileup-") as folder:
            try:
                printed = few.run(Path(folder), programs.recipe_text("pool.tcl"), seed=1)
            except programs.ProgramError as error:
                printed = error.printed
            else:
                if count_events(Path(folder, programs.OUTPUT)):
                    return
        remedy = "Check that it holds a process that is possible at this energy."
        raise PileupError(f"{self.name} gives no events. {remedy} {programs.complaints(printed)}".strip())

    def check_finished(self, events: int, printed: str) -> None:
        """Pythia may reject events of a Les Houches file, as jet matching does. All others must arrive."""
        if events < self.events and not (events and _LHE_READ in printed):
            cause = programs.complaints(printed)
            remedy = f"Check {self.name}. {cause}" if cause or not events else "Run the command again."
            raise PileupError(f"Delphes stopped after {events} of {self.events} events. {remedy}".strip())


def _read_commands(path: Path) -> tuple[str, dict[str, Path], EventFile | None, float | None]:
    """A user's commands, the files that they name, the Les Houches events among them, and their energy."""
    inputs: dict[str, Path] = {}
    settings: dict[str, str] = {}

    def with_local_file(line: re.Match[str]) -> str:
        key = re.sub(":+", ":", line[1].lower())
        settings[key] = line[2]
        if key == "beams:lhef" or not (found := _beside(path, line[2])):
            return line[0]
        inputs[name := f"input{len(inputs)}{found.suffix}"] = found
        return f"{line[1]} = {name}"

    commands = _SETTING.sub(with_local_file, _COMMENT.sub("", programs.read_text(path)))
    for key in "main:subrun", "beams:nskiplhefatinit":
        if key in settings:
            raise PileupError(f"{path} sets {key}, which would spoil the division into blocks. Remove that line.")
    if {settings.get(f"beams:id{side}", "2212") for side in "ab"} != {"2212"}:
        raise PileupError(f"{path} has beams other than protons, and pileup is simulated for protons only.")
    frame = settings.get("beams:frametype", "1")
    if frame == "4":
        if not (events := _beside(path, settings.get("beams:lhef", ""))):
            raise PileupError(f"{path}: Beams:LHEF names no file. Give its path from the folder of the command file.")
        return commands, inputs, EventFile.index(events, is_lhe=True), None
    if frame != "1":
        raise PileupError(f"{path} sets Beams:frameType = {frame}. Give Beams:eCM or a Les Houches file instead.")
    try:
        return commands, inputs, None, float(settings["beams:ecm"]) if "beams:ecm" in settings else None
    except ValueError:
        raise PileupError(f"{path}: Beams:eCM must be a number of GeV, not {settings['beams:ecm']!r}.") from None


def _beside(commands: Path, name: str) -> Path | None:
    """The file that a command names, from its folder or the working directory. Plain words are no files."""
    places = (commands.parent / name, Path(name).absolute()) if re.search(r"/|\.[A-Za-z]", name) else ()
    return next((each for each in places if each.is_file()), None)
