"""`pileup.read`: events in memory."""

from pileup.events import Events
from pileup.io.inputs import Entries, Inputs, open_events
from pileup.io.layout import LayoutLike


def read(inputs: Inputs, *, truth: bool = True, layout: LayoutLike = None, entries: Entries = None) -> Events:
    """Read ROOT, Parquet or converted files, or an awkward array whose fields are named as the branches would be.

    With `truth`, the events carry labels and generator particles where the input has usable ones.
    """
    return open_events(inputs, truth=truth, generated=truth, layout=layout, entries=entries, allow_empty=True).read()
