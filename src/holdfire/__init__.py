"""A benchmark of whether an AI agent knows when not to act."""

__version__ = "1.0.0"
