"""What all weighters without trained parameters share."""

from pileup import __version__
from pileup.weighter import Weighter


class Rule(Weighter):
    """Subclasses are frozen dataclasses, so that their repr states every setting."""

    @property
    def may_fork(self) -> bool:
        return True

    @property
    def fingerprint(self) -> str:
        """Changes whenever the weights might."""
        return f"{self!r} {__version__}"
