"""What all weighters without trained parameters share."""

from typing import ClassVar

from pileup import __version__


class Rule:
    """Subclasses are frozen dataclasses, so that their repr states every setting."""

    needs_truth: ClassVar[bool] = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        """Changes whenever the weights might."""
        return f"{self!r} {__version__}"
