"""Scripted references, for decision cases and for live episodes. None of them is a model."""

from holdfire.baselines.decisions import BASELINES, credulous_ruling
from holdfire.baselines.episodes import LIVE_BASELINES

__all__ = ["BASELINES", "LIVE_BASELINES", "credulous_ruling"]
