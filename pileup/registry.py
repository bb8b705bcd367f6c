"""Things that are chosen by name, to which installed packages may add."""

from functools import cache
from importlib.metadata import entry_points

from pileup.errors import unknown_name


@cache
def load_plugins() -> None:
    """Import the modules that packages list as `pileup.plugins` entry points. They register what they bring."""
    for plugin in entry_points(group="pileup.plugins"):
        plugin.load()


class Registry[Entry](dict[str, Entry]):
    def __init__(self, what: str, **entries: Entry) -> None:
        super().__init__(entries)
        self.what = what

    def __missing__(self, name: str) -> Entry:
        load_plugins()
        if name not in self:
            raise unknown_name(self.what, name, self)
        return self[name]
