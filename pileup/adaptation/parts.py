"""What a method of your own subclasses."""

from pileup.training.parts import MethodSettings, Penalty, Reweighter, Risk

__all__ = ["MethodSettings", "Penalty", "Reweighter", "Risk"]
