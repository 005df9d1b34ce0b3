"""`Start` is in starting.py."""

from mtrain.training.starting import Start

__all__ = ["Start"]
